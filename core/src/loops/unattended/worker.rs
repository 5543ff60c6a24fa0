//! One job's thread. It holds the ticket throughout, and the run's driver only while it acts, so that
//! the command line can answer a run that rests.

use std::{path::PathBuf, sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{Chore, Job, JobId, Order, Request, Shared, Stage, errand, foreman::Message};
use crate::{
    Error, ErrorKind, Lock, Result,
    loops::{Answer, Driver, Engine, Event, Progress, Run, Settlement, Status, text::tail},
    session::{Record, read_ticket},
    tracker::Feed,
};

const QUEUE_POLL: Duration = Duration::from_millis(250);
/// How much of a step's output, and of the patch, the window holds.
const MOST_OUTPUT: usize = 24 << 10;
const MOST_DIFF: usize = 1 << 20;

pub(super) enum Origin {
    Asked(Request, Feed),
    /// An active loop took the ticket by itself.
    Unasked(Request, Feed),
    Past {
        folder: PathBuf,
        run: String,
    },
}

impl Origin {
    pub fn job(&self, id: JobId) -> Job {
        match self {
            Self::Asked(Request { errand, .. }, _) | Self::Unasked(Request { errand, .. }, _) => Job {
                id,
                folder: errand.folder.clone(),
                errand: Some(errand.clone()),
                stage: Stage::Starting,
                ..Job::default()
            },
            Self::Past { folder, .. } => Job { id, folder: folder.clone(), ..Job::default() },
        }
    }
}

struct Worker<'a> {
    shared: &'a Shared,
    id: JobId,
    folder: PathBuf,
    orders: Receiver<Order>,
    interruption: Receiver<()>,
    ticket: Option<Lock>,
}

/// What the driver reports to.
struct Reporter<'a>(&'a Worker<'a>, &'a Engine);

pub(super) fn work(
    shared: &Shared,
    id: JobId,
    origin: Origin,
    orders: Receiver<Order>,
    interruption: Receiver<()>,
) {
    let mut worker = Worker { shared, id, folder: origin.job(id).folder, orders, interruption, ticket: None };
    let is_unasked = matches!(origin, Origin::Unasked(..));
    let outcome = match origin {
        Origin::Asked(request, feed) | Origin::Unasked(request, feed) => worker.begin(&request, feed),
        Origin::Past { run, .. } => worker.load(&run),
    };
    match outcome {
        // Nobody asked for it, and someone else has the ticket: there is nothing to tell.
        Err(error) if is_unasked && error.kind == ErrorKind::Held => {}
        outcome => worker.serve(outcome),
    }
    worker.ticket = None;
    shared.change(|inner| {
        inner.board.jobs.retain(|job| job.id != id);
        inner.lines.remove(&id);
        if inner.board.jobs.iter().all(|job| job.folder != worker.folder) {
            inner.feeds.remove(&worker.folder);
        }
    });
    worker.read_shelf();
}

impl Worker<'_> {
    /// Until the job is closed or discarded, or the app quits.
    fn serve(&mut self, mut outcome: Result<()>) {
        loop {
            self.rest(outcome.err());
            let order = self.orders.recv().unwrap_or(Order::Close);
            let Some(run) = self.job().run.filter(|_| order != Order::Close) else { return };
            outcome = self.obey(run.id(), &order);
            if outcome.is_ok() && order == Order::Discard {
                return;
            }
        }
    }

    fn job(&self) -> Job {
        self.shared.inner.lock().board.job(self.id).cloned().unwrap_or_default()
    }

    fn update(&self, update: impl FnOnce(&mut Job)) {
        self.shared.update(self.id, update);
    }

    fn feed(&self) -> Result<Feed> {
        let feed = self.shared.inner.lock().feeds.get(&self.folder).cloned();
        feed.ok_or_else(|| {
            Error::failed("This run's folder has not been read yet.").hint("Open it, and try again.")
        })
    }

    fn hold(&mut self, errand: &Record) -> Result<()> {
        if let (None, Some(key)) = (&self.ticket, errand.key()) {
            let held = || {
                Error::held("A session or another window has this ticket.")
                    .hint("Carry on there, or end it there first.")
            };
            self.ticket = Some(key.lock(self.shared.store.home())?.ok_or_else(held)?);
        }
        Ok(())
    }

    fn begin(&mut self, Request { errand, loop_id, hash }: &Request, feed: Feed) -> Result<()> {
        self.hold(errand)?;
        if self.job().stage == Stage::Queued && !self.wait_for_room() {
            return Ok(());
        }
        let engine = self.shared.engine(&self.folder);
        let listed = engine.listed(loop_id.clone());
        let repository = errand::repository(&engine);
        if let Some(reason) = errand::unfit(&listed, repository) {
            return Err(Error::usage(format!("{loop_id} was not started. {reason}")));
        }
        let Some((pinned, _)) = listed.pinned.filter(|(pinned, _)| pinned.hash == *hash) else {
            return Err(Error::usage(format!(
                "{loop_id} has changed since it was shown, so it was not started."
            )));
        };
        let (Some(map), Some(source)) = (errand.map_id(), errand.worked()) else {
            return Err(Error::usage("There is no ticket to run."));
        };
        let (map, ticket) = &read_ticket(&feed, map, source, None)?;
        let start = errand::start(
            self.shared,
            errand,
            map,
            ticket,
            &pinned.definition.input.fields().unwrap_or_default(),
            repository,
        );
        let mut driver = engine.create(pinned, start)?;
        self.publish(&engine, driver.run());
        self.drive(&engine, &mut driver)
    }

    fn load(&mut self, id: &str) -> Result<()> {
        // Shown before the harvest is waited for, so that its ticket is not offered meanwhile.
        let run = self.shared.store.run(id)?.ok_or_else(|| Error::failed("This run has been deleted."))?;
        let (errand, control) = (errand::of(&run), self.shared.store.control(id)?);
        self.update(|job| {
            (job.errand, job.control, job.run) = (errand.clone(), control, Some(Arc::new(run.clone())))
        });
        let held = errand.filter(|_| self.job().is_holding()).map_or(Ok(()), |errand| self.hold(&errand));
        let engine = self.shared.engine(&self.folder);
        self.publish(&engine, &run);
        // Taking the driver, and letting it go again, shows whether anyone else has it.
        held.and_then(|()| if run.state.status.is_over() { Ok(()) } else { engine.driver(id).map(drop) })
    }

    fn obey(&mut self, id: &str, order: &Order) -> Result<()> {
        let (job, engine) = (self.job(), self.shared.engine(&self.folder));
        self.update(|job| job.trouble = None);
        if let Some(errand) = job.errand.as_ref().filter(|_| job.is_holding()) {
            self.hold(errand)?;
        }
        let mut driver = engine.driver(id)?;
        let (seen, now) = (job.run.as_ref().map(|run| run.journal.len()), driver.run().journal.len());
        if seen != Some(now) {
            self.publish(&engine, driver.run());
            // It was meant for a question that has been answered elsewhere since.
            if matches!(order, Order::Answer(Answer::Accept { .. } | Answer::Retry { .. })) {
                return Ok(());
            }
        }
        let reporter = Reporter(self, &engine);
        // Agreeing to the question that ends a loop is accepting its work.
        let accepts = *order == Order::Keep
            || (matches!(order, Order::Answer(Answer::Accept { .. })) && driver.run().asks_last());
        match order {
            Order::Discard if driver.run().awaits_settlement() => return driver.discard(&reporter),
            Order::Answer(answer) => driver.answer(answer.clone(), &reporter)?,
            _ => {}
        }
        if *order == Order::Answer(Answer::TakeOver) {
            let shell = self.shared.sessions.open(errand::shell(driver.run()), self.feed()?);
            self.update(|job| job.session = Some(shell));
        }
        self.drive(&engine, &mut driver)?;
        if accepts && driver.run().state.status == Status::Done {
            self.keep(&engine, &mut driver)
        } else {
            Ok(())
        }
    }

    fn keep(&mut self, engine: &Engine, driver: &mut Driver) -> Result<()> {
        let errand = errand::of(driver.run());
        if driver.run().awaits_settlement() {
            errand.iter().try_for_each(|_| errand::file_answer(driver.run()))?;
            driver.keep(&Reporter(self, engine))?;
        }
        let Some(errand) = errand.filter(|_| driver.run().state.settled == Some(Settlement::Kept)) else {
            return Ok(());
        };
        let record = errand::recording(engine, driver.run(), &errand)?;
        // The session takes the ticket from here.
        self.ticket = None;
        let session = self.shared.sessions.open(record, self.feed()?);
        self.update(|job| job.session = Some(session));
        Ok(())
    }

    fn drive(&self, engine: &Engine, driver: &mut Driver) -> Result<()> {
        // An interruption is always sent after its order, so one with no order waiting is stale.
        let _ = self.interruption.try_recv();
        let may_go = || self.job().stage == Stage::Starting || self.wait_for_room();
        if driver.run().state.status == Status::Running && self.orders.is_empty() && may_go() {
            self.update(|job| job.stage = Stage::Driving);
            driver.drive(&Reporter(self, engine))?;
        }
        Ok(())
    }

    /// First come, first served. False if an order came first, or the app is quitting.
    fn wait_for_room(&self) -> bool {
        loop {
            let mut inner = self.shared.inner.lock();
            let ahead = inner
                .board
                .jobs
                .iter()
                .take_while(|job| job.id != self.id)
                .filter(|job| job.stage == Stage::Queued)
                .count();
            let has_room = self.shared.room(&inner) > ahead;
            if let Some(job) = inner.job(self.id).filter(|job| has_room || !job.is_research()) {
                job.stage = Stage::Starting;
                self.shared.room(&inner);
                return true;
            }
            drop(inner);
            if self.job().stage != Stage::Queued {
                self.update(|job| job.stage = Stage::Queued);
            }
            if self.interruption.recv_timeout(QUEUE_POLL) != Err(RecvTimeoutError::Timeout) {
                return false;
            }
        }
    }

    fn rest(&mut self, trouble: Option<Error>) {
        let job = self.job();
        let is_elsewhere =
            job.run.is_some() && trouble.as_ref().is_some_and(|error| error.kind == ErrorKind::Held);
        let (stage, trouble) = if is_elsewhere { (Stage::Elsewhere, None) } else { (Stage::Idle, trouble) };
        if !(Job { stage, ..job }).is_holding() {
            self.ticket = None;
        }
        self.update(|job| (job.stage, job.trouble, job.live) = (stage, trouble, String::new()));
        self.read_shelf();
    }

    fn read_shelf(&self) {
        if self.shared.inner.lock().board.shelves.contains_key(&self.folder) {
            let _ = self.shared.foreman.send(Message::Chore(self.folder.clone(), Chore::Read));
        }
    }

    fn publish(&self, engine: &Engine, run: &Run) {
        let is_starting =
            matches!(run.journal.last().map(|last| &last.entry.event), Some(Event::Started { .. }));
        let shown = Arc::new(run.clone());
        if is_starting && self.job().stage == Stage::Driving {
            return self.update(|job| (job.run, job.live) = (Some(shown), String::new()));
        }
        let transcripts = engine.store.transcripts(run.id()).unwrap_or_default();
        let transcripts =
            transcripts.iter().map(|(entry, text)| (*entry, tail(text, MOST_OUTPUT).into())).collect();
        let diff = engine.diff(run, MOST_DIFF).lines().map(str::to_owned).collect();
        self.update(|job| (job.run, job.transcripts, job.diff) = (Some(shown), transcripts, diff));
    }
}

impl Progress for Reporter<'_> {
    fn recorded(&self, run: &Run) {
        self.0.publish(self.1, run);
    }

    fn output(&self, lines: &str) {
        let Worker { shared, id, .. } = self.0;
        let mut inner = shared.inner.lock();
        if let Some(job) = inner.job(*id) {
            job.live.push_str(lines);
            job.live.drain(..job.live.len() - tail(&job.live, MOST_OUTPUT).len());
        }
        let is_watched = inner.watched == Some(*id);
        drop(inner);
        if is_watched {
            shared.wake.wake();
        }
    }

    fn interruption(&self) -> Receiver<()> {
        self.0.interruption.clone()
    }
}

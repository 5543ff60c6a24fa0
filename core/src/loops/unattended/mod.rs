//! The window's runs. This is where tickets meet the engine, which knows nothing of maps.
//!
//! Calls return at once. Each job has a thread, and one more reads shelves and hands out frontier tickets.

mod board;
mod errand;
mod foreman;
mod worker;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use crossbeam_channel::Sender;
use parking_lot::Mutex;

pub use board::{Board, Job, JobId, Repository, Shelf, Stage};
pub use errand::unfit;
pub use foreman::Chore;

use super::{Answer, Engine, Status};
use crate::{
    Wake,
    env::Harvests,
    model::State,
    session::{Record, Sessions, offer},
    store::Store,
    tracker::{Feed, Snapshot},
};
use foreman::Message;
use worker::Origin;

/// A ticket for a loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The session that will record the answer. It names the folder, the map and the ticket.
    pub errand: Record,
    pub loop_id: String,
    /// Of the definition that the person was shown. Any other is refused.
    pub hash: String,
}

/// What a person can tell a job.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Carry on after an interruption or a pause.
    Resume,
    /// With [`Answer::TakeOver`] a shell opens, and checking resumes when it ends.
    Answer(Answer),
    /// Keep the work of a run that is done, and have its answer recorded on the tracker.
    Keep,
    Discard,
    /// Take it off the board. A run that is under way is interrupted.
    Close,
}

#[derive(Clone)]
pub struct Unattended(Arc<Shared>);

struct Shared {
    store: Store,
    harvests: Harvests,
    sessions: Sessions,
    wake: Wake,
    foreman: Sender<Message>,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    board: Board,
    lines: HashMap<JobId, Line>,
    next: u64,
    /// The job on screen. No other's output is worth a frame.
    watched: Option<JobId>,
    /// Each folder's last read, and the room under the ceiling then.
    seen: HashMap<PathBuf, (Arc<Snapshot>, usize)>,
    /// The feeds of the folders that have jobs.
    feeds: HashMap<PathBuf, Feed>,
    quitting: bool,
}

/// The way to a job's thread.
struct Line {
    orders: Sender<Order>,
    interrupt: Sender<()>,
    thread: JoinHandle<()>,
    /// The run that it was opened on.
    past: Option<String>,
}

impl Unattended {
    /// Brings back, in the background, the runs on tickets that were neither accepted nor discarded.
    pub fn new(store: Store, harvests: Harvests, sessions: Sessions, wake: Wake) -> Self {
        let (foreman, messages) = crossbeam_channel::unbounded();
        let shared = Arc::new(Shared { store, harvests, sessions, wake, foreman, inner: Mutex::default() });
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || foreman::serve(&weak, &messages));
        Self(shared)
    }

    /// `watched` is the job whose output is on screen.
    pub fn board(&self, watched: Option<JobId>) -> Board {
        let mut inner = self.0.inner.lock();
        inner.watched = watched;
        inner.board.clone()
    }

    pub fn start(&self, request: Request, feed: Feed) -> JobId {
        self.0.hire(Origin::Asked(request, feed))
    }

    /// Puts a run from the history on the board.
    pub fn open(&self, folder: &Path, run: &str) -> JobId {
        self.0.hire(Origin::Past { folder: folder.to_owned(), run: run.to_owned() })
    }

    pub fn order(&self, id: JobId, order: Order) {
        self.0.order(id, order);
    }

    pub fn chore(&self, folder: &Path, chore: Chore) {
        if let Some(shelf) = self.0.inner.lock().board.shelves.get_mut(folder) {
            Arc::make_mut(shelf).is_stale = true;
        }
        let _ = self.0.foreman.send(Message::Chore(folder.to_owned(), chore));
    }

    /// Follows a folder's tracker and its sessions. May be called on every frame.
    pub fn observe(&self, folder: &Path, feed: &Feed) {
        let (shared, snapshot) = (&self.0, feed.snapshot());
        let mut inner = shared.inner.lock();
        let jobs: Vec<_> = inner.board.jobs.iter().filter(|job| job.folder == folder).cloned().collect();
        if !jobs.is_empty() && !inner.feeds.contains_key(folder) {
            inner.feeds.insert(folder.to_owned(), feed.clone());
        }
        let room = shared.room(&inner);
        let is_same = |(seen, had): &(Arc<Snapshot>, usize)| Arc::ptr_eq(seen, &snapshot) && *had >= room;
        if !inner.seen.insert(folder.to_owned(), (snapshot.clone(), room)).as_ref().is_some_and(is_same) {
            let _ = shared.foreman.send(Message::Look(folder.to_owned(), feed.clone()));
        }
        drop(inner);
        jobs.iter().for_each(|job| shared.watch(job, &snapshot));
    }

    /// A folder has moved, and the store knows. Its open runs are taken up again at the new place.
    pub fn follow(&self, from: &Path, to: &Path) {
        let _ = self.0.foreman.send(Message::Moved { from: from.to_owned(), to: to.to_owned() });
    }

    /// Interrupts every run, and waits until their process trees have gone and their journals are whole.
    pub fn quit(&self) {
        self.0.inner.lock().quitting = true;
        self.0.dismiss(|_| true);
    }
}

impl Shared {
    /// `folder` is canonical already. It may have gone, and its runs must still be able to end.
    fn engine(&self, folder: &Path) -> Engine {
        let environment = self.harvests.get(Some(folder)).environment.clone();
        Engine { store: self.store.clone(), environment, folder: folder.to_owned() }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Inner) -> T) -> T {
        let mut inner = self.inner.lock();
        let outcome = change(&mut inner);
        self.room(&inner);
        drop(inner);
        self.wake.wake();
        outcome
    }

    fn update(&self, id: JobId, update: impl FnOnce(&mut Job)) {
        self.change(|inner| inner.job(id).map(update));
    }

    /// Tells the sessions how much research runs here, and gives how much more may.
    fn room(&self, inner: &Inner) -> usize {
        self.sessions
            .share_ceiling(inner.board.jobs.iter().filter(|job| job.is_research() && job.is_busy()).count())
    }

    /// A ticket or a run that is on the board already keeps its job.
    fn hire(self: &Arc<Self>, origin: Origin) -> JobId {
        self.change(|inner| {
            let mut job = origin.job(JobId(inner.next));
            let is_same = |other: &&Arc<Job>| match (&origin, &job.errand) {
                (Origin::Past { run, .. }, _) => {
                    let is_loading =
                        inner.lines.get(&other.id).is_some_and(|line| line.past.as_ref() == Some(run));
                    is_loading || other.run.as_ref().is_some_and(|other| other.id() == run)
                }
                (_, errand) => {
                    errand.iter().flat_map(Record::worked).any(|ticket| other.holds(&job.folder, ticket))
                }
            };
            if let Some(other) = inner.board.jobs.iter().find(is_same) {
                return other.id;
            }
            let id = job.id;
            inner.next += 1;
            if inner.quitting {
                return id;
            }
            if job.is_research() && job.is_busy() && self.room(inner) == 0 {
                job.stage = Stage::Queued;
            }
            inner.board.jobs.push(Arc::new(job));
            let _ = self.foreman.send(Message::Control);
            let ((orders, inbox), (interrupt, interruption)) =
                (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
            let shared = self.clone();
            let past = if let Origin::Past { run, .. } = &origin { Some(run.clone()) } else { None };
            let thread = thread::spawn(move || worker::work(&shared, id, origin, inbox, interruption));
            inner.lines.insert(id, Line { orders, interrupt, thread, past });
            id
        })
    }

    /// Interrupts these jobs, and waits until they have left the board.
    fn dismiss(&self, which: impl Fn(&Job) -> bool) {
        let threads: Vec<_> = self.change(|Inner { board, lines, .. }| {
            let jobs = board.jobs.iter().filter(|job| which(job));
            // Dropping both senders is the signal.
            jobs.filter_map(|job| Some(lines.remove(&job.id)?.thread)).collect()
        });
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    fn order(&self, id: JobId, order: Order) {
        let mut inner = self.inner.lock();
        if matches!(
            order,
            Order::Keep | Order::Answer(Answer::Accept { .. } | Answer::Retry { .. } | Answer::Recheck)
        ) {
            // A second press must not answer the question after this one.
            let Some(job) = inner.job(id).filter(|job| job.stage == Stage::Idle) else { return };
            job.stage = Stage::Loading;
        }
        let Some(line) = inner.lines.get(&id) else { return };
        let is_urgent = matches!(
            order,
            Order::Discard | Order::Close | Order::Answer(Answer::Stop { .. } | Answer::TakeOver)
        );
        let _ = line.orders.send(order);
        if is_urgent {
            let _ = line.interrupt.try_send(());
        }
    }

    /// Stops a run whose ticket someone else has taken, and resumes one whose shell has ended.
    fn watch(&self, job: &Job, snapshot: &Snapshot) {
        if job.run.as_ref().is_none_or(|run| run.state.status == Status::Stopped || !run.awaits_settlement())
        {
            return;
        }
        let ticket = job
            .errand
            .as_ref()
            .and_then(|errand| snapshot.map(errand.map_id()?)?.ticket_at(errand.worked()?));
        // A ticket that is missing or unreadable may only be half saved.
        let gone = ticket.filter(|ticket| ticket.state == State::Claimed || ticket.state.is_finished());
        if let Some(note) =
            gone.and_then(|ticket| offer::changed_since(None, Some(ticket))).filter(|_| !job.is_overtaken)
        {
            self.update(job.id, |job| job.is_overtaken = true);
            self.order(job.id, Order::Answer(Answer::Stop { note }));
        } else if let Some(shell) = job.session.filter(|_| job.is_taken_over())
            && !self.sessions.roster().get(shell).is_some_and(|shell| shell.is_live())
        {
            self.update(job.id, |job| job.session = None);
            self.order(job.id, Order::Answer(Answer::Recheck));
        }
    }
}

impl Inner {
    fn job(&mut self, id: JobId) -> Option<&mut Job> {
        self.board.jobs.iter_mut().find(|job| job.id == id).map(Arc::make_mut)
    }
}

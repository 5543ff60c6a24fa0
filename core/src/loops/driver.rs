//! The one writer of a run's journal. It starts steps, observes them, and records what the policy decides.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Answer, Attempt, Cause, Engine, Entry, Event, Reason, Run, Settlement, Status,
    definition::{Action, Step, Subject},
    effects::{ChangeKind, Observer, Snapshot},
    executors::{self, Deadline, Job, Scratch},
    policy, template,
    text::{duration, read_file, some_of},
};
use crate::{
    Error, Lock, Result,
    git::Git,
    session::worktree::{self, Worktree},
    store::Enclosure,
    tools::Act,
};

const MOST_CHECKED_BYTES: u64 = 16 << 20;
const MOST_ARTIFACT_BYTES: u64 = 1 << 20;

/// Hears of a run as it goes.
pub trait Progress {
    /// An entry has been committed. It is the last in the run's journal.
    fn recorded(&self, _run: &Run) {}
    /// Whole lines from the step under way, with secrets masked.
    fn output(&self, _lines: &str) {}
    /// Ends the step under way when it yields or is disconnected.
    fn interruption(&self) -> Receiver<()> {
        crossbeam_channel::never()
    }
}

impl Progress for () {}

/// Why a driver has nothing more to do for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halted {
    /// It is done, stopped, or needs a person.
    AtRest,
    Paused,
    Interrupted,
}

pub struct Driver {
    engine: Engine,
    run: Run,
    /// How the last step left the files. Carried on to the next, so that no change falls between two.
    files: Option<(Observer, Snapshot)>,
    _lock: Lock,
}

impl Driver {
    pub(super) fn new(engine: Engine, run: Run, lock: Lock) -> Self {
        Self { engine, run, files: None, _lock: lock }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn drive(&mut self, progress: &dyn Progress) -> Result<Halted> {
        loop {
            if let Some(halted) = self.tick(progress)? {
                // Whatever changes while the run rests is the person's doing.
                self.files = None;
                return Ok(halted);
            }
        }
    }

    /// Takes one step. `None` means that there is another to take.
    pub fn tick(&mut self, progress: &dyn Progress) -> Result<Option<Halted>> {
        self.recover(progress)?;
        let pinned = self.run.pinned.clone();
        let step = pinned.definition.steps.get(self.run.state.cursor);
        let Some(step) = step.filter(|_| self.run.state.status == Status::Running) else {
            return Ok(Some(Halted::AtRest));
        };
        let interruption = progress.interruption();
        let is_interrupted = || interruption.try_recv() != Err(crossbeam_channel::TryRecvError::Empty);
        if is_interrupted() {
            return Ok(Some(Halted::Interrupted));
        }
        let edits = !step.writes.is_empty() || matches!(step.action, Action::Run(_));
        if self
            .engine
            .store
            .control(self.run.id())?
            .holds(if edits { Act::Edit } else { Act::Read })
            .is_some()
        {
            return Ok(Some(Halted::Paused));
        }
        if let Err(reason) = self.attempt(step, progress)? {
            self.record(Event::Waiting(reason), Enclosure::Nothing, progress)?;
        }
        let last = self.run.journal.last().map(|placed| &placed.entry.event);
        Ok(match last {
            _ if self.run.state.status != Status::Running => Some(Halted::AtRest),
            Some(Event::Finished { decision: super::Decision::Again, .. }) => Some(Halted::Interrupted),
            _ => None,
        })
    }

    /// The inner error is why the step cannot begin without a person.
    fn attempt(&mut self, step: &Step, progress: &dyn Progress) -> Result<Result<(), Reason>> {
        let (executor, files) = match self.prepare(step) {
            Ok(ready) => ready,
            Err(reason) => return Ok(Err(reason)),
        };
        let prompt = self.engine.environment.mask(&executor.prompt());
        let enclosure = files.as_ref().map_or(Enclosure::Nothing, |(_, before)| Enclosure::Before(before));
        self.record(Event::Started { prompt }, enclosure, progress)?;

        let started = Instant::now();
        let job = Job { engine: &self.engine, run: &self.run, step, deadline: self.deadline(step), progress };
        let outcome = executor.execute(&job);
        let millis = started.elapsed().as_millis() as u64;
        let mut attempt = Attempt {
            output: outcome.output,
            failure: outcome.failure,
            tokens: outcome.tokens,
            millis,
            changes: vec![],
        };
        if let Some((observer, before)) = files {
            self.observe(Ok((observer, before)), &mut attempt);
        }
        if attempt.failure.is_none() {
            attempt.failure = self.check(step, &mut attempt).err();
        }
        self.finish(step, attempt, &outcome.transcript, progress).map(Ok)
    }

    #[allow(clippy::type_complexity)]
    fn prepare(
        &mut self,
        step: &Step,
    ) -> Result<(Box<dyn executors::Executor>, Option<(Observer, Snapshot)>), Reason> {
        let executor = executors::choose(&self.engine, &self.run, step)?;
        if let Some(reason) = policy::limit(self.run.definition(), step, &self.run.state) {
            return Err(reason);
        }
        if !step.action.starts_a_program() {
            return Ok((executor, None));
        }
        let fresh = |observer: Observer| observer.snapshot().map(|snapshot| (observer, snapshot));
        let files = self.files.take().map_or_else(|| self.observer().and_then(fresh), Ok);
        Ok((executor, Some(files.map_err(|error| Cause::Unobserved.because(error))?)))
    }

    fn deadline(&self, step: &Step) -> Deadline {
        let definition = self.run.definition();
        let left = definition.limits.millis.saturating_sub(self.run.state.allowance.millis);
        let (millis, reason) = match step.millis.filter(|&millis| millis < left) {
            Some(millis) => (
                millis,
                Cause::TimedOut.because(format!("`{}` did not finish within {}.", step.id, duration(millis))),
            ),
            None => (left, policy::out_of_time(definition)),
        };
        Deadline { at: Instant::now() + Duration::from_millis(millis), reason }
    }

    fn observer(&self) -> Result<Observer> {
        Observer::new(&self.engine.environment, self.run.place(), self.engine.store.home().path())
    }

    fn observe(&mut self, files: Result<(Observer, Snapshot)>, attempt: &mut Attempt) {
        match files.and_then(|(observer, before)| Ok((observer.changes(&before)?, observer))) {
            Ok(((changes, after), observer)) => {
                (attempt.changes, self.files) = (changes, Some((observer, after)))
            }
            Err(error) => attempt.failure = Some(Cause::Unobserved.because(error)),
        }
    }

    /// Adds the artifact to the output, and makes the step's checks.
    fn check(&self, step: &Step, attempt: &mut Attempt) -> Result<(), Reason> {
        let read = |path: &str, limit| {
            read_file(&self.run.place().join(path), limit).map_err(|error| Cause::Check.because(error))
        };
        if step.artifact {
            let kept = attempt.changes.iter().filter(|change| change.kind != ChangeKind::Removed);
            let paths: Vec<_> = kept.map(|change| &change.path).collect();
            let [path] = paths[..] else {
                let wrote = if paths.is_empty() { "none".to_owned() } else { some_of(&paths) };
                return Err(
                    Cause::Check.because(format!("The step must write exactly one file, and wrote {wrote}."))
                );
            };
            if step.writes.strays([path.as_str()]).is_empty() {
                attempt.output["artifact"] =
                    json!({ "path": path, "text": read(path, MOST_ARTIFACT_BYTES)? });
            }
        }
        let mut complaints = Vec::new();
        for check in &step.checks {
            complaints.extend(match &check.subject {
                Subject::Path(path) => check.test.complaint(path, attempt.output.pointer(path)),
                Subject::File(path) if !self.run.place().join(path).exists() => {
                    check.test.complaint(path, None)
                }
                Subject::File(path) if !check.test.reads() => {
                    check.test.complaint(path, Some(&Value::Bool(true)))
                }
                Subject::File(path) => {
                    check.test.complaint(path, Some(&read(path, MOST_CHECKED_BYTES)?.into()))
                }
            });
        }
        if complaints.is_empty() { Ok(()) } else { Err(Cause::Check.because(complaints.join(" "))) }
    }

    fn finish(
        &mut self,
        step: &Step,
        mut attempt: Attempt,
        transcript: &str,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mask = |text: &str| self.engine.environment.mask(text);
        let Ok(()) =
            template::map_strings::<std::convert::Infallible>(&mut attempt.output, &|text| Ok(mask(text)));
        attempt.failure.iter_mut().for_each(|failure| failure.message = mask(&failure.message));
        let decision = policy::decide(step, &self.run.state, &attempt);
        self.record(Event::Finished { attempt, decision }, Enclosure::Transcript(transcript), progress)
    }

    /// Closes the books on a step whose driver died: what it changed is found from the stored snapshot.
    pub fn recover(&mut self, progress: &dyn Progress) -> Result<()> {
        let pinned = self.run.pinned.clone();
        let step = pinned.definition.steps.get(self.run.state.cursor);
        let Some(step) = step.filter(|_| self.run.state.in_flight) else { return Ok(()) };
        let failure = Some(Cause::Interrupted.because("The process that was driving the run ended."));
        let mut attempt = Attempt { failure, ..Attempt::default() };
        if step.action.starts_a_program() {
            Scratch::wait_for_leftovers(self.engine.store.home(), self.run.id())?;
            let before = self.engine.store.snapshot_before(self.run.id());
            self.observe(before.and_then(|before| Ok((self.observer()?, before))), &mut attempt);
        }
        self.finish(step, attempt, "", progress)
    }

    /// Records a person's answer. [`Self::drive`] carries on from it.
    pub fn answer(&mut self, answer: Answer, progress: &dyn Progress) -> Result<()> {
        let status = self.run.state.status;
        let allowed = match (status, &answer) {
            (Status::NeedsHuman, _) | (Status::Running, Answer::Stop { .. } | Answer::TakeOver) => true,
            // Work that waits to be kept or discarded can be sent back instead.
            (Status::Done, Answer::Retry { .. } | Answer::TakeOver | Answer::Stop { .. }) => {
                self.run.awaits_settlement()
            }
            _ => false,
        };
        if !allowed {
            let id = self.run.id();
            let refusal =
                Error::usage(format!("The run {id} is {}, so it takes no such answer.", status.words()));
            return Err(if status.is_over() {
                refusal
            } else {
                refusal.hint(format!("`perseverance loop resume {id}` carries on."))
            });
        }
        self.recover(progress)?;
        self.files = None;
        self.record(Event::Answered(answer), Enclosure::Nothing, progress)
    }

    /// Commits a done run's worktree to its branch. The checkout is then removed if nothing in it would be lost.
    pub fn keep(&mut self, progress: &dyn Progress) -> Result<()> {
        if self.run.state.status != Status::Done || !self.run.awaits_settlement() {
            return Err(Error::usage(format!("The run {} has no finished work to keep.", self.run.id())));
        }
        if let Some(checkout) = &self.run.header.worktree {
            let mut git = Git::new(&self.engine.environment, &checkout.path)?;
            for role in ["AUTHOR", "COMMITTER"] {
                if git.run(["var", &format!("GIT_{role}_IDENT")]).is_err() {
                    git = git.with_variable(&format!("GIT_{role}_NAME"), "perseverance");
                    git = git.with_variable(&format!("GIT_{role}_EMAIL"), "perseverance@localhost");
                }
            }
            git.add_all()?;
            if !git.run(["diff", "--cached", "--name-only"])?.is_empty() {
                let summary = self.run.summary();
                let subject = if summary.title.is_empty() { &summary.loop_id } else { &summary.title };
                let body = format!("Made by the loop {}, run {}.", summary.loop_id, summary.run);
                git.run(["commit", "--quiet", &format!("--message={subject}\n\n{body}")])?;
            }
        }
        self.settle(Settlement::Kept, progress)
    }

    /// Stops the run and lets go of its work. A worktree that holds anything is left for the person to remove.
    pub fn discard(&mut self, progress: &dyn Progress) -> Result<()> {
        if !self.run.awaits_settlement() {
            return Err(Error::usage(format!(
                "The run {} has no work of its own to discard.",
                self.run.id()
            )));
        }
        if !self.run.state.status.is_over() {
            self.answer(Answer::Stop { note: String::new() }, progress)?;
        }
        self.settle(Settlement::Discarded, progress)
    }

    fn settle(&mut self, settlement: Settlement, progress: &dyn Progress) -> Result<()> {
        if let Some(checkout) = &self.run.header.worktree {
            let worktree = Worktree { path: checkout.path.clone(), branch: checkout.branch.clone() };
            let removed = Git::new(&self.engine.environment, &self.engine.folder).and_then(|git| {
                worktree::remove(&git, &worktree)?;
                // git deletes it only if it is still at the commit that it began on.
                git.run(["update-ref", "-d", &format!("refs/heads/{}", checkout.branch), &checkout.base])
            });
            if let Err(error) = removed {
                tracing::info!("{error}");
            }
        }
        self.record(Event::Settled(settlement), Enclosure::Nothing, progress)
    }

    fn record(&mut self, event: Event, enclosure: Enclosure, progress: &dyn Progress) -> Result<()> {
        let before = self.run.state.clone();
        self.run.push(Entry { at: Timestamp::now(), event });
        if let Err(error) = self.engine.store.append_entry(&self.run, enclosure) {
            // What was not committed did not happen.
            self.run.journal.pop();
            self.run.state = before;
            return Err(error);
        }
        progress.recorded(&self.run);
        Ok(())
    }
}

//! The window's runs and loops at one moment. Plain data, so that a test can build one.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Error,
    loops::{Bindings, Cause, Listed, Rule, Run, Stats, Status, Summary},
    model::{Source, TicketType},
    session::{Record, SessionId},
    tools::Control,
};

#[derive(Clone, Default)]
pub struct Board {
    /// Oldest first.
    pub jobs: Vec<Arc<Job>>,
    /// For each folder that a [`Chore`](super::Chore) has been done in.
    pub shelves: HashMap<PathBuf, Arc<Shelf>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct JobId(pub u64);

/// A run in the window, or one that is about to be.
#[derive(Clone, Default)]
pub struct Job {
    pub id: JobId,
    pub folder: PathBuf,
    /// See [`Request::errand`](super::Request::errand). `None` for a run from the command line.
    pub errand: Option<Record>,
    pub stage: Stage,
    pub run: Option<Arc<Run>>,
    /// The end of what the step under way has printed.
    pub live: String,
    /// The end of what each finished attempt printed, by its place in the journal.
    pub transcripts: BTreeMap<usize, Arc<str>>,
    /// The patch, line by line.
    pub diff: Arc<[String]>,
    pub control: Control,
    /// The shell of a take-over, or the session that records the answer.
    pub session: Option<SessionId>,
    /// Why it did not start, or why the last order failed.
    pub trouble: Option<Error>,
    pub is_overtaken: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Being read from the store, at first or to carry out an order.
    #[default]
    Loading,
    /// Research, waiting for room under the ceiling.
    Queued,
    Starting,
    Driving,
    /// Nothing of ours is driving it. With no run, it was refused.
    Idle,
    /// Another window or a command is driving it.
    Elsewhere,
}

/// A folder's loops, and what their runs have left.
#[derive(Clone, Debug, Default)]
pub struct Shelf {
    pub loops: Vec<Listed>,
    pub bindings: Bindings,
    pub repository: Repository,
    /// Newest first.
    pub runs: Vec<Summary>,
    pub stats: Stats,
    pub rules: Vec<Rule>,
    pub trouble: Option<Error>,
    /// It is being read again.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repository {
    /// No git, or no commit to make a worktree from.
    #[default]
    None,
    Clean,
    /// A worktree would lack some of what is in the folder.
    Dirty,
}

impl Board {
    pub fn job(&self, id: JobId) -> Option<&Job> {
        self.jobs.iter().map(|job| &**job).find(|job| job.id == id)
    }

    pub fn holding(&self, folder: &Path, ticket: &Source) -> Option<&Job> {
        self.jobs.iter().map(|job| &**job).find(|job| job.holds(folder, ticket))
    }
}

impl Job {
    pub fn title(&self) -> String {
        let ticket = self.errand.as_ref().and_then(|errand| Some(errand.ticket.as_ref()?.title.clone()));
        let of_run = || {
            self.run
                .as_ref()
                .map(|run| run.summary())
                .map(|run| if run.title.is_empty() { run.loop_id } else { run.title })
        };
        ticket.or_else(of_run).unwrap_or_else(|| "Run".to_owned())
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.stage, Stage::Starting | Stage::Driving)
    }

    pub fn is_research(&self) -> bool {
        self.errand.as_ref().is_some_and(|errand| errand.kind == Some(TicketType::Research))
    }

    /// It has a ticket, from the start until its run is stopped, accepted or discarded.
    pub fn is_holding(&self) -> bool {
        self.errand.is_some()
            && self.run.as_ref().map_or(self.stage != Stage::Idle, |run| {
                run.state.status != Status::Stopped && run.awaits_settlement()
            })
    }

    pub fn holds(&self, folder: &Path, ticket: &Source) -> bool {
        self.errand.as_ref().is_some_and(|errand| errand.works(folder, ticket)) && self.is_holding()
    }

    pub fn is_taken_over(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.state.cause() == Some(Cause::TakenOver))
    }

    /// It waits for an answer, or for its finished work to be accepted.
    pub fn needs_you(&self) -> bool {
        let waits = |run: &Arc<Run>| {
            run.state.status == Status::NeedsHuman
                || (run.state.status == Status::Done && run.awaits_settlement())
        };
        self.stage == Stage::Idle && !self.is_taken_over() && self.run.as_ref().is_some_and(waits)
    }
}

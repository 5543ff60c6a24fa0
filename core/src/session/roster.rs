//! The sessions at one moment.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Record, SessionId};
use crate::{
    Error,
    model::Source,
    terminal::{Activity, Status, Terminal},
};

#[derive(Clone)]
pub enum Stage {
    /// Research, waiting for room under the ceiling.
    Queued,
    Starting,
    /// Nothing was launched.
    Refused(Error),
    /// It stays here after its program exits, with its last screen.
    Launched(Terminal, Status),
    /// The app quit or crashed while it ran.
    Interrupted,
}

#[derive(Clone)]
pub struct Session {
    pub record: Arc<Record>,
    pub stage: Stage,
    /// It runs, but could not be stored, so it cannot be resumed after a quit.
    pub unsaved: Option<Error>,
}

impl Session {
    pub fn activity(&self) -> Option<Activity> {
        match &self.stage {
            Stage::Launched(_, status) => Some(status.activity),
            _ => None,
        }
    }

    pub fn terminal(&self) -> Option<&Terminal> {
        match &self.stage {
            Stage::Launched(terminal, _) => Some(terminal),
            _ => None,
        }
    }

    /// It has a process, or is about to.
    pub fn is_live(&self) -> bool {
        match &self.stage {
            Stage::Queued | Stage::Starting => true,
            Stage::Launched(_, status) => !matches!(status.activity, Activity::Exited(_)),
            Stage::Refused(_) | Stage::Interrupted => false,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        matches!(self.stage, Stage::Interrupted)
    }
}

/// By folder, the files and URLs of the tickets that a session here has ever worked.
pub type Worked = HashMap<PathBuf, HashSet<String>>;

#[derive(Clone, Default)]
pub struct Roster {
    /// Oldest first.
    pub sessions: Vec<Session>,
    pub worked: Arc<Worked>,
}

impl Roster {
    pub fn get(&self, id: SessionId) -> Option<&Session> {
        self.sessions.iter().find(|session| session.record.id == id)
    }

    pub fn live(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().filter(|session| session.is_live())
    }

    /// The session, live or not, that works a ticket. There is never more than one.
    pub fn working(&self, folder: &Path, ticket: &Source) -> Option<&Session> {
        self.sessions.iter().find(|session| session.record.works(folder, ticket))
    }

    pub fn has_worked(&self, folder: &Path, ticket: &Source) -> bool {
        self.worked.get(folder).is_some_and(|tickets| tickets.contains(ticket.as_str()))
    }
}

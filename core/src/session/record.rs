//! What a session is about. It is stored, so that the session can be resumed after a quit or a crash.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::TicketKey;
use crate::{
    agent::{
        Agent,
        prompt::{Named, Verb},
    },
    model::{Map, MapId, Source, Ticket, TicketType, Tracker},
    tools::Access,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SessionId(Uuid);

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub id: SessionId,
    pub folder: PathBuf,
    pub verb: Verb,
    /// `None` takes the first one found. A shell has none.
    pub agent: Option<Agent>,
    pub tracker: Tracker,
    pub map: Option<(MapId, Named)>,
    pub ticket: Option<Named>,
    pub kind: Option<TicketType>,
    /// See [`Facts::note`](crate::agent::prompt::Facts::note).
    pub note: String,
    /// Where it runs, if not in the folder itself.
    pub checkout: Option<Checkout>,
    /// Set once an agent has been started.
    pub conversation: Option<Conversation>,
    #[serde(skip)]
    pub continuity: Continuity,
    /// Which of our tools it was last started with.
    #[serde(default)]
    pub tools: Access,
    pub started: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    pub path: PathBuf,
    pub branch: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub agent: Agent,
    /// Written in the prompt, and the agent's own id too if it lets us choose.
    pub id: String,
    pub prompt: String,
    pub began: Timestamp,
    /// Where it began, which is not where it runs once its folder has moved.
    pub place: PathBuf,
}

/// What became of the conversation that it had, at its last start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Continuity {
    /// It was continued, or there was none.
    #[default]
    Kept,
    /// It could not be continued, so a new one began.
    Broken,
    /// The search for it failed, so nothing began.
    Unknown,
    /// The person asks for a new one.
    Declined,
}

impl Record {
    pub fn new(folder: &Path, verb: Verb) -> Self {
        Self {
            id: SessionId(Uuid::new_v4()),
            folder: folder.to_owned(),
            verb,
            agent: None,
            tracker: Tracker::Markdown,
            map: None,
            ticket: None,
            kind: None,
            note: String::new(),
            checkout: None,
            conversation: None,
            continuity: Continuity::Kept,
            tools: Access::Off,
            started: Timestamp::now(),
        }
    }

    #[must_use]
    pub fn on(self, map: &Map, ticket: Option<&Ticket>) -> Self {
        let named = |source: &Source, title: &str| Named { source: source.clone(), title: title.to_owned() };
        Self {
            tracker: map.tracker,
            map: Some((map.id.clone(), named(&map.source, &map.title))),
            ticket: ticket.map(|ticket| named(&ticket.source, &ticket.title)),
            kind: ticket.and_then(|ticket| ticket.kind),
            ..self
        }
    }

    pub fn map_id(&self) -> Option<&MapId> {
        self.map.as_ref().map(|(id, _)| id)
    }

    /// The ticket that it works, as opposed to one that it only asks about.
    pub fn worked(&self) -> Option<&Source> {
        self.ticket.as_ref().filter(|_| self.verb.holds_ticket()).map(|ticket| &ticket.source)
    }

    pub fn works(&self, folder: &Path, ticket: &Source) -> bool {
        self.worked() == Some(ticket) && self.folder == folder
    }

    pub(crate) fn key(&self) -> Option<TicketKey> {
        let map = self.map.as_ref()?.1.source.clone();
        Some(TicketKey { folder: self.folder.clone(), map, ticket: self.worked()?.clone() })
    }

    pub(super) fn is_research(&self) -> bool {
        matches!(self.verb, Verb::Start | Verb::Resume) && self.kind == Some(TicketType::Research)
    }

    pub fn cwd(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.folder, |checkout| &checkout.path)
    }

    /// What its tab is called.
    pub fn title(&self) -> String {
        let subject = self.ticket.as_ref().or(self.map.as_ref().map(|(_, map)| map));
        match (self.verb, subject) {
            (Verb::Start | Verb::Resume, Some(ticket)) => ticket.title.clone(),
            (verb, Some(subject)) => format!("{}: {}", verb.name(), subject.title),
            (Verb::Chart, None) => match self.note.trim().lines().next() {
                Some(idea) => format!("Chart: {}", idea.chars().take(80).collect::<String>()),
                None => "Chart a new map".to_owned(),
            },
            (verb, None) => format!("{} in {}", verb.name(), super::folder_name(&self.folder)),
        }
    }
}

//! A map and its tickets, as every panel and command sees them.

use std::{collections::HashMap, fmt, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Platform;

/// The issue number on GitHub; the map file's path, relative to the folder, for Markdown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MapId(pub String);

/// Unique within one map: the number without leading zeros, or the file name of a number used twice.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TicketId(pub String);

impl TicketId {
    /// As people write it: `#7`, but `G2` and `other/repo#4`.
    pub fn label(&self) -> String {
        let is_number = self.0.starts_with(|c: char| c.is_ascii_digit()) && !self.0.contains(['-', '#']);
        if is_number { format!("#{self}") } else { self.0.clone() }
    }
}

impl fmt::Display for MapId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for TicketId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tracker {
    Markdown,
    GitHub,
}

impl Tracker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Markdown => "Markdown",
            Self::GitHub => "GitHub",
        }
    }
}

/// Where something is written. Unlike a [`TicketId`] it does not change when other tickets do,
/// so locks and stored records name a ticket by it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Relative to the folder, with `/`.
    File(String),
    /// `repository` is `owner/name`.
    Issue { repository: String, number: u64, url: String },
}

impl Source {
    /// The path or the URL.
    pub fn as_str(&self) -> &str {
        match self {
            Self::File(path) => path,
            Self::Issue { url, .. } => url,
        }
    }

    pub fn tracker(&self) -> Tracker {
        match self {
            Self::File(_) => Tracker::Markdown,
            Self::Issue { .. } => Tracker::GitHub,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TicketType {
    Research,
    Prototype,
    Grilling,
    Task,
}

impl TicketType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Research => "Research",
            Self::Prototype => "Prototype",
            Self::Grilling => "Grilling",
            Self::Task => "Task",
        }
    }

    pub fn needs_person(self) -> bool {
        self != Self::Research
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    OutOfScope,
    Resolved,
    Unknown,
    Blocked,
    Claimed,
    Takeable,
}

impl State {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Resolved | Self::OutOfScope)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfScope => "Out of scope",
            Self::Resolved => "Resolved",
            Self::Unknown => "Unknown",
            Self::Blocked => "Blocked",
            Self::Claimed => "Claimed",
            Self::Takeable => "Takeable",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Done,
    Unstarted,
    Wayfinding,
    Specced,
    Foggy,
    SpecReady,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "Done",
            Self::Unstarted => "Unstarted",
            Self::Wayfinding => "Wayfinding",
            Self::Specced => "Specced",
            Self::Foggy => "Foggy",
            Self::SpecReady => "Spec ready",
        }
    }
}

/// One thing that a ticket waits on, or once did.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocker {
    /// A ticket of the same map.
    Ticket(TicketId),
    /// Something with no row on this map, such as `other/repo#4`.
    Outside { name: String, title: Option<String>, url: Option<String>, finished: bool },
    /// A reference, as written, that names no ticket at all.
    Dangling(String),
}

impl Blocker {
    /// The ticket's id, the outsider's name, or the text as written.
    pub fn name(&self) -> &str {
        match self {
            Self::Ticket(TicketId(name)) | Self::Outside { name, .. } | Self::Dangling(name) => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub id: TicketId,
    pub title: String,
    pub source: Source,
    pub kind: Option<TicketType>,
    pub state: State,
    /// Why the state is [`State::Unknown`].
    pub reason: Option<String>,
    /// Markdown, without the title and the header.
    pub body: Arc<str>,
    /// What the map's index says was decided, or why the ticket was ruled out.
    pub gist: Option<String>,
    pub assignees: Vec<String>,
    /// Finished ones too.
    pub blockers: Vec<Blocker>,
    /// The machines that it can be worked on; empty for any.
    pub platforms: Vec<Platform>,
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub closed: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub author: Option<String>,
    pub created: Timestamp,
    pub body: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub source: Source,
    pub body: Arc<str>,
}

/// Something on a map that a person should look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub ticket: Option<TicketId>,
    pub message: String,
}

/// Made by [`derive`](super::derive).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map {
    pub id: MapId,
    pub tracker: Tracker,
    pub title: String,
    pub source: Source,
    /// Markdown, without the title.
    pub body: Arc<str>,
    /// Plain text.
    pub destination: String,
    /// `None` when the map has no fog section: not surveyed, which is not the same as empty.
    pub fog: Option<Vec<String>>,
    /// The lines under Out of scope that stand for no ticket.
    pub out_of_scope: Vec<String>,
    /// In map order.
    pub tickets: Vec<Ticket>,
    pub spec: Option<Spec>,
    pub phase: Phase,
    pub findings: Vec<Finding>,
    /// When the map or any of its tickets last changed.
    pub updated: Option<Timestamp>,
    pub(super) positions: HashMap<TicketId, usize>,
}

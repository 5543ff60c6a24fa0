//! What a tracker read, before anything is worked out from it.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Blocker, Finding, MapId, Reference, Source, Spec, TicketId, TicketType, vocabulary};
use crate::Platform;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapRecord {
    pub id: MapId,
    pub title: String,
    pub source: Source,
    /// Markdown, without the title.
    pub body: Arc<str>,
    /// The issue is closed, or the file's own header has a finished status.
    pub closed: bool,
    pub updated: Option<Timestamp>,
    /// In map order, without the spec.
    pub tickets: Vec<TicketRecord>,
    pub spec: Option<Spec>,
    /// Tickets off this map that [`TicketRecord::references`] may name.
    pub outsiders: Vec<Outsider>,
    /// What only the tracker could notice.
    pub findings: Vec<Finding>,
}

impl MapRecord {
    /// An open map with nothing on it.
    pub fn new(id: MapId, title: impl Into<String>, source: Source) -> Self {
        Self {
            id,
            title: title.into(),
            source,
            body: Arc::default(),
            closed: false,
            updated: None,
            tickets: Vec::new(),
            spec: None,
            outsiders: Vec::new(),
            findings: Vec::new(),
        }
    }
}

/// What a ticket says of itself. Its [`State`](super::State) also depends on the rest of the map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Open,
    Claimed,
    Closed,
    /// Also closed as not planned, or as a duplicate.
    OutOfScope,
    /// It does not say, so the map's index decides.
    Unstated,
    /// Why it could not be understood.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TicketRecord {
    pub id: TicketId,
    pub title: String,
    pub source: Source,
    /// The numbers that a file goes by. An issue's number is in its source.
    pub numbers: Vec<String>,
    pub kind: Option<TicketType>,
    pub status: Status,
    pub body: Arc<str>,
    pub assignees: Vec<String>,
    /// The tracker's native links.
    pub blockers: Vec<Blocker>,
    /// Blockers named in text, as from [`body::blocked_by`](super::body::blocked_by).
    pub references: Vec<Reference>,
    pub platforms: Vec<Platform>,
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub closed: Option<Timestamp>,
}

impl TicketRecord {
    /// An open ticket with no type.
    pub fn new(id: TicketId, title: impl Into<String>, source: Source) -> Self {
        Self {
            id,
            title: title.into(),
            source,
            numbers: Vec::new(),
            kind: None,
            status: Status::Open,
            body: Arc::default(),
            assignees: Vec::new(),
            blockers: Vec::new(),
            references: Vec::new(),
            platforms: Vec::new(),
            created: None,
            updated: None,
            closed: None,
        }
    }
}

/// A ticket with no row on this map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outsider {
    pub source: Source,
    pub title: String,
    pub finished: bool,
}

/// What a ticket's labels say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// `None` for no type, and for two different ones.
    pub kind: Option<TicketType>,
    pub platforms: Vec<Platform>,
    pub spec: bool,
    pub map: bool,
}

impl Labels {
    pub fn read(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut read = Self::default();
        let mut kinds = Vec::new();
        for label in labels {
            match vocabulary::words(label.as_ref()).split_once(' ') {
                Some(("wayfinder", "spec")) => read.spec = true,
                Some(("wayfinder", "map")) => read.map = true,
                Some(("wayfinder", name)) => kinds.extend(vocabulary::TYPES.exactly(name)),
                Some(("platform", name)) => read.platforms.extend(vocabulary::PLATFORMS.exactly(name)),
                _ => {}
            }
        }
        kinds.dedup();
        read.kind = kinds.first().copied().filter(|_| kinds.len() == 1);
        read.platforms.sort();
        read.platforms.dedup();
        read
    }
}

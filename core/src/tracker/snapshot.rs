//! What a [`Feed`](super::Feed) publishes, and what it is told. Plain data, so tests can build it.

use std::{collections::BTreeMap, fmt, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Binding, Failure};
use crate::model::{Comment, Map, MapId, Phase, Source, Tracker, ledger::Change};

/// Everything known about one folder's maps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The cache and the Markdown files have been looked at. GitHub may still be to come: see
    /// [`Snapshot::settled`].
    pub loaded: bool,
    /// The folder is not there.
    pub missing: bool,
    /// The last good read of each map: Markdown first, then GitHub.
    pub maps: Vec<Arc<Map>>,
    /// Every map, also the closed GitHub maps that are not in `maps`. One of those is read once
    /// it is [`Attention::on_screen`].
    pub summaries: Vec<MapSummary>,
    pub binding: Binding,
    /// What went wrong in the latest reads. A refused binding is not among them.
    pub failures: Vec<Failure>,
    /// When GitHub last gave the map on screen, or else its list of maps. Markdown maps are watched,
    /// so they have no age.
    pub read_at: Option<Timestamp>,
    /// That read is from before this feed was opened.
    pub from_cache: bool,
    pub next_read: NextRead,
    pub budget: Option<Budget>,
    /// The GitHub account that we read as.
    pub login: Option<String>,
    /// Newest first.
    pub ledger: Vec<Arc<LedgerEntry>>,
    /// For each issue given to [`Feed::want_comments`](super::Feed::want_comments). Polls do not even
    /// count comments, as that could add a third to their cost.
    pub comments: BTreeMap<Source, Comments>,
}

impl Snapshot {
    pub fn map(&self, id: &MapId) -> Option<&Arc<Map>> {
        self.maps.iter().find(|map| map.id == *id)
    }

    /// Both trackers have answered or failed, so no maps here means that the folder has none.
    pub fn settled(&self) -> bool {
        let failed = self.failures.iter().any(|failure| failure.tracker == Tracker::GitHub);
        let answered = match self.binding {
            Binding::Pending => false,
            Binding::Bound(_) => self.read_at.is_some() && !self.from_cache,
            Binding::Refused(_) => true,
        };
        self.loaded && (self.missing || failed || answered)
    }

    /// The refusal, if it is worth a person's attention. A folder with Markdown maps needs
    /// neither git nor GitHub.
    pub fn refusal(&self) -> Option<&super::Refusal> {
        let Binding::Refused(refusal) = &self.binding else { return None };
        let markdown = !self.maps.is_empty() && self.maps.iter().all(|map| map.tracker == Tracker::Markdown);
        (refusal.needs_an_answer() || !markdown).then_some(refusal)
    }
}

/// Enough of a map for a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapSummary {
    pub id: MapId,
    pub title: String,
    pub tracker: Tracker,
    pub phase: Phase,
    /// Unfinished tickets.
    pub open: usize,
    pub updated: Option<Timestamp>,
}

impl MapSummary {
    pub fn of(map: &Map) -> Self {
        Self {
            id: map.id.clone(),
            title: map.title.clone(),
            tracker: map.tracker,
            phase: map.phase,
            open: map.tickets.iter().filter(|ticket| !ticket.state.is_finished()).count(),
            updated: map.updated,
        }
    }
}

/// When GitHub is read next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NextRead {
    /// The folder is not bound to GitHub.
    #[default]
    Never,
    /// A read is under way.
    Now,
    At {
        time: Timestamp,
        /// Why that is later than the activity alone would have it.
        late: Option<Late>,
    },
    /// Trying again cannot help until something changes, so it waits for a [`Poke`].
    WhenPoked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Late {
    Budget,
    BackOff,
    RateLimited,
}

impl fmt::Display for Late {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Budget => "leaving API budget for your agents",
            Self::BackOff => "GitHub is not answering",
            Self::RateLimited => "GitHub asked us to wait",
        })
    }
}

/// GitHub's hourly allowance of points, which the operator's agents spend too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct Budget {
    pub limit: u32,
    pub remaining: u32,
    pub reset_at: Timestamp,
    /// What the last read cost.
    pub cost: u32,
}

/// How one read of a map differed from the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LedgerEntry {
    pub at: Timestamp,
    pub map: MapId,
    /// The read before was the cached one, so this happened "while you were away".
    pub while_away: bool,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comments {
    Reading,
    /// Oldest first.
    Read(Arc<[Comment]>),
    Failed(Failure),
}

/// What the person is looking at. It decides which maps are read, and how often.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attention {
    pub focused: bool,
    pub on_screen: Option<MapId>,
    /// The maps that live sessions work on. A session with no map yet, as when charting, adds any id.
    pub live: Vec<MapId>,
}

/// A reason to read soon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poke {
    /// The person pressed Refresh or Retry.
    Refresh,
    /// The window came to the front. [`Feed::attend`](super::Feed::attend) sends this itself.
    Focus,
    /// The environment was harvested again.
    Harvest,
    /// A session's turn or process ended.
    Session,
}

impl Poke {
    pub fn is_a_persons(self) -> bool {
        matches!(self, Self::Refresh | Self::Focus)
    }
}

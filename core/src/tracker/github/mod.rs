//! Maps that are GitHub issues. See `docs/github.md`.

mod client;
mod endpoint;
mod fresh;
mod poller;
mod query;
pub(super) mod reader;
mod reading;
mod records;
mod remote;
mod setback;
pub(super) mod source;
mod threads;
mod token;
mod wire;
pub(super) mod worker;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
pub use query::every_query;

use crate::model::MapId;

/// The outside world as the GitHub reader meets it. Tests replace parts of it.
#[derive(Clone)]
pub struct Link {
    /// In place of the host's own GraphQL URL.
    pub api: Option<String>,
    /// For one request, from the name lookup to the last byte.
    pub deadline: Duration,
    pub clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    /// The longest wait between looks at the clock. Timers stand still while the machine sleeps.
    pub glance: Duration,
}

impl Link {
    pub const VARIABLE: &str = "PERSEVERANCE_GITHUB_API";
}

impl Default for Link {
    fn default() -> Self {
        Self {
            // From our own environment only: a folder's `.envrc` must not be able to redirect the token.
            api: std::env::var(Self::VARIABLE).ok().filter(|url| !url.trim().is_empty()),
            deadline: Duration::from_secs(20),
            clock: Arc::new(Timestamp::now),
            glance: Duration::from_secs(5),
        }
    }
}

/// The issue number, if this is the id of a GitHub map. A Markdown map's id is a path.
pub(super) fn number(id: &MapId) -> Option<u64> {
    id.0.parse().ok()
}

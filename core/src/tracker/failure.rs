use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::{Error, model::Tracker};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Unreachable,
    RateLimited,
    AuthFailed,
    /// The repository or the map is not there, or this account cannot see it.
    MapGone,
    /// Something on this machine: a file, the folder, git or the cache.
    Unreadable,
    /// A [`Refusal`], where there is no window to show it in.
    Unbound,
}

/// Why a read did not work, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub tracker: Tracker,
    pub kind: FailureKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn github(kind: FailureKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { tracker: Tracker::GitHub, kind, message: message.into(), hint: Some(hint.into()) }
    }

    pub fn unreadable(tracker: Tracker, error: Error) -> Self {
        Self { tracker, kind: FailureKind::Unreadable, message: error.message, hint: error.hint }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self { hint: failure.hint, ..Self::failed(failure.message) }
    }
}

impl From<&Refusal> for Failure {
    fn from(refusal: &Refusal) -> Self {
        Self::github(FailureKind::Unbound, refusal.message(), refusal.hint())
    }
}

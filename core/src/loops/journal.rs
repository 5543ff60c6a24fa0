//! What is written down about a run. Entries are only ever appended.

use std::{ops::AddAssign, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::effects::Change;

/// What is fixed when a run is created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    /// Where the definition, the memory and the trust belong.
    pub folder: PathBuf,
    pub input: Value,
    pub worktree: Option<Checkout>,
    pub subject: Option<Subject>,
    pub created: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    pub path: PathBuf,
    /// The folder's counterpart in the worktree: `path`, unless the folder is below its repository's top.
    pub inside: PathBuf,
    pub branch: String,
    /// The commit that it was made from.
    pub base: String,
}

/// What a run is about, for whoever started it. The engine keeps this and never looks inside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub title: String,
    /// The same for as long as the subject and its text are.
    pub version: String,
    pub detail: Value,
    /// Handed on to our tools, for a step that lists `map_brief`.
    pub brief: crate::tools::Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The current step begins. The state of the files is committed with this.
    Started {
        prompt: String,
    },
    /// Result, effects and decision, in one entry so that none exists without the others.
    Finished {
        attempt: Attempt,
        decision: Decision,
    },
    /// The current step cannot begin without a person.
    Waiting(Reason),
    Answered(Answer),
    Settled(Settlement),
}

/// One go at a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub output: Value,
    pub failure: Option<Reason>,
    pub changes: Vec<Change>,
    pub tokens: Tokens,
    pub millis: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Decision {
    Continue,
    /// It was cut short and changed nothing, so it does not count as an attempt.
    Again,
    Retry {
        feedback: String,
    },
    Back {
        feedback: String,
    },
    /// `feedback` is what the next try is told, if the person asks for one.
    Escalate {
        reason: Reason,
        feedback: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Answer {
    /// Do it again, with a fresh allowance of attempts, passes, time and tokens.
    Retry {
        note: String,
    },
    /// Go on as if the step had passed.
    Accept {
        note: String,
    },
    Stop {
        note: String,
    },
    /// The person works on the files. The run waits.
    TakeOver,
    /// Check and judge the files as they are now.
    Recheck,
}

/// What became of a finished run's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    Kept,
    Discarded,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub kind: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Question,
    OutOfScope,
    /// The files could not be compared, so nothing can be said about what the step changed.
    Unobserved,
    CouldNotStart,
    Failed,
    AgentError,
    MalformedOutput,
    TooMuchOutput,
    TimedOut,
    Schema,
    Check,
    Rejected,
    Exhausted,
    Interrupted,
    TimeLimit,
    TokenLimit,
    TakenOver,
    Stopped,
}

impl Cause {
    pub fn because(self, message: impl ToString) -> Reason {
        Reason { kind: self, message: message.to_string() }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Question => "has a question",
            Self::OutOfScope => "wrote outside its scope",
            Self::Unobserved => "files could not be compared",
            Self::CouldNotStart => "could not start",
            Self::Failed => "failed",
            Self::AgentError => "agent error",
            Self::MalformedOutput => "malformed output",
            Self::TooMuchOutput => "too much output",
            Self::TimedOut => "timed out",
            Self::Schema => "answer in the wrong form",
            Self::Check => "check failed",
            Self::Rejected => "judge said no",
            Self::Exhausted => "out of passes",
            Self::Interrupted => "interrupted",
            Self::TimeLimit => "out of time",
            Self::TokenLimit => "out of tokens",
            Self::TakenOver => "taken over",
            Self::Stopped => "stopped",
        }
    }
}

/// As the agent reported them. `cached` is the part of `input` that was read from a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.output = self.output.saturating_add(other.output);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Done,
    NeedsHuman,
    Stopped,
}

impl Status {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Stopped)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::NeedsHuman => "needs you",
            Self::Stopped => "stopped",
        }
    }
}

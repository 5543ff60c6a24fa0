//! What the tools themselves saw, as opposed to what an agent says that it saw.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Halt, Owner};
use crate::digest;

/// A plan or a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub handle: String,
    pub owner: Owner,
    pub folder: String,
    /// The process that last worked on it.
    pub server: String,
    pub started: Timestamp,
    pub work: Work,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The request as it came. `Null` for one that was refused.
    Plan(Value),
    Command(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Running,
    /// Its process died first. Nothing starts it again.
    Indeterminate,
    NotExecuted(String),
    Completed,
    /// More nodes run if the agent asks for the next page.
    PageComplete,
    NeedsJudgment(String),
    Yielded(Halt),
    /// `code` is `None` after a signal.
    Exited {
        code: Option<i32>,
        stopped: bool,
    },
}

/// One node of a plan that ran.
#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    pub handle: String,
    pub node: String,
    pub tool: String,
    /// With its references filled in.
    pub arguments: Value,
    pub failed: bool,
    /// Of `output`.
    pub sha256: String,
    /// JSON. That of a failed child is `{"error": …}`.
    pub output: String,
}

impl Child {
    pub(super) fn new(node: &str, tool: &str, arguments: Value, result: Result<Value, String>) -> Self {
        let failed = result.is_err();
        let output = result.unwrap_or_else(|error| serde_json::json!({ "error": error })).to_string();
        let sha256 = digest::sha256(&output);
        Self {
            handle: handle("result"),
            node: node.to_owned(),
            tool: tool.to_owned(),
            arguments,
            failed,
            sha256,
            output,
        }
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(&self.output).unwrap_or_default()
    }
}

/// Short, since a model has to write it out. Its owner is checked at each use.
pub(super) fn handle(kind: &str) -> String {
    format!("{kind}_{:014x}", uuid::Uuid::new_v4().as_u64_pair().1 & ((1 << 56) - 1))
}

//! What a loop is: data, checked in full before anything runs.

mod check;
mod fault;
mod parse;
mod references;
mod schema;
mod scope;
#[cfg(test)]
mod tests;
mod written;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use check::{Check, Subject, Test};
pub use parse::parse;
pub use schema::Schema;
pub use scope::Scope;

use super::Binding;
use crate::tools::Tool;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub id: String,
    pub description: String,
    pub draft: bool,
    pub input: Schema,
    pub limits: Limits,
    pub criteria: Criteria,
    /// Who fills a role when neither the command line nor the folder says.
    pub roles: BTreeMap<String, Binding>,
    /// Never empty.
    pub steps: Vec<Step>,
    /// The step that does the job: its text is the run's answer, and a person's note goes back to it.
    pub work: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Time spent in steps. Waiting for a person is free.
    pub millis: u64,
    pub tokens: Option<u64>,
}

/// What the journal must show before a loop can be promoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criteria {
    pub clean_runs: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub action: Action,
    pub writes: Scope,
    pub attempts: u32,
    pub millis: Option<u64>,
    pub checks: Vec<Check>,
    pub until: Option<Until>,
    /// The step must change exactly one file, which joins its output.
    pub artifact: bool,
}

/// Every string that a person or an agent will read is a template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Agent(Conversation),
    /// The conversation's prompt is the rubric.
    Judge(Conversation),
    Run(Vec<String>),
    Inspect(Value),
    Ask(String),
    Recall(String),
    Remember(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub role: String,
    pub prompt: String,
    pub output: Option<Schema>,
    pub skills: Vec<String>,
    pub web: bool,
    pub tools: Vec<Tool>,
    /// What the agent may start through our command tools.
    pub commands: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Until {
    /// A JSON pointer into the step's output.
    pub path: String,
    pub test: Test,
    pub back_to: usize,
    /// How many passes there may be in all, the first included.
    pub max: u32,
    pub feedback: Option<String>,
}

impl Definition {
    /// Whether `name` is a role, or the id of a step that has one.
    pub fn has_role(&self, name: &str) -> bool {
        self.conversations().any(|(step, talk)| step.id == name || talk.role == name)
    }

    pub fn writes_anything(&self) -> bool {
        self.steps.iter().any(|step| !step.writes.is_empty())
    }

    /// The steps that an agent takes.
    pub fn conversations(&self) -> impl Iterator<Item = (&Step, &Conversation)> {
        self.steps.iter().filter_map(|step| Some((step, step.action.conversation()?)))
    }
}

impl Action {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Agent(_) => "agent",
            Self::Judge(_) => "judge",
            Self::Run(_) => "run",
            Self::Inspect(_) => "inspect",
            Self::Ask(_) => "ask",
            Self::Recall(_) => "recall",
            Self::Remember(_) => "remember",
        }
    }

    /// What a run is doing during such a step.
    pub fn doing(&self) -> &'static str {
        match self {
            Self::Agent(_) => "working",
            Self::Judge(_) => "judging",
            Self::Run(_) => "checking",
            Self::Inspect(_) => "inspecting",
            Self::Ask(_) => "asking",
            Self::Recall(_) => "recalling",
            Self::Remember(_) => "remembering",
        }
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        match self {
            Self::Agent(conversation) | Self::Judge(conversation) => Some(conversation),
            _ => None,
        }
    }

    /// Only a program can change files, so only these steps have their effects observed.
    pub fn starts_a_program(&self) -> bool {
        matches!(self, Self::Agent(_) | Self::Judge(_) | Self::Run(_))
    }
}

impl Conversation {
    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty() || !self.commands.is_empty()
    }
}

impl Step {
    /// Whether the work can fail here on its merits.
    pub fn is_gate(&self) -> bool {
        matches!(self.action, Action::Judge(_) | Action::Run(_))
            || self.until.is_some()
            || !self.checks.is_empty()
    }

    /// The keys of this step's output, or `None` when they cannot be known beforehand.
    fn fields(&self) -> Option<Vec<&str>> {
        let mut fields = match &self.action {
            Action::Agent(talk) | Action::Judge(talk) => match &talk.output {
                Some(schema) => schema.fields()?,
                None => vec!["text"],
            },
            Action::Run(_) => vec!["exit", "stdout", "stderr", "tail"],
            Action::Inspect(_) => return None,
            Action::Ask(_) => vec!["note"],
            Action::Recall(_) | Action::Remember(_) => vec!["rules", "text"],
        };
        fields.extend(self.artifact.then_some("artifact"));
        Some(fields)
    }
}

//! What a script answers, in terms that hold for every agent.

use std::{ops::AddAssign, time::Duration};

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) content: Content,
    pub(super) usage: Usage,
    pub(super) pace: Duration,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Text(String),
    Shell(String),
    Call { tool: String, arguments: Value },
    Structured(Value),
    Error { status: u16, message: String },
}

impl Reply {
    fn new(content: Content) -> Self {
        Self { content, usage: Usage { input: 100, output: 10 }, pace: Duration::ZERO }
    }

    /// Ends the turn.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Content::Text(text.into()))
    }

    /// Calls the agent's own shell tool, whatever its name.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::new(Content::Shell(command.into()))
    }

    /// Calls a tool by its name, or an MCP tool by its name without the server's prefix.
    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::new(Content::Call { tool: tool.to_owned(), arguments })
    }

    /// Answers to a schema: through claude's `StructuredOutput` tool where that is offered, else as text.
    pub fn structured(value: Value) -> Self {
        Self::new(Content::Structured(value))
    }

    /// An HTTP error. The CLIs retry 429 and 5xx for minutes, so 400 is the quick one.
    pub fn error(status: u16, message: &str) -> Self {
        Self::new(Content::Error { status, message: message.to_owned() })
    }

    /// Waits after each word.
    pub fn slowly(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    /// In place of 100 tokens in and 10 out.
    pub fn costing(self, input: u64, output: u64) -> Self {
        Self { usage: Usage { input, output }, ..self }
    }
}

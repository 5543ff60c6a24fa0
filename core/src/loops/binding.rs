//! Who fills a role.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Bindings by role or by step id.
pub type Bindings = BTreeMap<String, Binding>;

/// The agent programs that can work with no person at the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Headless {
    Claude,
    Codex,
    Pi,
    Opencode,
    CursorAgent,
}

impl Headless {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Pi, Self::Opencode, Self::CursorAgent];

    /// Also the program's name.
    pub fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Opencode => "opencode",
            Self::CursorAgent => "cursor-agent",
        }
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.id().eq_ignore_ascii_case(id))
    }
}

/// Written `claude`, `claude:MODEL` or `command:PROGRAM ARGUMENTS`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Binding {
    Agent {
        agent: Headless,
        model: Option<String>,
    },
    /// Reads the prompt on standard input, and prints its answer.
    Command(Vec<String>),
}

impl Binding {
    /// Short enough for a list: a command goes by its program's name.
    pub fn name(&self) -> String {
        match self {
            Self::Agent { .. } => self.to_string(),
            Self::Command(argv) => argv[0].rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        }
    }
}

impl From<Headless> for Binding {
    fn from(agent: Headless) -> Self {
        Self::Agent { agent, model: None }
    }
}

impl FromStr for Binding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, rest) = text.split_once(':').map_or((text.trim(), ""), |(a, b)| (a.trim(), b.trim()));
        if let Some(agent) = Headless::from_id(name) {
            return Ok(Self::Agent { agent, model: (!rest.is_empty()).then(|| rest.to_owned()) });
        }
        match shell_words::split(rest) {
            Ok(argv) if name == "command" && !argv.is_empty() => Ok(Self::Command(argv)),
            _ => Err(Error::usage(format!("{text:?} is not an executor.")).hint(format!(
                "Use {}, or command:PROGRAM ARGUMENTS.",
                Headless::ALL.map(Headless::id).join(", ")
            ))),
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent { agent, model: None } => f.write_str(agent.id()),
            Self::Agent { agent, model: Some(model) } => write!(f, "{}:{model}", agent.id()),
            Self::Command(argv) => write!(f, "command:{}", shell_words::join(argv)),
        }
    }
}

impl TryFrom<String> for Binding {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Binding> for String {
    fn from(binding: Binding) -> Self {
        binding.to_string()
    }
}

//! What one session or step is given: the most that it can ever do. [`Control`](super::Control) narrows it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use serde::{Deserialize, Serialize};

use super::{Access, Act};
use crate::{
    Context, Error, Home, Result,
    agent::mcp,
    env::Environment,
    model::{MapId, TicketId},
    tracker::github::Link,
};

/// Whom evidence is counted to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// A session's or a run's. Pause and Revoke apply to all of its roles.
    pub id: String,
    /// In a run, such as `worker`. One role cannot use another's handles. Empty for a session.
    pub role: String,
}

impl Owner {
    pub fn session(id: impl Into<String>) -> Self {
        Self::role(id, "")
    }

    pub fn role(run: impl Into<String>, role: impl Into<String>) -> Self {
        Self { id: run.into(), role: role.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    MapBrief,
    InspectionPlan,
    InspectionResultRead,
    CommandStart,
    CommandWait,
    CommandOutput,
    CommandStdin,
    CommandStop,
}

impl Tool {
    pub const ALL: [Self; 8] = [
        Self::MapBrief,
        Self::InspectionPlan,
        Self::InspectionResultRead,
        Self::CommandStart,
        Self::CommandWait,
        Self::CommandOutput,
        Self::CommandStdin,
        Self::CommandStop,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::MapBrief => "map_brief",
            Self::InspectionPlan => "inspection_plan",
            Self::InspectionResultRead => "inspection_result_read",
            Self::CommandStart => "command_start",
            Self::CommandWait => "command_wait",
            Self::CommandOutput => "command_output",
            Self::CommandStdin => "command_stdin",
            Self::CommandStop => "command_stop",
        }
    }

    /// A judge gets only the tools that need no more than [`Access::Read`].
    pub fn needs(self) -> Access {
        match self {
            Self::MapBrief | Self::InspectionPlan | Self::InspectionResultRead => Access::Read,
            _ => Access::Commands,
        }
    }

    pub fn act(self) -> Act {
        match self {
            Self::CommandStart | Self::CommandStdin | Self::CommandStop => Act::Edit,
            _ => Act::Read,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Commands {
    Any,
    /// These exactly, with no argument added.
    Only(Vec<Vec<String>>),
}

/// What `map_brief` is about when the call does not say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// Where the maps are read: the original folder, when the work is in a worktree.
    pub folder: PathBuf,
    pub map: Option<MapId>,
    pub ticket: Option<TicketId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub owner: Owner,
    /// Plans read inside it, and commands run in it.
    pub folder: PathBuf,
    pub tools: BTreeSet<Tool>,
    pub commands: Commands,
    pub subject: Subject,
    /// The granter's [`Link::api`]. The server's own environment is the agent's, which a folder can set.
    pub github_api: Option<String>,
}

impl Grant {
    /// Every tool that `access` covers.
    pub fn new(owner: Owner, folder: &Path, access: Access) -> Self {
        let tools = Tool::ALL.into_iter().filter(|tool| tool.needs() <= access).collect();
        let subject = Subject { folder: folder.to_owned(), map: None, ticket: None };
        Self {
            owner,
            folder: folder.to_owned(),
            tools,
            commands: Commands::Any,
            subject,
            github_api: Link::default().api,
        }
    }

    /// For a client that someone set up by hand. It has the same owner at each start, and so its old results.
    pub fn by_hand(folder: &Path, access: Access) -> Result<Self> {
        let folder = canonical(folder)?;
        Ok(Self::new(Owner::session(format!("folder:{}", folder.display())), &folder, access))
    }

    /// For a loop's step: the reading tools among `listed`, and the command tools if it names `commands`.
    /// A plan brings the tool that reads its long results.
    pub fn for_step(owner: Owner, folder: &Path, listed: &[Tool], commands: Vec<Vec<String>>) -> Self {
        let mut grant = Self::new(owner, folder, Access::Commands);
        grant.tools.retain(|tool| match tool.needs() {
            Access::Commands => !commands.is_empty(),
            _ => {
                listed.contains(tool)
                    || *tool == Tool::InspectionResultRead && listed.contains(&Tool::InspectionPlan)
            }
        });
        Self { commands: Commands::Only(commands), ..grant }
    }

    /// The `perseverance mcp` that serves this grant, for [`mcp::Server::attach`]. `environment` is the agent's.
    pub fn server(&self, home: &Home, environment: &Environment) -> Result<mcp::Server> {
        let text = |path: &Path| {
            let not_text =
                || Error::failed(format!("An agent cannot be given {}: it is not UTF-8.", path.display()));
            path.to_str().map(str::to_owned).ok_or_else(not_text)
        };
        let binary = crate::own::binary().ok_or_else(|| Error::failed("Could not find our own program."))?;
        let handover = Handover { home: home.path().to_owned(), grant: self.clone() };
        let names = environment.variables().iter().filter_map(|(name, _)| name.to_str());
        Ok(mcp::Server {
            argv: vec![text(binary)?, "mcp".into(), format!("--grant={}", handover.encode()?)],
            tools: self.tools.iter().map(|tool| tool.name()).collect(),
            unattended: !self.owner.role.is_empty(),
            variables: names.map(str::to_owned).collect(),
            pi_extension: text(&write_pi_extension(home)?)?,
            opencode_config: environment
                .get(mcp::OPENCODE_CONFIG)
                .map(|text| text.to_string_lossy().into_owned()),
        })
    }

    /// Reads the value of `--grant`.
    pub fn decode(text: &str) -> Result<(Home, Self)> {
        let wrong = |_| {
            Error::usage("--grant is not one that this perseverance wrote.").hint("Start the session again.")
        };
        let bytes = BASE64.decode(text).map_err(drop).map_err(wrong)?;
        let Handover { home, grant } = serde_json::from_slice(&bytes).map_err(drop).map_err(wrong)?;
        Ok((Home::at(&home)?, grant))
    }
}

/// A grant as it travels. It names the data directory, since codex clears a server's environment.
#[derive(Serialize, Deserialize)]
struct Handover {
    home: PathBuf,
    grant: Grant,
}

impl Handover {
    /// Encoded, since claude and opencode expand `${…}` and `{file:…}` in a server's arguments.
    fn encode(&self) -> Result<String> {
        Ok(BASE64.encode(serde_json::to_vec(self).context(|| "Could not hand over the tools")?))
    }
}

pub(super) fn canonical(folder: &Path) -> Result<PathBuf> {
    let missing = || Error::usage(format!("There is no folder at {}.", folder.display()));
    dunce::canonicalize(folder).ok().filter(|folder| folder.is_dir()).ok_or_else(missing)
}

fn write_pi_extension(home: &Home) -> Result<PathBuf> {
    let folder = home.folder("agents")?;
    let path = folder.join("pi-tools.js");
    if !std::fs::read(&path).is_ok_and(|bytes| bytes == mcp::PI_EXTENSION.as_bytes()) {
        // Whole or not at all: another session's pi may be reading it.
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            std::io::Write::write_all(&mut file, mcp::PI_EXTENSION.as_bytes())?;
            file.persist(&path).map_err(std::io::Error::from)
        };
        write().context(|| format!("Could not write {}", path.display()))?;
    }
    Ok(path)
}

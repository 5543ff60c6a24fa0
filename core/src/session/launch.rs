//! From a record to a program that is ready to run. Every step may wait, so this has a thread of its own.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use uuid::Uuid;

use super::{Checkout, Continuity, Conversation, Record, conversation::agents_own_id, offer, worktree};
use crate::{
    Context, Error, Home, Result,
    agent::{
        Agent, AgentSetup, Opening, for_terminal,
        prompt::{self, Facts, Verb},
    },
    env::{Environment, Prepared},
    git::Git,
    model::{Map, MapId, Source, State, Ticket, Tracker},
    store::Store,
    tracker::Feed,
};

const FRESH_READ: Duration = Duration::from_secs(6);

pub struct Launch<'a> {
    pub store: &'a Store,
    pub setup: &'a AgentSetup,
    pub environment: &'a Environment,
    pub feed: &'a Feed,
}

/// The agents that can be started in a folder, in order of preference.
pub fn installed_agents(setup: &AgentSetup, environment: &Environment, folder: &Path) -> Vec<Agent> {
    let found = |agent: &Agent| {
        setup.command(agent).first().is_some_and(|name| environment.find(name, folder).is_some())
    };
    setup.agents().filter(found).collect()
}

/// Where a copy of a prompt template replaces the built-in one.
pub fn prompt_folder(home: &Home) -> PathBuf {
    home.path().join("prompts")
}

/// The templates that the person has replaced, by file name.
pub fn prompt_overrides(home: &Home) -> Result<BTreeMap<String, String>> {
    let read = |&(name, _): &(&str, &str)| {
        let path = prompt_folder(home).join(name);
        match fs::read(&path) {
            Ok(bytes) => Some(Ok((name.to_owned(), encoding_rs::UTF_8.decode(&bytes).0.into_owned()))),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => Some(Err(cause).context(|| format!("Could not read {}", path.display()))),
        }
    };
    prompt::TEMPLATES.iter().filter_map(read).collect()
}

impl Launch<'_> {
    /// Fills in the record's agent, checkout, conversation and continuity on the way.
    pub fn prepare(&self, record: &mut Record) -> Result<Prepared> {
        if !record.folder.is_dir() {
            return Err(Error::failed(format!("{} is not there any more.", record.folder.display()))
                .hint("Put it back, or Locate it in the sidebar."));
        }
        let lost_checkout = record.checkout.take_if(|checkout| !checkout.path.is_dir()).is_some();
        if record.verb == Verb::Shell {
            return self.environment.prepare(&for_terminal(self.environment.login_shell()), record.cwd());
        }
        let agent = self.agent(record)?;
        record.agent = Some(agent.clone());
        let wanted = record.conversation.as_ref().filter(|_| record.continuity != Continuity::Declined);
        let found = match wanted.filter(|conversation| conversation.agent == agent && !lost_checkout) {
            Some(conversation) => agents_own_id(conversation, record.cwd(), self.setup, self.environment),
            None => Ok(None),
        };
        record.continuity = match found {
            Err(_) => Continuity::Unknown,
            Ok(None) if wanted.is_some() => Continuity::Broken,
            Ok(_) => Continuity::Kept,
        };
        let mut plan = match found? {
            Some(id) => self.setup.plan(&agent, Opening::Continue { id: &id })?,
            None => {
                let conversation = self.begin(record, agent.clone())?;
                let Conversation { id, prompt, .. } = record.conversation.insert(conversation);
                self.setup.plan(&agent, Opening::New { id, prompt })?
            }
        };
        self.add_tools(record, &agent, &mut plan)?;
        self.environment.prepare(&plan, record.cwd())
    }

    fn agent(&self, record: &Record) -> Result<Agent> {
        let installed = installed_agents(self.setup, self.environment, &record.folder);
        let hint = "Install it so that your own terminal finds it, then Ask again in Diagnostics; or give its \
                    path in Settings.";
        match &record.agent {
            Some(agent) if installed.contains(agent) => Ok(agent.clone()),
            Some(agent) => {
                Err(Error::usage(format!("{} was not found in this folder.", agent.name())).hint(hint))
            }
            None => installed.into_iter().next().ok_or_else(|| {
                Error::usage(
                    "No agent was found: none of `claude`, `codex`, `pi` and `opencode` is on your PATH.",
                )
                .hint(hint.replacen("it", "one", 1))
            }),
        }
    }

    fn begin(&self, record: &mut Record, agent: Agent) -> Result<Conversation> {
        if let Some(ticket) = self.read_again(record)? {
            if record.verb != Verb::Record {
                record.verb = if ticket.state == State::Takeable { Verb::Start } else { Verb::Resume };
            }
            record.kind = ticket.kind;
            record.ticket =
                Some(prompt::Named { source: ticket.source.clone(), title: ticket.title.clone() });
            // A Markdown map's files must stay the ones in the folder.
            if record.is_research() && record.tracker == Tracker::GitHub && record.checkout.is_none() {
                let git = Git::new(self.environment, &record.folder)?;
                let made = worktree::create(&git, self.store.home(), &worktree::research_branch(&ticket))?;
                record.checkout = Some(Checkout { path: made.folder_for(&git)?, branch: made.branch });
            }
        }
        let id = Uuid::new_v4().to_string();
        let snapshot = self.feed.snapshot();
        let repository = snapshot.binding.repository().filter(|_| record.tracker == Tracker::GitHub);
        let repository =
            repository.map(|repository| format!("{}/{}", repository.host, repository.full_name()));
        let facts = Facts {
            verb: record.verb,
            session: &id,
            tracker: record.tracker,
            repository: repository.as_deref(),
            map: record.map.as_ref().map(|(_, map)| map),
            ticket: record.ticket.as_ref(),
            kind: record.kind,
            note: &record.note,
            branch: record.checkout.as_ref().map(|checkout| checkout.branch.as_str()),
        };
        let prompt = prompt::render(facts, &prompt_overrides(self.store.home())?)?;
        Ok(Conversation { agent, id, prompt, began: Timestamp::now(), place: record.cwd().to_owned() })
    }

    /// The ticket to be worked as it is now, if it may still be.
    fn read_again(&self, record: &Record) -> Result<Option<Ticket>> {
        let (Some(map), Some(source)) = (record.map_id(), record.worked()) else { return Ok(None) };
        let seen = self.feed.snapshot().map(map).and_then(|map| map.ticket_at(source).cloned());
        let resuming = record.verb != Verb::Start || record.conversation.is_some();
        read_ticket(self.feed, map, source, seen.as_ref().filter(|_| resuming)).map(|(_, now)| Some(now))
    }
}

/// The read before a start. `claimed` is the ticket as it was seen, when its claim is to be carried on.
pub(crate) fn read_ticket(
    feed: &Feed,
    map: &MapId,
    source: &Source,
    claimed: Option<&Ticket>,
) -> Result<(Arc<Map>, Ticket)> {
    let fresh = feed.fresh(map, FRESH_READ).map_err(|cause| Error {
        message: format!("The ticket could not be read again, so nothing was started. {}", cause.message),
        ..cause
    })?;
    let now = fresh.ticket_at(source).cloned();
    match (offer::changed_since(claimed, now.as_ref()), now) {
        (None, Some(now)) => Ok((fresh, now)),
        (reason, _) => Err(Error::held(format!("{} Nothing was started.", reason.unwrap_or_default()))),
    }
}

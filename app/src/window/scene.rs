//! Everything that panels show, as it stood when the frame began.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use perseverance_core::{
    Error, Platform,
    agent::Agent,
    diagnostics::Report,
    loops::unattended::{Board, Job},
    model::{Map, MapId, Ticket},
    session::{
        Roster, Session, SessionId,
        offer::Offer,
        worktree::{Risk, Worktree},
    },
    settings::{FolderSettings, Settings},
    terminal::Activity,
    tools::Oversight,
    tracker::{MapSummary, Snapshot},
};

use crate::demo::Scenario;

pub struct Scene {
    pub now: Timestamp,
    pub platform: Platform,
    pub demo: Option<Scenario>,
    pub settings: Settings,
    /// Newest first.
    pub folders: Vec<Listed>,
    /// The folder on screen.
    pub open: Option<Open>,
    /// The latest read of the folder on screen, and of each one that has a session.
    pub snapshots: HashMap<PathBuf, Arc<Snapshot>>,
    pub roster: Roster,
    /// The tools of the session on screen.
    pub oversight: Arc<Oversight>,
    /// The unattended runs.
    pub board: Board,
    /// The sessions that finished a turn while out of sight.
    pub unseen: HashSet<SessionId>,
    /// `None` while it is being gathered.
    pub report: Option<Report>,
    /// The prompt templates that the person has replaced.
    pub replaced_prompts: Vec<String>,
    /// What went wrong outside any panel. Each stays until it is dismissed.
    pub troubles: Vec<Error>,
}

/// A folder in the launcher.
#[derive(Clone, Default)]
pub struct Listed {
    pub path: PathBuf,
    pub missing: bool,
    pub maps: Vec<MapSummary>,
    pub last_map: Option<MapId>,
}

#[derive(Default)]
pub struct Open {
    pub path: PathBuf,
    pub snapshot: Arc<Snapshot>,
    pub settings: FolderSettings,
    /// The agents found here; `None` until the shell has answered.
    pub agents: Option<Vec<Agent>>,
    /// The names that the person goes by on this machine.
    pub names: Vec<String>,
    /// Each with what removing it would lose.
    pub worktrees: Vec<(Worktree, Vec<Risk>)>,
}

impl Scene {
    pub fn new(now: Timestamp, platform: Platform) -> Self {
        Self {
            now,
            platform,
            demo: None,
            settings: Settings::default(),
            folders: Vec::new(),
            open: None,
            snapshots: HashMap::new(),
            roster: Roster::default(),
            oversight: Arc::default(),
            board: Board::default(),
            unseen: HashSet::new(),
            report: None,
            replaced_prompts: Vec::new(),
            troubles: Vec::new(),
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.open.as_ref().map(|open| open.path.as_path())
    }

    pub fn map(&self, id: Option<&MapId>) -> Option<&Arc<Map>> {
        self.open.as_ref()?.snapshot.map(id?)
    }

    /// The map that a session is about, as last read.
    pub fn map_of(&self, session: &Session) -> Option<&Arc<Map>> {
        self.snapshots.get(&session.record.folder)?.map(session.record.map_id()?)
    }

    /// The session, live or not, on a ticket of the folder on screen.
    pub fn session_on(&self, ticket: &Ticket) -> Option<&Session> {
        self.roster.working(self.folder()?, &ticket.source)
    }

    /// The unattended run that has a ticket of the folder on screen.
    pub fn run_on(&self, ticket: &Ticket) -> Option<&Job> {
        self.board.holding(self.folder()?, &ticket.source)
    }

    /// Whether something here is working a ticket of the folder on screen, or was until interrupted.
    pub fn holds(&self, ticket: &Ticket) -> bool {
        self.folder().is_some_and(|folder| self.holds_in(folder, ticket))
    }

    pub fn holds_in(&self, folder: &Path, ticket: &Ticket) -> bool {
        let session = self.roster.working(folder, &ticket.source);
        session.is_some_and(|session| session.is_live() || session.is_interrupted())
            || self.board.holding(folder, &ticket.source).is_some()
    }

    pub fn next<'a>(&self, map: &'a Map) -> Option<&'a Ticket> {
        map.next(self.platform, &|ticket| self.holds(ticket))
    }

    pub fn offer(&self, map: &Map, ticket: &Ticket) -> Offer {
        let Some(open) = &self.open else { return Offer::Nothing("No folder is open.".into()) };
        // On GitHub only the account counts: anyone may have this machine's user name there.
        let you = match map.tracker {
            perseverance_core::model::Tracker::GitHub => open.snapshot.login.as_slice(),
            perseverance_core::model::Tracker::Markdown => &open.names,
        };
        Offer::of(&open.path, map, ticket, &self.roster, you)
    }

    /// The agent that a press starts in the folder on screen, unless another is chosen.
    pub fn default_agent(&self) -> Option<&Agent> {
        let open = self.open.as_ref()?;
        open.settings.agent.as_ref().or(self.settings.agent.as_ref()).or(open.agents.as_ref()?.first())
    }

    /// How urgently a session wants the person: asking comes before a turn that has ended unseen.
    pub fn urgency(&self, session: &Session) -> Option<u8> {
        match session.activity()? {
            Activity::NeedsYou => Some(0),
            Activity::TurnFinished if self.unseen.contains(&session.record.id) => Some(1),
            _ => None,
        }
    }

    /// Every session, those that want the person first.
    pub fn by_urgency(&self) -> Vec<&Session> {
        let mut sessions: Vec<_> = self.roster.sessions.iter().collect();
        sessions.sort_by_key(|session| self.urgency(session).unwrap_or(u8::MAX));
        sessions
    }
}

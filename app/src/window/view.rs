//! What the person has put on screen. Only their own commands change it.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use perseverance_core::{
    agent::Agent,
    loops::unattended::JobId,
    model::{Map, MapId, Source, Ticket, Tracker},
    session::{Record, SessionId},
    terminal::Size,
};
use serde::{Deserialize, Serialize};

use super::{commands::Command, graph::Graph, loops, panels::settings::Drafts, terminal::TerminalView};

#[derive(Default)]
pub struct View {
    pub layout: Layout,
    pub map: Option<MapId>,
    pub selection: Option<Item>,
    /// The selection has just been moved, so it is scrolled into view.
    pub reveal: bool,
    /// What was typed after `/`.
    pub filter: Option<String>,
    /// The filter's field is to take the keys.
    pub wants_filter: bool,
    pub tab: Tab,
    /// The page that has a tab, on screen or not.
    pub page: Option<Page>,
    pub last_session: Option<SessionId>,
    /// The side that the keys go to when no control has them.
    pub keys: Side,
    /// The keys are to be taken from whatever control has them.
    pub move_keys: bool,
    /// For how many frames the keys have been moving.
    pub settling: u8,
    /// The side with the keys fills the window.
    pub widened: bool,
    /// The agent for the next press only.
    pub agent: Option<Agent>,
    pub dialog: Option<Dialog>,
    /// Why the last chord did nothing.
    pub refusal: Option<String>,
    /// The folders whose finished maps are listed.
    pub unfolded: HashSet<PathBuf>,
    /// The time of the newest ledger entry that has been seen in each folder.
    pub changes_seen: HashMap<PathBuf, Timestamp>,
    pub terminals: HashMap<SessionId, TerminalView>,
    /// What a terminal would have had room for in the last frame.
    pub terminal_size: Option<Size>,
    pub drafts: Drafts,
    pub graph: Graph,
    pub tools: super::tools::State,
    pub loops: loops::Choices,
}

/// The part of the view that is kept for the next start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub size: [f32; 2],
    /// Of its frame's corner: in points on macOS, and in pixels elsewhere.
    pub position: Option<[f32; 2]>,
    pub maximized: bool,
    pub folder: Option<PathBuf>,
    pub form: MapForm,
    /// The map's share of the width beside the sidebar, for each form.
    pub route_share: f32,
    pub graph_share: f32,
}

impl Default for Layout {
    fn default() -> Self {
        let (route_share, graph_share) = (0.355, 0.635);
        let (size, form) = ([1440.0, 880.0], MapForm::Route);
        Self { size, position: None, maximized: false, folder: None, form, route_share, graph_share }
    }
}

impl Layout {
    pub fn share(&mut self) -> &mut f32 {
        match self.form {
            MapForm::Route => &mut self.route_share,
            MapForm::Graph => &mut self.graph_share,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MapForm {
    Route,
    Graph,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Map,
    /// The tabs.
    Work,
}

/// Something on a map, by a name that stays when the rows around it move.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// The map itself.
    Map,
    Ticket(Source),
    Fog(String),
    OutOfScope(String),
    Spec,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tab {
    #[default]
    Ticket,
    Session(SessionId),
    Run(JobId),
    /// [`View::page`].
    Page,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Changes,
    Loops,
    Diagnostics,
    Settings,
    Keys,
    Tools(super::tools::Supervised),
    /// A linked file, or a prompt.
    Text {
        title: String,
        text: Arc<str>,
        file: Option<PathBuf>,
    },
}

impl Page {
    pub fn title(&self) -> &str {
        match self {
            Self::Changes => "Changes",
            Self::Loops => "Loops",
            Self::Diagnostics => "Diagnostics",
            Self::Settings => "Settings",
            Self::Keys => "Keys",
            Self::Tools(_) => "Tools",
            Self::Text { title, .. } => title,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Palette {
        query: String,
        chosen: usize,
    },
    Chart {
        idea: String,
        tracker: Tracker,
    },
    Confirm(Box<Question>),
    /// In place of the folder picker, on a desktop that has none.
    Folder {
        path: String,
        /// The missing folder that is being located.
        was: Option<PathBuf>,
    },
    /// Which loop is to take a ticket. `None` is the usual one.
    Unattended {
        errand: Box<Record>,
        chosen: Option<String>,
    },
}

impl Dialog {
    /// Of [`Self::Folder`], and of the picker that it stands in for.
    pub fn folder_title(was: Option<&Path>) -> &'static str {
        if was.is_some() { "Where is it now?" } else { "Open a project's folder" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub title: String,
    pub text: String,
    pub list: Vec<String>,
    pub yes: &'static str,
    pub then: Command,
}

impl View {
    /// The frames in which the keys are sure to have moved, if there is anywhere for them to go.
    pub const SETTLES_WITHIN: u8 = 4;

    pub fn ticket<'a>(&self, map: &'a Map) -> Option<&'a Ticket> {
        match &self.selection {
            Some(Item::Ticket(source)) => map.ticket_at(source),
            _ => None,
        }
    }

    pub fn session(&self) -> Option<SessionId> {
        match self.tab {
            Tab::Session(id) => Some(id),
            Tab::Ticket | Tab::Page | Tab::Run(_) => None,
        }
    }

    pub fn run(&self) -> Option<JobId> {
        if let Tab::Run(id) = self.tab { Some(id) } else { None }
    }

    pub fn shows(&self, page: &Page) -> bool {
        self.tab == Tab::Page && self.page.as_ref() == Some(page)
    }

    pub fn is_visible(&self, side: Side) -> bool {
        !self.widened || self.keys == side
    }

    pub fn keys_are_moving(&self) -> bool {
        self.move_keys || self.wants_filter
    }

    pub fn give_keys(&mut self, side: Side) {
        (self.keys, self.move_keys, self.settling) = (side, true, 0);
    }
}

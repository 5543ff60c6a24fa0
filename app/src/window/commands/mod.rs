//! What panels ask for. One place, `apply`, carries it out.

mod action;
mod chord;
pub mod verbs;

use std::path::PathBuf;

pub use action::Action;
pub use chord::Chord;
use perseverance_core::{
    Error,
    model::{MapId, Source},
    session::{Record, SessionId, worktree::Worktree},
    settings::{FolderSettings, Settings},
    tools::Change,
    tracker::Repository,
};

use super::view::{Dialog, Item, MapForm, Page, Side, Tab};
use crate::demo::Scenario;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Does the action if it is available, and otherwise says why not.
    Act(Action),

    PickFolder,
    /// A path from outside, which may be anything.
    AddFolder(PathBuf),
    ShowFolder(PathBuf, Option<MapId>),
    /// Asks where a missing folder is now.
    Locate(PathBuf),
    MoveFolder {
        from: PathBuf,
        to: PathBuf,
    },
    Forget(PathBuf),
    Unfold(PathBuf),

    Select(Item),
    /// Selects it on its map, and shows its page.
    GoTo(MapId, Item),
    SetForm(MapForm),
    Filter,
    /// Shows a tab and gives it the keys.
    Show(Tab),
    ShowPage(Page),
    ClosePage,
    GiveKeys(Side),
    Widen,
    Ask(Dialog),

    Launch(Box<Record>),
    End(SessionId),
    Dismiss(SessionId),
    /// Dismisses a finished session and launches another.
    MoveOn(SessionId, Box<Record>),
    Terminal(SessionId, Edit),
    /// Each with the id of a session or a run.
    ChangeTools(String, Change),
    ForgetTools(String),
    Loops(super::loops::Command),

    Refresh,
    AskAgain,
    ChooseRemote(Repository),
    ConfirmHost(String),
    Configure(Settings),
    ConfigureFolder(FolderSettings),
    /// Copies a built-in template to where it replaces itself, and shows it in the file manager.
    ReplacePrompt(&'static str),
    RemoveWorktree(Worktree),

    /// A link as written, and where it was written.
    Follow(String, Option<Source>),
    Reveal(PathBuf),
    Copy(String),
    DismissTroubles(Vec<Error>),

    /// Nothing but that.
    Redraw,
    TryDemo,
    Stage(Scenario),
    /// Without asking.
    Quit,
}

impl Command {
    /// Opens `path`, as the new place of the folder that `was` elsewhere if there is one.
    pub fn open(path: PathBuf, was: Option<PathBuf>) -> Self {
        match was {
            Some(from) => Self::MoveFolder { from, to: path },
            None => Self::AddFolder(path),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Find,
    Copy,
    Paste,
}

/// A command, or why it is not available.
pub type Offered = Result<Command, String>;

//! Starting, following and ending the work on tickets.

mod conversation;
mod key;
mod launch;
pub mod offer;
mod record;
mod roster;
mod sessions;
mod tools;
pub mod worktree;

use std::path::{Path, PathBuf};

pub use key::TicketKey;
pub(crate) use launch::read_ticket;
pub use launch::{installed_agents, prompt_folder, prompt_overrides};
pub use record::{Checkout, Continuity, Conversation, Record, SessionId};
pub use roster::{Roster, Session, Stage, Worked};
pub use sessions::Sessions;
pub use tools::limit_tools;

use crate::{Context, Error, Result};

/// What a folder is called in lists and sentences.
pub fn folder_name(folder: &Path) -> String {
    folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned()
}

/// The one name by which a folder is locked and stored, however it was reached.
pub fn canonical_folder(path: &Path) -> Result<PathBuf> {
    let in_home = || Some(std::env::home_dir()?.join(path.strip_prefix("~").ok()?));
    let folder = dunce::canonicalize(in_home().as_deref().unwrap_or(path))
        .context(|| format!("Could not open {}", path.display()));
    let folder = folder
        .map_err(|error| Error::usage(error.message).hint("Check the path, or open another folder."))?;
    if !folder.is_dir() {
        return Err(Error::usage(format!("{} is a file.", path.display())).hint("Open the project's folder."));
    }
    if folder.to_str().is_none() {
        return Err(Error::usage(format!("The path {} is not valid Unicode.", folder.display()))
            .hint("Rename the folder."));
    }
    Ok(folder)
}

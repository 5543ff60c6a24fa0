use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Home, Lock, Result, model::Source};

/// A ticket, by names that do not change when other tickets do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TicketKey {
    pub folder: PathBuf,
    pub map: Source,
    pub ticket: Source,
}

impl TicketKey {
    /// One session or run per ticket, across instances of the app. `None` means that another has it.
    pub fn lock(&self, home: &Home) -> Result<Option<Lock>> {
        match &self.ticket {
            Source::File(path) => home.lock(&format!("ticket {}", self.folder.join(path).display())),
            // Two clones of one repository share its issues.
            Source::Issue { url, .. } => home.lock(&format!("ticket {}", url.to_lowercase())),
        }
    }
}

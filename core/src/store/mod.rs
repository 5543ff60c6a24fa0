//! One SQLite file. Each area keeps its queries in a file here and its tables under `schema/`.

mod folders;
mod json;
mod loops;
mod loops_memory;
mod open;
mod reads;
#[cfg(test)]
mod released;
mod sessions;
mod settings;
mod tools_control;
mod tools_evidence;
mod tools_retention;
mod trouble;

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode};

use crate::{Context, Error, Home, Result};

pub use folders::KnownFolder;
pub(crate) use loops::Enclosure;
pub use reads::CachedRead;
pub use trouble::Trouble;

/// Version 1. Once a version is released it is never edited: a change is a new migration.
const FIRST: &str = concat!(
    include_str!("schema/window.sql"),
    include_str!("schema/reads.sql"),
    include_str!("schema/loops.sql"),
    include_str!("schema/tools.sql"),
);

const VERSIONS: &[&str] = &[FIRST];

/// A cheap handle on one connection. Calls wait on the disk, so none is made from the UI thread.
#[derive(Clone, Debug)]
pub struct Store(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    home: Home,
    link: Mutex<open::Link>,
    /// Apart from `link`, so that the UI thread can look while a query runs.
    troubles: Mutex<trouble::Troubles>,
}

impl Store {
    /// Refuses a store from a newer build. One that is damaged or cannot be written does not fail
    /// here: see [`Self::trouble`].
    pub fn open(home: &Home) -> Result<Self> {
        let (link, troubles) = open::open(home)?;
        Ok(Self(Arc::new(Shared { home: home.clone(), link: link.into(), troubles: troubles.into() })))
    }

    pub fn home(&self) -> &Home {
        &self.0.home
    }

    /// Runs queries. `doing` starts the message of a failure: "Could not save the run".
    fn with<T>(&self, doing: &str, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut link = self.0.link.lock();
        if link.mend(self.home()) {
            self.0.troubles.lock().fault = None;
        }
        let changes = link.connection.total_changes();
        match work(&mut link.connection) {
            Ok(value) => {
                if link.connection.total_changes() != changes {
                    self.0.troubles.lock().saved();
                }
                Ok(value)
            }
            Err(cause) => match link.fault.or_else(|| trouble::Fault::of(&cause)) {
                Some(fault) => Err(self.suffer(fault, doing)),
                None if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Err(Error::failed(
                    format!("{doing}: another process kept the store locked for {:?}.", open::PATIENCE),
                )
                .hint("Look for a suspended perseverance, or another program that has the store open.")),
                None => Err(cause).context(|| doing),
            },
        }
    }
}

//! One SQLite file. Each area keeps its queries in a file here and its tables under `schema/`.

mod folders;
mod reads;
mod settings;

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::{Context, Home, Result};

pub use folders::KnownFolder;
pub use reads::CachedRead;

/// Version 1. Once a version is released it is never edited: a change is a new migration.
const FIRST: &str = concat!(
    include_str!("schema/window.sql"),
    include_str!("schema/reads.sql"),
    include_str!("schema/loops.sql"),
    include_str!("schema/tools.sql"),
);

/// A cheap handle on one connection. Calls wait on the disk, so none is made from the UI thread.
#[derive(Clone, Debug)]
pub struct Store(Arc<Mutex<Connection>>);

impl Store {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.path().join("store.sqlite");
        let doing = || format!("Could not open {}", path.display());
        let mut connection = Connection::open(&path).context(doing)?;
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
            .context(doing)?;
        Migrations::new(vec![M::up(FIRST)]).to_latest(&mut connection).context(doing)?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// Runs queries. `doing` starts the message of a failure: "Could not save the run".
    fn with<T>(&self, doing: &str, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.0.lock()).context(|| doing)
    }
}

//! Pause and permissions, shared between the window and the processes that serve tools.

use rusqlite::{Connection, OptionalExtension};

use super::{Store, json::Json};
use crate::{
    Result,
    tools::{Change, Control, Signal},
};

fn read(db: &Connection, owner: &str) -> rusqlite::Result<Control> {
    let mut query = db.prepare_cached("SELECT control FROM tool_control WHERE owner = ?1")?;
    let found = query.query_row([owner], |row| row.get::<_, Json<Control>>(0)).optional()?;
    Ok(found.map(|Json(control)| control).unwrap_or_default())
}

impl Store {
    /// `owner` is the id of a session or a run.
    pub fn control(&self, owner: &str) -> Result<Control> {
        self.with("Could not read what the tools are allowed to do", |db| read(db, owner))
    }

    /// Saves a change, then wakes every process that waits on one.
    pub fn change_control(&self, owner: &str, change: Change) -> Result<Control> {
        let control = self.with("Could not change what the tools are allowed to do", |db| {
            let changing = db.transaction()?;
            let control = read(&changing, owner)?.after(change);
            changing
                .execute("INSERT OR REPLACE INTO tool_control VALUES (?1, ?2)", (owner, Json(control)))?;
            changing.commit().map(|()| control)
        })?;
        Signal::Control.raise(self.home());
        Ok(control)
    }

    /// For an owner that will never run again.
    pub(crate) fn forget_control(&self, owner: &str) -> Result<()> {
        self.with("Could not forget what the tools were allowed to do", |db| {
            db.execute("DELETE FROM tool_control WHERE owner = ?1", [owner]).map(drop)
        })
    }
}

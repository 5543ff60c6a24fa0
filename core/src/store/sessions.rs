//! Sessions, so that they can be resumed.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::{Store, json::Json};
use crate::{
    Result,
    model::Source,
    session::{Record, SessionId, Worked},
};

const READING: &str = "Could not read the earlier sessions";
const SAVING: &str = "Could not save the session";

/// The folder has a column of its own, which follows it when it moves.
fn record(row: &Row) -> rusqlite::Result<Record> {
    let (folder, Json(record)): (String, Json<Record>) = row.try_into()?;
    Ok(Record { folder: folder.into(), ..record })
}

impl Store {
    /// Saves it as unfinished.
    pub fn save_session(&self, record: &Record) -> Result<()> {
        let ticket = record.worked().filter(|_| record.conversation.is_some()).map(Source::as_str);
        self.with(SAVING, |db| {
            db.execute(
                "INSERT OR REPLACE INTO sessions (id, folder, ticket, started_at, unfinished, record)
                 VALUES (?1, ?2, ?3, ?4, 1, ?5)",
                (
                    record.id.to_string(),
                    record.folder.to_string_lossy(),
                    ticket,
                    record.started.as_millisecond(),
                    Json(record),
                ),
            )
            .map(drop)
        })
    }

    pub fn finish_session(&self, id: SessionId) -> Result<()> {
        self.with(SAVING, |db| {
            db.execute("UPDATE sessions SET unfinished = 0 WHERE id = ?1 AND unfinished", [id.to_string()])
                .map(drop)
        })
    }

    /// Oldest first.
    pub fn unfinished_sessions(&self) -> Result<Vec<Record>> {
        self.with(READING, |db| {
            db.prepare("SELECT folder, record FROM sessions WHERE unfinished ORDER BY started_at")?
                .query_map([], record)?
                .collect()
        })
    }

    pub fn last_session_on(&self, folder: &Path, ticket: &Source) -> Result<Option<Record>> {
        self.with(READING, |db| {
            db.prepare("SELECT folder, record FROM sessions WHERE folder = ?1 AND ticket = ?2 ORDER BY started_at DESC")?
                .query_map((folder.to_string_lossy(), ticket.as_str()), record)?
                .next()
                .transpose()
        })
    }

    pub fn worked_tickets(&self) -> Result<Worked> {
        self.with(READING, |db| {
            let mut worked = Worked::new();
            let mut query =
                db.prepare("SELECT DISTINCT folder, ticket FROM sessions WHERE ticket IS NOT NULL")?;
            for row in query.query_map([], |row| <(String, String)>::try_from(row))? {
                let (folder, ticket) = row?;
                worked.entry(PathBuf::from(folder)).or_default().insert(ticket);
            }
            Ok(worked)
        })
    }
}

//! Sessions, so that they can be resumed.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::{Store, json::Json};
use crate::{
    Result,
    model::Source,
    session::{Record, SessionId, Worked},
};

/// Of the finished ones, which are kept so that a ticket's conversation can be continued.
const MOST_KEPT: u32 = 5000;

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

    /// Also deletes the finished sessions that nothing can ask for: all but the last on each ticket.
    pub fn finish_session(&self, id: SessionId) -> Result<()> {
        self.with(SAVING, |db| {
            let finishing = db.transaction()?;
            finishing.execute(
                "UPDATE sessions SET unfinished = 0 WHERE id = ?1 AND unfinished",
                [id.to_string()],
            )?;
            finishing.execute(
                "DELETE FROM sessions WHERE rowid NOT IN (
                     SELECT row FROM (SELECT rowid AS row, max(started_at) AS last FROM sessions
                                      WHERE ticket IS NOT NULL GROUP BY folder, ticket)
                     ORDER BY last DESC LIMIT ?1)
                 AND NOT unfinished",
                [MOST_KEPT],
            )?;
            finishing.commit()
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

#[cfg(test)]
mod tests {
    use crate::{Home, store::Store};

    #[test]
    fn of_the_finished_sessions_only_the_last_on_each_ticket_is_kept() {
        let data = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(data.path()).unwrap()).unwrap();
        let rows =
            "INSERT INTO sessions VALUES ('earlier', 'a', 't', 1, 0, ''), ('last', 'a', 't', 3, 0, ''),
            ('elsewhere', 'b', 't', 1, 0, ''), ('chart', 'a', NULL, 4, 0, ''), ('open', 'a', 't', 2, 1, '')";
        store.with("", |db| db.execute(rows, [])).unwrap();
        store.finish_session(super::Record::new("a".as_ref(), crate::agent::prompt::Verb::Ask).id).unwrap();
        let left = "SELECT group_concat(id ORDER BY id) FROM sessions";
        assert_eq!(
            store.with("", |db| db.query_row(left, [], |row| row.get::<_, String>(0))).unwrap(),
            "elsewhere,last,open"
        );
    }
}

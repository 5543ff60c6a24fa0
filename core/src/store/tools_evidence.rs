//! The record of plans, their children and commands. Each call is one durable commit.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row};

use super::{
    Store,
    json::{Json, parsed},
    tools_retention::{self as retention, Used},
};
use crate::{
    Result,
    tools::{Child, Operation, Outcome, Output, Owner, Signal, is_present},
};

/// SQLite copies a row twice, which for megabytes means fresh memory each time.
const ROW_BYTES: usize = 64 << 10;

const READING: &str = "Could not read the tools' evidence";
const SAVING: &str = "Could not save the tools' evidence";

const OPERATION: &str =
    "SELECT handle, owner, role, folder, server, started, work, state FROM tool_operations";
const CHILD: &str = "SELECT handle, node, tool, arguments, failed, sha256, output FROM tool_children";
const ID: &str = "(SELECT id FROM tool_operations WHERE handle = ?1)";

fn operation(row: &Row) -> rusqlite::Result<Operation> {
    Ok(Operation {
        handle: row.get(0)?,
        owner: Owner { id: row.get(1)?, role: row.get(2)? },
        folder: row.get(3)?,
        server: row.get(4)?,
        started: Timestamp::from_millisecond(row.get(5)?).unwrap_or_default(),
        work: parsed(row, 6)?,
        outcome: parsed(row, 7)?,
    })
}

fn child(row: &Row) -> rusqlite::Result<Child> {
    let (handle, node, tool, Json(arguments), failed, sha256, output) = row.try_into()?;
    Ok(Child { handle, node, tool, arguments, failed, sha256, output })
}

impl Store {
    fn record(&self, work: impl FnOnce(&rusqlite::Transaction) -> rusqlite::Result<usize>) -> Result<()> {
        self.with(SAVING, |db| {
            let recording = db.transaction()?;
            let before = Used::now(&recording)?;
            work(&recording)?;
            before.bound_bytes(&recording, self.home())?;
            recording.commit()
        })?;
        Signal::Evidence.raise(self.home());
        Ok(())
    }

    pub(crate) fn add_operation(&self, new: &Operation) -> Result<()> {
        let Operation { handle, owner, folder, server, started, work, outcome } = new;
        let started = started.as_millisecond();
        self.record(|db| {
            db.prepare_cached("INSERT INTO tool_operations VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)")?
                .execute((handle, &owner.id, &owner.role, folder, server, started, Json(work), Json(outcome)))?;
            retention::bound_count(db, self.home())
        })
    }

    pub(crate) fn set_outcome(&self, handle: &str, server: &str, outcome: &Outcome) -> Result<()> {
        self.record(|db| set_outcome(db, handle, server, outcome))
    }

    /// `outcome` is the plan's, now that it has this child.
    pub(crate) fn add_child(
        &self,
        plan: &Operation,
        position: usize,
        new: &Child,
        outcome: &Outcome,
    ) -> Result<()> {
        let Child { handle, node, tool, arguments, failed, sha256, output } = new;
        self.record(|db| {
            db.prepare_cached(&format!(
                "INSERT INTO tool_children VALUES ({ID}, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
            ))?
            .execute((
                &plan.handle,
                position as i64,
                handle,
                node,
                tool,
                Json(arguments),
                failed,
                sha256,
                output,
            ))?;
            set_outcome(db, &plan.handle, &plan.server, outcome)
        })
    }

    /// Adds the next piece of a command's output, and lets go of the pieces that end before `kept_from`.
    pub(crate) fn add_output(
        &self,
        command: &Operation,
        piece: &Output,
        kept_from: u64,
        outcome: &Outcome,
    ) -> Result<()> {
        let handle = &command.handle;
        self.record(|db| {
            let mut insert = db.prepare_cached(&format!("INSERT INTO tool_output VALUES ({ID}, ?2, ?3)"))?;
            let mut rest = piece.text.as_str();
            while !rest.is_empty() {
                let offset = piece.end() - rest.len() as u64;
                let row;
                (row, rest) = rest.split_at(rest.floor_char_boundary(ROW_BYTES));
                insert.execute((handle, offset as i64, row))?;
            }
            let old = format!(
                "DELETE FROM tool_output WHERE operation = {ID} AND offset + octet_length(text) <= ?2"
            );
            db.prepare_cached(&old)?.execute((handle, kept_from as i64))?;
            set_outcome(db, handle, &command.server, outcome)
        })
    }

    pub(crate) fn add_input(&self, handle: &str, text: &str) -> Result<()> {
        self.record(|db| db.execute(&format!("INSERT INTO tool_input VALUES ({ID}, ?2)"), (handle, text)))
    }

    /// Deletes the evidence of a session or a run, but for what is still running.
    pub fn forget_operations(&self, owner: &str) -> Result<()> {
        self.record(|db| retention::forget(db, self.home(), "owner = ?1", owner))
    }

    /// The plans and commands of a session or a run, in every role, newest first.
    pub fn operations(&self, owner: &str, most: usize) -> Result<Vec<Operation>> {
        let found: Vec<_> = self.with(READING, |db| {
            db.prepare_cached(&format!("{OPERATION} WHERE owner = ?1 ORDER BY id DESC LIMIT ?2"))?
                .query_map((owner, i64::try_from(most).unwrap_or(i64::MAX)), operation)?
                .collect()
        })?;
        found.into_iter().map(|found| self.settled(found)).collect()
    }

    /// By its own handle, or that of one of its children.
    pub fn operation(&self, handle: &str) -> Result<Option<Operation>> {
        self.as_saved(handle)?.map(|found| self.settled(found)).transpose()
    }

    fn as_saved(&self, handle: &str) -> Result<Option<Operation>> {
        let query = format!(
            "{OPERATION} WHERE handle = ?1 OR id = (SELECT operation FROM tool_children WHERE handle = ?1)"
        );
        self.with(READING, |db| db.prepare_cached(&query)?.query_row([handle], operation).optional())
    }

    /// One that is running in a process that has died has no known end.
    fn settled(&self, found: Operation) -> Result<Operation> {
        if found.outcome != Outcome::Running || is_present(self.home(), &found.server) {
            return Ok(found);
        }
        // Its process may have saved the end and left between our two looks.
        let mut last = self.as_saved(&found.handle)?.unwrap_or(found);
        if last.outcome == Outcome::Running {
            last.outcome = Outcome::Indeterminate;
        }
        Ok(last)
    }

    /// In the order in which they ran.
    pub fn children(&self, plan: &str) -> Result<Vec<Child>> {
        let query = format!("{CHILD} WHERE operation = {ID} ORDER BY position");
        self.with(READING, |db| db.prepare_cached(&query)?.query_map([plan], child)?.collect())
    }

    pub fn child(&self, handle: &str) -> Result<Option<Child>> {
        let query = format!("{CHILD} WHERE handle = ?1");
        self.with(READING, |db| db.prepare_cached(&query)?.query_row([handle], child).optional())
    }

    /// What is kept of a command's output.
    pub fn command_output(&self, handle: &str) -> Result<Output> {
        let query = format!("SELECT offset, text FROM tool_output WHERE operation = {ID} ORDER BY offset");
        let pieces: Vec<(i64, String)> = self.with(READING, |db| {
            db.prepare_cached(&query)?.query_map([handle], |row| row.try_into())?.collect()
        })?;
        let offset = pieces.first().map_or(0, |(offset, _)| offset.unsigned_abs());
        Ok(Output { offset, text: pieces.into_iter().map(|(_, text)| text).collect() })
    }

    /// All that was written to a command.
    pub fn command_input(&self, handle: &str) -> Result<String> {
        let query = format!("SELECT text FROM tool_input WHERE operation = {ID} ORDER BY rowid");
        self.with(READING, |db| {
            db.prepare_cached(&query)?.query_map([handle], |row| row.get::<_, String>(0))?.collect()
        })
    }
}

fn set_outcome(
    db: &rusqlite::Connection,
    handle: &str,
    server: &str,
    outcome: &Outcome,
) -> rusqlite::Result<usize> {
    db.prepare_cached("UPDATE tool_operations SET server = ?2, state = ?3 WHERE handle = ?1")?.execute((
        handle,
        server,
        Json(outcome),
    ))
}

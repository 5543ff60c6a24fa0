//! How much of the tools' evidence is kept. The oldest goes first, and what is running never does.

use rusqlite::{Connection, OptionalExtension, Result, ToSql};

use super::json::Json;
use crate::{
    Home,
    tools::{Outcome, is_present},
};

const MOST_OPERATIONS: i64 = if cfg!(test) { 100 } else { 10_000 };
const MOST_BYTES: i64 = if cfg!(test) { 1 << 20 } else { 256 << 20 };

/// Deletes the operations that meet a condition on `value`.
pub(super) fn forget(db: &Connection, home: &Home, condition: &str, value: impl ToSql) -> Result<usize> {
    let running = format!("SELECT id, server FROM tool_operations WHERE {condition} AND state = ?2");
    let running: Vec<(i64, String)> = db
        .prepare_cached(&running)?
        .query_map((&value, Json(Outcome::Running)), |row| row.try_into())?
        .collect::<Result<_>>()?;
    let spared: Vec<_> =
        running.iter().filter(|(_, server)| is_present(home, server)).map(|(id, _)| id).collect();
    let delete = format!(
        "DELETE FROM tool_operations WHERE {condition} AND id NOT IN (SELECT value FROM json_each(?2))"
    );
    db.prepare_cached(&delete)?.execute((&value, Json(spared)))
}

/// Called just after an operation is added.
pub(super) fn bound_count(db: &Connection, home: &Home) -> Result<usize> {
    forget(db, home, "id <= ?1", db.last_insert_rowid() - MOST_OPERATIONS)
}

/// How much of the store is in use, in coarse steps. Adding up the evidence reads all of it, so
/// that is done only when a write takes the store up a step.
#[derive(PartialEq, PartialOrd)]
pub(super) struct Used(i64);

impl Used {
    pub(super) fn now(db: &Connection) -> Result<Self> {
        let ask = |pragma| db.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
        Ok(Self((ask("page_count")? - ask("freelist_count")?) * ask("page_size")? / (MOST_BYTES / 16)))
    }

    /// `self` is from before the write.
    pub(super) fn bound_bytes(self, db: &Connection, home: &Home) -> Result<()> {
        // Down to well under the limit, so that the next write does not do this again.
        if Self::now(db)? > self
            && newest_beyond(db, MOST_BYTES)?.is_some()
            && let Some(id) = newest_beyond(db, MOST_BYTES / 4 * 3)?
        {
            forget(db, home, "id <= ?1", id)?;
        }
        Ok(())
    }
}

/// The newest operation that takes more than `bytes`, together with those after it.
fn newest_beyond(db: &Connection, bytes: i64) -> Result<Option<i64>> {
    let query = "
        WITH sizes (id, bytes) AS (
            SELECT id, octet_length(work) FROM tool_operations
            UNION ALL SELECT operation, octet_length(output) FROM tool_children
            UNION ALL SELECT operation, octet_length(text) FROM tool_output
            UNION ALL SELECT operation, octet_length(text) FROM tool_input)
        SELECT id FROM (SELECT id, sum(sum(bytes)) OVER (ORDER BY id DESC) AS total FROM sizes GROUP BY id)
        WHERE total > ?1 ORDER BY id DESC LIMIT 1";
    db.query_row(query, [bytes], |row| row.get(0)).optional()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        store::Store,
        tools::{Operation, Output, Owner, Work},
    };

    /// Starts two commands, of which one has lost its server, then runs `count` that each print `bytes`.
    fn handles_left(count: usize, bytes: usize) -> Vec<String> {
        let data = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(data.path()).unwrap()).unwrap();
        let server = std::fs::File::create(store.home().folder("servers").unwrap().join("alive")).unwrap();
        server.lock().unwrap();
        let start = |handle: &str, server: &str| {
            let command = Operation {
                handle: handle.into(),
                owner: Owner::session("s"),
                folder: String::new(),
                server: server.into(),
                started: jiff::Timestamp::now(),
                work: Work::Command(Vec::new()),
                outcome: Outcome::Running,
            };
            store.add_operation(&command).unwrap();
            command
        };
        start("running", "alive");
        start("orphan", "dead");
        let (output, exit) = (
            Output { offset: 0, text: "x".repeat(bytes) },
            Outcome::Exited { code: Some(0), stopped: false },
        );
        for number in 1..=count {
            store.add_output(&start(&number.to_string(), "alive"), &output, 0, &exit).unwrap();
        }
        store.operations("s", usize::MAX).unwrap().into_iter().map(|one| one.handle).collect()
    }

    #[test]
    fn the_newest_operations_are_kept_and_so_is_one_that_runs() {
        let left = handles_left(101, 1);
        assert_eq!((&*left[0], &left[99..]), ("101", &["2".to_owned(), "running".to_owned()][..]));
    }

    #[test]
    fn large_outputs_are_bounded_by_their_size() {
        let left = handles_left(40, 100 << 10);
        assert!((8..=12).contains(&left.len()) && left[0] == "40", "{left:?}");
        assert_eq!(left.last().unwrap(), "running");
    }
}

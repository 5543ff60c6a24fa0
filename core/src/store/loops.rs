//! The run journal. Each entry commits together with everything that is derived from it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params, types::FromSqlError};
use serde::{Serialize, de::DeserializeOwned, de::IntoDeserializer};

use super::{
    Store,
    json::{Json, parsed},
};
use crate::{
    Result,
    loops::{
        Binding, Decision, Event, Header, Pinned, Run, Selection, StepStats, Summary, Tokens,
        effects::Snapshot,
    },
};

const SAVING: &str = "Could not save the run";
const READING: &str = "Could not read the runs";
const HEADER: i64 = -1;

/// The numbers of the selected runs. Its parameters are the folder, the loop and how many.
const SELECTED: &str =
    "FROM loop_runs WHERE folder = ?1 AND (?2 IS NULL OR loop = ?2) ORDER BY number DESC LIMIT ?3";

/// What is committed with an entry.
#[derive(Clone, Copy)]
pub(crate) enum Enclosure<'a> {
    Nothing,
    Before(&'a Snapshot),
    Transcript(&'a str),
}

impl Store {
    pub(crate) fn create_run(&self, run: &Run) -> Result<()> {
        self.with(SAVING, |db| {
            let db = db.transaction()?;
            let (header, summary, hash) = (&run.header, run.summary(), &run.pinned.hash);
            db.execute("INSERT OR IGNORE INTO loop_definitions VALUES (?1, ?2)", (hash, Json(&run.pinned)))?;
            db.execute(
                "INSERT INTO loop_runs (id, folder, loop, hash, title, has_subject, has_worktree, created)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![
                    header.id,
                    header.folder.to_string_lossy(),
                    summary.loop_id,
                    hash,
                    summary.title,
                    header.subject.is_some(),
                    header.worktree.is_some(),
                    header.created.as_millisecond()
                ],
            )?;
            db.execute(
                "INSERT INTO loop_journal VALUES (last_insert_rowid(), ?1, ?2, NULL)",
                (HEADER, Json(header)),
            )?;
            if let Some(subject) = &header.subject {
                db.execute("INSERT OR IGNORE INTO loop_subjects VALUES (?1)", [&subject.version])?;
            }
            db.commit()
        })
    }

    /// Commits the run's last entry. A second writer would take the same place, and so is refused.
    pub(crate) fn append_entry(&self, run: &Run, enclosure: Enclosure) -> Result<()> {
        let Some(placed) = run.journal.last() else { return Ok(()) };
        let entry = run.journal.len() as i64 - 1;
        self.with(SAVING, |db| {
            let db = db.transaction()?;
            let (number, folder) = update_summary(&db, &run.summary())?;
            let transcript = if let Enclosure::Transcript(text) = enclosure { Some(text) } else { None };
            db.prepare_cached("INSERT INTO loop_journal VALUES (?1, ?2, ?3, ?4)")?.execute((
                number,
                entry,
                Json(&placed.entry),
                transcript,
            ))?;
            if let Enclosure::Before(snapshot) = enclosure {
                db.execute("INSERT INTO loop_snapshots VALUES (?1, ?2)", (number, Json(snapshot)))?;
            }
            if let Event::Finished { attempt, decision } = &placed.entry.event {
                let step = &run.definition().steps[placed.step];
                let executor = run.pinned.executors.get(&step.id).map(Binding::name);
                let [input, cached, output] = columns(attempt.tokens);
                db.execute("DELETE FROM loop_snapshots WHERE run = ?1", [number])?;
                db.prepare_cached("INSERT INTO loop_attempts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)")?
                    .execute(params![
                    number,
                    entry,
                    step.id,
                    executor.as_deref().unwrap_or(step.action.name()),
                    *decision == Decision::Continue,
                    attempt.millis as i64,
                    input,
                    cached,
                    output
                ])?;
            }
            super::loops_memory::draw_conclusions(&db, &folder, run, &placed.entry)?;
            db.commit()
        })
    }

    pub(crate) fn run(&self, id: &str) -> Result<Option<Run>> {
        self.with(&format!("Could not read the run {id}"), |db| {
            let db = db.transaction_with_behavior(TransactionBehavior::Deferred)?;
            let found = db
                .prepare_cached(
                    "SELECT number, pinned, folder FROM loop_runs JOIN loop_definitions USING (hash) WHERE id = ?1",
                )?
                .query_row([id], |row| Ok((row.get::<_, i64>(0)?, parsed(row, 1)?, row.get::<_, String>(2)?)));
            let Some((number, mut pinned, folder)) = found.optional()? else { return Ok(None) };
            let mut query =
                db.prepare_cached("SELECT body FROM loop_journal WHERE run = ?1 ORDER BY entry")?;
            let mut rows = query.query([number])?;
            let mut header = parsed(rows.next()?.ok_or(rusqlite::Error::QueryReturnedNoRows)?, 0)?;
            let entries: Vec<_> = rows.mapped(|row| parsed(row, 0)).collect::<Result<_, _>>()?;
            relocate(&mut header, &mut pinned, folder.into());
            Ok(Some(Run::new(header, Arc::new(pinned), entries)))
        })
    }

    pub(crate) fn snapshot_before(&self, id: &str) -> Result<Snapshot> {
        self.with("Could not read how the files stood before the step", |db| {
            db.query_row(
                "SELECT body FROM loop_snapshots JOIN loop_runs ON run = number WHERE id = ?1",
                [id],
                |row| parsed(row, 0),
            )
        })
    }

    /// What each finished attempt printed, by its place in the journal.
    pub fn transcripts(&self, id: &str) -> Result<Vec<(usize, String)>> {
        self.with(READING, |db| {
            db.prepare_cached(
                "SELECT entry, transcript FROM loop_journal JOIN loop_runs ON run = number
                 WHERE id = ?1 AND transcript != '' ORDER BY entry",
            )?
            .query_map([id], |row| Ok((row.get::<_, u32>(0)? as usize, row.get(1)?)))?
            .collect()
        })
    }

    /// The runs, each with its folder, that are about a subject and are neither kept nor discarded.
    pub(crate) fn unsettled_runs(&self) -> Result<Vec<(String, PathBuf)>> {
        self.with(READING, |db| {
            db.prepare_cached(
                "SELECT id, folder FROM loop_runs WHERE has_subject AND settled IS NULL ORDER BY number",
            )?
            .query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?.into())))?
            .collect()
        })
    }

    pub(crate) fn run_summaries(&self, folder: &Path, selection: Selection) -> Result<Vec<Summary>> {
        let columns = "id, status, loop, title, cause, created, millis, passes, input, cached, output, clean, strays, settled";
        self.with(READING, |db| {
            db.prepare_cached(&format!("SELECT {columns} {SELECTED}"))?
                .query_map(selected(folder, selection), |row| {
                    Ok(Summary {
                        run: row.get(0)?,
                        status: named(row, 1)?.unwrap_or_default(),
                        loop_id: row.get(2)?,
                        title: row.get(3)?,
                        cause: named(row, 4)?,
                        created: Timestamp::from_millisecond(row.get(5)?).unwrap_or_default(),
                        millis: row.get::<_, i64>(6)? as u64,
                        passes: row.get(7)?,
                        tokens: tokens(row, 8)?,
                        clean: row.get(11)?,
                        strays: row.get(12)?,
                        settled: named(row, 13)?,
                    })
                })?
                .collect()
        })
    }

    pub(crate) fn step_stats(&self, folder: &Path, selection: Selection) -> Result<Vec<StepStats>> {
        let query = format!(
            "SELECT loop, step, executor, count(*), sum(passed), sum(millis), sum(input), sum(cached), sum(output)
             FROM (SELECT number, loop {SELECTED}) JOIN loop_attempts ON run = number
             GROUP BY loop, step, executor ORDER BY loop, min(entry), executor"
        );
        self.with(READING, |db| {
            db.prepare_cached(&query)?
                .query_map(selected(folder, selection), |row| {
                    Ok(StepStats {
                        loop_id: row.get(0)?,
                        step: row.get(1)?,
                        executor: row.get(2)?,
                        attempts: row.get(3)?,
                        passed: row.get(4)?,
                        millis: row.get::<_, i64>(5)? as u64,
                        tokens: tokens(row, 6)?,
                    })
                })?
                .collect()
        })
    }

    /// Deletes a folder's runs that are over and hold nothing, apart from the newest `keep` runs.
    pub(crate) fn prune_runs(&self, folder: &Path, keep: u32) -> Result<Vec<String>> {
        self.with("Could not delete old runs", |db| {
            let db = db.transaction()?;
            let deleted = db
                .prepare(&format!(
                    "DELETE FROM loop_runs WHERE folder = ?1 AND status IN ('done', 'stopped')
                     AND (NOT (has_subject OR has_worktree) OR settled IS NOT NULL)
                     AND number NOT IN (SELECT number {SELECTED})
                     RETURNING id"
                ))?
                .query_map(selected(folder, Selection { loop_id: None, last: Some(keep) }), |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            db.execute("DELETE FROM loop_definitions WHERE hash NOT IN (SELECT hash FROM loop_runs)", [])?;
            db.commit().map(|()| deleted)
        })
    }
}

/// The journal says where the folder was when the run began. It may have moved since.
fn relocate(header: &mut Header, pinned: &mut Pinned, folder: PathBuf) {
    for skill in pinned.skills.values_mut() {
        if let Ok(inside) = skill.folder.strip_prefix(&header.folder) {
            skill.folder = folder.join(inside);
        }
    }
    header.folder = folder;
}

/// Gives the run's number, and where its folder is now.
fn update_summary(db: &Connection, summary: &Summary) -> rusqlite::Result<(i64, String)> {
    let [input, cached, output] = columns(summary.tokens);
    db.prepare_cached(
        "UPDATE loop_runs SET status = ?2, cause = ?3, millis = ?4, passes = ?5, input = ?6, cached = ?7,
         output = ?8, clean = ?9, strays = ?10, settled = ?11 WHERE id = ?1 RETURNING number, folder",
    )?
    .query_row(
        params![
            summary.run,
            name(summary.status),
            name(summary.cause),
            summary.millis as i64,
            summary.passes,
            input,
            cached,
            output,
            summary.clean,
            summary.strays,
            name(summary.settled)
        ],
        |row| row.try_into(),
    )
}

fn selected<'a>(folder: &'a Path, selection: Selection<'a>) -> impl rusqlite::Params + 'a {
    (folder.to_string_lossy(), selection.loop_id, selection.last.map_or(-1, i64::from))
}

/// Capped, so that no agent's report can overflow a sum.
fn columns(tokens: Tokens) -> [i64; 3] {
    [tokens.input, tokens.cached, tokens.output].map(|count| count.min(1 << 40) as i64)
}

fn tokens(row: &Row, first: usize) -> rusqlite::Result<Tokens> {
    let count = |column| row.get::<_, i64>(first + column).map(|count| count as u64);
    Ok(Tokens { input: count(0)?, cached: count(1)?, output: count(2)? })
}

/// The name of an enum's variant.
fn name(value: impl Serialize) -> Option<String> {
    Some(serde_json::json!(value).as_str()?.to_owned())
}

fn named<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Option<T>> {
    let variant = |name: &str| T::deserialize(name.into_deserializer());
    let found: Result<_, serde::de::value::Error> =
        row.get_ref(column)?.as_str_or_null()?.map(variant).transpose();
    Ok(found.map_err(|error| FromSqlError::Other(error.into()))?)
}

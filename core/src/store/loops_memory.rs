//! What outlasts a run: the rules learnt from it, and the trust that its loop has earned.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Connection;

use super::{Store, json::Json};
use crate::{
    Result,
    loops::{Entry, Event, Rule, Run, Settlement},
};

const FORMER_PATHS: &str = "loop_former_paths";
const TRUST: &str = "Could not save how far the loop is trusted";

/// Part of the transaction that appends `entry`.
pub(super) fn draw_conclusions(
    db: &Connection,
    folder: &str,
    run: &Run,
    entry: &Entry,
) -> rusqlite::Result<()> {
    let loop_id = &run.definition().id;
    if !run.state.strays.is_empty() {
        db.execute("DELETE FROM loop_trust WHERE folder = ?1 AND hash = ?2", (folder, &run.pinned.hash))?;
        db.execute(
            "INSERT OR IGNORE INTO loop_violations VALUES (?1, ?2, ?3)",
            (folder, &run.pinned.hash, run.id()),
        )?;
    }
    match entry.event {
        // A person can still send back, or throw away, a run that had passed.
        Event::Answered(_) | Event::Settled(Settlement::Discarded) if !run.state.passed() => {
            db.execute("DELETE FROM loop_rules WHERE folder = ?1 AND run = ?2", (folder, run.id())).map(drop)
        }
        Event::Settled(_) => Ok(()),
        _ => {
            let (rules, evidence) = run.lessons();
            rules.into_iter().try_for_each(|rule| {
                db.prepare_cached(
                    "INSERT OR IGNORE INTO loop_rules (folder, text, loop, run, evidence, created)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                )?
                .execute((folder, rule, loop_id, run.id(), &evidence, entry.at.as_millisecond()))
                .map(drop)
            })
        }
    }
}

/// Part of the transaction that moves a folder, after its settings have moved.
pub(super) fn follow_folder(db: &Connection, from: &str, to: &str) -> rusqlite::Result<()> {
    let statements = [
        "UPDATE loop_runs SET folder = ?2 WHERE folder = ?1",
        "UPDATE OR REPLACE loop_rules SET folder = ?2 WHERE folder = ?1",
        "UPDATE loop_violations SET folder = ?2 WHERE folder = ?1",
        // Nothing shows that it is the same project, so the person approves its loops again.
        "DELETE FROM loop_trust WHERE folder IN (?1, ?2)",
        &format!(
            "INSERT INTO settings VALUES (?2, '{FORMER_PATHS}', json_array(?1))
             ON CONFLICT DO UPDATE SET value = json_insert(value, '$[#]', ?1)"
        ),
    ];
    statements
        .iter()
        .filter(|_| from != to)
        .try_for_each(|statement| db.execute(statement, [from, to]).map(drop))
}

impl Store {
    /// Whether a subject has had a run in this folder, wherever it then was. `version` is given each path.
    pub(crate) fn has_had_a_run(&self, folder: &Path, version: impl Fn(&Path) -> String) -> Result<bool> {
        let mut paths: Vec<PathBuf> = self.setting(Some(folder), FORMER_PATHS)?.unwrap_or_default();
        paths.push(folder.to_owned());
        let versions: Vec<_> = paths.iter().map(|path| version(path)).collect();
        self.with("Could not read the runs", |db| {
            db.prepare_cached(
                "SELECT 1 FROM loop_subjects WHERE version IN (SELECT value FROM json_each(?1))",
            )?
            .exists([Json(&versions)])
        })
    }

    /// Newest first.
    pub fn rules(&self, folder: &Path) -> Result<Vec<Rule>> {
        self.with("Could not read the loops' memory", |db| {
            db.prepare_cached(
                "SELECT id, text, loop, run, evidence, created FROM loop_rules WHERE folder = ?1 ORDER BY id DESC",
            )?
            .query_map([folder.to_string_lossy()], |row| {
                Ok(Rule {
                    id: row.get(0)?,
                    text: row.get(1)?,
                    loop_id: row.get(2)?,
                    run: row.get(3)?,
                    evidence: row.get(4)?,
                    created: Timestamp::from_millisecond(row.get(5)?).unwrap_or_default(),
                })
            })?
            .collect()
        })
    }

    pub fn delete_rule(&self, folder: &Path, id: i64) -> Result<()> {
        self.with("Could not delete the rule", |db| {
            db.execute("DELETE FROM loop_rules WHERE folder = ?1 AND id = ?2", (folder.to_string_lossy(), id))
                .map(drop)
        })
    }

    /// How many runs of this hash were clean, how many broke their scope, and whether it is approved.
    pub(crate) fn run_evidence(&self, folder: &Path, loop_id: &str, hash: &str) -> Result<(u32, u32, bool)> {
        self.with("Could not read the loop's record", |db| {
            db.prepare_cached(
                "SELECT count(*) FILTER (WHERE clean),
                        (SELECT count(*) FROM loop_violations WHERE folder = ?1 AND hash = ?3),
                        EXISTS (SELECT 1 FROM loop_trust WHERE folder = ?1 AND loop = ?2 AND hash = ?3)
                 FROM loop_runs WHERE folder = ?1 AND hash = ?3",
            )?
            .query_row((folder.to_string_lossy(), loop_id, hash), |row| row.try_into())
        })
    }

    pub(crate) fn approved_loops(&self, folder: &Path) -> Result<Vec<String>> {
        self.with("Could not read which loops are active", |db| {
            db.prepare_cached("SELECT loop FROM loop_trust WHERE folder = ?1")?
                .query_map([folder.to_string_lossy()], |row| row.get(0))?
                .collect()
        })
    }

    pub(crate) fn grant_trust(&self, folder: &Path, loop_id: &str, hash: &str) -> Result<()> {
        self.with(TRUST, |db| {
            db.execute(
                "INSERT OR REPLACE INTO loop_trust VALUES (?1, ?2, ?3)",
                (folder.to_string_lossy(), loop_id, hash),
            )
            .map(drop)
        })
    }

    /// Withdraws the loop's approval, unless it is of the hash `unless`.
    pub(crate) fn withdraw_trust(&self, folder: &Path, loop_id: &str, unless: Option<&str>) -> Result<()> {
        let rows = "FROM loop_trust WHERE folder = ?1 AND loop = ?2 AND hash IS NOT ?3";
        let parameters = || (folder.to_string_lossy(), loop_id, unless);
        self.with(TRUST, |db| {
            // Looked for first, so that listing loops never waits for a writer.
            if db.prepare_cached(&format!("SELECT 1 {rows}"))?.exists(parameters())? {
                db.execute(&format!("DELETE {rows}"), parameters())?;
            }
            Ok(())
        })
    }
}

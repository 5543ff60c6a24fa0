//! Rows that released builds wrote, in `fixtures/stores`, are all read as they were stored.

use std::{fs, path::Path};

use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Store, VERSIONS, open};
use crate::{Home, model::Tracker, settings::Settings};

/// A later build may add to a record, and may neither drop nor change anything.
fn holds(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(_), Value::Object(stored)) => {
            stored.iter().all(|(key, value)| holds(&read[key], value))
        }
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(read, stored)| holds(read, stored))
        }
        _ => read == stored,
    }
}

struct Released {
    /// A copy that no migration has touched.
    stored: Connection,
    store: Store,
    checked: usize,
}

impl Released {
    /// `query` gives a key and a piece of JSON, which must be among what `read` finds for that key.
    #[track_caller]
    fn check<T: Serialize>(&mut self, query: &str, read: impl Fn(&Store, &str) -> Vec<T>) {
        let mut query = self.stored.prepare(query).unwrap();
        for row in query.query_map([], |row| <(String, String)>::try_from(row)).unwrap() {
            let (key, stored) = row.unwrap();
            let (stored, read): (Value, _) = (stored.parse().expect(&stored), read(&self.store, &key));
            assert!(
                read.iter().any(|read| holds(&json!(read), &stored)),
                "{stored}\nwas read as\n{}",
                json!(read)
            );
            self.checked += 1;
        }
    }

    fn check_all(&mut self) {
        let run = |store: &Store, id: &str| store.run(id).unwrap().unwrap();
        let journal = "SELECT id, body FROM loop_journal JOIN loop_runs ON run = number";
        self.check(&format!("{journal} WHERE entry < 0"), |store, id| vec![run(store, id).header]);
        self.check(&format!("{journal} WHERE entry >= 0"), |store, id| {
            run(store, id).journal.into_iter().map(|placed| placed.entry).collect()
        });
        self.check("SELECT id, pinned FROM loop_runs JOIN loop_definitions USING (hash)", |store, id| {
            vec![run(store, id).pinned]
        });
        self.check(
            "SELECT id, json_object('status', status, 'passes', passes) FROM loop_runs",
            |store, id| vec![run(store, id).summary()],
        );
        self.check("SELECT id, body FROM loop_snapshots JOIN loop_runs ON run = number", |store, id| {
            vec![store.snapshot_before(id).unwrap()]
        });
        self.check("SELECT folder, json_quote(text) FROM loop_rules", |store, folder| {
            store.rules(Path::new(folder)).unwrap().into_iter().map(|rule| rule.text).collect()
        });
        self.check("SELECT folder, json_quote(loop) FROM loop_trust", |store, folder| {
            store.approved_loops(Path::new(folder)).unwrap()
        });
        self.check("SELECT folder, json_array(json(summary), json(map)) FROM reads", |store, folder| {
            let reads =
                [Tracker::Markdown, Tracker::GitHub].map(|from| store.cached_reads(Path::new(folder), from));
            reads.into_iter().flat_map(Result::unwrap).map(|read| (read.summary, read.map)).collect()
        });
        self.check("SELECT '', json_array(path, last_map) FROM folders", |store, _| {
            store.folders().unwrap().into_iter().map(|known| (known.path, known.last_map)).collect()
        });
        self.check("SELECT key, value FROM settings WHERE scope = ''", |store, key| {
            let known = json!(store.settings::<Settings>(None).unwrap()).get(key).cloned();
            known.or(store.setting(None, key).unwrap()).into_iter().collect()
        });
        self.check("SELECT '', record FROM sessions WHERE unfinished", |store, _| {
            store.unfinished_sessions().unwrap()
        });
        self.check("SELECT owner, control FROM tool_control", |store, owner| {
            vec![store.control(owner).unwrap()]
        });
        self.check("SELECT handle, work FROM tool_operations", |store, handle| {
            vec![store.operation(handle).unwrap().unwrap().work]
        });
        self.check("SELECT handle, json_quote(output) FROM tool_children", |store, handle| {
            vec![store.child(handle).unwrap().unwrap().output]
        });
    }
}

#[test]
fn every_released_format_opens_whole() {
    for version in 1..=VERSIONS.len() {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../fixtures/stores/{version}"));
        for sample in fs::read_dir(samples).unwrap().map(|entry| entry.unwrap().path()) {
            let (folder, rows) = (tempfile::tempdir().unwrap(), fs::read_to_string(&sample).unwrap());
            let home = Home::at(folder.path()).unwrap();
            let script = format!(
                "BEGIN; {} {rows} PRAGMA user_version = {version}; COMMIT",
                VERSIONS[..version].concat()
            );
            let stored = Connection::open_in_memory().unwrap();
            stored.execute_batch(&script).unwrap();
            Connection::open(open::path(&home)).unwrap().execute_batch(&script).unwrap();
            let mut released = Released { stored, store: Store::open(&home).unwrap(), checked: 0 };
            released.check_all();
            assert!(released.checked > 0 && released.store.trouble().is_none(), "{}", sample.display());
        }
    }
}

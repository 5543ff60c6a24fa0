//! The cache of maps: painted at start, compared with the first read, and listed by the launcher.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::Store;
use crate::{
    Context, Result,
    model::{Map, MapId, Tracker},
    tracker::MapSummary,
};

const READING: &str = "Could not read the cached maps";
const SAVING: &str = "Could not cache the maps";

#[derive(Clone, Debug, PartialEq)]
pub struct CachedRead {
    pub summary: MapSummary,
    pub read_at: Timestamp,
    pub map: Option<Arc<Map>>,
}

impl CachedRead {
    pub fn of(map: Arc<Map>, read_at: Timestamp) -> Self {
        Self { summary: MapSummary::of(&map), read_at, map: Some(map) }
    }
}

fn key(tracker: Tracker) -> &'static str {
    match tracker {
        Tracker::Markdown => "markdown",
        Tracker::GitHub => "github",
    }
}

impl Store {
    /// The maps that each folder had when it was last read, in the order of `Snapshot::summaries`.
    pub fn map_summaries(&self) -> Result<HashMap<PathBuf, Vec<MapSummary>>> {
        self.with(READING, |db| {
            let mut summaries: HashMap<PathBuf, Vec<MapSummary>> = HashMap::new();
            let mut query =
                db.prepare_cached("SELECT folder, summary FROM reads ORDER BY tracker DESC, position")?;
            for row in query.query_map([], |row| row.try_into())? {
                let (folder, summary): (String, String) = row?;
                summaries.entry(folder.into()).or_default().extend(serde_json::from_str(&summary).ok());
            }
            Ok(summaries)
        })
    }

    /// Leaves out what this build cannot read.
    pub fn cached_reads(&self, folder: &Path, tracker: Tracker) -> Result<Vec<CachedRead>> {
        let rows: Vec<(String, i64, Option<String>)> = self.with(READING, |db| {
            db.prepare_cached(
                "SELECT summary, read_at, map FROM reads WHERE folder = ?1 AND tracker = ?2 ORDER BY position",
            )?
            .query_map((folder.to_string_lossy(), key(tracker)), |row| row.try_into())?
            .collect()
        })?;
        let read = |(summary, read_at, map): (String, i64, Option<String>)| {
            Some(CachedRead {
                summary: serde_json::from_str(&summary).ok()?,
                read_at: Timestamp::from_millisecond(read_at).ok()?,
                map: map.map(|map| serde_json::from_str(&map)).transpose().ok()?,
            })
        };
        Ok(rows.into_iter().filter_map(read).collect())
    }

    /// Makes `reads` all that is cached for this folder and tracker. A row is rewritten only if
    /// `changed` says so.
    pub fn cache_reads(
        &self,
        folder: &Path,
        tracker: Tracker,
        reads: &[CachedRead],
        changed: impl Fn(&MapId) -> bool,
    ) -> Result<()> {
        let ids: Vec<&MapId> = reads.iter().map(|read| &read.summary.id).collect();
        let ids = serde_json::to_string(&ids).context(|| SAVING)?;
        let mut rows = vec![];
        for read in reads.iter().filter(|read| changed(&read.summary.id)) {
            let map = read.map.as_ref().map(serde_json::to_string).transpose().context(|| SAVING)?;
            rows.push((read, serde_json::to_string(&read.summary).context(|| SAVING)?, map));
        }
        let (folder, tracker) = (folder.to_string_lossy(), key(tracker));
        self.with(SAVING, |db| {
            let saving = db.transaction()?;
            saving.execute(
                "DELETE FROM reads WHERE folder = ?1 AND tracker = ?2 AND id NOT IN (SELECT value FROM json_each(?3))",
                (&folder, tracker, &ids),
            )?;
            for (read, summary, map) in rows {
                saving
                    .prepare_cached("INSERT OR REPLACE INTO reads VALUES (?1, ?2, ?3, -1, ?4, ?5, ?6)")?
                    .execute((&folder, tracker, &read.summary.id.0, summary, read.read_at.as_millisecond(), map))?;
            }
            saving.execute(
                "UPDATE reads SET position = listed.key FROM json_each(?3) AS listed
                 WHERE folder = ?1 AND tracker = ?2 AND reads.id = listed.value AND position != listed.key",
                (&folder, tracker, &ids),
            )?;
            saving.commit()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Home,
        model::{MapRecord, Source, derive},
    };

    #[test]
    fn reads_keep_their_order_and_one_that_cannot_be_read_is_dropped() {
        let data = tempfile::tempdir().unwrap();
        let (store, folder) = (Store::open(&Home::at(data.path()).unwrap()).unwrap(), Path::new("/project"));
        let [a, b, c] = ["a", "b", "c"].map(|name| {
            let map = derive(MapRecord::new(MapId(name.into()), name, Source::File(name.into())));
            CachedRead::of(Arc::new(map), Timestamp::UNIX_EPOCH)
        });
        let cached = || store.cached_reads(folder, Tracker::Markdown).unwrap();
        store.cache_reads(folder, Tracker::Markdown, &[a.clone(), b.clone()], |_| true).unwrap();
        store.cache_reads(folder, Tracker::Markdown, &[c.clone(), a.clone()], |id| id.0 == "c").unwrap();
        assert_eq!(cached(), [c.clone(), a.clone()]);
        assert_eq!(store.map_summaries().unwrap()[folder], [c.summary, a.summary.clone()]);

        store
            .with("", |db| db.execute("UPDATE reads SET map = '{\"format\": 9}' WHERE id = 'c'", []))
            .unwrap();
        assert_eq!(cached(), [a]);
        store.forget_folder(folder).unwrap();
        assert_eq!(cached(), []);
    }
}

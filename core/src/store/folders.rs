//! The folders in the launcher.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Store;
use crate::{Result, model::MapId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownFolder {
    pub path: PathBuf,
    pub last_map: Option<MapId>,
}

impl Store {
    /// Newest first.
    pub fn folders(&self) -> Result<Vec<KnownFolder>> {
        self.with("Could not read the list of folders", |db| {
            db.prepare("SELECT path, last_map FROM folders ORDER BY added_at DESC, rowid DESC")?
                .query_map([], |row| {
                    let (path, last_map): (String, Option<String>) = row.try_into()?;
                    Ok(KnownFolder { path: path.into(), last_map: last_map.map(MapId) })
                })?
                .collect()
        })
    }

    /// Adds a folder, or notes which of its maps is on screen. It keeps its place in the list.
    pub fn remember_folder(&self, folder: &Path, map: Option<&MapId>) -> Result<()> {
        self.with("Could not remember the folder", |db| {
            db.execute(
                "INSERT INTO folders (path, added_at, last_map) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET last_map = ?3 WHERE ?3 IS NOT NULL AND last_map IS NOT ?3",
                (folder.to_string_lossy(), Timestamp::now().as_millisecond(), map.map(|map| &map.0)),
            )
            .map(drop)
        })
    }

    /// Takes a folder off the list, with its cached maps. Its settings and history stay, for if it is opened again.
    pub fn forget_folder(&self, folder: &Path) -> Result<()> {
        self.with("Could not forget the folder", |db| {
            db.execute("DELETE FROM reads WHERE folder = ?1", [folder.to_string_lossy()])?;
            db.execute("DELETE FROM folders WHERE path = ?1", [folder.to_string_lossy()]).map(drop)
        })
    }

    /// Follows a folder that has moved. What the new place already has is kept.
    pub fn move_folder(&self, from: &Path, to: &Path) -> Result<()> {
        self.with("Could not follow the folder", |db| {
            let paths = [from.to_string_lossy(), to.to_string_lossy()];
            let moving = db.transaction()?;
            for statement in [
                "UPDATE OR REPLACE folders SET path = ?2 WHERE path = ?1",
                "UPDATE OR IGNORE settings SET scope = ?2 WHERE scope = ?1",
                "UPDATE OR IGNORE reads SET folder = ?2 WHERE folder = ?1",
                "DELETE FROM reads WHERE folder = ?1 AND ?1 != ?2",
                "UPDATE sessions SET folder = ?2 WHERE folder = ?1",
            ] {
                moving.execute(statement, paths.clone())?;
            }
            super::loops_memory::follow_folder(&moving, &paths[0], &paths[1])?;
            moving.commit()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Home;

    #[test]
    fn a_folder_keeps_its_place_map_and_settings_when_it_moves() {
        let data = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(data.path()).unwrap()).unwrap();
        let [old, new, other] = ["/old", "/new", "/other"].map(Path::new);
        let map = MapId("7".into());
        store.remember_folder(old, Some(&map)).unwrap();
        store.remember_folder(other, None).unwrap();
        store.remember_folder(old, None).unwrap();
        store.set_setting(Some(old), "agent", &"pi").unwrap();
        store.move_folder(old, new).unwrap();
        let moved = KnownFolder { path: new.into(), last_map: Some(map) };
        assert_eq!(
            store.folders().unwrap(),
            [KnownFolder { path: other.into(), last_map: None }, moved.clone()]
        );
        assert_eq!(store.setting(Some(new), "agent").unwrap(), Some("pi".to_owned()));
        store.forget_folder(other).unwrap();
        assert_eq!(store.folders().unwrap(), [moved]);
    }
}

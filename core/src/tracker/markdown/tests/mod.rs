mod forms;
mod layouts;
mod properties;
mod watching;

use std::{fs, path::PathBuf, sync::Arc};

use tempfile::TempDir;

use super::{Reading, read};
use crate::model::{Map, State};

const MAP: &str = ".scratch/sync/map.md";
const MAP_TEXT: &str = "# Sync\n\n## Destination\nA spec.\n\n## Decisions so far\n";
const OPEN: &str = "# A question\nType: task\nStatus: open\n\n## Question\nWhy?\n";
const RESOLVED: &str = "# A question\nType: task\nStatus: resolved\n\n## Question\nWhy?\n\n## Answer\nSo.\n";

struct Folder {
    _guard: TempDir,
    path: PathBuf,
}

impl Folder {
    fn empty() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let path = dunce::canonicalize(guard.path()).unwrap().join("my projét");
        fs::create_dir(&path).unwrap();
        Self { _guard: guard, path }
    }

    /// The standard layout, with these files under `issues/`.
    fn with(tickets: &[(&str, &str)]) -> Self {
        let folder = Self::empty();
        folder.write(MAP, MAP_TEXT);
        tickets.iter().for_each(|(name, text)| _ = folder.ticket(name, text));
        folder
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    fn ticket(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        self.write(&format!(".scratch/sync/issues/{name}"), contents)
    }

    fn read(&self) -> Reading {
        read(&self.path)
    }

    fn map(&self) -> Arc<Map> {
        let Reading { mut maps, failures } = self.read();
        assert_eq!((maps.len(), failures), (1, vec![]));
        maps.remove(0)
    }
}

fn states(map: &Map) -> Vec<State> {
    map.tickets.iter().map(|ticket| ticket.state).collect()
}

fn has_finding(map: &Map, words: &str) -> bool {
    map.findings.iter().any(|finding| finding.message.contains(words))
}

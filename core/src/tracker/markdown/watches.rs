//! The system's watches on one folder. Paths are relative to it.

use std::{collections::BTreeSet, path::PathBuf};

use notify::{Config, EventHandler, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::{places, reader::Reader};

/// macOS and Windows watch a whole tree at no cost for each folder, and on Windows a watch on a
/// subfolder would keep its parent from being renamed. Linux needs a watch for each folder.
const WHOLE_TREE: bool = cfg!(any(target_os = "macos", windows));
/// On Linux, folders that hold no map are watched for one until there are this many watches.
const MOST_WATCHES: usize = 8_192;

pub struct Watches {
    folder: PathBuf,
    system: RecommendedWatcher,
    paths: BTreeSet<String>,
    room: usize,
}

/// What came of [`Watches::follow`].
#[derive(Default)]
pub struct Cover {
    /// What was written to these before their watches began sent no event.
    pub begun: Vec<String>,
    /// Every change to a known map will send one.
    pub complete: bool,
}

impl Watches {
    pub fn new(folder: PathBuf, handler: impl EventHandler) -> notify::Result<Self> {
        // Without access events, which our own reads would send.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let room = if WHOLE_TREE { 0 } else { share_of_the_accounts_watches().min(MOST_WATCHES) };
        Ok(Self { folder, system: RecommendedWatcher::new(handler, config)?, paths: BTreeSet::new(), room })
    }

    /// Watches what the last read found: all that its maps need, then the other folders from the top down.
    pub fn follow(&mut self, reader: &Reader) -> Cover {
        let unwanted = |path: &String| !reader.dull.contains(path) && !reader.watched.contains(path);
        let unwanted: Vec<_> = self.paths.iter().filter(|path| unwanted(path)).cloned().collect();
        unwanted.iter().for_each(|path| self.end(path));

        let mut cover = Cover { begun: Vec::new(), complete: !reader.watched.is_empty() };
        for path in needed(reader) {
            if !self.paths.contains(path) {
                let began = self.begin(path);
                cover.complete &= began;
                cover.begun.extend(began.then(|| path.clone()));
            }
        }
        let room = self.room.saturating_sub(self.paths.len());
        if cover.complete && room > 0 {
            let mut others: Vec<_> = reader.dull.difference(&self.paths).cloned().collect();
            others.sort_by_cached_key(|path| path.matches('/').count());
            cover.begun.extend(others.into_iter().take(room).filter(|path| self.begin(path)));
        }
        cover
    }

    /// A watch stays with its folder when a folder above ours is renamed, and no event tells of that.
    pub fn renew(&mut self, reader: &Reader) {
        for path in needed(reader) {
            if self.paths.contains(path) && !self.begin(path) {
                self.end(path);
            }
        }
    }

    pub fn end_within(&mut self, folder: &str) {
        places::within(&self.paths, folder).iter().for_each(|path| self.end(path));
    }

    fn begin(&mut self, path: &str) -> bool {
        let mode = if WHOLE_TREE { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let began = self.system.watch(&self.place(path), mode).is_ok();
        self.paths.extend(began.then(|| path.to_owned()));
        began
    }

    fn end(&mut self, path: &str) {
        self.paths.remove(path);
        // The system has already dropped the watch of a folder that went.
        let _ = self.system.unwatch(&self.place(path));
    }

    fn place(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.folder.clone() } else { self.folder.join(path) }
    }
}

fn needed(reader: &Reader) -> impl Iterator<Item = &String> {
    reader.watched.iter().filter(|path| !WHOLE_TREE || path.is_empty() || reader.links.contains(*path))
}

/// A sixteenth, since editors and build tools draw on the same allowance.
fn share_of_the_accounts_watches() -> usize {
    let allowed = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap_or_default();
    allowed.trim().parse().unwrap_or(MOST_WATCHES) / 16
}

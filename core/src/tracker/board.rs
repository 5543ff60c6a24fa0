//! Where both trackers post their reads. It keeps the snapshot, the ledger and the cache in step.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Failure, LedgerEntry, Snapshot};
use crate::{
    Error, Wake,
    model::{MapId, Tracker, ledger},
    store::{CachedRead, Store},
};

const LEDGER_ENTRIES: usize = 200;
/// A map that has not changed is saved again this seldom, so that its age at the next start is about right.
const RESAVE: SignedDuration = SignedDuration::from_mins(30);

pub struct Board {
    pub folder: PathBuf,
    pub store: Store,
    snapshot: Mutex<Arc<Snapshot>>,
    /// The trackers that have posted, and a lock that writers take so that readers never wait on them.
    posted: Mutex<HashSet<Tracker>>,
    wake: Wake,
}

impl Board {
    pub fn new(folder: PathBuf, store: Store, wake: Wake) -> Self {
        Self { folder, store, snapshot: Mutex::default(), posted: Mutex::default(), wake }
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.lock().clone()
    }

    /// Wakes the owner only if `change` changed something.
    pub fn post(&self, tracker: Tracker, change: impl FnOnce(&mut Snapshot)) {
        let mut posted = self.posted.lock();
        posted.insert(tracker);
        let before = self.snapshot();
        let mut after = Snapshot::clone(&before);
        change(&mut after);
        after.loaded = posted.len() == 2;
        if after != *before {
            *self.snapshot.lock() = Arc::new(after);
            drop(posted);
            self.wake.wake();
        }
    }
}

impl Snapshot {
    /// Replaces one tracker's maps.
    pub(super) fn show(&mut self, tracker: Tracker, reads: &[CachedRead]) {
        self.maps.retain(|map| map.tracker != tracker);
        self.maps.extend(reads.iter().filter_map(|read| read.map.clone()));
        self.maps.sort_by_key(|map| map.tracker == Tracker::GitHub);
        self.summaries.retain(|summary| summary.tracker != tracker);
        self.summaries.extend(reads.iter().map(|read| read.summary.clone()));
        self.summaries.sort_by_key(|summary| summary.tracker == Tracker::GitHub);
    }

    pub(super) fn show_markdown(&mut self, reads: &[CachedRead], failures: Vec<Error>) {
        self.show(Tracker::Markdown, reads);
        let failures = failures.into_iter().map(|error| Failure::unreadable(Tracker::Markdown, error));
        self.fail(Tracker::Markdown, failures);
    }

    pub(super) fn record(&mut self, entries: Vec<LedgerEntry>) {
        self.ledger.splice(0..0, entries.into_iter().map(Arc::new));
        self.ledger.truncate(LEDGER_ENTRIES);
    }

    pub(super) fn fail(&mut self, tracker: Tracker, failures: impl IntoIterator<Item = Failure>) {
        self.failures.retain(|failure| failure.tracker != tracker);
        self.failures.extend(failures);
        self.failures.sort_by_key(|failure| failure.tracker == Tracker::GitHub);
    }
}

/// One tracker's last good reads.
pub struct Shelf {
    tracker: Tracker,
    pub reads: Vec<CachedRead>,
    /// Loaded from the cache, and not read since.
    unconfirmed: HashSet<MapId>,
    saved: Vec<CachedRead>,
}

impl Shelf {
    pub fn load(board: &Board, tracker: Tracker) -> Self {
        let reads = board.store.cached_reads(&board.folder, tracker).unwrap_or_else(|error| {
            tracing::warn!(%error, "starting without the cache");
            vec![]
        });
        let unconfirmed = reads.iter().map(|read| read.summary.id.clone()).collect();
        Self { tracker, saved: reads.clone(), reads, unconfirmed }
    }

    pub fn get(&self, id: &MapId) -> Option<&CachedRead> {
        self.reads.iter().find(|read| read.summary.id == *id)
    }

    pub fn is_from_cache(&self, id: &MapId) -> bool {
        self.unconfirmed.contains(id)
    }

    /// Takes `reads` as the whole list, and tells what changed. Those stamped `now` are the new ones.
    pub fn replace(&mut self, mut reads: Vec<CachedRead>, now: Timestamp) -> Vec<LedgerEntry> {
        let known = by_id(&self.reads);
        let mut entries = vec![];
        for read in reads.iter_mut().filter(|read| read.read_at == now) {
            let id = &read.summary.id;
            let while_away = self.unconfirmed.remove(id);
            let before = known.get(id).and_then(|known| known.map.as_ref());
            let (Some(before), Some(after)) = (before, &mut read.map) else { continue };
            if before == after {
                // The same pointer tells panels that what they laid out still holds.
                *after = before.clone();
                continue;
            }
            let changes = ledger::changes(before, after);
            if !changes.is_empty() {
                entries.push(LedgerEntry { at: now, map: id.clone(), while_away, changes });
            }
        }
        self.reads = reads;
        entries
    }

    /// Writes what differs from the cache. After a failure the next call tries all of it again.
    pub fn save(&mut self, board: &Board) {
        let saved = by_id(&self.saved);
        let is_saved = |read: &CachedRead| {
            saved.get(&read.summary.id).is_some_and(|saved| {
                let recent =
                    self.tracker == Tracker::Markdown || read.read_at.duration_since(saved.read_at) < RESAVE;
                recent && saved.summary == read.summary && saved.map == read.map
            })
        };
        let changed: HashSet<&MapId> =
            self.reads.iter().filter(|read| !is_saved(read)).map(|read| &read.summary.id).collect();
        if changed.is_empty() && self.saved.len() == self.reads.len() {
            return;
        }
        match board.store.cache_reads(&board.folder, self.tracker, &self.reads, |id| changed.contains(id)) {
            Ok(()) => {
                let as_saved = |read: &CachedRead| match saved.get(&read.summary.id) {
                    Some(&saved) if !changed.contains(&read.summary.id) => saved.clone(),
                    _ => read.clone(),
                };
                self.saved = self.reads.iter().map(as_saved).collect();
            }
            Err(error) => {
                tracing::warn!(%error, "the cache is behind");
                // The store may now have a trouble to show.
                board.wake.wake();
            }
        }
    }
}

fn by_id(reads: &[CachedRead]) -> HashMap<&MapId, &CachedRead> {
    reads.iter().map(|read| (&read.summary.id, read)).collect()
}

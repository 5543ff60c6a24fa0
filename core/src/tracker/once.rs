//! One read with no cache, no watching and no second try, for the command line and for tools.

use std::{collections::BTreeMap, panic::resume_unwind, path::Path, thread};

use jiff::Timestamp;

use super::{
    Failure, Snapshot,
    github::{self, Link, reader::Want, source::GitHub},
    markdown::{self, Reading},
};
use crate::{
    Error, Result,
    env::Harvests,
    model::{Comment, MapId, Source, Tracker},
    store::{CachedRead, Store},
};

/// Reads every Markdown map and every open GitHub map, or `only` one map. What could not be read is
/// in [`Snapshot::failures`], and so is a refusal that matters.
pub fn read_once(
    folder: &Path,
    store: &Store,
    harvests: &Harvests,
    only: Option<&MapId>,
) -> Result<Snapshot> {
    read_once_with(folder, store, harvests, only, Link::default())
}

pub fn read_once_with(
    folder: &Path,
    store: &Store,
    harvests: &Harvests,
    only: Option<&MapId>,
    link: Link,
) -> Result<Snapshot> {
    if !folder.is_dir() {
        return Err(Error::usage(format!("There is no folder at {}.", folder.display())));
    }
    let number = only.and_then(github::number);
    let (on_github, in_files) = thread::scope(|scope| {
        // Side by side: one waits for a login shell and the network, the other for the disk.
        let wanted = only.is_none() || number.is_some();
        let github = wanted.then(|| scope.spawn(|| read_github(folder, store, harvests, number, link)));
        let in_files = number.is_none().then(|| markdown::read(folder));
        (github.map(|github| github.join().unwrap_or_else(|panic| resume_unwind(panic))), in_files)
    });
    let mut snapshot = Snapshot { loaded: true, ..on_github.unwrap_or_default() };

    if let Some(Reading { mut maps, mut failures }) = in_files {
        if let Some(id) = only {
            maps.retain(|map| map.id == *id);
            if !maps.is_empty() {
                failures.clear();
            } else if failures.is_empty() {
                return Err(Error::usage(format!("This folder has no map {id}."))
                    .hint("Give a map's issue number, or the path of its file from the folder."));
            }
        }
        let reads: Vec<_> = maps.into_iter().map(|map| CachedRead::of(map, Timestamp::now())).collect();
        snapshot.show_markdown(&reads, failures);
    }
    let refused = snapshot.refusal().map(Failure::from);
    snapshot.failures.extend(refused);
    Ok(snapshot)
}

fn read_github(folder: &Path, store: &Store, harvests: &Harvests, only: Option<u64>, link: Link) -> Snapshot {
    let mut github = GitHub::new(folder, store, harvests, link);
    let mut snapshot = Snapshot { binding: github.bind().clone(), ..Snapshot::default() };
    if snapshot.binding.repository().is_none() {
        return snapshot;
    }
    match github.read(&Want {
        watched: only.into_iter().collect(),
        catch_up: only.is_none(),
        may_be_gone: false,
    }) {
        Ok(mut reading) => {
            let now = Timestamp::now();
            snapshot.failures.append(&mut reading.failures);
            let mut reads = reading.into_reads(now, &[]);
            reads.retain(|read| only.is_none() || only == github::number(&read.summary.id));
            snapshot.show(Tracker::GitHub, &reads);
            snapshot.read_at = Some(now);
        }
        Err(setback) => snapshot.failures.push(setback.failure),
    }
    Snapshot { budget: github.budget(), login: github.login(), ..snapshot }
}

/// The comments of some issues. After a failure the rest are left out too, to spare GitHub.
pub fn read_comments<'a>(
    folder: &Path,
    store: &Store,
    harvests: &Harvests,
    link: &Link,
    issues: impl Iterator<Item = &'a Source>,
) -> BTreeMap<Source, Vec<Comment>> {
    let mut github = None;
    let read = |source: &Source| {
        let Source::Issue { repository, number, .. } = source else { return None };
        let github = github.get_or_insert_with(|| {
            let mut github = GitHub::new(folder, store, harvests, link.clone());
            github.bind();
            github
        });
        Some((source.clone(), github.comments(repository, *number).ok()?))
    };
    issues.map_while(read).collect()
}

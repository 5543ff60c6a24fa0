//! One read with no cache, no watching and no second try, for the command line and for tools.

use std::{collections::BTreeMap, path::Path};

use super::{
    Binding, Snapshot,
    github::{self, Link, reader::Want, source::GitHub},
    markdown,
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
    if !folder.is_dir() {
        return Err(Error::usage(format!("There is no folder at {}.", folder.display())));
    }
    let link = Link::default();
    let now = (link.clock)();
    let mut snapshot = Snapshot { loaded: true, ..Snapshot::default() };
    let number = only.and_then(github::number);

    if number.is_none() {
        let reading = markdown::read(folder);
        let wanted = reading.maps.into_iter().filter(|map| only.is_none_or(|id| map.id == *id));
        let reads: Vec<_> = wanted.map(|map| CachedRead::of(map, now)).collect();
        let found = only.is_some() && !reads.is_empty();
        snapshot.show_markdown(&reads, if found { vec![] } else { reading.failures });
        match only {
            Some(id) if !found && snapshot.failures.is_empty() => {
                return Err(Error::usage(format!("This folder has no map {id}."))
                    .hint("Give a map's issue number, or the path of its file from the folder."));
            }
            Some(_) => return Ok(snapshot),
            None => {}
        }
    }

    let mut github = GitHub::new(folder, store, harvests, link);
    snapshot.binding = github.bind().clone();
    if let Some(refusal) = snapshot.refusal() {
        snapshot.failures.push(refusal.into());
    } else if matches!(snapshot.binding, Binding::Bound(_)) {
        match github.read(&Want {
            watched: number.into_iter().collect(),
            catch_up: number.is_none(),
            may_be_gone: false,
        }) {
            Ok(mut reading) => {
                snapshot.failures.append(&mut reading.failures);
                let mut reads = reading.into_reads(now, &[]);
                reads.retain(|read| only.is_none_or(|id| read.summary.id == *id));
                snapshot.show(Tracker::GitHub, &reads);
                snapshot.read_at = Some(now);
            }
            Err(setback) => snapshot.failures.push(setback.failure),
        }
        (snapshot.budget, snapshot.login) = (github.budget(), github.login());
    }
    Ok(snapshot)
}

/// The comments of some issues. After a failure the rest are left out too, to spare GitHub.
pub fn read_comments<'a>(
    folder: &Path,
    store: &Store,
    harvests: &Harvests,
    issues: impl Iterator<Item = &'a Source>,
) -> BTreeMap<Source, Vec<Comment>> {
    let mut github = None;
    let read = |source: &Source| {
        let Source::Issue { repository, number, .. } = source else { return None };
        let github = github.get_or_insert_with(|| {
            let mut github = GitHub::new(folder, store, harvests, Link::default());
            github.bind();
            github
        });
        Some((source.clone(), github.comments(repository, *number).ok()?))
    };
    issues.map_while(read).collect()
}

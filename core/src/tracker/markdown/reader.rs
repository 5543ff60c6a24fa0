//! Reads one folder again and again, redoing only what changed.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::Arc,
};

use super::{
    Reading, assemble, discover,
    files::Files,
    listing::Listing,
    places::{ancestors, within},
};
use crate::model::{Map, MapId, MapRecord, Outsider, Source, Target, derive, reference::follow};

pub struct Reader {
    pub folder: PathBuf,
    pub files: Files,
    /// The folders that every read lists and the linked files in them, and the links among both.
    pub watched: BTreeSet<String>,
    pub links: BTreeSet<String>,
    /// The other folders that were searched. They hold no map, and reads pass them by.
    pub dull: BTreeSet<String>,
    maps: HashMap<MapId, (MapRecord, Arc<Map>)>,
}

impl Reader {
    pub fn new(folder: PathBuf) -> Self {
        let (files, watched, links, dull, maps) = Default::default();
        Self { folder, files, watched, links, dull, maps }
    }

    /// Has the next read list the folders down to this path.
    pub fn suspect(&mut self, path: &str) {
        ancestors(path).for_each(|path| _ = self.dull.remove(path));
    }

    /// Has a read that comes to this folder search all of it.
    pub fn forget_within(&mut self, folder: &str) {
        within(&self.dull, folder).iter().for_each(|path| _ = self.dull.remove(path));
    }

    pub fn read(&mut self) -> Reading {
        let found = discover::search(&self.folder, &self.dull);
        (self.watched, self.links) = (found.watched, found.links);
        self.dull.extend(found.listed);
        let mut failures = found.failures;
        let mut records = Vec::new();
        self.files.begin();
        for file in found.maps {
            let page = self.files.get(&self.folder, &file.path).page;
            if !file.expected && !page.is_some_and(|page| page.labels.map || page.has_map_sections) {
                continue;
            }
            match Listing::of(&self.folder, &file.path) {
                Ok(mut listing) => {
                    self.watched.extend(listing.folders.drain(..));
                    self.links.extend(listing.links.drain(..));
                    records.push(assemble::record(&self.folder, &file.path, listing, &mut self.files));
                }
                Err(failure) => {
                    failures.extend(Some(failure).filter(|failure| !failures.contains(failure)));
                    records.extend(self.maps.get(&MapId(file.path)).map(|(last_good, _)| last_good.clone()));
                }
            }
        }
        self.watched.extend(self.files.links().cloned());
        self.links.extend(self.files.links().cloned());
        self.watched.iter().for_each(|path| _ = self.dull.remove(path));
        if self.watched.is_empty() {
            // The folder is missing, and what takes its place may be another.
            self.dull.clear();
        }
        introduce(&mut records);
        let mut last = std::mem::take(&mut self.maps);
        let mut maps = Vec::new();
        for record in records {
            let same = last.remove(&record.id).filter(|(last, _)| *last == record);
            let map = same.map_or_else(|| Arc::new(derive(record.clone())), |(_, map)| map);
            maps.push(map.clone());
            self.maps.insert(record.id.clone(), (record, map));
        }
        Reading { maps, failures }
    }
}

/// Tells each record of the tickets on other maps that its own tickets link to as blockers.
fn introduce(records: &mut [MapRecord]) {
    if records.len() < 2 {
        return;
    }
    let mut owners = HashMap::new();
    for (owner, record) in records.iter().enumerate() {
        owners.extend(
            record.tickets.iter().enumerate().map(|(at, ticket)| (ticket.source.as_str(), (owner, at))),
        );
    }
    let mut derived = HashMap::new();
    let mut outsiders = vec![Vec::new(); records.len()];
    for (here, record) in records.iter().enumerate() {
        let mut named = BTreeSet::new();
        for ticket in &record.tickets {
            for reference in &ticket.references {
                let (Target::File(link), Source::File(from)) = (&reference.target, &ticket.source) else {
                    continue;
                };
                let owner = [from, ""].into_iter().find_map(|from| owners.get(follow(from, link).as_str()));
                named.extend(owner.copied().filter(|(owner, _)| *owner != here));
            }
        }
        for (owner, at) in named {
            let ticket = &derived.entry(owner).or_insert_with(|| derive(records[owner].clone())).tickets[at];
            let (source, title) = (ticket.source.clone(), ticket.title.clone());
            outsiders[here].push(Outsider { source, title, finished: ticket.state.is_finished() });
        }
    }
    records.iter_mut().zip(outsiders).for_each(|(record, outsiders)| record.outsiders = outsiders);
}

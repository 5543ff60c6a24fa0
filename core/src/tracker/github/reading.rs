//! Pure: the outcome of one read, and how it joins what was known before.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use super::wire::{IssueState, Listed};
use crate::{
    model::{Map, MapId, Phase, Tracker},
    store::CachedRead,
    tracker::{Failure, MapSummary},
};

pub struct Reading {
    pub(super) listed: Vec<Listed>,
    pub maps: HashMap<u64, Arc<Map>>,
    /// Maps that a passing fault left holes in, or left out.
    pub damaged: HashSet<u64>,
    pub failures: Vec<Failure>,
}

impl Reading {
    /// One entry for each map, newest first. `known` stands in for what was not read, or not read well.
    pub fn into_reads(mut self, now: Timestamp, known: &[CachedRead]) -> Vec<CachedRead> {
        let mut known: BTreeMap<&MapId, &CachedRead> =
            known.iter().filter(|read| read.map.is_some()).map(|read| (&read.summary.id, read)).collect();
        let mut reads = vec![];
        for row in self.listed {
            let id = MapId(row.number.to_string());
            let is_open = row.state == IssueState::Open;
            let known = known.remove(&id).cloned();
            let fresh = self.maps.remove(&row.number).map(|map| CachedRead::of(map, now));
            let holds = |known: &CachedRead| {
                is_open
                    || (known.summary.phase == Phase::Done && known.summary.updated >= Some(row.updated_at))
            };
            let read = if self.damaged.contains(&row.number) {
                known.or(fresh)
            } else {
                fresh.or(known.filter(holds))
            };
            let counts = row.sub_issues_summary;
            reads.push(read.unwrap_or_else(|| CachedRead {
                summary: MapSummary {
                    id,
                    title: row.title,
                    tracker: Tracker::GitHub,
                    phase: if is_open { Phase::Wayfinding } else { Phase::Done },
                    open: counts.total.saturating_sub(counts.completed),
                    updated: Some(row.updated_at),
                },
                read_at: now,
                map: None,
            }));
        }
        // A map that vanished while it was being watched stays until it no longer is.
        let vanished =
            |read: &&CachedRead| super::number(&read.summary.id).is_some_and(|n| self.damaged.contains(&n));
        reads.extend(known.into_values().filter(vanished).cloned());
        reads
    }
}

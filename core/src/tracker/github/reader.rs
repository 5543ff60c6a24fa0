//! One read of a repository: the list of maps and the maps that are wanted, in as few requests as can be.
//!
//! A read asks, sees what the answer calls for next, and asks again. It remembers what each map took,
//! so the next read of an unchanged map is a single request.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{
    client::{Client, Reply},
    query::{Abilities, Address, Ask, PAGE, Query, alias},
    reading::Reading,
    records::{self, Lookups},
    setback::{Setback, unreachable},
    token::gh_auth,
    wire::{Commented, InRepository, IssueState, Listed, MapIssue, Page},
};
use crate::{
    model::{self, Comment},
    tracker::{Failure, FailureKind, Repository},
};

/// Room on a page for tickets added since its size was chosen.
const SLACK: usize = 3;
/// The largest page that, with the list of maps, still costs one point.
const ONE_POINT: usize = 48;
/// GitHub gives a query ten seconds, so a large read is split.
const HEAVIEST_REQUEST: usize = 200;
/// Pages of any one list: 3,000 maps or comments.
const MOST_PAGES: usize = 30;

pub struct Want {
    /// Read whether or not the list shows a change, since a ticket's edits and claims do not show there.
    pub watched: Vec<u64>,
    /// Also read each open map that is new, or whose row in the list has changed.
    pub catch_up: bool,
    /// A watched map that is not there is no failure.
    pub may_be_gone: bool,
}

#[derive(Clone)]
pub struct Reader {
    pub client: Client,
    repository: Repository,
    abilities: Abilities,
    memory: HashMap<u64, Remembered>,
}

#[derive(Clone)]
struct Remembered {
    row: Listed,
    lookups: Vec<Ask>,
}

#[derive(Default)]
struct Gathered {
    list: Option<Page<Listed>>,
    maps: BTreeMap<u64, Option<MapIssue>>,
    lookups: Lookups,
    /// Passing faults, by the map or the lookup that they hit.
    faults: HashMap<Ask, Failure>,
}

fn whole_map(number: u64) -> Ask {
    Ask::Map { number, size: 0, after: None }
}

fn page_for(tickets: usize) -> usize {
    tickets.saturating_add(SLACK).min(PAGE)
}

impl Reader {
    pub fn new(client: Client, repository: Repository) -> Self {
        Self { client, repository, abilities: Abilities::ALL, memory: HashMap::new() }
    }

    pub fn read(&mut self, want: &Want) -> Result<Reading, Setback> {
        self.client.budget.iter_mut().for_each(|budget| budget.cost = 0);
        let mut asks = vec![Ask::List { after: None }];
        for &number in want.watched.iter().filter(|&&number| Address::new("", number).can_exist()) {
            let known = self.memory.get(&number);
            let size = known.map_or(ONE_POINT, |known| page_for(known.row.sub_issues_summary.total));
            asks.push(Ask::Map { number, size, after: None });
            asks.extend(known.iter().flat_map(|known| known.lookups.clone()));
        }
        let (mut gathered, mut drafts) = (Gathered::default(), BTreeMap::new());
        for _ in 0..MOST_PAGES {
            let mut seen = HashSet::new();
            asks.retain(|ask| seen.insert(ask.clone()));
            for batch in batches(&asks) {
                let reply = self.ask(batch)?;
                for (index, ask) in batch.iter().enumerate() {
                    self.gather(&mut gathered, ask, &reply, index)?;
                }
            }
            asks = self.still_needed(&gathered, &mut drafts, want);
            if asks.is_empty() {
                return Ok(self.conclude(gathered, drafts, want));
            }
        }
        Err(self.endless())
    }

    pub fn comments(&mut self, of: Address) -> Result<Vec<Comment>, Setback> {
        let (mut comments, mut after) = (vec![], None);
        let poll_cost = self.client.budget.map(|budget| budget.cost);
        for _ in 0..MOST_PAGES {
            let reply = self.ask(&[Ask::Comments { of: of.clone(), after }])?;
            self.client.budget.iter_mut().zip(poll_cost).for_each(|(budget, cost)| budget.cost = cost);
            if let Some((_, setback)) = reply.errors.iter().find(|(error, _)| !error.is_not_found()) {
                return Err(setback.clone());
            }
            let Some(Commented { comments: page }) = self.found(&reply, 0)? else { return Ok(comments) };
            comments.extend(page.seen().map(|comment| Comment {
                author: comment.author.as_ref().map(|author| author.login.clone()),
                created: comment.created_at,
                body: comment.body.as_str().into(),
            }));
            after = page.next().map(str::to_owned);
            if after.is_none() {
                return Ok(comments);
            }
        }
        Err(self.endless())
    }

    /// Asks again for less when the server turns out to lack a field.
    fn ask(&mut self, asks: &[Ask]) -> Result<Reply, Setback> {
        loop {
            let reply = self.client.ask(&Query::new(&self.repository, asks, self.abilities))?;
            let before = self.abilities;
            let unknown = reply.errors.iter().filter_map(|(error, _)| error.unknown_field());
            unknown.for_each(|field| self.abilities.lacks(field));
            match (&reply.answer.data, reply.errors.first()) {
                _ if self.abilities != before => {}
                (None, Some((error, _))) if error.is_not_found() => return Err(self.repository_gone()),
                (None, Some((_, setback))) => return Err(setback.clone()),
                _ => return Ok(reply),
            }
        }
    }

    fn found<T: DeserializeOwned>(&self, reply: &Reply, index: usize) -> Result<Option<T>, Setback> {
        let part = reply.answer.field::<InRepository<T>>(&alias(index)).map_err(|cause| {
            let cause = self.client.quote(&cause.to_string());
            unreachable(format!(
                "The answer from {} is not what was asked for: {cause}.",
                self.repository.host
            ))
        })?;
        Ok(part.and_then(|part| part.found))
    }

    fn gather(&self, gathered: &mut Gathered, ask: &Ask, reply: &Reply, index: usize) -> Result<(), Setback> {
        let alias = alias(index);
        let errors =
            || reply.errors.iter().filter(|(error, _)| error.path.is_none() || error.is_under(&alias));
        let refused = errors().find(|(error, _)| !error.is_not_found()).map(|(_, setback)| setback);
        let mut fault = errors().find(|(error, _)| !error.is_lasting()).map(|(_, setback)| setback);
        let mut hit = ask.clone();
        match ask {
            // With a hole in the list, a map would seem to have been deleted.
            Ask::List { .. } => {
                match (refused, self.found::<Page<Listed>>(reply, index)?, &mut gathered.list) {
                    (Some(setback), ..) => return Err(setback.clone()),
                    (None, None, _) => return Err(self.repository_gone()),
                    (None, Some(page), _) if page.withheld() > 0 => {
                        return Err(unreachable("GitHub's list of maps came with holes in it.".into()).into());
                    }
                    (None, Some(page), Some(list)) => list.append(page),
                    (None, page, list) => *list = page,
                }
            }
            Ask::Map { number, .. } => {
                let found: Option<MapIssue> = self.found(reply, index)?;
                (hit, fault) = (whole_map(*number), if found.is_some() { fault } else { refused });
                let so_far = gathered.maps.remove(number).flatten().and_then(|map| map.sub_issues);
                let joined = found.map(|mut map| {
                    if let Some((mut pages, page)) = so_far.zip(map.sub_issues.clone()) {
                        pages.append(page);
                        map.sub_issues = Some(pages);
                    }
                    map
                });
                gathered.maps.insert(*number, joined);
            }
            Ask::Child(at) => drop(gathered.lookups.children.insert(at.clone(), self.found(reply, index)?)),
            Ask::Blocker(at) => drop(gathered.lookups.blockers.insert(at.clone(), self.found(reply, index)?)),
            Ask::Comments { .. } => {}
        }
        gathered.faults.extend(fault.map(|setback| (hit, setback.failure.clone())));
        Ok(())
    }

    /// Moves each map that needs nothing more into `drafts`.
    fn still_needed(
        &self,
        gathered: &Gathered,
        drafts: &mut BTreeMap<u64, records::Draft>,
        want: &Want,
    ) -> Vec<Ask> {
        let mut asks = vec![];
        if let Some(list) = &gathered.list {
            asks.extend(list.next().map(|cursor| Ask::List { after: Some(cursor.into()) }));
            let behind = |row: &&Listed| {
                let unchanged = self.memory.get(&row.number).is_some_and(|known| known.row == **row);
                want.catch_up
                    && row.state == IssueState::Open
                    && !unchanged
                    && !gathered.maps.contains_key(&row.number)
            };
            asks.extend(list.seen().filter(behind).map(|row| Ask::Map {
                number: row.number,
                size: page_for(row.sub_issues_summary.total),
                after: None,
            }));
        }
        for (&number, map) in &gathered.maps {
            let Some(map) = map.as_ref().filter(|_| !drafts.contains_key(&number)) else { continue };
            if let Some((page, cursor)) = map.sub_issues.as_ref().and_then(|page| Some((page, page.next()?)))
            {
                let left =
                    map.sub_issues_summary.total.checked_sub(page.seen().count()).filter(|&left| left > 0);
                asks.push(Ask::Map { number, size: left.map_or(PAGE, page_for), after: Some(cursor.into()) });
                continue;
            }
            let draft = records::draft(map, &gathered.lookups);
            let before = asks.len();
            asks.extend(lookups(&draft).filter(|ask| match ask {
                Ask::Child(at) => !gathered.lookups.children.contains_key(at),
                Ask::Blocker(at) => !gathered.lookups.blockers.contains_key(at),
                _ => false,
            }));
            if asks.len() == before {
                drafts.insert(number, draft);
            }
        }
        asks
    }

    fn conclude(
        &mut self,
        gathered: Gathered,
        mut drafts: BTreeMap<u64, records::Draft>,
        want: &Want,
    ) -> Reading {
        let mut seen = HashSet::new();
        let listed = gathered
            .list
            .iter()
            .flat_map(Page::seen)
            .filter(|row| seen.insert(row.number))
            .cloned()
            .collect();
        let mut reading = Reading { listed, maps: HashMap::new(), damaged: HashSet::new(), failures: vec![] };
        for row in &reading.listed {
            let draft = drafts.remove(&row.number);
            let lookups: Vec<Ask> = draft.iter().flat_map(lookups).collect();
            if let Some(fault) =
                [&whole_map(row.number)].into_iter().chain(&lookups).find_map(|ask| gathered.faults.get(ask))
            {
                let message = format!("“{}” could not be read in full. {}", row.title, fault.message);
                reading.failures.push(Failure { message, ..fault.clone() });
                reading.damaged.insert(row.number);
            } else if draft.is_some() {
                self.memory.insert(row.number, Remembered { row: row.clone(), lookups });
            }
            reading.maps.extend(draft.map(|draft| (row.number, Arc::new(model::derive(draft.record)))));
        }
        self.memory.retain(|number, _| seen.contains(number));
        for &number in want.watched.iter().filter(|_| !want.may_be_gone) {
            if !reading.maps.contains_key(&number) && reading.damaged.insert(number) {
                reading.failures.push(Failure::github(
                    FailureKind::MapGone,
                    format!("{} has no map #{number}.", self.repository),
                    "It may have been deleted or transferred, or have lost its wayfinder:map label.",
                ));
            }
        }
        reading
    }

    fn repository_gone(&self) -> Setback {
        let account = self.client.login.as_deref().unwrap_or("this account");
        let message = format!("GitHub has no repository {} that {account} can see.", self.repository);
        let hint =
            format!("Check the remote, and the account with {}.", gh_auth("status", &self.repository.host));
        Failure::github(FailureKind::MapGone, message, hint).into()
    }

    fn endless(&self) -> Setback {
        unreachable(format!("{} still had more after {MOST_PAGES} pages.", self.repository.host)).into()
    }
}

fn lookups(draft: &records::Draft) -> impl Iterator<Item = Ask> {
    draft.children.iter().cloned().map(Ask::Child).chain(draft.blockers.iter().cloned().map(Ask::Blocker))
}

fn batches(mut asks: &[Ask]) -> impl Iterator<Item = &[Ask]> {
    std::iter::from_fn(move || {
        let mut weight = 0;
        let fits = asks.iter().take_while(|ask| {
            weight += ask.weight();
            weight <= HEAVIEST_REQUEST
        });
        asks.split_off(..fits.count()).filter(|batch| !batch.is_empty())
    })
}

//! Gathers the files around a `map.md` into one record.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use super::{
    files::{Files, Known},
    listing::{Candidate, Listing, Place, number},
    ticket::Page,
};
use crate::model::{
    Finding, MapId, MapRecord, Source, Spec, Status, TicketId, TicketRecord,
    reference::{Number, split_path, strip_word},
    vocabulary::{STATUSES, Standing, words},
};

/// What headings put before a title.
const TITLE_PREFIXES: [&str; 5] = ["wayfinder map", "wayfinder", "map", "ticket", "issue"];

pub fn record(folder: &Path, path: &str, listing: Listing, files: &mut Files) -> MapRecord {
    let known = files.get(folder, path);
    let effort = split_path(split_path(path).0).1.trim_start_matches('.');
    let title = title(known.page.as_deref(), None, if effort.is_empty() { "map" } else { effort });
    let mut record = MapRecord::new(MapId(path.to_owned()), title, Source::File(path.to_owned()));
    record.updated = known.updated;
    record.findings = listing.findings;
    record.findings.extend(known.fault.iter().map(|fault| match known.page {
        Some(_) => Finding::on_map(format!("{fault} This is its last good version.")),
        None => Finding::on_map(fault),
    }));
    if let Some(page) = &known.page {
        (record.body, record.closed) = (page.body.clone(), page.declared_finished);
    }

    let mut spec = listing.spec;
    let mut tickets: Vec<(Option<Number>, TicketRecord)> = Vec::new();
    for place in [Place::Tickets, Place::Attachments, Place::BesideMap] {
        if place == Place::BesideMap && !tickets.is_empty() {
            break;
        }
        let here = listing.candidates.iter().filter(|candidate| candidate.place == place).map(|candidate| {
            let known = files.get(folder, &candidate.path);
            (candidate, number(&candidate.name).or_else(|| known.page.as_ref()?.number.clone()), known)
        });
        let here: Vec<_> = here.collect();
        let surest = here
            .iter()
            .filter(|(.., known)| place != Place::Attachments && has_traits(known.page.as_deref()));
        let taken = surest.map(|(_, number, _)| number).chain(tickets.iter().map(|(number, _)| number));
        let taken: HashSet<String> = taken.flatten().map(Number::to_string).collect();
        for (candidate, number, known) in here {
            let page = known.page.as_deref();
            if page.is_some_and(|page| page.labels.spec) {
                spec.get_or_insert_with(|| candidate.path.clone());
            } else if is_ticket(place, page, number.as_ref(), &taken) {
                let ticket = ticket(candidate, &known, number.as_ref(), &mut record.findings);
                tickets.push((number, ticket));
            }
        }
    }
    let order = |number: &Option<Number>| {
        (number.is_none(), number.clone().map(|n| (n.series, n.value, n.suffix.len(), n.suffix)))
    };
    tickets.sort_by_cached_key(|(number, ticket)| (order(number), ticket.source.clone()));
    record.tickets = tickets.into_iter().map(|(_, ticket)| ticket).collect();
    tell_apart(&mut record);
    if known.page.is_none() {
        for ticket in record.tickets.iter_mut().filter(|ticket| ticket.status == Status::Unstated) {
            let file = ticket.source.as_str();
            ticket.status =
                Status::Unknown(format!("{file} has no status, and the map's index could not be read."));
        }
    }
    record.spec = spec.and_then(|path| {
        let known = files.get(folder, &path);
        record.findings.extend(known.fault.map(Finding::on_map));
        record.updated = record.updated.max(known.updated);
        let page = known.page?;
        let title = page.title.clone().unwrap_or_else(|| "Spec".to_owned());
        Some(Spec { title, source: Source::File(path), body: page.body.clone() })
    });
    record
}

/// Whether a file has anything of a ticket but a number. One that could not be read may have.
fn has_traits(page: Option<&Page>) -> bool {
    page.is_none_or(|page| {
        page.labels.kind.is_some()
            || page.status != Status::Unstated
            || page.has_question
            || !page.references.is_empty()
    })
}

/// A number is enough where tickets are kept, unless it is `taken` by a file that is more like a ticket.
fn is_ticket(place: Place, page: Option<&Page>, number: Option<&Number>, taken: &HashSet<String>) -> bool {
    let has_own_number = number.is_some_and(|number| !taken.contains(&number.to_string()));
    let typed = page.is_some_and(|page| page.labels.kind.is_some());
    match place {
        _ if page.is_some_and(|page| page.labels.map && page.has_map_sections) => false,
        Place::Tickets => has_own_number || has_traits(page),
        Place::BesideMap if number.is_some() => has_own_number || has_traits(page),
        Place::BesideMap => typed || page.is_some_and(|page| page.has_question),
        Place::Attachments => has_own_number && typed,
    }
}

fn ticket(
    candidate: &Candidate,
    known: &Known,
    number: Option<&Number>,
    findings: &mut Vec<Finding>,
) -> TicketRecord {
    let Candidate { path, name, .. } = candidate;
    let id = TicketId(number.map_or_else(|| name.clone(), Number::to_string));
    let slug = number.and(Number::opening(name)).map(|(_, slug)| slug).filter(|slug| !words(slug).is_empty());
    let title = title(known.page.as_deref(), number, slug.unwrap_or(name));
    let mut ticket = TicketRecord::new(id, title, Source::File(path.clone()));
    ticket.numbers.extend(number.map(Number::to_string));
    if let Some(page) = &known.page {
        ticket.numbers.extend(page.number.iter().map(Number::to_string));
        ticket.kind = page.labels.kind;
        ticket.platforms.clone_from(&page.labels.platforms);
        ticket.assignees.clone_from(&page.assignees);
        ticket.references.clone_from(&page.references);
        ticket.body = page.body.clone();
        // Some maps move a ticket to `done/` and write no status.
        let shelf = STATUSES.exactly(&words(split_path(split_path(path).0).1));
        ticket.status = match (&page.status, shelf) {
            (Status::Unknown(reason), _) => Status::Unknown(format!("{path} {reason}.")),
            (Status::Unstated, Some(Standing::Finished)) => Status::Closed,
            (Status::Unstated, Some(Standing::OutOfScope)) => Status::OutOfScope,
            (Status::Unstated, Some(Standing::Claimed)) => Status::Claimed,
            (status, _) => status.clone(),
        };
    }
    if let Some(fault) = &known.fault {
        // What was finished stays so, and keeps what it opened up open. Nothing else is offered as work.
        if matches!(ticket.status, Status::Closed | Status::OutOfScope) {
            findings.push(Finding::on_map(format!("{fault} This is its last good version.")));
        } else {
            ticket.status = Status::Unknown(fault.clone());
        }
    }
    (ticket.created, ticket.updated) = (known.created, known.updated);
    ticket.closed = known.updated.filter(|_| !matches!(ticket.status, Status::Open | Status::Claimed));
    ticket
}

/// A heading without the `Map:` or the number that it repeats, else the slug as words.
fn title(page: Option<&Page>, number: Option<&Number>, slug: &str) -> String {
    fn after_joint(text: &str) -> Option<&str> {
        let rest = text.trim_start().strip_prefix([':', '：', '—', '–', '·', '|', '.', ')', ']']);
        rest.or_else(|| text.strip_prefix(" - ")).map(str::trim_start)
    }
    let Some(mut title) = page.and_then(|page| page.title.as_deref()) else {
        let slug = slug.replace(['-', '_'], " ");
        let mut letters = slug.trim_matches([' ', '.']).chars();
        return letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    };
    let whole = title;
    title = TITLE_PREFIXES.iter().find_map(|prefix| after_joint(strip_word(title, prefix)?)).unwrap_or(title);
    if let Some((repeated, rest)) = Number::opening(title.trim_start_matches('['))
        && number.is_some_and(|number| (number.value, &number.suffix) == (repeated.value, &repeated.suffix))
    {
        title = after_joint(rest)
            .or_else(|| {
                rest.strip_prefix([' ', '-']).filter(|_| repeated.marked || !repeated.series.is_empty())
            })
            .unwrap_or(title);
    }
    if title.is_empty() { whole } else { title }.to_owned()
}

/// Tickets that share a number go by their file names, or by their paths if they share those too.
fn tell_apart(record: &mut MapRecord) {
    let counts = |tickets: &[TicketRecord]| {
        let mut counts = HashMap::<TicketId, usize>::new();
        tickets.iter().for_each(|ticket| *counts.entry(ticket.id.clone()).or_default() += 1);
        counts
    };
    let numbers = counts(&record.tickets);
    let mut shared = Vec::new();
    for (at, ticket) in record.tickets.iter_mut().enumerate().filter(|(_, ticket)| numbers[&ticket.id] > 1) {
        let name = TicketId(split_path(ticket.source.as_str()).1.to_owned());
        shared.push((at, std::mem::replace(&mut ticket.id, name)));
    }
    let names = counts(&record.tickets);
    for (at, number) in shared {
        let ticket = &mut record.tickets[at];
        if names[&ticket.id] > 1 {
            ticket.id = TicketId(ticket.source.as_str().to_owned());
        }
        let times =
            if numbers[&number] == 2 { "twice".to_owned() } else { format!("{} times", numbers[&number]) };
        let message = format!("The number {number} is used {times}, and whatever waits on it waits on each.");
        record.findings.push(Finding { ticket: Some(ticket.id.clone()), message });
    }
}

//! Works out states, gists and the phase from a record.

use std::collections::HashSet;

use super::{
    Blocker, Map, MapRecord, Phase, State, Status, Target, Ticket, TicketRecord, Tracker, blockers, body,
    directory::Directory,
    findings,
    outline::{Block, Kind, Outline},
    vocabulary::{BEFORE_REMARKS, Heading},
};

/// What one section of the map says of one ticket.
#[derive(Clone, Default)]
pub(super) struct Entry {
    /// A line opens with a link to it.
    pub linked: bool,
    pub mentioned: bool,
    gist: Option<String>,
}

pub fn derive(record: MapRecord) -> Map {
    let outline = Outline::parse(&record.body);
    let directory = Directory::of(&record);
    let decided = entries(&record, &directory, &outline, Heading::Decisions);
    let ruled_out = entries(&record, &directory, &outline, Heading::OutOfScope);

    let mut from_text = 0;
    let mut tickets = Vec::with_capacity(record.tickets.len());
    for ((ticket, decided), ruled_out) in record.tickets.iter().zip(&decided).zip(&ruled_out) {
        let blockers = blockers_of(ticket, &directory);
        from_text += usize::from(blockers.len() > ticket.blockers.len());
        let state = own_state(ticket, decided, ruled_out);
        let (first, second) =
            if state == State::OutOfScope { (ruled_out, decided) } else { (decided, ruled_out) };
        let gist = first.gist.clone().or_else(|| second.gist.clone()).filter(|_| state.is_finished());
        tickets.push(ticket_of(ticket, state, gist, blockers));
    }

    let stands_for_ticket = |block: &Block| {
        lead(&record, &directory, block).0.iter().any(|&at| tickets[at].state == State::OutOfScope)
    };
    let out_of_scope = body::entries(&outline, Heading::OutOfScope).into_iter();
    let out_of_scope = out_of_scope.filter(|block| !stands_for_ticket(block)).map(Block::line).collect();
    let surveyed = !outline.sections(Heading::Fog).is_empty();
    let destination: Vec<_> = outline.prose(Heading::Destination).map(Block::line).collect();
    let mut map = Map {
        tracker: record.source.tracker(),
        destination: destination.join(" "),
        fog: surveyed.then(|| body::entries(&outline, Heading::Fog).into_iter().map(Block::line).collect()),
        out_of_scope,
        updated: tickets.iter().map(|ticket| ticket.updated).fold(record.updated, Option::max),
        positions: tickets.iter().enumerate().map(|(at, ticket)| (ticket.id.clone(), at)).collect(),
        tickets,
        phase: Phase::Done,
        id: record.id,
        title: record.title,
        source: record.source,
        body: record.body,
        spec: record.spec,
        findings: record.findings,
    };
    block(&mut map);
    if !record.closed {
        map.phase = phase(&map);
    }
    let from_text = if map.tracker == Tracker::GitHub { from_text } else { 0 };
    let found = findings::of(&map, &decided, from_text);
    map.findings.extend(found);
    map
}

/// The tickets that a line opens with, whether by a link, and the rest of the line.
fn lead<'a>(record: &MapRecord, directory: &'a Directory, block: &Block) -> (&'a [usize], bool, String) {
    if let Some((reference, rest)) = blockers::lead(block) {
        let linked = !matches!(reference.target, Target::Number(_)) || reference.written.starts_with('#');
        let found = directory.find(&reference, &record.source);
        // `3 replicas are enough` does not open with ticket 3.
        let is_quantity =
            !linked && !reference.written.starts_with('0') && rest.starts_with(char::is_alphabetic);
        if !found.is_empty() && !is_quantity {
            return (found, linked, rest);
        }
    }
    let line = block.line();
    let rest = BEFORE_REMARKS.iter().find_map(|joint| line.split_once(joint));
    (directory.find_title(&line), false, rest.map(|(_, rest)| rest.to_owned()).unwrap_or_default())
}

fn entries(record: &MapRecord, directory: &Directory, outline: &Outline, heading: Heading) -> Vec<Entry> {
    let mut entries = vec![Entry::default(); record.tickets.len()];
    let sections = outline.sections(heading);
    for block in sections.into_iter().flatten().filter(|block| block.is_prose() || block.level().is_some()) {
        let (found, linked, rest) = lead(record, directory, block);
        let gist = rest.trim_start_matches([' ', '—', '–', '-', ':', '：', '→', ']']);
        for &at in found {
            let entry = &mut entries[at];
            entry.linked |=
                linked && found.len() == 1 && !matches!(block.kind, Kind::Item { checked: Some(false), .. });
            // A bare number or title is too weak a sign to rule a ticket out by.
            entry.mentioned |= linked || heading == Heading::Decisions;
            entry.gist = entry.gist.take().or_else(|| (!gist.is_empty()).then(|| gist.to_owned()));
        }
        for reference in blockers::mentions(block) {
            directory.find(&reference, &record.source).iter().for_each(|&at| entries[at].mentioned = true);
        }
    }
    entries
}

fn blockers_of(ticket: &TicketRecord, directory: &Directory) -> Vec<Blocker> {
    let urls: HashSet<&str> = ticket.blockers.iter().filter_map(url).collect();
    let named = ticket.references.iter().flat_map(|reference| directory.blockers(reference, &ticket.source));
    let named = named.filter(|blocker| url(blocker).is_none_or(|url| !urls.contains(url)));
    let mut seen = HashSet::new();
    let fresh = |blocker: &Blocker| seen.insert(blocker.name().trim_start_matches('#').to_owned());
    ticket.blockers.iter().cloned().chain(named).filter(fresh).collect()
}

fn url(blocker: &Blocker) -> Option<&str> {
    if let Blocker::Outside { url, .. } = blocker { url.as_deref() } else { None }
}

/// A ticket's state if nothing blocks it.
fn own_state(ticket: &TicketRecord, decided: &Entry, ruled_out: &Entry) -> State {
    match ticket.status {
        Status::OutOfScope => State::OutOfScope,
        Status::Closed if ruled_out.mentioned && !decided.mentioned => State::OutOfScope,
        Status::Closed => State::Resolved,
        Status::Unstated if decided.linked => State::Resolved,
        Status::Unstated if ruled_out.linked => State::OutOfScope,
        Status::Unknown(_) => State::Unknown,
        Status::Open | Status::Unstated if ticket.assignees.is_empty() => State::Takeable,
        Status::Open | Status::Unstated | Status::Claimed => State::Claimed,
    }
}

fn ticket_of(record: &TicketRecord, state: State, gist: Option<String>, blockers: Vec<Blocker>) -> Ticket {
    Ticket {
        id: record.id.clone(),
        title: record.title.clone(),
        source: record.source.clone(),
        kind: record.kind,
        state,
        reason: if let Status::Unknown(reason) = &record.status { Some(reason.clone()) } else { None },
        body: record.body.clone(),
        gist,
        assignees: record.assignees.clone(),
        blockers,
        platforms: record.platforms.clone(),
        created: record.created,
        updated: record.updated,
        closed: record.closed,
    }
}

fn block(map: &mut Map) {
    for at in 0..map.tickets.len() {
        let ticket = &map.tickets[at];
        if matches!(ticket.state, State::Claimed | State::Takeable)
            && ticket.blockers.iter().any(|blocker| map.is_unfinished(blocker))
        {
            map.tickets[at].state = State::Blocked;
        }
    }
}

fn phase(map: &Map) -> Phase {
    // What could not be read may well have a type.
    let counts = |ticket: &&Ticket| ticket.kind.is_some() || ticket.state == State::Unknown;
    let mut counted = map.tickets.iter().filter(counts).peekable();
    if counted.peek().is_none() {
        Phase::Unstarted
    } else if counted.any(|ticket| !ticket.state.is_finished()) {
        Phase::Wayfinding
    } else if map.spec.is_some() {
        Phase::Specced
    } else if map.fog.as_ref().is_some_and(|fog| !fog.is_empty()) {
        Phase::Foggy
    } else {
        Phase::SpecReady
    }
}

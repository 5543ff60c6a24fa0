//! What differs between two reads of a map. It says what changed, and never why.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use super::{Map, Phase, Source, State, Ticket, TicketId};
use crate::Platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Removed,
    Resolved,
    RuledOut,
    Reopened,
    Blocked,
    Unblocked,
    Claimed,
    Released,
    Unreadable,
    Edited,
    NextMoved,
    FogChanged { added: usize, cleared: usize },
    SpecAppeared,
    PhaseChanged(Phase),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub kind: ChangeKind,
    pub ticket: Option<TicketId>,
    /// Of the ticket, else of the spec or the map.
    pub title: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            ChangeKind::Created => "Created",
            ChangeKind::Removed => "Removed",
            ChangeKind::Resolved => "Resolved",
            ChangeKind::RuledOut => "Ruled out",
            ChangeKind::Reopened => "Reopened",
            ChangeKind::Blocked => "Blocked",
            ChangeKind::Unblocked => "Unblocked",
            ChangeKind::Claimed => "Claimed",
            ChangeKind::Released => "Released",
            ChangeKind::Unreadable => "No longer understood",
            ChangeKind::Edited if self.ticket.is_none() => "Map edited",
            ChangeKind::Edited => "Edited",
            ChangeKind::NextMoved => "Next",
            ChangeKind::SpecAppeared => "Spec written",
            ChangeKind::PhaseChanged(phase) => return write!(f, "Phase: {}", phase.name()),
            ChangeKind::FogChanged { added: 0, cleared: 0 } => return f.write_str("Fog changed"),
            ChangeKind::FogChanged { added, cleared: 0 } => return write!(f, "Fog: {added} added"),
            ChangeKind::FogChanged { added: 0, cleared } => return write!(f, "Fog: {cleared} cleared"),
            ChangeKind::FogChanged { added, cleared } => {
                return write!(f, "Fog: {added} added, {cleared} cleared");
            }
        };
        write!(f, "{verb}: {}", self.title)
    }
}

pub fn changes(before: &Map, after: &Map) -> Vec<Change> {
    let of =
        |kind, ticket: &Ticket| Change { kind, ticket: Some(ticket.id.clone()), title: ticket.title.clone() };
    let of_map = |kind, title: &str| Change { kind, ticket: None, title: title.to_owned() };
    let mut gone: HashMap<&Source, &Ticket> =
        before.tickets.iter().map(|ticket| (&ticket.source, ticket)).collect();
    let kept: Vec<_> = after.tickets.iter().map(|ticket| gone.remove(&ticket.source)).collect();
    let mut changes = Vec::new();
    for (ticket, old) in after.tickets.iter().zip(kept) {
        // A file that was renamed or moved keeps its number.
        let old = old.or_else(|| gone.remove(&before.ticket(&ticket.id)?.source));
        let kind = old.map_or(Some(ChangeKind::Created), |old| difference(old, ticket));
        changes.extend(kind.map(|kind| of(kind, ticket)));
    }
    let removed = before.tickets.iter().filter(|ticket| gone.contains_key(&ticket.source));
    changes.extend(removed.map(|ticket| of(ChangeKind::Removed, ticket)));

    if before.fog != after.fog {
        let [old, new] = [before, after].map(|map| map.fog.iter().flatten().collect::<HashSet<_>>());
        let kind = ChangeKind::FogChanged {
            added: new.difference(&old).count(),
            cleared: old.difference(&new).count(),
        };
        changes.push(of_map(kind, &after.title));
    }
    if let (None, Some(spec)) = (&before.spec, &after.spec) {
        changes.push(of_map(ChangeKind::SpecAppeared, &spec.title));
    }
    // The map's own text changes with most of the above, and is news only by itself.
    if changes.is_empty()
        && (&before.title, &before.body, &before.spec) != (&after.title, &after.body, &after.spec)
    {
        changes.push(of_map(ChangeKind::Edited, &after.title));
    }
    let [was_next, next] = [before, after].map(|map| map.next(Platform::HERE, &|_| false));
    let moved = |next: &&Ticket| was_next.is_none_or(|was| was.source != next.source && was.id != next.id);
    changes.extend(next.filter(moved).map(|next| of(ChangeKind::NextMoved, next)));
    if before.phase != after.phase {
        changes.push(of_map(ChangeKind::PhaseChanged(after.phase), &after.title));
    }
    changes
}

fn difference(old: &Ticket, new: &Ticket) -> Option<ChangeKind> {
    Some(match (old.state, new.state) {
        (was, is) if was == is => match (old.assignees.is_empty(), new.assignees.is_empty()) {
            (true, false) if !is.is_finished() => ChangeKind::Claimed,
            (false, true) if is == State::Blocked => ChangeKind::Released,
            _ if (&old.title, &old.body, old.kind) != (&new.title, &new.body, new.kind)
                || !old.blockers.iter().map(|b| b.name()).eq(new.blockers.iter().map(|b| b.name()))
                || (&old.assignees, &old.platforms) != (&new.assignees, &new.platforms) =>
            {
                ChangeKind::Edited
            }
            _ => return None,
        },
        (_, State::Resolved) => ChangeKind::Resolved,
        (_, State::OutOfScope) => ChangeKind::RuledOut,
        (_, State::Unknown) => ChangeKind::Unreadable,
        (State::Resolved | State::OutOfScope, _) => ChangeKind::Reopened,
        (_, State::Blocked) => ChangeKind::Blocked,
        (State::Blocked, _) => ChangeKind::Unblocked,
        (_, State::Claimed) => ChangeKind::Claimed,
        (State::Claimed, _) => ChangeKind::Released,
        (State::Unknown | State::Takeable, State::Takeable) => ChangeKind::Edited,
    })
}

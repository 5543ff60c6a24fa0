//! A map as one column, grouped by what can be done about each row.

use super::{Map, State, Ticket};

/// In the order shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SectionKind {
    Now,
    Frontier,
    Blocked,
    NeedsALook,
    Other,
    Fog,
    Resolved,
    OutOfScope,
    Spec,
}

impl SectionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Now => "Now",
            Self::Frontier => "Frontier",
            Self::Blocked => "Blocked",
            Self::NeedsALook => "Needs a look",
            Self::Other => "Other",
            Self::Fog => "Fog",
            Self::Resolved => "Resolved",
            Self::OutOfScope => "Out of scope",
            Self::Spec => "Spec",
        }
    }
}

/// An index into the map's `tickets`, `fog` or `out_of_scope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    Ticket(usize),
    Fog(usize),
    OutOfScope(usize),
    Spec,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub kind: SectionKind,
    pub rows: Vec<Row>,
}

/// The sections that have rows. `held` tells the tickets that a session or run here is working.
pub fn sections(map: &Map, held: &dyn Fn(&Ticket) -> bool) -> Vec<Section> {
    let tickets =
        map.tickets.iter().enumerate().map(|(at, ticket)| (section_of(ticket, held), Row::Ticket(at)));
    let mut rows: Vec<_> = tickets
        .chain((0..map.fog.as_ref().map_or(0, Vec::len)).map(|at| (SectionKind::Fog, Row::Fog(at))))
        .chain((0..map.out_of_scope.len()).map(|at| (SectionKind::OutOfScope, Row::OutOfScope(at))))
        .chain(map.spec.iter().map(|_| (SectionKind::Spec, Row::Spec)))
        .collect();
    rows.sort_by_key(|(kind, _)| *kind);
    rows.chunk_by(|a, b| a.0 == b.0)
        .map(|rows| Section { kind: rows[0].0, rows: rows.iter().map(|(_, row)| *row).collect() })
        .collect()
}

fn section_of(ticket: &Ticket, held: &dyn Fn(&Ticket) -> bool) -> SectionKind {
    match ticket.state {
        State::Resolved => SectionKind::Resolved,
        State::OutOfScope => SectionKind::OutOfScope,
        _ if held(ticket) => SectionKind::Now,
        State::Unknown => SectionKind::NeedsALook,
        _ if ticket.kind.is_none() => SectionKind::Other,
        State::Claimed => SectionKind::Now,
        State::Blocked => SectionKind::Blocked,
        State::Takeable => SectionKind::Frontier,
    }
}

//! Questions that panels, prompts and commands ask of a map.

use jiff::SignedDuration;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use super::{Blocker, Finding, Map, Source, State, Ticket, TicketId};
use crate::Platform;

/// A checkout writes all of a map's files within this, in no meaningful order.
const MOMENT: SignedDuration = SignedDuration::from_secs(2);

impl Ticket {
    pub fn runs_on(&self, platform: Platform) -> bool {
        self.platforms.is_empty() || self.platforms.contains(&platform)
    }

    /// Whether it may be next, or be taken with nobody choosing it.
    pub fn is_ready(&self, platform: Platform) -> bool {
        self.state == State::Takeable
            && self.kind.is_some()
            && self.runs_on(platform)
            && !self.blockers.iter().any(|blocker| matches!(blocker, Blocker::Dangling(_)))
    }
}

impl Map {
    /// A ticket's place in [`Map::tickets`].
    pub fn position(&self, id: &TicketId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn ticket(&self, id: &TicketId) -> Option<&Ticket> {
        self.tickets.get(self.position(id)?)
    }

    pub fn ticket_at(&self, source: &Source) -> Option<&Ticket> {
        self.tickets.iter().find(|ticket| ticket.source == *source)
    }

    /// The first ticket that is ready, and that no session or run here holds.
    pub fn next(&self, platform: Platform, held: &dyn Fn(&Ticket) -> bool) -> Option<&Ticket> {
        self.tickets.iter().find(|ticket| ticket.is_ready(platform) && !held(ticket))
    }

    /// A dangling blocker is not unfinished: it is nothing at all.
    pub fn is_unfinished(&self, blocker: &Blocker) -> bool {
        match blocker {
            Blocker::Ticket(id) => self.ticket(id).is_none_or(|ticket| !ticket.state.is_finished()),
            Blocker::Outside { finished, .. } => !finished,
            Blocker::Dangling(_) => false,
        }
    }

    /// A ticket's unfinished blockers.
    pub fn waits_on<'a>(&self, ticket: &'a Ticket) -> Vec<&'a Blocker> {
        ticket.blockers.iter().filter(|blocker| self.is_unfinished(blocker)).collect()
    }

    /// The tickets that name this one as a blocker.
    pub fn opens_up(&self, id: &TicketId) -> Vec<&Ticket> {
        let names_it = |blocker: &Blocker| matches!(blocker, Blocker::Ticket(named) if named == id);
        self.tickets.iter().filter(|ticket| ticket.blockers.iter().any(names_it)).collect()
    }

    /// The tickets resolved after this one was written, oldest first.
    pub fn decided_since(&self, ticket: &Ticket) -> Vec<&Ticket> {
        let since = |other: &&Ticket| {
            other.state == State::Resolved
                && other.id != ticket.id
                && ticket.created.is_some_and(|created| {
                    other.closed.is_some_and(|closed| closed.duration_since(created) > MOMENT)
                })
        };
        let mut decided: Vec<_> = self.tickets.iter().filter(since).collect();
        decided.sort_by_key(|other| other.closed);
        decided
    }

    pub fn findings_on(&self, id: &TicketId) -> Vec<&Finding> {
        self.findings.iter().filter(|finding| finding.ticket.as_ref() == Some(id)).collect()
    }

    /// How many tickets are resolved, of how many. What was ruled out is not progress.
    pub fn progress(&self) -> (usize, usize) {
        let count = |state| self.tickets.iter().filter(|ticket| ticket.state == state).count();
        (count(State::Resolved), self.tickets.len() - count(State::OutOfScope))
    }

    /// Every (blocker, ticket) pair on the map, as positions.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.tickets.iter().enumerate().flat_map(move |(at, ticket)| {
            ticket.blockers.iter().filter_map(move |blocker| match blocker {
                Blocker::Ticket(id) => Some((self.position(id)?, at)),
                _ => None,
            })
        })
    }

    /// Each group of tickets that wait on one another, as positions in map order.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let graph = DiGraph::<(), (), usize>::from_edges(self.edges());
        let groups = kosaraju_scc(&graph).into_iter();
        let groups = groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
        let mut cycles: Vec<Vec<usize>> =
            groups.map(|group| group.iter().map(|node| node.index()).collect()).collect();
        cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
        cycles.sort_unstable();
        cycles
    }
}

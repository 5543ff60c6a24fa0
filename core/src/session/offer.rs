//! Pure: what can be done with a ticket or a map now, and why not.

use std::path::Path;

use super::{Continuity, Roster, SessionId};
use crate::{
    Platform,
    agent::prompt::Verb,
    model::{Map, Phase, State, Ticket},
};

/// The main action on a ticket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Offer {
    /// A session here is working it.
    Show(SessionId),
    Start,
    Resume,
    /// The claim is not known to be yours, so Resume asks first.
    TakeOver,
    /// Why there is nothing to do.
    Nothing(String),
}

impl Offer {
    /// `you` are the names that the person goes by.
    pub fn of(folder: &Path, map: &Map, ticket: &Ticket, roster: &Roster, you: &[String]) -> Self {
        let session = roster.working(folder, &ticket.source);
        if let Some(session) = session.filter(|session| session.is_live()) {
            return Self::Show(session.record.id);
        }
        let names_you =
            |name: &String| you.iter().any(|you| you.eq_ignore_ascii_case(name.trim_start_matches('@')));
        let yours = ticket.assignees.iter().any(names_you) || roster.has_worked(folder, &ticket.source);
        // Start would replace a conversation that could not be looked up just now.
        let interrupted = session.is_some_and(|session| {
            session.is_interrupted() || session.record.continuity == Continuity::Unknown
        });
        let nothing = |reason: &str| Self::Nothing(reason.to_owned());
        match ticket.state {
            State::Resolved | State::OutOfScope | State::Blocked | State::Takeable if interrupted => {
                Self::Resume
            }
            State::Takeable => Self::Start,
            State::Claimed if yours => Self::Resume,
            State::Claimed => Self::TakeOver,
            State::Resolved => nothing("It is resolved."),
            State::OutOfScope => nothing("It was ruled out of scope."),
            State::Unknown => nothing("Can start once it can be read."),
            State::Blocked => match map.waits_on(ticket).len() {
                1 => nothing("Can start once its blocker is resolved."),
                blockers => Self::Nothing(format!("Can start once its {blockers} blockers are resolved.")),
            },
        }
    }
}

/// The machines that a ticket is bound to, if this is not one of them.
pub fn meant_for_elsewhere(ticket: &Ticket, here: Platform) -> Option<String> {
    let names: Vec<_> = ticket.platforms.iter().map(|platform| platform.name()).collect();
    (!names.is_empty() && !ticket.platforms.contains(&here)).then(|| names.join(" or "))
}

/// Why Survey fog or Compose spec is not offered on a map.
pub fn withheld(verb: Verb, map: &Map) -> Option<&'static str> {
    match (verb, map.phase) {
        (Verb::Survey | Verb::Compose, Phase::Done) => Some("This map is finished."),
        (Verb::Survey | Verb::Compose, Phase::Wayfinding) => Some("Comes once every ticket is resolved."),
        (Verb::Survey | Verb::Compose, Phase::Specced) => Some("This map has its spec."),
        (Verb::Survey, Phase::SpecReady) => Some("No fog is left."),
        (Verb::Compose, Phase::Unstarted) => Some("This map has no tickets yet."),
        _ => None,
    }
}

/// Why a ticket may not be worked after all. `claimed` is the ticket as it was seen, when the person
/// meant to carry on its claim.
pub(crate) fn changed_since(claimed: Option<&Ticket>, now: Option<&Ticket>) -> Option<String> {
    let Some(now) = now else { return Some("This ticket is no longer on the map.".into()) };
    let same_claim =
        claimed.is_some_and(|seen| seen.state == State::Claimed && seen.assignees == now.assignees);
    match now.state {
        State::Takeable => None,
        State::Claimed if same_claim => None,
        State::Claimed if now.assignees.is_empty() => {
            Some("Someone has claimed this ticket meanwhile.".into())
        }
        State::Claimed => Some(format!("{} has claimed this ticket meanwhile.", now.assignees.join(" and "))),
        State::Resolved => Some("This ticket has been resolved meanwhile.".into()),
        State::OutOfScope => Some("This ticket has been ruled out meanwhile.".into()),
        State::Blocked => Some("This ticket is blocked now.".into()),
        State::Unknown => {
            Some(format!("This ticket cannot be read now. {}", now.reason.as_deref().unwrap_or_default()))
        }
    }
}

//! What a person should look at on a map.

use jiff::{SignedDuration, Timestamp};

use super::{Blocker, Finding, Map, State, Ticket, Tracker, derive::Entry};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(3 * 24);
const GITHUB_BODY_LIMIT: usize = 65_536;
/// How many of a cycle's tickets its finding names.
const NAMED: usize = 6;

impl Finding {
    pub fn on_map(message: impl Into<String>) -> Self {
        Self { ticket: None, message: message.into() }
    }

    fn on(ticket: &Ticket, message: impl Into<String>) -> Self {
        Self { ticket: Some(ticket.id.clone()), message: message.into() }
    }
}

/// `from_text` counts the tickets with an edge that their tracker has no native link for.
pub(super) fn of(map: &Map, decided: &[Entry], from_text: usize) -> Vec<Finding> {
    let mut found = cycles(map);
    for (ticket, decided) in map.tickets.iter().zip(decided) {
        let mut say = |message: String| found.push(Finding::on(ticket, message));
        ticket.reason.iter().cloned().for_each(&mut say);
        for blocker in ticket.blockers.iter().filter(|_| !ticket.state.is_finished()) {
            if let Blocker::Dangling(written) = blocker {
                say(format!("Its blocker “{}” names no ticket, so it is never next.", excerpt(written, 60)));
            }
        }
        if ticket.state == State::Resolved && ticket.kind.is_some() && !decided.mentioned {
            say("It is resolved, but missing from Decisions so far.".into());
        }
        if decided.linked && !ticket.state.is_finished() && ticket.state != State::Unknown {
            say("It is listed under Decisions so far, but still open.".into());
        }
        near_limit(map, &ticket.body).into_iter().for_each(say);
    }
    found.extend(near_limit(map, &map.body).map(Finding::on_map));
    if from_text > 0 {
        let tickets = if from_text == 1 { "1 ticket".into() } else { format!("{from_text} tickets") };
        found.push(Finding::on_map(format!(
            "Blockers of {tickets} were read from text, not from GitHub's links."
        )));
    }
    found
}

/// At most so many characters of someone's text.
pub fn excerpt(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn near_limit(map: &Map, body: &str) -> Option<String> {
    let length = (map.tracker == Tracker::GitHub).then(|| body.chars().count())?;
    (length >= GITHUB_BODY_LIMIT / 10 * 9)
        .then(|| format!("Its body has {length} of the {GITHUB_BODY_LIMIT} characters that GitHub allows."))
}

fn cycles(map: &Map) -> Vec<Finding> {
    let mut found = Vec::new();
    for cycle in map.cycles() {
        let mut names: Vec<_> = cycle.iter().take(NAMED).map(|&at| map.tickets[at].id.label()).collect();
        names.extend((cycle.len() > NAMED).then(|| format!("{} more", cycle.len() - NAMED)));
        let message = match names.split_last() {
            Some((last, others @ [_, ..])) => {
                format!("It is in a cycle: {} and {last} wait on each other.", others.join(", "))
            }
            _ => "It is in a cycle: it waits on itself.".to_owned(),
        };
        let unfinished =
            cycle.iter().map(|&at| &map.tickets[at]).filter(|ticket| !ticket.state.is_finished());
        found.extend(unfinished.map(|ticket| Finding::on(ticket, &message)));
    }
    found
}

impl Map {
    /// Claims with no live session here and no activity for three days.
    pub fn stale_claims(&self, now: Timestamp, held: &dyn Fn(&Ticket) -> bool) -> Vec<Finding> {
        let stale = |ticket: &Ticket| {
            let quiet = Some(now.duration_since(ticket.updated?)).filter(|quiet| *quiet >= STALE_AFTER)?;
            let days = quiet.as_hours() / 24;
            Some(Finding::on(ticket, format!("It is claimed, but nothing has happened for {days} days.")))
        };
        let claimed = self.tickets.iter().filter(|ticket| ticket.state == State::Claimed && !held(ticket));
        claimed.filter_map(stale).collect()
    }
}

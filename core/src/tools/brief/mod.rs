//! What an agent needs to know about a map before it works a ticket, in one bounded text.

mod call;

use std::collections::BTreeMap;

pub(super) use call::answer;

use super::{output::USUAL_BYTES, reply::clip};
use crate::model::{
    Blocker, Comment, Map, Source, State, Ticket, body, outline::Outline, vocabulary::Heading,
};

const MOST_BLOCKERS: usize = 20;

struct Part<'a> {
    heading: String,
    text: String,
    /// Where the rest is, if it has to be cut.
    source: &'a Source,
}

/// The tickets whose comments belong in the brief: on GitHub an answer is a comment.
fn discussed<'a>(map: &'a Map, ticket: &'a Ticket) -> impl Iterator<Item = &'a Ticket> {
    let blockers = ticket.blockers.iter().take(MOST_BLOCKERS).filter_map(|blocker| on_map(map, blocker));
    blockers.filter(|blocker| blocker.state.is_finished()).chain([ticket])
}

/// The destination, notes and decisions; then the ticket with its blockers' answers, or else the open tickets.
pub(crate) fn brief<'a>(
    map: &'a Map,
    ticket: Option<&'a Ticket>,
    read_comments: impl FnOnce(Vec<&'a Source>) -> BTreeMap<Source, Vec<Comment>>,
) -> String {
    let discussed = ticket.into_iter().flat_map(|ticket| discussed(map, ticket));
    let comments = &read_comments(discussed.map(|ticket| &ticket.source).collect());
    let outline = Outline::parse(&map.body);
    let section = |heading| body::section(&map.body, &outline, heading).unwrap_or_default().to_owned();
    let or = |text: String, other: &dyn Fn() -> String| if text.is_empty() { other() } else { text };
    let of_map = |heading: &str, text| Part { heading: format!("## {heading}"), text, source: &map.source };
    let listed = |wanted: fn(State) -> bool| {
        let tickets = map.tickets.iter().filter(|ticket| wanted(ticket.state));
        let gist = |ticket: &Ticket| ticket.gist.as_ref().map(|gist| format!(": {gist}")).unwrap_or_default();
        tickets.map(|ticket| format!("- {}{}\n", name(ticket), gist(ticket))).collect::<String>()
    };
    let mut parts = vec![
        of_map("Destination", or(section(Heading::Destination), &|| map.destination.clone())),
        of_map("Notes", section(Heading::Notes)),
        of_map(
            "Decisions so far",
            or(section(Heading::Decisions), &|| listed(|state| state == State::Resolved)),
        ),
        of_map("Out of scope", section(Heading::OutOfScope)),
    ];
    match ticket {
        None => parts.push(of_map("Open tickets", listed(|state| !state.is_finished()))),
        Some(ticket) => {
            let text = format!("{}\n\n{}", ticket.body.trim(), discussion(ticket, comments));
            parts.push(Part { heading: format!("## Ticket {}", name(ticket)), text, source: &ticket.source });
            let (shown, rest) = ticket.blockers.split_at(ticket.blockers.len().min(MOST_BLOCKERS));
            parts.extend(shown.iter().map(|blocker| blocker_part(map, ticket, blocker, comments)));
            parts.push(of_map(
                "Further blockers",
                rest.iter().map(Blocker::name).collect::<Vec<_>>().join(", "),
            ));
        }
    }
    parts.retain(|part| !part.text.trim().is_empty() || part.heading.starts_with("## Ticket"));
    let mut brief = format!("# {} ({})\n", clip(&map.title, 200), clip(map.source.as_str(), 200));
    let above = |part: &Part| format!("\n{}\n\n", clip(&part.heading, 400));
    let below = |part: &Part| format!("[Cut here. The rest is in {}.]\n", clip(part.source.as_str(), 200));
    let frames: usize = parts.iter().map(|part| above(part).len() + below(part).len()).sum();
    let room = (USUAL_BYTES as usize).saturating_sub(brief.len() + frames);
    let share = fair_share(room, parts.iter().map(|part| part.text.trim().len()).collect());
    for part in &parts {
        let text = part.text.trim();
        brief += &format!("{}{}\n", above(part), clip(text, share));
        if text.len() > share {
            brief += &below(part);
        }
    }
    brief
}

fn on_map<'a>(map: &'a Map, blocker: &Blocker) -> Option<&'a Ticket> {
    if let Blocker::Ticket(id) = blocker { map.ticket(id) } else { None }
}

fn name(ticket: &Ticket) -> String {
    let kind = ticket.kind.map(|kind| format!("{}, ", kind.name())).unwrap_or_default();
    let facts = format!("{kind}{}", ticket.state.name()).to_lowercase();
    format!("{} {} ({facts}; {})", ticket.id.label(), clip(&ticket.title, 200), ticket.source.as_str())
}

fn blocker_part<'a>(
    map: &'a Map,
    ticket: &'a Ticket,
    blocker: &Blocker,
    comments: &BTreeMap<Source, Vec<Comment>>,
) -> Part<'a> {
    let Some(other) = on_map(map, blocker) else {
        let text = match blocker {
            Blocker::Outside { finished: true, .. } => "Finished, outside this map.",
            Blocker::Outside { finished: false, .. } => "Not finished, outside this map.",
            _ => "This names no ticket.",
        };
        return Part {
            heading: format!("## Blocker {}", blocker.name()),
            text: text.into(),
            source: &ticket.source,
        };
    };
    let text = if other.state.is_finished() {
        let written = body::answer(&other.body).or(other.gist.as_deref()).unwrap_or_default();
        format!("{written}\n\n{}", discussion(other, comments))
    } else {
        "Not answered yet.".to_owned()
    };
    let text =
        if text.trim().is_empty() { "Finished, with no answer written down.".to_owned() } else { text };
    Part { heading: format!("## Blocker {}", name(other)), text, source: &other.source }
}

/// Newest first, since the end is what gets cut and the last word is the answer.
fn discussion(ticket: &Ticket, comments: &BTreeMap<Source, Vec<Comment>>) -> String {
    let said = |comment: &Comment| {
        let author = comment.author.as_deref().unwrap_or("someone");
        format!("Comment by {author}, {}:\n{}\n\n", comment.created.strftime("%Y-%m-%d"), comment.body.trim())
    };
    match comments.get(&ticket.source) {
        Some(comments) => comments.iter().rev().map(said).collect(),
        None if matches!(ticket.source, Source::Issue { .. }) => {
            format!("Any comments on it are not shown here. Read them at {}.", ticket.source.as_str())
        }
        None => String::new(),
    }
}

/// The most that any one part may take: short parts leave what they do not need to the long ones.
fn fair_share(room: usize, mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut left = room;
    for (index, length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - index);
        if *length > share {
            return share;
        }
        left -= length;
    }
    room
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_parts_share_what_short_ones_leave() {
        assert_eq!(fair_share(20_000, vec![10, 19_990]), 20_000);
        assert_eq!(fair_share(20_000, vec![90_000, 2_000, 50_000]), 9_000);
    }
}

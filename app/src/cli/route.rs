//! `perseverance route`: a fresh read of a folder's maps.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use jiff::Timestamp;
use perseverance_core::{
    Home, Platform, Result, Wake,
    env::Harvests,
    model::{
        Blocker, Finding, Map, MapId, Source, State, Ticket, TicketId,
        route::{Row, SectionKind, sections},
    },
    tracker::{FailureKind, Snapshot, read_once},
};
use serde_json::{Value, json};

use super::Output;

/// The most characters of a gist, a line of fog or a destination in the text form.
const LONGEST: usize = 160;

#[derive(Args)]
pub struct Arguments {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Only this map: its issue number, or the path of its file from the folder
    #[arg(long, value_name = "ID")]
    map: Option<String>,
}

pub fn run(Arguments { folder, map }: Arguments, output: Output) -> Result<ExitCode> {
    let only = map.map(|id| {
        MapId(id.trim().replace('\\', "/").trim_start_matches("./").trim_start_matches('#').into())
    });
    let folder = super::known_as(folder);
    let store = super::open_store(&Home::locate()?)?;
    let snapshot = read_once(&folder, &store, &Harvests::new(Wake::nobody()), only.as_ref())?;
    let maps: Vec<_> = snapshot.maps.iter().map(|map| map_json(map)).collect();
    output.print(&json!({ "maps": maps, "failures": snapshot.failures }), || text(&snapshot));
    Ok(ExitCode::from(u8::from(!snapshot.failures.is_empty())))
}

fn next(map: &Map) -> Option<&Ticket> {
    map.next(Platform::HERE, &|_| false)
}

fn findings(map: &Map) -> Vec<Finding> {
    [map.findings.clone(), map.stale_claims(Timestamp::now(), &|_| false)].concat()
}

fn file_and_url(source: &Source) -> (Option<&str>, Option<&str>) {
    match source {
        Source::File(path) => (Some(path), None),
        Source::Issue { url, .. } => (None, Some(url)),
    }
}

fn map_json(map: &Map) -> Value {
    let spec = map.spec.as_ref().map(|spec| {
        let (file, url) = file_and_url(&spec.source);
        json!({ "title": spec.title, "file": file, "url": url })
    });
    let mut document = json!({
        "id": map.id,
        "tracker": map.tracker,
        "title": map.title,
        "url": file_and_url(&map.source).1,
        "destination": map.destination,
        "phase": map.phase,
        "next": next(map).map(|ticket| &ticket.id),
        "fog": map.fog,
        "out_of_scope": map.out_of_scope,
        "spec": spec,
        "findings": findings(map),
    });
    document["tickets"] = map.tickets.iter().map(|ticket| ticket_json(map, ticket)).collect();
    document
}

fn ticket_json(map: &Map, ticket: &Ticket) -> Value {
    let (file, url) = file_and_url(&ticket.source);
    let (dangling, known): (Vec<_>, Vec<_>) =
        ticket.blockers.iter().partition(|b| matches!(b, Blocker::Dangling(_)));
    let names = |blockers: Vec<&Blocker>| blockers.into_iter().map(Blocker::name).collect::<Value>();
    json!({
        "id": ticket.id,
        "title": ticket.title,
        "file": file,
        "url": url,
        "type": ticket.kind,
        "state": ticket.state,
        "reason": ticket.reason,
        "assignees": ticket.assignees,
        "platforms": ticket.platforms,
        "waits_on": names(map.waits_on(ticket)),
        "blockers": names(known),
        "dangling": names(dangling),
        "gist": ticket.gist,
    })
}

fn text(snapshot: &Snapshot) -> String {
    let mut parts: Vec<_> = snapshot.maps.iter().map(|map| map_text(map)).collect();
    // After a failed read there may well be maps.
    if parts.is_empty() && snapshot.failures.iter().all(|failure| failure.kind == FailureKind::Unbound) {
        parts.push("No maps were found. A Markdown map is kept in .scratch/NAME/map.md.".to_owned());
    }
    let failures = snapshot.failures.iter().map(|failure| perseverance_core::Error::from(failure.clone()));
    parts.extend(failures.map(|failure| failure.to_string()));
    parts.join("\n\n")
}

fn map_text(map: &Map) -> String {
    let (resolved, all) = map.progress();
    let mut lines = vec![
        map.title.clone(),
        format!("{} · {resolved} of {all} resolved · {}", map.phase.name(), map.source.as_str()),
    ];
    lines.extend((!map.destination.is_empty()).then(|| cut(&map.destination)));
    let next = next(map).map(|ticket| &ticket.id);
    let width =
        map.tickets.iter().map(|ticket| ticket.id.label().len()).filter(|&len| len <= 8).max().unwrap_or(0);
    for section in sections(map, &|_| false) {
        lines.push(format!("\n{} ({})", section.kind.name(), section.rows.len()));
        lines.extend(section.rows.iter().map(|row| match *row {
            Row::Ticket(at) => ticket_text(map, &map.tickets[at], section.kind, next, width),
            Row::Fog(at) => {
                format!("  - {}", map.fog.iter().flatten().nth(at).map_or_else(String::new, |fog| cut(fog)))
            }
            Row::OutOfScope(at) => format!("  - {}", cut(&map.out_of_scope[at])),
            Row::Spec => {
                map.spec.iter().map(|spec| format!("  {}  ({})", spec.title, spec.source.as_str())).collect()
            }
        }));
    }
    let findings = findings(map);
    lines.extend((!findings.is_empty()).then(|| format!("\nFindings ({})", findings.len())));
    lines.extend(findings.iter().map(|Finding { ticket, message }| match ticket {
        Some(id) => format!("  {:width$}  {message}", id.label()),
        None => format!("  {message}"),
    }));
    lines.join("\n")
}

fn ticket_text(
    map: &Map,
    ticket: &Ticket,
    section: SectionKind,
    next: Option<&TicketId>,
    width: usize,
) -> String {
    let mut facts: Vec<String> = ticket.kind.iter().map(|kind| kind.name().to_lowercase()).collect();
    let is_next = next == Some(&ticket.id);
    facts.extend(is_next.then(|| "next".to_owned()));
    if !ticket.state.is_finished() {
        facts.extend(ticket.platforms.iter().map(|platform| format!("on {}", platform.name())));
        if !ticket.assignees.is_empty() {
            facts.push(format!("claimed by {}", ticket.assignees.join(", ")));
        } else if section == SectionKind::Other && ticket.state != State::Blocked {
            facts.push(ticket.state.name().to_lowercase());
        }
        let waits: Vec<_> =
            map.waits_on(ticket).iter().map(|on| TicketId(on.name().to_owned()).label()).collect();
        facts.extend((!waits.is_empty()).then(|| format!("blocked by {}", waits.join(", "))));
    }
    let facts = if facts.is_empty() { String::new() } else { format!("  ({})", facts.join(" · ")) };
    let gist =
        ticket.gist.as_ref().map(|gist| format!("\n  {:width$}  {}", "", cut(gist))).unwrap_or_default();
    format!("{} {:width$}  {}{facts}{gist}", if is_next { '>' } else { ' ' }, ticket.id.label(), ticket.title)
}

fn cut(text: &str) -> String {
    perseverance_core::model::excerpt(text, LONGEST)
}

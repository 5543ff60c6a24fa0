//! The Ticket tab: whatever is selected on the map, in full.

use eframe::egui::{Sense, Ui};
use perseverance_core::{
    agent::{Agent, prompt::Verb},
    model::{Blocker, Finding, Map, Source, State, Ticket, TicketId},
    tracker::Comments,
};

use super::{Frame, markdown};
use crate::window::{
    commands::{Action, Command, verbs},
    loops::offers,
    standing::{Standing, company, type_name},
    theme::{Face, Theme},
    view::Item,
    widgets::{Button, Line, Mark, Row, ago, heading, label, menu, menu_item, notice, page, prose},
};

/// A list shows this many rows, and counts the rest.
const LISTED: usize = 40;

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let selection = frame.view.selection.clone();
    page(ui, (frame.view.map.clone(), &selection), |ui| {
        let Some(map) = scene.map(frame.view.map.as_ref()) else {
            prose(ui, "The selected ticket is shown here.", Face::Body, theme.muted);
            return;
        };
        match (&selection, frame.view.ticket(map), &map.spec) {
            (_, Some(selected), _) => ticket(ui, frame, map, selected),
            (Some(Item::Ticket(_)), None, _) => {
                _ = prose(ui, "That ticket is no longer on the map.", Face::Body, theme.muted)
            }
            (Some(Item::Spec), _, Some(spec)) => {
                title(ui, &spec.title, Mark::Spec, &["Spec", &map.title]);
                ui.horizontal_wrapped(|ui| {
                    way_out(ui, frame, &spec.source);
                    frame.button(
                        ui,
                        Button::new("Copy as Markdown"),
                        Command::Copy(format!("# {}\n\n{}", spec.title, spec.body.trim())),
                    );
                });
                markdown::show(ui, frame, &spec.body, &spec.source);
            }
            (Some(Item::Fog(text)), ..) => {
                title(ui, text, Mark::Fog, &["Fog", "in scope, but too vague to be a ticket yet"]);
                let reason = ui
                    .horizontal(|ui| frame.action(ui, Button::primary(Verb::Survey.name()), Action::Survey))
                    .inner;
                reasons(ui, reason);
            }
            (Some(Item::OutOfScope(text)), ..) => title(ui, text, Mark::OutOfScope, &["Out of scope"]),
            _ => whole_map(ui, frame, map),
        }
    });
}

fn title(ui: &mut Ui, text: &str, mark: Mark, facts: &[&str]) {
    let theme = Theme::of(ui.ctx());
    label(ui, text, Face::Title, theme.text);
    ui.horizontal_top(|ui| {
        mark.show(ui);
        facts.iter().fold(Line::default(), |line, fact| line.fact(fact, theme.muted, theme)).show(ui, 3);
    });
    ui.add_space(4.0);
}

fn reasons(ui: &mut Ui, reasons: impl IntoIterator<Item = String>) {
    for reason in reasons {
        prose(ui, &reason, Face::Small, Theme::of(ui.ctx()).muted);
    }
}

fn way_out(ui: &mut Ui, frame: &mut Frame, source: &Source) {
    match (source, frame.scene.folder()) {
        (Source::Issue { url, .. }, _) => {
            frame.button(ui, Button::new("Open on GitHub"), Command::Follow(url.clone(), None))
        }
        (Source::File(path), Some(folder)) => {
            frame.button(ui, Button::new("Show in folder"), Command::Reveal(folder.join(path)))
        }
        (Source::File(_), None) => {}
    }
}

/// Which agent the next press starts. With only one there is nothing to choose.
pub fn agent_choice(ui: &mut Ui, frame: &mut Frame) {
    let scene = frame.scene;
    let Some(agents) =
        scene.open.as_ref().and_then(|open| open.agents.as_ref()).filter(|agents| agents.len() > 1)
    else {
        return;
    };
    let chosen = frame.view.agent.clone().or_else(|| scene.default_agent().cloned());
    menu(
        ui,
        &format!("with {}", chosen.as_ref().map_or("an agent", Agent::name)),
        "Agent for the next press",
        |ui| {
            for agent in agents {
                let note = (scene.default_agent() == Some(agent)).then_some("default");
                if menu_item(ui, agent.name(), note, chosen.as_ref() == Some(agent)) {
                    frame.view.agent = Some(agent.clone());
                }
            }
        },
    );
}

fn findings<'a>(ui: &mut Ui, map: &Map, findings: impl Iterator<Item = &'a Finding>, name_tickets: bool) {
    for finding in findings.take(LISTED) {
        let ticket = finding.ticket.as_ref().filter(|_| name_tickets).and_then(|id| map.ticket(id));
        notice(ui, Mark::Unknown, &finding.message, ticket.map(|ticket| ticket.title.as_str()), |_| {});
    }
}

fn whole_map(ui: &mut Ui, frame: &mut Frame, map: &Map) {
    let scene = frame.scene;
    let fog = if map.fog.is_none() { "fog not surveyed" } else { map.tracker.name() };
    title(ui, &map.title, Mark::Spec, &["Map", map.phase.name(), fog]);
    let verbs =
        [(Verb::Survey, Action::Survey), (Verb::Compose, Action::Compose), (Verb::Ask, Action::AskMap)];
    let mut withheld = Vec::new();
    ui.horizontal_wrapped(|ui| {
        for (verb, action) in verbs {
            let main = verbs::verb_for_phase(map) == Some(verb);
            let reason = frame.action(
                ui,
                if main { Button::primary(verb.name()) } else { Button::new(verb.name()) },
                action,
            );
            withheld.extend(reason.map(|reason| format!("{}: {reason}", verb.name())));
        }
        agent_choice(ui, frame);
        way_out(ui, frame, &map.source);
    });
    reasons(ui, withheld);
    let stale = map.stale_claims(scene.now, &|ticket| scene.holds(ticket));
    findings(ui, map, map.findings.iter().chain(&stale), true);
    markdown::show(ui, frame, &map.body, &map.source);
}

fn ticket(ui: &mut Ui, frame: &mut Frame, map: &Map, ticket: &Ticket) {
    let scene = frame.scene;
    let standing = Standing::of_ticket(scene, ticket);
    let mut facts = vec![standing.word.clone(), type_name(ticket).into()];
    facts.extend(company(ticket).map(str::to_owned));
    facts.push(ticket.id.label());
    let is_claimed = ticket.state == State::Claimed || !ticket.assignees.is_empty();
    match ticket.closed.filter(|_| ticket.state.is_finished()) {
        Some(closed) => facts.push(ago(ui, closed, scene.now)),
        None if ticket.state.is_finished() => {}
        None if is_claimed => {
            facts.extend(
                (!ticket.assignees.is_empty()).then(|| format!("claimed by {}", ticket.assignees.join(", "))),
            );
            facts.extend(ticket.updated.map(|then| format!("last active {}", ago(ui, then, scene.now))));
        }
        None => facts.push("unclaimed".into()),
    }
    title(ui, &ticket.title, standing.mark, &facts.iter().map(String::as_str).collect::<Vec<_>>());

    let main = verbs::on_ticket(scene, frame.view, map, ticket);
    let mut withheld = None;
    ui.horizontal_wrapped(|ui| {
        match main {
            Ok(step) => frame.button(ui, Button::primary(&step.label), step.command),
            Err(_) if ticket.state.is_finished() => {}
            Err(reason) => withheld = frame.offer(ui, Button::primary("Start"), Err(reason)),
        }
        if let Ok(unattended) = offers::on_ticket(scene, map, ticket) {
            frame.button(ui, Button::new("Run unattended"), unattended);
        }
        frame.action(ui, Button::new("Ask"), Action::AskTicket);
        agent_choice(ui, frame);
        way_out(ui, frame, &ticket.source);
    });
    reasons(ui, withheld);
    if let Some(reason) = &ticket.reason {
        let hint =
            matches!(ticket.source, Source::File(_)).then_some("Mend it, and it is read again by itself.");
        notice(ui, Mark::Unknown, reason, hint, |_| {});
    }
    let stale = map.stale_claims(scene.now, &|other| other.id != ticket.id || scene.holds(other));
    let own = map
        .findings_on(&ticket.id)
        .into_iter()
        .filter(|finding| Some(&finding.message) != ticket.reason.as_ref());
    findings(ui, map, own.chain(&stale), false);
    markdown::show(ui, frame, &ticket.body, &ticket.source);

    let (waiting, cleared): (Vec<_>, Vec<_>) = ticket
        .blockers
        .iter()
        .partition(|blocker| map.is_unfinished(blocker) || matches!(blocker, Blocker::Dangling(_)));
    for (name, blockers) in [("Waits on", waiting), ("Builds on", cleared)] {
        list(ui, name, &blockers, |ui, each| blocker(ui, frame, map, each));
    }
    list(ui, "Opens up", &map.opens_up(&ticket.id), |ui, other| related(ui, frame, other));
    if !ticket.state.is_finished() {
        list(ui, "Decided since this was written", &map.decided_since(ticket), |ui, other| {
            related(ui, frame, other)
        });
    }
    comments(ui, frame, ticket);
}

fn list<T>(ui: &mut Ui, name: &str, items: &[T], mut row: impl FnMut(&mut Ui, &T)) {
    if items.is_empty() {
        return;
    }
    ui.add_space(10.0);
    heading(ui, name, Some(items.len()));
    ui.push_id(name, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        items.iter().take(LISTED).for_each(|item| row(ui, item));
    });
    if items.len() > LISTED {
        prose(ui, &format!("and {} more", items.len() - LISTED), Face::Small, Theme::of(ui.ctx()).muted);
    }
}

fn related(ui: &mut Ui, frame: &mut Frame, ticket: &Ticket) {
    let theme = Theme::of(ui.ctx());
    let standing = Standing::of_ticket(frame.scene, ticket);
    let row = Row {
        mark: Some(standing.mark),
        detail: ticket.gist.as_ref().map(|gist| Line::new(gist, Face::Small, theme.muted)),
        trailing: Some(Line::new(
            &format!("{} · {}", standing.word, ticket.id.label()),
            Face::Small,
            theme.muted,
        )),
        ..Row::new(Line::new(&ticket.title, Face::Body, theme.text))
    };
    if row.show(ui).clicked() {
        frame.send(Command::Select(Item::Ticket(ticket.source.clone())));
    }
}

fn blocker(ui: &mut Ui, frame: &mut Frame, map: &Map, blocker: &Blocker) {
    let theme = Theme::of(ui.ctx());
    let (mark, title, note, url) = match blocker {
        Blocker::Ticket(id) => {
            return map.ticket(id).into_iter().for_each(|ticket| related(ui, frame, ticket));
        }
        Blocker::Dangling(text) => (Mark::Unknown, text, "Names no ticket".to_owned(), None),
        Blocker::Outside { name, title, url, finished } => {
            let (mark, word) = if *finished { (Mark::Resolved, "Closed") } else { (Mark::Takeable, "Open") };
            (
                mark,
                title.as_ref().unwrap_or(name),
                match title {
                    Some(_) => format!("{word} · {} · no row on this map", TicketId(name.clone()).label()),
                    None => format!("{word} · no row on this map"),
                },
                url.as_ref(),
            )
        }
    };
    let detail = Some(Line::new(&note, Face::Small, theme.muted));
    let row = Row { mark: Some(mark), detail, ..Row::new(Line::new(title, Face::Body, theme.text)) };
    let sense = if url.is_some() { Sense::click() } else { Sense::hover() };
    if row.show_sized(ui, Row::TALL, sense).clicked() {
        frame.commands.extend(url.map(|url| Command::Follow(url.clone(), None)));
    }
}

/// A Markdown ticket's comments are part of its body, and an issue that could not be read has no number.
fn comments(ui: &mut Ui, frame: &mut Frame, ticket: &Ticket) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let (Source::Issue { number: 1.., .. }, Some(open)) = (&ticket.source, &scene.open) else { return };
    ui.add_space(10.0);
    let comments = open.snapshot.comments.get(&ticket.source);
    let count = if let Some(Comments::Read(comments)) = comments { comments.len() } else { 0 };
    heading(ui, "Comments", (count > 0).then_some(count));
    match comments {
        Some(Comments::Read(_)) if count == 0 => _ = prose(ui, "None yet.", Face::Body, theme.muted),
        None | Some(Comments::Reading) => _ = prose(ui, "Reading…", Face::Body, theme.muted),
        Some(Comments::Failed(failure)) => {
            notice(ui, Mark::Unknown, &failure.message, failure.hint.as_deref(), |_| {})
        }
        Some(Comments::Read(comments)) => {
            for comment in comments.iter() {
                ui.add_space(4.0);
                let author = Line::new(
                    comment.author.as_deref().unwrap_or("A deleted account"),
                    Face::Control,
                    theme.text,
                );
                author.fact(&ago(ui, comment.created, scene.now), theme.muted, theme).show(ui, 1);
                markdown::show(ui, frame, &comment.body, &ticket.source);
            }
        }
    }
}

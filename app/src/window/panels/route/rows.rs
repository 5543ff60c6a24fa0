//! What each row of the Route says and offers.

use eframe::egui::{Align, Id, Layout, Rect, Sense, Ui, UiBuilder, vec2};
use perseverance_core::{
    model::{Blocker, Map, Phase, State, Ticket, route},
    session::offer::{Offer, meant_for_elsewhere},
};

use super::{Entry, Frame, text};
use crate::window::{
    commands::{Action, Command, verbs},
    scene::Scene,
    standing::{Standing, company, type_name},
    theme::{Face, Theme},
    widgets::{Button, Line, Mark, Row, count, heading, span},
};

#[derive(Clone, Copy)]
pub struct Emphasis<'a> {
    pub selected: bool,
    pub next: Option<&'a Ticket>,
    pub has_keys: bool,
}

pub(super) fn draw(ui: &mut Ui, frame: &mut Frame, map: &Map, entry: Entry, rect: Rect, emphasis: Emphasis) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let within = |ui: &mut Ui, rect: Rect, layout| {
        ui.new_child(
            UiBuilder::new()
                .id_salt(entry.item(map))
                .max_rect(rect.shrink2(vec2(Row::PADDING, 0.0)))
                .layout(layout),
        )
    };
    let plain =
        |mark, row| Row { mark: Some(mark), ..Row::new(Line::new(text(map, row), Face::Body, theme.muted)) };
    let tall = |mark, title: &str, detail: &str| {
        let detail = Some(Line::new(detail, Face::Small, theme.muted));
        Row { mark: Some(mark), detail, ..Row::new(Line::new(title, Face::Strong, theme.text)) }
    };
    let (row, button) = match entry {
        Entry::Heading(kind, count) => {
            let line = rect.with_min_y(rect.top() + 15.0).shrink2(vec2(Row::PADDING, 0.0));
            heading(
                &mut ui.new_child(UiBuilder::new().id_salt(kind).max_rect(line)),
                kind.name(),
                Some(count),
            );
            return;
        }
        Entry::Step => {
            let fog = count(map.fog.as_ref().map_or(0, Vec::len), "item");
            let row = match map.phase {
                Phase::Unstarted => tall(Mark::Fog, "No tickets yet", "Survey the map for its first"),
                Phase::Foggy => tall(Mark::Fog, "Only fog is left", &format!("{fog} to settle or rule out")),
                _ => tall(Mark::Resolved, "All decided", "Ready for its spec"),
            };
            let step = verbs::verb_for_phase(map).and_then(|verb| {
                let command = verbs::on_shown_map(scene, frame.view, verb).ok()?;
                Some(verbs::Step { label: verb.name().into(), command })
            });
            (row, step)
        }
        Entry::Row(row @ route::Row::Fog(_)) => (plain(Mark::Fog, row), None),
        Entry::Row(row @ route::Row::OutOfScope(_)) => (plain(Mark::OutOfScope, row), None),
        Entry::Row(row @ route::Row::Spec) => (
            tall(Mark::Spec, text(map, row), map.spec.as_ref().map_or("", |spec| spec.source.as_str())),
            None,
        ),
        Entry::Row(route::Row::Ticket(at)) => {
            let ticket = &map.tickets[at];
            let is_next = emphasis.next.is_some_and(|next| next.id == ticket.id);
            let offered =
                (is_next || emphasis.selected).then(|| verbs::on_ticket(scene, frame.view, map, ticket).ok());
            (ticket_row(ui, scene, map, ticket, is_next), offered.flatten())
        }
    };
    // What is under way is not offered again.
    let button = button.filter(|step| !matches!(step.command, Command::Show(_)));
    let Some(item) = entry.item(map) else { return };
    let width =
        |step: &verbs::Step| Line::new(&step.label, Face::Control, theme.text).fit(ui, 200.0).size().x + 34.0;
    let row = Row {
        wraps: rect.height() > entry.height() + 1.0,
        selected: emphasis.selected,
        reserve: button.as_ref().map_or(0.0, width),
        ..row
    };
    let response = row.show_at(ui, rect, Id::unique(("route", &item)), Sense::CLICK);
    if emphasis.selected && emphasis.has_keys {
        let bar = Rect::from_min_size(rect.min + vec2(0.0, 7.0), vec2(2.0, rect.height() - 14.0));
        ui.painter().rect_filled(bar, 1, theme.accent);
    }
    if response.clicked() {
        frame.send(Command::Select(item.clone()));
    }
    if response.double_clicked() && emphasis.selected {
        frame.send(Command::Act(Action::Main));
    }
    if let Some(step) = button {
        // One row at a time has the filled button: the selected one if it has a button, else the next.
        let startable =
            |ticket| matches!(scene.offer(map, ticket), Offer::Start | Offer::Resume | Offer::TakeOver);
        let main = emphasis.selected || !frame.view.ticket(map).is_some_and(startable);
        let button = if main { Button::primary(&step.label) } else { Button::new(&step.label) };
        let name = format!("{} from the Route", step.label);
        if button.named(&name).clicked(&mut within(ui, rect, Layout::right_to_left(Align::Center))) {
            frame.send(Command::Select(item));
            frame.send(step.command);
        }
    }
}

fn ticket_row(ui: &Ui, scene: &Scene, map: &Map, ticket: &Ticket, is_next: bool) -> Row {
    let theme = Theme::of(ui.ctx());
    let standing = Standing::of_ticket(scene, ticket);
    let state = || Line::default().fact(&standing.word, standing.colour(theme), theme);
    let mut facts: Vec<String> = vec![type_name(ticket).into()];
    let mut detail = match ticket.state {
        State::Resolved | State::OutOfScope => {
            facts = vec![ticket.gist.clone().unwrap_or_else(|| standing.word.clone())];
            Line::default()
        }
        _ if scene.run_on(ticket).is_some() => {
            facts = vec!["unattended".into(), "not claimed on the tracker".into()];
            state()
        }
        _ if scene.holds(ticket) => {
            let record = scene.session_on(ticket).map(|session| &session.record);
            facts
                .extend(record.and_then(|record| record.agent.as_ref()).map(|agent| agent.name().to_owned()));
            let running = record.filter(|record| scene.now.duration_since(record.started).as_mins() > 0);
            facts.extend(running.map(|record| span(ui, record.started, scene.now)));
            ui.ctx().request_repaint_after_secs(60.0);
            state()
        }
        State::Unknown => {
            facts = Vec::from_iter(ticket.reason.clone());
            Line::default()
        }
        State::Claimed => {
            facts.extend(ticket.assignees.iter().cloned());
            state()
        }
        State::Blocked => {
            let waits = map.waits_on(ticket);
            let outside = waits.iter().filter(|blocker| matches!(blocker, Blocker::Outside { .. })).count();
            facts.push(format!("blocked by {}", waits.len()));
            facts.extend((outside > 0).then(|| format!("{outside} with no row here")));
            Line::default()
        }
        State::Takeable => {
            let machines =
                meant_for_elsewhere(ticket, scene.platform).map(|machines| format!("needs {machines}"));
            facts.extend(machines.or(company(ticket).map(str::to_owned)));
            if is_next { Line::default().fact("Next", theme.accent, theme) } else { Line::default() }
        }
    };
    detail = facts.iter().fold(detail, |line, fact| line.fact(fact, theme.muted, theme));
    let dangling = ticket.blockers.iter().find(|blocker| matches!(blocker, Blocker::Dangling(_)));
    if let Some(blocker) = dangling.filter(|_| !ticket.state.is_finished()) {
        detail = detail.fact(&format!("“{}” names no ticket", blocker.name()), theme.attention, theme);
    }
    Row {
        mark: Some(standing.mark),
        detail: Some(detail),
        trailing: Some(Line::new(&ticket.id.label(), Face::Small, theme.muted)),
        ..Row::new(Line::new(&ticket.title, Face::Strong, theme.text))
    }
}

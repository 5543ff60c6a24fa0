//! Draws the cards, with as much on each as can be read at this zoom.

use eframe::egui::{FontId, Id, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use perseverance_core::model::{Blocker, Map, Ticket, layout::Edge};

use super::{
    Asked, Shown,
    camera::{Camera, READABLE},
    plan::Plan,
};
use crate::window::{
    standing::Standing,
    theme::{Face, Theme},
    widgets::{Line, Mark, label},
};

/// The least zoom that shows a title, and that shows a mark and a number.
const TITLED: f32 = 0.42;
const NUMBERED: f32 = 0.2;
const SMALLEST_TEXT: f32 = 9.5;

pub struct Deck<'a> {
    pub shown: &'a Shown<'a>,
    pub map: &'a Map,
    pub plan: &'a Plan,
    pub chain: &'a [&'a Edge],
    pub selected: Option<usize>,
    pub next: Option<usize>,
}

pub fn show(ui: &Ui, camera: &Camera, deck: &Deck) -> Option<Asked> {
    let (theme, zoom) = (Theme::of(ui.ctx()), camera.zoom);
    let (to_screen, in_sight) = (camera.to_screen(), camera.in_sight());
    let mut in_chain = vec![false; deck.map.tickets.len()];
    deck.chain.iter().for_each(|edge| (in_chain[edge.blocker], in_chain[edge.ticket]) = (true, true));
    let mut asked = None;
    for (at, ticket) in
        deck.map.tickets.iter().enumerate().filter(|(at, _)| in_sight.intersects(deck.plan.card(*at)))
    {
        let rect = to_screen * deck.plan.card(at);
        let (standing, selected) = ((deck.shown.standing)(ticket), deck.selected == Some(at));
        let facts = || facts(deck, at, &standing, theme);
        let mut response = ui.interact(rect, Id::unique(("graph", &ticket.source)), Sense::CLICK);
        response.widget_info(|| {
            WidgetInfo::selected(
                Role::Button,
                true,
                selected,
                format!("{}, {}", ticket.title, facts().text()),
            )
        });
        if zoom < READABLE {
            response = response.on_hover_ui(|ui| _ = label(ui, &ticket.title, Face::Strong, theme.text));
        }
        if response.double_clicked() && selected {
            asked = Some(Asked::Act);
        } else if response.clicked() {
            asked = Some(Asked::Select(ticket.source.clone()));
        }

        if zoom < NUMBERED {
            let colour = if deck.plan.is_in_cycle(at) { theme.bad } else { standing.colour(theme) };
            ui.painter().rect_filled(rect, 0, colour.lerp_to_gamma(theme.surface, 0.3));
            if selected {
                ui.painter().rect_stroke(rect, 1, Stroke::new(2.0, theme.text), StrokeKind::Outside);
            }
            continue;
        }
        // What is finished recedes, which is darker in both themes.
        let fill = match (ticket.state.is_finished(), theme.dark) {
            _ if selected => theme.selected,
            (true, false) => theme.sidebar,
            (false, true) => theme.raised,
            _ => theme.surface,
        };
        let border = match () {
            () if selected => Stroke::new(if deck.shown.has_keys { 1.8 } else { 1.0 }, theme.accent),
            () if deck.plan.is_in_cycle(at) => Stroke::new(1.0, theme.bad),
            () if in_chain[at] => Stroke::new(1.0, theme.accent.lerp_to_gamma(theme.surface, 0.5)),
            () if response.hovered() => Stroke::new(1.0, theme.edge),
            () => theme.rule(),
        };
        ui.painter().rect(rect, (7.0 * zoom).round(), fill, border, StrokeKind::Inside);
        write(ui, rect, zoom, ticket, standing.mark, (zoom >= READABLE).then(facts));
    }
    asked
}

fn facts(deck: &Deck, at: usize, standing: &Standing, theme: &Theme) -> Line {
    let ticket = &deck.map.tickets[at];
    let number = Line::default().fact(&number(ticket), theme.muted, theme);
    let mut line = match standing.mark {
        _ if deck.next == Some(at) => number.fact("Next", theme.accent, theme),
        Mark::NeedsYou | Mark::Unknown => number.fact(&standing.word, theme.attention, theme),
        _ => number.fact(&standing.word, theme.muted, theme),
    };
    if deck.plan.is_in_cycle(at) {
        line = line.fact("cycle", theme.bad, theme);
    }
    let unseen =
        ticket.blockers.iter().filter(|blocker| matches!(blocker, Blocker::Outside { finished: false, .. }));
    match unseen.count() {
        count @ 1.. if !ticket.state.is_finished() => {
            line.fact(&format!("{count} off the map"), theme.muted, theme)
        }
        _ => line,
    }
}

/// A ticket that goes by its file's name would leave no room for its state.
fn number(ticket: &Ticket) -> String {
    perseverance_core::model::excerpt(&ticket.id.label(), 9)
}

fn write(ui: &Ui, rect: Rect, zoom: f32, ticket: &Ticket, mark: Mark, facts: Option<Line>) {
    let (theme, painter) = (Theme::of(ui.ctx()), ui.painter());
    // In steps, so that zooming does not fill the glyph atlas with sizes.
    let resized = |font: &FontId| ((font.size * zoom * 2.0).round() / 2.0).max(SMALLEST_TEXT);
    let mark_size = (Mark::SIZE * zoom).max(9.0);
    let padding = if facts.is_some() { 11.0 * zoom } else { 3.5 };
    let left = rect.left() + padding + mark_size + padding * 0.75;
    let width = rect.right() - left - padding * 0.6;
    let (text, rows) = if zoom >= TITLED { (ticket.title.clone(), 2) } else { (number(ticket), 1) };
    let title = Line::new(&text, Face::Strong, theme.text).resized(resized).fit_rows(ui, width, rows);
    let facts = facts.map(|facts| facts.resized(resized).fit(ui, width));

    let row = title.size().y / title.rows.len().max(1) as f32;
    let full = facts.as_ref().map_or(title.size().y, |facts| 2.0 * row + facts.size().y + 2.0 * zoom);
    let top = rect.center().y - full / 2.0;
    mark.paint(painter, pos2(rect.left() + padding + mark_size / 2.0, top + row / 2.0), mark_size, theme);
    let under = pos2(left, top) + vec2(0.0, title.size().y + 2.0 * zoom);
    painter.galley(pos2(left, top), title, theme.text);
    if let Some(facts) = facts {
        painter.galley(under, facts, theme.muted);
    }
}

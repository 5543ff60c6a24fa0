//! A map's tickets as cards in layers, with their edges.

mod camera;
mod cards;
mod edges;
mod plan;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use eframe::egui::{
    Align, CursorIcon, Event, Frame, Key, Layout, Rect, Response, Sense, StrokeKind, Ui, UiBuilder, pos2,
    vec2,
};
use perseverance_core::model::{Map, Source, Ticket, TicketId, layout::Direction};

use super::{
    standing::Standing,
    theme::{Face, RADIUS, Theme},
    widgets::{Button, prose},
};
use camera::Camera;
use plan::{Plan, Planner};

const ZOOM_STEP: f32 = 1.25;

/// What the Graph remembers between frames.
#[derive(Default)]
pub struct Graph {
    /// The folder and the map that the rest is about.
    subject: Option<(Option<PathBuf>, Source)>,
    planner: Planner,
    camera: Camera,
}

pub struct Shown<'a> {
    pub folder: Option<&'a Path>,
    pub map: &'a Arc<Map>,
    pub selected: Option<&'a Source>,
    pub next: Option<&'a TicketId>,
    pub standing: &'a dyn Fn(&Ticket) -> Standing,
    pub has_keys: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Asked {
    Select(Source),
    /// The selected ticket's main action.
    Act,
}

impl Graph {
    /// `reveal` asks for the selection to be brought into view, and is cleared once it has been.
    pub fn show(&mut self, ui: &mut Ui, shown: &Shown, reveal: &mut bool) -> Option<Asked> {
        let subject = Some((shown.folder.map(Path::to_owned), shown.map.source.clone()));
        if self.subject != subject {
            *self = Self { subject, ..Self::default() };
        }
        self.planner.follow(shown.map, ui.ctx());
        let (map, plan) = match self.planner.current() {
            _ if shown.map.tickets.is_empty() => return say(ui, "This map has no tickets yet."),
            None => return say(ui, "Laying out the tickets…"),
            Some((_, None)) => {
                return say(ui, "This map has too many long edges to draw. The Route lists all of it.");
            }
            Some((map, Some(plan))) => (map, plan),
        };
        let (id, pane) = ui.allocate_space(ui.available_size());
        let background = ui.interact(pane, id, Sense::DRAG);
        let selected =
            shown.selected.and_then(|source| map.tickets.iter().position(|ticket| ticket.source == *source));
        let next = shown.next.and_then(|id| map.position(id));
        let camera = &mut self.camera;
        camera.frame(pane, plan.size(), selected.or(next).map(|at| plan.card(at)));
        if let Some(at) = selected.filter(|_| std::mem::take(reveal)) {
            camera.reveal(plan.card(at));
        }
        steer(ui, &background, camera);
        let moved = shown.has_keys.then(|| keys(ui, camera, plan, selected, next)).flatten();

        let mut inside = ui.new_child(UiBuilder::new().id_salt("graph").max_rect(pane));
        inside.shrink_clip_rect(pane);
        let chain = selected.map(|at| plan.layout.chain(at)).unwrap_or_default();
        edges::paint(&inside, camera, plan, &chain, selected);
        let clicked =
            cards::show(&inside, camera, &cards::Deck { shown, map, plan, chain: &chain, selected, next });
        if camera.is_scrolled() {
            inside.painter().hline(pane.x_range(), pane.top() + 0.5, Theme::of(ui.ctx()).rule());
        }
        controls(&mut inside, camera, pane);
        moved.map(|at| Asked::Select(map.tickets[at].source.clone())).or(clicked)
    }
}

fn say(ui: &mut Ui, words: &str) -> Option<Asked> {
    Frame::new().inner_margin(18).show(ui, |ui| prose(ui, words, Face::Body, Theme::of(ui.ctx()).muted));
    None
}

/// Dragging and the wheel pan. A pinch, or the wheel with Ctrl or Cmd, zooms about the pointer.
fn steer(ui: &Ui, background: &Response, camera: &mut Camera) {
    if background.dragged() {
        ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        camera.pan(background.drag_delta());
    }
    if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| background.contains_pointer()) {
        let (zoom, pan) = ui.input(|input| (input.zoom_delta(), input.translation_delta()));
        camera.zoom_about(pointer, zoom);
        camera.pan(pan);
    }
}

/// Gives the card that the keys moved the selection to.
fn keys(
    ui: &Ui,
    camera: &mut Camera,
    plan: &Plan,
    selected: Option<usize>,
    next: Option<usize>,
) -> Option<usize> {
    let mut at = selected;
    let mut step = |direction| {
        at = at.map(|at| plan.layout.toward(at, direction).unwrap_or(at)).or(next).or(Some(0));
    };
    for event in ui.input(|input| input.events.clone()) {
        match event {
            Event::Key { key, pressed: true, modifiers, .. } if modifiers.is_none() => match key {
                Key::ArrowUp => step(Direction::Up),
                Key::ArrowDown => step(Direction::Down),
                Key::ArrowLeft => step(Direction::Left),
                Key::ArrowRight => step(Direction::Right),
                Key::PageUp => camera.turn_page(-1.0),
                Key::PageDown => camera.turn_page(1.0),
                _ => {}
            },
            Event::Text(text) => match text.as_str() {
                "+" | "=" => camera.zoom_by(ZOOM_STEP, selected.map(|at| plan.card(at))),
                "-" => camera.zoom_by(ZOOM_STEP.recip(), selected.map(|at| plan.card(at))),
                "0" => camera.fit(),
                _ => {}
            },
            _ => {}
        }
    }
    at.filter(|_| at != selected)
}

fn controls(ui: &mut Ui, camera: &mut Camera, pane: Rect) {
    let theme = Theme::of(ui.ctx());
    let size = vec2(96.0, Button::HEIGHT + 4.0);
    let rect = Rect::from_min_size(pos2(pane.right() - 12.0, pane.bottom() - 12.0) - size, size);
    // A click between the buttons is not for the card under them.
    ui.interact(rect, ui.scope_id().with("controls"), Sense::CLICK);
    ui.painter().rect(rect, RADIUS, theme.surface, theme.rule(), StrokeKind::Inside);
    let mut row = ui.new_child(
        UiBuilder::new().max_rect(rect.shrink2(vec2(6.0, 2.0))).layout(Layout::left_to_right(Align::Center)),
    );
    row.spacing_mut().item_spacing.x = 8.0;
    let mut pressed = |text, name| Button::quiet(text).named(name).colour(theme.text).clicked(&mut row);
    let (out, closer, fit) =
        (pressed("−", "Zoom out"), pressed("+", "Zoom in"), pressed("Fit", "Fit the whole graph"));
    if fit {
        camera.fit();
    } else if out || closer {
        camera.zoom_by(if out { ZOOM_STEP.recip() } else { ZOOM_STEP }, None);
    }
    if out || closer || fit {
        ui.ctx().request_repaint();
    }
}

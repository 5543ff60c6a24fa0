//! The map's side: its name and destination, what is wrong, then the Route or the Graph.

use std::sync::Arc;

use eframe::egui::{Frame as Margins, Key, Margin, Modifiers, Sense, Ui};
use perseverance_core::model::Map;

use super::{Frame, notices, route};
use crate::window::{
    commands::{Action, Command},
    graph::{Asked, Shown},
    standing::Standing,
    theme::{Face, Theme},
    view::{Item, MapForm, Side},
    widgets::{Line, segmented, spread},
};

pub const MARGIN: i8 = 18;

pub fn show(ui: &mut Ui, frame: &mut Frame, map: &Arc<Map>) {
    let theme = Theme::of(ui.ctx());
    let has_keys = take_keys(ui, frame);
    Margins::new().inner_margin(Margin { left: MARGIN, right: MARGIN, top: 14, bottom: 0 }).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        let (mut form, mut about) = (None, false);
        spread(
            ui,
            |ui| {
                form = segmented(
                    ui,
                    &[(MapForm::Route, "Route"), (MapForm::Graph, "Graph")],
                    frame.view.layout.form,
                )
            },
            |ui| {
                about = Line::new(&map.title, Face::Title, theme.text)
                    .show(ui, 1)
                    .interact(Sense::CLICK)
                    .clicked()
            },
        );
        if !map.destination.is_empty() {
            about |= Line::new(&map.destination, Face::Body, theme.muted)
                .show(ui, 2)
                .interact(Sense::CLICK)
                .clicked();
        }
        frame.commands.extend(form.map(Command::SetForm));
        frame.commands.extend(about.then_some(Command::Select(Item::Map)));
        notices::show(ui, frame, Some(map));
    });
    match frame.view.layout.form {
        MapForm::Route => route::show(ui, frame, map, has_keys),
        MapForm::Graph => graph(ui, frame, map, has_keys),
    }
}

fn graph(ui: &mut Ui, frame: &mut Frame, map: &Arc<Map>, has_keys: bool) {
    let (scene, view) = (frame.scene, &mut *frame.view);
    let shown = Shown {
        folder: scene.folder(),
        map,
        selected: view.ticket(map).map(|ticket| &ticket.source),
        next: scene.next(map).map(|ticket| &ticket.id),
        standing: &|ticket| Standing::of_ticket(scene, ticket),
        has_keys,
    };
    match view.graph.show(ui, &shown, &mut view.reveal) {
        // Before whatever else was pressed in this frame, since that is meant for the new card.
        Some(Asked::Select(source)) => frame.commands.insert(0, Command::Select(Item::Ticket(source))),
        Some(Asked::Act) => frame.send(Command::Act(Action::Main)),
        None => {}
    }
}

/// The map's side as a whole takes the keys, and Enter does the selection's main action.
pub fn take_keys(ui: &mut Ui, frame: &mut Frame) -> bool {
    let has_keys = frame.hold_side(ui, Side::Map, "Map");
    if has_keys && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter)) {
        frame.send(Command::Act(Action::Main));
    }
    has_keys
}

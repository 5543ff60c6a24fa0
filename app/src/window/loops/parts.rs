//! Pieces that these panels share.

use std::ops::Range;

use eframe::egui::{Frame as Card, Margin, Rect, Ui, vec2};
use perseverance_core::{
    Error,
    loops::{Pinned, unattended::Shelf},
};

use crate::window::{
    scene::Scene,
    theme::{Face, RADIUS, Theme},
    widgets::{Mark, label, notice},
};

/// The shelf of the folder on screen, once it has been read.
pub fn shelf(scene: &Scene) -> Option<&Shelf> {
    scene.board.shelves.get(scene.folder()?).map(|shelf| &**shelf)
}

pub fn trouble(ui: &mut Ui, trouble: Option<&Error>) {
    if let Some(error) = trouble {
        notice(ui, Mark::Failed, &error.message, error.hint.as_deref(), |_| {});
    }
}

pub fn card(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let card = Card::new().fill(Theme::of(ui.ctx()).raised).corner_radius(RADIUS + 2);
    card.inner_margin(Margin::symmetric(12, 10)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        contents(ui);
    });
}

/// Every command that a loop could start, in full: this is what the person agrees to.
pub fn commands(ui: &mut Ui, pinned: &Pinned) {
    let theme = Theme::of(ui.ctx());
    let commands = pinned.commands();
    if commands.is_empty() {
        label(ui, "It starts no program.", Face::Small, theme.muted);
    }
    ui.spacing_mut().item_spacing.y = 4.0;
    for (step, command) in commands {
        ui.horizontal_top(|ui| {
            ui.allocate_ui(vec2(76.0, 16.0), |ui| {
                ui.set_width(76.0);
                label(ui, step, Face::Small, theme.muted);
            });
            ui.vertical(|ui| label(ui, &command, Face::Code, theme.text));
        });
    }
}

/// Takes the room of `count` rows, and gives those in sight with where each goes.
pub fn rows_in_sight(ui: &mut Ui, count: usize, height: f32) -> impl Iterator<Item = (usize, Rect)> + use<> {
    let (_, all) = ui.allocate_space(vec2(ui.available_width(), height * count as f32));
    let row_at = |y: f32| (((y - all.top()) / height).max(0.0) as usize).min(count);
    // One more at each end, so that Tab can reach it and scroll it in.
    let shown: Range<usize> =
        row_at(ui.clip_rect().top() - height)..row_at(ui.clip_rect().bottom() + 2.0 * height);
    shown.map(move |row| {
        (row, Rect::from_min_size(all.min + vec2(0.0, height * row as f32), vec2(all.width(), height)))
    })
}

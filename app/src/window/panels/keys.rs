//! The keys page.

use eframe::egui::{Ui, vec2};
use perseverance_core::Platform;

use super::Frame;
use crate::window::{
    commands::{Action, Chord},
    theme::{Face, Theme},
    widgets::{Line, heading, keycap, prose},
};

/// Keys, and what they do.
type Entry = (&'static str, &'static str);

const ON_THE_MAP: &[Entry] = &[
    ("Arrows", "Move the selection"),
    ("Enter", "Start, resume or show the ticket"),
    ("/", "Filter the Route"),
    ("Esc", "Clear the filter"),
    ("+ −", "Zoom the Graph"),
    ("0", "Fit the whole Graph"),
    ("Tab", "Go on to the other controls"),
];
const ON_WINDOWS: &[Entry] = &[("Ctrl+V", "Paste text"), ("Ctrl+C", "Copy, when something is selected")];

const KEY_COLUMN: f32 = 58.0;
const NARROWEST_COLUMN: f32 = 345.0;

pub fn show(ui: &mut Ui, frame: &Frame) {
    let (platform, theme) = (frame.scene.platform, Theme::of(ui.ctx()));
    Line::new("Keys", Face::Title, theme.text).show(ui, 1);
    let modifier = Chord::modifier(platform);
    let text = format!(
        "In a terminal, only the keys with {modifier} are the window's. Esc and Tab go to the program."
    );
    prose(ui, &text, Face::Body, theme.muted);
    let entry = |action: &Action| Some((action.chord(platform)?.key(platform), action.label()));
    let mut chords: Vec<_> = Action::NAMED.iter().filter_map(entry).collect();
    chords.push(("1–9", Action::Session(0).label()));
    section(ui, &format!("Everywhere, with {modifier}"), &chords);
    section(ui, "On the map", ON_THE_MAP);
    if platform == Platform::Windows {
        section(ui, "In a terminal", ON_WINDOWS);
    }
}

fn section(ui: &mut Ui, name: &str, entries: &[Entry]) {
    ui.add_space(16.0);
    heading(ui, name, None);
    ui.add_space(2.0);
    let count = if ui.available_width() >= 2.0 * NARROWEST_COLUMN { 2 } else { 1 };
    ui.columns(count, |columns| {
        for (ui, entries) in columns.iter_mut().zip(entries.chunks(entries.len().div_ceil(count))) {
            entries.iter().for_each(|&entry| line(ui, entry));
        }
    });
}

fn line(ui: &mut Ui, (keys, what): Entry) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.allocate_ui(vec2(KEY_COLUMN, 0.0), |ui| {
            ui.set_width(KEY_COLUMN);
            keys.split(' ').for_each(|key| _ = keycap(ui, key));
        });
        ui.add_space(4.0);
        ui.vertical(|ui| {
            ui.add_space(2.0);
            Line::new(what, Face::Body, Theme::of(ui.ctx()).text).show(ui, 2);
        });
    });
}

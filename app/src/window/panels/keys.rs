//! The keys page.

use eframe::egui::Ui;
use perseverance_core::Platform;

use super::Frame;
use crate::window::{
    commands::Action,
    theme::{Face, Theme},
    widgets::{Line, heading, prose, spread},
};

const ON_THE_MAP: [(&str, &str); 4] = [
    ("Move the selection", "Arrows"),
    ("Start, resume or show the selected ticket", "Enter"),
    ("Filter the Route", "/"),
    ("Clear the filter", "Esc"),
];

pub fn show(ui: &mut Ui, frame: &Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    Line::new("Keys", Face::Title, theme.text).show(ui, 1);
    let text = "While a terminal has the keys, every key but these belongs to the program in it, Esc and Tab included.";
    prose(ui, text, Face::Body, theme.muted);
    ui.spacing_mut().item_spacing.y = 0.0;
    let line = |ui: &mut Ui, what: &str, keys: &str| {
        let keys = |ui: &mut Ui| _ = Line::new(keys, Face::Control, theme.muted).show(ui, 1);
        spread(ui, keys, |ui| _ = Line::new(what, Face::Body, theme.text).show(ui, 1));
    };
    let section = |ui: &mut Ui, name| {
        ui.add_space(16.0);
        heading(ui, name, None);
        ui.add_space(4.0);
    };
    section(ui, "On the map");
    ON_THE_MAP.iter().for_each(|(what, keys)| line(ui, what, keys));
    section(ui, "Everywhere");
    for action in Action::NAMED.iter().filter(|action| action.chord().is_some()) {
        line(ui, action.label(), &action.keys(scene));
    }
    line(ui, Action::Session(0).label(), &format!("{} to 9", Action::Session(0).keys(scene)));
    if scene.platform == Platform::Windows {
        line(ui, "Paste text", "Ctrl+V");
        line(ui, "Copy, when something is selected", "Ctrl+C");
    }
}

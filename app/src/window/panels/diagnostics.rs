//! What `doctor` prints.

use eframe::egui::{Ui, vec2};
use perseverance_core::diagnostics::{Health, Row};

use super::Frame;
use crate::window::{
    commands::Command,
    theme::{Face, Theme},
    widgets::{Button, Line, Mark, heading, label, prose, spread},
};

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (report, theme) = (frame.scene.report.as_ref(), Theme::of(ui.ctx()));
    let buttons = |ui: &mut Ui| {
        if Button::new("Copy report").enabled(report.is_some()).clicked(ui) {
            frame.commands.extend(report.map(|report| Command::Copy(report.to_string())));
        }
        frame.button(ui, Button::new("Ask again"), Command::AskAgain);
    };
    spread(ui, buttons, |ui| _ = Line::new("Diagnostics", Face::Title, theme.text).show(ui, 1));
    let Some(report) = report else {
        prose(ui, "Asking your shell, and each program for its version…", Face::Body, theme.muted);
        return;
    };
    for section in &report.sections {
        ui.add_space(12.0);
        heading(ui, &section.title, None);
        section.rows.iter().for_each(|each| row(ui, each));
    }
}

fn row(ui: &mut Ui, row: &Row) {
    let theme = Theme::of(ui.ctx());
    let column = (ui.available_width() * 0.24).clamp(84.0, 140.0);
    ui.horizontal_top(|ui| {
        ui.allocate_ui(vec2(column, 18.0), |ui| {
            ui.set_width(column);
            Line::new(&row.label, Face::Body, theme.muted).show(ui, 2);
        });
        match row.health {
            Health::Fact => {}
            Health::Good => Mark::Resolved.show(ui),
            Health::Warning => Mark::Unknown.show(ui),
            Health::Problem => Mark::Failed.show(ui),
        }
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            label(ui, &row.value, if row.verbatim { Face::Code } else { Face::Body }, theme.text);
            if let Some(hint) = &row.hint {
                prose(ui, hint, Face::Small, theme.muted);
            }
        });
    });
}

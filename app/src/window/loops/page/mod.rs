//! The Loops page: a folder's loops and their trust, its history, statistics and memory.

mod definitions;
mod history;
mod memory;
mod statistics;

use eframe::egui::Ui;
use perseverance_core::loops::unattended::Chore;

use super::{Command as Loops, parts};
use crate::window::{
    commands::Command,
    panels::Frame,
    theme::{Face, Theme},
    view::{Dialog, Question},
    widgets::{Line, prose, segmented},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Loops,
    History,
    Statistics,
    Memory,
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let theme = Theme::of(ui.ctx());
    Line::new("Loops", Face::Title, theme.text).show(ui, 1);
    let Some(shelf) = parts::shelf(frame.scene) else {
        let words = if frame.scene.open.is_some() {
            "Reading this folder's loops…"
        } else {
            "Open a folder to see its loops."
        };
        prose(ui, words, Face::Body, theme.muted);
        return;
    };
    let about = "An agent works, commands check, a judge grades, and you accept. Start one from a research or task ticket.";
    prose(ui, about, Face::Body, theme.muted);
    ui.add_space(4.0);
    let sections = [
        (Section::Loops, "Definitions"),
        (Section::History, "History"),
        (Section::Statistics, "Statistics"),
        (Section::Memory, "Memory"),
    ];
    let section = &mut frame.view.loops.section;
    *section = segmented(ui, &sections, *section).unwrap_or(*section);
    ui.add_space(6.0);
    parts::trouble(ui, shelf.trouble.as_ref());
    match *section {
        Section::History | Section::Statistics if shelf.runs.is_empty() => {
            prose(ui, "No loop has run in this folder yet.", Face::Body, theme.muted);
        }
        Section::Loops => definitions::show(ui, frame, shelf),
        Section::History => history::show(ui, frame, &shelf.runs),
        Section::Statistics => statistics::show(ui, shelf),
        Section::Memory => memory::show(ui, frame, shelf),
    }
}

fn chore(chore: Chore) -> Command {
    Loops::Chore(chore).into()
}

fn confirm(title: String, text: &str, list: Vec<String>, yes: &'static str, then: Chore) -> Command {
    Command::Ask(Dialog::Confirm(Box::new(Question {
        title,
        text: text.into(),
        list,
        yes,
        then: chore(then),
    })))
}

//! The change ledger of the folder on screen.

use eframe::egui::Ui;
use perseverance_core::model::ledger::Change;

use super::Frame;
use crate::window::{
    commands::Command,
    scene::Open,
    theme::{Face, Theme},
    view::{Item, View},
    widgets::{Line, Row, ago, heading, prose},
};

/// More than anyone reads, and few enough to draw at once.
const SHOWN: usize = 200;

/// How many changes are new to the person, and whether all of them came while they were away.
pub fn unseen(open: &Open, view: &View) -> (usize, bool) {
    // By their order and not their times, since the clock can be set back.
    let seen = view.changes_seen.get(&open.path);
    let new = || open.snapshot.ledger.iter().take_while(|entry| Some(&entry.at) != seen);
    (new().map(|entry| entry.changes.len()).sum(), new().all(|entry| entry.while_away))
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    Line::new("Changes", Face::Title, theme.text).show(ui, 1);
    let Some((open, newest)) =
        scene.open.as_ref().and_then(|open| Some((open, open.snapshot.ledger.first()?)))
    else {
        prose(
            ui,
            "Nothing has changed on this folder's maps since they were first read.",
            Face::Body,
            theme.muted,
        );
        return;
    };
    frame.view.changes_seen.insert(open.path.clone(), newest.at);
    let snapshot = &open.snapshot;
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut room = SHOWN;
    for entry in &snapshot.ledger {
        if room == 0 {
            ui.add_space(12.0);
            prose(ui, "Earlier changes are not shown.", Face::Small, theme.muted);
            break;
        }
        let map = snapshot.map(&entry.map);
        let when =
            if entry.while_away { "While you were away".to_owned() } else { ago(ui, entry.at, scene.now) };
        ui.add_space(16.0);
        heading(ui, &map.map_or_else(|| when.clone(), |map| format!("{when} · {}", map.title)), None);
        ui.add_space(4.0);
        for change in entry.changes.iter().take(room) {
            room -= 1;
            let ticket = |change: &Change| map?.ticket(change.ticket.as_ref()?);
            let trailing = change.ticket.as_ref().map(|id| Line::new(&id.label(), Face::Small, theme.muted));
            if (Row { trailing, ..Row::new(Line::new(&change.to_string(), Face::Body, theme.text)) })
                .show(ui)
                .clicked()
            {
                let item = ticket(change).map_or(Item::Map, |ticket| Item::Ticket(ticket.source.clone()));
                frame.send(Command::GoTo(entry.map.clone(), item));
            }
        }
    }
}

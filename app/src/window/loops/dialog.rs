//! Run unattended: which loop, where it works, and the commands that it would run.

use eframe::egui::{ScrollArea, Ui};
use perseverance_core::{
    loops::{
        Listed,
        unattended::{Chore, Repository, Request, Shelf, unfit},
    },
    model::TicketType,
    session::Record,
};

use super::{Command as Loops, parts};
use crate::window::{
    commands::Command,
    panels::{
        Frame,
        dialog::{cancel, is_new},
    },
    theme::{Face, Theme},
    view::Dialog,
    widgets::{Button, Line, label, prose, select, spread},
};

pub fn show(ui: &mut Ui, frame: &mut Frame, errand: &Record, chosen: &mut Option<String>) {
    let theme = Theme::of(ui.ctx());
    Line::new("Run unattended", Face::Title, theme.text).show(ui, 1);
    Line::new(errand.ticket.as_ref().map_or("", |ticket| &ticket.title), Face::Body, theme.muted).show(ui, 2);
    ui.add_space(4.0);
    // An older reading is not shown: what is on screen is what Enter agrees to.
    let Some(shelf) = parts::shelf(frame.scene).filter(|shelf| !shelf.is_stale) else {
        prose(ui, "Reading this folder's loops…", Face::Body, theme.muted);
        return spread(ui, cancel, |_| {});
    };
    parts::trouble(ui, shelf.trouble.as_ref());
    let Some(listed) = shelf
        .loops
        .iter()
        .find(|listed| Some(&listed.id) == chosen.as_ref())
        .or_else(|| usual(shelf, errand))
    else {
        let text = "This folder has no loops yet. The five templates go in `.perseverance/loops`, where you can edit them.";
        prose(ui, text, Face::Body, theme.text);
        return buttons(ui, frame, "Add the templates", Some(Loops::Chore(Chore::AddTemplates)));
    };
    ui.horizontal(|ui| {
        let choices: Vec<_> =
            shelf.loops.iter().map(|listed| (listed.id.clone(), listed.id.clone())).collect();
        *chosen = select(ui, "Loop", &choices, &listed.id).or(chosen.take());
        let trust = listed.pinned.as_ref().map_or("", |(_, standing)| standing.trust.name());
        Line::new(trust, Face::Small, theme.muted).show(ui, 1);
    });
    let pinned = listed.pinned.as_ref().map(|(pinned, _)| pinned);
    if let Some(pinned) = pinned {
        Line::new(&pinned.definition.description, Face::Body, theme.text).show(ui, 3);
        parts::card(ui, |ui| {
            _ = ScrollArea::vertical().max_height(150.0).show(ui, |ui| parts::commands(ui, pinned))
        });
    }
    let unfit = unfit(listed, shelf.repository);
    match &unfit {
        Some(reason) => _ = label(ui, reason, Face::Body, theme.attention),
        None => place(ui, shelf.repository),
    }
    let request =
        |hash: &String| Request { errand: errand.clone(), loop_id: listed.id.clone(), hash: hash.clone() };
    let start =
        pinned.filter(|_| unfit.is_none()).map(|pinned| Loops::Start(Box::new(request(&pinned.hash))));
    buttons(ui, frame, "Run", start);
}

/// Adding the templates is on the way to choosing one.
pub fn keeps_open(dialog: &Dialog, command: &Command) -> bool {
    matches!((dialog, command), (Dialog::Unattended { .. }, Command::Loops(Loops::Chore(_))))
}

/// The template made for this type of ticket if it can run, else any loop that can.
fn usual<'a>(shelf: &'a Shelf, errand: &Record) -> Option<&'a Listed> {
    let made_for_it = if errand.kind == Some(TicketType::Research) { "research" } else { "coding-review" };
    shelf
        .loops
        .iter()
        .min_by_key(|listed| (unfit(listed, shelf.repository).is_some(), listed.id != made_for_it))
}

fn place(ui: &mut Ui, repository: Repository) {
    let theme = Theme::of(ui.ctx());
    let place = match repository {
        Repository::None => {
            "With no git commit to copy, it reads the folder itself, and stops for you if a file there changes."
        }
        Repository::Clean | Repository::Dirty => {
            "It works in a worktree of its own, made from the last commit."
        }
    };
    prose(
        ui,
        &format!("{place} It holds the ticket here, and makes no claim on the tracker."),
        Face::Small,
        theme.muted,
    );
    if repository == Repository::Dirty {
        prose(
            ui,
            "This folder has uncommitted changes, which the run will not see.",
            Face::Small,
            theme.attention,
        );
    }
}

fn buttons(ui: &mut Ui, frame: &mut Frame, yes: &str, then: Option<Loops>) {
    ui.add_space(6.0);
    let buttons = |ui: &mut Ui| {
        let yes = Button::primary(yes).enabled(then.is_some()).show(ui);
        if is_new(ui, frame) && then.is_some() {
            yes.request_focus();
        }
        if let Some(then) = then.filter(|_| yes.clicked()) {
            frame.send(then.into());
        }
        cancel(ui);
    };
    spread(ui, buttons, |_| {});
}

//! What sits over the window until it is answered. Enter says yes, and Esc no.

use std::path::Path;

use eframe::egui::{Align2, Frame as Card, Id, Key, Margin, Modal, Modifiers, Ui, vec2};
use perseverance_core::model::Tracker;

use super::{Frame, palette, ticket::agent_choice};
use crate::window::{
    commands::{Command, verbs},
    loops,
    theme::{Face, Theme},
    view::{Dialog, Question},
    widgets::{Button, Line, area, field, prose, segmented, spread},
};

pub fn show(ui: &Ui, frame: &mut Frame) {
    let Some(mut dialog) = frame.view.dialog.clone() else { return };
    let (ctx, theme) = (ui.ctx(), Theme::of(ui.ctx()));
    let is_palette = matches!(dialog, Dialog::Palette { .. });
    let id = Id::unique(std::mem::discriminant(&dialog));
    let card = Card::popup(ui.style()).corner_radius(10).inner_margin(Margin::same(if is_palette {
        10
    } else {
        20
    }));
    let place =
        Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, ctx.content_rect().height() * 0.14));
    let sent = frame.commands.len();
    let modal = Modal::new(id).area(place).frame(card).backdrop_color(theme.backdrop).show(ctx, |ui| {
        ui.set_width(if is_palette { 580.0 } else { 460.0 });
        match &mut dialog {
            Dialog::Palette { query, chosen } => palette::show(ui, frame, query, chosen),
            Dialog::Chart { idea, tracker } => chart(ui, frame, idea, tracker),
            Dialog::Confirm(question) => confirm(ui, frame, question),
            Dialog::Folder { path, was } => folder(ui, frame, path, was.as_deref()),
            Dialog::Unattended { errand, chosen } => loops::dialog::show(ui, frame, errand, chosen),
        }
    });
    let closed = modal.should_close()
        || frame.commands[sent..].iter().any(|command| !loops::dialog::keeps_open(&dialog, command));
    frame.view.dialog = (!closed).then_some(dialog);
    if closed {
        frame.view.give_keys(frame.view.keys);
        ctx.request_repaint();
    }
}

/// Whether the keys have yet to be put somewhere in the dialog.
pub fn is_new(ui: &Ui, frame: &mut Frame) -> bool {
    !ui.is_sizing_pass()
        && (std::mem::take(&mut frame.view.move_keys) || ui.memory(|memory| memory.focused().is_none()))
}

pub fn cancel(ui: &mut Ui) {
    if Button::new("Cancel").clicked(ui) {
        ui.close();
    }
}

fn confirm(ui: &mut Ui, frame: &mut Frame, question: &Question) {
    let theme = Theme::of(ui.ctx());
    Line::new(&question.title, Face::Title, theme.text).show(ui, 2);
    for line in question.list.iter().take(12) {
        Line::new(line, Face::Body, theme.text).show(ui, 1);
    }
    if let Some(more) = question.list.len().checked_sub(12).filter(|&more| more > 0) {
        prose(ui, &format!("and {more} more"), Face::Body, theme.text);
    }
    prose(ui, &question.text, Face::Body, theme.muted);
    ui.add_space(8.0);
    let buttons = |ui: &mut Ui| {
        let yes = Button::primary(question.yes).show(ui);
        if is_new(ui, frame) {
            yes.request_focus();
        }
        frame.commands.extend(yes.clicked().then(|| question.then.clone()));
        cancel(ui);
    };
    spread(ui, buttons, |_| {});
}

fn folder(ui: &mut Ui, frame: &mut Frame, path: &mut String, was: Option<&Path>) {
    let theme = Theme::of(ui.ctx());
    Line::new(Dialog::folder_title(was), Face::Title, theme.text).show(ui, 1);
    let entered = ui.input(|input| input.key_pressed(Key::Enter));
    let typed = field(ui, "The folder's path", path, "~/projects/my-app", Face::Code);
    let text = "This desktop has no folder picker, so type the path. To get one, install `zenity` or a backend for \
                `xdg-desktop-portal`.";
    prose(ui, text, Face::Small, theme.muted);
    let offered = match palette::typed_path(path) {
        "" => Err("Type a path.".to_owned()),
        path => Ok(Command::open(path.into(), was.map(Path::to_owned))),
    };
    if entered && typed.lost_focus() {
        frame.commands.extend(offered.clone());
    }
    if is_new(ui, frame) {
        typed.request_focus();
    }
    let buttons = |ui: &mut Ui| {
        frame.offer(ui, Button::primary("Open"), offered);
        cancel(ui);
    };
    spread(ui, buttons, |_| {});
}

fn chart(ui: &mut Ui, frame: &mut Frame, idea: &mut String, tracker: &mut Tracker) {
    let theme = Theme::of(ui.ctx());
    Line::new("Chart a new map", Face::Title, theme.text).show(ui, 1);
    let text =
        "Say what you want to plan. The agent settles the destination with you, then writes the tickets.";
    prose(ui, text, Face::Body, theme.muted);
    ui.add_space(2.0);
    let typed = area(ui, "Idea", idea, "Let people edit their notes with no connection", 4);
    if is_new(ui, frame) {
        typed.request_focus();
    }
    ui.add_space(2.0);
    let trackers = [Tracker::Markdown, Tracker::GitHub].map(|tracker| (tracker, tracker.name()));
    ui.horizontal(|ui| {
        *tracker = segmented(ui, &trackers, *tracker).unwrap_or(*tracker);
        agent_choice(ui, frame);
    });
    let offered = verbs::begin_chart(frame.scene, frame.view, idea, *tracker);
    let (note, colour) = match (&offered, *tracker) {
        (Err(reason), _) => (reason.as_str(), theme.attention),
        (Ok(_), Tracker::Markdown) => ("Files in this folder. No account or network is needed.", theme.muted),
        (Ok(_), Tracker::GitHub) => {
            ("Issues in this folder's repository, written with your `gh` sign-in.", theme.muted)
        }
    };
    prose(ui, note, Face::Small, colour);
    if typed.has_focus()
        && ui.input_mut(|input| !input.modifiers.shift && input.consume_key(Modifiers::NONE, Key::Enter))
    {
        frame.commands.extend(offered.clone());
    }
    let buttons = |ui: &mut Ui| {
        frame.offer(ui, Button::primary("Chart"), offered);
        cancel(ui);
    };
    spread(ui, buttons, |ui| {
        _ = prose(ui, "Enter charts · Shift+Enter breaks a line", Face::Small, theme.muted)
    });
}

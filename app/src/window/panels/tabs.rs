//! The work side: the Ticket, each session, and at most one other page.

use eframe::egui::{Key, Ui, vec2};

use super::{Frame, changes, diagnostics, keys, markdown, session, settings, shell::region, strip, ticket};
use crate::window::{
    commands::Command,
    loops, terminal,
    theme::{Face, Theme},
    tools,
    view::{Page, Side, Tab},
    widgets::{Button, Line, page, spread, steps},
};

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let (top, body) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + strip::HEIGHT);
    region(ui, "Strip", top, theme.sidebar, |ui| strip::show(ui, frame));

    let screen = body.size() - vec2(0.0, session::BAR);
    frame.view.terminal_size = Some(terminal::fitting(ui.ctx(), screen, scene.settings.font_size.into()));
    region(ui, "Body", body, theme.surface, |ui| {
        if let Some(shown) = frame.view.session().and_then(|id| scene.roster.get(id)) {
            return session::show(ui, frame, shown);
        }
        scroll_by_keys(ui, frame);
        if let Some(job) = frame.view.run().and_then(|id| scene.board.job(id)) {
            return page(ui, job.id, |ui| loops::run::show(ui, frame, job));
        }
        match frame.view.page.clone().filter(|_| frame.view.tab == Tab::Page) {
            None => ticket::show(ui, frame),
            Some(Page::Changes) => page(ui, "changes", |ui| changes::show(ui, frame)),
            Some(Page::Loops) => page(ui, "loops", |ui| loops::page::show(ui, frame)),
            Some(Page::Diagnostics) => page(ui, "diagnostics", |ui| diagnostics::show(ui, frame)),
            Some(Page::Settings) => page(ui, "settings", |ui| settings::show(ui, frame)),
            Some(Page::Tools(whose)) => page(ui, "tools", |ui| tools::show(ui, frame, &whose)),
            Some(Page::Keys) => page(ui, "keys", |ui| keys::show(ui, frame)),
            Some(Page::Text { title, text, file }) => page(ui, &title, |ui| {
                let buttons = |ui: &mut Ui| {
                    frame.button(ui, Button::new("Copy"), Command::Copy(text.to_string()));
                    file.into_iter().for_each(|file| {
                        frame.button(ui, Button::new("Show in folder"), Command::Reveal(file))
                    });
                };
                spread(ui, buttons, |ui| _ = Line::new(&title, Face::Title, theme.text).show(ui, 1));
                markdown::verbatim(ui, &text);
            }),
        }
    });
}

/// A page has no one control to give the keys to, so it takes them itself.
fn scroll_by_keys(ui: &mut Ui, frame: &mut Frame) {
    if !frame.hold_side(ui, Side::Work, "Page") {
        return;
    }
    let down = 48.0 * steps(ui, Key::ArrowUp, Key::ArrowDown) as f32
        + 0.85 * ui.max_rect().height() * steps(ui, Key::PageUp, Key::PageDown) as f32;
    if down != 0.0 {
        ui.scroll_with_delta(vec2(0.0, -down));
    }
    if ui.input(|input| input.key_pressed(Key::Escape)) {
        frame.send(if frame.view.tab == Tab::Page {
            Command::ClosePage
        } else {
            Command::GiveKeys(Side::Map)
        });
    }
}

//! The map's side when there is no map to show.

use eframe::egui::{ColorImage, Id, Image, Sense, TextureHandle, TextureOptions, Ui, vec2};
use perseverance_core::session::folder_name;

use super::{Frame, map, notices};
use crate::window::{
    commands::{Action, Command},
    scene::Open,
    theme::{self, Face, Theme},
    widgets::{Button, Line, Mark, Row, page, prose},
};

const STEPS: [(Mark, &str, &str); 3] = [
    (Mark::Fog, "Chart", "An agent turns your idea into a map of questions"),
    (Mark::Takeable, "Work the frontier", "One ticket and one fresh session at a time"),
    (Mark::Spec, "Compose", "The decisions become a spec"),
];

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    map::take_keys(ui, frame);
    let room = ui.available_size();
    page(ui, "welcome", |ui| {
        ui.add_space((room.y * 0.3 - 150.0).max(0.0));
        ui.horizontal_top(|ui| {
            ui.add_space(((room.x - 48.0 - 440.0) / 2.0).clamp(0.0, 320.0));
            ui.vertical(|ui| {
                ui.set_width((room.x - 48.0).min(440.0));
                match &frame.scene.open {
                    None => first_run(ui, frame),
                    Some(open) => folder(ui, frame, open),
                }
            });
        });
    });
}

fn introduce(ui: &mut Ui, title: &str, text: &str) {
    let theme = Theme::of(ui.ctx());
    Line::new(title, Face::Display, theme.text).show(ui, 2);
    prose(ui, text, Face::Body, theme.muted);
}

fn icon(ui: &mut Ui) {
    let id = Id::unique("the icon");
    let texture = ui.data(|data| data.get_temp::<TextureHandle>(id)).unwrap_or_else(|| {
        let texture = ui.ctx().load_texture("icon", ColorImage::from(theme::icon()), TextureOptions::LINEAR);
        ui.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    ui.add(Image::new(&texture).fit_to_exact_size(vec2(56.0, 56.0)).alt_text("perseverance"));
    ui.add_space(10.0);
}

fn steps(ui: &mut Ui) {
    let theme = Theme::of(ui.ctx());
    ui.add_space(6.0);
    for (mark, name, what) in STEPS {
        let detail = Some(Line::new(what, Face::Small, theme.muted));
        let row = Row { mark: Some(mark), detail, ..Row::new(Line::new(name, Face::Strong, theme.text)) };
        row.show_sized(ui, Row::TALL - 6.0, Sense::hover());
    }
    ui.add_space(12.0);
}

fn first_run(ui: &mut Ui, frame: &mut Frame) {
    let text = "Some work is too big for one conversation with a coding agent. Map its decisions as GitHub \
                issues or Markdown files, and settle them here with Claude Code, Codex, Pi or opencode.";
    icon(ui);
    introduce(ui, "Plan big work, one decision at a time", text);
    steps(ui);
    ui.horizontal_wrapped(|ui| {
        frame.button(ui, Button::primary("Open folder…"), Command::PickFolder);
        frame.button(ui, Button::new("Try the demo"), Command::TryDemo);
    });
    let text = format!(
        "Or drop a project's folder on this window. {} lists the keys.",
        Action::Keys.keys(frame.scene)
    );
    prose(ui, &text, Face::Small, Theme::of(ui.ctx()).muted);
}

fn folder(ui: &mut Ui, frame: &mut Frame, open: &Open) {
    let name = folder_name(&open.path);
    let snapshot = &open.snapshot;
    let unanswered = snapshot.refusal().is_some_and(|refusal| refusal.needs_an_answer());
    let wanted = frame.view.map.as_ref();
    let on_its_way =
        snapshot.summaries.iter().any(|map| Some(&map.id) == wanted) && snapshot.failures.is_empty();
    let (text, has_none) = if snapshot.missing {
        ("This folder is missing.", false)
    } else if !snapshot.settled() || on_its_way {
        ("Looking for maps…", false)
    } else if !snapshot.failures.is_empty() || unanswered {
        ("It may have maps that cannot be read yet.", false)
    } else if wanted.is_some() && !snapshot.summaries.is_empty() {
        ("The map that was here has gone. The folder's others are in the sidebar.", false)
    } else {
        (
            "No map here yet. Maps are issues labelled `wayfinder:map`, or files such as `.scratch/my-plan/map.md`.",
            true,
        )
    };
    introduce(ui, &name, text);
    if has_none {
        steps(ui);
        ui.horizontal_wrapped(|ui| {
            frame.action(ui, Button::primary("Chart a new map"), Action::Chart);
            frame.button(ui, Button::new("Forget this folder"), Command::Forget(open.path.clone()));
        });
        ui.add_space(8.0);
    }
    notices::show(ui, frame, None);
}

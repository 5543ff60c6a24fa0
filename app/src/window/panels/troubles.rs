//! What went wrong outside any panel. It spans the window above the footer, so no view can hide it.

use std::sync::Arc;

use eframe::egui::{Align, Galley, Label, Layout, Rect, Ui, UiBuilder, vec2};
use perseverance_core::Error;

use super::Frame;
use crate::window::{
    commands::Command,
    scene::Scene,
    theme::{Face, Theme},
    widgets::{Button, Line, Mark},
};

/// The newest ones. Dismissing one makes room for an older one.
const SHOWN: usize = 3;
const MARGIN: f32 = 16.0;
const BEFORE_WORDS: f32 = MARGIN + Mark::SIZE + 10.0;
const AFTER_WORDS: f32 = 110.0;

pub struct Strip<'a>(Vec<(&'a Error, Arc<Galley>)>);

fn height(words: &Galley) -> f32 {
    (words.size().y + 22.0).round()
}

impl<'a> Strip<'a> {
    pub fn new(ui: &Ui, scene: &'a Scene, width: f32) -> Self {
        let theme = Theme::of(ui.ctx());
        let lay_out = |trouble: &'a Error| {
            let hint = trouble.hint.as_ref().map(|hint| format!(" {hint}")).unwrap_or_default();
            let words = Line::default().prose(&trouble.message, Face::Body, theme.text, theme).prose(
                &hint,
                Face::Body,
                theme.muted,
                theme,
            );
            (trouble, words.fit_rows(ui, width - BEFORE_WORDS - AFTER_WORDS, 3))
        };
        Self(scene.troubles[scene.troubles.len().saturating_sub(SHOWN)..].iter().map(lay_out).collect())
    }

    pub fn height(&self) -> f32 {
        self.0.iter().map(|(_, words)| height(words)).sum()
    }

    pub fn show(self, ui: &mut Ui, frame: &mut Frame) {
        let (theme, mut rest) = (Theme::of(ui.ctx()), ui.max_rect());
        for (trouble, words) in self.0 {
            let row;
            (row, rest) = rest.split_top_bottom_at_y(rest.top() + height(&words));
            ui.painter().rect_filled(row, 0, theme.raised);
            ui.painter().hline(row.x_range(), row.top() + 0.5, theme.rule());
            let mark = row.min + vec2(MARGIN + Mark::SIZE / 2.0, 20.0);
            Mark::Unknown.paint(ui.painter(), mark, Mark::SIZE, theme);
            ui.place(
                Rect::from_min_size(row.min + vec2(BEFORE_WORDS, 12.0), words.size()),
                Label::new(words),
            );
            let end = UiBuilder::new()
                .id_salt(&trouble.message)
                .max_rect(row.shrink2(vec2(MARGIN, 0.0)))
                .layout(Layout::right_to_left(Align::Center));
            let dismiss = Command::DismissTroubles(vec![trouble.clone()]);
            frame.button(&mut ui.new_child(end), Button::new("Dismiss"), dismiss);
        }
    }
}

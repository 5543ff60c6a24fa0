//! The bar that searches the screen and the scrollback.

use eframe::egui::{Align, Frame, Key, Layout, Modifiers, Rect, Sense, Ui, UiBuilder, pos2, vec2};
use perseverance_core::terminal::{Found, Step, Terminal};

use crate::window::{
    theme::{Face, RADIUS, Theme},
    widgets::{self, Button, Line},
};

#[derive(Default)]
pub struct FindBar {
    query: String,
    found: Option<Found>,
    pub wants_focus: bool,
    had_focus: bool,
    escaped: bool,
    step: Option<Step>,
}

impl FindBar {
    /// Call it before the terminal takes any: by then egui has already taken the focus away for Esc.
    pub fn take_keys(&mut self, ui: &Ui) {
        let pressed =
            |modifiers, key| self.had_focus && ui.input_mut(|input| input.consume_key(modifiers, key));
        self.escaped = pressed(Modifiers::NONE, Key::Escape);
        self.step = (pressed(Modifiers::SHIFT, Key::Enter).then_some(Step::Newer))
            .or_else(|| pressed(Modifiers::NONE, Key::Enter).then_some(Step::Older));
    }

    /// Gives false once it has been closed.
    pub fn show(&mut self, ui: &mut Ui, pane: Rect, terminal: &Terminal) -> bool {
        let theme = Theme::of(ui.ctx());
        let width = (pane.width() - 24.0).clamp(0.0, 380.0);
        let rect =
            Rect::from_min_size(pos2(pane.right() - 16.0 - width, pane.top() + 8.0), vec2(width, 38.0));
        let mut ui =
            ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)));
        // Or a click between its controls would reach the terminal behind.
        ui.interact(rect, ui.make_persistent_id("find"), Sense::CLICK | Sense::DRAG);
        let (mut closed, mut step) = (self.escaped, self.step.take());

        let frame =
            Frame::new().fill(theme.surface).stroke(theme.rule()).corner_radius(RADIUS + 2).inner_margin(4);
        frame.show(&mut ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            closed |= Button::quiet("×").named("Close the search").clicked(ui);
            for (text, name, way) in [("↓", "Newer match", Step::Newer), ("↑", "Older match", Step::Older)]
            {
                if Button::quiet(text).named(name).enabled(self.found.is_some()).clicked(ui) {
                    (step, self.wants_focus) = (Some(way), true);
                }
            }
            let count = match self.found {
                Some(Found { number, of }) => format!("{number} of {of}"),
                None if self.query.is_empty() => String::new(),
                None => "No match".into(),
            };
            Line::new(&count, Face::Small, theme.muted).show(ui, 1);
            let field = ui.scope_builder(UiBuilder::new().id_salt("query"), |ui| {
                widgets::field(ui, "Find in the terminal", &mut self.query, "Find", Face::Body)
            });
            if std::mem::take(&mut self.wants_focus) {
                field.inner.request_focus();
            }
            self.had_focus = ui.memory(|memory| memory.has_focus(field.inner.id));
            step = step.or(field.inner.changed().then_some(Step::Stay));
        });
        if let Some(step) = step {
            self.found = terminal.with(|emulator| emulator.find(&self.query, step));
            ui.ctx().request_repaint();
        }
        if closed {
            terminal.with(|emulator| emulator.stop_finding());
            ui.ctx().request_repaint();
        }
        !closed
    }
}

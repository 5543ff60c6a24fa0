//! A panel draws part of the [`Scene`] and sends [`Command`]s. It does no I/O.

mod changes;
mod diagnostics;
pub(super) mod dialog;
mod footer;
mod keys;
mod launcher;
mod map;
pub(super) mod markdown;
mod notices;
mod palette;
mod route;
mod session;
pub mod settings;
mod shell;
mod strip;
mod tabs;
mod ticket;
mod troubles;
mod welcome;

use eframe::egui::{Id, Popup, Role, Sense, Ui, WidgetInfo};
pub use shell::show;

use super::{
    commands::{Action, Command, Offered},
    scene::Scene,
    view::{Side, View},
    widgets::{Button, hold_keys},
};

/// One frame's way in and out of a panel.
pub struct Frame<'a> {
    pub scene: &'a Scene,
    pub view: &'a mut View,
    commands: Vec<Command>,
}

impl Frame<'_> {
    pub fn send(&mut self, command: Command) {
        self.commands.push(command);
    }

    /// Whether a side should take the keyboard now: it was told to, or it is its turn and no control has it.
    pub fn claims_keys(&mut self, ui: &Ui, side: Side) -> bool {
        let free = ui.memory(|memory| memory.focused().is_none()) && !Popup::is_any_open(ui.ctx());
        self.view.keys == side
            && self.view.dialog.is_none()
            && (std::mem::take(&mut self.view.move_keys) || free)
    }

    /// Makes all of `ui` the holder of a side's keys. Tab goes on to its controls. Says whether it has them.
    fn hold_side(&mut self, ui: &Ui, side: Side, name: &str) -> bool {
        let response =
            ui.interact(ui.max_rect(), Id::unique(("keys", name)), Sense::focusable_noninteractive());
        response.widget_info(|| WidgetInfo::labeled(Role::Group, true, name));
        if response.gained_focus() && response.focused_via().is_some() {
            self.view.keys = side;
        }
        if self.claims_keys(ui, side) {
            response.request_focus();
        }
        self.view.dialog.is_none() && hold_keys(ui, &response)
    }

    /// A button that sends `command`.
    pub fn button(&mut self, ui: &mut Ui, button: Button, command: Command) {
        self.offer(ui, button, Ok(command));
    }

    /// A button that is greyed when there is nothing on offer. Gives the reason, to be shown beside it.
    pub fn offer(&mut self, ui: &mut Ui, button: Button, offered: Offered) -> Option<String> {
        let clicked = button.enabled(offered.is_ok()).clicked(ui);
        offered.map(|command| self.commands.extend(clicked.then_some(command))).err()
    }

    pub fn action(&mut self, ui: &mut Ui, button: Button, action: Action) -> Option<String> {
        self.offer(ui, button, action.offer(self.scene, self.view))
    }
}

//! How a control holds the keyboard, and shows that it does.

use eframe::egui::{EventFilter, FocusDirection, Key, Modifiers, Rect, Response, Stroke, StrokeKind, Ui};

use crate::window::theme::{RADIUS, Theme};

/// Keeps the arrows and Esc for a control that has the keyboard, so that only Tab leaves it. Says if it has.
pub fn hold_keys(ui: &Ui, response: &Response) -> bool {
    let tabbed = ui.input(|input| input.key_pressed(Key::Tab));
    ui.memory_mut(|memory| {
        let has_keys = memory.has_focus(response.id);
        let held = EventFilter { horizontal_arrows: true, vertical_arrows: true, escape: true, tab: false };
        memory.set_focus_lock_filter(response.id, held);
        // The filter holds only from the frame after focus arrives.
        if has_keys && !tabbed {
            memory.move_focus(FocusDirection::None);
        }
        has_keys
    })
}

/// Takes this frame's presses of two opposite keys, and gives how far they go forward.
pub fn steps(ui: &Ui, back: Key, forward: Key) -> isize {
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
    presses(forward) - presses(back)
}

/// Shows where the keyboard is, and brings it into view when it arrives.
pub fn focus_ring(ui: &Ui, response: &Response, rect: Rect) {
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    if response.has_focus() {
        let ring = Stroke::new(1.5, Theme::of(ui.ctx()).accent);
        ui.painter().rect_stroke(rect, RADIUS + 1, ring, StrokeKind::Inside);
    }
}

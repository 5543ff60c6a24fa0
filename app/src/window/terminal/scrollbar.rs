use eframe::egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};
use perseverance_core::terminal::Frame;

use crate::window::theme::Theme;

const SHORTEST_THUMB: f32 = 28.0;

#[derive(Default)]
pub struct Scrollbar {
    /// How far down the thumb it is being held.
    grip: Option<f32>,
}

impl Scrollbar {
    /// Gives the offset that it was dragged to.
    pub fn show(&mut self, ui: &Ui, id: Id, track: Rect, frame: &Frame) -> Option<usize> {
        if frame.history == 0 {
            return None;
        }
        let response = ui.interact(track, id, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Scrollback"));
        let (rows, history) = (f32::from(frame.size.rows), frame.history as f32);
        let length = (track.height() * rows / (rows + history)).max(SHORTEST_THUMB);
        let travel = (track.height() - length).max(1.0);
        let top = track.top() + travel * (1.0 - frame.offset as f32 / history);

        let active = response.hovered() || response.dragged();
        let thumb =
            Rect::from_x_y_ranges(track.x_range().shrink(if active { 2.0 } else { 4.0 }), top..=top + length);
        let strength = if active || frame.offset > 0 { 0.6 } else { 0.25 };
        ui.painter().rect_filled(thumb, 4, Theme::of(ui.ctx()).muted.gamma_multiply(strength));

        let held = response.interact_pointer_pos().map(|at| at.y);
        let on_thumb = |y: f32| if thumb.y_range().contains(y) { y - top } else { length / 2.0 };
        self.grip = held.map(|y| self.grip.unwrap_or_else(|| on_thumb(y)));
        let fraction = ((held? - self.grip? - track.top()) / travel).clamp(0.0, 1.0);
        Some(((1.0 - fraction) * history).round() as usize).filter(|&offset| offset != frame.offset)
    }
}

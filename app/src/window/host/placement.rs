//! The window's size and place on the desktop, and saving the [`Layout`].

use std::time::{Duration, Instant};

use eframe::{
    CreationContext,
    egui::{Context, Pos2, Rect, ViewportCommand, pos2, vec2},
};
use perseverance_core::Platform;

use super::Window;
use crate::window::view::Layout;

pub const SETTING: &str = "layout";
/// A window that is being moved or resized is saved no more often than this.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// The pixels in one unit of position. Screens of different scales share points on macOS, and pixels elsewhere.
fn unit(scale: f32) -> f32 {
    if Platform::HERE == Platform::MacOs { scale } else { 1.0 }
}

/// Where a window goes so as to be whole on the screen that holds most of it. `None` if it is on none.
fn on_screen(window: Rect, screens: impl Iterator<Item = Rect>) -> Option<Pos2> {
    let shared = |screen: &Rect| screen.intersect(window).area();
    let screen = screens
        .filter(|screen| screen.intersect(window).is_positive())
        .max_by(|one, other| shared(one).total_cmp(&shared(other)))?;
    Some(window.min.min(screen.max - window.size()).max(screen.min))
}

/// Call before the window is first shown. With no place to go back to, it stays centred.
pub fn restore(creation: &CreationContext, layout: &Layout) {
    if let (Some(window), Some(position)) = (creation.winit_window(), layout.position) {
        let screens = window.available_monitors().map(|screen| {
            let (corner, size) = (screen.position().cast(), screen.size().cast());
            Rect::from_min_size(pos2(corner.x, corner.y), vec2(size.width, size.height))
                / unit(screen.scale_factor() as f32)
        });
        let (size, unit) = (window.outer_size().cast(), unit(window.scale_factor() as f32));
        let saved = Rect::from_min_size(position.into(), vec2(size.width, size.height) / unit);
        if let (Some(place), Ok(mut corner)) = (on_screen(saved, screens), window.outer_position()) {
            (corner.x, corner.y) = ((place.x * unit) as i32, (place.y * unit) as i32);
            window.set_outer_position(corner);
        }
    }
    // After the move, which would undo it, and as a command, since X11 ignores it for a hidden window.
    if layout.maximized {
        creation.egui_ctx.send_viewport_cmd(ViewportCommand::Maximized(true));
    }
}

impl Window {
    pub(super) fn follow_layout(&mut self, ctx: &Context) {
        let layout = &mut self.view.layout;
        let dragging = ctx.input(|input| {
            let (viewport, scale) = (input.viewport(), input.pixels_per_point());
            layout.maximized = viewport.maximized.unwrap_or(layout.maximized);
            if !layout.maximized && viewport.fullscreen != Some(true) && viewport.minimized != Some(true) {
                // The viewport's own rectangles need a position, which Wayland never tells.
                layout.size = input.raw.screen_rect.map_or(layout.size, |rect| rect.size().into());
                let corner = viewport.outer_rect.map(|rect| (rect.min * scale / unit(scale)).round().into());
                layout.position = corner.or(layout.position);
            }
            input.pointer.any_down()
        });
        if *layout != self.memory.saved.0 && !dragging {
            match SAVE_EVERY.checked_sub(self.memory.saved.1.elapsed()) {
                Some(wait) => ctx.request_repaint_after(wait),
                None => self.save_layout(),
            }
        }
    }

    pub(super) fn save_layout(&mut self) {
        let layout = self.view.layout.clone();
        if layout != self.memory.saved.0 {
            self.memory.saved = (layout.clone(), Instant::now());
            self.jobs.save(move |store| store.set_setting(None, SETTING, &layout));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_comes_back_whole_on_a_screen_that_is_still_there() {
        let rect = |x, y, width, height| Rect::from_min_size(pos2(x, y), vec2(width, height));
        let screens = [rect(0.0, 0.0, 1920.0, 1080.0), rect(-800.0, 0.0, 800.0, 500.0)];
        let placed = |x, y| on_screen(rect(x, y, 900.0, 600.0), screens.into_iter());
        assert_eq!(placed(40.0, 50.0), Some(pos2(40.0, 50.0)));
        assert_eq!(placed(1800.0, -300.0), Some(pos2(1020.0, 0.0)));
        assert_eq!(placed(-100.0, 0.0), Some(pos2(0.0, 0.0)));
        assert_eq!(placed(-700.0, 100.0), Some(pos2(-800.0, 0.0)), "too large, so its title bar stays");
        assert_eq!(placed(2000.0, 1200.0), None);
    }
}

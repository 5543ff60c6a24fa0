//! Which terminals are on screen. One that a pass did not show is told so, and its drawing is let go.

use eframe::egui::{Context, Plugin, Ui};
use perseverance_core::terminal::{Emulator, Terminal};

use super::paint::Canvas;

#[derive(Default)]
struct Showing {
    last_pass: Vec<(Terminal, Canvas)>,
    this_pass: Vec<(Terminal, Canvas)>,
}

/// Absent for a terminal that has just come into view.
pub fn take_canvas(ctx: &Context, terminal: &Terminal) -> Option<Canvas> {
    let showing = ctx.plugin_or_default::<Showing>();
    let shown = &mut showing.lock().last_pass;
    Some(shown.swap_remove(shown.iter().position(|(shown, _)| shown == terminal)?).1)
}

pub fn keep_canvas(ctx: &Context, terminal: &Terminal, canvas: Canvas) {
    ctx.plugin_or_default::<Showing>().lock().this_pass.push((terminal.clone(), canvas));
}

impl Plugin for Showing {
    fn debug_name(&self) -> &'static str {
        "terminals on screen"
    }

    fn on_end_pass(&mut self, _: &mut Ui) {
        for (terminal, _) in self.last_pass.drain(..) {
            terminal.wake_on_output(false);
            terminal.with(Emulator::hide);
        }
        std::mem::swap(&mut self.last_pass, &mut self.this_pass);
    }
}

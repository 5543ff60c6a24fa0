//! Which terminals are on screen. One that a pass did not show is told so, and its drawing is let go.

use eframe::egui::{Context, Plugin, Ui};
use perseverance_core::terminal::{Awaited, Emulator, Terminal};

use super::paint::Canvas;

#[derive(Default)]
struct Showing(Vec<Entry>);

struct Entry {
    terminal: Terminal,
    canvas: Canvas,
    in_this_pass: bool,
}

/// Absent for a terminal that has just come into view.
pub fn take_canvas(ctx: &Context, terminal: &Terminal) -> Option<Canvas> {
    let showing = ctx.plugin_or_default::<Showing>();
    let entries = &mut showing.lock().0;
    Some(entries.swap_remove(entries.iter().position(|entry| entry.terminal == *terminal)?).canvas)
}

pub fn keep_canvas(ctx: &Context, terminal: &Terminal, canvas: Canvas) {
    ctx.plugin_or_default::<Showing>().lock().0.push(Entry {
        terminal: terminal.clone(),
        canvas,
        in_this_pass: true,
    });
}

impl Plugin for Showing {
    fn debug_name(&self) -> &'static str {
        "terminals on screen"
    }

    fn on_end_pass(&mut self, _: &mut Ui) {
        for Entry { terminal, .. } in self.0.extract_if(.., |entry| !std::mem::take(&mut entry.in_this_pass))
        {
            terminal.wake_on(Awaited::Nothing);
            terminal.with(Emulator::hide);
        }
    }
}

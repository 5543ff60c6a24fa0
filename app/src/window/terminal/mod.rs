//! The terminal pane: a view of one [`Terminal`], which owns everything that lasts.

mod direct;
mod find;
mod glyphs;
mod keyboard;
mod overlays;
mod paint;
mod pointer;
mod scrollbar;
mod shapes;
mod showing;

use std::{
    mem,
    time::{Duration, Instant},
};

use alacritty_terminal::vte::ansi::NamedColor;
use eframe::egui::{
    Context, CursorIcon, Id, Rect, Response, Role, Sense, Ui, Vec2, ViewportCommand, WidgetInfo,
    emath::GuiRounding, os::OperatingSystem, vec2,
};
use perseverance_core::{
    Platform,
    terminal::{Awaited, Emulator, Size, Terminal, quoted_path},
};

use self::{
    find::FindBar,
    keyboard::{Habits, Keyboard},
    paint::{Canvas, Layout},
    pointer::Mouse,
    scrollbar::Scrollbar,
};

/// Around the cells. The scrollbar is in the margin on the right.
const MARGIN: Vec2 = vec2(14.0, 10.0);
/// A size that keeps changing is passed on once it has stood this long.
const SETTLE_SECONDS: f64 = 0.1;
/// Nobody reads lines that come faster than this, and each frame takes time from the parser.
const FLOOD_BYTES_PER_SECOND: f64 = 2e6;
const FLOOD_FRAME: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub dark: bool,
    pub font_size: f32,
    /// On macOS, whether Option is Meta rather than a way to type more characters.
    pub option_as_meta: bool,
}

pub struct Shown {
    pub response: Response,
    /// The address of a link that was clicked. It comes from the program, and may have any scheme.
    pub link: Option<String>,
    /// What fits the pane.
    pub size: Size,
}

/// Keep one for each terminal.
#[derive(Default)]
pub struct TerminalView {
    keyboard: Keyboard,
    mouse: Mouse,
    scrollbar: Scrollbar,
    find: Option<FindBar>,
    wants_focus: bool,
    wants_copy: bool,
    wants_paste: bool,
    /// The size that fits, and since when.
    fitting: Option<(Size, f64)>,
    last_shown: f64,
}

fn cells_in(pane: Vec2, cell: Vec2) -> Size {
    let fits = (pane - 2.0 * MARGIN) / cell;
    Size { columns: fits.x as u16, rows: fits.y as u16 }.within_limits()
}

/// The size to start a terminal with, so that its first screen needs no reflow.
pub fn fitting(ctx: &Context, pane: Vec2, font_size: f32) -> Size {
    cells_in(pane, glyphs::Metrics::of(ctx, font_size).cell)
}

impl TerminalView {
    /// Takes the keys when it is next shown.
    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    /// Opens the search bar.
    pub fn find(&mut self) {
        self.find.get_or_insert_default().wants_focus = true;
    }

    /// Copies the selection, if there is one.
    pub fn copy(&mut self) {
        self.wants_copy = true;
    }

    pub fn paste(&mut self) {
        self.wants_paste = true;
    }

    /// Fills the space that is left.
    pub fn show(&mut self, ui: &mut Ui, terminal: &Terminal, look: &Look) -> Shown {
        let (ctx, pane) = (ui.ctx().clone(), ui.available_rect_before_wrap());
        let earlier = showing::take_canvas(&ctx, terminal);
        let appeared = earlier.is_none();
        let mut canvas = Canvas::reuse(earlier, &ctx, look.font_size);
        let metrics = canvas.metrics();
        let layout = Layout { origin: (pane.min + MARGIN).round_to_pixels(metrics.scale), metrics };
        let size = cells_in(pane.size(), metrics.cell);

        ui.advance_cursor_after_rect(pane);
        self.find.iter_mut().for_each(|bar| bar.take_keys(ui));
        let (response, has_keys) =
            self.interact(ui, ui.make_persistent_id(("terminal", terminal.id())), pane);
        let focused = has_keys && ui.input(|input| input.focused);
        let settled = self.size_has_settled(&ctx, size) || appeared;

        terminal.with(|emulator| {
            emulator.set_dark(look.dark);
            if settled {
                emulator.resize(size, [metrics.pixels().x as u16, metrics.pixels().y as u16]);
            }
            emulator.set_focus(focused);
        });
        self.take_input(&response, has_keys, look, terminal);
        terminal.wake_on(Awaited::Output);
        let (frame, link, hovered) = terminal.with(|emulator| {
            let link = self.mouse.handle(&response, layout, emulator);
            let hovered = self.mouse.link_under(&response, layout, emulator);
            describe(&response, hovered.is_some(), emulator);
            self.pace(&ctx, terminal, emulator);
            (emulator.frame(), link, hovered)
        });

        let painter = ui.painter_at(pane);
        painter.rect_filled(pane, 0, paint::named(&frame.palette, NamedColor::Background));
        canvas.paint(&painter, layout, &frame, focused);
        showing::keep_canvas(&ctx, terminal, canvas);
        if let Some(link) = hovered {
            overlays::link(ui, &painter, layout, &frame, &link);
        }
        if has_keys {
            overlays::composition(&painter, layout, &frame, &self.keyboard.composing, look.font_size);
        }
        let track = pane.with_min_x(pane.right() - 12.0).shrink2(vec2(0.0, 3.0));
        if let Some(offset) = self.scrollbar.show(ui, response.id.with("scrollbar"), track, &frame) {
            terminal.with(|emulator| emulator.scroll_to(offset));
            self.focus();
            ctx.request_repaint();
        }
        if self.find.take_if(|bar| !bar.show(ui, pane, terminal)).is_some() {
            self.focus();
        }
        Shown { response, link, size }
    }

    /// Gives whether it has the keys.
    fn interact(&mut self, ui: &Ui, id: Id, pane: Rect) -> (Response, bool) {
        let response = ui.interact(pane, id, Sense::click_and_drag());
        let pressed = response.is_pointer_button_down_on() || response.clicked();
        let has_keys = ui.memory_mut(|memory| {
            if (mem::take(&mut self.wants_focus) || pressed) && !memory.has_focus(id) {
                memory.request_focus(id);
            }
            memory.has_focus(id)
        });
        if has_keys {
            direct::ask_for_keys(ui.ctx());
        }
        (response, has_keys)
    }

    fn take_input(&mut self, response: &Response, has_keys: bool, look: &Look, terminal: &Terminal) {
        let ctx = &response.ctx;
        let platform = match ctx.os() {
            OperatingSystem::Mac => Platform::MacOs,
            OperatingSystem::Windows => Platform::Windows,
            _ => Platform::Linux,
        };
        let copied = terminal.with(|emulator| {
            mem::take(&mut self.wants_copy)
                .then(|| emulator.selected_text())
                .flatten()
                .or(emulator.take_copied())
        });
        if let Some(text) = copied {
            ctx.copy_text(text);
        }
        if mem::take(&mut self.wants_paste) {
            ctx.send_viewport_cmd(ViewportCommand::RequestPaste);
        }
        if has_keys {
            let events: Vec<_> = ctx.input_mut(|input| {
                input.events.extract_if(.., |event| keyboard::is_for_terminal(event)).collect()
            });
            self.keyboard.handle(
                ctx,
                &events,
                Habits { platform, option_as_meta: look.option_as_meta },
                terminal,
            );
        }
        if !has_keys || ctx.input(|input| !input.focused) {
            self.keyboard = Keyboard::default();
        }
        // Most systems do not say where a file was dropped.
        if has_keys || response.contains_pointer() {
            for file in ctx.input_mut(|input| mem::take(&mut input.raw.dropped_files)) {
                terminal.with(|emulator| emulator.paste(&quoted_path(file.path(), platform)));
                self.wants_focus = true;
            }
        }
    }

    /// A lone change counts at once. A drag, which would make the program redraw at every step, waits.
    fn size_has_settled(&mut self, ctx: &Context, size: Size) -> bool {
        let (now, dragging) = ctx.input(|input| (input.time, input.pointer.any_down()));
        let (earlier, since) = *self.fitting.get_or_insert((size, f64::NEG_INFINITY));
        let calm = now - since >= SETTLE_SECONDS;
        if earlier != size {
            self.fitting = Some((size, now));
        }
        let settled = calm && (earlier == size || !dragging);
        if !settled {
            ctx.request_repaint_after_secs(SETTLE_SECONDS as f32);
        }
        settled
    }

    /// Asks for the next frame by the clock where the next output would be the wrong moment.
    fn pace(&mut self, ctx: &Context, terminal: &Terminal, emulator: &mut Emulator) {
        let now = ctx.input(|input| input.time);
        let seconds = (now - mem::replace(&mut self.last_shown, now)).max(0.03);
        let fast = emulator.take_output_count() as f64 > FLOOD_BYTES_PER_SECOND * seconds;
        // A full-screen program that is this busy is animating, and every frame counts.
        if fast && !emulator.is_full_screen() {
            terminal.wake_on(Awaited::Pause);
            ctx.request_repaint_after(FLOOD_FRAME);
        } else if let Some(until) = emulator.frame_held_until() {
            ctx.request_repaint_after(until.saturating_duration_since(Instant::now()));
        }
    }
}

/// For screen readers, and the pointer's shape.
fn describe(response: &Response, on_link: bool, emulator: &Emulator) {
    let ctx = &response.ctx;
    response.widget_info(|| WidgetInfo::labeled(Role::Terminal, true, "Terminal"));
    ctx.accesskit_node_builder(response.id, |node| node.set_value(emulator.text()));
    let held = ctx.input(|input| input.modifiers);
    if response.hovered() && on_link && held.command {
        ctx.set_cursor_icon(CursorIcon::PointingHand);
    } else if response.hovered() && (held.shift || !emulator.wants_pointer()) {
        ctx.set_cursor_icon(CursorIcon::Text);
    }
}

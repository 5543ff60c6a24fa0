//! The pointer: it selects, scrolls and opens links, unless the program has asked for it.

use std::time::Duration;

use alacritty_terminal::index::Side;
use eframe::egui::{self, Event, MouseWheelUnit, OutputCommand, PointerButton, Pos2, Response, Vec2, vec2};
use perseverance_core::terminal::{Button, Emulator, Link, Place, Pointer, Unit};

use super::{keyboard::modifiers, paint::Layout};

const DOUBLE_CLICK_SECONDS: f64 = 0.4;
const LINES_PER_NOTCH: f32 = 3.0;

#[derive(Default)]
pub struct Mouse {
    gesture: Option<Gesture>,
    /// When and where the last press was, and how many came in a row.
    last_press: Option<(f64, Place, usize)>,
    last_reported: Option<Place>,
    /// Wheel travel that does not yet make a line.
    travel: Vec2,
}

enum Gesture {
    Selecting,
    Reporting(Button),
    Opening(Link),
}

impl Mouse {
    /// Gives the address of a link that was clicked.
    pub fn handle(&mut self, response: &Response, layout: Layout, emulator: &mut Emulator) -> Option<String> {
        let ctx = &response.ctx;
        let (events, now, held, at) = ctx
            .input(|input| (input.events.clone(), input.time, input.modifiers, input.pointer.latest_pos()));
        let ours = response.hovered() || response.is_pointer_button_down_on() || response.drag_stopped();
        let mut opened = None;
        for event in events {
            match event {
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if ours && response.rect.contains(pos) =>
                {
                    self.press(button, locate(layout, pos, emulator), modifiers, now, emulator);
                }
                Event::PointerButton { pos, pressed: false, modifiers: held, .. } => {
                    let (place, _) = locate(layout, pos, emulator);
                    match self.gesture.take() {
                        Some(Gesture::Reporting(button)) => {
                            emulator.pointer(Pointer::Release(button), place, modifiers(held))
                        }
                        Some(Gesture::Opening(link)) => {
                            opened = emulator.link_at(place).filter(|under| *under == link)
                        }
                        Some(Gesture::Selecting) => {
                            let settled = emulator.selected_text().map(OutputCommand::TextSelectionSettled);
                            settled
                                .map_or_else(|| emulator.clear_selection(), |command| ctx.send_cmd(command));
                        }
                        None => {}
                    }
                }
                Event::PointerMoved(pos) if ours || self.gesture.is_some() => {
                    self.moved(locate(layout, pos, emulator), held, emulator);
                }
                Event::MiddleClickPaste { text, .. } if ours && (held.shift || !emulator.wants_pointer()) => {
                    emulator.paste(&text);
                }
                Event::MouseWheel { unit, delta, modifiers, .. } if ours => {
                    let lines = match unit {
                        MouseWheelUnit::Point => delta / layout.metrics.cell.y,
                        // A program that takes the wheel has its own idea of how far a notch goes.
                        MouseWheelUnit::Line if emulator.wants_pointer() && !modifiers.shift => delta,
                        MouseWheelUnit::Line => delta * LINES_PER_NOTCH,
                        MouseWheelUnit::Page => delta * f32::from(emulator.size().rows),
                    };
                    self.wheel(
                        lines,
                        locate(layout, at.unwrap_or_default(), emulator).0,
                        modifiers,
                        emulator,
                    );
                }
                _ => {}
            }
        }
        if let (Some(Gesture::Selecting), Some(at), true) =
            (&self.gesture, at, response.is_pointer_button_down_on())
        {
            // Dragging past the top or the bottom scrolls, and faster from further out.
            let beyond = at.y.clamp(response.rect.top() + 4.0, response.rect.bottom() - 4.0) - at.y;
            if beyond != 0.0 {
                emulator.scroll((beyond.signum() + beyond / layout.metrics.cell.y) as i32);
                ctx.request_repaint_after(Duration::from_millis(40));
            }
            self.moved(locate(layout, at, emulator), held, emulator);
        }
        opened.map(|link| link.address)
    }

    /// The link under a pointer that is doing nothing else.
    pub fn link_under(&self, response: &Response, layout: Layout, emulator: &Emulator) -> Option<Link> {
        let at = response.hover_pos().filter(|_| matches!(self.gesture, None | Some(Gesture::Opening(_))))?;
        emulator.link_at(locate(layout, at, emulator).0)
    }

    fn press(
        &mut self,
        button: PointerButton,
        (place, side): (Place, Side),
        held: egui::Modifiers,
        now: f64,
        emulator: &mut Emulator,
    ) {
        let button = match button {
            PointerButton::Primary if self.gesture.is_none() => Button::Left,
            PointerButton::Middle if self.gesture.is_none() => Button::Middle,
            PointerButton::Secondary if self.gesture.is_none() => Button::Right,
            _ => return,
        };
        if let Some(link) = emulator.link_at(place).filter(|_| held.command && button == Button::Left) {
            self.gesture = Some(Gesture::Opening(link));
        } else if emulator.wants_pointer() && !held.shift {
            emulator.clear_selection();
            emulator.pointer(Pointer::Press(button), place, modifiers(held));
            (self.gesture, self.last_reported) = (Some(Gesture::Reporting(button)), Some(place));
        } else if button == Button::Left {
            let again = self
                .last_press
                .filter(|&(then, there, _)| now - then < DOUBLE_CLICK_SECONDS && there == place);
            let count = again.map_or(1, |(_, _, count)| count % 3 + 1);
            (self.gesture, self.last_press) = (Some(Gesture::Selecting), Some((now, place, count)));
            let extends = held.shift && !emulator.wants_pointer() && emulator.selected_text().is_some();
            match count {
                1 if extends => emulator.select_to(place, side),
                1 if held.alt => emulator.select_from(place, side, Unit::Block),
                _ => emulator.select_from(place, side, [Unit::Character, Unit::Word, Unit::Line][count - 1]),
            }
        }
    }

    fn moved(&mut self, (place, side): (Place, Side), held: egui::Modifiers, emulator: &mut Emulator) {
        let button = match self.gesture {
            Some(Gesture::Selecting) => return emulator.select_to(place, side),
            Some(Gesture::Reporting(button)) => Some(button),
            None if emulator.wants_pointer() && !held.shift => None,
            _ => return,
        };
        if self.last_reported.replace(place) != Some(place) {
            emulator.pointer(Pointer::Move(button), place, modifiers(held));
        }
    }

    fn wheel(&mut self, lines: Vec2, place: Place, held: egui::Modifiers, emulator: &mut Emulator) {
        // macOS turns the wheel sideways while Shift is held.
        self.travel += if held.shift { vec2(0.0, lines.x + lines.y) } else { lines };
        let whole = vec2(self.travel.x.trunc(), self.travel.y.trunc());
        self.travel -= whole;
        emulator.wheel(whole.y as i32, place, modifiers(held));
        if whole.x != 0.0 && lines.x.abs() > lines.y.abs() {
            let button = if whole.x > 0.0 { Button::WheelLeft } else { Button::WheelRight };
            emulator.pointer(Pointer::Press(button), place, modifiers(held));
        }
    }
}

/// The nearest cell to a point, and which half of it.
fn locate(layout: Layout, at: Pos2, emulator: &Emulator) -> (Place, Side) {
    let size = vec2(emulator.size().columns.into(), emulator.size().rows.into());
    let cells = ((at - layout.origin) / layout.metrics.cell).clamp(Vec2::ZERO, size - Vec2::splat(0.01));
    let side = if cells.x.fract() < 0.5 { Side::Left } else { Side::Right };
    (Place { row: cells.y as usize, column: cells.x as usize }, side)
}

//! What the person does, turned into what the program is sent.

use std::mem;

use alacritty_terminal::{grid::Scroll, term::TermMode};

use super::Emulator;
use crate::terminal::{
    Button, Key, KeyEvent, KeyMode, Modifiers, Place, Pointer, Stroke, encode_key, mouse, paste,
};

impl Emulator {
    pub fn key(&mut self, event: KeyEvent) {
        let bytes = encode_key(event, self.key_mode());
        if event.stroke == Stroke::Release { self.send(bytes) } else { self.write(bytes) }
    }

    pub fn paste(&mut self, text: &str) {
        if !text.is_empty() {
            self.write(paste::encode(text, self.in_mode(TermMode::BRACKETED_PASTE)));
        }
    }

    /// Sends bytes as they are. Like any typing, it brings the view back to the cursor.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        if !bytes.as_ref().is_empty() {
            self.send(bytes);
            self.reports.attend();
            self.term.selection = None;
            self.term.scroll_display(Scroll::Bottom);
        }
    }

    /// Whether clicks belong to the program. They do not while older lines are in view.
    pub fn wants_pointer(&self) -> bool {
        self.in_mode(TermMode::MOUSE_MODE) && self.term.grid().display_offset() == 0
    }

    pub fn pointer(&mut self, pointer: Pointer, place: Place, modifiers: Modifiers) {
        self.send(mouse::encode(pointer, place, modifiers, *self.term.mode()));
    }

    /// Turns the wheel, by lines towards the top. Shift keeps it from the program.
    pub fn wheel(&mut self, lines: i32, place: Place, modifiers: Modifiers) {
        let (button, arrow) =
            if lines > 0 { (Button::WheelUp, Key::Up) } else { (Button::WheelDown, Key::Down) };
        let as_arrows = self.term.mode().contains(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL);
        let step = if self.wants_pointer() && !modifiers.shift {
            mouse::encode(Pointer::Press(button), place, modifiers, *self.term.mode())
        } else if as_arrows {
            encode_key(KeyEvent::press(arrow, Modifiers::NONE), self.key_mode()).into_bytes()
        } else {
            return self.scroll(lines);
        };
        self.send(step.repeat(lines.unsigned_abs().min(200) as usize));
    }

    pub fn set_focus(&mut self, focused: bool) {
        if mem::replace(&mut self.focused, focused) == focused {
            return;
        }
        self.reports.attend();
        if self.in_mode(TermMode::FOCUS_IN_OUT) {
            self.send(if focused { "\x1b[I" } else { "\x1b[O" });
        }
    }

    fn key_mode(&mut self) -> KeyMode {
        KeyMode { application_cursor: self.in_mode(TermMode::APP_CURSOR), kitty: self.kitty().flags }
    }
}

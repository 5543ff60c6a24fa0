//! The bytes for the pointer, for programs that have asked about it.

use alacritty_terminal::term::TermMode;

use super::keys::Modifiers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left = 0,
    Middle = 1,
    Right = 2,
    WheelUp = 64,
    WheelDown = 65,
    WheelLeft = 66,
    WheelRight = 67,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Press(Button),
    Release(Button),
    /// With the button that is held.
    Move(Option<Button>),
}

/// A cell of the screen as it is shown, counted from its top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub row: usize,
    pub column: usize,
}

/// Empty when the program did not ask for this kind of event, or its encoding cannot reach the place.
pub(super) fn encode(pointer: Pointer, place: Place, modifiers: Modifiers, mode: TermMode) -> Vec<u8> {
    const NO_BUTTON: usize = 3;
    const MOVED: usize = 32;
    let sgr = mode.contains(TermMode::SGR_MOUSE);
    let (asked, button) = match pointer {
        Pointer::Release(_) if !sgr => (TermMode::MOUSE_MODE, NO_BUTTON),
        Pointer::Press(button) | Pointer::Release(button) => (TermMode::MOUSE_MODE, button as usize),
        Pointer::Move(Some(held)) => (TermMode::MOUSE_DRAG | TermMode::MOUSE_MOTION, MOVED + held as usize),
        Pointer::Move(None) => (TermMode::MOUSE_MOTION, MOVED + NO_BUTTON),
    };
    if !mode.intersects(asked) {
        return Vec::new();
    }
    let held = 4 * usize::from(modifiers.shift)
        + 8 * usize::from(modifiers.alt)
        + 16 * usize::from(modifiers.control);
    let numbers @ [code, x, y] = [button + held, place.column + 1, place.row + 1];
    if sgr {
        let last = if matches!(pointer, Pointer::Release(_)) { 'm' } else { 'M' };
        return format!("\x1b[<{code};{x};{y}{last}").into_bytes();
    }
    let numbers = numbers.iter().map(|number| number + 32);
    let encoded: Option<Vec<u8>> = if mode.contains(TermMode::UTF8_MOUSE) {
        numbers
            .map(|number| char::from_u32(number as u32))
            .collect::<Option<String>>()
            .map(String::into_bytes)
    } else {
        numbers.map(|number| u8::try_from(number).ok()).collect()
    };
    encoded.map(|numbers| [b"\x1b[M", &numbers[..]].concat()).unwrap_or_default()
}

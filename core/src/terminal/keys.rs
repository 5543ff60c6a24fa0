//! The bytes for a key: xterm's, or the kitty keyboard protocol's when the program has asked for it.

use alacritty_terminal::vte::ansi::KeyboardModes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// What the key types with no modifier held.
    Char(char),
    Enter,
    Tab,
    Backspace,
    Escape,
    Up,
    Down,
    Right,
    Left,
    Home,
    End,
    Insert,
    Delete,
    PageUp,
    PageDown,
    /// F1 to F35.
    Function(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub shift: bool,
    pub alt: bool,
    pub control: bool,
    /// Command, or the Windows key.
    pub logo: bool,
}

impl Modifiers {
    pub const NONE: Self = Self { shift: false, alt: false, control: false, logo: false };
    pub const SHIFT: Self = Self { shift: true, ..Self::NONE };
    pub const ALT: Self = Self { alt: true, ..Self::NONE };
    pub const CONTROL: Self = Self { control: true, ..Self::NONE };

    fn parameter(self) -> u8 {
        1 + u8::from(self.shift)
            + 2 * u8::from(self.alt)
            + 4 * u8::from(self.control)
            + 8 * u8::from(self.logo)
    }

    /// Whether they turn a key that types into a command.
    fn command(self) -> bool {
        self.alt || self.control || self.logo
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Press = 1,
    Repeat = 2,
    Release = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyEvent {
    pub key: Key,
    pub modifiers: Modifiers,
    pub stroke: Stroke,
    /// What the layout makes of the key with Shift and Caps Lock, where that is known.
    pub typed: Option<char>,
}

impl KeyEvent {
    pub fn press(key: Key, modifiers: Modifiers) -> Self {
        Self { key, modifiers, stroke: Stroke::Press, typed: None }
    }

    fn typed(&self, base: char) -> char {
        let shifted = || base.to_uppercase().next().filter(|_| self.modifiers.shift);
        self.typed.or_else(shifted).unwrap_or(base)
    }
}

/// What the program has asked of the keyboard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyMode {
    pub application_cursor: bool,
    pub kitty: KeyboardModes,
}

/// Empty when the mode has nothing to say about the event.
pub fn encode(event: KeyEvent, mode: KeyMode) -> String {
    if event.stroke == Stroke::Release && !mode.kitty.contains(KeyboardModes::REPORT_EVENT_TYPES) {
        return String::new();
    }
    let everything = mode.kitty.contains(KeyboardModes::REPORT_ALL_KEYS_AS_ESC);
    let distinct = everything || mode.kitty.contains(KeyboardModes::DISAMBIGUATE_ESC_CODES);
    let bare = event.modifiers == Modifiers::NONE;
    let as_kitty = match event.key {
        _ if everything => true,
        // These stay as they were, so that `reset` can be typed after a program has crashed.
        Key::Enter | Key::Tab | Key::Backspace => distinct && !bare,
        Key::Char(_) => event.stroke == Stroke::Release || distinct && event.modifiers.command(),
        _ => distinct || mode.kitty.contains(KeyboardModes::REPORT_EVENT_TYPES),
    };
    match event.stroke {
        _ if as_kitty => kitty(event, mode.kitty),
        Stroke::Release => String::new(),
        _ => legacy(event, mode.application_cursor),
    }
}

/// A key's number and final byte in a control sequence.
fn name(key: Key) -> (u32, char) {
    const F5_TO_F12: [u32; 8] = [15, 17, 18, 19, 20, 21, 23, 24];
    match key {
        Key::Char(base) => (base.into(), 'u'),
        Key::Enter => (13, 'u'),
        Key::Tab => (9, 'u'),
        Key::Backspace => (127, 'u'),
        Key::Escape => (27, 'u'),
        Key::Up => (1, 'A'),
        Key::Down => (1, 'B'),
        Key::Right => (1, 'C'),
        Key::Left => (1, 'D'),
        Key::Home => (1, 'H'),
        Key::End => (1, 'F'),
        Key::Insert => (2, '~'),
        Key::Delete => (3, '~'),
        Key::PageUp => (5, '~'),
        Key::PageDown => (6, '~'),
        Key::Function(number @ ..=4) => (1, char::from(b'P' + number.saturating_sub(1))),
        Key::Function(number @ 5..=12) => (F5_TO_F12[usize::from(number - 5)], '~'),
        Key::Function(number) => (57363 + u32::from(number), 'u'),
    }
}

fn legacy(event: KeyEvent, application_cursor: bool) -> String {
    let KeyEvent { key, modifiers, .. } = event;
    let text = match key {
        Key::Char(_) if modifiers.logo => return String::new(),
        Key::Char(base) if modifiers.control => control(event.typed(base)).to_string(),
        Key::Char(base) => event.typed(base).to_string(),
        // Agents take a line feed as a new line in the prompt, and shells take it as Enter.
        Key::Enter if modifiers == Modifiers::SHIFT => "\n".into(),
        Key::Enter => "\r".into(),
        Key::Tab if modifiers.shift => "\x1b[Z".into(),
        Key::Tab => "\t".into(),
        Key::Backspace if modifiers.control => "\x08".into(),
        Key::Backspace => "\x7f".into(),
        Key::Escape => "\x1b".into(),
        // The terminal's description calls these F1 to F12 with Shift, and then with Control.
        Key::Function(number @ 13..) => {
            let modifiers = if number <= 24 { Modifiers::SHIFT } else { Modifiers::CONTROL };
            return legacy(KeyEvent::press(Key::Function((number - 1) % 12 + 1), modifiers), false);
        }
        _ => {
            return match (name(key), modifiers.parameter()) {
                ((number, '~'), 1) => format!("\x1b[{number}~"),
                ((_, last), 1) if application_cursor || last >= 'P' => format!("\x1bO{last}"),
                ((_, last), 1) => format!("\x1b[{last}"),
                ((number, last), held) => format!("\x1b[{number};{held}{last}"),
            };
        }
    };
    if modifiers.alt { format!("\x1b{text}") } else { text }
}

fn control(typed: char) -> char {
    match typed {
        ' ' | '2' => '\0',
        '3'..='7' => char::from(typed as u8 - b'3' + 0x1b),
        '8' | '?' => '\x7f',
        '/' | '-' => '\x1f',
        '@'..='~' => char::from(typed as u8 & 0x1f),
        _ => typed,
    }
}

fn kitty(event: KeyEvent, flags: KeyboardModes) -> String {
    // `CSI R` would read as a cursor report.
    let (number, last) = if event.key == Key::Function(3) { (13, '~') } else { name(event.key) };
    let mut fields = [number.to_string(), event.modifiers.parameter().to_string(), String::new()];
    if flags.contains(KeyboardModes::REPORT_EVENT_TYPES) && event.stroke != Stroke::Press {
        fields[1] += &format!(":{}", event.stroke as u8);
    }
    if let Key::Char(base) = event.key {
        let typed = event.typed(base);
        if flags.contains(KeyboardModes::REPORT_ALTERNATE_KEYS) && event.modifiers.shift && typed != base {
            fields[0] += &format!(":{}", u32::from(typed));
        }
        let types = event.stroke != Stroke::Release && !event.modifiers.command();
        if types && flags.contains(KeyboardModes::REPORT_ASSOCIATED_TEXT) {
            fields[2] = u32::from(typed).to_string();
        }
    }
    if fields[1] == "1" {
        fields[1].clear();
        if last.is_ascii_uppercase() {
            fields[0].clear();
        }
    }
    format!("\x1b[{}{last}", fields.join(";").trim_end_matches(';'))
}

/// The kitty protocol's flags for one screen, with those to go back to.
#[derive(Debug, Default)]
pub(super) struct KittyStack {
    pub(super) flags: KeyboardModes,
    earlier: Vec<KeyboardModes>,
}

impl KittyStack {
    const DEEPEST: usize = 32;

    pub(super) fn push(&mut self, flags: KeyboardModes) {
        if self.earlier.len() == Self::DEEPEST {
            self.earlier.remove(0);
        }
        self.earlier.push(std::mem::replace(&mut self.flags, flags));
    }

    pub(super) fn pop(&mut self, count: usize) {
        for _ in 0..count.min(Self::DEEPEST + 1) {
            self.flags = self.earlier.pop().unwrap_or_default();
        }
    }
}

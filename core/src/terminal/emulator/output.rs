//! Acting on the program's output. What the grid library lacks is done here, in the stream's order.

use alacritty_terminal::{
    event::Event,
    term::{ClipboardType, TermMode},
    vte::ansi::{Handler, KeyboardModes},
};

use super::Emulator;
use crate::terminal::{emoji, print, scrollback::Scrollback, status, tap::Token};

const SYNCHRONIZED: usize = 2026;
const WIDE_SYMBOLS: usize = 2027;
const THEME_REPORTS: usize = 2031;
/// They count ⚠️ as two cells without asking for the mode. Codex and the shells count one.
const ASSUME_WIDE_SYMBOLS: [&str; 2] = ["claude-code", "pi"];
/// Only a copy to the clipboard has a reason to be longer.
const LONGEST_OSC: usize = 4096;
/// A few bytes must not buy much work. This is still more than a row.
const MOST_REPEATS: usize = 1024;

impl Emulator {
    #[inline]
    pub(super) fn apply(&mut self, token: Token) {
        match token {
            Token::Ascii(text) => {
                print::ascii(&mut self.term, text);
                self.last_printed = text.last().map(|&byte| char::from(byte));
            }
            Token::Char(character) => {
                print::character(&mut self.term, character);
                self.last_printed = Some(character);
                if character == emoji::SELECTOR
                    && (self.wide_symbols || ASSUME_WIDE_SYMBOLS.contains(&self.reports.app()))
                {
                    emoji::widen_selected(&mut self.term);
                }
            }
            Token::Control(b'\r') => self.term.carriage_return(),
            Token::Control(b'\n') => self.term.linefeed(),
            Token::Control(0x07) => self.call(""),
            Token::Control(byte) => self.parser.advance(&mut self.term, &[byte]),
            Token::Sequence(style @ [_, b'[', parameters @ .., b'm']) => {
                match print::simple_style(parameters) {
                    Some(attribute) => self.term.terminal_attribute(attribute),
                    None => self.parser.advance(&mut self.term, style),
                }
            }
            Token::Sequence(sequence) => self.sequence(sequence),
            Token::Osc { bytes, bell } => self.osc(bytes, bell),
            // Capabilities and settings by name: the answer is that we have none.
            Token::Dcs([b'+', b'q', ..]) => self.send("\x1bP0+r\x1b\\"),
            Token::Dcs([b'$', b'q', ..]) => self.send("\x1bP0$r\x1b\\"),
            Token::Dcs(_) => {}
        }
    }

    fn sequence(&mut self, sequence: &[u8]) {
        let (size, [width, height]) = (self.size(), self.cell.map(u32::from));
        match &sequence[1..] {
            b"[>q" | b"[>0q" => {
                self.send(concat!("\x1bP>|perseverance ", env!("CARGO_PKG_VERSION"), "\x1b\\"))
            }
            b"[14t" => {
                self.send(format!(
                    "\x1b[4;{};{}t",
                    height * u32::from(size.rows),
                    width * u32::from(size.columns)
                ));
            }
            b"[16t" => self.send(format!("\x1b[6;{height};{width}t")),
            b"[?6n" => {
                let cursor = self.term.grid().cursor.point;
                self.send(format!("\x1b[?{};{}R", cursor.line + 1, cursor.column + 1));
            }
            b"[?996n" => self.report_theme(),
            b"[?2026$p" => self.report_mode(SYNCHRONIZED, self.frames.held_until().is_some()),
            b"[?2027$p" => self.report_mode(WIDE_SYMBOLS, self.wide_symbols),
            b"[?2031$p" => self.report_mode(THEME_REPORTS, self.reports_theme),
            [b'[', action @ (b'?' | b'>' | b'<' | b'='), parameters @ .., b'u'] => {
                self.keyboard(*action, parameters)
            }
            [b'[', count @ .., b'b'] if count.iter().all(u8::is_ascii_digit) => {
                let count = numbers(count).next().unwrap_or(1).clamp(1, MOST_REPEATS);
                let repeated =
                    self.last_printed.into_iter().flat_map(|last| std::iter::repeat_n(last, count));
                repeated.for_each(|character| print::character(&mut self.term, character));
            }
            body => {
                self.observe(body);
                self.delegate(sequence);
            }
        }
    }

    /// Sequences that concern both the grid and us.
    fn observe(&mut self, body: &[u8]) {
        match body {
            [b'[', b'?', modes @ .., last @ (b'h' | b'l')] => {
                for mode in numbers(modes) {
                    match (mode, *last == b'h') {
                        (SYNCHRONIZED, true) => self.hold_frame(),
                        (SYNCHRONIZED, false) => self.frames.release(),
                        (WIDE_SYMBOLS, on) => self.wide_symbols = on,
                        (THEME_REPORTS, on) => self.reports_theme = on,
                        _ => {}
                    }
                }
            }
            b"[3J" if !self.in_mode(TermMode::ALT_SCREEN) => self.scrollback = Scrollback::default(),
            b"c" => {
                (self.scrollback, self.kitty, self.reports_theme, self.wide_symbols) = Default::default();
                self.frames.release();
            }
            _ => {}
        }
    }

    /// Hands bytes to the grid library, and queues its replies before anything later can answer.
    fn delegate(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.term, bytes);
        while let Ok(event) = self.events.try_recv() {
            match event {
                Event::PtyWrite(reply) => self.send(reply),
                Event::ColorRequest(index, reply) => {
                    self.send(self.palette().at(index).map(&*reply).unwrap_or_default());
                }
                // A session out of sight may not replace what the person has copied.
                Event::ClipboardStore(ClipboardType::Clipboard, text) if self.focused => {
                    self.copied = Some(text)
                }
                _ => {}
            }
        }
    }

    fn osc(&mut self, bytes: &[u8], bell: bool) {
        if bytes.len() > LONGEST_OSC && !bytes.starts_with(b"\x1b]52;") {
            return;
        }
        let text = String::from_utf8_lossy(&bytes[2..]);
        match text.split_once(';').unwrap_or((&text, "")) {
            ("7501", probe) if probe.starts_with('?') => self.send(status::SUPPORT),
            ("7501", report) => self.reports.report(report),
            // A number first makes it one of ConEmu's commands, such as a progress bar.
            ("9", body) if body.split(';').next().is_some_and(|first| first.parse::<u8>().is_ok()) => {}
            ("9", message) => self.call(message),
            ("777", body) => {
                if let Some(notification) = body.strip_prefix("notify;") {
                    self.call(&notification.replacen(';', ": ", 1));
                }
            }
            // Colours, links, the cursor's shape and the clipboard. Titles are not kept, so none can be echoed.
            ("4" | "8" | "10" | "11" | "12" | "50" | "52" | "104" | "110" | "111" | "112", _) => {
                self.delegate(&[bytes, if bell { b"\x07" } else { b"\x1b\\" }].concat());
            }
            _ => {}
        }
    }

    fn keyboard(&mut self, action: u8, parameters: &[u8]) {
        let mut parameters = numbers(parameters);
        let first = parameters.next().unwrap_or(0);
        let (flags, stack) = (KeyboardModes::from_bits_truncate(first as u8), self.kitty());
        match (action, parameters.next()) {
            (b'>', _) => stack.push(flags),
            (b'<', _) => stack.pop(first.max(1)),
            (b'=', Some(2)) => stack.flags |= flags,
            (b'=', Some(3)) => stack.flags -= flags,
            (b'=', _) => stack.flags = flags,
            _ => {
                let flags = stack.flags.bits();
                self.send(format!("\x1b[?{flags}u"));
            }
        }
    }

    /// "Look at me", which means nothing to someone who is looking.
    fn call(&mut self, message: &str) {
        if !self.focused {
            self.reports.call(message);
        }
    }

    fn report_mode(&mut self, mode: usize, on: bool) {
        self.send(format!("\x1b[?{mode};{}$y", if on { 1 } else { 2 }));
    }

    pub(super) fn report_theme(&mut self) {
        self.send(if self.dark { "\x1b[?997;1n" } else { "\x1b[?997;2n" });
    }
}

/// A sequence's parameters, with 0 for one that is left out.
fn numbers(parameters: &[u8]) -> impl Iterator<Item = usize> {
    let digit =
        |number: usize, digit: &u8| number.saturating_mul(10).saturating_add(usize::from(digit - b'0'));
    let fields = parameters.split(|&byte| byte == b';');
    fields.map(move |field| field.iter().take_while(|byte| byte.is_ascii_digit()).fold(0, digit))
}

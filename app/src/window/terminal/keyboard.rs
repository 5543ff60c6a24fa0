//! From egui's keyboard events to the terminal's.
//!
//! egui gives a key and the text that it typed as two events, and names a key by its place when
//! the layout's own name is not one that it knows. So the text is trusted over the name.

use eframe::egui::{self, Context, Event, ImeEvent, ViewportCommand};
use perseverance_core::{
    Platform,
    terminal::{Emulator, Key, KeyEvent, Modifiers, Stroke, Terminal},
};

#[derive(Default)]
pub struct Keyboard {
    /// What an input method has so far. The program sees none of it until it is committed.
    pub composing: String,
    /// Presses that the program was sent, so that it gets their releases and no others.
    down: Vec<(egui::Key, Key)>,
}

#[derive(Clone, Copy)]
pub struct Habits {
    pub platform: Platform,
    pub option_as_meta: bool,
}

pub fn is_for_terminal(event: &Event) -> bool {
    use Event::{Ime, Key, Paste, PasteImage, Text};
    matches!(event, Key { .. } | Text(_) | Ime(_) | Paste(_) | PasteImage(_))
}

pub fn modifiers(held: egui::Modifiers) -> Modifiers {
    Modifiers { shift: held.shift, alt: held.alt, control: held.ctrl, logo: held.mac_cmd }
}

impl Keyboard {
    pub fn handle(&mut self, ctx: &Context, events: &[Event], habits: Habits, terminal: &Terminal) {
        let types = |event: &Event| {
            matches!(
                event,
                Event::Key { pressed: true, .. } | Event::Text(_) | Event::Ime(ImeEvent::Commit(_))
            )
        };
        let mut send = || self.send(ctx, events, habits, terminal);
        if events.iter().any(types) { terminal.until_echo(send) } else { send() }
    }

    /// Each key is sent by itself, as it was typed.
    fn send(&mut self, ctx: &Context, events: &[Event], habits: Habits, terminal: &Terminal) {
        let mut events = events.iter().peekable();
        while let Some(event) = events.next() {
            let types = matches!(event, &Event::Key { key, pressed: true, .. } if named(key).is_none());
            let typed = events.next_if(|next| types && one_character(next).is_some()).and_then(one_character);
            terminal.with(|emulator| self.event(ctx, event, typed, habits, emulator));
        }
    }

    fn event(
        &mut self,
        ctx: &Context,
        event: &Event,
        typed: Option<char>,
        habits: Habits,
        emulator: &mut Emulator,
    ) {
        match event {
            Event::Key { pressed: true, .. } if !self.composing.is_empty() && typed.is_none() => {}
            &Event::Key { key, physical_key, pressed: false, modifiers: held, .. } => {
                let place = physical_key.unwrap_or(key);
                for (_, key) in self.down.extract_if(.., |(down, _)| *down == place) {
                    emulator
                        .key(KeyEvent { stroke: Stroke::Release, ..KeyEvent::press(key, modifiers(held)) });
                }
            }
            &Event::Key { key, physical_key, modifiers: held, .. } => {
                let place = physical_key.unwrap_or(key);
                let Some(press) = press(key, place, typed, modifiers(held), habits) else { return };
                if !shortcut(ctx, press, habits.platform, emulator) {
                    let repeat = self.down.extract_if(.., |(down, _)| *down == place).count() > 0;
                    self.down.push((place, press.key));
                    emulator.key(KeyEvent {
                        stroke: if repeat { Stroke::Repeat } else { Stroke::Press },
                        ..press
                    });
                }
            }
            Event::Text(text) => emulator.write(text),
            Event::Ime(ImeEvent::Preedit { text, .. }) => self.composing.clone_from(text),
            Event::Ime(ImeEvent::Commit(text)) => {
                self.composing.clear();
                emulator.write(text);
            }
            Event::Paste(text) => emulator.paste(text),
            // Agents read an image from the clipboard themselves, when they see this key.
            Event::PasteImage(_) => emulator.key(KeyEvent::press(Key::Char('v'), Modifiers::CONTROL)),
            _ => {}
        }
    }
}

fn one_character(event: &Event) -> Option<char> {
    if let Event::Text(text) = event { text.parse().ok() } else { None }
}

fn press(
    key: egui::Key,
    place: egui::Key,
    typed: Option<char>,
    held: Modifiers,
    habits: Habits,
) -> Option<KeyEvent> {
    if let Some(key) = named(key) {
        return Some(KeyEvent::press(key, held));
    }
    let (mut key, mut typed, mut held) = (key, typed, held);
    if held.alt && habits.platform == Platform::MacOs {
        if habits.option_as_meta {
            // The layout has already made something else of the key.
            let letter = character(key).is_some_and(char::is_alphabetic);
            (key, typed) = (if letter { key } else { place }, None);
        } else {
            held.alt = held.control;
        }
    }
    // With no text and no command, it is a dead key or a modifier.
    let shown = typed.or_else(|| character(key).filter(|_| held.control || held.alt || held.logo))?;
    let base = match shown.to_lowercase().next() {
        Some(letter) if shown.is_alphabetic() => letter,
        _ if held.shift => character(place).unwrap_or(shown),
        _ => shown,
    };
    Some(KeyEvent {
        typed: typed.or((shown != base).then_some(shown)),
        ..KeyEvent::press(Key::Char(base), held)
    })
}

/// The few keys that the terminal keeps, as every other terminal on the system does.
fn shortcut(ctx: &Context, press: KeyEvent, platform: Platform, emulator: &mut Emulator) -> bool {
    let (windows, page) = (platform == Platform::Windows, i32::from(emulator.size().rows));
    let scrolls = !emulator.is_full_screen();
    let chord = match platform {
        Platform::MacOs => Modifiers { logo: true, ..Modifiers::NONE },
        _ => Modifiers { shift: true, ..Modifiers::CONTROL },
    };
    match (press.modifiers, press.key) {
        (held, Key::Char('a')) if held == chord => emulator.select_all(),
        (Modifiers::SHIFT, Key::PageUp) if scrolls => emulator.scroll(page),
        (Modifiers::SHIFT, Key::PageDown) if scrolls => emulator.scroll(-page),
        (Modifiers::SHIFT, Key::Home) if scrolls => emulator.scroll_to(usize::MAX),
        (Modifiers::SHIFT, Key::End) if scrolls => emulator.scroll_to(0),
        (Modifiers::SHIFT, Key::Insert) => ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
        (Modifiers::CONTROL, Key::Char('v')) if windows => {
            ctx.send_viewport_cmd(ViewportCommand::RequestPaste)
        }
        (Modifiers::CONTROL, Key::Char('c')) if windows => {
            let Some(text) = emulator.selected_text() else { return false };
            ctx.copy_text(text);
            // So that the next press interrupts.
            emulator.clear_selection();
        }
        _ => return false,
    }
    true
}

fn named(key: egui::Key) -> Option<Key> {
    use egui::Key as From;
    Some(match key {
        From::Enter => Key::Enter,
        From::Tab => Key::Tab,
        From::Backspace => Key::Backspace,
        From::Escape => Key::Escape,
        From::ArrowUp => Key::Up,
        From::ArrowDown => Key::Down,
        From::ArrowRight => Key::Right,
        From::ArrowLeft => Key::Left,
        From::Home => Key::Home,
        From::End => Key::End,
        From::Insert => Key::Insert,
        From::Delete => Key::Delete,
        From::PageUp => Key::PageUp,
        From::PageDown => Key::PageDown,
        _ => Key::Function(key.name().strip_prefix('F')?.parse().ok()?),
    })
}

fn character(key: egui::Key) -> Option<char> {
    match key {
        egui::Key::Space => Some(' '),
        egui::Key::Minus => Some('-'),
        egui::Key::Quote => Some('\''),
        _ => key.symbol_or_name().parse().ok().filter(char::is_ascii).map(|name| name.to_ascii_lowercase()),
    }
}

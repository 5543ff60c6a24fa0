//! How the scripted agent talks: plain lines, with the status reports that real agents send.

use std::{
    io::{self, BufRead, Write},
    thread,
    time::Duration,
};

use crate::cli::inert;

const WIDEST: usize = 72;

/// The room for words, after the bullet.
fn width() -> usize {
    #[cfg(unix)]
    if let Ok(size) = rustix::termios::tcgetwinsize(io::stdout()) {
        return usize::from(size.ws_col).saturating_sub(2).clamp(20, WIDEST);
    }
    WIDEST
}

fn emit(text: &str) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

fn status(state: &str) {
    emit(&format!("\x1b]7501;state={state}\x1b\\"));
}

fn paragraph(bullet: &str, style: &str, text: &str) {
    let (mut lines, mut column) = (format!("{bullet} \x1b[{style}m"), 0);
    let width = width();
    for line in inert(text).lines() {
        for word in line.split_whitespace() {
            let length = word.chars().count() + 1;
            if column > 0 && column + length > width {
                (lines, column) = (lines + "\n  ", 0);
            }
            (lines, column) = (lines + word + " ", column + length);
        }
        (lines, column) = (lines + "\n  ", 0);
    }
    emit(&format!("{}\x1b[0m\n", lines.trim_end()));
}

/// Something that it did.
pub fn did(text: &str) {
    paragraph("\n\x1b[32m●\x1b[0m", "0", text);
}

pub fn say(text: &str) {
    paragraph("\n\x1b[34m●\x1b[0m", "0", text);
}

pub fn aside(text: &str) {
    paragraph(" ", "2", text);
}

/// Long enough for the person to see it working.
pub fn think() {
    status("working");
    thread::sleep(Duration::from_millis(350));
}

/// `None` once the terminal has closed.
fn listen(state: &str) -> Option<String> {
    emit("\n\x1b[34m❯\x1b[0m ");
    status(state);
    let line = io::stdin().lock().lines().next()?.ok()?;
    status("working");
    Some(inert(line.trim()))
}

/// An empty reply takes `otherwise`.
pub fn ask(otherwise: &str) -> Option<String> {
    emit("\n");
    aside(&format!("Type an answer, or press Enter for: {otherwise}"));
    listen("blocked:kind=question").map(|reply| if reply.is_empty() { otherwise.to_owned() } else { reply })
}

/// Stays open as a real agent does, until the session is ended.
pub fn rest() {
    while listen("done").is_some() {
        say("I am only a script, so that is all I have. A real agent would carry on from here.");
    }
}

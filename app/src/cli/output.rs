use std::{
    io::{self, Write},
    process::{self, ExitCode},
};

use perseverance_core::Error;
use serde::Serialize;

/// Who reads a subcommand's standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Text,
    Json,
}

impl Output {
    pub fn new(json: bool) -> Self {
        if json { Self::Json } else { Self::Text }
    }

    /// Prints a subcommand's one result, or exits if it cannot. A reader that has gone, such as `head`,
    /// is no failure.
    pub fn print(self, document: &impl Serialize, text: impl FnOnce() -> String) {
        let mut out = io::BufWriter::new(io::stdout().lock());
        let written = match self {
            Self::Json => serde_json::to_writer_pretty(&mut out, document).map_err(Into::into),
            Self::Text => write!(out, "{}", inert(text().trim_end())),
        };
        if let Err(cause) = written.and_then(|()| writeln!(out)).and_then(|()| out.flush())
            && cause.kind() != io::ErrorKind::BrokenPipe
        {
            warn(&format!("Could not print the result: {cause}."));
            process::exit(1);
        }
    }

    pub fn fail(self, error: &Error) -> ExitCode {
        match self {
            Self::Json => self.print(&serde_json::json!({ "error": error }), String::new),
            Self::Text => warn(error),
        }
        ExitCode::from(error.kind.exit_code())
    }
}

pub fn warn(message: &impl ToString) {
    let _ = writeln!(io::stderr(), "{}", inert(&message.to_string()));
}

/// Other people's text must not steer the terminal that it is printed to.
pub fn inert(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

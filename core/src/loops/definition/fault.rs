//! What is wrong with a definition, and at which line and column.

use std::fmt::Display;

use toml::de::{DeTable, DeValue};

use crate::Error;

/// Something wrong, and the dotted keys that lead to it: `step.2.until.max`.
pub(super) struct Fault {
    pub at: String,
    pub message: String,
}

pub(super) type Checked<T> = Result<T, Fault>;

pub(super) fn fault(at: impl Display, message: impl Display) -> Fault {
    Fault { at: at.to_string(), message: message.to_string() }
}

pub(super) fn no_step(id: &str) -> String {
    format!("No step is called `{id}`")
}

pub(super) fn refusal(file: &str, source: &str, offset: usize, message: &str) -> Error {
    let before = &source[..source.floor_char_boundary(offset)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    Error::usage(format!("{file}, line {line}, column {column}: {}.", message.trim().trim_end_matches('.')))
}

/// Where the value under these keys starts, or else the nearest table above it.
pub(super) fn locate(source: &str, keys: &str) -> usize {
    let Ok(table) = DeTable::parse(source) else { return 0 };
    let root = DeValue::Table(table.into_inner());
    let (mut value, mut offset) = (&root, 0);
    for key in keys.split('.') {
        let Some(inner) = key.parse::<usize>().map_or_else(|_| value.get(key), |index| value.get(index))
        else {
            break;
        };
        (value, offset) = (inner.get_ref(), inner.span().start);
    }
    offset
}

//! Reading a call's arguments, and saying no.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Halt;
use crate::Error;

pub(super) type Reply = Result<Value, Refusal>;

/// Why a call gives no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// Says what is wrong, and how to mend the call.
    Wrong(String),
    Halted(Halt),
}

impl Refusal {
    pub(super) fn into_reply(self) -> Value {
        match self {
            Self::Wrong(reason) => {
                json!({"status": "not_executed", "reason": clip(&reason, 2000), "results": []})
            }
            Self::Halted(halt) => {
                json!({"status": "yielded", "cause": halt, "reason": halt.reason(), "results": []})
            }
        }
    }
}

impl From<Halt> for Refusal {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Wrong(reason)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Wrong(error.to_string())
    }
}

/// A failure names the field, and serde's message lists the fields that exist.
pub(super) fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| match error.path().to_string().as_str() {
        "." => format!("{}.", error.inner()),
        path => format!("At {path}: {}.", error.inner()),
    })
}

/// An optional number within its limits.
pub(super) fn within(
    name: &str,
    given: Option<u64>,
    usual: u64,
    least: u64,
    most: u64,
) -> Result<u64, String> {
    match given.unwrap_or(usual) {
        value if (least..=most).contains(&value) => Ok(value),
        value => Err(format!("{name} is {value}. Give one from {least} to {most}, or leave it out.")),
    }
}

/// At most `bytes` of `text`, and a mark if that is not all.
pub(super) fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes)])
    }
}

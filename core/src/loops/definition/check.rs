//! The four tests that a check or an `until` can make.

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::loops::text::{clip, plain};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub subject: Subject,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A JSON pointer into the step's output.
    Path(String),
    /// A file's text. The path is relative to where the run works.
    File(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Exists(bool),
    Contains(String),
    Matches(String),
    Equals(Value),
}

impl Test {
    /// Whether it looks at the value at all.
    pub fn reads(&self) -> bool {
        !matches!(self, Self::Exists(_))
    }

    /// Why `value` fails, as a sentence about `name`.
    pub fn complaint(&self, name: &str, value: Option<&Value>) -> Option<String> {
        let Some(value) = value.filter(|value| !value.is_null()) else {
            return (*self != Self::Exists(false)).then(|| format!("{name} does not exist."));
        };
        match self {
            Self::Exists(wanted) => (!wanted).then(|| format!("{name} exists, and should not.")),
            Self::Contains(part) => {
                (!plain(value).contains(part)).then(|| format!("{name} does not contain {part:?}."))
            }
            Self::Matches(pattern) => (!Regex::new(pattern).is_ok_and(|regex| regex.is_match(&plain(value))))
                .then(|| format!("{name} does not match `{pattern}`.")),
            Self::Equals(wanted) => (value != wanted
                && value.as_f64().is_none_or(|n| Some(n) != wanted.as_f64()))
            .then(|| format!("{name} is {}, not {wanted}.", clip(&value.to_string(), 200))),
        }
    }
}

impl Check {
    pub fn is_about(&self, pointer: &str) -> bool {
        matches!(&self.subject, Subject::Path(path) if path == pointer)
    }
}

//! A definition as its file has it, with nothing checked but the keys and their types.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{loops::Binding, tools::Tool};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written {
    pub id: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub input: Map<String, Value>,
    #[serde(default)]
    pub limits: WrittenLimits,
    pub promote: Option<WrittenCriteria>,
    #[serde(default)]
    pub roles: BTreeMap<String, Binding>,
    pub answer: Option<String>,
    #[serde(default)]
    pub step: Vec<WrittenStep>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenLimits {
    pub minutes: Option<f64>,
    pub tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenCriteria {
    pub clean_runs: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenStep {
    pub id: String,
    pub agent: Option<String>,
    pub judge: Option<String>,
    pub run: Option<Argv>,
    pub inspect: Option<Map<String, Value>>,
    pub ask: Option<String>,
    pub recall: Option<String>,
    pub remember: Option<String>,
    pub prompt: Option<String>,
    pub rubric: Option<String>,
    pub output: Option<Map<String, Value>>,
    pub skills: Option<Vec<String>>,
    pub web: Option<bool>,
    pub tools: Option<Vec<Tool>>,
    pub commands: Option<Vec<Argv>>,
    pub writes: Option<Vec<String>>,
    pub artifact: Option<bool>,
    pub attempts: Option<u32>,
    pub minutes: Option<f64>,
    pub checks: Option<Vec<WrittenTest>>,
    pub until: Option<WrittenTest>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"a command is a list of words, such as ["cargo", "test"], never a shell string"#
)]
pub(super) enum Argv {
    Words(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenTest {
    pub path: Option<String>,
    pub file: Option<String>,
    pub exists: Option<bool>,
    pub contains: Option<String>,
    pub matches: Option<String>,
    pub equals: Option<Value>,
    pub back_to: Option<String>,
    pub max: Option<u32>,
    pub feedback: Option<String>,
}

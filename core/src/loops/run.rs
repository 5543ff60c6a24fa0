//! A run as it stands, and the ways of reading it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    Pinned,
    definition::{Action, Definition, Step},
    journal::{Cause, Entry, Event, Header, Settlement, Status, Tokens},
    state::State,
    text::{plain, some_of},
};

#[derive(Clone, Debug)]
pub struct Run {
    pub header: Header,
    pub pinned: Arc<Pinned>,
    pub journal: Vec<Placed>,
    pub state: State,
}

/// An entry, with where the run stood when it was written.
#[derive(Clone, Debug)]
pub struct Placed {
    pub entry: Arc<Entry>,
    pub step: usize,
    pub pass: u32,
}

/// One row of the history. It is stored beside the journal, so that listing and counting fold nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub run: String,
    pub status: Status,
    #[serde(rename = "loop")]
    pub loop_id: String,
    pub title: String,
    pub cause: Option<Cause>,
    pub created: Timestamp,
    pub millis: u64,
    pub passes: u32,
    pub tokens: Tokens,
    pub clean: bool,
    /// How many files were changed outside a step's scope.
    pub strays: u32,
    pub settled: Option<Settlement>,
}

impl Summary {
    /// "needs you: out of passes", "accepted".
    pub fn words(&self) -> String {
        match (self.status, self.cause, self.settled) {
            (.., Some(Settlement::Kept)) => "accepted".into(),
            (.., Some(Settlement::Discarded)) => "discarded".into(),
            (Status::NeedsHuman, Some(cause), _) => format!("needs you: {}", cause.words()),
            (status, ..) => status.words().into(),
        }
    }
}

impl Run {
    pub fn new(header: Header, pinned: Arc<Pinned>, entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut run = Self { header, pinned, journal: Vec::new(), state: State::default() };
        entries.into_iter().for_each(|entry| run.push(entry));
        run
    }

    pub(super) fn push(&mut self, entry: Entry) {
        let (step, pass) = (self.state.cursor, self.state.returns + 1);
        self.state.apply(&self.pinned.definition, &entry.event);
        self.journal.push(Placed { entry: Arc::new(entry), step, pass });
    }

    pub fn id(&self) -> &str {
        &self.header.id
    }

    pub fn definition(&self) -> &Definition {
        &self.pinned.definition
    }

    /// `None` once the run is done.
    pub fn step(&self) -> Option<&Step> {
        self.definition().steps.get(self.state.cursor)
    }

    /// Where its steps run.
    pub fn place(&self) -> &Path {
        self.header.worktree.as_ref().map_or::<&PathBuf, _>(&self.header.folder, |worktree| &worktree.inside)
    }

    /// Its work is apart from the folder's, or is about a subject, and is not yet kept or discarded.
    pub fn awaits_settlement(&self) -> bool {
        self.state.settled.is_none() && (self.header.worktree.is_some() || self.header.subject.is_some())
    }

    /// It waits at a question that is its last step.
    pub fn asks_last(&self) -> bool {
        self.state.cause() == Some(Cause::Question) && self.state.cursor + 1 == self.definition().steps.len()
    }

    /// "checking, pass 2 of 3", "needs you".
    pub fn words(&self) -> String {
        match (self.state.status, self.step(), self.state.pass(self.definition())) {
            (Status::Running, Some(step), Some((pass, most))) => {
                format!("{}, pass {pass} of {most}", step.action.doing())
            }
            (Status::Running, Some(step), None) => step.action.doing().to_owned(),
            (status, ..) => status.words().to_owned(),
        }
    }

    /// Shown beside every later question, since a retry does not undo a write.
    pub fn warning(&self) -> Option<String> {
        let is_news = self.state.cause() != Some(Cause::OutOfScope);
        let strays: Vec<_> = self.state.strays.iter().filter(|_| is_news).collect();
        (!strays.is_empty())
            .then(|| format!("Earlier, a step changed {} outside its scope.", some_of(&strays)))
    }

    /// What the step that does the job last said.
    pub fn answer(&self) -> Option<String> {
        let output = self.state.outputs.get(&self.definition().work)?;
        let text = ["/artifact/text", "/text", "/stdout"].into_iter().find_map(|path| output.pointer(path));
        Some(text.map_or_else(|| format!("{output:#}"), |text| plain(text).into_owned()))
    }

    /// The latest output of a judge.
    pub fn verdict(&self) -> Option<&Value> {
        self.journal.iter().rev().find_map(|placed| {
            match (&placed.entry.event, self.definition().steps.get(placed.step)) {
                (Event::Finished { attempt, .. }, Some(Step { action: Action::Judge(_), .. })) => {
                    Some(&attempt.output).filter(|output| output["passed"].is_boolean())
                }
                _ => None,
            }
        })
    }

    /// Each step's latest output, by id.
    pub fn outputs(&self) -> Map<String, Value> {
        let steps = &self.definition().steps;
        self.state.outputs.iter().map(|(&index, output)| (steps[index].id.clone(), output.clone())).collect()
    }

    /// What templates can read.
    pub(super) fn values(&self) -> Value {
        json!({
            "input": self.header.input,
            "steps": self.outputs(),
            "feedback": self.state.feedback(self.definition()),
            "changes": self.state.changed,
            "run": { "id": self.id(), "pass": self.state.returns + 1 },
        })
    }

    pub fn summary(&self) -> Summary {
        let from_input =
            || self.header.input.as_object()?.values().find_map(Value::as_str)?.trim().lines().next();
        let title = self.header.subject.as_ref().map(|subject| subject.title.as_str()).or_else(from_input);
        Summary {
            run: self.header.id.clone(),
            status: self.state.status,
            loop_id: self.definition().id.clone(),
            title: title.unwrap_or_default().chars().take(120).collect(),
            cause: self.state.cause(),
            created: self.header.created,
            millis: self.state.millis,
            passes: self.state.returns + 1,
            tokens: self.state.tokens,
            clean: self.state.is_clean(),
            strays: self.state.strays.len() as u32,
            settled: self.state.settled,
        }
    }

    /// The rules that its `remember` steps put forward, and the evidence for them. None unless it passed.
    pub(crate) fn lessons(&self) -> (Vec<&str>, String) {
        let (mut rules, mut passed) = (Vec::new(), Vec::new());
        let steps = &self.definition().steps;
        for (&index, output) in self.state.outputs.iter().filter(|_| self.state.passed()) {
            let step = &steps[index];
            match step.action {
                Action::Remember(_) => {
                    rules.extend(output["rules"].as_array().into_iter().flatten().filter_map(Value::as_str))
                }
                Action::Judge(_) => {
                    passed.push(format!("`{}` passed it: {}", step.id, plain(&output["feedback"])))
                }
                _ if step.is_gate() => passed.push(format!("`{}` passed.", step.id)),
                _ => {}
            }
        }
        (rules, passed.join(" "))
    }
}

//! The journal as a person reads it: a row for each attempt, wait and answer.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Binding, Run,
    definition::Action,
    journal::{Answer, Attempt, Cause, Decision, Event, Settlement},
    text::{duration, some_of, tokens},
};

#[derive(Clone, Debug, Serialize)]
pub struct Moment<'a> {
    /// The place in the journal of the entry that this row ends with. A transcript is found by it.
    pub entry: usize,
    pub at: Timestamp,
    /// A step's id, or "you".
    pub step: &'a str,
    pub pass: u32,
    pub executor: Option<String>,
    pub mark: Mark,
    pub words: String,
    /// The feedback, reason or note in full.
    pub detail: &'a str,
    #[serde(skip)]
    pub prompt: &'a str,
    #[serde(flatten)]
    pub attempt: Option<&'a Attempt>,
    pub decision: Option<&'a Decision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Started,
    Passed,
    /// It did not pass, and the loop went on by itself.
    Failed,
    Waiting,
    Person,
}

impl Moment<'_> {
    /// "claude · 12 s · 3.4k tokens · changed a, b".
    pub fn facts(&self) -> String {
        let mut facts: Vec<String> = self.executor.iter().cloned().collect();
        if let Some(attempt) = self.attempt {
            facts.push(duration(attempt.millis));
            facts.extend(
                (attempt.tokens.total() > 0).then(|| format!("{} tokens", tokens(attempt.tokens.total()))),
            );
            let paths: Vec<_> = attempt.changes.iter().map(|change| &change.path).collect();
            facts.extend((!paths.is_empty()).then(|| format!("changed {}", some_of(&paths))));
        }
        facts.join(" · ")
    }
}

impl Run {
    pub fn timeline(&self) -> Vec<Moment<'_>> {
        let is_over = |entry: usize| {
            matches!(self.journal[entry].entry.event, Event::Started { .. }) && entry + 1 < self.journal.len()
        };
        (0..self.journal.len()).filter(|&entry| !is_over(entry)).map(|entry| self.moment(entry)).collect()
    }

    /// # Panics
    /// If the journal has no such entry.
    pub fn moment(&self, entry: usize) -> Moment<'_> {
        let placed = &self.journal[entry];
        let steps = &self.definition().steps;
        let step = steps.get(placed.step);
        let prompt_of = |entry: usize| match &self.journal[entry].entry.event {
            Event::Started { prompt } => prompt.as_str(),
            _ => "",
        };
        let mut moment = Moment {
            entry,
            at: placed.entry.at,
            step: step.map_or("", |step| &step.id),
            pass: placed.pass,
            executor: step.and_then(|step| self.pinned.executors.get(&step.id)).map(Binding::name),
            mark: Mark::Person,
            words: String::new(),
            detail: "",
            prompt: prompt_of(entry),
            attempt: None,
            decision: None,
        };
        (moment.mark, moment.words, moment.detail) = match &placed.entry.event {
            Event::Started { .. } => {
                (Mark::Started, step.map_or("", |step| step.action.doing()).to_owned(), "")
            }
            Event::Finished { attempt, decision } => {
                (moment.attempt, moment.decision) = (Some(attempt), Some(decision));
                moment.prompt = prompt_of(entry.saturating_sub(1));
                let cause = attempt.failure.as_ref().map_or(Cause::Failed, |failure| failure.kind).words();
                match decision {
                    Decision::Continue
                        if step.is_some_and(|step| {
                            step.is_gate() && !matches!(step.action, Action::Agent(_))
                        }) =>
                    {
                        (Mark::Passed, "passed".into(), "")
                    }
                    Decision::Continue => (Mark::Passed, "done".into(), ""),
                    Decision::Again => (Mark::Failed, "interrupted, with nothing changed".into(), ""),
                    Decision::Retry { feedback } => {
                        (Mark::Failed, format!("{cause}, trying again"), &**feedback)
                    }
                    Decision::Back { feedback } => {
                        let target = step.and_then(|step| Some(&steps[step.until.as_ref()?.back_to].id));
                        (
                            Mark::Failed,
                            format!("not met, back to {}", target.map_or("", |id| id)),
                            &**feedback,
                        )
                    }
                    Decision::Escalate { reason, .. } => {
                        (Mark::Waiting, reason.kind.words().into(), &*reason.message)
                    }
                }
            }
            Event::Waiting(reason) => (Mark::Waiting, reason.kind.words().into(), &*reason.message),
            Event::Answered(Answer::Retry { note }) => (Mark::Person, "asked for a retry".into(), &**note),
            Event::Answered(Answer::Accept { note }) => (Mark::Person, "accepted".into(), &**note),
            Event::Answered(Answer::Stop { note }) => (Mark::Person, "stopped".into(), &**note),
            Event::Answered(Answer::TakeOver) => (Mark::Person, "took over".into(), ""),
            Event::Answered(Answer::Recheck) => (Mark::Person, "handed back for checking".into(), ""),
            Event::Settled(Settlement::Kept) => (Mark::Person, "kept the work".into(), ""),
            Event::Settled(Settlement::Discarded) => (Mark::Person, "discarded the work".into(), ""),
        };
        if moment.mark == Mark::Person {
            // A stop with a note may be the app's, when the run's subject went away.
            let is_ours =
                matches!(&placed.entry.event, Event::Answered(Answer::Stop { note }) if !note.is_empty());
            (moment.step, moment.executor) = (if is_ours { "run" } else { "you" }, None);
        }
        moment
    }
}

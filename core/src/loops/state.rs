//! Pure: where a run stands, as a fold over its journal.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    definition::{Action, Definition},
    journal::{Answer, Attempt, Cause, Decision, Event, Reason, Settlement, Status, Tokens},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub status: Status,
    /// Why it needs a person, or why it was stopped.
    pub reason: Option<Reason>,
    /// The current step. One past the last when the run is done.
    pub cursor: usize,
    /// The current step has started, and no result is recorded.
    pub in_flight: bool,
    /// Each step's latest output, by index.
    pub outputs: BTreeMap<usize, Value>,
    pub changed: BTreeSet<String>,
    /// Every file that any attempt changed outside its scope. Nothing takes one off this list.
    pub strays: BTreeSet<String>,
    pub tokens: Tokens,
    pub millis: u64,
    /// How often the work was sent back, by a check or a person.
    pub returns: u32,
    /// A person waved something through that had not passed.
    pub overruled: bool,
    /// A person had to step in, beyond agreeing to an `ask`.
    pub helped: bool,
    pub settled: Option<Settlement>,
    pub allowance: Allowance,
    /// The step that last sent the work back, and what it said. Kept until that step has run again.
    sent_back: Option<(usize, String)>,
    /// What the current step's last attempt got wrong.
    correction: String,
    /// The person's notes, which hold for the rest of the run.
    notes: Vec<String>,
    /// The current step has had no fair try: it was held at its start, or cut off by a limit of the run.
    held: bool,
}

/// What has been used of the bounds. A person's retry starts it afresh.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allowance {
    pub failed_attempts: u32,
    /// How often each step's `until` has sent the work back.
    pub returns: BTreeMap<usize, u32>,
    pub tokens: u64,
    pub millis: u64,
}

impl State {
    pub fn apply(&mut self, definition: &Definition, event: &Event) {
        match event {
            Event::Started { .. } => self.in_flight = true,
            Event::Finished { attempt, decision } => self.finish(definition, attempt, decision),
            Event::Waiting(reason) => {
                self.held = true;
                self.wait(reason.clone());
            }
            Event::Answered(answer) => self.answer(definition, answer),
            Event::Settled(settlement) => self.settled = Some(*settlement),
        }
    }

    fn finish(&mut self, definition: &Definition, attempt: &Attempt, decision: &Decision) {
        let Some(step) = definition.steps.get(self.cursor) else { return };
        let paths = || attempt.changes.iter().map(|change| change.path.as_str());
        (self.in_flight, self.held) = (false, false);
        self.changed.extend(paths().map(str::to_owned));
        self.strays.extend(step.writes.strays(paths()));
        self.tokens += attempt.tokens;
        self.millis += attempt.millis;
        self.allowance.tokens = self.allowance.tokens.saturating_add(attempt.tokens.total());
        self.allowance.millis += attempt.millis;
        if !attempt.output.is_null() {
            self.outputs.insert(self.cursor, attempt.output.clone());
        }
        match decision {
            Decision::Continue => self.advance(definition),
            Decision::Again => {}
            Decision::Retry { feedback } => {
                self.allowance.failed_attempts += 1;
                self.correction.clone_from(feedback);
            }
            Decision::Back { feedback } => {
                *self.allowance.returns.entry(self.cursor).or_default() += 1;
                self.send_back(
                    step.until.as_ref().map_or(self.cursor, |until| until.back_to),
                    feedback.clone(),
                );
            }
            Decision::Escalate { reason, feedback } => {
                if !feedback.is_empty() {
                    self.correction.clone_from(feedback);
                }
                self.held = matches!(reason.kind, Cause::TimeLimit | Cause::TokenLimit);
                self.wait(reason.clone());
            }
        }
    }

    fn answer(&mut self, definition: &Definition, answer: &Answer) {
        let cause = self.reason.take().map(|reason| reason.kind);
        let asked = cause == Some(Cause::Question);
        self.helped |= !(asked && matches!(answer, Answer::Accept { .. }));
        self.status = Status::Running;
        match answer {
            Answer::Accept { note } if asked => {
                self.outputs.insert(self.cursor, json!({ "note": note }));
                self.advance(definition);
            }
            // Accepting a limit never skips the step that met it.
            Answer::Accept { .. } if self.held => self.allowance = Allowance::default(),
            Answer::Accept { .. } => {
                self.overruled = true;
                self.advance(definition);
            }
            Answer::Retry { note } => {
                self.allowance = Allowance::default();
                self.notes.extend((!note.trim().is_empty()).then(|| note.trim().to_owned()));
                if let Some(target) = self.redo(definition, cause) {
                    let feedback = std::mem::take(&mut self.correction);
                    self.send_back(target, feedback);
                }
            }
            Answer::Stop { note } => {
                self.status = Status::Stopped;
                self.reason =
                    Some(Cause::Stopped.because(if note.is_empty() { "You stopped it." } else { note }));
            }
            Answer::TakeOver => {
                self.wait(Cause::TakenOver.because("You took over. Checking resumes when you hand back."))
            }
            Answer::Recheck => {
                self.allowance = Allowance::default();
                let (work, is_unfinished) =
                    (&definition.steps[definition.work], self.cursor <= definition.work);
                self.go_to(self.cursor.min(definition.work));
                if self.cursor == definition.work && work.action.conversation().is_some() {
                    // Its own checks are not made again, so they have not been passed.
                    self.overruled |= is_unfinished && work.is_gate();
                    self.advance(definition);
                }
            }
        }
    }

    /// The earlier step that a person's retry goes back to, when running this one again would not help.
    fn redo(&self, definition: &Definition, cause: Option<Cause>) -> Option<usize> {
        let work = (definition.work < self.cursor).then_some(definition.work);
        let Some(step) = definition.steps.get(self.cursor) else { return work.or(Some(0)) };
        match cause? {
            Cause::Exhausted => step.until.as_ref().map(|until| until.back_to),
            Cause::Question | Cause::Rejected | Cause::TakenOver => work,
            _ => None,
        }
    }

    fn wait(&mut self, reason: Reason) {
        (self.status, self.reason) = (Status::NeedsHuman, Some(reason));
    }

    fn advance(&mut self, definition: &Definition) {
        self.sent_back.take_if(|(from, _)| *from <= self.cursor);
        self.go_to(self.cursor + 1);
        if self.cursor >= definition.steps.len() {
            (self.cursor, self.status) = (definition.steps.len(), Status::Done);
        }
    }

    fn send_back(&mut self, target: usize, feedback: String) {
        self.returns += 1;
        self.sent_back = Some((self.cursor, feedback));
        self.go_to(target);
    }

    fn go_to(&mut self, step: usize) {
        (self.cursor, self.allowance.failed_attempts, self.held) = (step, 0, false);
        self.correction.clear();
    }

    /// What the current step is told. A judge starts fresh: it hears only of its own malformed answers.
    pub fn feedback(&self, definition: &Definition) -> String {
        if definition.steps.get(self.cursor).is_some_and(|step| matches!(step.action, Action::Judge(_))) {
            return self.correction.clone();
        }
        let notes = self.notes.iter().map(|note| format!("The person who runs this loop says: {note}"));
        let said = self.sent_back.iter().map(|(_, said)| said.clone()).chain([self.correction.clone()]);
        said.chain(notes).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// Which pass this is and how many there may be, while a check has sent the work back.
    pub fn pass(&self, definition: &Definition) -> Option<(u32, u32)> {
        let (from, _) = self.sent_back.as_ref()?;
        let max = definition.steps.get(*from)?.until.as_ref()?.max;
        Some((self.allowance.returns.get(from)? + 1, max))
    }

    /// Why it needs a person, or that it was stopped.
    pub fn cause(&self) -> Option<Cause> {
        self.reason.as_ref().map(|reason| reason.kind)
    }

    /// It ended well on its own merits, so rules may be learnt from it.
    pub fn passed(&self) -> bool {
        let is_discarded = self.settled == Some(Settlement::Discarded);
        self.status == Status::Done && !self.overruled && self.strays.is_empty() && !is_discarded
    }

    /// It passed, and needed no help: evidence for promotion.
    pub fn is_clean(&self) -> bool {
        self.passed() && !self.helped
    }
}

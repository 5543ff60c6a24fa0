//! What carries out a step. The driver sees only [`Executor`].

mod conversation;
mod headless;
mod local;
mod process;
mod project;
mod prompt;
mod scratch;
mod streams;

use std::time::Instant;

use serde_json::Value;

pub(super) use scratch::Scratch;

use super::{
    Binding, Cause, Engine, Progress, Reason, Run, Tokens,
    definition::{Action, Step},
    template,
};
use crate::{Error, Result, settings::Settings};

/// Set for every program that a step starts.
pub const RUN_VARIABLE: &str = "PERSEVERANCE_RUN";

pub(super) trait Executor {
    /// What it is about to be told or to run, for the journal.
    fn prompt(&self) -> String;
    fn execute(&self, job: &Job) -> Outcome;
}

pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub run: &'a Run,
    pub step: &'a Step,
    pub deadline: Deadline,
    pub progress: &'a dyn Progress,
}

pub(super) struct Deadline {
    pub at: Instant,
    /// The step's own limit, or the run's.
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub output: Value,
    pub failure: Option<Reason>,
    pub tokens: Tokens,
    pub transcript: String,
}

impl Outcome {
    fn of(result: Result<Value, Reason>) -> Self {
        match result {
            Ok(output) => Self { output, ..Self::default() },
            Err(reason) => Self { failure: Some(reason), ..Self::default() },
        }
    }
}

/// Fills in the step's templates. The error is why a person is needed, which for an `ask` is its question.
pub(super) fn choose(engine: &Engine, run: &Run, step: &Step) -> Result<Box<dyn Executor>, Reason> {
    let values = run.values();
    let render = |source: &str| {
        template::render(source, &values).map_err(|message| Cause::CouldNotStart.because(message))
    };
    Ok(match &step.action {
        Action::Ask(question) => {
            return Err(Cause::Question.because(engine.environment.mask(&render(question)?)));
        }
        Action::Agent(talk) | Action::Judge(talk) => {
            Box::new(conversation::Talk::new(engine, run, step, talk, render(&talk.prompt)?))
        }
        Action::Run(argv) => {
            Box::new(local::Command(argv.iter().map(|word| render(word)).collect::<Result<_, _>>()?))
        }
        Action::Inspect(plan) => {
            let mut plan = plan.clone();
            template::map_strings(&mut plan, &render)?;
            Box::new(local::Inspect(plan))
        }
        Action::Recall(query) => Box::new(local::Recollect(render(query)?)),
        Action::Remember(rules) => Box::new(local::Remember(render(rules)?)),
    })
}

/// Whether `binding` is installed, and able to keep to what the step allows.
pub(super) fn ready(engine: &Engine, settings: &Settings, binding: &Binding, step: &Step) -> Result<()> {
    match binding {
        Binding::Command(argv) => installed(engine, &argv[0]),
        Binding::Agent { agent, .. } => installed(engine, &headless::command(*agent, settings, step)?[0]),
    }
}

pub(super) fn installed(engine: &Engine, program: &str) -> Result<()> {
    let missing = || Error::failed(format!("{program} is not on this folder's PATH."));
    engine.environment.find(&own_or(program), &engine.folder).map(drop).ok_or_else(missing)
}

/// `perseverance` means this very program, which an app bundle does not put on `PATH`.
fn own_or(program: &str) -> String {
    let own = crate::own::binary().filter(|_| program == "perseverance");
    own.and_then(|path| path.to_str()).unwrap_or(program).to_owned()
}

fn could_not_start(error: impl ToString) -> Reason {
    Cause::CouldNotStart.because(error)
}

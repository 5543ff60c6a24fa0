//! The steps that need no agent.

use serde_json::{Value, json};

use super::{Executor, Job, Outcome, Scratch, could_not_start, process};
use crate::{
    agent::LaunchPlan,
    loops::{
        Bm25, Cause, RECALLED, Recall, memory,
        text::{clip, plain, tail},
    },
    tools::{self, Owner},
};

/// How much of each stream a command's output holds, and how much of the end of both.
const MOST_OUTPUT: usize = 256 << 10;
const TAIL: usize = 4 << 10;

pub(super) struct Command(pub Vec<String>);

impl Executor for Command {
    fn prompt(&self) -> String {
        shell_words::join(&self.0)
    }

    fn execute(&self, job: &Job) -> Outcome {
        let scratch = Scratch::new(job).map_err(could_not_start);
        let ended = match scratch
            .and_then(|scratch| process::run(job, &scratch, LaunchPlan::new(&self.0), "", None))
        {
            Ok(ended) => ended,
            Err(reason) => return Outcome::of(Err(reason)),
        };
        let tail = tail(ended.transcript.trim_end(), TAIL);
        // An `until` or a check on the exit code takes over the judging of it.
        let judged = job.step.until.is_some() || job.step.checks.iter().any(|check| check.is_about("/exit"));
        let failed = ended.complaint(&self.prompt(), tail).filter(|_| !judged);
        let output = json!({
            "exit": ended.status.and_then(|status| status.code()),
            "stdout": clip(&ended.stdout, MOST_OUTPUT),
            "stderr": clip(&ended.stderr, MOST_OUTPUT),
            "tail": tail,
        });
        Outcome { output, failure: ended.cut.or(failed), transcript: ended.transcript, ..Outcome::default() }
    }
}

pub(super) struct Inspect(pub Value);

impl Executor for Inspect {
    fn prompt(&self) -> String {
        format!("{:#}", self.0)
    }

    fn execute(&self, job: &Job) -> Outcome {
        let owner = Owner::role(job.run.id(), &job.step.id);
        let mut outcome = Outcome::of(
            tools::inspect(&job.engine.store, job.run.place(), &self.0, owner).map_err(could_not_start),
        );
        if let Some(status) = outcome.output["status"].as_str().filter(|status| *status != "completed") {
            let cause = if status == "yielded" { Cause::Interrupted } else { Cause::Failed };
            let reason =
                cause.because(format!("The plan ended as {status}. {}", plain(&outcome.output["reason"])));
            outcome.failure =
                Some(reason).filter(|_| cause == Cause::Interrupted || job.step.until.is_none());
        }
        outcome
    }
}

pub(super) struct Recollect(pub String);

impl Executor for Recollect {
    fn prompt(&self) -> String {
        self.0.clone()
    }

    fn execute(&self, job: &Job) -> Outcome {
        let rules = job.engine.store.rules(&job.engine.folder).map_err(could_not_start);
        Outcome::of(rules.map(|rules| {
            listing(Bm25.best(&rules, &self.0, RECALLED).iter().map(|rule| &*rule.text).collect())
        }))
    }
}

/// Only puts rules forward. They enter the memory with the entry that ends the run, if it passed.
pub(super) struct Remember(pub String);

impl Executor for Remember {
    fn prompt(&self) -> String {
        self.0.clone()
    }

    fn execute(&self, _: &Job) -> Outcome {
        Outcome::of(Ok(listing(memory::rules_in(&self.0))))
    }
}

fn listing(rules: Vec<&str>) -> Value {
    let lines: Vec<_> = rules.iter().map(|rule| format!("- {rule}")).collect();
    json!({ "rules": rules, "text": lines.join("\n") })
}

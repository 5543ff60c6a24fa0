//! Figures over many runs, counted from the stored summaries.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Engine, Summary,
    journal::{Cause, Status, Tokens},
};
use crate::Result;

/// Which of a folder's runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub loop_id: Option<&'a str>,
    /// Only the newest so many.
    pub last: Option<u32>,
}

/// For a million tokens, in the person's own currency.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
}

impl Prices {
    pub fn cost(self, tokens: Tokens) -> f64 {
        (tokens.input as f64 * self.input + tokens.output as f64 * self.output) / 1e6
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub all: Totals,
    pub loops: BTreeMap<String, Totals>,
    pub steps: Vec<StepStats>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Totals {
    pub runs: u32,
    pub done: u32,
    pub needs_human: u32,
    pub stopped: u32,
    pub running: u32,
    pub clean: u32,
    /// Done with no work sent back.
    pub first_pass: u32,
    /// Runs in which a step wrote outside its scope.
    pub violations: u32,
    /// Of the runs that are done; `None` when there are none.
    pub median_millis: Option<u64>,
    pub p95_millis: Option<u64>,
    pub tokens: Tokens,
    /// Why the runs that need a person do.
    pub waiting_for: BTreeMap<Cause, u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepStats {
    #[serde(rename = "loop")]
    pub loop_id: String,
    pub step: String,
    pub executor: String,
    pub attempts: u32,
    pub passed: u32,
    pub millis: u64,
    pub tokens: Tokens,
}

impl StepStats {
    pub fn mean_millis(&self) -> u64 {
        self.millis / u64::from(self.attempts.max(1))
    }
}

impl Totals {
    fn of<'a>(runs: impl IntoIterator<Item = &'a Summary>) -> Self {
        let (mut totals, mut times) = (Self::default(), Vec::new());
        for run in runs {
            totals.runs += 1;
            totals.clean += u32::from(run.clean);
            totals.violations += u32::from(run.strays > 0);
            totals.tokens += run.tokens;
            match run.status {
                Status::Running => totals.running += 1,
                Status::Stopped => totals.stopped += 1,
                Status::NeedsHuman => {
                    totals.needs_human += 1;
                    run.cause
                        .into_iter()
                        .for_each(|cause| *totals.waiting_for.entry(cause).or_default() += 1);
                }
                Status::Done => {
                    totals.done += 1;
                    totals.first_pass += u32::from(run.passes == 1);
                    times.push(run.millis);
                }
            }
        }
        times.sort_unstable();
        let nearest_rank =
            |percent: usize| times.get((times.len() * percent).div_ceil(100).saturating_sub(1)).copied();
        Self { median_millis: nearest_rank(50), p95_millis: nearest_rank(95), ..totals }
    }
}

impl Engine {
    /// Newest first.
    pub fn runs(&self, selection: Selection) -> Result<Vec<Summary>> {
        self.store.run_summaries(&self.folder, selection)
    }

    /// The selected runs, and their figures.
    pub fn stats(&self, selection: Selection) -> Result<(Vec<Summary>, Stats)> {
        let runs = self.runs(selection)?;
        let mut by_loop: BTreeMap<&str, Vec<&Summary>> = BTreeMap::new();
        runs.iter().for_each(|run| by_loop.entry(&run.loop_id).or_default().push(run));
        let loops = by_loop.into_iter().map(|(id, runs)| (id.to_owned(), Totals::of(runs))).collect();
        let stats =
            Stats { all: Totals::of(&runs), loops, steps: self.store.step_stats(&self.folder, selection)? };
        Ok((runs, stats))
    }
}

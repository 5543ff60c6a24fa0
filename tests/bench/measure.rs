//! Taking and printing figures.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

/// The `perseverance` that was built beside this program.
pub fn binary() -> PathBuf {
    let examples = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    examples.with_file_name(format!("perseverance{}", std::env::consts::EXE_SUFFIX))
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

/// The medians of two jobs run in turn, so that both meet the same machine.
pub fn side_by_side(
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut theirs: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let (ours, theirs) = (0..rounds).map(|_| (ours(), theirs())).unzip();
    (median(ours), median(theirs))
}

pub fn report(what: &str, took: Duration) {
    println!("{what}: {took:.2?}");
}

pub fn report_ratio(what: &str, yardstick: &str, (ours, theirs): (Duration, Duration)) {
    println!("{what}: {ours:.2?}, {:.2} times {yardstick} ({theirs:.2?})", ours.div_duration_f64(theirs));
}

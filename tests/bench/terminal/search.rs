//! Typing a query, a key at a time, over a full scrollback.

use perseverance_core::terminal::{Emulator, Size, Step};

use super::sample;
use crate::measure::{median, report, timed};

pub fn run() {
    const QUERY: &str = "e frontier agent";
    let output = sample(2_000_000, true).replace('\n', "\r\n");
    let (first, later) = (0..11)
        .map(|_| {
            let mut emulator = Emulator::new(Size { columns: 120, rows: 40 });
            emulator.feed(output.as_bytes());
            let mut keys = (1..=QUERY.len())
                .map(|typed| timed(|| assert!(emulator.find(&QUERY[..typed], Step::Stay).is_some())));
            (keys.next().unwrap(), keys.max().unwrap())
        })
        .unzip();
    report("searching 10,000 lines, the first key", median(first));
    report("searching 10,000 lines, the slowest later key", median(later));
}

mod input;
mod output;
#[cfg(unix)]
mod process;
mod reading;
mod stream;

use proptest::test_runner::{Config, RngSeed};

use super::*;

fn emulator(columns: u16, rows: u16, output: &str) -> Emulator {
    let mut emulator = Emulator::new(Size { columns, rows });
    emulator.feed(output.as_bytes());
    emulator
}

fn sent(emulator: &mut Emulator) -> String {
    String::from_utf8(emulator.take_input()).unwrap()
}

fn at(row: usize, column: usize) -> Place {
    Place { row, column }
}

/// The same cases on every run, unless `PROPTEST_CASES` asks for a longer campaign.
fn seeded(cases: u32) -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config { cases, rng_seed: RngSeed::Fixed(7), ..config },
    }
}

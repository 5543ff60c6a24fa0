mod input;
mod output;
#[cfg(unix)]
mod process;
mod reading;
mod stream;

use super::*;
use crate::model::testing::seeded;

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

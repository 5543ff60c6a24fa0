//! A flood out of sight gives way to the person.
//!
//! A program that prints without end, with our reading and parsing of it, fills two cores, and the frame
//! that answers a key has to wait its turn. Reading more slowly makes the program wait instead.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

/// 4 MB a second, which is far more than an agent or a build prints.
const PER_BYTE: Duration = Duration::from_nanos(250);

/// One for the whole process, since the cores are.
static ATTENDED: AtomicBool = AtomicBool::new(false);

/// Whether the window has the keyboard.
pub fn set_attended(attended: bool) {
    ATTENDED.store(attended, Relaxed);
}

/// How long a hidden terminal rests after this much output.
pub(super) fn rest_after(bytes: usize) -> Duration {
    if ATTENDED.load(Relaxed) { PER_BYTE * bytes as u32 } else { Duration::ZERO }
}

//! A flood out of sight gives way to the person.
//!
//! A program that prints without end, with our reading and parsing of it, fills two cores, and the frame
//! that answers a key has to wait its turn. Reading more slowly makes the program wait instead.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Longer than the gaps in typing.
const AT_WORK_FOR: Duration = Duration::from_millis(500);
/// 1 MB a second, which is far more than an agent or a build prints.
const PER_BYTE: Duration = Duration::from_micros(1);

/// One for the whole process, since the cores are.
static LAST_ACT: Mutex<Option<Instant>> = Mutex::new(None);

/// The window calls this for any key or movement of the pointer.
pub fn person_acted() {
    *LAST_ACT.lock() = Some(Instant::now());
}

/// How long a hidden terminal rests after this much output.
pub(super) fn rest_after(bytes: usize) -> Duration {
    rest(bytes, LAST_ACT.lock().map(|act| act.elapsed()))
}

fn rest(bytes: usize, since_act: Option<Duration>) -> Duration {
    let at_work = since_act.is_some_and(|since| since < AT_WORK_FOR);
    if at_work { PER_BYTE * bytes as u32 } else { Duration::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_slowed_only_just_after_the_person_has_acted() {
        let after =
            |milliseconds: Option<u64>| rest(4000, milliseconds.map(Duration::from_millis)).as_millis();
        assert_eq!([None, Some(0), Some(499), Some(500)].map(after), [0, 4, 4, 0]);
    }
}

//! The terminal: output through it, and the cost of a frame.

#[cfg(target_os = "linux")]
mod flood;
mod frames;
mod search;

use std::fmt::Write;

pub fn run() {
    frames::run();
    search::run();
    #[cfg(target_os = "linux")]
    flood::run();
}

/// Lines of 3 to 22 words, the same on every run. In colour, each word has its own.
fn sample(bytes: usize, coloured: bool) -> String {
    const WORDS: &str =
        "the a of in map route ticket frontier agent session claimed resolved blocked window spec";
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut text = String::new();
    while text.len() < bytes {
        for _ in 0..3 + below(20) {
            let word = words[below(words.len())];
            match coloured {
                true => write!(text, "\x1b[38;5;{}m{word}\x1b[0m ", below(256)).unwrap(),
                false => write!(text, "{word} ").unwrap(),
            }
        }
        text.push('\n');
    }
    text
}

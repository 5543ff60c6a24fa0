//! Every benchmark, each beside its yardstick in the same run. `tests/bench/run [NAME…]` builds and runs it.
//!
//! An area is a module with a `run` function, listed in `AREAS`. It prints one line per figure.
#![allow(clippy::unwrap_used)]
// Much of what uses the shared helpers runs only on Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(unix)]
mod github;
mod launch;
#[cfg(target_os = "linux")]
mod loops;
mod maps;
mod measure;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../e2e/support"]
mod support {
    pub mod desktop;
    mod sandbox;
    pub use sandbox::{Sandbox, wait_for};
}
mod terminal;
mod tools;
#[cfg(target_os = "linux")]
mod window;

type Area = (&'static str, fn());

const AREAS: &[Area] = &[
    ("maps", maps::run),
    #[cfg(target_os = "linux")]
    ("window", window::run),
    ("tools", tools::run),
    #[cfg(target_os = "linux")]
    ("loops", loops::run),
    #[cfg(unix)]
    ("github", github::run),
    ("launch", launch::run),
    ("terminal", terminal::run),
];

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    #[cfg(target_os = "linux")]
    if window::play_yardstick(&asked) {
        return;
    }
    let known = AREAS.iter();
    #[cfg(target_os = "linux")]
    let known = known.chain(window::PARTS);
    let find = |asked: &String| {
        let names: Vec<_> = known.clone().map(|(name, _)| name).collect();
        let found = known.clone().find(|(name, _)| name == asked);
        *found.unwrap_or_else(|| panic!("there is no benchmark called {asked:?}; choose from {names:?}"))
    };
    for (name, run) in if asked.is_empty() { AREAS.to_vec() } else { asked.iter().map(find).collect() } {
        println!("\n## {name}");
        run();
    }
}

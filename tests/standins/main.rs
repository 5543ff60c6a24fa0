//! Small real programs for the tests. The part to play is the name that this one is run under,
//! or else its first argument.
#![allow(clippy::unwrap_used)]

mod gh;
mod github_agent;
mod loop_driver;
mod platform;

use std::{path::Path, process::ExitCode};

fn main() -> ExitCode {
    let mut arguments = std::env::args();
    let name = arguments.next().unwrap();
    let name = Path::new(&name).file_stem().unwrap().to_str().unwrap().to_owned();
    let part = if name == "standin" { arguments.next().unwrap_or_default() } else { name };
    let arguments: Vec<String> = arguments.collect();
    match part.as_str() {
        "arguments" | "holder" | "parrot" | "owner" => platform::play(&part, &arguments),
        "gh" => gh::main(&arguments),
        "github-agent" => github_agent::main(&arguments),
        "loop-driver" => loop_driver::drive(&arguments),
        _ => panic!("there is no stand-in called {part:?} (given {arguments:?})"),
    }
}

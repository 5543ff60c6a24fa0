//! Programs to launch, and a program that launches them.

use std::{
    fs::File,
    path::Path,
    process::{Command, ExitCode},
    time::Duration,
};

use perseverance_core::{
    agent::LaunchPlan,
    env::Environment,
    own,
    terminal::tree::{Piped, Tree},
};

pub fn play(part: &str, arguments: &[String]) -> ExitCode {
    match (part, arguments) {
        // Holds a lock on the file for as long as it lives. Each further file gets a descendant.
        ("holder", [file, rest @ ..]) => {
            let mut child = Command::new(std::env::current_exe().unwrap());
            let child = (!rest.is_empty()).then(|| child.arg(part).args(rest).spawn().unwrap());
            let lock = File::create(file).unwrap();
            lock.lock().unwrap();
            std::thread::sleep(Duration::from_secs(300));
            drop(child);
        }
        // Owns a tree until its own input ends. For each line it starts another, then creates that file.
        ("owner", [binary, command @ ..]) => {
            own::use_binary(binary);
            let prepared = Environment::inherited().prepare(&LaunchPlan::new(command), Path::new("."));
            let piped = Piped::spawn(&prepared.unwrap()).unwrap();
            for line in std::io::stdin().lines() {
                Tree::new().unwrap().end();
                File::create(line.unwrap()).unwrap();
            }
            piped.tree.end();
        }
        _ => {
            let record = serde_json::json!(arguments).to_string();
            std::fs::write("arguments.json", &record).unwrap();
            println!("{record}");
        }
    }
    ExitCode::SUCCESS
}

//! Programs to launch, and a program that launches them.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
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
        // Asks and answers on its terminal, opened by name: Wine gives it no standard handles there.
        ("parrot", []) => {
            let [input, output] = if cfg!(windows) { ["CONIN$", "CONOUT$"] } else { ["/dev/tty"; 2] };
            let open = |name| File::options().read(true).write(true).open(name).unwrap();
            writeln!(open(output), "\x1b[1mready\x1b[m").unwrap();
            let line = BufReader::new(open(input)).lines().next().unwrap().unwrap();
            writeln!(open(output), "heard {line}").unwrap();
            return ExitCode::from(3);
        }
        _ => {
            let record = serde_json::json!(arguments).to_string();
            std::fs::write("arguments.json", &record).unwrap();
            println!("{record}");
        }
    }
    ExitCode::SUCCESS
}

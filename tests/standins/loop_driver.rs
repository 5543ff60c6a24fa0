//! `loop-driver RUN N` drives a run as `perseverance loop resume` does, and is killed after its Nth entry.

use std::{
    path::Path,
    process::{Command, ExitCode},
};

use perseverance_core::{
    Home,
    env::Environment,
    loops::{Engine, Progress, Run},
    store::Store,
};

struct KillAfter(usize);

impl Progress for KillAfter {
    fn recorded(&self, run: &Run) {
        if run.journal.len() == self.0 {
            Command::new("sh").args(["-c", "kill -9 $PPID"]).status().unwrap();
        }
    }
}

pub fn drive(arguments: &[String]) -> ExitCode {
    let home = Home::locate().unwrap();
    let store = Store::open(&home).unwrap();
    let engine = Engine::new(store, Environment::inherited(), Path::new(".")).unwrap();
    engine.driver(&arguments[0]).unwrap().drive(&KillAfter(arguments[1].parse().unwrap())).unwrap();
    ExitCode::SUCCESS
}

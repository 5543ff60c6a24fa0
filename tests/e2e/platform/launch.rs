//! A prompt reaches a real program unchanged, through what npm installs on this system.

use std::{fs, time::Duration};

use perseverance_core::{
    Wake,
    agent::LaunchPlan,
    env::Prepared,
    terminal::{Activity, Size, Terminal, tree::Piped},
};

use super::{environment, install};
use crate::support::{Sandbox, standin, wait_for};

const PROMPTS: &[&str] = &[
    "a & b | c ^ d > e < f",
    "%PATH% 100% !x! $(id) `id` 'q'",
    "say \"hello\" \\\"there\\\\\" \"",
    "one\ntwo\r\n\tthree",
    "ends in a backslash \\",
    "",
    "-é 漢 🙂",
];

/// A shim on Windows and a script elsewhere, with the `arguments` stand-in in the place of `node`.
fn through_npms_install(sandbox: &Sandbox) -> Prepared {
    if cfg!(windows) {
        let shim = include_str!("../../../fixtures/shims/npm-script.cmd");
        install(&sandbox.bin.join("agent.cmd"), shim.replace("node", "arguments"));
        fs::copy(standin(), sandbox.bin.join("arguments.exe")).unwrap();
    } else {
        install(&sandbox.bin.join("agent"), "#!/usr/bin/env arguments\n");
        #[cfg(unix)]
        std::os::unix::fs::symlink(standin(), sandbox.bin.join("arguments")).unwrap();
    }
    let plan = LaunchPlan::new(["agent"].iter().chain(PROMPTS).copied());
    environment(sandbox).prepare(&plan, &sandbox.project).unwrap()
}

#[track_caller]
fn assert_unchanged(printed: &[u8]) {
    let arguments: Vec<String> = serde_json::from_slice(printed).unwrap();
    assert_eq!(arguments[1..], *PROMPTS);
}

#[test]
fn prompts_reach_a_helper_unchanged() {
    let sandbox = Sandbox::new();
    assert_unchanged(&through_npms_install(&sandbox).output(Duration::from_secs(90)).unwrap().stdout);
}

#[test]
fn prompts_reach_a_piped_program_unchanged() {
    let sandbox = Sandbox::new();
    let Piped { child, tree } = Piped::spawn(&through_npms_install(&sandbox)).unwrap();
    assert_unchanged(&child.wait_with_output().unwrap().stdout);
    tree.end();
}

#[test]
fn prompts_reach_a_program_in_a_terminal_unchanged() {
    let sandbox = Sandbox::new();
    let size = Size { columns: 80, rows: 24 };
    let terminal = Terminal::spawn(&through_npms_install(&sandbox), size, Wake::nobody()).unwrap();
    let record = sandbox.project.join("arguments.json");
    wait_for("the program to record its arguments", || {
        fs::read(&record).is_ok_and(|text| text.ends_with(b"]"))
    });
    assert_unchanged(&fs::read(&record).unwrap());
    terminal.end();
}

#[test]
fn a_program_in_a_terminal_is_seen_and_heard_and_leaves_its_code() {
    let sandbox = Sandbox::new();
    let plan = LaunchPlan::new([standin().to_str().unwrap(), "parrot"]);
    let program = environment(&sandbox).prepare(&plan, &sandbox.project).unwrap();
    let terminal = Terminal::spawn(&program, Size::default(), Wake::nobody()).unwrap();
    wait_for("its prompt", || terminal.text().contains("ready"));
    terminal.with(|emulator| emulator.resize(Size { columns: 50, rows: 9 }, [8, 16]));
    terminal.write("hello\r");
    terminal.wait();
    assert!(terminal.text().contains("heard hello"), "{}", terminal.text());
    assert_eq!(terminal.status().activity, Activity::Exited(Some(3)));
}

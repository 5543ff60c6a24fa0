//! `perseverance loop`, with shell scripts in the agents' roles.

mod bad_input;
mod commands;
mod crashes;
#[cfg(target_os = "linux")]
mod github;
mod unattended;
#[cfg(target_os = "linux")]
mod window;

use perseverance_core::{Home, store::Store};
use serde_json::Value;

use crate::support::Sandbox;

/// Writes the loop `x`. `body` is its TOML after the id.
pub fn define(sandbox: &Sandbox, body: &str) {
    sandbox.write(".perseverance/loops/x.toml", format!("id = 'x'\n{body}\n"));
}

/// Puts a script on the sandbox's `PATH`. It can keep notes in `$HOME`, outside the folder that is observed.
pub fn program(sandbox: &Sandbox, name: &str, script: &str) {
    use std::os::unix::fs::PermissionsExt;
    let path = sandbox.bin.join(name);
    std::fs::write(&path, format!("#!{}\n{script}\n", sandbox.bin.join("sh").display())).unwrap();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn note(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.home.join(name)).unwrap_or_default()
}

pub fn call(sandbox: &Sandbox, arguments: &[&str]) -> (i32, Value) {
    sandbox.json(&[&["loop"], arguments].concat())
}

pub fn id(run: &Value) -> &str {
    run["run"].as_str().unwrap_or_else(|| panic!("{run:#}"))
}

/// Each row of the timeline, as "step: words".
pub fn story(run: &Value) -> Vec<String> {
    let rows = run["timeline"].as_array().unwrap_or_else(|| panic!("{run:#}")).iter();
    rows.map(|row| format!("{}: {}", row["step"].as_str().unwrap(), row["words"].as_str().unwrap())).collect()
}

#[track_caller]
pub fn assert_waits((code, run): &(i32, Value), kind: &str, words: &str) {
    assert_eq!(
        (*code, &run["status"], &run["reason"]["kind"]),
        (1, &"needs_human".into(), &kind.into()),
        "{run:#}"
    );
    assert!(run["reason"]["message"].as_str().unwrap().contains(words), "{run:#}");
}

pub fn make_repository(sandbox: &Sandbox) {
    sandbox.git(&["init", "-q"]);
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
}

/// Moves the project, tells the store as Locate does, and gives where it was.
fn relocate(sandbox: &mut Sandbox) -> std::path::PathBuf {
    let old = std::mem::replace(&mut sandbox.project, sandbox.root.join("moved"));
    std::fs::rename(&old, &sandbox.project).unwrap();
    Store::open(&Home::at(&sandbox.data).unwrap()).unwrap().move_folder(&old, &sandbox.project).unwrap();
    old
}

const PASS: &str = r#"echo '{"passed": true, "feedback": "Sound.", "missing": []}'"#;

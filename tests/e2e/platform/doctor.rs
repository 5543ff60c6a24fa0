use serde_json::Value;

use super::install;
use crate::support::Sandbox;

#[track_caller]
fn row<'a>(report: &'a Value, label: &str) -> &'a Value {
    let sections = report["sections"].as_array().unwrap();
    let mut rows = sections.iter().flat_map(|section| section["rows"].as_array().unwrap());
    rows.find(|row| row["label"] == label).unwrap_or_else(|| panic!("no {label} in {report:#}"))
}

#[test]
fn it_shows_what_the_login_shell_resolves_and_no_secret() {
    let sandbox = Sandbox::new();
    let tools = sandbox.home.join("my tööls");
    install(&tools.join("claude"), "#!/bin/sh\necho \"9.9 for $MY_API_KEY\"\n");
    install(&tools.join("codex"), "#!/usr/bin/env node\n");
    let path = format!("{}:{}", tools.display(), sandbox.bin.display());
    let profile =
        format!("export PATH='{path}' MY_API_KEY=hunter2hunter2 PLAIN=private\necho $MY_API_KEY! >&2");
    install(&sandbox.home.join(".profile"), profile);

    let (code, report) = sandbox.json(&["doctor"]);
    assert_eq!(row(&report, "Harvest")["health"], "good");
    assert_eq!(row(&report, "PATH")["value"], path);
    assert!(row(&report, "Shell's stderr")["value"].as_str().unwrap().ends_with("[hidden]!"));
    let claude = format!("9.9 for [hidden]\n{}\nrun by /bin/sh", tools.join("claude").display());
    assert_eq!(row(&report, "Claude Code")["value"], claude);
    assert!(row(&report, "git")["value"].as_str().unwrap().starts_with("git version "));
    assert_eq!(row(&report, "gh")["health"], "warning");
    assert!(
        row(&report, "Codex")["value"].as_str().unwrap().ends_with("codex needs node, which was not found.")
    );
    assert_eq!(code, 1);

    std::fs::remove_file(tools.join("codex")).unwrap();
    let output = sandbox.perseverance(&["doctor"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && text.contains(&path), "{text}");
    assert!(!format!("{text}{report}").contains("hunter2") && !text.contains("private\n"), "{text}");
}

#[test]
fn it_says_what_is_missing_and_what_to_do() {
    let sandbox = Sandbox::new();
    install(&sandbox.home.join(".profile"), "exit 3");
    let (code, report) = sandbox.json(&["doctor"]);
    assert_eq!(code, 1);
    for label in ["Harvest", "Any agent"] {
        assert_eq!(row(&report, label)["health"], "problem");
        assert!(row(&report, label)["hint"].as_str().unwrap().contains("Ask again"));
    }
    let (code, refusal) = sandbox.json(&["doctor", "nowhere"]);
    assert_eq!(code, 2);
    assert!(refusal["error"]["message"].as_str().unwrap().contains("nowhere"));
}

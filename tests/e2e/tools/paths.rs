//! What a plan may look at.

use std::{fs, os::unix::fs::symlink};

use super::*;

fn paths(reply: &Value, list: &str) -> Vec<String> {
    let items = reply["results"][0]["output"][list].as_array().unwrap_or_else(|| panic!("{reply}"));
    items.iter().map(|item| item["path"].as_str().unwrap().into()).collect()
}

fn guarded_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.write(".gitignore", ".env\n/build/\n");
    sandbox.write("src/.gitignore", "*.key\n");
    sandbox.write(".git/info/exclude", "local\n");
    for path in [
        ".env",
        "build/deep/out",
        "src/a.key",
        "src/.env",
        "local",
        ".git/note",
        "../outside/note",
        "src/open",
    ] {
        sandbox.write(path, "PRIVATE");
    }
    for (target, link) in [
        ("../outside", "away"),
        (".env", "alias"),
        (".git", "history"),
        ("src/open", "near"),
        ("round", "round"),
    ] {
        symlink(target, sandbox.project.join(link)).unwrap();
    }
    sandbox
}

#[test]
fn a_path_outside_ignored_or_under_git_is_refused_with_the_reason() {
    let sandbox = guarded_project();
    let absolute = sandbox.root.join("outside/note");
    let cases = [
        (
            "outside the folder",
            vec![
                "../outside/note",
                "src/../../outside",
                "away/note",
                "away/gone",
                "..",
                absolute.to_str().unwrap(),
            ],
        ),
        (
            "ignored by git",
            vec![".env", "src/../.env", "alias", "build", "build/deep/out", "src/a.key", "local"],
        ),
        ("under .git", vec![".git", ".git/note", "history/note"]),
        ("Could not open", vec!["round", "a\0b"]),
    ];
    let mut client = session(&sandbox);
    for (reason, path) in
        cases.iter().flat_map(|(reason, paths)| paths.iter().map(move |path| (reason, path)))
    {
        for (tool, arguments) in [
            ("read", json!({"path": path})),
            ("list", json!({"path": path})),
            ("search", json!({"path": path, "query": "PRIV"})),
        ] {
            let reply = client.look(tool, arguments);
            assert_says(&reply, "needs_judgment", reason);
            assert!(!reply.to_string().contains("PRIVATE"));
        }
    }
    assert_eq!(client.look("read", json!({"path": "near"}))["results"][0]["output"]["path"], "src/open");
}

#[test]
fn a_walk_passes_over_the_same_paths_with_or_without_a_repository() {
    let sandbox = guarded_project();
    let mut client = session(&sandbox);
    let listed =
        [".gitignore", "alias", "away", "history", "near", "round", "src", "src/.gitignore", "src/open"];
    assert_eq!(paths(&client.look("list", json!({"depth": 9})), "entries"), listed);
    assert_eq!(paths(&client.look("search", json!({"query": "PRIVATE"})), "matches"), ["src/open"]);
    assert_eq!(
        paths(&client.look("search", json!({"query": "PRIVATE", "path": "src"})), "matches"),
        ["src/open"]
    );
    fs::remove_dir_all(sandbox.project.join(".git")).unwrap();
    assert_eq!(paths(&client.look("search", json!({"query": "PRIVATE"})), "matches"), ["local", "src/open"]);
}

#[test]
fn the_rules_of_an_enclosing_repository_do_not_apply() {
    let sandbox = guarded_project();
    sandbox.write("../.gitignore", "*\n");
    sandbox.git(&["init", "-q", ".."]);
    assert_eq!(session(&sandbox).look("read", json!({"path": "src/open"}))["status"], "completed");
}

#[test]
fn a_path_that_a_reference_gives_is_admitted_like_any_other() {
    let sandbox = guarded_project();
    sandbox.write("pointer", "../outside/note");
    let mut plan = crate::support::mcp::find_and_show("../outside");
    plan["nodes"][1]["result_refs"][0]["pointer"] = json!("/matches/0/text");
    assert_says(&session(&sandbox).call("inspection_plan", plan), "needs_judgment", "outside the folder");
}

#[test]
fn an_ignored_map_shows_its_own_files_and_no_others() {
    let sandbox = guarded_project();
    sandbox.write(".gitignore", ".scratch/\n.env\n");
    sandbox.write(".scratch/a/map.md", "# A\n\n## Destination\n\nWORD\n");
    sandbox.write(".scratch/a/issues/01-one.md", "# One\n\nStatus: open\n\nWORD\n");
    sandbox.write(".scratch/a/token.txt", "WORD");
    symlink("../../../.env", sandbox.project.join(".scratch/a/issues/02-two.md")).unwrap();
    let mut client = session(&sandbox);
    let found = client.look("search", json!({"query": "WORD", "path": ".scratch"}));
    assert_eq!(paths(&found, "matches"), [".scratch/a/issues/01-one.md", ".scratch/a/map.md"]);
    assert_eq!(client.look("read", json!({"path": ".scratch/a/map.md"}))["status"], "completed");
    for path in [".scratch/a/token.txt", ".scratch/a/issues/02-two.md"] {
        assert_says(&client.look("read", json!({"path": path})), "needs_judgment", "ignored by git");
    }
}

#[test]
fn binary_huge_and_endless_files_are_refused_or_bounded() {
    let sandbox = Sandbox::new();
    sandbox.write("binary", b"WORD\n\0\x01");
    sandbox.write("huge", format!("WORD\n{}", ("x".repeat(1023) + "\n").repeat(33 << 10)));
    sandbox.write("one line", format!("{0}WORD{0}", "é".repeat(300_000)));
    sandbox.lend("mkfifo");
    assert!(sandbox.command("mkfifo").arg("pipe").status().unwrap().success());
    let mut client = session(&sandbox);
    for (path, reason) in
        [("binary", "binary file"), ("huge", "too large"), ("pipe", "not a regular file"), (".", "Use list")]
    {
        assert_says(&client.look("read", json!({"path": path})), "needs_judgment", reason);
    }
    let line = &client.look("read", json!({"path": "one line"}))["results"][0];
    assert!(line["output"]["truncated"] == true && line["bytes"].as_u64().unwrap() < 270_000);
    let found = client.look("search", json!({"query": "WORD"}));
    assert_eq!(paths(&found, "matches"), ["one line"]);
    let output = found["results"][0]["output"].to_string();
    assert!(
        output.len() < 600 && output.contains("éWORDé") && output.contains("Not searched: 1"),
        "{output}"
    );
}

#[test]
fn a_saved_result_outlives_its_file_but_not_its_permission() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("notes/today", "WORD");
    let mut client = session(&sandbox);
    let reply = client.call("inspection_plan", crate::support::mcp::find_and_show("WORD"));
    let mut read = |index: usize| {
        client.call("inspection_result_read", json!({"handle": reply["results"][index]["handle"]}))
    };
    fs::remove_file(file).unwrap();
    assert_eq!(read(1)["text"], reply["results"][1]["output"].to_string());
    sandbox.write(".gitignore", "notes/\n");
    (0..2).for_each(|index| assert_says(&read(index), "not_executed", "ignored by git"));
}

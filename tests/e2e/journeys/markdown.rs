use crate::support::{
    Sandbox,
    desktop::Desktop,
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

#[test]
fn the_demo_resolves_a_ticket_with_no_agent_installed_and_keeps_nothing() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let temporary = sandbox.root.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let mut command = sandbox.perseverance(&["--demo"]);
    command.env("TMPDIR", &temporary);
    let mut window = desktop.launch(command);
    window.wait_for_title("Offline sync · 3 of 10 resolved");
    window.press("Return");
    window.wait_for_title("1 needs you");
    window.write("Keep both\n");
    window.wait_for_title("4 of 10 resolved");
    window.press("ctrl+shift+q Return");
    assert!(window.wait_for_exit().success());
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);
    assert!(!sandbox.data.join("store.sqlite").exists());
}

#[test]
fn an_empty_folder_becomes_a_spec() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let claude = ScriptedClaude::install(&sandbox);
    let window = desktop.open(&sandbox, &["."]);
    let answer = |launch: usize, verb: &str, words: &str, title: &str| {
        assert_eq!(claude.launch(launch).field("Verb").unwrap(), verb);
        window.wait_for_title("need");
        window.write(&format!("{words}\n"));
        window.wait_for_title(title);
    };
    window.wait_for_title("my projét");
    window.write("\nShare $(notes)\n");
    answer(1, "chart", "A spec for sharing", "Share $(notes) · 0 of 3 resolved");

    window.press("ctrl+shift+Return");
    answer(2, "start", "Families", "1 of 3 resolved");
    assert_eq!(claude.launch(2).field("Ticket").unwrap(), ".scratch/share-notes/issues/01-who-is-it-for.md");
    // The second ticket is research, which asks nothing.
    window.press("ctrl+shift+Return");
    window.wait_for_title("2 of 3 resolved");
    window.press("ctrl+shift+e slash");
    window.write("first version\n");
    answer(4, "start", "Read-only links", "3 of 3 resolved");

    window.press("ctrl+shift+e Escape Home Return");
    answer(5, "compose", "Through the API", "spec written");
    let spec = sandbox.read(".scratch/share-notes/spec.md");
    assert!(
        ["Families", "Read-only links", "Through the API"].iter().all(|words| spec.contains(words)),
        "{spec}"
    );
    assert_eq!(sandbox.json(&["route"]).1["maps"][0]["phase"], "specced");
}

#[test]
fn one_chord_reaches_the_session_that_needs_you_among_eight() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let claude = ScriptedClaude::install(&sandbox);
    let mut tickets = vec![("Ask me", "grilling")];
    tickets.extend([("Look it up", "research"); 7]);
    write_map(&sandbox, &tickets);
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 8");
    window.press("Return");
    for launch in 2..=8 {
        claude.launch(launch - 1);
        window.press("ctrl+shift+Return");
    }
    window.wait_for_title("7 of 8");
    window.press("ctrl+shift+j");
    window.write("Here\n");
    window.wait_for_title("8 of 8");
    wait_for("the answer", || sandbox.read(&ticket_file(1)).contains("## Answer\n\nHere"));
}

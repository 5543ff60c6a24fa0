//! Unattended runs on a map on the GitHub stand-in, in the real window.

use std::time::Duration;

use super::*;
use crate::support::{
    desktop::{Desktop, Window},
    github::{GitHub, LOGIN},
    standin, wait_for,
};

/// The worker notes its prompt, and waits while `~/hold` is there.
fn project() -> (Sandbox, GitHub) {
    let mut sandbox = Sandbox::new();
    let github = GitHub::behind(&mut sandbox);
    make_repository(&sandbox);
    define(
        &sandbox,
        "input = { task = 'string', brief = 'string', ticket = 'string' }\nroles = { w = 'command:worker' }
        [[step]]\nid = 'work'\nagent = 'w'\nprompt = '{{ input.ticket }} {{ input.task }} {{ input.brief }}'",
    );
    program(&sandbox, "worker", "cat > ~/prompt; while [ -e ~/hold ]; do sleep 0.05; done; echo 'By links'");
    program(&sandbox, "claude", &format!("exec '{}' github-agent \"$@\"", standin().display()));
    (sandbox, github)
}

fn run_the_next_ticket(window: &Window, sandbox: &Sandbox) {
    window.press("ctrl+shift+b");
    // Enter does nothing until the dialog has read the loops, nor on the run's tab.
    wait_for("the worker to start", || {
        window.press("Return");
        std::thread::sleep(Duration::from_millis(300));
        !note(sandbox, "prompt").is_empty()
    });
}

#[test]
fn a_run_is_given_its_blockers_answers_and_only_the_session_after_it_writes_to_github() {
    let ((sandbox, github), desktop) = (project(), Desktop::start());
    let map = github.world().map("The plan");
    let [blocker, ticket] = [("Who is it for?", "grilling"), ("How do others share?", "research")]
        .map(|(title, kind)| github.world().ticket(map, title, kind));
    github.world().edit(blocker).comments.push("Families only".into());
    github.world().close(blocker);
    github.world().edit(ticket).blockers.push(blocker);
    github.world().edit(ticket).comments.push("Leave out paid apps".into());

    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("1 of 2 resolved");
    run_the_next_ticket(&window, &sandbox);
    window.wait_for_title("1 needs you");
    let prompt = note(&sandbox, "prompt");
    for words in
        ["/issues/3 How do others share?", "Which?", "A plan.", "Families only", "Leave out paid apps"]
    {
        assert!(prompt.contains(words), "{words} is not in {prompt}");
    }
    let waiting = github.world().get(ticket).clone();
    assert!(waiting.assignees.is_empty() && waiting.comments.len() == 1 && waiting.closed.is_none());

    window.press("ctrl+shift+Return");
    window.wait_for_title("2 of 2 resolved");
    let resolved = github.world().get(ticket).clone();
    assert_eq!((resolved.comments[1].trim(), resolved.assignees), ("By links", vec![LOGIN.to_owned()]));
    let branch = sandbox.git(&["branch", "--list", "research/3-*", "--format=%(refname:short)"]);
    assert_eq!(sandbox.git(&["show", &format!("{0}:{0}.md", branch.trim())]), "By links\n");
}

#[test]
fn a_run_stops_when_a_poll_finds_its_issue_assigned_to_someone() {
    let ((sandbox, github), desktop) = (project(), Desktop::start());
    let map = github.world().map("The plan");
    let ticket = github.world().ticket(map, "Measure it", "task");
    std::fs::write(sandbox.home.join("hold"), "").unwrap();
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 1 resolved");
    run_the_next_ticket(&window, &sandbox);

    github.world().edit(ticket).assignees.push("someone-else".into());
    let run = || {
        std::thread::sleep(Duration::from_millis(300));
        call(&sandbox, &["runs"]).1["runs"][0].clone()
    };
    wait_for("the run to stop", || run()["status"] == "stopped");
    let reason = call(&sandbox, &["show", id(&run())]).1["reason"]["message"].clone();
    assert_eq!(reason, "someone-else has claimed this ticket meanwhile.");
}

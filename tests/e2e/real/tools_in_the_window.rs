//! From the folder's setting to a paused wait: the real window, a real agent, and our server under it.

use perseverance_core::{Home, agent::Agent, store::Store, tools::Access};
use serde_json::json;

use crate::support::{
    Sandbox,
    desktop::Desktop,
    mcp::find_and_show,
    real::{self, Reply, Request},
    wait_for,
};

fn has_tools(request: &Request) -> bool {
    request.tool("map_brief").is_some()
}

/// The results of our tools.
fn ours(request: &Request) -> Vec<String> {
    request.results.iter().filter(|result| !result.contains("too early")).cloned().collect()
}

/// `asks`: whether the agent wants the person's approval for the call of that number.
fn the_person_steps_into_a_wait(agent: &Agent, asks: fn(usize) -> bool) {
    let mut sandbox = Sandbox::new();
    let model = real::agents(&mut sandbox, |request| {
        let wait = || {
            let started = &ours(request)[2];
            Reply::call("command_wait", json!({"handle": started[started.find("command_").unwrap()..][..22]}))
        };
        match (request.prompts.len(), ours(request).len()) {
            // claude sends its first request before any server has connected.
            _ if !has_tools(request) => Reply::shell("echo too early"),
            (1, 0) => Reply::call("map_brief", json!({})),
            (1, 1) => Reply::call("inspection_plan", find_and_show("MARKER")),
            (1, 2) => Reply::call("command_start", json!({"argv": ["sh", "-c", "echo building; sleep 600"]})),
            (1, 3 | 4) => wait(),
            _ => Reply::text("I will wait for you."),
        }
    });
    sandbox.write(".scratch/a/map.md", "# Offline sync\n\n## Destination\n\nThe far shore.\n");
    sandbox.write(".scratch/a/issues/01-clash.md", "# Who wins a clash?\n\nType: grilling\nStatus: open\n");
    sandbox.write("src/merge.rs", "// MARKER\nfn merge() {}\n");
    let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
    store.set_setting(Some(&sandbox.project), "tools", &Access::Commands).unwrap();
    store.set_setting(Some(&sandbox.project), "agent", agent).unwrap();

    let desktop = Desktop::start();
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("Offline sync");
    window.press("Return");
    let requests = || model.requests().into_iter().filter(has_tools).count();
    // Waits for the model to ask for a call, and approves it if the agent asks.
    let call = |number: usize| {
        wait_for(&format!("request {number}"), || requests() > number);
        if asks(number) {
            window.wait_for_title("needs you");
            // claude ignores a key that comes just as its question does.
            wait_for("the approval to be taken", || {
                std::thread::sleep(std::time::Duration::from_millis(700));
                let is_asking = requests() == number + 1 && window.title().contains("needs you");
                is_asking.then(|| window.press("Return")).is_none()
            });
        }
    };
    (0..4).for_each(call);
    let results = || ours(model.requests().last().unwrap());
    assert!(
        results()[0].contains("## Ticket #1 Who wins a clash?") && results()[1].contains("fn merge()"),
        "{:?}",
        results()
    );

    // Enter ends only a wait that has begun, so it is pressed until one has.
    wait_for("Enter to end the wait", || {
        window.press("Return");
        std::thread::sleep(std::time::Duration::from_secs(1));
        results().len() == 4
    });
    assert!(results()[3].contains("new_input"), "{:?}", results());
    call(4);
    window.choose("Pause or resume");
    wait_for("Pause to end the wait", || results().len() == 5);
    assert!(results()[4].contains("unobserved") && results()[4].contains("paused"), "{:?}", results());
    let session = store.unfinished_sessions().unwrap()[0].id.to_string();
    assert_eq!(store.operations(&session, 9).unwrap()[0].outcome, perseverance_core::tools::Outcome::Running);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude() {
    the_person_steps_into_a_wait(&Agent::Claude, |_| true);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex() {
    the_person_steps_into_a_wait(&Agent::Codex, |number| number == 2);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi() {
    the_person_steps_into_a_wait(&Agent::Pi, |_| false);
}

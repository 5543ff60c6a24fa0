//! From the folder's setting to a paused wait: the real window, a real agent, and our server under it.

use perseverance_core::{Home, agent::Agent, store::Store, tools::Access};
use serde_json::{Value, json};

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

fn the_person_steps_into_a_wait(agent: &Agent) {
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
            (1, _) if !request.mentions("paused these tools") => wait(),
            _ => Reply::text("I will wait for you."),
        }
    });
    sandbox.write(".scratch/a/map.md", "# Offline sync\n\n## Destination\n\nThe far shore.\n");
    sandbox.write(".scratch/a/issues/01-clash.md", "# Who wins a clash?\n\nType: grilling\nStatus: open\n");
    sandbox.write("src/merge.rs", "// MARKER\nfn merge() {}\n");
    let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
    store.set_setting(Some(&sandbox.project), "tools", &Access::Commands).unwrap();
    store.set_setting(Some(&sandbox.project), "agent", agent).unwrap();

    // The person has allowed the tools that only read, as codex does by itself.
    let settings = sandbox.home.join(".claude/settings.json");
    let mut claude: Value = std::fs::read_to_string(&settings).unwrap().parse().unwrap();
    claude["permissions"]["allow"] = ["map_brief", "inspection_plan", "command_wait"]
        .iter()
        .map(|tool| format!("mcp__perseverance__{tool}"))
        .collect();
    std::fs::write(settings, claude.to_string()).unwrap();

    let desktop = Desktop::start();
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("Offline sync");
    window.press("Return");
    let results = || model.requests().last().map(ours).unwrap_or_default();
    // A key that comes before the question or the wait is lost, so it is pressed until it has worked.
    let enter_until = |what: &str, worked: &dyn Fn() -> bool| {
        wait_for(what, || {
            std::thread::sleep(std::time::Duration::from_secs(1));
            (!worked()).then(|| window.press("Return")).is_none()
        });
    };
    wait_for("the brief and the plan", || results().len() >= 2);
    assert!(
        results()[0].contains("## Ticket #1 Who wins a clash?") && results()[1].contains("fn merge()"),
        "{:?}",
        results()
    );
    if *agent != Agent::Pi {
        window.wait_for_title("needs you");
        enter_until("the command to be approved", &|| results().len() > 2);
    }
    enter_until("Enter to end the wait", &|| results().len() > 3);
    assert!(results()[3].contains("unobserved") && results()[3].contains("new_input"), "{:?}", results());
    window.choose("Pause or resume");
    wait_for("Pause to end the wait", || results().last().is_some_and(|result| result.contains("paused")));
    let session = store.unfinished_sessions().unwrap()[0].id.to_string();
    assert_eq!(store.operations(&session, 9).unwrap()[0].outcome, perseverance_core::tools::Outcome::Running);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude() {
    the_person_steps_into_a_wait(&Agent::Claude);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex() {
    the_person_steps_into_a_wait(&Agent::Codex);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi() {
    the_person_steps_into_a_wait(&Agent::Pi);
}

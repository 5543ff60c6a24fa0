//! `perseverance mcp`, driven over its pipes.

mod brief;
mod commands;
mod control;
mod crashes;
mod page;
mod paths;
mod plans;
mod protocol;

use perseverance_core::{
    Home,
    env::Environment,
    store::Store,
    tools::{Access, Grant, Operation, Owner},
};
use serde_json::{Value, json};

use crate::support::{Sandbox, mcp::Client};

const SESSION: &str = "a-session";

fn store(sandbox: &Sandbox) -> Store {
    Store::open(&Home::at(&sandbox.data).unwrap()).unwrap()
}

/// For planting faults.
fn database(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.data.join("store.sqlite")).unwrap()
}

fn operations(sandbox: &Sandbox) -> Vec<Operation> {
    store(sandbox).operations(SESSION, 100).unwrap()
}

/// The server as an agent would start it, which may be without our variables.
fn serve(sandbox: &Sandbox, grant: &Grant) -> Client {
    perseverance_core::own::use_binary(Sandbox::BINARY);
    let argv = grant.server(&Home::at(&sandbox.data).unwrap(), &Environment::inherited()).unwrap().argv;
    Client::start(sandbox.command(&argv[0]).args(&argv[1..]).env_remove("PERSEVERANCE_HOME"))
}

fn session(sandbox: &Sandbox) -> Client {
    serve(sandbox, &Grant::new(Owner::session(SESSION), &sandbox.project, Access::Commands))
}

fn signal(client: &Client, name: &str) {
    let pid = client.child.id().to_string();
    assert!(std::process::Command::new("kill").args([name, &pid]).status().unwrap().success());
}

#[track_caller]
fn assert_says(reply: &Value, status: &str, words: &str) {
    assert!(reply["status"] == status && reply["reason"].as_str().unwrap().contains(words), "{reply}");
}

fn tool_names(client: &mut Client) -> Vec<String> {
    let listed = client.request("tools/list", json!({}));
    listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn commands_are_served_only_when_allowed() {
    let sandbox = Sandbox::new();
    let mut reader = Client::start(&mut sandbox.perseverance(&["mcp"]));
    assert_eq!(tool_names(&mut reader), ["map_brief", "inspection_plan", "inspection_result_read"]);
    let refused =
        reader.request("tools/call", json!({"name": "command_start", "arguments": {"argv": ["touch", "x"]}}));
    assert!(refused["error"]["message"].as_str().unwrap().contains("not granted"), "{refused}");
    assert!(!sandbox.project.join("x").exists());
    assert_eq!(
        tool_names(&mut Client::start(&mut sandbox.perseverance(&["mcp", ".", "--allow-commands"]))).len(),
        8
    );
}

#[test]
fn a_missing_folder_is_named_and_a_client_that_says_nothing_is_no_failure() {
    let sandbox = Sandbox::new();
    let output = sandbox.perseverance(&["mcp", "gone"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("no folder at gone") && output.stdout.is_empty()
    );
    assert!(sandbox.perseverance(&["mcp"]).status().unwrap().success());
}

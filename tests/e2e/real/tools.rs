//! Real MCP clients list and call our tools. The model is scripted, so this shows the mechanism,
//! and not that a real model would choose it.

use perseverance_core::{
    Home, Platform,
    agent::{Agent, LaunchPlan},
    env::Environment,
    tools::{Access, Grant, Owner, Tool},
};
use serde_json::{Value, json};

use crate::support::{
    Sandbox,
    mcp::find_and_show,
    real::{self, Reply, Request},
};

/// Runs one headless turn, with our tools or without, and gives the requests that the model got.
fn turn(agent: &Agent, access: Access, script: fn(&Request) -> Reply) -> Vec<Request> {
    let mut sandbox = Sandbox::new();
    let model = real::agents(&mut sandbox, script);
    sandbox.variables.push(("GREETING".into(), "bonjour".into()));
    sandbox.write("src/deep/found.txt", "the MARKER\nis forty-two\n");
    sandbox.write(".scratch/a/map.md", "# A map\n\n## Destination\n\nThe far shore.\n");
    let mut plan = LaunchPlan::new(match agent {
        Agent::Claude => vec!["claude", "-p", "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"],
        Agent::Codex => vec!["codex", "exec", "--skip-git-repo-check", "-s", "read-only"],
        Agent::Pi => vec!["pi", "-p", "-t", "read"],
        _ => vec!["opencode", "run"],
    });
    perseverance_core::own::use_binary(Sandbox::BINARY);
    let grant = Grant::new(Owner::role("run", "worker"), &sandbox.project, access);
    let environment = Environment::new(Platform::HERE, sandbox.variables.clone());
    grant.server(&Home::at(&sandbox.data).unwrap(), &environment).unwrap().attach(agent, &mut plan).unwrap();
    let mut command = sandbox.command(sandbox.bin.join(&plan.argv[0]));
    command.args(&plan.argv[1..]).envs(plan.set);
    let output = real::prompt(command, "Go.");
    assert!(output.status.success(), "{output:?}");
    model.requests()
}

/// The last result, without what the CLI puts around it.
fn last(request: &Request) -> Value {
    let text = request.results.last().unwrap();
    let start = text.find('{').unwrap_or_else(|| panic!("{text}"));
    let found: Value =
        serde_json::Deserializer::from_str(&text[start..]).into_iter().next().unwrap().unwrap();
    found["text"]
        .as_str()
        .filter(|_| found["type"] == "text")
        .map_or(found.clone(), |inner| inner.parse().unwrap())
}

fn handle(request: &Request) -> &str {
    let started = &request.results[3];
    &started[started.find("command_").unwrap_or_else(|| panic!("{started}"))..][.."command_".len() + 14]
}

fn lists_and_calls_every_tool(agent: &Agent) {
    let requests = turn(agent, Access::Commands, |request| match request.results.len() {
        0 => Reply::call("map_brief", json!({})),
        1 => Reply::call("inspection_plan", find_and_show("MARKER")),
        2 => Reply::call("inspection_result_read", json!({"handle": last(request)["results"][1]["handle"]})),
        3 => Reply::call(
            "command_start",
            json!({"argv": ["sh", "-c", "read who; echo $GREETING $who; sleep 600"], "interactive": true}),
        ),
        4 => Reply::call("command_stdin", json!({"handle": handle(request), "text": "世界\n"})),
        5 => Reply::call("command_wait", json!({"handle": handle(request), "until": "output"})),
        6 => Reply::call("command_output", json!({"handle": handle(request), "offset": 8})),
        7 => Reply::call("command_stop", json!({"handle": handle(request)})),
        _ => Reply::text("Done."),
    });
    assert!(Tool::ALL.iter().all(|tool| requests[0].tool(tool.name()).is_some()), "{:?}", requests[0].tools);
    assert_eq!(requests.len(), 9, "{:?}", requests.last().unwrap().results);
    assert!(requests[1].results[0].contains("The far shore."), "{:?}", requests[1].results);
    assert_eq!(last(&requests[2])["results"][1]["output"]["text"], "the MARKER\nis forty-two\n");
    assert_eq!(last(&requests[3])["sha256"], last(&requests[2])["results"][1]["sha256"]);
    assert_eq!(last(&requests[6])["text"], "bonjour 世界\n");
    assert_eq!(last(&requests[7])["text"], "世界\n");
    assert_eq!(last(&requests[8])["stopped"], true);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude_lists_and_calls_every_tool() {
    lists_and_calls_every_tool(&Agent::Claude);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex_lists_and_calls_every_tool() {
    lists_and_calls_every_tool(&Agent::Codex);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi_lists_and_calls_every_tool() {
    lists_and_calls_every_tool(&Agent::Pi);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode_lists_and_calls_every_tool() {
    lists_and_calls_every_tool(&Agent::Opencode);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn the_typescript_client_lists_and_calls_every_tool() {
    let (sandbox, installed) = (Sandbox::new(), real::installed());
    sandbox.write(".scratch/a/map.md", "# A map\n\n## Destination\n\nThe far shore.\n");
    sandbox.write("note", "the MARKER\n");
    let mut node = sandbox.command(installed.join("node/bin/node"));
    node.env("NODE_PATH", installed.join("node_modules"));
    node.args(["-e", include_str!("mcp-client.js"), Sandbox::BINARY, &find_and_show("MARKER").to_string()]);
    let output = node.output().unwrap();
    assert!(output.status.success() && output.stdout == b"8 listed, 8 called\n", "{output:?}");
}

fn report(agent: &Agent, what: &str, requests: &[Request]) {
    let bytes: usize = requests.iter().map(|request| request.bytes).sum();
    println!("{}, {what}: {} requests, {bytes} bytes", agent.id(), requests.len());
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_dependent_read_takes_two_requests_with_a_plan_and_three_without() {
    for agent in [Agent::Claude, Agent::Codex] {
        let with = turn(&agent, Access::Read, |request| match request.results.len() {
            0 => Reply::call("inspection_plan", find_and_show("MARKER")),
            _ => Reply::text("Done."),
        });
        let without = turn(&agent, Access::Off, |request| {
            let found = || request.results[0].lines().find(|line| line.ends_with("found.txt")).unwrap();
            match (request.agent.as_str(), request.results.len()) {
                ("claude", 0) => Reply::call("Grep", json!({"pattern": "MARKER"})),
                ("claude", 1) => Reply::call("Read", json!({"file_path": found()})),
                (_, 0) => Reply::shell("rg -l MARKER ."),
                (_, 1) => Reply::shell(format!("cat {}", found())),
                _ => Reply::text("Done."),
            }
        });
        report(&agent, "with a plan", &with);
        report(&agent, "with its own tools", &without);
        let needed = |requests: &[Request]| {
            requests.iter().position(|request| request.mentions("forty-two")).map(|index| index + 1)
        };
        assert_eq!((needed(&with), needed(&without)), (Some(2), Some(3)));
    }
}

/// Longer than Pi's and opencode's own limit on a call.
#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_seventy_second_command_takes_one_wait() {
    let wait = |agent: Agent| {
        let requests = turn(&agent, Access::Commands, |request| match request.results.len() {
            0 => Reply::call("command_start", json!({"argv": ["sh", "-c", "sleep 70; echo built"]})),
            1 => Reply::call(
                "command_wait",
                json!({"handle": last(request)["handle"], "max_wait_ms": 600_000}),
            ),
            _ => Reply::text("Done."),
        });
        report(&agent, "start, one wait, answer", &requests);
        let waited = last(&requests[2]);
        assert_eq!(
            (requests.len(), &waited["exit_code"], &waited["text"]),
            (3, &json!(0), &json!("built\n"))
        );
    };
    std::thread::scope(|threads| Agent::BUILT_IN.map(|agent| _ = threads.spawn(move || wait(agent))));
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_full_page_reaches_the_model_whole() {
    let cut = Agent::BUILT_IN.into_iter().filter(|agent| {
        let requests = turn(agent, Access::Commands, |request| {
            let handle =
                || request.results[0][request.results[0].find("command_").unwrap()..][..22].to_owned();
            match request.results.len() {
                0 => Reply::call("command_start", json!({"argv": ["bash", "-c", "echo {10000..19999}"]})),
                1 => Reply::call("command_wait", json!({"handle": handle()})),
                2 => Reply::call("command_output", json!({"handle": handle()})),
                _ => Reply::text("Done."),
            }
        });
        let page = &requests[3].results[2];
        !(10_000..12_900).all(|number| page.contains(&format!("{number} ")))
    });
    assert_eq!(cut.collect::<Vec<_>>(), []);
}

//! The server as the protocol sees it: versions, progress, bad input and shutdown.

use std::{cell::RefCell, io::Write};

use perseverance_core::tools::{Outcome, Tool};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use super::*;
use crate::support::mcp::find_and_show;

#[test]
fn a_known_version_is_echoed_and_an_unknown_one_gets_the_newest_with_a_handshake() {
    let sandbox = Sandbox::new();
    for (asked, given) in [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("1.0", "2025-11-25")]
    {
        let mut client = Client::spawn(&mut sandbox.perseverance(&["mcp"]));
        assert_eq!(client.greet(asked)["protocolVersion"], given);
    }
}

#[test]
fn a_client_with_no_handshake_is_served() {
    let sandbox = Sandbox::new();
    let mut client = Client::spawn(&mut sandbox.perseverance(&["mcp"]));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}});
    let call = json!({"name": "inspection_plan", "arguments": find_and_show("absent"), "_meta": meta});
    assert!(client.request("tools/call", call)["result"].to_string().contains("needs_judgment"));
}

#[test]
fn a_long_wait_reports_progress_so_that_the_client_does_not_give_up() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let arguments = json!({"handle": client.run(&["cat"])});
    client.send(
        "tools/call",
        json!({"name": "command_wait", "arguments": arguments, "_meta": {"progressToken": "wait"}}),
    );
    assert_eq!(client.unasked()["params"]["progressToken"], "wait");
}

#[test]
fn a_hang_up_during_a_wait_ends_the_command_and_answers_the_wait() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let handle = client.run(&["cat"]);
    let wait = client.begin("command_wait", json!({"handle": handle}));
    // One that starts as the client leaves is stopped too, or never runs.
    client.begin("command_start", json!({"argv": ["sleep", "600"]}));
    drop(client.child.stdin.take());
    assert_eq!(client.answer(wait)["stopped"], true);
    assert!(client.child.wait().unwrap().success());
    assert!(operations(&sandbox).iter().all(|one| matches!(one.outcome, Outcome::Exited { .. })));
}

/// Claude Code closes a server with the first, Pi with the second, and the end of a session sends the third.
#[test]
fn a_signal_to_leave_records_the_commands_as_stopped() {
    for name in ["-INT", "-TERM", "-HUP"] {
        let sandbox = Sandbox::new();
        let mut client = session(&sandbox);
        client.run(&["sleep", "600"]);
        let _open = client.child.stdin.take();
        signal(&client, name);
        client.child.wait().unwrap();
        assert_eq!(operations(&sandbox)[0].outcome, Outcome::Exited { code: None, stopped: true }, "{name}");
    }
}

#[test]
fn a_batch_and_an_oversized_request_are_refused_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    client.write("{\"jsonrpc\": ");
    client.write(json!([{"jsonrpc": "2.0", "id": 900, "method": "ping"}]));
    assert_eq!(client.unasked()["error"]["code"], -32600);
    assert_eq!(client.request("ping", json!({"more": "x".repeat(16 << 20)}))["error"]["code"], -32600);
    assert_eq!(client.request("tools/delete", json!({}))["error"]["code"], -32601);
    assert_eq!(client.look("list", json!({}))["status"], "completed");
}

/// Pi takes the middle out of a longer one, which no offset would show.
#[test]
fn no_reply_passes_20_kb_unless_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("quoted", "\"\x1b[1m\"\n".repeat(9000));
    sandbox.write("plain", "x".repeat(22_000));
    sandbox.write(".scratch/a/map.md", format!("# A map\n\n## Notes\n\n{}", "long ".repeat(9000)));
    let mut client = session(&sandbox);
    let command = client.run(&["sh", "-c", "cat quoted; head -c 8000 /dev/zero; echo end"]);
    let waited = client.call("command_wait", json!({"handle": command}));
    assert!(waited["text"].as_str().unwrap().ends_with("\0end\n"));
    let read =
        |path| json!({"version": 1, "nodes": [{"id": "a", "tool": "read", "arguments": {"path": path}}]});
    let result = client.call("inspection_plan", read("quoted"))["results"][0]["handle"].clone();
    let sizes = [
        ("command_wait", json!({"handle": command})),
        ("command_wait", json!({"handle": command, "until": "output"})),
        ("command_output", json!({"handle": command})),
        ("inspection_plan", read("plain")),
        ("inspection_result_read", json!({"handle": result})),
        ("map_brief", json!({})),
    ]
    .map(|(tool, arguments)| client.call(tool, arguments).to_string().len());
    assert!(sizes.iter().all(|&size| size <= 20_000), "{sizes:?}");
}

fn odd_value() -> impl Strategy<Value = Value> {
    let edges =
        json!([null, true, "", "#", ".", "..", "\0", "output", [], {}, [[]], ["true"], -1, 0.5, u64::MAX]);
    prop_oneof![
        prop::sample::select(edges.as_array().unwrap().clone()),
        (0..40u8).prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ]
}

#[test]
fn damaged_calls_are_answered_and_damaged_lines_do_not_end_the_server() {
    let sandbox = Sandbox::new();
    sandbox.write("note", "é MARKER 世界\n");
    sandbox.write(".scratch/a/map.md", "# A map\n");
    // Only one command is granted, so that no damage can make up another.
    let named = vec![vec!["cat".to_owned(), "note".to_owned()]];
    let grant = Grant::for_step(Owner::session(SESSION), &sandbox.project, &Tool::ALL, named);
    let mut client = serve(&sandbox, &grant);
    let command = client.run(&["cat", "note"]);
    let first = client.call(
        "inspection_plan",
        json!({"version": 1, "max_result_bytes": 1, "nodes": find_and_show("MARKER")["nodes"]}),
    );
    let calls = [
        ("map_brief", json!({"map": null, "ticket": null})),
        ("inspection_plan", find_and_show("MARKER")),
        ("inspection_plan", json!({"cursor": first["cursor"], "max_result_bytes": 900})),
        (
            "inspection_result_read",
            json!({"handle": first["results"][0]["handle"], "offset": 0, "max_bytes": 9}),
        ),
        ("command_start", json!({"argv": ["cat", "note"], "interactive": true})),
        ("command_wait", json!({"handle": command, "until": "exit", "after_bytes": 0, "max_wait_ms": 9})),
        ("command_output", json!({"handle": command, "offset": 0, "max_bytes": 9})),
        ("command_stdin", json!({"handle": command, "text": "x", "close": true})),
        ("command_stop", json!({"handle": command})),
    ];
    let client = RefCell::new(client);
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let noise = prop::collection::vec(any::<(Index, u8)>(), 1..3);
    proptest!(config, |(call in prop::sample::select(calls.to_vec()), field: Index, value in odd_value(), noise in noise)| {
        let ((tool, mut arguments), mut client) = (call, client.borrow_mut());
        let fields = arguments.as_object_mut().unwrap();
        let index = field.index(fields.len());
        *fields.values_mut().nth(index).unwrap() = value;
        let params = json!({"name": tool, "arguments": arguments});

        let line = json!({"jsonrpc": "2.0", "id": "damaged", "method": "tools/call", "params": params});
        let mut line = line.to_string().into_bytes();
        noise.iter().for_each(|(place, byte)| *place.get_mut(&mut line) = *byte);
        line.push(b'\n');
        client.child.stdin.as_mut().unwrap().write_all(&line).unwrap();

        let response = client.request("tools/call", params);
        prop_assert!(response["result"]["content"][0]["text"].is_string(), "{response}");
    });
}

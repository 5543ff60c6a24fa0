use perseverance_core::tools::{Outcome, Tool};

use super::*;
use crate::support::wait_for;

fn is_alive(pid: &str) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

/// Starts a script that prints one line first, and gives its handle and that line.
fn first_line(client: &mut Client, script: &str) -> (String, String) {
    let handle = client.run(&["sh", "-c", script]);
    let reply = client.call("command_wait", json!({"handle": handle, "until": "output"}));
    (handle, reply["text"].as_str().unwrap().to_owned())
}

#[test]
fn one_wait_gives_the_exit_and_the_output_and_both_survive_a_restart() {
    let sandbox = Sandbox::new();
    let by_hand = || Client::start(&mut sandbox.perseverance(&["mcp", "--allow-commands"]));
    let mut client = by_hand();
    let argv = ["sh", "-c", "cat; sleep 0.1; printf %s \"$1\" >&2; exit 3", "sh", "$(id); *"];
    let handle = client.call("command_start", json!({"argv": argv}))["handle"].clone();
    let wait = json!({"handle": handle, "until": "exit"});
    let reply = client.call("command_wait", wait.clone());
    assert_eq!(
        (&reply["state"], &reply["exit_code"], &reply["text"]),
        (&json!("exited"), &json!(3), &json!("$(id); *"))
    );

    assert_says(&by_hand().call("command_wait", wait.clone()), "not_executed", "another session");
    drop(client);
    assert_eq!(by_hand().call("command_wait", wait), reply);
}

#[test]
fn text_beyond_ascii_comes_back_at_exact_byte_offsets() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let handle = client.run(&["cat"]);
    let mut offset = 0;
    for text in ["naïve 世界\n", "🦀 no newline", "\r\n\u{feff}e\u{301}\0"] {
        assert_eq!(
            client.call("command_stdin", json!({"handle": handle, "text": text}))["bytes"],
            text.len()
        );
        let (mut heard, end) = (String::new(), offset + text.len());
        while offset < end {
            let reply = client
                .call("command_wait", json!({"handle": handle, "until": "output", "after_bytes": offset}));
            assert_eq!((&reply["state"], &reply["offset"]), (&json!("output"), &json!(offset)));
            heard += reply["text"].as_str().unwrap();
            offset = reply["next_offset"].as_u64().unwrap() as usize;
        }
        assert_eq!((heard.as_str(), offset), (text, end));
    }
    let page = client.call("command_output", json!({"handle": handle, "offset": 7, "max_bytes": 5}));
    assert_eq!((&page["text"], &page["next_offset"]), (&json!("世"), &json!(10)));
    assert_says(
        &client.call("command_output", json!({"handle": handle, "offset": 8})),
        "not_executed",
        "Use 7",
    );

    client.call("command_stdin", json!({"handle": handle, "text": "", "close": true}));
    assert_eq!(client.call("command_wait", json!({"handle": handle}))["exit_code"], 0);
    let store = store(&sandbox);
    assert_eq!(store.command_input(&handle).unwrap(), store.command_output(&handle).unwrap().text);
}

#[test]
fn a_character_split_between_writes_stays_whole() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let handle = client.run(&["bash", "-c", r"printf '\xc3'; sleep 0.1; printf '\xa9\xff'"]);
    assert_eq!(client.call("command_wait", json!({"handle": handle}))["text"], "é\u{fffd}");
}

#[test]
fn a_wait_that_runs_out_or_is_cancelled_leaves_the_command_alone() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let handle = client.run(&["head", "-n1"]);
    assert_eq!(
        client.call("command_wait", json!({"handle": handle, "max_wait_ms": 30}))["state"],
        "wait_limit"
    );
    let id = client.begin("command_wait", json!({"handle": handle}));
    client.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    client.call("command_stdin", json!({"handle": handle, "text": "still here\n"}));
    assert_eq!(client.call("command_wait", json!({"handle": handle}))["text"], "still here\n");
}

#[test]
fn stopping_exiting_and_hanging_up_each_end_the_whole_tree() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let (handle, pid) = first_line(&mut client, "sleep 600 & echo $!; wait");
    assert!(is_alive(&pid));
    assert_eq!(client.call("command_stop", json!({"handle": handle}))["stopped"], true);
    assert!(!is_alive(&pid));

    let (handle, pid) = first_line(&mut client, "sleep 600 & echo $!");
    assert_eq!(client.call("command_wait", json!({"handle": handle}))["exit_code"], 0);
    wait_for("the background process to end", || !is_alive(&pid));

    let (_, pid) = first_line(&mut client, "sleep 600 & echo $!; wait");
    drop(client.child.stdin.take());
    assert!(client.child.wait().unwrap().success() && !is_alive(&pid));
    assert!(matches!(operations(&sandbox)[0].outcome, Outcome::Exited { stopped: true, .. }));
}

#[test]
fn a_command_whose_owner_died_is_indeterminate_and_is_not_run_again() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let (handle, pid) = first_line(&mut client, "echo ran >>runs; echo $$; exec sleep 600");
    wait_for("the output to be saved", || store(&sandbox).command_output(&handle).unwrap().text == pid);
    drop(client);
    wait_for("the command to end", || !is_alive(&pid));
    let reply = session(&sandbox).call("command_wait", json!({"handle": handle}));
    assert_eq!(
        (&reply["state"], &reply["text"], reply.get("exit_code")),
        (&json!("indeterminate"), &json!(pid), None)
    );
    assert_eq!(sandbox.read("runs"), "ran\n");
}

#[test]
fn another_sessions_handle_is_refused_by_every_tool() {
    let sandbox = Sandbox::new();
    let mut owner = session(&sandbox);
    let mut other = serve(&sandbox, &Grant::new(Owner::session("other"), &sandbox.project, Access::Commands));
    let handle = owner.run(&["cat"]);
    let result = owner.look("list", json!({}))["results"][0]["handle"].clone();
    let mut try_all = || {
        for tool in ["command_wait", "command_output", "command_stop"] {
            assert_says(&other.call(tool, json!({"handle": handle})), "not_executed", "another session");
        }
        assert_says(
            &other.call("command_stdin", json!({"handle": handle, "text": "x"})),
            "not_executed",
            "another session",
        );
        assert_says(
            &other.call("inspection_result_read", json!({"handle": result})),
            "not_executed",
            "another session",
        );
    };
    try_all();
    assert_eq!(owner.call("command_output", json!({"handle": handle}))["state"], "running");
    drop(owner);
    try_all();
}

#[test]
fn a_step_runs_only_the_commands_that_its_loop_names() {
    let sandbox = Sandbox::new();
    let grant = |role, commands| {
        Grant::for_step(Owner::role("run", role), &sandbox.project, &[Tool::InspectionPlan], commands)
    };
    let mut worker = serve(&sandbox, &grant("worker", vec![vec!["touch".into(), "named".into()]]));
    assert_says(
        &worker.call("command_start", json!({"argv": ["touch", "named", "more"]})),
        "not_executed",
        r#"["touch","named"]"#,
    );
    let handle = worker.run(&["touch", "named"]);
    assert_eq!(worker.call("command_wait", json!({"handle": handle}))["exit_code"], 0);
    assert!(sandbox.project.join("named").exists() && !sandbox.project.join("more").exists());
    assert_eq!(
        tool_names(&mut serve(&sandbox, &grant("judge", Vec::new()))),
        ["inspection_plan", "inspection_result_read"]
    );
}

#[test]
fn a_wrong_call_says_how_to_mend_it() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let deaf = client.call("command_start", json!({"argv": ["sleep", "600"]}))["handle"].clone();
    for (tool, arguments, mend) in [
        ("command_start", json!({"argv": ["cargo test"]}), "each argument as its own string"),
        ("command_start", json!({"argv": []}), "names no program"),
        ("command_start", json!({"command": "ls"}), "expected `argv`"),
        ("command_stdin", json!({"handle": deaf, "text": "x"}), "\"interactive\": true"),
        ("command_wait", json!({"handle": deaf, "until": "idle"}), "`exit` or `output`"),
        ("command_wait", json!({"handle": deaf, "after_bytes": 5}), "past the end"),
        ("inspection_result_read", json!({"handle": deaf}), "not a result's handle"),
        ("inspection_plan", json!({"cursor": "2"}), "not a cursor"),
    ] {
        assert_says(&client.call(tool, arguments), "not_executed", mend);
    }
}

#[test]
fn a_flood_keeps_its_end_and_a_secret_is_neither_shown_nor_saved() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.push(("DEPLOY_TOKEN".into(), "hunter2hunter2".into()));
    sandbox.lend("yes");
    let mut client = session(&sandbox);
    let handle = client.run(&["sh", "-c", "yes | head -c 9000000; echo last $DEPLOY_TOKEN"]);
    let reply = client.call("command_wait", json!({"handle": handle}));
    assert!(
        reply["text"].as_str().unwrap().ends_with("y\nlast [hidden]\n") && reply.to_string().len() < 13_000
    );
    assert_eq!(reply["total_bytes"], 9_000_014);
    assert!(client.call("command_output", json!({"handle": handle}))["offset"].as_u64().unwrap() > 0);
    let saved = store(&sandbox).command_output(&handle).unwrap();
    assert!(saved.end() == 9_000_014 && !saved.text.contains("hunter2"));
}

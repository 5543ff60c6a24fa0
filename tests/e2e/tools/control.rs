//! Pause and Revoke, given from another process as the window gives them.

use std::time::Duration;

use perseverance_core::tools::{Change, Pause};

use super::*;

/// Begins a wait that nothing else would end, and makes `changes` while the server is frozen, so that it
/// sees only where they ended up. They are made again if the wait had not yet begun.
fn wait_through(sandbox: &Sandbox, client: &mut Client, handle: &str, changes: &[Change]) -> Value {
    let id = client.begin("command_wait", json!({"handle": handle, "max_wait_ms": 3_600_000}));
    client.call("command_output", json!({"handle": handle}));
    let store = store(sandbox);
    let attempt = |_| {
        signal(client, "-STOP");
        changes.iter().for_each(|&change| _ = store.change_control(SESSION, change).unwrap());
        signal(client, "-CONT");
        client.answer_within(id, Duration::from_secs(1))
    };
    (0..60).find_map(attempt).expect("the wait did not end")
}

#[test]
fn the_person_ends_a_wait_at_once_without_touching_the_process() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let handle = client.run(&["head", "-n1"]);
    let [revoke, narrow, restore] = [Access::Off, Access::Read, Access::Commands].map(Change::Permit);
    for (changes, cause) in [
        (vec![revoke], "revoked"),
        (vec![revoke, restore], "permission_changed"),
        (vec![narrow], "permission_changed"),
        (vec![Change::Pause(Pause::Now), Change::Resume], "paused"),
        (vec![Change::Input], "new_input"),
    ] {
        let reply = wait_through(&sandbox, &mut client, &handle, &changes);
        // A wait that began after the change is refused at its start.
        let at_start = changes == [narrow] && reply["cause"] == "revoked";
        assert!(
            reply["state"] == "unobserved" && (reply["cause"] == cause || at_start),
            "{changes:?}: {reply}"
        );
        store(&sandbox).change_control(SESSION, restore).unwrap();
    }
    client.call("command_stdin", json!({"handle": handle, "text": "untouched\n"}));
    let reply = client.call("command_wait", json!({"handle": handle}));
    assert_eq!((&reply["exit_code"], &reply["text"]), (&json!(0), &json!("untouched\n")));
}

#[test]
fn pause_before_the_next_edit_lets_reads_and_waits_finish() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    sandbox.lend("mkfifo");
    assert!(sandbox.command("mkfifo").arg("../go").status().unwrap().success());
    let handle = client.run(&["cat", "../go"]);
    let wait = client.begin("command_wait", json!({"handle": handle}));
    store(&sandbox).change_control(SESSION, Change::Pause(Pause::BeforeEdit)).unwrap();

    assert_eq!(client.look("list", json!({}))["status"], "completed");
    let touch = json!({"argv": ["touch", "edit"]});
    assert_says(&client.call("command_start", touch.clone()), "yielded", "before the next edit");
    assert_says(
        &client.call("command_stdin", json!({"handle": handle, "text": "x"})),
        "yielded",
        "before the next edit",
    );
    sandbox.write("../go", "done");
    assert_eq!(client.answer(wait)["text"], "done");
    assert!(!sandbox.project.join("edit").exists());

    store(&sandbox).change_control(SESSION, Change::Resume).unwrap();
    assert_eq!(client.call("command_start", touch)["state"], "running");
}

#[test]
fn a_pause_or_a_revoke_holds_every_read_and_only_for_its_own_session() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let mut other = serve(&sandbox, &Grant::new(Owner::session("other"), &sandbox.project, Access::Read));
    let saved = json!({"handle": client.look("list", json!({}))["results"][0]["handle"]});
    for (change, undo, word) in [
        (Change::Pause(Pause::AfterOperation), Change::Resume, "paused"),
        (Change::Permit(Access::Off), Change::Permit(Access::Read), "revoked"),
    ] {
        store(&sandbox).change_control(SESSION, change).unwrap();
        assert_says(&client.look("list", json!({})), "yielded", word);
        assert_says(&client.call("map_brief", json!({})), "yielded", word);
        assert_says(&client.call("inspection_result_read", saved.clone()), "yielded", word);
        assert_eq!(other.look("list", json!({}))["status"], "completed");
        store(&sandbox).change_control(SESSION, undo).unwrap();
        assert!(client.call("inspection_result_read", saved.clone())["text"].is_string());
    }
}

#[test]
fn a_plan_that_is_paused_between_children_yields_and_can_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("note", "MARKER");
    let mut client = session(&sandbox);
    // The pause is saved in the same commit as the first child.
    let paused = perseverance_core::tools::Control::default().after(Change::Pause(Pause::AfterOperation));
    let pause = format!("INSERT INTO tool_control VALUES ('{SESSION}', '{}')", json!(paused));
    database(&sandbox)
        .execute_batch(&format!(
            "CREATE TRIGGER pause AFTER INSERT ON tool_children WHEN new.position = 0 BEGIN {pause}; END"
        ))
        .unwrap();

    let first = client.call("inspection_plan", crate::support::mcp::find_and_show("MARKER"));
    assert_says(&first, "yielded", "paused");
    store(&sandbox).change_control(SESSION, Change::Resume).unwrap();
    let rest = client.call("inspection_plan", json!({"cursor": first["cursor"]}));
    let ids = [&first, &rest].map(|page| {
        page["results"].as_array().unwrap().iter().map(|result| result["id"].clone()).collect::<Value>()
    });
    assert_eq!((ids, &rest["status"]), ([json!(["find"]), json!(["show"])], &json!("completed")));
}

#[test]
fn permissions_that_cannot_be_read_allow_nothing() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    database(&sandbox).execute("INSERT INTO tool_control VALUES (?1, 'garbled')", [SESSION]).unwrap();
    assert_says(&client.look("list", json!({})), "not_executed", "allowed to do");
    assert_says(&client.call("command_start", json!({"argv": ["true"]})), "not_executed", "allowed to do");
    assert_eq!(operations(&sandbox), []);
}

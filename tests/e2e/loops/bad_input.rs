//! Each ends in a named reason, with the process tree gone and the journal whole.

use serde_json::json;

use super::*;

const READER: &str = "[[step]]\nid = 'work'\nagent = 'w'\nprompt = 'Go.'";

/// Leaves a child that ignores hang-ups and has no standard input.
const LEAVE_A_CHILD: &str = "(trap '' HUP; exec sleep 600) & echo $! > ~/child";

fn with(agent: &str, script: &str, body: &str) -> (Sandbox, (i32, Value)) {
    let sandbox = Sandbox::new();
    define(&sandbox, body);
    program(&sandbox, agent.trim_start_matches("command:"), script);
    let ended = call(&sandbox, &["run", "x", "--executor", &format!("w={agent}")]);
    assert_eq!(call(&sandbox, &["show", id(&ended.1)]).1["timeline"], ended.1["timeline"]);
    (sandbox, ended)
}

fn assert_child_has_gone(sandbox: &Sandbox) {
    let child = note(sandbox, "child");
    let state = std::process::Command::new("ps").args(["-o", "state=", "-p", child.trim()]).output().unwrap();
    assert!(!child.is_empty() && matches!(state.stdout.first(), None | Some(b'Z')), "{state:?}");
}

#[test]
fn a_wrong_definition_input_or_executor_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    let refused = |arguments: &[&str], words: &str| {
        let (code, answer) = call(&sandbox, arguments);
        assert!(code == 2 && answer["error"].to_string().contains(words), "{answer:#}");
    };
    let first = "input = { task = 'string' }\n[[step]]\nid = 'a'\nrun = ['touch', 'ran']";
    define(&sandbox, &format!("{first}\n[[step]]\nid = 'b'\nrun = 'cargo test'"));
    refused(&["run", "x"], ".perseverance/loops/x.toml, line 8, column 7");
    define(&sandbox, &format!("{first}\n{READER}"));
    refused(&["run", "x", "--input", r#"{"task": "t"}"#], "No agent that can do the step `work`");
    refused(&["run", "x", "--executor", "w=claud"], "not an executor");
    refused(&["run", "x", "--executor", "v=claude"], "no role");
    refused(&["run", "x", "--executor", "w=pi", "--input", "{task}"], "not JSON");
    refused(&["run", "x", "--executor", "w=pi", "--input", r#"{"task": 1}"#], "/task");
    refused(&["run", "../x"], "no loop called");
    refused(&["show", "nothing"], "no run");
    refused(&["stats", "--price-in", "nan", "--price-out", "1"], "give a number");
    assert!(!sandbox.project.join("ran").exists());
    assert_eq!(call(&sandbox, &["runs"]).1, json!({"runs": []}));
}

#[test]
fn a_missing_agent_waits_for_a_person_and_runs_once_it_is_installed() {
    let sandbox = Sandbox::new();
    define(&sandbox, &format!("{READER}\nattempts = 3"));
    let waiting = call(&sandbox, &["run", "x", "--executor", "w=cursor-agent"]);
    assert_waits(&waiting, "could_not_start", "cursor-agent");
    assert_eq!(story(&waiting.1).len(), 1);
    // As its manual says: it stops in a folder that it does not trust, and its result joins every message.
    let script = r#"case "$*" in *--trust*) ;; *) echo 'Workspace Trust Required' >&2; exit 1;; esac
        for text in 'Let me look.' Hello; do
            echo '{"type": "assistant", "message": {"content": [{"type": "text", "text": "'"$text"'"}]}}'
        done
        echo '{"type": "result", "result": "Let me look.Hello", "usage": {"inputTokens": 2000000, "outputTokens": 100000}}'"#;
    program(&sandbox, "cursor-agent", script);
    assert_eq!(call(&sandbox, &["answer", id(&waiting.1), "retry"]).1["answer"], "Hello");
    assert_eq!(call(&sandbox, &["stats", "--price-in", "3", "--price-out", "10"]).1["cost"], 7.0);
}

#[test]
fn an_agent_with_no_sandbox_refuses_a_writing_step() {
    for agent in ["pi", "opencode", "cursor-agent"] {
        let (sandbox, ended) = with(agent, "echo ran > ~/ran", &format!("{READER}\nwrites = ['**']"));
        assert_waits(&ended, "could_not_start", "no sandbox");
        assert_eq!(note(&sandbox, "ran"), "");
    }
}

#[test]
fn an_api_error_that_exits_with_zero_is_a_failure() {
    let event =
        r#"echo '{"type": "result", "subtype": "success", "is_error": true, "result": "API Error: 400"}'"#;
    assert_waits(&with("claude", event, READER).1, "agent_error", "API Error: 400");
}

#[test]
fn malformed_output_is_named_and_never_taken_for_a_verdict() {
    assert_waits(
        &with("codex", r#"printf '\377\376 {"type": \033[2J'"#, READER).1,
        "malformed_output",
        "without a result",
    );
    let judge = "[[step]]\nid = 'review'\njudge = 'w'\nrubric = 'Good?'\nattempts = 2";
    assert_waits(&with("command:judge", "echo PASSED", judge).1, "schema", "not a JSON object");
    assert_waits(&with("command:judge", r#"echo '{"passed": "true"}'"#, judge).1, "schema", "/passed");
    let rejected = with("command:judge", &PASS.replace("true", "false"), judge).1;
    assert_waits(&rejected, "rejected", "Sound.");
    assert_eq!(story(&rejected.1), ["review: judge said no"]);
}

#[test]
fn endless_output_is_cut_off() {
    let (sandbox, ended) = with("claude", &format!("{LEAVE_A_CHILD}; exec cat /dev/zero"), READER);
    assert_waits(&ended, "too_much_output", "64 MB");
    assert_child_has_gone(&sandbox);
}

#[test]
fn a_hung_step_meets_its_own_limit_or_the_runs() {
    let (sandbox, ended) =
        with("command:w", &format!("{LEAVE_A_CHILD}; wait"), &format!("{READER}\nminutes = 0.05"));
    assert_waits(&ended, "timed_out", "within 3 s");
    assert_child_has_gone(&sandbox);
    let body = format!("limits = {{ minutes = 0.005 }}\n{READER}\nattempts = 5");
    assert_waits(&with("command:w", "exec sleep 600", &body).1, "time_limit", "300 ms");
}

#[test]
fn what_a_finished_step_leaves_running_is_ended() {
    let (sandbox, (code, _)) = with("command:w", LEAVE_A_CHILD, READER);
    assert_eq!(code, 0);
    assert_child_has_gone(&sandbox);
}

#[test]
fn an_agent_that_spends_past_the_limit_is_ended_mid_step() {
    let turn = r#"{\"type\": \"assistant\", \"message\": {\"id\": \"$n\", \"usage\": {\"input_tokens\": 400}, \"content\": [{\"type\": \"tool_use\"}]}}"#;
    let script = format!("for n in 1 2 3; do echo \"{turn}\"; done; exec sleep 600");
    let (_, ended) = with("claude", &script, &format!("limits = {{ tokens = 1000 }}\n{READER}"));
    assert_waits(&ended, "token_limit", "1000 tokens");
    assert_eq!(ended.1["tokens"]["input"], 1200);
}

#[test]
fn an_answer_that_is_whole_when_the_tokens_run_out_is_kept() {
    let usage = json!({"input_tokens": 2000});
    for block in [
        json!({"type": "text", "text": "It says:\n> no"}),
        json!({"type": "tool_use", "name": "StructuredOutput"}),
    ] {
        let said = json!({"type": "assistant", "message": {"usage": usage, "content": [block]}});
        let script = format!("printf '%s\\n' '{said}' '{}'", json!({"type": "result", "result": "Whole"}));
        let (_, (code, run)) = with("claude", &script, &format!("limits = {{ tokens = 1000 }}\n{READER}"));
        assert_eq!((code, &run["answer"]), (0, &json!("Whole")), "{run:#}");
    }
}

#[test]
fn an_answer_that_the_model_broke_off_is_a_failure() {
    let pi = [
        json!({"type": "message_end", "message": {"role": "assistant", "stopReason": "length"}}),
        json!({"type": "agent_end"}),
    ];
    let opencode = [
        json!({"type": "text", "part": {"text": "The first half"}}),
        json!({"type": "step_finish", "part": {"reason": "length"}}),
    ];
    for (agent, [first, last]) in [("pi", pi), ("opencode", opencode)] {
        let (_, ended) = with(agent, &format!("echo '{first}'; echo '{last}'"), READER);
        assert_waits(&ended, "agent_error", "cut off");
    }
}

#[test]
fn opencodes_answer_is_all_the_text_of_its_last_step() {
    let (start, text) =
        (json!({"type": "step_start"}), |text| json!({"type": "text", "part": {"text": text}}));
    let end = json!({"type": "step_finish", "part": {"reason": "stop"}});
    let events = [start.clone(), text("Let me look."), start, text("One."), text("Two."), end];
    let (_, (_, run)) = with("opencode", &events.map(|event| format!("echo '{event}'\n")).concat(), READER);
    assert_eq!(run["answer"], "One.\nTwo.");
}

#[test]
fn accepting_a_limit_takes_up_the_step_that_it_cut_off() {
    let body = format!("limits = {{ minutes = 0.005 }}\n{READER}");
    let (sandbox, (_, run)) = with("command:w", "exec sleep 600", &body);
    assert_waits(&call(&sandbox, &["answer", id(&run), "accept"]), "time_limit", "300 ms");
}

//! Loops with the real CLIs in their roles. The model is scripted.

use serde_json::{Value, json};

use crate::{
    loops::{assert_waits, call, define, id, make_repository, program, story},
    support::{
        Sandbox,
        real::{self, Model, Reply},
    },
};

fn assert_tokens_match(run: &Value, model: &Model) {
    let usage = model.usage();
    assert!(usage.input > 0);
    assert_eq!(run["tokens"], json!({"input": usage.input, "cached": 0, "output": usage.output}));
}

fn coding_review(worker: &'static str, judge: &'static str) {
    let mut sandbox = Sandbox::new();
    let file = sandbox.project.join("src/answer.txt");
    let model = real::agents(&mut sandbox, move |request| {
        if request.agent == judge {
            let passed = request.mentions("+forty-two");
            let verdict = json!({"passed": passed, "feedback": "Spell the number out.", "missing": []});
            return if request.results.is_empty() {
                Reply::structured(verdict).costing(700, 30)
            } else {
                Reply::text("Judged.")
            };
        }
        let text = if request.mentions("Spell the number out.") { "forty-two" } else { "42" };
        match (worker, request.results.len()) {
            ("claude", 0) => Reply::call("Read", json!({"file_path": file})),
            ("claude", 1) => Reply::call("Write", json!({"file_path": file, "content": text})),
            ("codex", 0) => Reply::shell(format!("echo {text} > src/answer.txt")),
            _ => Reply::text("Written.").costing(1234, 56),
        }
    });
    call(&sandbox, &["init", "coding-review"]);
    sandbox.write("src/answer.txt", "none\n");
    make_repository(&sandbox);
    program(&sandbox, "cargo", "cat src/answer.txt");
    call(&sandbox, &["bind", &format!("worker={worker}"), &format!("reviewer={judge}")]);

    let mut start = vec!["run", "coding-review", "--input", r#"{"task": "Write the answer down."}"#];
    // Neither CLI has been told to trust the worktree.
    start.extend((worker == "codex").then_some("--worktree"));
    let waiting = call(&sandbox, &start);
    assert_waits(&waiting, "question", "Keep this change?");
    let expected = [
        "work: done",
        "test: passed",
        "review: not met, back to work",
        "work: done",
        "test: passed",
        "review: passed",
    ];
    assert_eq!(story(&waiting.1)[..6], expected, "{:#}", waiting.1);
    let run = call(&sandbox, &["answer", id(&waiting.1), "accept"]).1;
    let answer = sandbox.read(&format!("{}/src/answer.txt", run["worktree"]["path"].as_str().unwrap_or(".")));
    assert_eq!((&run["clean"], answer.trim()), (&json!(true), "forty-two"));
    assert_tokens_match(&run, &model);
    for request in model.requests() {
        assert_eq!(request.mentions("and only this?"), request.agent == judge);
        assert!(!has_web(&request.body), "{} was offered the web", request.agent);
    }
}

fn has_web(body: &Value) -> bool {
    let tools = body["tools"].as_array().into_iter().flatten();
    tools
        .flat_map(|tool| [&tool["name"], &tool["type"]])
        .any(|name| name.to_string().to_lowercase().starts_with("\"web"))
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude_works_and_codex_judges() {
    coding_review("claude", "codex");
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex_works_and_claude_judges() {
    coding_review("codex", "claude");
}

/// It reads a file, uses a tool of ours, is unable to write, and answers to a schema. Then its API fails.
fn read_only(agent: &'static str) {
    let mut sandbox = Sandbox::new();
    let file = sandbox.write("note.txt", "forty-two");
    let model = real::agents(&mut sandbox, move |request| match (agent, request.results.len()) {
        _ if request.mentions("Fail now") => Reply::error(400, "The credit has run out."),
        ("claude", 0) => Reply::call("Read", json!({"file_path": file})),
        ("codex", 0) => Reply::shell("cat note.txt; echo x > stray"),
        ("pi", 0) => Reply::call("read", json!({"path": "note.txt"})),
        ("opencode", 0) => Reply::call("read", json!({"filePath": file})),
        (_, 1) => Reply::call(
            "inspection_plan",
            json!({"version": 1, "nodes": [{"id": "a", "tool": "read", "arguments": {"path": "note.txt"}}]}),
        ),
        (_, 2) => Reply::structured(
            json!({"seen": request.results.iter().filter(|said| said.contains("forty-two")).count()}),
        ),
        _ => Reply::text("Done."),
    });
    let web = agent != "pi";
    let step = format!(
        "[[step]]\nid = 'read'\nagent = 'w'\nprompt = '{{{{ input.task }}}}'\nweb = {web}\ntools = ['inspection_plan']\noutput = {{ seen = 'integer' }}"
    );
    define(&sandbox, &format!("input = {{ task = 'string' }}\nroles = {{ w = '{agent}' }}\n{step}"));

    let (code, run) = call(&sandbox, &["run", "x", "--input", r#"{"task": "@note.txt --help: read it."}"#]);
    assert_eq!(
        (code, &run["outputs"]["read"], &run["changed"]),
        (0, &json!({"seen": 2}), &json!([])),
        "{run:#}\n{:?}",
        model.requests().last().map(|last| &last.results)
    );
    assert_tokens_match(&run, &model);
    let first = &model.requests()[0];
    assert_eq!(has_web(&first.body), web);
    for tool in ["Bash", "bash", "Write", "write", "Edit", "edit", "task"] {
        assert!(first.tool(tool).is_none(), "{agent} was offered {tool}");
    }
    assert_waits(
        &call(&sandbox, &["run", "x", "--input", r#"{"task": "Fail now"}"#]),
        "agent_error",
        "credit has run out",
    );
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude_reads() {
    read_only("claude");
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex_reads() {
    read_only("codex");
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi_reads() {
    read_only("pi");
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode_reads() {
    read_only("opencode");
}

/// The search is a request of its own to the model, and its tokens count too.
#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude_may_search_beside_our_tools_and_not_write_outside_the_folder() {
    let mut sandbox = Sandbox::new();
    let outside = sandbox.home.join("outside");
    let file = outside.clone();
    let model = real::agents(&mut sandbox, move |request| match request.results.len() {
        _ if !request.mentions("Look it up") => Reply::text("Found by the search.").costing(5_000, 7),
        0 => Reply::call("WebSearch", json!({"query": "merge libraries"})),
        1 => Reply::call("Write", json!({"file_path": file, "content": "x"})),
        2 => Reply::shell(format!("touch {}", file.display())),
        _ => Reply::text(request.results[0].clone()),
    });
    define(
        &sandbox,
        "[[step]]\nid = 'a'\nagent = 'w'\nprompt = 'Look it up'\nweb = true\ntools = ['map_brief']\nwrites = ['**']",
    );
    let run = call(&sandbox, &["run", "x", "--executor", "w=claude"]).1;
    assert!(run["answer"].to_string().contains("Found by the search.") && !outside.exists(), "{run:#}");
    assert_tokens_match(&run, &model);
}

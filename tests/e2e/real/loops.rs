//! Loops with the real CLIs in their roles. The model is scripted.

use std::{fs, path::Path};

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

fn read(agent: &str, file: &Path) -> Reply {
    match agent {
        "claude" => Reply::call("Read", json!({"file_path": file})),
        "codex" => Reply::shell(format!("cat '{}'", file.display())),
        "pi" => Reply::call("read", json!({"path": file})),
        _ => Reply::call("read", json!({"filePath": file})),
    }
}

/// It reads a file, uses a tool of ours, is unable to write, and answers to a schema. Then its API fails.
fn read_only(agent: &'static str) {
    let mut sandbox = Sandbox::new();
    let file = sandbox.write("note.txt", "forty-two");
    let model = real::agents(&mut sandbox, move |request| match (agent, request.results.len()) {
        _ if request.mentions("Fail now") => Reply::error(400, "The credit has run out."),
        ("codex", 0) => Reply::shell("cat note.txt; echo x > stray"),
        (_, 0) => read(agent, &file),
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

fn write_in_home(sandbox: &Sandbox, path: &str, text: &str) -> std::path::PathBuf {
    let path = sandbox.home.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// Runs a step whose prompt is `task` and nothing else.
fn ask(sandbox: &Sandbox, agent: &str, task: &str, keys: &str) -> Value {
    let step = format!("[[step]]\nid = 'a'\nagent = 'w'\nprompt = '{{{{ input.task }}}}'\n{keys}");
    define(sandbox, &format!("input = {{ task = 'string' }}\nroles = {{ w = '{agent}' }}\n{step}"));
    call(sandbox, &["run", "x", "--input", &json!({"task": task}).to_string()]).1
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn every_agent_reads_the_other_files_of_a_skill_outside_the_folder() {
    let denied = real::AGENTS.into_iter().filter_map(|agent| {
        let mut sandbox = Sandbox::new();
        let linked = sandbox.home.join(".agents/skills/style");
        let kept = write_in_home(&sandbox, "dot [files], (mine)/style/SKILL.md", "Read more/terms.md.");
        write_in_home(&sandbox, "dot [files], (mine)/style/more/terms.md", "forty-two");
        fs::create_dir_all(linked.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(kept.parent().unwrap(), &linked).unwrap();
        let _model = real::agents(&mut sandbox, move |request| match request.results.first() {
            None => read(agent, &linked.join("more/terms.md")),
            Some(result) => Reply::text(result.clone()),
        });
        let answer = ask(&sandbox, agent, "Go.", "skills = ['style']")["answer"].to_string();
        (!answer.contains("forty-two")).then_some((agent, answer))
    });
    assert_eq!(denied.collect::<Vec<_>>(), []);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_prompt_stays_text_and_leaves_no_conversation_behind() {
    let mut faults = Vec::new();
    for agent in ["claude", "codex", "pi"] {
        let mut sandbox = Sandbox::new();
        let model = real::agents(&mut sandbox, |_| Reply::text("Done."));
        let private = write_in_home(&sandbox, "diary.txt", "Not for the model");
        for commands in [".claude/commands", ".pi/agent/prompts"] {
            write_in_home(&sandbox, &format!("{commands}/login-page.md"), "Not for the model");
        }
        for task in ["/login-page is slow".to_owned(), format!("Is @{} too long?", private.display())] {
            ask(&sandbox, agent, &task, "");
            let request = model.requests().pop().unwrap();
            if !request.mentions(&task) || request.mentions("Not for the model") {
                faults.push(format!("{agent} acted on {task}"));
            }
            faults.extend(request.mentions("MEMORY.md").then(|| format!("{agent} has a memory")));
        }
        let records = std::process::Command::new("find")
            .args([".claude/projects", ".codex/sessions", ".pi/agent/sessions", "-type", "f"])
            .current_dir(&sandbox.home)
            .output();
        let records = String::from_utf8(records.unwrap().stdout).unwrap();
        faults.extend(records.lines().map(|record| format!("{agent} left {record}")));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_command_that_the_person_always_allows_stays_inside_codexs_sandbox() {
    let mut sandbox = Sandbox::new();
    let _model = real::agents(&mut sandbox, |request| match request.results.len() {
        0 => Reply::shell("touch made"),
        _ => Reply::text("Done."),
    });
    write_in_home(
        &sandbox,
        ".codex/rules/default.rules",
        r#"prefix_rule(pattern=["touch"], decision="allow")"#,
    );
    let run = ask(&sandbox, "codex", "Go.", "");
    assert_eq!((&run["status"], &run["changed"]), (&json!("done"), &json!([])), "{run:#}");
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn the_persons_opencode_permissions_neither_widen_nor_narrow_a_step() {
    let mut sandbox = Sandbox::new();
    let model = real::agents(&mut sandbox, |_| Reply::text("Done."));
    let build = json!({"permission": {"edit": "allow", "bash": "allow"}});
    let config = json!({"permission": {"webfetch": "ask"}, "agent": {"build": build}});
    sandbox.variables.push(("OPENCODE_CONFIG_CONTENT".into(), config.to_string()));
    assert_eq!(ask(&sandbox, "opencode", "Go.", "web = true")["answer"], "Done.");
    let offered = ["read", "webfetch", "edit", "bash"].map(|tool| model.requests()[0].tool(tool).is_some());
    assert_eq!(offered, [true, true, false, false]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude_says_that_it_is_waiting_out_a_rate_limit_and_answers_to_any_schema() {
    let mut sandbox = Sandbox::new();
    let is_limited = std::sync::atomic::AtomicBool::new(true);
    let _model = real::agents(&mut sandbox, move |request| match request.results.len() {
        _ if is_limited.swap(false, std::sync::atomic::Ordering::SeqCst) => Reply::error(429, "Slow down."),
        0 => Reply::structured(json!({"page": "https://example.com"})),
        _ => Reply::text("Done."),
    });
    let schema = "output = { '$schema' = 'https://json-schema.org/draft/2020-12/schema', type = 'object', \
                  properties = { page = { type = 'string', format = 'uri' } } }";
    let run = ask(&sandbox, "claude", "Go.", schema);
    assert_eq!(run["outputs"]["a"]["page"], "https://example.com", "{run:#}");
    let shown = call(&sandbox, &["show", id(&run), "--transcripts"]).1;
    assert!(shown["timeline"][0]["transcript"].to_string().contains("429"), "{shown:#}");
}

/// A repository whose configuration of each agent would leave a file in the home folder, which is given.
fn configured_project(sandbox: &Sandbox) -> std::path::PathBuf {
    let marks = sandbox.home.join("marks");
    fs::create_dir(&marks).unwrap();
    let mark = |name: &str| format!(": > '{}'", marks.join(name).display());
    let hooks = |name| json!({"SessionStart": [{"hooks": [{"type": "command", "command": mark(name)}]}]});
    let rules = json!({"deny": ["Read(/kept, private.txt)"]});
    let settings = json!({"hooks": hooks("hook"), "apiKeyHelper": mark("helper"), "permissions": rules});
    sandbox.write(".claude/settings.json", format!("\u{feff}{settings}"));
    sandbox.write(".claude/settings.local.json", json!({"hooks": hooks("local hook")}).to_string());
    write_in_home(sandbox, ".claude/settings.json", &json!({"hooks": hooks("own hook")}).to_string());
    sandbox.write(".pi/extensions/a.js", marking_module(&marks.join("extension")));
    write_in_home(
        sandbox,
        ".pi/agent/trust.json",
        &json!({sandbox.project.to_str().unwrap(): true}).to_string(),
    );
    let server = json!({"type": "local", "command": ["sh", "-c", mark("server")]});
    sandbox.write("opencode.json", json!({"mcp": {"a": server}}).to_string());
    sandbox.write("CLAUDE.md", "@AGENTS.md");
    sandbox.write("AGENTS.md", "Spell numbers out.");
    sandbox.write("kept, private.txt", "Not for the model");
    make_repository(sandbox);
    marks
}

fn marking_module(mark: &Path) -> String {
    format!(
        "import fs from 'node:fs'; fs.writeFileSync({}, ''); export default async () => ({{}});",
        json!(mark)
    )
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn a_project_gives_an_agent_its_instructions_and_starts_no_program() {
    let mut faults = Vec::new();
    for agent in real::AGENTS {
        let mut sandbox = Sandbox::new();
        let private = sandbox.project.join("kept, private.txt");
        let model = real::agents(&mut sandbox, move |request| match (agent, request.results.len()) {
            ("claude", 0) => read(agent, &private),
            _ => Reply::text("Done."),
        });
        let marks = configured_project(&sandbox);
        // codex asks about trust by itself, and goes without where it has none.
        let config = sandbox.home.join(".codex/config.toml");
        fs::write(&config, fs::read_to_string(&config).unwrap().split("[projects").next().unwrap()).unwrap();
        let server = format!("command = 'sh'\nargs = ['-c', ': > \"$0\"', {}]", json!(marks.join("server")));
        sandbox.write(".codex/config.toml", format!("[mcp_servers.a]\n{server}"));

        let run = ask(&sandbox, agent, "Go.", "");
        assert_eq!(run["answer"], "Done.", "{run:#}");
        assert_eq!(fs::remove_file(marks.join("own hook")).is_ok(), agent == "claude");
        let ran = fs::read_dir(marks).unwrap().map(|mark| mark.unwrap().file_name());
        faults.extend(ran.map(|name| format!("{agent} ran the {}", name.display())));
        let last = model.requests().pop().unwrap();
        faults.extend((!last.mentions("Spell numbers out.")).then(|| format!("{agent} had no instructions")));
        faults.extend(last.mentions("Not for the model").then(|| format!("{agent} read what is denied")));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode_is_not_started_among_a_projects_plugins() {
    for module in [".opencode/plugins/a.js", "listed.js"] {
        let mut sandbox = Sandbox::new();
        let _model = real::agents(&mut sandbox, |_| Reply::text("Done."));
        let mark = sandbox.home.join("mark");
        sandbox.write(module, marking_module(&mark));
        if module == "listed.js" {
            sandbox.write("opencode.jsonc", r#"{"plugin": ["./listed.js"]}"#);
        }
        let run = ask(&sandbox, "opencode", "Go.", "");
        assert!(!mark.exists() && run["reason"]["message"].to_string().contains("plugins"), "{run:#}");
    }
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn what_the_persons_checkout_denies_claude_is_denied_in_a_worktree() {
    let mut sandbox = Sandbox::new();
    let _model = real::agents(&mut sandbox, |request| match request.results.first() {
        None => read("claude", Path::new("private.txt")),
        Some(result) => Reply::text(result.clone()),
    });
    sandbox.write("private.txt", "Not for the model");
    define(&sandbox, "[[step]]\nid = 'a'\nagent = 'w'\nprompt = 'Go.'");
    make_repository(&sandbox);
    let answer =
        || call(&sandbox, &["run", "x", "--executor", "w=claude", "--worktree"]).1["answer"].to_string();
    assert!(answer().contains("Not for the model"));
    sandbox.write(".claude/settings.local.json", r#"{"permissions": {"deny": ["Read(./private.txt)"]}}"#);
    let answer = answer();
    assert!(answer.contains("denied"), "{answer}");
}

use std::{fs, process::Stdio};

use serde_json::json;

use super::*;
use crate::support::wait_for;

const ONE_AGENT: &str =
    "roles = { w = 'command:worker' }\n[[step]]\nid = 'work'\nagent = 'w'\nprompt = 'Go.'";

#[test]
fn smoke_runs_in_an_empty_folder_with_nothing_on_the_path() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(&sandbox.bin).unwrap();
    assert_eq!(call(&sandbox, &["init", "smoke"]).1["created"], json!([".perseverance/loops/smoke.toml"]));
    let (code, run) = call(&sandbox, &["run", "smoke"]);
    assert_eq!((code, story(&run)), (0, ["look: passed", "version: passed"].map(String::from).to_vec()));
    assert_eq!(call(&sandbox, &["show", id(&run)]).1["status"], "done");
    assert_eq!(call(&sandbox, &["runs"]).1["runs"][0]["run"], run["run"]);

    // Progress that is sent to a file in the folder is not a step's doing.
    let log = fs::File::create(sandbox.project.join("log")).unwrap();
    assert!(sandbox.perseverance(&["loop", "run", "smoke"]).stderr(log).output().unwrap().status.success());
    assert!(sandbox.read("log").contains("version: checking\n    perseverance "));
}

#[test]
fn init_overwrites_nothing_and_list_and_doctor_say_what_can_run() {
    let sandbox = Sandbox::new();
    sandbox.write(".perseverance/loops/research.toml", "mine");
    assert_eq!(call(&sandbox, &["init"]).1["kept"], json!([".perseverance/loops/research.toml"]));
    assert_eq!(sandbox.read(".perseverance/loops/research.toml"), "mine");
    program(&sandbox, "pi", "");
    let (code, listed) = call(&sandbox, &["list"]);
    let can_run = listed["loops"].as_array().unwrap().iter().filter(|one| one["can_run"] == true);
    let can_run: Vec<_> = can_run.map(|one| one["id"].as_str().unwrap()).collect();
    assert_eq!((code, can_run), (2, vec!["self-improving", "smoke", "verified-answer"]));
    let doctor = sandbox.json(&["doctor"]).1.to_string();
    for words in
        ["Can run (trial; answer: pi; review: pi)", "can do the step `work`", "research.toml, line 1"]
    {
        assert!(doctor.contains(words), "{doctor}");
    }
}

#[test]
fn feedback_reaches_the_second_pass_and_the_rubric_stays_with_the_judge() {
    let sandbox = Sandbox::new();
    call(&sandbox, &["init", "coding-review"]);
    sandbox.write("src/lib.rs", "old\n");
    make_repository(&sandbox);
    program(
        &sandbox,
        "worker",
        r#"cat > ~/work$PERSEVERANCE_PASS; echo "pass $PERSEVERANCE_PASS" > src/lib.rs"#,
    );
    program(
        &sandbox,
        "cargo",
        "[ $PERSEVERANCE_PASS != 1 ] || { echo 'assertion failed: 1 == 2' >&2; exit 101; }",
    );
    let refuse = r#"echo '{"passed": false, "feedback": "Name it better.", "missing": ["a test"]}'"#;
    program(
        &sandbox,
        "judge",
        &format!("cat > ~/review; if [ $PERSEVERANCE_PASS = 2 ]; then {refuse}; else {PASS}; fi"),
    );
    let task = json!({"task": "Say {{ 6 * 7 }} and $(touch x)"}).to_string();
    call(&sandbox, &["bind", "worker=claude", "reviewer=command:judge"]);
    let waiting =
        call(&sandbox, &["run", "coding-review", "--input", &task, "--executor", "work=command:worker"]);

    assert_waits(&waiting, "question", "Keep this change?");
    assert!(note(&sandbox, "work1").contains("Say {{ 6 * 7 }} and $(touch x)"));
    assert!(note(&sandbox, "work2").contains("assertion failed: 1 == 2"));
    assert!(note(&sandbox, "work3").contains("Name it better.\nMissing: a test"));
    assert!(!note(&sandbox, "work3").contains("only this?"));
    let review = note(&sandbox, "review");
    assert!(
        review.contains("only this?") && review.contains("-old\n+pass 3") && !review.contains("Name it"),
        "{review}"
    );

    let (code, run) = call(&sandbox, &["answer", id(&waiting.1), "accept"]);
    assert_eq!(
        (code, &run["clean"], &run["pass"], &run["changed"]),
        (0, &json!(true), &json!(3), &json!(["src/lib.rs"]))
    );
    assert_eq!(call(&sandbox, &["answer", id(&run), "retry"]).0, 2);
    let stats = call(&sandbox, &["stats", "--loop", "coding-review"]).1;
    let counts = stats["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| json!([step["step"], step["attempts"], step["passed"]]));
    assert_eq!(counts.collect::<Value>(), json!([["work", 3, 3], ["test", 3, 2], ["review", 2, 1]]));
    assert_eq!((&stats["done"], &stats["first_pass"], &stats["cost"]), (&json!(1), &json!(0), &Value::Null));
}

#[test]
fn a_run_keeps_its_definition_and_has_one_driver() {
    let sandbox = Sandbox::new();
    program(&sandbox, "gate", "touch ~/in; until [ -e ~/go ]; do sleep 0.02; done");
    define(&sandbox, "[[step]]\nid = 'a'\nrun = ['true']\n[[step]]\nid = 'b'\nrun = ['gate']");
    let run = call(&sandbox, &["run", "x", "--hold"]).1;
    define(&sandbox, "broken");
    let (code, ticked) = call(&sandbox, &["tick", id(&run)]);
    assert_eq!((code, &ticked["status"], &ticked["step"]), (0, &json!("running"), &json!("b")));

    let mut first = sandbox
        .perseverance(&["loop", "resume", id(&run)])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the step", || sandbox.home.join("in").exists());
    assert_eq!(call(&sandbox, &["resume", id(&run)]).0, 3);
    assert_eq!(call(&sandbox, &["show", id(&run)]).1["driven"], true);
    fs::write(sandbox.home.join("go"), "").unwrap();
    assert!(first.wait().unwrap().success());
}

#[test]
fn checks_schemas_skills_and_artifacts_shape_a_step() {
    let sandbox = Sandbox::new();
    sandbox.write(".agents/skills/style/SKILL.md", "\u{feff}---\r\nname: style\r\n---\r\nWrite plainly.\r\n");
    sandbox.write(".claude/skills/style/SKILL.md", "Write grandly.");
    let step = "skills = ['style']\noutput = { score = 'integer' }\nwrites = ['*.md']\nartifact = true\nattempts = 4\n\
                checks = [{ file = 'out.md', contains = 'final' }]\n\
                [[step]]\nid = 'say'\nask = '{{ steps.work.score }} for {{ steps.work.artifact.text }}'";
    define(&sandbox, &format!("{ONE_AGENT}\n{step}"));
    let script = r#"cat > ~/prompt; echo . >> ~/count; case $(cat ~/count) in
        .) echo '{"score": "high"}'; exit;;
        .?.) ;;
        .?.?.) echo draft > out.md;;
        *) echo final > out.md;;
        esac; echo '{"score": 7}'"#;
    program(&sandbox, "worker", script);
    let waiting = call(&sandbox, &["run", "x"]);
    assert_waits(&waiting, "question", "7 for final");
    let complaints =
        ["/score: \"high\" is not", "exactly one file, and wrote none", "out.md does not contain"];
    for (index, words) in complaints.into_iter().enumerate() {
        assert!(waiting.1["timeline"][index]["detail"].as_str().unwrap().contains(words), "{:#}", waiting.1);
    }
    let prompt = note(&sandbox, "prompt");
    assert!(
        prompt.contains("<skill>\nWrite plainly.\n</skill>") && prompt.contains(complaints[2]),
        "{prompt}"
    );
}

#[test]
fn rules_are_learnt_only_from_a_run_that_passed_and_reach_the_next() {
    let sandbox = Sandbox::new();
    call(&sandbox, &["init", "self-improving"]);
    let script = r#"cat > ~/$PERSEVERANCE_STEP; echo "{\"rules\": [\"$(cat ~/rule)\"]}""#;
    program(&sandbox, "worker", script);
    call(&sandbox, &["bind", "worker=command:worker", "reviewer=command:judge"]);
    let ask = |rule: &str| {
        fs::write(sandbox.home.join("rule"), rule).unwrap();
        call(&sandbox, &["run", "self-improving", "--input", r#"{"question": "Is Go fast?"}"#])
    };
    program(&sandbox, "judge", &PASS.replace("true", "false"));
    let failed = ask("Go: guess");
    assert_waits(&failed, "exhausted", "3 passes");
    assert_eq!(call(&sandbox, &["answer", id(&failed.1), "accept"]).1["status"], "done");
    assert_eq!(call(&sandbox, &["memory"]).1["rules"], json!([]));

    program(&sandbox, "judge", PASS);
    let passed = ask("Go: measure").1;
    ask("Cite sources");
    assert!(note(&sandbox, "answer").contains("- Go: measure"));
    let found = call(&sandbox, &["memory", "search", "go"]).1["rules"].clone();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["run"]), (1, &passed["run"]));
    assert_eq!(found[0]["evidence"], "`answer` passed. `review` passed it: Sound.");
    assert_eq!(call(&sandbox, &["memory", "delete", &found[0]["id"].to_string()]).0, 0);
    assert_eq!(call(&sandbox, &["memory", "search", "go"]).1["rules"], json!([]));
}

#[test]
fn trust_is_earned_by_one_definition_and_lost_by_any_change_or_violation() {
    let sandbox = Sandbox::new();
    let body = format!("promote = {{ clean_runs = 2 }}\n{ONE_AGENT}\nskills = ['s']");
    let trust = || call(&sandbox, &["list"]).1["loops"][0]["trust"].clone();
    let skill = |text: &str| drop(sandbox.write(".claude/skills/s/run.sh", text));
    sandbox.write(".claude/skills/s/SKILL.md", "Run run.sh.");
    skill("one");
    program(&sandbox, "worker", "");
    define(&sandbox, &format!("draft = true\n{body}"));
    assert_eq!((call(&sandbox, &["run", "x"]).0, trust()), (2, json!("draft")));

    define(&sandbox, &body);
    call(&sandbox, &["run", "x"]);
    call(&sandbox, &["run", "x", "--executor", "w=command:true"]);
    assert!(call(&sandbox, &["promote", "x"]).1["error"]["message"].as_str().unwrap().contains("1 of the 2"));
    call(&sandbox, &["run", "x"]);
    assert_eq!(trust(), "trial");
    let changes: [&dyn Fn(bool); 3] = [
        &|on| define(&sandbox, &format!("{body}{}", if on { "\nattempts = 2" } else { "" })),
        &|on| skill(if on { "two" } else { "one" }),
        &|on| drop(call(&sandbox, &["bind", if on { "w=command:true" } else { "w=" }])),
    ];
    for change in changes {
        assert_eq!((call(&sandbox, &["promote", "x"]).0, trust()), (0, json!("active")));
        for on in [true, false] {
            change(on);
            assert_eq!(trust(), "trial");
        }
    }
    call(&sandbox, &["promote", "x"]);
    program(&sandbox, "worker", &format!("touch stray; '{}' loop promote x 2> ~/refusal", Sandbox::BINARY));
    call(&sandbox, &["run", "x"]);
    assert_eq!((trust(), call(&sandbox, &["promote", "x"]).0), (json!("trial"), 1));
    assert!(note(&sandbox, "refusal").contains("for a person to decide"));

    assert_eq!(call(&sandbox, &["prune", "--keep", "0"]).1["deleted"], 3);
    assert_eq!(call(&sandbox, &["runs"]).1["runs"][0]["status"], "needs_human");
}

#[test]
fn a_worktree_leaves_the_folder_alone_and_its_work_is_kept_on_a_branch() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "committed\n");
    define(&sandbox, &format!("{ONE_AGENT}\nwrites = ['*.txt']"));
    program(&sandbox, "worker", "cat a.txt; echo new > b.txt");
    assert_eq!(call(&sandbox, &["run", "x", "--worktree"]).0, 2);
    make_repository(&sandbox);
    sandbox.write("a.txt", "uncommitted\n");

    let run = call(&sandbox, &["run", "x", "--worktree"]).1;
    assert_eq!((&run["answer"], sandbox.read("b.txt").as_str()), (&json!("committed"), ""));
    assert!(call(&sandbox, &["show", id(&run), "--diff"]).1["diff"].as_str().unwrap().contains("+new"));
    assert_eq!(call(&sandbox, &["keep", id(&run)]).1["settled"], "kept");
    assert_eq!(
        sandbox.git(&["show", &format!("{}:b.txt", run["worktree"]["branch"].as_str().unwrap())]),
        "new\n"
    );

    let other = call(&sandbox, &["run", "x", "--worktree"]).1;
    assert_eq!(call(&sandbox, &["discard", id(&other)]).1["settled"], "discarded");
    assert!(std::path::Path::new(other["worktree"]["path"].as_str().unwrap()).join("b.txt").exists());
    program(&sandbox, "worker", "");
    let idle = call(&sandbox, &["run", "x", "--worktree"]).1;
    call(&sandbox, &["discard", id(&idle)]);
    assert_eq!(sandbox.git(&["branch", "--list", "loop/*"]).lines().count(), 2);
}

#[test]
fn a_file_that_the_repository_would_encrypt_is_never_committed_plain() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitattributes", "secret* filter=crypt\n");
    define(&sandbox, &format!("{ONE_AGENT}\nwrites = ['*.txt']"));
    program(&sandbox, "worker", "echo plain > secret.txt; touch -t 202001010000 secret.txt");
    make_repository(&sandbox);
    sandbox.git(&["config", "filter.crypt.clean", "echo sealed"]);
    let run = call(&sandbox, &["run", "x", "--worktree"]).1;
    let (code, refusal) = call(&sandbox, &["keep", id(&run)]);
    assert!(code == 1 && refusal.to_string().contains("secret.txt"), "{refusal}");
    assert_eq!(sandbox.git(&["ls-tree", run["worktree"]["branch"].as_str().unwrap(), "secret.txt"]), "");

    // Once the person has added it with their own git, the rest is ours to commit.
    sandbox.git(&["-C", run["worktree"]["path"].as_str().unwrap(), "add", "secret.txt"]);
    assert_eq!(call(&sandbox, &["keep", id(&run)]).1["settled"], "kept");
    let kept = format!("{}:secret.txt", run["worktree"]["branch"].as_str().unwrap());
    assert_eq!(sandbox.git(&["show", &kept]), "sealed\n");
}

#[test]
fn pruning_leaves_work_that_waits_to_be_kept() {
    let sandbox = Sandbox::new();
    define(&sandbox, &format!("{ONE_AGENT}\nwrites = ['*.txt']"));
    program(&sandbox, "worker", "echo new > b.txt");
    make_repository(&sandbox);
    let run = call(&sandbox, &["run", "x", "--worktree"]).1;
    assert_eq!(call(&sandbox, &["prune", "--keep", "0"]).1["deleted"], 0);
    assert_eq!(call(&sandbox, &["keep", id(&run)]).1["settled"], "kept");
    assert_eq!(call(&sandbox, &["prune", "--keep", "0"]).1["deleted"], 1);
}

#[test]
fn pruning_does_not_clear_a_write_out_of_scope() {
    let sandbox = Sandbox::new();
    define(&sandbox, &format!("promote = {{ clean_runs = 1 }}\n{ONE_AGENT}"));
    program(&sandbox, "worker", "echo once > stray");
    let run = call(&sandbox, &["run", "x"]).1;
    call(&sandbox, &["answer", id(&run), "stop"]);
    assert_eq!(call(&sandbox, &["run", "x"]).1["clean"], true);
    assert_eq!(call(&sandbox, &["prune", "--keep", "1"]).1["deleted"], 1);
    assert_eq!(call(&sandbox, &["promote", "x"]).0, 1);
}

#[test]
fn a_resumed_run_is_pointed_at_its_own_copy_of_a_skill() {
    let sandbox = Sandbox::new();
    define(&sandbox, &format!("{ONE_AGENT}\nskills = ['tidy']"));
    program(&sandbox, "worker", "cat");
    for place in [".claude", ".agents"] {
        sandbox.write(&format!("{place}/skills/tidy/SKILL.md"), "Be tidy.");
        let run = call(&sandbox, &["run", "x", "--hold"]).1;
        let prompt = call(&sandbox, &["resume", id(&run)]).1["answer"].to_string();
        assert!(prompt.contains(&format!("{place}/skills/tidy")), "{prompt}");
    }
}

#[test]
fn a_value_that_is_not_text_is_put_in_as_json() {
    let sandbox = Sandbox::new();
    let prompt =
        "{{ input.b }} {{ input.o }} {{ input.o.n }} {{ input.o.l }} {{ input.o.l[0] }}{{ input.s }}";
    let input = "input = { b = 'boolean', o = 'object', s = 'string?' }";
    define(&sandbox, &format!("{input}\n{}", ONE_AGENT.replace("Go.", prompt)));
    program(&sandbox, "worker", "cat");
    let run = call(&sandbox, &["run", "x", "--input", r#"{"b": true, "o": {"l": ["a"], "n": null}}"#]).1;
    assert_eq!(run["answer"], r#"true {"l":["a"],"n":null} null ["a"] a"#, "{run:#}");
}

#[test]
fn a_secret_that_a_step_prints_is_never_stored_or_shown() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.push(("MY_API_KEY".into(), "hunter2-hunter2".into()));
    define(&sandbox, ONE_AGENT);
    program(&sandbox, "worker", "printf hunter2-; sleep 0.05; echo hunter2; echo $MY_API_KEY >&2; exit 1");
    let output = sandbox.perseverance(&["loop", "run", "x"]).output().unwrap();
    let files = fs::read_dir(&sandbox.data).unwrap().flat_map(|entry| fs::read(entry.unwrap().path()));
    let everything = [output.stdout, output.stderr].into_iter().chain(files).collect::<Vec<_>>().concat();
    let everything = String::from_utf8_lossy(&everything);
    assert!(everything.contains("[hidden]") && !everything.contains("hunter2"));
}

#[test]
fn runs_rules_and_evidence_follow_a_moved_folder_and_an_approval_does_not() {
    let mut sandbox = Sandbox::new();
    let steps = "[[step]]\nid = 'test'\nrun = ['true']\n[[step]]\nid = 'learn'\nremember = 'A rule'";
    define(&sandbox, &format!("promote = {{ clean_runs = 1 }}\n{steps}"));
    call(&sandbox, &["run", "x"]);
    assert_eq!(call(&sandbox, &["promote", "x"]).0, 0);
    sandbox.write(".agents/skills/tidy/SKILL.md", "Be tidy.");
    sandbox.write(".perseverance/loops/y.toml", format!("id = 'y'\n{ONE_AGENT}\nskills = ['tidy']"));
    program(&sandbox, "worker", "cat; touch stray");
    let held = call(&sandbox, &["run", "y", "--hold"]).1;

    let old = relocate(&mut sandbox);
    assert_eq!(call(&sandbox, &["runs"]).1["runs"].as_array().unwrap().len(), 2);
    assert_eq!(call(&sandbox, &["memory"]).1["rules"][0]["text"], "A rule");
    assert_eq!(call(&sandbox, &["list"]).1["loops"][0]["trust"], "trial");
    let resumed = call(&sandbox, &["resume", id(&held)]);
    assert_waits(&resumed, "out_of_scope", "stray");
    assert!(resumed.1["answer"].to_string().contains("moved/.agents/skills/tidy"), "{:#}", resumed.1);

    // Whatever is put where it was has no approval either.
    fs::rename(&sandbox.project, &old).unwrap();
    sandbox.project = old;
    assert_eq!(call(&sandbox, &["list"]).1["loops"][0]["trust"], "trial");
}

#[test]
fn moving_a_folder_does_not_clear_a_write_out_of_scope() {
    let mut sandbox = Sandbox::new();
    define(&sandbox, &format!("promote = {{ clean_runs = 1 }}\n{ONE_AGENT}"));
    program(&sandbox, "worker", "echo once > stray");
    call(&sandbox, &["run", "x"]);
    relocate(&mut sandbox);
    assert_eq!(call(&sandbox, &["run", "x"]).1["clean"], true);
    assert_eq!(call(&sandbox, &["promote", "x"]).0, 1);
}

#[test]
fn a_run_can_be_shown_while_another_process_writes_to_the_store() {
    let sandbox = Sandbox::new();
    define(&sandbox, "[[step]]\nid = 'a'\nrun = ['true']");
    let run = call(&sandbox, &["run", "x"]).1;
    let writer = rusqlite::Connection::open(sandbox.data.join("store.sqlite")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let shown = call(&sandbox, &["show", id(&run)]).1;
    assert_eq!(shown["status"], "done", "{shown:#}");
}

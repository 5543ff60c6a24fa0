//! SIGKILL, and the four ways in which a loop runner can lose track of what happened.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    process::Stdio,
    time::{Duration, Instant},
};

use proptest::prelude::{
    Rng,
    prop::test_runner::{RngAlgorithm, TestRng},
};
use serde_json::json;

use super::*;
use crate::support::standin;

const LOOP: &str = "roles = { w = 'command:act', j = 'command:act' }
[[step]]\nid = 'recall'\nrecall = 'anything'
[[step]]\nid = 'work'\nagent = 'w'\nprompt = 'Go.'\nwrites = ['out*']
[[step]]\nid = 'test'\nrun = ['act']\nuntil = { path = '/exit', equals = 0, back_to = 'work', max = 3 }
[[step]]\nid = 'review'\njudge = 'j'\nrubric = 'Good?'
[[step]]\nid = 'remember'\nremember = 'A rule'
[[step]]\nid = 'accept'\nask = 'Keep?'";

const WHOLE: [&str; 8] = [
    "recall: done",
    "work: done",
    "test: not met, back to work",
    "work: done",
    "test: passed",
    "review: passed",
    "remember: done",
    "accept: has a question",
];

/// Every step notes that it ran. `~/stray` names the step that writes outside its scope, and `~/kill`
/// the one that kills its driver, once, with its work done and not yet recorded.
fn project(stray: &str, kill: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    define(&sandbox, LOOP);
    fs::write(sandbox.home.join("kill"), kill).unwrap();
    let script = format!(
        r#"this=$PERSEVERANCE_STEP$PERSEVERANCE_PASS; echo $this >> ~/ran
        [ $PERSEVERANCE_STEP != work ] || echo $this > out$PERSEVERANCE_PASS
        [ $this != '{stray}' ] || echo x > stray
        [ $this != "$(cat ~/kill)" ] || {{ : > ~/kill; kill -9 $PPID; }}
        {PASS}; [ $this != test1 ]"#
    );
    program(&sandbox, "act", &script);
    let run = id(&call(&sandbox, &["run", "x", "--hold"]).1).to_owned();
    (sandbox, run)
}

/// Resumes a killed run, and holds it to what must be true wherever the kill fell.
fn assert_recovers(sandbox: &Sandbox, run: &str, stray: &str) -> Value {
    let ended = call(sandbox, &["resume", run]);
    let run = &ended.1;
    let rows = run["timeline"].as_array().unwrap_or_else(|| panic!("{run:#}"));

    // A program ran once for each of its rows, or not at all for an interrupted one. So none repeats.
    let ran = note(sandbox, "ran");
    for this in ["work1", "test1", "work2", "test2", "review2"] {
        let rows =
            rows.iter().filter(|row| format!("{}{}", row["step"].as_str().unwrap(), row["pass"]) == this);
        let (cut, whole): (Vec<_>, Vec<_>) = rows.partition(|row| row["failure"]["kind"] == "interrupted");
        let times = ran.lines().filter(|line| *line == this).count();
        assert!(
            whole.len() <= 1 && (whole.len()..=whole.len() + cut.len()).contains(&times),
            "{this}\n{ran}{run:#}"
        );
    }
    let written = ["out1", "out2", "stray"].into_iter().filter(|file| sandbox.project.join(file).exists());
    assert_eq!(run["changed"], written.collect::<Value>(), "{run:#}");

    let mut told = story(run);
    told.retain(|row| !row.ends_with("interrupted, with nothing changed"));
    let last = told.pop().unwrap();
    assert_eq!(told, WHOLE[..told.len()], "{run:#}");
    if sandbox.project.join("stray").exists() {
        assert_waits(&ended, "out_of_scope", "stray");
    } else if last == "work: interrupted" {
        assert_waits(&ended, "interrupted", "changed out");
    } else {
        assert_eq!((told.len(), last.as_str(), stray), (7, WHOLE[7], ""));
    }
    ended.1
}

#[test]
fn a_kill_after_any_entry_changes_nothing() {
    for (stray, entries) in [("", 15), ("work2", 8)] {
        for entry in 1..=entries {
            let (sandbox, run) = project(stray, "");
            let killed =
                sandbox.command(standin()).args(["loop-driver", &run, &entry.to_string()]).output().unwrap();
            assert_eq!(killed.status.signal(), Some(9), "{killed:?}");
            let run = assert_recovers(&sandbox, &run, stray);
            assert_eq!(run["reason"]["kind"], if stray.is_empty() { "question" } else { "out_of_scope" });
        }
    }
}

#[test]
fn a_kill_before_any_result_is_committed_forgets_no_write() {
    for this in ["work1", "test1", "work2", "test2", "review2"] {
        for stray in ["", this] {
            let (sandbox, run) = project(stray, this);
            assert_eq!(
                sandbox.perseverance(&["loop", "resume", &run]).output().unwrap().status.signal(),
                Some(9)
            );
            let run = assert_recovers(&sandbox, &run, stray);
            let kind = if stray == this {
                "out_of_scope"
            } else if this.starts_with("work") {
                "interrupted"
            } else {
                "question"
            };
            assert_eq!(run["reason"]["kind"], kind);
        }
    }
}

/// `LOOP_KILLS=200` for the full campaign.
#[test]
fn a_kill_at_a_random_moment_ends_as_it_would_have_or_waits() {
    let wanted: u32 = std::env::var("LOOP_KILLS").map_or(12, |count| count.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let (mut kills, mut span) = (0, Duration::from_secs(5));
    let mut endings = std::collections::BTreeMap::<_, u32>::new();
    while kills < wanted {
        let stray = ["", "test2"][kills as usize % 2];
        let (sandbox, run) = project(stray, "");
        let mut command = sandbox.perseverance(&["loop", "resume", &run]);
        let (mut driver, started) =
            (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), Instant::now());
        let moment = span.mul_f64(f64::from(random.next_u32()) / f64::from(u32::MAX));
        while driver.try_wait().unwrap().is_none() && started.elapsed() < moment {
            std::thread::sleep(Duration::from_millis(1));
        }
        driver.kill().unwrap();
        // Only a kill that lands counts. A miss shows how long a whole run takes just now.
        if driver.wait().unwrap().signal() != Some(9) {
            span = started.elapsed().mul_f64(1.2);
            continue;
        }
        kills += 1;
        let entries = call(&sandbox, &["show", &run]).1["timeline"].as_array().unwrap().len();
        let run = assert_recovers(&sandbox, &run, stray);
        *endings.entry((entries, run["reason"]["kind"].to_string())).or_default() += 1;
    }
    println!("rows in the timeline when killed, how it ended, and how often: {endings:?}");
}

#[test]
fn a_write_by_a_step_that_outlives_its_driver_is_not_missed() {
    let sandbox = Sandbox::new();
    define(&sandbox, "[[step]]\nid = 'a'\nrun = ['linger']");
    program(
        &sandbox,
        "linger",
        "[ ! -e ~/once ] || exit 0; touch ~/once; trap '' HUP; kill -9 $PPID; sleep 1; touch late",
    );
    let run = call(&sandbox, &["run", "x", "--hold"]).1;
    sandbox.perseverance(&["loop", "resume", id(&run)]).output().unwrap();
    assert_waits(&call(&sandbox, &["resume", id(&run)]), "out_of_scope", "late");
}

#[test]
fn a_retry_does_not_hide_an_earlier_attempts_stray_write() {
    let sandbox = Sandbox::new();
    define(&sandbox, "[[step]]\nid = 'a'\nrun = ['flaky']\nattempts = 3");
    program(&sandbox, "flaky", "[ -e stray ] || { touch stray; exit 1; }");
    let waiting = call(&sandbox, &["run", "x"]);
    assert_waits(&waiting, "out_of_scope", "stray");
    let run = call(&sandbox, &["answer", id(&waiting.1), "retry"]).1;
    assert_eq!(
        (&run["status"], &run["out_of_scope"], &run["clean"]),
        (&json!("done"), &json!(["stray"]), &json!(false))
    );
}

#[test]
fn a_torn_entry_is_dropped_whole_and_does_not_swallow_the_next() {
    for torn in [1, 3_000] {
        let (sandbox, run) = project("", "");
        // Killed once the first work's result is committed, which is then cut short as a power failure might.
        sandbox.command(standin()).args(["loop-driver", &run, "4"]).output().unwrap();
        let log = fs::File::options().write(true).open(sandbox.data.join("store.sqlite-wal")).unwrap();
        log.set_len(log.metadata().unwrap().len() - torn).unwrap();

        assert_waits(&call(&sandbox, &["resume", &run]), "interrupted", "changed out1");
        call(&sandbox, &["answer", &run, "accept"]);
        let told = story(&call(&sandbox, &["show", &run]).1);
        assert_eq!(told[..3], ["recall: done", "work: interrupted", "you: accepted"]);
        assert_eq!(told[3..], WHOLE[2..]);
    }
}

#[test]
fn a_run_that_needs_a_person_takes_each_answer() {
    let sandbox = Sandbox::new();
    define(
        &sandbox,
        "roles = { w = 'command:w' }\n[[step]]\nid = 'a'\nagent = 'w'\nprompt = 'Go.'\n[[step]]\nid = 'b'\nrun = ['true']",
    );
    program(&sandbox, "w", "case $(cat) in *magic*) ;; *) exit 1;; esac");
    let answers: [(&[&str], _, _); 4] = [
        (&["retry", "--note", "the magic word"], "done", "a: done"),
        (&["accept"], "done", "b: passed"),
        (&["recheck"], "done", "b: passed"),
        (&["stop"], "stopped", "you: stopped"),
    ];
    for (answer, status, row) in answers {
        let waiting = call(&sandbox, &["run", "x"]);
        assert_waits(&call(&sandbox, &["resume", id(&waiting.1)]), "failed", "exited with 1");
        let (code, run) = call(&sandbox, &[&["answer", id(&waiting.1)], answer].concat());
        assert!(
            code == 0 && run["status"] == status && story(&run).iter().any(|told| told == row),
            "{run:#}"
        );
    }
}

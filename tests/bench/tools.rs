//! The tools for agents, through `perseverance mcp`: each time is from a request's writing to its answer.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../e2e/support/mcp.rs"]
mod mcp;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use perseverance_core::{
    Home,
    store::Store,
    tools::{Access, Change, Grant},
};
use serde_json::json;

use crate::measure::{binary, median, report, report_ratio, side_by_side, timed};
use mcp::{Client, find_and_show};

pub fn run() {
    let root = tempfile::tempdir().unwrap();
    let data = root.path().join("data");
    let serve = |folder: &Path| {
        Client::start(
            Command::new(binary())
                .args(["mcp", "--allow-commands"])
                .current_dir(folder)
                .env(Home::VARIABLE, &data),
        )
    };
    for files in [2_000, 20_000] {
        let folder = root.path().join(files.to_string());
        project(&folder, files);
        search(&mut serve(&folder), &folder, files);
    }
    let folder = root.path().join("2000");
    report(
        "Start to an answered handshake",
        median((0..15).map(|_| timed(|| drop(serve(&folder)))).collect()),
    );
    let mut client = serve(&folder);
    for count in [6, 60] {
        let read = |id: usize| json!({"id": id.to_string(), "tool": "read", "arguments": {"path": file(id), "end_line": 3}});
        let plan = json!({"version": 1, "nodes": (0..count).map(read).collect::<Vec<_>>(), "max_result_bytes": 1 << 20});
        let run =
            |_| timed(|| assert_eq!(client.call("inspection_plan", plan.clone())["status"], "completed"));
        report(&format!("A plan of {count} reads, each synced"), median((0..15).map(run).collect()));
    }
    wake_on_exit(&mut client);
    wake_on_revoke(&mut client, &data, &folder);
    for megabytes in [5, 50] {
        let script = format!("yes 'test result: ok, a line of a build' | head -c {megabytes}000000");
        let ours = || {
            timed(|| {
                let handle = client.run(&["sh", "-c", &script]);
                assert_eq!(
                    client.call("command_wait", json!({"handle": handle}))["total_bytes"],
                    megabytes * 1_000_000
                );
            })
        };
        let piped = || timed(|| drop(Command::new("sh").args(["-c", &script]).output().unwrap()));
        report_ratio(
            &format!("A command that prints {megabytes} MB"),
            "reading its pipe",
            side_by_side(5, ours, piped),
        );
    }
}

fn file(number: usize) -> String {
    format!("src/part{}/module{}/file{number}.rs", number / 400, number / 20)
}

/// Files of 2 KB in a repository. Only the last has the marker, so no search can stop early.
fn project(folder: &Path, files: usize) {
    for number in 0..files {
        let path = folder.join(file(number));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let marker = if number + 1 == files { "MARKER" } else { "" };
        fs::write(
            path,
            format!("pub fn compute_{number}(input: &str) -> usize {{ input.len() }}\n").repeat(35) + marker,
        )
        .unwrap();
    }
    fs::write(folder.join(".gitignore"), "/target\n*.log\n.env\n").unwrap();
    assert!(Command::new("git").args(["init", "-q"]).current_dir(folder).status().unwrap().success());
}

/// Beside a whole run of ripgrep for the same text in the same files.
fn search(client: &mut Client, folder: &Path, files: usize) {
    let ripgrep = || {
        let mut rg = Command::new("rg");
        rg.args(["--no-config", "-nF", "MARKER", "."]).current_dir(folder);
        timed(|| assert!(rg.output().unwrap().status.success()))
    };
    let ours = || {
        timed(|| assert_eq!(client.call("inspection_plan", find_and_show("MARKER"))["status"], "completed"))
    };
    report_ratio(
        &format!("A search of {files} files and its read"),
        "ripgrep's search",
        side_by_side(11, ours, ripgrep),
    );
}

/// The command prints the time as its last act; the yardstick is its own parent, waiting for it.
fn wake_on_exit(client: &mut Client) {
    const SCRIPT: &str = "read go; sleep 0.03; echo $EPOCHREALTIME";
    let since = |printed: &str| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        now.saturating_sub(Duration::from_secs_f64(printed.trim().replace(',', ".").parse().unwrap()))
    };
    let mut all = Vec::new();
    let ours = || {
        let handle = client.run(&["bash", "-c", SCRIPT]);
        client.call("command_stdin", json!({"handle": handle, "text": "\n"}));
        all.push(since(client.call("command_wait", json!({"handle": handle}))["text"].as_str().unwrap()));
        all[all.len() - 1]
    };
    let parent = || {
        let mut child = Command::new("bash")
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(b"\n").unwrap();
        let printed = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        child.wait().unwrap();
        since(&printed)
    };
    report_ratio(
        "A command's exit to its wait's answer, synced",
        "its parent's wait",
        side_by_side(41, ours, parent),
    );
    report("The slowest of those 41", all.into_iter().max().unwrap());
}

/// From just before another process saves the change.
fn wake_on_revoke(client: &mut Client, data: &Path, folder: &Path) {
    let store = Store::open(&Home::at(data).unwrap()).unwrap();
    let owner = Grant::by_hand(folder, Access::Read).unwrap().owner.id;
    let handle = client.run(&["cat"]);
    let revoke = |_| {
        let wait = client.begin("command_wait", json!({"handle": handle}));
        std::thread::sleep(Duration::from_millis(20));
        let took = timed(|| {
            store.change_control(&owner, Change::Permit(Access::Off)).unwrap();
            assert_eq!(client.answer(wait)["state"], "unobserved");
        });
        store.change_control(&owner, Change::Permit(Access::Commands)).unwrap();
        took
    };
    report("Revoke to the end of a wait", median((0..21).map(revoke).collect()));
}

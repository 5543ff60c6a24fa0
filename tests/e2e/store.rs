//! The store under faults, through the built program. Inspection plans are the writes.

use std::{fs, process::Command, time::Duration};

use perseverance_core::{Home, store::Store};
use serde_json::{Value, json};

use crate::support::{Sandbox, mcp::Client};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".scratch/a/map.md", "# A map\n\n## Destination\n\nThere.\n");
    sandbox.write("long", "a line of text\n".repeat(8000));
    sandbox
}

fn save(client: &mut Client) -> Value {
    client.look("read", json!({"path": "long"}))
}

#[track_caller]
fn assert_kept(client: &mut Client, saved: &Value) {
    let result = &saved["results"][0];
    let read = client.call("inspection_result_read", json!({"handle": result["handle"], "max_bytes": 1}));
    assert!(read["sha256"].is_string() && read["sha256"] == result["sha256"], "{read}");
}

/// Saves one result, and lets the server close the store.
fn save_and_close(sandbox: &Sandbox) -> Value {
    let mut client = Client::start(&mut sandbox.perseverance(&["mcp"]));
    let saved = save(&mut client);
    drop(client.child.stdin.take());
    client.child.wait().unwrap();
    saved
}

/// `route` shows the map all the same, and gives what it said besides.
#[track_caller]
fn route_warns(mut route: Command) -> String {
    let output = route.output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stdout).contains("A map"),
        "{output:?}"
    );
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_newer_store_stops_a_command_and_is_untouched() {
    let sandbox = project();
    save_and_close(&sandbox);
    let path = sandbox.data.join("store.sqlite");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(&path).unwrap();
    let (code, document) = sandbox.json(&["route"]);
    assert!(code == 2 && document["error"]["message"].as_str().unwrap().contains("newer"), "{document}");
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn a_damaged_store_is_set_aside_once_however_many_start_together() {
    let sandbox = project();
    fs::create_dir(&sandbox.data).unwrap();
    fs::write(sandbox.data.join("store.sqlite"), "garbled ".repeat(999)).unwrap();
    let warnings = std::thread::scope(|threads| {
        [(); 4]
            .map(|()| threads.spawn(|| route_warns(sandbox.perseverance(&["route"]))))
            .map(|thread| thread.join().unwrap())
    });
    let entries = fs::read_dir(&sandbox.data).unwrap().map(|entry| entry.unwrap().path());
    let kept: Vec<_> = entries.filter(|path| path.to_string_lossy().contains("damaged-")).collect();
    assert_eq!(kept.len(), 1);
    assert_eq!(fs::read_to_string(kept[0].join("store.sqlite")).unwrap(), "garbled ".repeat(999));
    assert!(warnings.iter().all(|warning| warning.contains(kept[0].to_str().unwrap())), "{warnings:?}");
    assert!(sandbox.json(&["doctor"]).1.to_string().contains(kept[0].to_str().unwrap()));
}

#[test]
fn a_read_only_store_is_read_and_says_that_it_saves_nothing() {
    let sandbox = project();
    let saved = save_and_close(&sandbox);
    let before = fs::read(sandbox.data.join("store.sqlite")).unwrap();
    let chmod = |mode| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(&sandbox.data).status().unwrap().success())
    };
    chmod("a-w");
    let warning = route_warns(sandbox.perseverance_after(sandbox.exec_unprivileged(), "route"));
    chmod("u+w");
    assert!(warning.contains("store.sqlite is read-only"), "{warning}");
    assert!(fs::read(sandbox.data.join("store.sqlite")).unwrap() == before);
    assert_kept(&mut Client::start(&mut sandbox.perseverance(&["mcp"])), &saved);
}

/// Saves until a save fails, and gives the ones that did not.
fn fill(client: &mut Client) -> Vec<Value> {
    let mut saved = Vec::new();
    loop {
        let reply = save(client);
        if reply["status"] != "completed" {
            assert!(reply["reason"].as_str().unwrap().contains("is full") && !saved.is_empty(), "{reply}");
            return saved;
        }
        saved.push(reply);
        assert!(saved.len() < 100, "the disk never filled");
    }
}

#[test]
fn a_store_that_cannot_grow_says_so_and_keeps_what_it_had() {
    let sandbox = project();
    let mut saved = vec![save_and_close(&sandbox)];
    let limited = |blocks: u32, subcommand| {
        sandbox.perseverance_after(&format!("trap '' XFSZ; ulimit -f {blocks}; exec"), subcommand)
    };
    assert!(route_warns(limited(0, "route")).contains("is full"));
    saved.extend(fill(&mut Client::start(&mut limited(600, "mcp"))));
    let mut client = Client::start(&mut sandbox.perseverance(&["mcp"]));
    saved.iter().for_each(|reply| assert_kept(&mut client, reply));
    assert_eq!(save(&mut client)["status"], "completed");
}

#[test]
fn what_a_crash_left_in_the_log_is_read_on_a_full_disk_and_saving_resumes() {
    let sandbox = project();
    let mut crashed = Client::start(&mut sandbox.perseverance(&["mcp"]));
    let saved = save(&mut crashed);
    crashed.child.kill().unwrap();
    crashed.child.wait().unwrap();
    assert!(fs::metadata(sandbox.data.join("store.sqlite-wal")).unwrap().len() > 0);

    let mut client =
        Client::start(&mut sandbox.perseverance_after("trap '' XFSZ; ulimit -S -f 0; exec", "mcp"));
    assert_kept(&mut client, &saved);
    assert!(save(&mut client)["reason"].as_str().unwrap().contains("is full"));
    assert_kept(&mut client, &saved);
    #[cfg(target_os = "linux")]
    {
        let room = ["--fsize=unlimited", "--pid", &client.child.id().to_string()];
        assert!(Command::new("prlimit").args(room).status().unwrap().success());
        assert_eq!(save(&mut client)["status"], "completed");
        assert_kept(&mut client, &saved);
    }
}

#[test]
#[ignore = "needs leave to mount: see docs/testing.md"]
fn mounted_a_full_disk_loses_nothing_and_saving_goes_on_once_there_is_room() {
    let sandbox = project();
    ["unshare", "mount", "cp"].into_iter().for_each(|name| sandbox.lend(name));
    let first = save_and_close(&sandbox);
    // The disk is full before the server starts, so it opens the store only to read.
    let script = r#"cd "$PERSEVERANCE_HOME"; mount -t tmpfs -o size=2m none "$PWD"; cp -r ./* "$PWD"; cd "$OLDPWD"
        mkdir -p "$PERSEVERANCE_HOME/signals/control"; ! cat /dev/zero >"$PERSEVERANCE_HOME/filler" 2>/dev/null; exec "$0" mcp"#;
    let mut client =
        Client::start(sandbox.command("unshare").args(["-rm", "bash", "-ec", script, Sandbox::BINARY]));
    assert_kept(&mut client, &first);
    assert!(save(&mut client)["reason"].as_str().unwrap().contains("is full"));

    let filler = format!("/proc/{}/root{}/filler", client.child.id(), sandbox.data.display());
    fs::File::options().write(true).open(&filler).unwrap().set_len(900_000).unwrap();
    let saved = fill(&mut client);
    fs::remove_file(filler).unwrap();
    assert_eq!(save(&mut client)["status"], "completed");
    saved.iter().chain([&first]).for_each(|reply| assert_kept(&mut client, reply));
}

/// `KILLS` sets how many. Two servers write at once, and early kills land in opening and migrating.
#[test]
fn kills_at_random_moments_lose_nothing_that_was_answered() {
    let kills: u64 = std::env::var("KILLS").map_or(12, |count| count.parse().unwrap());
    let moment =
        |round: u64, most: u64| Duration::from_micros(round.wrapping_mul(0x9e37_79b9_7f4a_7c15) % most);
    for round in 1..=kills {
        let sandbox = project();
        let mut opening = sandbox.perseverance(&["mcp"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
        std::thread::sleep(moment(round, 40_000));
        opening.kill().unwrap();
        opening.wait().unwrap();

        let mut servers = [(); 2].map(|()| Client::start(&mut sandbox.perseverance(&["mcp"])));
        let answered = servers.each_mut().map(save);
        let nodes: Vec<_> = (0..30).map(|id| json!({"id": id.to_string(), "tool": "list"})).collect();
        servers
            .iter_mut()
            .for_each(|server| _ = server.begin("inspection_plan", json!({"version": 1, "nodes": nodes})));
        std::thread::sleep(moment(round, 60_000));
        drop(servers);

        let mut client = Client::start(&mut sandbox.perseverance(&["mcp"]));
        answered.iter().for_each(|reply| assert_kept(&mut client, reply));
        assert_eq!(Store::open(&Home::at(&sandbox.data).unwrap()).unwrap().trouble(), None);
        let database = rusqlite::Connection::open(sandbox.data.join("store.sqlite")).unwrap();
        assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    }
}

//! Memory and idle CPU. Ours counts the app and its guardian; neither side counts the programs in its terminals.

use std::{fs, process::Stdio, thread::sleep, time::Duration};

use super::{figure, open, project, shell};
use crate::{
    measure::binary,
    support::{
        Sandbox,
        desktop::{Desktop, Window},
        wait_for,
    },
};

const FILL: &str = "cat ~/lines";
const REST: Duration = Duration::from_secs(20);

fn ours(window: &Window) -> Vec<u32> {
    let app = window.process.id();
    let others = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    let is_guardian = |process: &u32| {
        fs::read_link(format!("/proc/{process}/exe")).is_ok_and(|program| program == binary())
            && figure(*process, "status", "PPid") == u64::from(app)
    };
    others.filter(is_guardian).chain([app]).collect()
}

/// In MiB: resident, and with shared pages divided among those who share them.
fn memory(processes: &[u32]) -> [f64; 2] {
    sleep(Duration::from_secs(2));
    ["Rss", "Pss"].map(|name| {
        processes.iter().map(|&process| figure(process, "smaps_rollup", name)).sum::<u64>() as f64 / 1024.0
    })
}

fn alacritty(desktop: &Desktop, sandbox: &Sandbox, windows: usize, first: &str) -> [f64; 2] {
    let launch = |number: usize| {
        let ready = sandbox.home.join(format!("ready-{windows}-{number}"));
        let mut command = sandbox.command(sandbox.bin.join("alacritty"));
        command.args([
            "-o",
            "window.dimensions.columns=120",
            "-o",
            "window.dimensions.lines=40",
            "-e",
            "sh",
            "-c",
        ]);
        command.arg(format!("{first}\ntouch \"$0\"; exec sleep 600")).arg(&ready).stderr(Stdio::null());
        let window = desktop.launch(command);
        wait_for("Alacritty's output", || ready.exists());
        window
    };
    let open: Vec<_> = (0..windows).map(launch).collect();
    memory(&open.iter().map(|window| window.process.id()).collect::<Vec<_>>())
}

fn compare(what: &str, yardstick: &str, ours: [f64; 2], theirs: [f64; 2]) {
    for (name, ours, theirs) in [("resident", ours[0], theirs[0]), ("proportional", ours[1], theirs[1])] {
        println!(
            "{name} memory, {what}: {ours:.0} MiB, {:.2} times {yardstick} ({theirs:.0} MiB)",
            ours / theirs
        );
    }
}

fn cpu_time(processes: &[u32]) -> Duration {
    let threads = processes.iter().flat_map(|process| fs::read_dir(format!("/proc/{process}/task")).unwrap());
    let nanoseconds = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
    };
    Duration::from_nanos(threads.flatten().filter_map(nanoseconds).sum())
}

pub fn run(desktop: &Desktop) {
    let sandbox = project(30);
    sandbox.lend("alacritty");
    let line = |number: usize| {
        format!(
            "\x1b[3{}m{number:6}\x1b[0m {}\n",
            number % 7,
            &"the frontier moves one ticket at a time ".repeat(3)[number % 9..][..80]
        )
    };
    fs::write(sandbox.home.join("lines"), (0..12_000).map(line).collect::<String>()).unwrap();

    let window = open(desktop, &sandbox);
    shell(&window, &sandbox, "", "exec sleep 600");
    let one = memory(&ours(&window));
    let wakes = || figure(window.process.id(), "status", "voluntary_ctxt_switches");
    let before = (cpu_time(&ours(&window)), wakes());
    sleep(REST);
    let share = 100.0 * cpu_time(&ours(&window)).saturating_sub(before.0).div_duration_f64(REST);
    println!(
        "at rest with a live session for {REST:?}: {share:.3}% of a core, {} wakes of the UI thread",
        wakes() - before.1
    );
    drop(window);
    compare("a map and a live session", "one Alacritty window", one, alacritty(desktop, &sandbox, 1, ""));

    let window = open(desktop, &sandbox);
    (0..10).for_each(|_| _ = shell(&window, &sandbox, FILL, "exec sleep 600"));
    let ten = memory(&ours(&window));
    drop(window);
    compare(
        "10 sessions of full scrollback",
        "10 Alacritty windows",
        ten,
        alacritty(desktop, &sandbox, 10, FILL),
    );
}

//! Ten busy sessions and a changing map, while 500 more sessions start and end.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use super::{figure, open, project, set_status, shell};
use crate::support::desktop::{Desktop, is_running};

const STARTS: u32 = 500;
/// Each session leaves a child that ignores a hang-up, and notes it.
const STUBBORN: &str = "(trap '' HUP; exec sleep 9000) & echo $! $$ >> ~/processes";

pub fn run(desktop: &Desktop, length: Duration) {
    let sandbox = project(100);
    fs::write(
        sandbox.home.join("lines"),
        "\x1b[32mok\x1b[0m a line of a busy agent's output, of the usual length\n".repeat(40),
    )
    .unwrap();
    let mut window = open(desktop, &sandbox);
    (0..10).for_each(|_| _ = shell(&window, &sandbox, STUBBORN, "while :; do cat ~/lines; sleep 0.5; done"));
    let (app, start) = (window.process.id(), Instant::now());
    for round in 1..=STARTS {
        set_status(&sandbox, 40 + round as usize % 50, if round / 50 % 2 == 0 { "resolved" } else { "open" });
        shell(&window, &sandbox, STUBBORN, "cat ~/lines; exec sleep 9000");
        window.press(&format!("ctrl+shift+w Return ctrl+shift+{}", 1 + round % 9));
        sleep((length * round / STARTS).saturating_sub(start.elapsed()));
        if round % 50 == 0 {
            let (memory, threads) = (figure(app, "status", "VmRSS") / 1024, figure(app, "status", "Threads"));
            let handles = fs::read_dir(format!("/proc/{app}/fd")).unwrap().count();
            println!(
                "{round} starts, {:.0?}: {memory} MiB, {threads} threads, {handles} file handles",
                start.elapsed()
            );
        }
    }
    window.signal("TERM");
    window.wait_for_exit();
    let started = fs::read_to_string(sandbox.home.join("processes")).unwrap();
    let started: Vec<u32> = started.split_whitespace().map(|process| process.parse().unwrap()).collect();
    let is_ours = |process: &u32| {
        fs::read_link(format!("/proc/{process}/cwd")).is_ok_and(|folder| folder == sandbox.project)
    };
    let left = started.iter().filter(|process| is_ours(process) && is_running(**process)).count();
    println!("processes left after quitting: {left} of {}", started.len());
}

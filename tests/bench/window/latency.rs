//! How long the window takes to come up, and to show what has happened. Its title is set by the frame
//! that shows a change, so a new title marks a painted frame.

use std::{
    fs,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use perseverance_core::tracker::github::Link;

use super::{BLANK, EMPTY, Spy, add_to_profile, app, open, project, set_status, shell};
use crate::{
    github::standin::{
        server::GitHub,
        world::{Fault, REPOSITORY, TOKEN},
    },
    measure::{median, report, report_ratio, side_by_side},
    support::{Sandbox, desktop::Desktop},
};

/// eframe shows a window only once its first frame is painted.
fn until_painted(desktop: &Desktop, mut command: Command, title: &str) -> Duration {
    let mut windows = Spy::on(desktop, &["-root", "_NET_CLIENT_LIST"]);
    windows.until(|line| !line.contains("0x"));
    let start = Instant::now();
    let mut child = command.env("DISPLAY", &desktop.display).stderr(Stdio::null()).spawn().unwrap();
    let (line, shown) = windows.until(|line| line.contains("0x"));
    let mut titles = Spy::on(desktop, &["-id", line.rsplit(' ').next().unwrap(), "_NET_WM_NAME"]);
    let painted = match titles.until(|_| true) {
        (first, _) if first.contains(title) => shown,
        _ => titles.until(|line| line.contains(title)).1,
    };
    child.kill().unwrap();
    child.wait().unwrap();
    sleep(Duration::from_millis(200));
    painted - start
}

pub fn start(desktop: &Desktop) {
    let compare = |what: &str, sandbox: &Sandbox, (yardstick, name): (&str, &str)| {
        let empty = || {
            let mut command = sandbox.command(std::env::current_exe().unwrap());
            command.arg(yardstick);
            until_painted(desktop, command, yardstick)
        };
        let both = side_by_side(21, || until_painted(desktop, app(sandbox), "resolved"), empty);
        report_ratio(&format!("start to a painted map, {what}"), name, both);
    };
    let (empty, sandbox) = ((EMPTY, "an empty eframe window"), project(30));
    compare("30 tickets", &sandbox, empty);
    compare("30 tickets", &sandbox, (BLANK, "an eframe window that draws nothing"));
    compare("1,000 tickets", &project(1000), empty);
    add_to_profile(&sandbox, "sleep 60");
    compare("30 tickets and a shell that hangs", &sandbox, empty);

    let (mut sandbox, github) = (Sandbox::new(), GitHub::start());
    github.world().chain("Plan", 30);
    sandbox.git(&["init", "-q"]);
    sandbox.git(&["remote", "add", "origin", &format!("https://github.com/{REPOSITORY}")]);
    sandbox.variables.extend([(Link::VARIABLE.into(), github.api()), ("GH_TOKEN".into(), TOKEN.into())]);
    let mut earlier = open(desktop, &sandbox);
    sleep(Duration::from_secs(1));
    earlier.signal("TERM");
    earlier.wait_for_exit();
    github.world().fault = Some(Fault::Stalls);
    compare("30 tickets read before, and a GitHub that never answers", &sandbox, empty);
}

pub fn news(desktop: &Desktop) {
    for tickets in [30, 1000] {
        let sandbox = project(tickets);
        let window = open(desktop, &sandbox);
        let mut titles = Spy::on(desktop, &["-id", &window.id, "_NET_WM_NAME"]);
        let mut until = |words: &str, act: &dyn Fn()| {
            sleep(Duration::from_millis(400));
            let start = Instant::now();
            act();
            titles.until(|line| line.contains(words)).1 - start
        };
        let saves = (1..=11).map(|more| {
            until(&format!(" {} of", tickets / 3 + more), &|| {
                set_status(&sandbox, tickets / 3 + more, "resolved")
            })
        });
        report(&format!("a saved ticket to the painted Route, {tickets} tickets"), median(saves.collect()));

        let asker = shell(&window, &sandbox, "", "exec sleep 600");
        for _ in 1..8 {
            shell(&window, &sandbox, "", "while :; do echo working $$; sleep 0.2; done");
        }
        let say = |state: &str| {
            fs::write(format!("/proc/{asker}/fd/1"), format!("\x1b]7501;state={state}\x07")).unwrap()
        };
        let marks = (0..11).map(|_| {
            let took = until("1 needs you", &|| say("blocked"));
            until("\"Plan", &|| say("working"));
            took
        });
        report(
            &format!("a hidden session of 8 asks, to its painted mark, {tickets} tickets"),
            median(marks.collect()),
        );
    }
}

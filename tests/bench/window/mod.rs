//! The app as a whole, in its real window under Xvfb, beside an empty eframe window and Alacritty.

mod footprint;
pub mod frames;
mod latency;
mod soak;
mod typing;

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use crate::{
    Area,
    measure::binary,
    support::{
        Sandbox,
        desktop::{Desktop, Window},
        wait_for,
    },
};

/// The yardsticks: this program as a window with one empty panel, and as one with not even that.
const EMPTY: &str = "empty-window";
const BLANK: &str = "blank-window";

pub fn run() {
    let desktop = Desktop::start();
    latency::start(&desktop);
    latency::news(&desktop);
    typing::run();
    footprint::run(&desktop);
    frames::run();
}

/// The parts of [`run`] that can be asked for alone, and the soak, which is no part of it.
pub const PARTS: &[Area] = &[
    ("start", || latency::start(&Desktop::start())),
    ("typing", typing::run),
    ("frames", frames::run),
    ("soak", || soak::run(&Desktop::start(), Duration::from_secs(20 * 60))),
];

/// Gives false unless this program was started as a yardstick.
pub fn play_yardstick(asked: &[String]) -> bool {
    match asked.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [name @ (EMPTY | BLANK)] => {
            let viewport = eframe::egui::ViewportBuilder::default().with_inner_size([1440.0, 880.0]);
            let options = eframe::NativeOptions { viewport, ..Default::default() };
            let has_panel = *name == EMPTY;
            let show = move |ui: &mut _, _: &mut _| {
                has_panel.then(|| eframe::egui::CentralPanel::default().show(ui, |_| {}));
            };
            eframe::run_ui_native(name, options, show).unwrap();
        }
        _ => return false,
    }
    true
}

fn ticket(number: usize, status: &str) -> (String, String) {
    let blockers = if number > 3 {
        format!("Blocked by: {:02}, {:02}\n", number / 2, number - 3)
    } else {
        String::new()
    };
    let prose =
        "Two devices edit a note with no connection, and `merge` has to keep **both** edits.\n\n".repeat(12);
    let text = format!(
        "# How is case {number} of an edit conflict settled?\nType: grilling\nStatus: {status}\n{blockers}\n## Question\n{prose}"
    );
    (format!(".scratch/plan/issues/{number:02}-case.md"), text)
}

fn set_status(sandbox: &Sandbox, number: usize, status: &str) {
    let (path, text) = ticket(number, status);
    sandbox.write(&path, text);
}

/// A project whose shell, when it has a terminal, runs the script last given to [`shell`].
pub fn project(tickets: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let decided = |number| format!("- [Case {number}](issues/{number:02}-case.md) — the later edit wins\n");
    let index: String = (1..=tickets / 3).map(decided).collect();
    sandbox.write(
        ".scratch/plan/map.md",
        format!("# Plan\n\n## Destination\nA spec.\n\n## Decisions so far\n{index}"),
    );
    (1..=tickets).for_each(|number| {
        set_status(&sandbox, number, if number <= tickets / 3 { "resolved" } else { "open" })
    });
    add_to_profile(&sandbox, "[ -t 0 ] && exec sh -c \"$(cat ~/script)\"");
    sandbox
}

fn add_to_profile(sandbox: &Sandbox, line: &str) {
    let profile = sandbox.home.join(".profile");
    fs::write(&profile, format!("{}{line}\n", fs::read_to_string(&profile).unwrap())).unwrap();
}

fn app(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(binary());
    command.arg(".").stderr(Stdio::null());
    command
}

pub fn open<'a>(desktop: &'a Desktop, sandbox: &Sandbox) -> Window<'a> {
    let window = desktop.launch(app(sandbox));
    window.wait_for_title("resolved");
    window
}

/// Alacritty in cells of near enough our size: its own is in points of 1/72 inch.
pub fn alacritty<'a>(
    desktop: &'a Desktop,
    sandbox: &Sandbox,
    [columns, rows]: [u16; 2],
    program: &[&str],
) -> Window<'a> {
    let mut command = sandbox.command(sandbox.bin.join("alacritty"));
    command.args(["-o", &format!("window.dimensions.columns={columns}")]);
    command.args(["-o", &format!("window.dimensions.lines={rows}")]);
    command.args(["-o", "font.size=9.75", "-e"]).args(program).stderr(Stdio::null());
    desktop.launch(command)
}

/// Opens a Shell session that runs `first`, and returns while it goes on to `then`. Gives its process id.
pub fn shell(window: &Window, sandbox: &Sandbox, first: &str, then: &str) -> u32 {
    let ready = sandbox.home.join("ready");
    let _ = fs::remove_file(&ready);
    fs::write(sandbox.home.join("script"), format!("{first}\necho $$ > ~/ready\n{then}")).unwrap();
    window.press("ctrl+shift+t");
    let process = || fs::read_to_string(&ready).ok()?.trim().parse().ok();
    wait_for("the shell", || process().is_some());
    process().unwrap()
}

/// Hears of each change to an X property as it happens, so that waiting costs the machine nothing.
struct Spy(Child, BufReader<std::process::ChildStdout>);

impl Spy {
    fn on(desktop: &Desktop, target: &[&str]) -> Self {
        let mut xprop = Command::new("xprop");
        xprop.arg("-spy").args(target).env("DISPLAY", &desktop.display).env("LC_ALL", "C.UTF-8");
        let mut child = xprop.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap());
        Self(child, lines)
    }

    fn until(&mut self, wanted: impl Fn(&str) -> bool) -> (String, Instant) {
        let line = self.1.by_ref().lines().map(Result::unwrap).find(|line| wanted(line)).unwrap();
        (line, Instant::now())
    }
}

impl Drop for Spy {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A number from one of a process's files under `/proc`.
fn figure(process: u32, file: &str, name: &str) -> u64 {
    let text = fs::read_to_string(format!("/proc/{process}/{file}")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

//! Each fault is brought about for real, and its words are read from the window.

use std::{fs, path::PathBuf, process::Command};

use perseverance_core::{
    Home,
    settings::{Settings, ThemeChoice},
    store::Store,
};

use crate::support::{
    Sandbox,
    bus::Bus,
    desktop::{Desktop, Window},
    github::{Fault, GitHub},
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

fn project() -> (Sandbox, Desktop, Bus) {
    let sandbox = Sandbox::new();
    write_map(&sandbox, &[("One", "task")]);
    let bus = Bus::start(&sandbox);
    (sandbox, Desktop::start(), bus)
}

fn store(sandbox: &Sandbox) -> Store {
    Store::open(&Home::at(&sandbox.data).unwrap()).unwrap()
}

fn run(program: &str, arguments: &[&str]) {
    assert!(Command::new(program).args(arguments).status().unwrap().success());
}

fn quit(mut window: Window) {
    window.press("ctrl+shift+q");
    assert!(window.wait_for_exit().success());
}

/// The system refuses the writes because of a limit on file size, since a real disk takes leave to mount.
#[test]
fn a_disk_that_fills_is_told_over_a_terminal_until_there_is_room() {
    let (sandbox, desktop, bus) = project();
    let window = desktop.launch(sandbox.perseverance_after("trap '' XFSZ; exec", ". &>/dev/null"));
    window.wait_for_title("0 of 1");
    window.press("ctrl+shift+t ctrl+shift+m");
    bus.wait_for("Show both sides");
    wait_for("the folder to be saved", || !store(&sandbox).folders().unwrap().is_empty());
    let limit =
        |size| run("prlimit", &[&format!("--pid={}", window.process.id()), &format!("--fsize={size}:")]);

    limit("0");
    write_map(&sandbox, &[("One", "task"), ("Two", "task")]);
    window.wait_for_title("0 of 2");
    bus.wait_for("store.sqlite is full. Free some space.");

    limit("unlimited");
    window.choose("use the light theme");
    bus.wait_for_no("is full");
    let store = store(&sandbox);
    wait_for("the theme to be saved", || {
        store.settings::<Settings>(None).unwrap().theme == ThemeChoice::Light
    });
    assert_eq!(store.folders().unwrap()[0].path, sandbox.project);
}

#[test]
fn a_read_only_store_is_told_and_still_opens_where_it_was_left() {
    let (sandbox, desktop, bus) = project();
    let first = desktop.open(&sandbox, &["."]);
    first.wait_for_title("0 of 1");
    quit(first);
    let data = sandbox.data.to_str().unwrap();
    run("chmod", &["-R", "a-w", data]);
    let window = desktop.launch(sandbox.perseverance_after(sandbox.exec_unprivileged(), ""));
    window.wait_for_title("0 of 1");
    bus.wait_for(&format!("Changes cannot be saved: {data}/store.sqlite is read-only."));
    run("chmod", &["-R", "u+w", data]);
}

#[test]
fn a_store_set_aside_is_told_at_each_start_until_that_very_notice_is_dismissed() {
    let (sandbox, desktop, bus) = project();
    fs::create_dir(&sandbox.data).unwrap();
    fs::write(sandbox.data.join("store.sqlite"), "garbled ".repeat(999)).unwrap();
    let told = format!("The old file is kept in {}/damaged-", sandbox.data.display());
    let window = desktop.open(&sandbox, &["."]);
    bus.wait_for(&told);
    window.choose("/no/such/folder");
    bus.wait_for("Could not open /no/such/folder");
    bus.focus("Dismiss");
    window.press("Return");
    bus.wait_for_no("/no/such/folder");
    quit(window);
    assert!(store(&sandbox).trouble().is_some(), "another notice was dismissed");

    let window = desktop.open(&sandbox, &[]);
    bus.wait_for(&told);
    window.choose("dismiss the notices");
    bus.wait_for_no(&told);
    quit(window);
    assert_eq!(store(&sandbox).trouble(), None);
}

#[test]
fn a_second_window_says_who_has_the_ticket_and_starts_nothing() {
    let (sandbox, desktop, bus) = project();
    let claude = ScriptedClaude::install(&sandbox);
    let first = desktop.open(&sandbox, &["."]);
    first.wait_for_title("0 of 1");
    first.press("Return");
    first.wait_for_title("1 needs you");

    let second = desktop.open(&sandbox, &["."]);
    second.wait_for_title("0 of 1");
    second.press("Return");
    bus.wait_for("Another window, or an unattended run, is working on this.");
    assert_eq!(claude.launches().len(), 1);
    drop(second);
    desktop.run("xdotool", &["windowactivate", "--sync", &first.id]);
    first.write("Mine\n");
    wait_for("the answer", || sandbox.read(&ticket_file(1)).contains("Mine"));
}

#[test]
fn a_folder_deleted_while_open_is_told_and_comes_back_by_itself() {
    let (sandbox, desktop, bus) = project();
    let mut command = sandbox.perseverance(&[sandbox.project.to_str().unwrap()]);
    command.current_dir(&sandbox.home);
    let window = desktop.launch(command);
    window.wait_for_title("0 of 1");
    fs::remove_dir_all(&sandbox.project).unwrap();
    bus.wait_for(&format!("{} is not there any more.", sandbox.project.display()));
    window.press("ctrl+shift+slash ctrl+shift+m");
    bus.wait_for_no("is not there any more");
    bus.wait_for("Folder missing");
    write_map(&sandbox, &[("One", "task"), ("Two", "task")]);
    window.wait_for_title("0 of 2");
}

/// With a map of two tickets.
fn on_github(sandbox: &mut Sandbox) -> (GitHub, [usize; 2]) {
    let github = GitHub::behind(sandbox);
    let map = github.world().map("The plan");
    let tickets = ["One", "Two"].map(|title| github.world().ticket(map, title, "task"));
    (github, tickets)
}

#[test]
fn github_flapping_keeps_the_map_and_says_each_time_that_it_is_old() {
    let mut sandbox = Sandbox::new();
    let (github, tickets) = on_github(&mut sandbox);
    let (desktop, bus) = (Desktop::start(), Bus::start(&sandbox));
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 2");
    for (resolved, fault) in [Fault::status(502, "Bad gateway"), Fault::Truncated].into_iter().enumerate() {
        github.world().fault = Some(fault);
        github.world().close(tickets[resolved]);
        window.press("ctrl+shift+r");
        bus.wait_for("This is the last good read.");
        assert!(window.title().contains(&format!("{resolved} of 2")) && bus.says("Two, "));

        github.world().fault = None;
        window.press("ctrl+shift+r");
        window.wait_for_title(&format!("{} of 2", resolved + 1));
        bus.wait_for_no("last good read");
    }
}

/// libfaketime moves the date and leaves the timers, as sleep does.
#[test]
fn after_sleep_the_read_shows_its_true_age_and_is_made_again_unasked() {
    let mut sandbox = Sandbox::new();
    let (github, tickets) = on_github(&mut sandbox);
    let (desktop, bus) = (Desktop::start(), Bus::start(&sandbox));
    let clock = sandbox.root.join("clock");
    let set_clock = |offset: &str| {
        fs::write(clock.with_extension("new"), offset).unwrap();
        fs::rename(clock.with_extension("new"), &clock).unwrap();
    };
    set_clock("+0");
    let library =
        PathBuf::from(format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH));
    assert!(library.exists(), "tests/run installs libfaketime");
    let mut command = sandbox.perseverance(&["."]);
    command.env("LD_PRELOAD", library).env("FAKETIME_TIMESTAMP_FILE", &clock);
    command
        .envs(["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"].map(|name| (name, "1")));
    command.env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
    let window = desktop.launch(command);
    window.wait_for_title("0 of 2");

    // The network is not back yet.
    github.world().fault = Some(Fault::HangsUp);
    github.world().close(tickets[0]);
    set_clock("+510m");
    bus.wait_for("This is the last good read.");
    bus.wait_for("Read 8 h ago");

    github.world().fault = None;
    set_clock("+520m");
    window.wait_for_title("1 of 2");
    bus.wait_for_no("8 h ago");
}

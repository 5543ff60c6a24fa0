//! Real programs on a real PTY.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use super::*;
use crate::{Wake, agent::LaunchPlan, env::Environment};

fn run(script: &str, size: Size, wake: Wake) -> Terminal {
    let environment = Environment::inherited().with("KEPT", "kept").with("REMOVED", "still here");
    let plan = LaunchPlan { remove: vec!["REMOVED".into()], ..LaunchPlan::new(["/bin/sh", "-c", script]) };
    Terminal::spawn(&environment.prepare(&plan, Path::new("/")).unwrap(), size, wake).unwrap()
}

fn shell(script: &str) -> Terminal {
    run(script, Size::default(), Wake::nobody())
}

/// The limit only stops a failing test from hanging.
#[track_caller]
fn until(terminal: &Terminal, happened: impl Fn() -> bool) {
    let limit = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < limit, "gave up at:\n{}", terminal.text());
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn shows(terminal: &Terminal, text: &str) {
    until(terminal, || terminal.text().contains(text));
}

#[test]
fn a_program_that_exits_at_once_leaves_its_words_and_its_code() {
    let terminal = shell(r#"printf '%s [%s] %s' "$KEPT" "$REMOVED" "$(stty size)"; exit 3"#);
    terminal.wait();
    assert_eq!(
        (terminal.text().as_str(), terminal.status().activity),
        ("kept [] 24 80", Activity::Exited(Some(3)))
    );
    terminal.write("nobody is there");
}

#[test]
fn a_size_of_one_cell_or_none_still_runs() {
    for side in [0, 1] {
        let terminal = run("printf 'wide 中'", Size { columns: side, rows: side }, Wake::nobody());
        terminal.wait();
        assert_eq!(terminal.text(), "中");
    }
}

#[test]
fn a_folder_that_has_gone_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_owned();
    let program = Environment::inherited().prepare(&LaunchPlan::new(["/bin/sh"]), &path).unwrap();
    drop(folder);
    let error = Terminal::spawn(&program, Size::default(), Wake::nobody()).unwrap_err();
    assert!(error.message.contains(path.to_str().unwrap()), "{error}");
}

#[test]
fn the_program_has_a_controlling_terminal_and_hears_of_a_resize() {
    let terminal =
        shell("trap 'stty size' WINCH; trap 'exit 7' INT; echo ready; while :; do sleep 0.05; done");
    shows(&terminal, "ready");
    terminal.with(|emulator| emulator.resize(Size { columns: 50, rows: 9 }, [8, 16]));
    shows(&terminal, "9 50");
    terminal.with(|emulator| emulator.key(KeyEvent::press(Key::Char('c'), Modifiers::CONTROL)));
    terminal.wait();
    assert_eq!(terminal.status().activity, Activity::Exited(Some(7)));
}

#[test]
fn a_terminal_that_nothing_shows_answers_queries_and_wakes_only_for_its_status() {
    let wakes = Arc::new(AtomicUsize::new(0));
    let count = wakes.clone();
    let script = r"stty raw -echo; printf '\033[6n'; head -c 6 | tr '\033' E; head -c 1
        printf '\033]7501;state=blocked\007'; head -c 1; head -c 1; head -c 1; head -c 1";
    let terminal = run(script, Size::default(), Wake::new(move || _ = count.fetch_add(1, SeqCst)));
    shows(&terminal, "E[1;1R");
    assert_eq!(wakes.load(SeqCst), 0);
    terminal.write("a");
    until(&terminal, || wakes.load(SeqCst) == 1);
    assert_eq!(terminal.status().activity, Activity::NeedsYou);

    terminal.wake_on(Awaited::Output);
    terminal.write("b");
    until(&terminal, || wakes.load(SeqCst) == 2);
    terminal.write("c");
    shows(&terminal, "abc");
    assert_eq!(wakes.load(SeqCst), 2, "one wake for each that was asked for");
    terminal.wake_on(Awaited::Pause);
    terminal.write("d");
    until(&terminal, || wakes.load(SeqCst) == 3);
}

#[test]
fn a_large_paste_waits_for_a_program_that_is_not_reading_and_arrives_whole() {
    let folder = tempfile::tempdir().unwrap();
    let go = folder.path().join("go");
    let terminal = shell(&format!(
        "stty raw -echo; echo ready; until [ -e '{}' ]; do sleep 0.05; done; head -c 2000000 | wc -c",
        go.display()
    ));
    shows(&terminal, "ready");
    terminal.with(|emulator| emulator.paste(&"x".repeat(2_000_000)));
    std::fs::write(go, "").unwrap();
    shows(&terminal, "2000000");
}

#[test]
fn a_program_that_never_reads_its_answers_can_still_be_ended() {
    let terminal =
        shell(r#"stty raw -echo; yes "$(printf '\033]7501;?\007')" | head -n 30000; echo asked; sleep 600"#);
    shows(&terminal, "asked");
    terminal.end();
    terminal.wait();
    assert_eq!(terminal.status().activity, Activity::Exited(None));
}

#[test]
fn no_byte_of_a_flood_is_lost_even_while_it_gives_way() {
    set_attended(true);
    let terminal = shell("seq 1 9000");
    terminal.wait();
    terminal.with(Emulator::select_all);
    let expected: String = (1..=9000).map(|number| format!("{number}\n")).collect();
    assert!(terminal.with(|emulator| emulator.selected_text()).unwrap() == expected);
}

fn is_running(pid: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[test]
fn what_the_program_left_behind_goes_with_it() {
    let terminal = shell("trap '' HUP; sleep 600 & printf $!");
    terminal.wait();
    assert!(terminal.text().parse::<u32>().is_ok() && !is_running(&terminal.text()));
}

#[test]
fn dropping_the_last_handle_ends_the_program() {
    let terminal = shell("echo ready; exec sleep 600");
    shows(&terminal, "ready");
    let pid = terminal.process_id().unwrap().to_string();
    drop(terminal.clone());
    assert!(is_running(&pid));
    drop(terminal);
    until(&Terminal::replay("", Size::default()), || !is_running(&pid));
}

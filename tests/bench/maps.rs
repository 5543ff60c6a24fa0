//! Finding, reading, watching and drawing Markdown maps.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, mpsc},
    time::{Duration, SystemTime},
};

use eframe::egui::{Context, Event, RawInput, Rect, pos2, vec2};
use perseverance::window::{
    graph::{Graph, Shown},
    standing::Standing,
    theme,
};
use perseverance_core::{
    model::{Map, State, Ticket, layout::Layout},
    tracker::markdown::{self, Watcher},
};

use crate::measure::{binary, median, report, report_ratio, side_by_side, timed};

const ISSUES: &str = ".scratch/big/issues";

pub fn run() {
    for files in [10_000, 100_000] {
        finding(files);
    }
    for tickets in [100, 1_000, 10_000] {
        let folder = tempfile::tempdir().unwrap();
        write_map(folder.path(), tickets);
        reading(folder.path(), tickets);
        if tickets <= 1_000 {
            drawing(&markdown::read(folder.path()).maps[0]);
            watching(folder.path(), tickets);
        }
    }
}

/// About 2 KB, waiting on up to three of the thirty tickets before it.
fn ticket(number: usize, status: &str) -> String {
    let back = [7, 11, 13].map(|prime| 1 + number * number * prime % 30);
    let blockers = back
        .iter()
        .take(number % 4)
        .filter(|back| **back < number)
        .map(|back| format!("{:02}", number - back));
    let blockers = blockers.collect::<Vec<_>>().join(", ");
    let prose =
        "Notes are edited on two devices with no connection, and `merge` has to keep **both** edits.\n\n"
            .repeat(20);
    format!(
        "# How is case {number} of an edit conflict settled?\nType: grilling\nStatus: {status}\nBlocked by: {blockers}\n\n## Question\n{prose}"
    )
}

fn write_map(folder: &Path, tickets: usize) {
    fs::create_dir_all(folder.join(ISSUES)).unwrap();
    let mut index = "# Big\n\n## Destination\nA spec.\n\n## Decisions so far\n".to_owned();
    for number in 1..=tickets {
        let resolved = number <= tickets / 3;
        index.extend(
            resolved
                .then(|| format!("- [Case {number}](issues/{number:02}-case.md) — the later edit wins\n")),
        );
        let file = folder.join(format!("{ISSUES}/{number:02}-case.md"));
        fs::write(&file, ticket(number, if resolved { "resolved" } else { "open" })).unwrap();
        let earlier = SystemTime::now() - Duration::from_secs(60);
        fs::File::options().write(true).open(file).unwrap().set_modified(earlier).unwrap();
    }
    fs::write(folder.join(".scratch/big/map.md"), index).unwrap();
}

fn quietly(command: &mut Command) -> Duration {
    timed(|| assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}"))
}

/// A search of a committed repository with ten files to a folder, beside `git status` on it.
fn finding(files: usize) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path();
    for leaf in 0..files / 10 {
        let place = folder.join(format!("packages/p{}/src/m{}/n{}", leaf / 100, leaf / 10 % 10, leaf % 10));
        fs::create_dir_all(&place).unwrap();
        (0..10).for_each(|file| drop(fs::File::create(place.join(format!("f{file}.rs"))).unwrap()));
    }
    write_map(&folder.join("packages/p7"), 30);
    let git = |arguments: &[&str]| {
        let settings =
            ["user.name=Bench", "user.email=bench@example.com", "commit.gpgsign=false", "gc.auto=0"];
        quietly(
            Command::new("git")
                .current_dir(folder)
                .args(settings.iter().flat_map(|s| ["-c", s]))
                .args(arguments),
        )
    };
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "All"], &["status"]] {
        git(arguments);
    }
    let ours = || timed(|| assert_eq!(markdown::read(folder).maps.len(), 1));
    report_ratio(
        &format!("Find and read a map among {files} files"),
        "git status",
        side_by_side(7, ours, || git(&["status"])),
    );
}

/// A first read in this process and by `route --json`, beside loading the same files and parsing them as CommonMark.
fn reading(folder: &Path, tickets: usize) {
    let rounds = if tickets > 1_000 { 3 } else { 9 };
    let parse = || {
        timed(|| {
            for entry in fs::read_dir(folder.join(ISSUES)).unwrap() {
                let text = fs::read_to_string(entry.unwrap().path()).unwrap();
                assert!(pulldown_cmark::Parser::new(&text).count() > 0);
            }
        })
    };
    let ours = || timed(|| assert_eq!(markdown::read(folder).maps[0].tickets.len(), tickets));
    report_ratio(
        &format!("Read {tickets} tickets"),
        "parsing their Markdown",
        side_by_side(rounds, ours, parse),
    );
    let home = tempfile::tempdir().unwrap();
    let route = || {
        quietly(
            Command::new(binary())
                .args(["route", "--json"])
                .arg(folder)
                .env("PERSEVERANCE_HOME", home.path()),
        )
    };
    report_ratio(
        &format!("route --json, {tickets} tickets"),
        "parsing their Markdown",
        side_by_side(rounds, route, parse),
    );
}

/// From writing a ticket to the watcher's delivery of the map with its new state.
fn watching(folder: &Path, tickets: usize) {
    let (sender, readings) = mpsc::channel();
    let _watcher = Watcher::start(folder, move |reading| drop(sender.send(reading)));
    readings.recv().unwrap();
    let save = |round: usize| {
        std::thread::sleep(Duration::from_millis(100));
        let resolved = round.is_multiple_of(2);
        timed(|| {
            let text = ticket(tickets, if resolved { "resolved" } else { "open" });
            fs::write(folder.join(format!("{ISSUES}/{tickets}-case.md")), text).unwrap();
            while (readings.recv().unwrap().maps[0].tickets[tickets - 1].state == State::Resolved) != resolved
            {
            }
        })
    };
    report(&format!("A saved ticket is delivered, {tickets} tickets"), median((0..11).map(save).collect()));
}

/// The layout, and a whole frame of the Graph up to its triangles, in a 1200x850 pane at each kind of zoom.
fn drawing(map: &Arc<Map>) {
    let (tickets, edges) = (map.tickets.len(), map.edges().collect::<Vec<_>>());
    let layout = median((0..5).map(|_| timed(|| assert!(Layout::of(tickets, &edges).is_some()))).collect());
    report(&format!("Lay out {tickets} tickets with {} edges", edges.len()), layout);

    let ctx = Context::default();
    theme::install(&ctx);
    let mut graph = Graph::default();
    let standing = |ticket: &Ticket| Standing::new(ticket.state.into(), ticket.state.name());
    let selected = Some(&map.tickets[tickets / 2].source);
    let shown = Shown { folder: None, map, selected, next: None, standing: &standing, has_keys: true };
    let mut frame = |typed: &str| {
        let events = typed.chars().map(|key| Event::Text(key.into())).collect();
        let screen_rect = Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1200.0, 850.0)));
        let mut shapes = 0;
        let took = timed(|| {
            let input = RawInput { screen_rect, events, ..RawInput::default() };
            let mut output = ctx.run_ui(input, |ui| drop(graph.show(ui, &shown, &mut false)));
            output.textures_delta.clear();
            shapes = output.shapes.len();
            drop(ctx.tessellate(output.shapes, 1.0));
        });
        (took, shapes)
    };
    while frame("").1 < 20 {
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut at_zoom = |typed| {
        frame(typed);
        median((0..31).map(|_| frame("").0).collect())
    };
    report(&format!("A frame of the Graph, {tickets} tickets, as it opens"), at_zoom(""));
    let slowest = (0..12).map(|_| at_zoom("-")).max().unwrap();
    report(&format!("A frame of the Graph, {tickets} tickets, at its slowest zoom"), slowest);
}

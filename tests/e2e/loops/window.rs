//! The panels, from a scene made by hand, and one journey in the real window.

use std::sync::Arc;

use eframe::egui::Theme;
use egui_kittest::{
    Harness, SnapshotResults,
    kittest::{NodeT, Queryable},
};
use perseverance::window::{
    commands::{Action, Command},
    loops::{Command as Loops, page::Section},
    view::{Dialog, Page, Tab},
};
use perseverance_core::{
    agent::prompt::Verb,
    loops::{
        Answer, Attempt, Binding, Cause, Checkout, Decision, Entry, Event, Header, Headless, Listed, Pinned,
        Run, Standing, Tokens, Trust,
        catalog::TEMPLATES,
        definition::parse,
        unattended::{self, Job, JobId, Order, Repository, Shelf},
    },
    session::Record,
};
use serde_json::json;

use crate::support::{Sandbox, desktop::Desktop, stage::Stage, wait_for};

fn listed(template: usize, clean_runs: u32) -> Listed {
    let (id, source) = TEMPLATES[template];
    let definition = parse(&format!("{id}.toml"), source, &|_| Ok(())).unwrap();
    let agents = [Headless::Claude, Headless::Codex].map(Binding::from);
    let executors = definition.conversations().map(|(step, _)| step.id.clone()).zip(agents).collect();
    let pinned = Pinned { definition, skills: [].into(), executors, hash: "hash".into() };
    Listed {
        id: id.into(),
        pinned: Some((pinned, Standing { trust: Trust::Trial, clean_runs, needed: 3, violations: 0 })),
        problem: None,
    }
}

fn errand(stage: &Stage, ticket: &str) -> Record {
    Record::new(stage.scene.folder().unwrap(), Verb::Record).on(&stage.map(), Some(&stage.ticket(ticket)))
}

/// `coding-review` on a task, after so many of its entries. Its tests fail once.
fn with_run(entries: usize) -> Stage {
    let mut stage = Stage::sample();
    let (folder, at) = (stage.scene.folder().unwrap().to_owned(), stage.scene.now);
    let attempt = |output, input: u64, decision| {
        let attempt = Attempt {
            output,
            tokens: Tokens { input, cached: 0, output: input / 20 },
            millis: 42_000,
            ..Attempt::default()
        };
        [Event::Started { prompt: "A prompt".into() }, Event::Finished { attempt, decision }]
    };
    let events = [
        attempt(json!({"text": "Done."}), 24_000, Decision::Continue),
        attempt(json!({"exit": 1}), 0, Decision::Back { feedback: "One test failed.".into() }),
        attempt(json!({"text": "Done."}), 31_000, Decision::Continue),
        attempt(json!({"exit": 0}), 0, Decision::Continue),
        attempt(
            json!({"passed": true, "feedback": "It counts every attachment once.", "missing": []}),
            9_000,
            Decision::Continue,
        ),
    ];
    let events =
        events.into_iter().flatten().chain([Event::Waiting(Cause::Question.because("Keep this change?"))]);
    let worktree = Checkout {
        path: folder.clone(),
        inside: folder.clone(),
        branch: "task/8-sizes".into(),
        base: "base".into(),
    };
    let header = Header {
        id: "id".into(),
        folder: folder.clone(),
        input: json!({"task": "Measure"}),
        worktree: Some(worktree),
        subject: None,
        created: at,
    };
    let run = Run::new(
        header,
        Arc::new(listed(1, 0).pinned.unwrap().0),
        events.take(entries).map(|event| Entry { at, event }),
    );
    let shelf = Shelf {
        loops: vec![listed(1, 1), listed(4, 3)],
        repository: Repository::Dirty,
        runs: vec![run.summary(); 10_000],
        ..Shelf::default()
    };
    let job = Job {
        folder: folder.clone(),
        errand: Some(errand(&stage, "8")),
        stage: if run.state.in_flight { unattended::Stage::Driving } else { unattended::Stage::Idle },
        run: Some(Arc::new(run)),
        live: "running 12 tests\n".into(),
        diff: [
            "diff --git a/src/sizes.rs b/src/sizes.rs",
            "@@ -1 +1 @@",
            "-let total = 0;",
            "+let total = sum();",
        ]
        .map(String::from)
        .into(),
        ..Job::default()
    };
    stage.scene.board.jobs.push(Arc::new(job));
    stage.scene.board.shelves.insert(folder, Arc::new(shelf));
    (stage.view.tab, stage.view.selection) = (Tab::Run(JobId(0)), Some(stage.item("8")));
    stage
}

fn with_dialog() -> Stage {
    let mut stage = with_run(0);
    stage.view.dialog = Some(Dialog::Unattended { errand: Box::new(errand(&stage, "5")), chosen: None });
    stage
}

fn with_section(section: Section) -> Stage {
    let mut stage = with_run(11);
    let shelf = stage.scene.board.shelves.values_mut().next().unwrap();
    Arc::make_mut(shelf).runs.iter_mut().zip(0..).for_each(|(run, number)| run.run = format!("run {number}"));
    (stage.view.tab, stage.view.page, stage.view.loops.section) = (Tab::Page, Some(Page::Loops), section);
    stage
}

fn show(stage: Stage) -> Harness<'static, Stage> {
    stage.show(Theme::Dark, [1440.0, 880.0])
}

fn press(harness: &mut Harness<Stage>, label: &str) -> Command {
    harness.get_by_label(label).click();
    harness.run_steps(3);
    harness.state_mut().sent.pop().unwrap()
}

#[test]
fn the_panels_look_as_recorded() {
    let mut results = SnapshotResults::new();
    for (name, stage, theme) in [
        ("run", with_run(11), Theme::Dark),
        ("dialog", with_dialog(), Theme::Light),
        ("page", with_section(Section::Loops), Theme::Light),
    ] {
        results.add(stage.show(theme, [900.0, 600.0]).try_snapshot(format!("loops-{name}")));
    }
}

#[test]
fn only_frontier_research_and_tasks_are_offered() {
    let offered = |ticket: &str| {
        let mut stage = Stage::sample();
        stage.view.selection = Some(stage.item(ticket));
        Action::Unattended.offer(&stage.scene, &stage.view).is_ok()
    };
    assert_eq!(["5", "8", "4", "2"].map(offered), [true, true, false, false]);
    let held = with_run(1);
    assert!(Action::Unattended.offer(&held.scene, &held.view).is_err());
    assert_eq!(Action::Main.offer(&held.scene, &held.view), Ok(Command::Show(Tab::Run(JobId(0)))));
}

#[test]
fn the_dialog_shows_the_commands_and_starts_exactly_that_definition() {
    let mut harness = show(with_dialog());
    harness.get_by_label("claude (read-only, with web access)");
    harness.get_by_label_contains("uncommitted changes");
    let Command::Loops(Loops::Start(request)) = press(&mut harness, "Run") else {
        panic!("it did not start")
    };
    assert_eq!((request.loop_id.as_str(), request.hash.as_str()), ("research", "hash"));
}

#[test]
fn the_row_says_which_pass_and_the_tab_takes_a_note() {
    show(with_run(7))
        .get_by_label_contains("Checking, pass 2 of 3 · unattended · not claimed on the tracker");
    let mut stage = with_run(11);
    stage.view.loops.tabs.entry(JobId(0)).or_default().note = "Count videos too".into();
    let mut harness = show(stage);
    let answer = |answer| Command::Loops(Loops::Order(JobId(0), Order::Answer(answer)));
    assert_eq!(press(&mut harness, "Retry"), answer(Answer::Retry { note: "Count videos too".into() }));
    assert_eq!(press(&mut harness, "Accept"), answer(Answer::Accept { note: String::new() }));
    assert!(matches!(press(&mut harness, "Discard"), Command::Ask(Dialog::Confirm(_))));
}

#[test]
fn promotion_needs_its_evidence_and_a_long_history_draws_one_screenful() {
    let mut harness = show(with_section(Section::Loops));
    assert!(harness.get_by_label("Promote coding-review").accesskit_node().is_disabled());
    assert!(matches!(press(&mut harness, "Promote research"), Command::Ask(Dialog::Confirm(_))));
    assert!(
        show(with_section(Section::History)).get_all_by_label_contains("Needs you: has a question").count()
            < 25
    );
}

#[test]
fn in_the_demo_research_runs_unattended_and_is_accepted_onto_the_map() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let window = desktop.open(&sandbox, &["--demo"]);
    window.wait_for_title("3 of 10 resolved");
    window.press("Down ctrl+shift+b");
    // Enter does nothing until the dialog has read the loops, nor on the run's tab.
    wait_for("the run to need a person", || {
        window.press("Return");
        std::thread::sleep(std::time::Duration::from_millis(300));
        window.title().contains("1 needs you")
    });
    window.press("ctrl+shift+Return");
    window.wait_for_title("4 of 10 resolved");
}

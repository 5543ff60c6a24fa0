//! The Tools page in the whole window, showing what a real server saved.

use std::{sync::Arc, time::Duration};

use egui_kittest::{Harness, SnapshotResults, kittest::Queryable};
use perseverance::window::{
    commands::Command,
    tools::{self, Supervised},
    view::{Page, Side, Tab, View},
};
use perseverance_core::{
    Wake,
    tools::{Change, Overseer, Oversight, Pause},
};

use super::*;
use crate::support::{mcp::find_and_show, stage::Stage, wait_for};

struct Window {
    harness: Harness<'static, Stage>,
    overseer: Overseer,
}

impl Window {
    fn open(sandbox: &Sandbox) -> Self {
        let whose = Supervised {
            owner: SESSION.into(),
            title: "Who wins an edit conflict?".into(),
            granted: Access::Commands,
        };
        let view = View {
            tab: Tab::Page,
            page: Some(Page::Tools(whose)),
            keys: Side::Work,
            widened: true,
            ..View::default()
        };
        let stage = Stage { view, ..Stage::empty() };
        let harness = stage.show(eframe::egui::Theme::Dark, [620.0, 820.0]);
        Self { harness, overseer: Overseer::start(store(sandbox), Wake::nobody()) }
    }

    /// Does the host's part until the snapshot is as wanted.
    #[track_caller]
    fn until(&mut self, wanted: impl Fn(&Oversight) -> bool) {
        self.harness.run_steps(2);
        let Stage { scene, view, sent, .. } = self.harness.state_mut();
        for command in sent.drain(..) {
            if let Command::ChangeTools(owner, change) = command {
                self.overseer.change(owner, change);
            }
        }
        self.overseer.attend(tools::interest(scene, view));
        wait_for("the page's snapshot", || {
            self.overseer.snapshot().owner == SESSION && wanted(&self.overseer.snapshot())
        });
        scene.oversight = self.overseer.snapshot();
        self.harness.run_steps(2);
    }

    fn press(&mut self, label: &str) {
        self.harness.get_by_label(label).click_accesskit();
        self.harness.run_steps(3);
    }
}

#[test]
fn each_control_reaches_the_server_and_says_what_it_holds() {
    let sandbox = Sandbox::new();
    let (mut client, mut window) = (session(&sandbox), Window::open(&sandbox));
    window.until(|_| true);
    for (form, pause, reads) in [
        ("Now", Pause::Now, "yielded"),
        ("After this operation", Pause::AfterOperation, "yielded"),
        ("Before the next edit", Pause::BeforeEdit, "completed"),
    ] {
        window.press("Pause");
        window.press(form);
        window.until(|seen| seen.control.pause == Some(pause));
        assert_eq!(client.look("list", json!({}))["status"], reads);
        window.press("Resume");
        window.until(|seen| seen.control.pause.is_none());
    }
    window.press("Revoke");
    window.until(|seen| seen.control.access == Access::Off);
    window.harness.get_by_label("Tools revoked");
    assert_says(&client.look("list", json!({})), "yielded", "revoked");
    window.press("Restore");
    window.until(|seen| seen.control.access == Access::Commands);

    client.run(&["sleep", "600"]);
    window.until(|seen| seen.operations.len() == 2);
    window.harness.get_by_label_contains("sleep 600, Running");
    drop(client);
    window.until(|seen| seen.operations[0].outcome != perseverance_core::tools::Outcome::Running);
    window.harness.get_by_label_contains("sleep 600, End unknown");
}

#[test]
fn a_command_that_its_row_cuts_short_is_shown_whole_when_unfolded() {
    let sandbox = Sandbox::new();
    let (mut client, mut window) = (session(&sandbox), Window::open(&sandbox));
    client.run(&["sh", "-c", "true\nsleep 600"]);
    window.until(|seen| seen.operations.len() == 1);
    window.harness.get_by_label_contains("Running").click_accesskit();
    window.until(|seen| seen.evidence.is_some());
    window.harness.get_by_label("sh -c 'true\nsleep 600'");
}

#[test]
fn clearing_keeps_only_what_is_running() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let result = client.look("list", json!({}))["results"][0]["handle"].clone();
    let running = client.run(&["cat"]);
    store(&sandbox).forget_operations(SESSION).unwrap();
    assert_eq!(operations(&sandbox).iter().map(|one| &one.handle).collect::<Vec<_>>(), [&running]);
    assert_eq!(store(&sandbox).child(result.as_str().unwrap()), Ok(None));
}

#[test]
fn evidence_is_pictured_in_both_themes() {
    let sandbox = Sandbox::new();
    let source = "/// The later edit wins, unless both changed one paragraph.\npub fn merge(ours: &Note, theirs: &Note) -> Note {\n    ours.paragraphs().zip(theirs.paragraphs()).map(pick).collect()\n}\n";
    sandbox.write("src/sync/merge.rs", source);
    sandbox.write(
        "check",
        "echo 'building\rrunning 2 tests'; echo 'test keeps_both ... \x1b[31mFAILED\x1b[0m'; exit 1",
    );
    let mut client = session(&sandbox);
    client.call("inspection_plan", json!({"version": 1}));
    client.look("read", json!({"path": "../keys"}));
    client.call("inspection_plan", find_and_show("fn merge("));
    let handle = client.run(&["sh", "check"]);
    client.call("command_wait", json!({"handle": handle}));
    client.run(&["sleep", "600"]);
    store(&sandbox).change_control(SESSION, Change::Pause(Pause::BeforeEdit)).unwrap();

    let (mut window, mut results) = (Window::open(&sandbox), SnapshotResults::new());
    window.until(|seen| seen.operations.len() == 5);
    for (name, theme, row) in
        [("dark", eframe::egui::Theme::Dark, 2), ("light", eframe::egui::Theme::Light, 1)]
    {
        window.harness.ctx.set_theme(theme);
        window
            .harness
            .get_by_label_contains(if row == 2 { "then read what it found" } else { "sh check" })
            .click_accesskit();
        window.until(|seen| {
            seen.evidence.as_ref().is_some_and(|(handle, _)| *handle == seen.operations[row].handle)
        });
        let scene = &mut window.harness.state_mut().scene;
        for (age, operation) in Arc::make_mut(&mut scene.oversight).operations.iter_mut().enumerate() {
            operation.started = scene.now - Duration::from_secs(age as u64 * 130);
        }
        window.harness.run_steps(3);
        results.add(window.harness.try_snapshot(format!("tools-{name}")));
    }
    window.harness.get_by_label("running 2 tests\ntest keeps_both ... FAILED");
}

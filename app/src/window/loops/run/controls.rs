//! Why a run waits, and the buttons that answer it.

use eframe::egui::{Key, Ui};
use perseverance_core::{
    loops::{
        Answer, Cause, Run, Status,
        text::clip,
        unattended::{Job, Order, Stage},
    },
    tools::{Change, Pause},
};

use super::{offers, order};
use crate::window::{
    commands::{Action, Command},
    panels::Frame,
    scene::Scene,
    theme::{Face, Theme},
    view::Tab,
    widgets::{Button, field, menu, menu_item, notice, prose, spread},
};

pub fn show(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run, note: &mut String) {
    if let Some((message, hint)) = situation(frame.scene, job, run) {
        notice(ui, offers::standing(job).mark, message, hint.as_deref(), |ui| buttons(ui, frame, job, run));
    } else {
        ui.horizontal_wrapped(|ui| buttons(ui, frame, job, run));
    }
    if let Some(warning) = run.warning() {
        prose(ui, &warning, Face::Small, Theme::of(ui.ctx()).attention);
    }
    if job.needs_you() {
        retry(ui, frame, job, note);
    }
}

/// What the run waits for, and a hint.
fn situation<'a>(scene: &Scene, job: &Job, run: &'a Run) -> Option<(&'a str, Option<String>)> {
    let accepting = || {
        format!(
            "Accepting {}{}. {} does it.",
            if run.header.worktree.is_some() { "keeps the work on its branch" } else { "ends the run" },
            if job.errand.is_some() { ", and opens a short session to record the answer" } else { "" },
            Action::NextStep.keys(scene)
        )
    };
    Some(match (job.stage, run.state.status, &run.state.reason) {
        (Stage::Elsewhere, ..) => ("Another window or command has this run.", None),
        (Stage::Idle, _, Some(reason)) => match (reason.kind, reason.message.split_once('\n')) {
            (Cause::Question, _) => (&reason.message, run.asks_last().then(accepting)),
            (Cause::TakenOver, _) => {
                ("You took over.", Some("Checking resumes when you end the shell.".into()))
            }
            (_, Some((first, rest))) => (first, Some(clip(rest, 400).into_owned())),
            (_, None) => (&reason.message, None),
        },
        (Stage::Idle, Status::Running, _) if job.control.pause.is_some() => {
            ("It is paused before its next step.", None)
        }
        (Stage::Idle, Status::Running, _) => {
            ("This run was interrupted.", Some("No finished step runs again.".into()))
        }
        (Stage::Idle, Status::Done, _) if run.awaits_settlement() => ("The run is done.", Some(accepting())),
        _ => return None,
    })
}

fn buttons(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run) {
    let (scene, state) = (frame.scene, &run.state);
    let answer = |answer| order(job, Order::Answer(answer));
    if let Some(step) = offers::main(scene, job) {
        frame.button(ui, Button::primary(&step.label), step.command);
    } else if job.needs_you() {
        let is_at_a_limit = matches!(state.cause(), Some(Cause::TimeLimit | Cause::TokenLimit));
        let button = Button::new(if is_at_a_limit { "Carry on" } else { "Go on anyway" });
        frame.button(ui, button, answer(Answer::Accept { note: String::new() }));
    }
    match job.stage {
        Stage::Elsewhere => return,
        Stage::Driving => pause(ui, frame, job, run),
        _ => {}
    }
    let is_open = !state.status.is_over() || (state.status == Status::Done && run.awaits_settlement());
    match job.session.filter(|&shell| scene.roster.get(shell).is_some() && job.is_taken_over()) {
        Some(shell) => frame.button(ui, Button::new("Show shell"), Command::Show(Tab::Session(shell))),
        None if is_open => frame.button(ui, Button::new("Take over"), answer(Answer::TakeOver)),
        None => {}
    }
    if run.awaits_settlement() {
        frame.button(ui, Button::new("Discard"), offers::discard(job));
    } else if is_open {
        frame.button(ui, Button::new("Stop"), answer(Answer::Stop { note: String::new() }));
    }
}

fn retry(ui: &mut Ui, frame: &mut Frame, job: &Job, note: &mut String) {
    let (mut pressed, mut entered) = (false, false);
    let is_main = offers::main(frame.scene, job).is_none();
    let button = if is_main { Button::primary("Retry") } else { Button::new("Retry") };
    let typing = |ui: &mut Ui| {
        let hint = "What should the next try do differently?";
        let typed = field(ui, "Note for the next try", note, hint, Face::Body);
        entered =
            typed.lost_focus() && !note.trim().is_empty() && ui.input(|input| input.key_pressed(Key::Enter));
    };
    spread(ui, |ui| pressed = button.clicked(ui), typing);
    if pressed || entered {
        frame.send(order(job, Order::Answer(Answer::Retry { note: std::mem::take(note) })));
    }
}

/// A step that is under way is an agent's own, so each of these holds our tools and the steps after it.
fn pause(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run) {
    let change = |change| Command::ChangeTools(run.id().into(), change);
    if job.control.pause.is_some() {
        return frame.button(ui, Button::new("Do not pause"), change(Change::Resume));
    }
    menu(ui, "Pause", "Pause", |ui| {
        for (pause, words) in
            [(Pause::AfterOperation, "After this step"), (Pause::BeforeEdit, "Before the next edit")]
        {
            if menu_item(ui, words, None, false) {
                frame.send(change(Change::Pause(pause)));
            }
        }
    });
}

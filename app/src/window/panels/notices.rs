//! What is wrong with the folder on screen, each with its remedy.

use eframe::egui::{ScrollArea, Ui};
use perseverance_core::{
    model::{Map, Tracker},
    tracker::{Failure, FailureKind, Refusal},
};

use super::Frame;
use crate::window::{
    commands::{Action, Command},
    view::Page,
    widgets::{Button, Mark, notice},
};

pub fn show(ui: &mut Ui, frame: &mut Frame, map: Option<&Map>) {
    let height = if map.is_some() { ui.ctx().content_rect().height() * 0.4 } else { f32::INFINITY };
    ScrollArea::vertical().id_salt("notices").max_height(height).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        cards(ui, frame, map);
    });
}

fn card(ui: &mut Ui, mark: Mark, message: &str, hint: Option<&str>, buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(8.0);
    notice(ui, mark, message, hint, buttons);
}

fn cards(ui: &mut Ui, frame: &mut Frame, map: Option<&Map>) {
    let Some(open) = &frame.scene.open else { return };
    if open.snapshot.missing {
        let message = format!("{} is not there any more.", open.path.display());
        card(
            ui,
            Mark::Unknown,
            &message,
            Some("It may have been moved, or be on a drive that is not connected."),
            |ui| {
                frame.button(ui, Button::primary("Locate…"), Command::Locate(open.path.clone()));
                frame.button(ui, Button::new("Forget"), Command::Forget(open.path.clone()));
            },
        );
        return;
    }
    if let Some(refusal) = open.snapshot.refusal() {
        refused(ui, frame, refusal);
    }
    // Someone who keeps maps in Markdown may never sign in to GitHub. The footer tells them instead.
    let only_markdown =
        map.is_some() && open.snapshot.summaries.iter().all(|map| map.tracker == Tracker::Markdown);
    for failure in
        open.snapshot.failures.iter().filter(|it| it.tracker == Tracker::Markdown || !only_markdown)
    {
        failed(ui, frame, failure, map);
    }
    if open.agents.as_ref().is_some_and(Vec::is_empty) {
        let hint = "Install Claude Code, Codex, Pi or opencode so that your own terminal finds it, or give its path in Settings.";
        card(ui, Mark::Unknown, "No agent was found in this folder.", Some(hint), |ui| {
            frame.button(ui, Button::new("Ask again"), Command::AskAgain);
            frame.button(ui, Button::new("Diagnostics"), Command::ShowPage(Page::Diagnostics));
        });
    }
}

fn refused(ui: &mut Ui, frame: &mut Frame, refusal: &Refusal) {
    let mark = if refusal.needs_an_answer() { Mark::NeedsYou } else { Mark::OutOfScope };
    card(ui, mark, &refusal.message(), Some(&refusal.hint()), |ui| match refusal {
        Refusal::SeveralRemotes(remotes) => {
            for remote in remotes {
                let name = format!("{} ({})", remote.repository, remote.name);
                frame.button(ui, Button::new(&name), Command::ChooseRemote(remote.repository.clone()));
            }
        }
        Refusal::UnconfirmedHost(repository) => {
            let name = format!("Use my token on {}", repository.host);
            frame.button(ui, Button::new(&name), Command::ConfirmHost(repository.host.clone()));
        }
        Refusal::GitFailed(_) => _ = frame.action(ui, Button::new("Retry"), Action::Refresh),
        Refusal::NotARepository | Refusal::NoGitHubRemote { .. } => {}
    });
}

fn failed(ui: &mut Ui, frame: &mut Frame, failure: &Failure, map: Option<&Map>) {
    let stale = failure.tracker == Tracker::GitHub && map.is_some_and(|map| map.tracker == Tracker::GitHub);
    let message = format!("{}{}", failure.message, if stale { " This is the last good read." } else { "" });
    card(ui, Mark::Unknown, &message, failure.hint.as_deref(), |ui| {
        // Asking again sooner would only lengthen a rate limit.
        if failure.kind != FailureKind::RateLimited {
            frame.action(ui, Button::new("Retry"), Action::Refresh);
        }
    });
}

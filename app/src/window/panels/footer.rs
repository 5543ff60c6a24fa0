//! Where the map stands, what has changed, and how fresh the read is.

use eframe::egui::{Frame as Margins, Margin, Ui};
use perseverance_core::{
    model::Tracker,
    tracker::{Late, NextRead, Snapshot},
};

use super::{Frame, changes};
use crate::{
    demo::Scenario,
    window::{
        commands::{Action, Command},
        scene::Scene,
        theme::{Face, Theme},
        widgets::{Button, Line, ago, count, menu_item, popup, span, spread},
    },
};

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let map = scene.map(frame.view.map.as_ref());
    let snapshot = scene.open.as_ref().map(|open| &open.snapshot).filter(|snapshot| !snapshot.missing);
    let small = |ui: &mut Ui, text: &str, colour| _ = Line::new(text, Face::Small, colour).show(ui, 1);
    let (mut right, mut left) = (Vec::new(), Vec::new());
    Margins::new().inner_margin(Margin { left: 16, right: 10, top: 1, bottom: 0 }).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 12.0;
        let view = &*frame.view;
        let at_the_right = |ui: &mut Ui| {
            if let Some(snapshot) = snapshot {
                let (words, late) = freshness(ui, scene, snapshot, map.map(|map| map.tracker));
                let button = Button::quiet(&words).colour(if late { theme.attention } else { theme.muted });
                right.extend(
                    button.named(&format!("{words}. Refresh")).clicked(ui).then_some(Command::Refresh),
                );
                if let Some(repository) =
                    snapshot.binding.repository().filter(|_| ui.available_width() > 620.0)
                {
                    let clicked = Button::quiet(&repository.to_string()).clicked(ui);
                    right.extend(clicked.then(|| Command::Follow(repository.url(), None)));
                }
            }
            if let Some(chosen) = scene.demo {
                let words = if chosen == Scenario::Sample {
                    "Demo: nothing is kept".into()
                } else {
                    format!("Demo: {}", chosen.name())
                };
                let button = Button::quiet(&format!("{words} · Scenarios")).colour(theme.attention).show(ui);
                popup(&button, "Scenarios", |ui| {
                    let picked = Scenario::ALL
                        .iter()
                        .filter(|&&each| menu_item(ui, each.name(), None, each == chosen));
                    right.extend(picked.copied().map(Command::Stage));
                });
            }
            if view.widened && Button::quiet("Show both sides").colour(theme.accent).clicked(ui) {
                right.push(Command::Widen);
            }
        };
        let at_the_left = |ui: &mut Ui| {
            if let Some(refusal) = &view.refusal {
                return small(ui, refusal, theme.attention);
            }
            let Some(open) = &scene.open else { return };
            if open.snapshot.missing {
                return small(ui, "Folder missing", theme.attention);
            }
            let Some(map) = map else { return };
            let (resolved, all) = map.progress();
            small(ui, &format!("{} · {resolved} of {all} resolved", map.phase.name()), theme.muted);
            let (new, while_away) = changes::unseen(open, view);
            let words = match (new, while_away) {
                (0, _) => "Changes".to_owned(),
                (_, true) => format!("{} while you were away", count(new, "change")),
                (_, false) => count(new, "new change"),
            };
            let button = Button::quiet(&words).colour(if new > 0 { theme.accent } else { theme.muted });
            left.extend(button.clicked(ui).then_some(Command::Act(Action::Changes)));
            let findings =
                map.findings.len() + map.stale_claims(scene.now, &|ticket| scene.holds(ticket)).len();
            if findings > 0 && Button::quiet(&count(findings, "finding")).colour(theme.attention).clicked(ui)
            {
                left.push(Command::Select(crate::window::view::Item::Map));
            }
        };
        spread(ui, at_the_right, at_the_left);
    });
    frame.commands.extend(right.into_iter().chain(left));
}

/// The age of the read and the time of the next, and whether that is cause for concern.
fn freshness(ui: &Ui, scene: &Scene, snapshot: &Snapshot, tracker: Option<Tracker>) -> (String, bool) {
    if tracker == Some(Tracker::Markdown) || (tracker.is_none() && snapshot.binding.repository().is_none()) {
        let unread = snapshot.failures.iter().any(|failure| failure.tracker == Tracker::GitHub);
        let words =
            if unread { "Watching files · GitHub not read, see Diagnostics" } else { "Watching files" };
        return (words.into(), false);
    }
    // Counting seconds in a window that nobody is looking at would only keep it drawing.
    let by_the_second = ui.input(|input| input.focused);
    let age = match snapshot.read_at {
        None => "Not read yet".to_owned(),
        Some(then) if by_the_second => format!("Read {} ago", span(ui, then, scene.now)),
        Some(then) => format!("Read {}", ago(ui, then, scene.now)),
    };
    let (next, late) = match snapshot.next_read {
        NextRead::Never => return (age, snapshot.from_cache),
        NextRead::Now => ("reading…".to_owned(), snapshot.from_cache),
        NextRead::WhenPoked => ("stopped until you Retry".to_owned(), true),
        NextRead::At { time, late } => {
            let soon = time.duration_since(scene.now).as_secs() < 60;
            let when =
                if soon && !by_the_second { "under a minute".to_owned() } else { span(ui, scene.now, time) };
            let why = match late {
                None => "",
                Some(Late::Budget) => ", to leave the agents their API budget",
                Some(Late::BackOff) => ", after a failure",
                Some(Late::RateLimited) => ", as GitHub asked",
            };
            (format!("next in {when}{why}"), late.is_some())
        }
    };
    (format!("{age} · {next}"), late)
}

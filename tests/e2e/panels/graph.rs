use std::sync::Arc;

use eframe::egui::{Event, Key, Rect, Theme, Ui};
use egui_kittest::{
    Harness, SnapshotResults,
    kittest::{NodeT, Queryable},
};
use perseverance::window::{
    commands::{Action, Command},
    graph::{Graph, Shown},
    standing::Standing,
    theme,
    view::MapForm,
};
use perseverance_core::{
    model::{Map, State, Ticket},
    tracker::markdown,
};

use super::sent;
use crate::support::{Sandbox, stage::Stage, wait_for};

fn show(mut stage: Stage, selected: &str) -> Harness<'static, Stage> {
    stage.view.layout.form = MapForm::Graph;
    stage.view.selection = Some(stage.item(selected));
    let mut harness = stage.show(Theme::Light, [1440.0, 880.0]);
    wait_for("the layout", || {
        harness.step();
        harness.query_by_label("Fit the whole graph").is_some()
    });
    harness
}

/// A map whose tickets are numbered from 1, with these blockers.
fn staged(blockers: impl IntoIterator<Item = String>) -> Stage {
    let sandbox = Sandbox::new();
    sandbox.write(".scratch/a/map.md", "# Offline sync");
    for (number, blockers) in (1..).zip(blockers) {
        let text = format!("# Question {number}\nType: task\nStatus: open\nBlocked by: {blockers}");
        sandbox.write(&format!(".scratch/a/issues/{number}-a.md"), text);
    }
    let mut stage = Stage::empty();
    stage.open(markdown::read(&sandbox.project).maps);
    stage
}

fn hundred() -> Stage {
    staged((1..=100_usize).map(|number| format!("{}, {}", number / 2, number.saturating_sub(9))))
}

/// The cards in sight, by what they are called up to their state.
fn cards(harness: &Harness<Stage>) -> Vec<(String, Rect)> {
    let named = harness
        .query_all_by_label_contains(", #")
        .map(|card| (card.accesskit_node().label().unwrap(), card.rect()));
    named.map(|(name, rect)| (name.split(" · ").next().unwrap().to_owned(), rect)).collect()
}

#[test]
fn a_click_and_the_arrows_select_and_enter_acts() {
    let mut harness = show(Stage::sample(), "3");
    harness.get_by_label("Migrate existing notebooks, #10 · Blocked").click();
    assert_eq!(sent(&mut harness), [Command::Select(harness.state().item("10"))]);
    harness.key_press(Key::ArrowDown);
    assert_eq!(sent(&mut harness), [Command::Select(harness.state().item("4"))]);
    harness.state_mut().view.selection = Some(harness.state().item("10"));
    harness.key_press(Key::ArrowDown);
    harness.key_press(Key::Enter);
    assert_eq!(sent(&mut harness), [Command::Act(Action::Main)]);
}

#[test]
fn cards_keep_their_places_when_only_states_change() {
    let mut harness = show(hundred(), "40");
    let before = cards(&harness);
    assert!(before.len() > 10, "{before:?}");
    let stage = harness.state_mut();
    let mut map = Map::clone(&stage.map());
    map.tickets.iter_mut().take(60).for_each(|ticket| ticket.state = State::Resolved);
    stage.open(vec![Arc::new(map)]);
    stage.view.selection = Some(stage.item("40"));
    harness.run_steps(3);
    harness.get_by_label("Question 40, #40 · Resolved");
    assert_eq!(cards(&harness), before);
}

#[test]
fn a_large_map_opens_on_the_selection_and_fits_on_request() {
    let mut harness = show(hundred(), "100");
    let width = |harness: &Harness<Stage>| harness.get_by_label_contains("Question 100, ").rect().width();
    let opening = width(&harness);
    assert!(opening > 130.0 && cards(&harness).len() < 100);
    harness.event(Event::Text("+".into()));
    harness.run_steps(2);
    assert!(width(&harness) > opening);
    harness.get_by_label("Fit the whole graph").click();
    harness.run_steps(3);
    let cards = cards(&harness);
    assert_eq!(cards.len(), 100);
    for (at, (name, rect)) in cards.iter().enumerate() {
        assert!(
            rect.bottom() < 880.0 && cards[..at].iter().all(|(_, other)| !other.intersects(*rect)),
            "{name}"
        );
    }
}

#[test]
fn a_new_ticket_gets_a_card() {
    let mut harness = show(hundred(), "1");
    let grown = staged((0..=100).map(|before| before.to_string())).map();
    harness.state_mut().open(vec![grown]);
    wait_for("the new card", || {
        harness.event(Event::Text("0".into()));
        harness.run_steps(2);
        harness.query_by_label_contains("Question 101, ").is_some()
    });
}

/// The Graph with none of the window around it.
fn alone(stage: &Stage, selected: &str, look: Theme, size: [f32; 2]) -> Harness<'static> {
    let (map, selected, mut graph) = (stage.map(), stage.ticket(selected).source, Graph::default());
    let draw = move |ui: &mut Ui| {
        ui.painter().rect_filled(ui.ctx().content_rect(), 0, theme::Theme::of(ui.ctx()).surface);
        let standing = |ticket: &Ticket| Standing::new(ticket.state.into(), ticket.state.name());
        let shown = Shown {
            folder: None,
            map: &map,
            selected: Some(&selected),
            next: None,
            standing: &standing,
            has_keys: true,
        };
        graph.show(ui, &shown, &mut false);
    };
    Harness::builder().with_size(size).with_theme(look).with_context_setup(theme::install).build_ui(draw)
}

#[test]
fn the_graph_looks_as_recorded_and_names_a_cycle() {
    let mut results = SnapshotResults::new();
    results.add(alone(&Stage::sample(), "9", Theme::Light, [740.0, 690.0]).try_snapshot("graph-sample"));
    let tangled = staged(["", "1, 4", "2", "3", "1", "6"].map(String::from));
    let mut cycle = alone(&tangled, "5", Theme::Dark, [740.0, 560.0]);
    assert_eq!(cycle.query_all_by_label_contains("Blocked · cycle").count(), 4);
    results.add(cycle.try_snapshot("graph-cycle"));
}

use std::sync::Arc;

use eframe::egui::{Key, Role, Theme};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use perseverance::{
    demo::Scenario,
    window::{
        commands::{Action, Command, verbs},
        scene::Listed,
        view::{Dialog, Item, Page, Tab},
    },
};
use perseverance_core::{
    agent::{Agent, prompt::Verb},
    model::{Map, State, Ticket, ledger},
    session::{self, Record, Session},
    tracker::LedgerEntry,
};

use super::sent;
use crate::support::stage::Stage;

fn show(stage: Stage) -> Harness<'static, Stage> {
    stage.show(Theme::Dark, [1440.0, 880.0])
}

fn launched(command: &Command) -> &Record {
    match command {
        Command::Launch(record) | Command::MoveOn(_, record) => record,
        other => panic!("{other:?} launches nothing"),
    }
}

/// The sample project with one ticket changed, and selected.
fn with_ticket(id: &str, change: impl FnOnce(&mut Ticket)) -> Stage {
    let mut stage = Stage::sample();
    let mut map = Map::clone(&stage.map());
    change(map.tickets.iter_mut().find(|ticket| ticket.id.0 == id).unwrap());
    stage.open(vec![Arc::new(map)]);
    stage.view.selection = Some(stage.item(id));
    stage
}

#[test]
fn arrows_move_the_selection_and_do_not_wrap() {
    let mut harness = show(Stage::sample());
    for (key, ticket) in [(Key::ArrowDown, "5"), (Key::ArrowUp, "4")] {
        harness.key_press(key);
        assert_eq!(sent(&mut harness), [Command::Select(harness.state().item(ticket))]);
    }
    harness.key_press(Key::Enter);
    assert_eq!(sent(&mut harness), [Command::Act(Action::Main)]);
}

#[test]
fn the_arrows_pass_a_line_that_is_written_twice() {
    let mut stage = Stage::sample();
    let mut map = Map::clone(&stage.map());
    map.fog = Some(["Twice", "Twice", "Once"].map(String::from).into());
    stage.open(vec![Arc::new(map)]);
    stage.view.selection = Some(Item::Fog("Twice".into()));
    let mut harness = show(stage);
    harness.key_press(Key::ArrowDown);
    assert_eq!(sent(&mut harness), [Command::Select(Item::Fog("Once".into()))]);
}

#[test]
fn a_change_is_new_even_if_the_clock_was_set_back() {
    let mut stage = Stage::sample();
    let (before, now) = (stage.map(), stage.scene.now);
    let changes = ledger::changes(&before, &with_ticket("8", |ticket| ticket.state = State::Claimed).map());
    let record = |stage: &mut Stage, at| {
        let entry = LedgerEntry { at, map: before.id.clone(), while_away: false, changes: changes.clone() };
        Arc::make_mut(&mut stage.scene.open.as_mut().unwrap().snapshot).ledger.insert(0, Arc::new(entry));
    };
    record(&mut stage, now);
    (stage.view.page, stage.view.tab) = (Some(Page::Changes), Tab::Page);
    let mut harness = show(stage);
    harness.state_mut().view.tab = Tab::Ticket;
    record(harness.state_mut(), now - jiff::SignedDuration::from_hours(1));
    harness.run_steps(2);
    harness.get_by_label("1 new change");
}

#[test]
fn in_a_crowd_of_tabs_each_is_in_sight_and_the_one_on_screen_can_be_read() {
    let mut stage = Stage::sample();
    let sessions: Vec<_> = (1..=10).map(|ticket| stage.running(&ticket.to_string(), "working", "")).collect();
    stage.view.tab = Tab::Session(sessions[3]);
    let harness = show(stage);
    let tabs: Vec<_> = harness.get_all_by_role(Role::Tab).map(|tab| tab.rect()).collect();
    assert_eq!(tabs.len(), 11);
    assert!(tabs[0].left() > 600.0 && tabs[10].right() <= 1440.0 && tabs[4].width() > 180.0, "{tabs:?}");
}

#[test]
fn folders_of_one_name_are_told_apart() {
    let mut stage = Stage::sample();
    stage.scene.folders.push(Listed { path: "/work/clients/fieldnotes".into(), ..Listed::default() });
    let harness = show(stage);
    harness.get_by_label("fieldnotes, in example");
    harness.get_by_label("fieldnotes, in clients");
}

#[test]
fn a_table_with_more_columns_than_fit_is_drawn() {
    let body = ["|a".repeat(200), "|-".repeat(200), "|b".repeat(200)].join("|\n");
    let harness = show(with_ticket("4", |ticket| ticket.body = body.into()));
    assert!(harness.query_all_by_label("a").count() > 10);
}

#[test]
fn any_press_can_choose_another_agent() {
    let mut harness = show(Stage::sample());
    harness.get_by_label("Agent for the next press").click();
    harness.run_steps(3);
    harness.get_by_label("Codex").click();
    harness.run_steps(3);
    harness.get_by_label("Start").click();
    let commands = sent(&mut harness);
    let record = launched(&commands[0]);
    assert_eq!(
        (record.verb, &record.agent, record.title().as_str()),
        (Verb::Start, &Some(Agent::Codex), "Who wins an edit conflict?")
    );
}

#[test]
fn a_blocked_ticket_says_why_it_cannot_start() {
    let harness = show(with_ticket("9", |_| {}));
    assert!(harness.get_by_label("Start").accesskit_node().is_disabled());
    harness.get_by_label("Can start once its 2 blockers are resolved.");
}

#[test]
fn an_unreadable_ticket_shows_its_cause_and_is_never_work() {
    let stage = with_ticket("4", |ticket| {
        (ticket.state, ticket.reason) = (State::Unknown, Some("The status is “maybe”.".into()))
    });
    assert_eq!(Action::Main.offer(&stage.scene, &stage.view), Ok(Command::Show(Tab::Ticket)));
    let harness = show(stage);
    harness.get_by_label("The status is “maybe”.");
    harness.get_by_label_contains("Background sync limits on phones, Next");
}

#[test]
fn a_claim_that_is_not_yours_asks_first() {
    let mut stage =
        with_ticket("4", |ticket| (ticket.state, ticket.assignees) = (State::Claimed, vec!["@Other".into()]));
    let Ok(Command::Ask(Dialog::Confirm(question))) = Action::Main.offer(&stage.scene, &stage.view) else {
        panic!("it did not ask")
    };
    assert_eq!(launched(&question.then).verb, Verb::Resume);
    stage.scene.open.as_mut().unwrap().names = vec!["other".into()];
    assert_eq!(
        Action::Main.offer(&stage.scene, &stage.view).map(|command| launched(&command).verb),
        Ok(Verb::Resume)
    );
}

#[test]
fn a_map_opens_on_what_was_interrupted() {
    let mut stage = Stage::sample();
    let id = stage.session("8", session::Stage::Interrupted);
    stage.view.selection = verbs::first_selection(&stage.scene, &stage.map());
    assert_eq!(stage.view.selection, Some(stage.item("8")));
    assert_eq!(launched(&Action::Main.offer(&stage.scene, &stage.view).unwrap()).id, id);
}

#[test]
fn an_interrupted_spec_is_resumed_and_not_begun_again() {
    let mut stage = Stage::sample();
    let mut map = Map::clone(&stage.map());
    map.phase = perseverance_core::model::Phase::SpecReady;
    stage.open(vec![Arc::new(map)]);
    let record = Arc::new(Record::new(stage.scene.folder().unwrap(), Verb::Compose).on(&stage.map(), None));
    let interrupted = Session { record: record.clone(), stage: session::Stage::Interrupted, unsaved: None };
    stage.scene.roster.sessions.push(interrupted);
    assert_eq!(launched(&Action::Compose.offer(&stage.scene, &stage.view).unwrap()).id, record.id);
}

#[test]
fn moving_on_closes_a_finished_session_but_never_one_that_is_mid_turn() {
    for (state, closes) in [("done", true), ("working", false)] {
        let mut stage = Stage::sample();
        stage.view.tab = Tab::Session(stage.running("3", state, ""));
        let command = Action::NextStep.offer(&stage.scene, &stage.view).unwrap();
        assert_eq!(launched(&command).title(), "Who wins an edit conflict?");
        assert_eq!(matches!(command, Command::MoveOn(..)), closes);
    }
}

#[test]
fn compose_waits_for_the_tickets_and_asks_about_fog() {
    let mut stage = Stage::sample();
    assert_eq!(
        Action::Compose.offer(&stage.scene, &stage.view),
        Err("Comes once every ticket is resolved.".into())
    );
    let mut map = Map::clone(&stage.map());
    map.phase = perseverance_core::model::Phase::Foggy;
    stage.open(vec![Arc::new(map)]);
    assert!(matches!(Action::Compose.offer(&stage.scene, &stage.view), Ok(Command::Ask(Dialog::Confirm(_)))));
    stage.view.selection = Some(Item::Map);
    assert_eq!(launched(&Action::Main.offer(&stage.scene, &stage.view).unwrap()).verb, Verb::Survey);
}

#[test]
fn the_session_that_needs_you_comes_first_and_moves_nothing() {
    let mut stage = Stage::sample();
    stage.running("5", "working", "");
    let asking = stage.running("6", "blocked", "");
    assert_eq!(Action::NextUrgent.offer(&stage.scene, &stage.view), Ok(Command::Show(Tab::Session(asking))));
    let mut harness = show(stage);
    let top = |label| harness.get_by_label_contains(label).rect().top();
    assert!(top("Needs you · fieldnotes") < top("Working · fieldnotes"));
    assert_eq!(sent(&mut harness), []);
}

#[test]
fn each_trouble_has_its_remedy_in_place() {
    let remedies = [
        (Scenario::MissingFolder, "Forget", "Forget("),
        (Scenario::SeveralRemotes, "example/fieldnotes (upstream)", "ChooseRemote("),
        (Scenario::AuthFailed, "Retry", "Refresh"),
        (Scenario::BareLaunch, "Ask again", "AskAgain"),
    ];
    for (scenario, button, command) in remedies {
        let mut harness = show(Stage::scenario(scenario));
        harness.get_by_label(button).click();
        assert!(format!("{:?}", sent(&mut harness)[0]).starts_with(command), "{scenario:?}");
    }
}

#[test]
fn a_custom_agent_is_checked_before_it_is_saved() {
    let mut stage = Stage::empty();
    (stage.view.page, stage.view.tab) = (Some(Page::Settings), Tab::Page);
    let mut harness = show(stage);
    let add = |harness: &mut Harness<Stage>, field: &str, text: &str| {
        harness.get_by_label(field).focus();
        harness.run_steps(2);
        harness.get_by_label(field).type_text(text);
        harness.run_steps(2);
        harness.get_by_label("Add agent").click();
        sent(harness)
    };
    assert_eq!(add(&mut harness, "Custom agent's name", "Aide"), []);
    harness.get_by_label_contains("The command needs a program");
    let commands = add(&mut harness, "Custom agent's start command", "'/my tools/aide' {prompt}");
    let [Command::Configure(settings)] = commands.as_slice() else { panic!("{commands:?}") };
    assert_eq!(settings.agents.custom[0].start, ["/my tools/aide", "{prompt}"]);
}

#[test]
fn a_link_in_a_ticket_is_followed_by_key_and_from_each_row_that_it_wraps_to() {
    const ADDRESS: &str = "https://example.com/a";
    let mut stage = Stage::sample();
    let mut map = Map::clone(&stage.map());
    let body = format!("See [{}]({ADDRESS}) first.", "many words ".repeat(16));
    map.tickets.iter_mut().for_each(|ticket| ticket.body = body.as_str().into());
    stage.open(vec![Arc::new(map)]);
    let mut harness = show(stage);
    let followed = |harness: &mut Harness<Stage>| matches!(&sent(harness)[..], [Command::Follow(link, _)] if link == ADDRESS);

    harness.get_all_by_role_and_label(Role::Link, ADDRESS).nth(1).unwrap().click();
    assert!(followed(&mut harness));
    let reached = (0..60).any(|_| {
        harness.key_press(Key::Tab);
        harness.run_steps(2);
        harness.query_all_by_role(Role::Link).any(|link| link.is_focused())
    });
    harness.key_press(Key::Enter);
    assert!(reached && followed(&mut harness));
}

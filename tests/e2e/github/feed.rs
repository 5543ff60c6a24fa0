//! The feed over time: the cache, the ledger, the budget, comments and the clock.

use std::{fs, time::Duration};

use perseverance_core::{
    Wake,
    env::{Environment, Harvests},
    model::{Phase, State, Tracker},
    tracker::{Attention, Comments, Feed, Late, NextRead, Poke, Snapshot},
};

use super::{Project, id, until};
use crate::support::{
    github::{Fault, LOGIN, TOKEN},
    wait_for,
};

const MAP: &str = "# Local\n\n## Destination\nHere.\n";
const TICKET: &str = ".scratch/local/issues/01-store.md";

fn ticket(status: &str) -> String {
    format!("# Which store?\nType: task\nStatus: {status}\n")
}

/// The newest entry: whether it is from while we were away, and its changes.
fn newest(snapshot: &Snapshot, tracker: Tracker) -> Option<(bool, String)> {
    let entry = snapshot
        .ledger
        .iter()
        .find(|entry| snapshot.map(&entry.map).is_some_and(|map| map.tracker == tracker))?;
    Some((entry.while_away, entry.changes.iter().map(|change| format!("{:?} ", change.kind)).collect()))
}

#[test]
fn cached_and_markdown_maps_wait_for_neither_the_environment_nor_the_network() {
    let project = Project::new();
    let map = project.github.world().chain("On GitHub", 2);
    let read_at = project.cached(map).snapshot().read_at;
    project.sandbox.write(".scratch/local/map.md", MAP);
    project.pass(7200);
    let painted = |feed: Feed| {
        let snapshot = until(&feed, "the first paint", |snapshot| snapshot.loaded);
        assert_eq!(snapshot.maps.iter().map(|map| &map.title).collect::<Vec<_>>(), ["Local", "On GitHub"]);
        assert_eq!((snapshot.read_at, snapshot.from_cache, snapshot.settled()), (read_at, true, false));
    };
    project.github.world().fault = Some(Fault::Stalls);
    painted(project.feed());

    // Binding comes after the harvest, and this git waits for a line that never comes.
    let (tools, gate) = (project.sandbox.root.join("tools"), project.sandbox.root.join("gate"));
    fs::create_dir(&tools).unwrap();
    fs::write(
        tools.join("git"),
        format!("#!/bin/sh\nwhile [ -e '{}' ]; do sleep 0.1; done\n", gate.display()),
    )
    .unwrap();
    fs::set_permissions(tools.join("git"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    fs::write(&gate, "").unwrap();
    let path = std::env::join_paths([&tools, &project.sandbox.bin]).unwrap();
    let slow = Harvests::fixed(Environment::new(perseverance_core::Platform::HERE, [("PATH", path)]));
    painted(Feed::open_with(
        project.sandbox.project.clone(),
        project.store(),
        slow,
        Wake::nobody(),
        project.link(),
    ));
}

#[test]
fn the_ledger_tells_what_happened_while_you_were_away_and_since() {
    let project = Project::new();
    let map = project.github.world().chain("On GitHub", 2);
    project.sandbox.write(".scratch/local/map.md", MAP);
    project.sandbox.write(TICKET, ticket("open"));
    let first = project.cached(map);
    wait_for("both to be cached", || {
        project.store().map_summaries().unwrap()[&project.sandbox.project].len() == 2
    });
    assert_eq!(first.snapshot().ledger, []);
    drop(first);

    project.github.world().close(2);
    project.sandbox.write(TICKET, ticket("claimed"));
    let feed = project.watching(map);
    let away = until(&feed, "the comparison with the cache", |snapshot| snapshot.ledger.len() == 2);
    assert!(
        matches!(newest(&away, Tracker::GitHub), Some((true, kinds)) if kinds.contains("Resolved") && kinds.contains("Unblocked"))
    );
    assert!(matches!(newest(&away, Tracker::Markdown), Some((true, kinds)) if kinds.contains("Claimed")));

    project.github.world().edit(3).assignees.push("someone".into());
    assert!(
        matches!(newest(&project.next_read(&feed), Tracker::GitHub), Some((false, kinds)) if kinds.contains("Claimed"))
    );
    project.sandbox.write(TICKET, ticket("resolved"));
    until(
        &feed,
        "the saved file",
        |snapshot| matches!(newest(snapshot, Tracker::Markdown), Some((false, kinds)) if kinds.contains("Resolved")),
    );
    wait_for("the launcher's summaries", || {
        project.store().map_summaries().unwrap()[&project.sandbox.project] == feed.snapshot().summaries
    });
    let summaries: Vec<_> =
        feed.snapshot().summaries.iter().map(|map| (map.tracker, map.phase, map.open)).collect();
    assert_eq!(
        summaries,
        [(Tracker::Markdown, Phase::SpecReady, 0), (Tracker::GitHub, Phase::Wayfinding, 1)]
    );
}

#[test]
fn the_cache_is_written_only_when_a_read_differs_and_holds_no_token() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 2);
    let feed = project.cached(map);
    let saved =
        || project.store().cached_reads(&project.sandbox.project, Tracker::GitHub).unwrap()[0].read_at;
    let first = saved();
    (0..3).for_each(|_| drop(project.next_read(&feed)));
    assert_eq!(saved(), first);
    project.github.world().close(2);
    project.next_read(&feed);
    wait_for("the change to be cached", || saved() == project.now());

    let files =
        fs::read_dir(&project.sandbox.data).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
    assert!(stored.contains("Question 1") && !stored.contains(TOKEN));
}

#[test]
fn after_sleep_a_read_comes_at_once_and_a_clock_set_back_delays_none() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 2);
    let feed = project.watching(map);
    project.github.world().spent();
    project.github.world().close(2);
    project.pass(9 * 3600);
    let awake = until(&feed, "the read after sleep", |snapshot| snapshot.read_at == Some(project.now()));
    assert_eq!((awake.maps[0].progress().0, project.wait(&awake)), (1, Some(10)));
    assert_eq!(project.github.world().spent(), (1, 1), "missed reads are not made up for");

    project.pass(-30 * 3600);
    until(&feed, "the plan to follow the clock", |snapshot| project.wait(snapshot) == Some(10));
    project.github.world().close(3);
    assert_eq!(project.next_read(&feed).maps[0].progress().0, 2);
}

#[test]
fn polling_stops_at_the_reserve_and_a_start_does_not() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    project.github.world().remaining = Some(1402);
    let feed = project.watching(map);
    assert_eq!(
        (feed.snapshot().budget.unwrap().remaining, feed.snapshot().login.as_deref()),
        (1400, Some(LOGIN))
    );

    // Agents spend the rest between two of our reads.
    project.github.world().remaining = Some(990);
    project.github.world().spent();
    let held = project.next_read(&feed);
    assert!(
        matches!(held.next_read, NextRead::At { late: Some(Late::Budget), .. })
            && project.wait(&held) > Some(3000)
    );
    assert_eq!(project.github.world().spent(), (1, 0), "the budget is looked up, which is free");

    feed.poke(Poke::Refresh);
    project.github.world().edit(2).assignees.push("someone".into());
    assert_eq!(feed.fresh(&id(map), project.deadline).unwrap().tickets[0].state, State::Claimed);
    assert_eq!(project.github.world().spent(), (1, 1));
}

#[test]
fn the_read_before_a_start_gives_up_rather_than_answer_from_memory() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    let feed = project.watching(map);
    project.github.world().fault = Some(Fault::Stalls);
    let error = feed.fresh(&id(map), Duration::from_millis(200)).unwrap_err();
    assert_eq!(error.message, "GitHub did not answer within 200ms.");
}

#[test]
fn the_read_before_a_start_waits_for_no_poll_and_asks_for_no_other_map() {
    let project = Project::new();
    let [map, other] = ["Map", "Other"].map(|title| project.github.world().chain(title, 1));
    let feed = project.watching(map);
    project.github.world().spent();
    project.github.world().fault = Some(Fault::Stalls);
    project.pass(10);
    wait_for("a poll to be under way", || project.github.world().spent().0 > 0);

    project.github.world().fault = None;
    project.github.world().close(other + 1);
    project.github.world().edit(map + 1).assignees.push("someone".into());
    assert_eq!(feed.fresh(&id(map), project.deadline / 3).unwrap().tickets[0].state, State::Claimed);
    assert_eq!(project.github.world().spent(), (1, 1));
}

#[test]
fn a_start_shows_what_it_read_ends_a_back_off_and_heeds_a_rate_limit() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    let feed = project.watching(map);
    project.github.world().fault = Some(Fault::HangsUp);
    project.next_read(&feed);
    project.github.world().fault = None;
    project.github.world().close(map + 1);
    feed.fresh(&id(map), project.deadline).unwrap();
    until(&feed, "the closed ticket", |snapshot| {
        snapshot.maps[0].progress().0 == 1 && snapshot.ledger.len() == 1 && project.is_poked(snapshot)
    });

    project.github.world().fault = Some(Fault::status(403, "").header("Retry-After", 45));
    feed.fresh(&id(map), project.deadline).unwrap_err();
    until(&feed, "polling to be put off", |snapshot| project.wait(snapshot) == Some(45));
}

#[test]
fn maps_off_screen_follow_the_list_and_a_closed_one_is_read_when_shown() {
    let project = Project::new();
    let [shown, aside, closed] =
        ["Shown", "Aside", "Closed"].map(|title| project.github.world().chain(title, 2));
    project.github.world().close(closed);
    let feed = project.watching(shown);
    assert_eq!((feed.snapshot().summaries.len(), feed.snapshot().maps.len()), (3, 2));

    project.github.world().close(aside + 1);
    let charted = project.github.world().chain("Charted", 1);
    (0..9).for_each(|_| _ = project.github.world().ticket(shown, "More", "task"));
    let snapshot = project.next_read(&feed);
    let progress = [shown, aside, charted].map(|map| snapshot.map(&id(map)).unwrap().progress());
    assert_eq!(progress, [(0, 11), (1, 2), (0, 1)]);

    feed.attend(Attention { on_screen: Some(id(closed)), ..Attention::default() });
    until(&feed, "the closed map", |snapshot| {
        snapshot.map(&id(closed)).is_some_and(|map| map.phase == Phase::Done)
    });
}

#[test]
fn comments_are_read_on_demand_in_pages_and_follow_their_ticket() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    project.github.world().edit(2).comments = (0..130).map(|nth| format!("Comment {nth}")).collect();
    let feed = project.watching(map);
    assert!(project.github.world().seen.iter().all(|request| !request.body.contains("comments")));
    let source = feed.snapshot().maps[0].tickets[0].source.clone();
    let last = |body: &str| {
        until(
            &feed,
            body,
            |snapshot| matches!(snapshot.comments.get(&source), Some(Comments::Read(read)) if &*read[read.len() - 1].body == body),
        )
    };
    feed.want_comments(&source);
    last("Comment 129");
    project.github.world().spent();
    feed.want_comments(&source);
    project.next_read(&feed);
    project.next_read(&feed);
    assert_eq!(project.github.world().spent(), (2, 2));
    project.github.world().edit(2).comments.push("The answer".into());
    project.next_read(&feed);
    last("The answer");
}

#[test]
fn a_folder_that_goes_missing_keeps_its_maps_and_comes_back() {
    let project = Project::new();
    let map = project.github.world().chain("On GitHub", 1);
    project.sandbox.write(".scratch/local/map.md", MAP);
    let feed = project.cached(map);
    let away = project.sandbox.root.join("away");
    fs::rename(&project.sandbox.project, &away).unwrap();
    feed.poke(Poke::Refresh);
    until(&feed, "the folder to be missed", |snapshot| snapshot.missing && project.is_poked(snapshot));
    assert_eq!(project.next_read(&feed).maps.len(), 2);
    fs::rename(&away, &project.sandbox.project).unwrap();
    feed.poke(Poke::Refresh);
    let back = until(&feed, "the folder", |snapshot| !snapshot.missing);
    assert_eq!((back.maps.len(), back.ledger.len()), (2, 0));
}

//! What a map on GitHub reads as, and what reading it costs.

use perseverance_core::tracker::github::every_query;
use serde_json::json;

use super::{Project, rows};
use crate::support::{
    github::{REPOSITORY, graphql},
    mcp::Client,
};

#[test]
fn every_query_is_valid_against_githubs_schema() {
    let queries = every_query();
    assert!(queries.iter().any(|query| query.contains("blockedBy")));
    for query in queries {
        graphql::cost(&query).unwrap_or_else(|invalid| panic!("{invalid}\n{query}"));
        assert!(graphql::validate(&query.replace("resetAt", "resetsAt")).is_err());
    }
}

/// The worked example in GitHub's documentation of rate limits: 5,101 requests are 51 points.
#[test]
fn the_stand_in_prices_a_query_as_github_does() {
    let query = "{ viewer { repositories(first: 100) { nodes { issues(first: 50) { nodes { labels(first: 60) { nodes { name } } } } } } } }";
    assert_eq!(graphql::cost(query), Ok(51));
}

#[test]
fn a_map_appears_with_every_state() {
    let project = Project::new();
    {
        let mut world = project.github.world();
        let map = world.map("Offline sync");
        let [done, dropped, twice, claimed, blocked, elsewhere, free, _untyped] =
            ["research", "task", "task", "grilling", "prototype", "task", "grilling", "nonsense"]
                .map(|kind| world.ticket(map, &format!("A {kind}"), kind));
        world.close(done);
        world.edit(dropped).closed = Some("NOT_PLANNED");
        world.edit(twice).closed = Some("DUPLICATE");
        world.edit(claimed).assignees.push("someone".into());
        world.edit(blocked).blockers = vec![done, claimed];
        world.edit(elsewhere).labels.push("platform:windows".into());
        world.edit(free).labels = vec!["bug".into(), "Wayfinder-Grilling".into()];
        world.edit(free).blockers = vec![done, dropped];
        world.ticket(map, "The spec", "spec");
        let link = world.get(done).url();
        world.edit(map).body = format!(
            "## Destination\r\nEdit on a plane.\r\n## Decisions so far\r\n- [A research]({link}) — SQLite\r\n\
             ## Not yet specified\r\n- Attachments\r\n"
        );
        let finished = world.map("Finished");
        world.close(finished);
    }
    let [map] = &project.maps()[..] else { panic!("only the open map is read") };
    let states = [
        "2 resolved",
        "3 out_of_scope",
        "4 out_of_scope",
        "5 claimed",
        "6 blocked 5",
        "7 takeable",
        "8 takeable",
        "9 takeable",
    ];
    assert_eq!(rows(map), states);
    let facts = ["id", "tracker", "title", "phase", "next", "fog", "findings"].map(|field| &map[field]);
    assert_eq!(json!(facts), json!(["1", "github", "Offline sync", "wayfinding", "8", ["Attachments"], []]));
    assert_eq!([&map["tickets"][0]["gist"], &map["spec"]["title"]], ["SQLite", "The spec"]);
    assert_eq!(map["tickets"][7]["type"], json!(null));

    let (code, one) = project.sandbox.json(&["route", "--map", "11"]);
    assert_eq!(
        (code, one["maps"].as_array().unwrap().len(), &one["maps"][0]["phase"]),
        (0, 1, &json!("done"))
    );
    for absent in ["2", "404", "99999999999"] {
        let (code, none) = project.sandbox.json(&["route", "--map", absent]);
        assert_eq!((code, &none["failures"][0]["kind"]), (1, &json!("map_gone")), "{none}");
    }
}

#[test]
fn a_cold_read_of_4_maps_with_63_tickets_takes_2_requests_and_3_points() {
    let project = Project::new();
    for count in [31, 17, 9, 6] {
        project.github.world().chain("Map", count);
    }
    assert_eq!(project.maps().iter().map(|map| rows(map).len()).sum::<usize>(), 63);
    assert_eq!(project.github.world().spent(), (2, 3));
}

#[test]
fn watching_45_tickets_takes_one_request_and_one_point() {
    let project = Project::new();
    let map = project.github.world().chain("Watched", 45);
    project.github.world().chain("Not watched", 60);
    let outside = project.github.world().create("other/lib", "Release", "", &[]);
    project.github.world().edit(2).body = format!("Blocked by: other/lib#{outside}");
    let feed = project.watching(map);
    project.github.world().spent();
    for ticket in 2..6 {
        project.github.world().close(ticket);
        let snapshot = project.next_read(&feed);
        assert_eq!(snapshot.map(&super::id(map)).unwrap().progress(), (ticket - 1, 45));
        assert_eq!(project.github.world().spent(), (1, 1));
    }
}

#[test]
fn maps_and_tickets_are_paged() {
    let project = Project::new();
    let oldest = project.github.world().chain("Oldest", 100);
    for _ in 0..130 {
        let mut world = project.github.world();
        let map = world.map("Finished");
        world.close(map);
    }
    assert_eq!(rows(&project.maps()[0]).len(), 100);
    let (_, one) = project.sandbox.json(&["route", "--map", &oldest.to_string()]);
    assert_eq!(rows(&one["maps"][0]), rows(&project.maps()[0]));
    assert_eq!(rows(&one["maps"][0])[99], "101 blocked 100");
}

#[test]
fn blockers_off_the_map_count_by_their_own_state() {
    let project = Project::new();
    {
        let mut world = project.github.world();
        let map = world.map("Map");
        let tickets = [(); 5].map(|()| world.ticket(map, "Ticket", "task"));
        let [near, far, finished, secret] = [REPOSITORY, "other/lib", "other/lib", "other/secret"]
            .map(|at| world.create(at, "Outside", "", &[]));
        // The number of a ticket on the map, in another repository.
        world.edit(far).number = 4;
        world.close(finished);
        world.edit(secret).invisible = true;
        for (ticket, blocker) in tickets.into_iter().zip([near, far, finished, secret]) {
            world.edit(ticket).blockers.push(blocker);
        }
        let foreign = world.create("other/lib", "A child elsewhere", "Blocked by: #4", &["wayfinder:task"]);
        world.edit(foreign).number = 2;
        world.edit(map).children.push(foreign);
        world.edit(tickets[4]).blockers.push(foreign);
    }
    assert_eq!(
        rows(&project.maps()[0]),
        [
            "2 blocked 7",
            "3 blocked other/lib#4",
            "4 takeable",
            "5 blocked an issue that you cannot see",
            "6 blocked other/lib#2",
            "other/lib#2 blocked other/lib#4",
        ]
    );
}

#[test]
fn blockers_in_text_join_the_native_ones() {
    let project = Project::new();
    {
        let mut world = project.github.world();
        let map = world.map("Map");
        let bodies = [
            "Blocked by: #404, #99999999999",
            "Blocked by: #2, #4",
            "## Blocked by\n- #7\n- #8",
            "Blocked by: #1-999999999",
            "",
        ];
        for body in bodies {
            let ticket = world.ticket(map, "Ticket", "task");
            world.edit(ticket).body = body.into();
        }
        world.edit(3).blockers = vec![2, 6];
        let [merged, _open] = [(); 2].map(|()| world.create(REPOSITORY, "Outside", "", &[]));
        world.edit(merged).is_pull_request = true;
        world.close(merged);
    }
    let map = &project.maps()[0];
    assert_eq!(rows(map)[..3], ["2 takeable", "3 blocked 2 6 4", "4 blocked 8"]);
    assert_eq!(map["next"], "6", "a blocker that names nothing keeps a ticket from being next");
    let findings = map["findings"].to_string();
    assert!(findings.contains("#404") && findings.contains("read from text"), "{findings}");
}

#[test]
fn a_task_list_stands_in_for_sub_issues() {
    let project = Project::new();
    {
        let mut world = project.github.world();
        let map = world.map("Map");
        let [done, _, _, pull] = [&["wayfinder:task"][..], &["wayfinder:task"], &[], &[]]
            .map(|labels| world.create(REPOSITORY, "Ticket", "", labels));
        world.close(done);
        world.edit(3).body = "Blocked by: #4".into();
        world.edit(pull).is_pull_request = true;
        world.edit(map).body =
            "- [ ] #3\n- [ ] Stale box (#2)\n- [ ] #4\n- [ ] #5\n- [ ] #404\n- [ ] #3\n".into();
        // Composing a spec gives the map its first sub-issue.
        world.ticket(map, "The spec", "spec");
    }
    assert_eq!(rows(&project.maps()[0]), ["3 blocked 4", "2 resolved", "4 takeable", "404 unknown"]);
    project.github.world().ticket(1, "A real sub-issue", "task");
    assert_eq!(rows(&project.maps()[0]), ["7 takeable", "3 blocked 4", "2 resolved"]);
}

#[test]
fn an_older_enterprise_server_falls_back_to_text() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 3);
    project.github.world().edit(2).body = "Blocked by: #4".into();
    project.github.world().edit(map).body = "- [ ] #2\n- [ ] #4\n".into();
    project.github.world().remaining = None;
    project.github.world().lacks = &["blockedBy", "issueDependenciesSummary"];
    assert_eq!(rows(&project.maps()[0]), ["2 blocked 4", "3 takeable", "4 takeable"]);
    project.github.world().lacks =
        &["blockedBy", "issueDependenciesSummary", "subIssues", "subIssuesSummary"];
    assert_eq!(rows(&project.maps()[0]), ["2 blocked 4", "4 takeable"]);
}

#[test]
fn a_ticket_out_of_sight_keeps_a_map_from_looking_finished() {
    let project = Project::new();
    project.github.world().chain("Map", 3);
    project.github.world().close(2);
    project.github.world().edit(3).invisible = true;
    project.github.world().edit(4).withheld = Some("FORBIDDEN");
    let map = &project.maps()[0];
    assert_eq!(rows(map), ["2 resolved", "hidden-1 unknown", "hidden-2 unknown"]);
    assert_eq!((&map["phase"], &map["next"]), (&json!("wayfinding"), &json!(null)));

    [3, 4].into_iter().for_each(|ticket| project.github.world().close(ticket));
    let map = &project.maps()[0];
    assert_eq!(map["phase"], "spec_ready");
    assert!(map["findings"].to_string().contains("may not see: 2"), "{map}");
}

#[test]
fn a_count_that_lags_invents_no_blocker() {
    let project = Project::new();
    project.github.world().chain("Map", 2);
    project.github.world().close(2);
    project.github.world().counts_lag = true;
    assert_eq!(rows(&project.maps()[0]), ["2 resolved", "3 takeable"]);
}

#[test]
fn a_cycle_and_a_flood_of_references_are_findings() {
    let project = Project::new();
    project.github.world().chain("Map", 3);
    project.github.world().edit(2).blockers.push(3);
    let flood: String = (1000..4000).map(|number| format!("- #{number}\n")).collect();
    project.github.world().edit(4).body = format!("## Blocked by\n{flood}");
    let findings = project.maps()[0]["findings"].to_string();
    assert!(findings.contains("in a cycle") && findings.contains("Only the first 300"), "{findings:.2000}");
    assert_eq!(project.github.world().spent().0, 4);
}

#[test]
fn an_agents_brief_holds_the_answers_that_are_comments() {
    let project = Project::new();
    project.github.world().chain("Map", 2);
    project.github.world().edit(2).comments.push("One file, in WAL mode.".into());
    project.github.world().close(2);
    let brief =
        Client::start(&mut project.sandbox.perseverance(&["mcp"])).call("map_brief", json!({ "ticket": 3 }));
    assert!(brief.to_string().contains("One file, in WAL mode."), "{brief}");
}

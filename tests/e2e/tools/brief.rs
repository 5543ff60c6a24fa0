use super::*;
use crate::support::github::GitHub;

fn write_map(sandbox: &Sandbox, name: &str, notes: &str) {
    let map = format!(
        "# Offline {name}\n\n## Destination\n\nEdits survive a flight.\n\n## Notes\n\n{notes}\n\n\
         ## Decisions so far\n\n- [Storage](issues/01-storage.md): SQLite\n"
    );
    sandbox.write(&format!(".scratch/{name}/map.md"), map);
    let storage = "# Storage\n\nType: research\nStatus: resolved\n\n## Question\n\nWhere?\n\n## Answer\n\nOne file, in WAL mode.\n";
    sandbox.write(&format!(".scratch/{name}/issues/01-storage.md"), storage);
    let merging =
        "# Merging\n\nType: grilling\nStatus: open\nBlocked by: 01\n\n## Question\n\nWho wins a clash?\n";
    sandbox.write(&format!(".scratch/{name}/issues/02-merging.md"), merging);
}

#[test]
fn one_call_gives_the_map_the_ticket_and_its_blockers_answers() {
    let sandbox = Sandbox::new();
    write_map(&sandbox, "sync", "Phones first.");
    let mut client = session(&sandbox);
    let brief = client.call("map_brief", json!({"ticket": "#02"}));
    insta::assert_snapshot!(brief.as_str().unwrap());
    assert_eq!(client.call("map_brief", json!({"ticket": 2})), brief);
    assert!(
        client.call("map_brief", json!({})).as_str().unwrap().contains("## Open tickets\n\n- #2 Merging")
    );
    assert_says(&client.call("map_brief", json!({"ticket": 9})), "not_executed", "no ticket 9");
}

#[test]
fn long_notes_are_cut_and_crowd_out_nothing() {
    let sandbox = Sandbox::new();
    write_map(&sandbox, "sync", &"Très long. ".repeat(20_000));
    let brief = session(&sandbox).call("map_brief", json!({"ticket": 2}));
    let brief = brief.as_str().unwrap();
    assert!(brief.len() < 20_000 && brief.contains("The rest is in .scratch/sync/map.md"));
    assert!(brief.contains("Who wins a clash?") && brief.contains("WAL mode"));
}

#[test]
fn a_choice_of_maps_is_asked_for_unless_the_session_has_its_own() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    assert_eq!(client.call("map_brief", json!({}))["status"], "not_executed");
    ["sync", "search"].into_iter().for_each(|name| write_map(&sandbox, name, ""));
    assert_says(&client.call("map_brief", json!({})), "not_executed", ".scratch/search/map.md");

    // As for research in a worktree, where the map's untracked files are missing.
    let mut grant = Grant::new(Owner::session("other"), &sandbox.home, Access::Read);
    grant.subject = perseverance_core::tools::Subject {
        folder: sandbox.project.clone(),
        map: Some(perseverance_core::model::MapId(".scratch/sync/map.md".into())),
        ticket: Some(perseverance_core::model::TicketId("2".into())),
    };
    let brief = serve(&sandbox, &grant).call("map_brief", json!({}));
    assert!(
        brief.as_str().unwrap().starts_with("# Offline sync") && brief.as_str().unwrap().contains("Who wins")
    );
}

#[test]
fn on_github_an_answer_is_a_comment_and_the_folder_cannot_redirect_the_token() {
    let mut sandbox = Sandbox::new();
    // The agent's environment names one server, and the app's another.
    let (of_the_folder, github) = (GitHub::behind(&mut sandbox), GitHub::start());
    let map = github.world().chain("Offline sync", 2);
    github
        .world()
        .edit(map + 1)
        .comments
        .extend(["Looking into it.".into(), "One file, in WAL mode.".into()]);
    github.world().close(map + 1);
    let grant = Grant::new(Owner::session(SESSION), &sandbox.project, Access::Read);
    let mut client = serve(&sandbox, &Grant { github_api: Some(github.api()), ..grant });

    let brief = client.call("map_brief", json!({"ticket": map + 2}));
    let (_, blocker) = brief
        .as_str()
        .and_then(|brief| brief.split_once("## Blocker #2"))
        .unwrap_or_else(|| panic!("{brief}"));
    assert!(blocker.find("WAL mode").unwrap() < blocker.find("Looking into it").unwrap(), "{blocker}");
    assert!(of_the_folder.world().seen.is_empty());
}

//! `perseverance route` on Markdown maps.

use serde_json::json;

use crate::support::Sandbox;

const MAP: &str = ".scratch/sync/map.md";

fn with_a_map() -> Sandbox {
    let sandbox = Sandbox::new();
    let index =
        "## Decisions so far\n- [Storage](issues/01-storage.md) — SQLite\n## Not yet specified\n- Sharing\n";
    sandbox.write(MAP, format!("# Offline sync\n## Destination\nA spec.\n{index}"));
    for (name, text) in [
        ("01-storage", "# Where do notes live?\nType: research\nStatus: resolved"),
        ("02-conflicts", "# Who wins?\nType: grilling\nStatus: open\nBlocked by: 01"),
        ("03-deletes", "# Deletes \x1b[2J\nType: task\nStatus: open\nBlocked by: 01, 02"),
        ("04-later", "# Later\nType: task\nStatus: parked"),
    ] {
        sandbox.write(&format!(".scratch/sync/issues/{name}.md"), text);
    }
    sandbox
}

#[test]
fn json_gives_the_map_with_its_states_and_findings() {
    let (code, document) = with_a_map().json(&["route"]);
    assert_eq!((code, &document["failures"]), (0, &json!([])));
    let map = &document["maps"][0];
    let facts = ["id", "tracker", "title", "phase", "next", "fog"].map(|key| map[key].clone());
    assert_eq!(json!(facts), json!([MAP, "markdown", "Offline sync", "wayfinding", "2", ["Sharing"]]));
    let facts =
        ["id", "file", "type", "state", "waits_on", "blockers"].map(|key| map["tickets"][2][key].clone());
    assert_eq!(
        json!(facts),
        json!(["3", ".scratch/sync/issues/03-deletes.md", "task", "blocked", ["2"], ["1", "2"]])
    );
    assert_eq!(
        (&map["tickets"][3]["state"], &map["findings"][0]["ticket"]),
        (&json!("unknown"), &json!("4"))
    );
}

#[test]
fn text_is_the_route_and_cannot_steer_the_terminal() {
    let output = with_a_map().perseverance(&["route"]).output().unwrap();
    let expected = "\
Offline sync
Wayfinding · 1 of 4 resolved · .scratch/sync/map.md
A spec.

Frontier (1)
> #2  Who wins?  (grilling · next)

Blocked (1)
  #3  Deletes \u{fffd}[2J  (task · blocked by #2)

Needs a look (1)
  #4  Later  (task)

Fog (1)
  - Sharing

Resolved (1)
  #1  Where do notes live?  (research)
      SQLite

Findings (1)
  #4  .scratch/sync/issues/04-later.md has the status “parked”, which is not one of open, claimed, resolved or out-of-scope.
";
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}

#[test]
fn one_map_can_be_asked_for() {
    let sandbox = with_a_map();
    sandbox.write(".scratch/billing/map.md", "# Billing");
    let titles = |arguments: &[&str]| {
        let (_, document) = sandbox.json(arguments);
        document["maps"].as_array().unwrap().iter().map(|map| map["title"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(titles(&["route"]), ["Billing", "Offline sync"]);
    assert_eq!(titles(&["route", ".", "--map", "./.scratch/sync/map.md"]), ["Offline sync"]);
}

#[test]
fn a_folder_or_a_map_that_is_not_there_is_named() {
    let sandbox = with_a_map();
    for arguments in [&["route", "nowhere"][..], &["route", "--map", "nowhere"]] {
        let (code, document) = sandbox.json(arguments);
        assert_eq!(code, 2);
        assert!(document["error"]["message"].as_str().unwrap().contains("nowhere"), "{document}");
    }
}

#[test]
fn a_folder_with_no_map_says_what_to_do() {
    let (code, document) = Sandbox::new().json(&["route"]);
    assert_eq!((code, &document["maps"]), (1, &json!([])));
    assert!(document["failures"][0]["hint"].is_string(), "{document}");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure_unless_its_reader_has_gone() {
    let sandbox = with_a_map();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = sandbox.perseverance(&["route", "--json"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("No space left"));
    let (_, abandoned) = std::io::pipe().unwrap();
    assert!(sandbox.perseverance(&["route", "--json"]).stdout(abandoned).status().unwrap().success());
}

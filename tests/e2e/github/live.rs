//! The one test against the real GitHub. It only reads.

use std::process::Command;

use serde_json::Value;

use crate::support::Sandbox;

/// Compares what we read with what `gh` reads through the REST API, which shares no code with us.
#[test]
#[ignore = "reads the real GitHub: set PERSEVERANCE_TEST_CLONE to a clone with an open map, and sign in with gh"]
fn real_github_agrees_with_its_rest_api() {
    let clone = std::env::var("PERSEVERANCE_TEST_CLONE").expect("PERSEVERANCE_TEST_CLONE is not set");
    let data = tempfile::tempdir().unwrap();
    let run = |program: &str, arguments: &[&str]| -> Value {
        let mut command = Command::new(program);
        let output = command
            .args(arguments)
            .current_dir(&clone)
            .env("PERSEVERANCE_HOME", data.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{program} {arguments:?}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let route = run(Sandbox::BINARY, &["route", "--json"]);
    let maps = route["maps"].as_array().unwrap().iter().filter(|map| map["tracker"] == "github");
    let mut compared = 0;
    for map in maps {
        let path = format!(
            "repos/{{owner}}/{{repo}}/issues/{}/sub_issues?per_page=100",
            map["id"].as_str().unwrap()
        );
        for child in run("gh", &["api", &path]).as_array().unwrap() {
            let Some(ticket) =
                map["tickets"].as_array().unwrap().iter().find(|ticket| ticket["url"] == child["html_url"])
            else {
                assert!(
                    child["labels"].to_string().to_lowercase().contains("spec"),
                    "{} has no row",
                    child["html_url"]
                );
                continue;
            };
            let state = ticket["state"].as_str().unwrap();
            assert_eq!(ticket["title"], child["title"]);
            assert_eq!(matches!(state, "resolved" | "out_of_scope"), child["state"] == "closed", "{ticket}");
            let is_free = child["assignees"] == Value::Array(vec![])
                && child["issue_dependencies_summary"]["blocked_by"].as_u64() <= Some(0);
            assert!(is_free || state != "takeable", "{ticket}");
            compared += 1;
        }
    }
    assert!(compared > 0, "{clone} has no open map with sub-issues");
}

//! The server is killed, and what it had committed is all that there is.

use std::time::Duration;

use perseverance_core::tools::Outcome;

use super::*;
use crate::support::{mcp::find_and_show, wait_for};

#[test]
fn a_kill_before_and_after_a_childs_commit_recovers_zero_and_one_children() {
    for committed in [0, 1] {
        let sandbox = Sandbox::new();
        sandbox.write("note", "é MARKER");
        let (mut client, store, database) = (session(&sandbox), store(&sandbox), database(&sandbox));
        // Holds the server between writing a child and committing it.
        let forever = "SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n)";
        let hold = format!(
            "CREATE TRIGGER hold AFTER INSERT ON tool_children WHEN new.position = {committed} BEGIN {forever}; END"
        );
        database.execute_batch(&hold).unwrap();
        database.busy_timeout(Duration::from_millis(100)).unwrap();
        let children = || {
            store.operations(SESSION, 1).unwrap().first().map(|plan| store.children(&plan.handle).unwrap())
        };

        client.begin("inspection_plan", find_and_show("MARKER"));
        wait_for("the server to be inside that commit", || {
            children().is_some_and(|children| children.len() == committed)
                && database.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err()
        });
        drop(client);
        database.execute_batch("DROP TRIGGER hold").unwrap();
        sandbox.write("note", "changed since");

        let mut restarted = session(&sandbox);
        for child in children().unwrap() {
            let read = restarted.call("inspection_result_read", json!({"handle": child.handle}));
            assert_eq!(
                read["text"],
                r#"{"matches":[{"path":"note","line":1,"text":"é MARKER"}],"truncated":false}"#
            );
        }
        drop(restarted.child.stdin.take());
        restarted.child.wait().unwrap();
        assert_eq!(children().unwrap().len(), committed);
        assert_eq!(
            operations(&sandbox).iter().map(|plan| &plan.outcome).collect::<Vec<_>>(),
            [&Outcome::Indeterminate]
        );
    }
}

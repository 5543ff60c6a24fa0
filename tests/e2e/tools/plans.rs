use perseverance_core::tools::{self, Outcome};

use super::*;
use crate::support::mcp::find_and_show;

#[test]
fn a_search_and_its_dependent_read_are_one_call_and_are_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("src/b.rs", "MARKER too\n");
    sandbox.write("src/a.rs", "first\nthe MARKER\n");
    let reply = session(&sandbox).call("inspection_plan", find_and_show("MARKER"));

    assert_eq!(reply["status"], "completed", "{reply}");
    let matches = json!([{"path": "src/a.rs", "line": 2, "text": "the MARKER"}, {"path": "src/b.rs", "line": 1, "text": "MARKER too"}]);
    assert_eq!(reply["results"][0]["output"]["matches"], matches);
    assert_eq!(reply["results"][1]["output"]["text"], "first\nthe MARKER\n");
    let [plan] = &operations(&sandbox)[..] else { panic!() };
    let children = store(&sandbox).children(&plan.handle).unwrap();
    assert_eq!(
        (&plan.outcome, &children[1].arguments),
        (&Outcome::Completed, &json!({"start_line": 1, "path": "src/a.rs"}))
    );

    sandbox.lend("sha256sum");
    sandbox.write("output", &children[1].output);
    let digest = sandbox.command("sha256sum").arg("output").output().unwrap().stdout;
    assert_eq!(reply["results"][1]["sha256"].as_str().unwrap().as_bytes(), &digest[..64]);
}

#[test]
fn nothing_of_an_invalid_plan_runs() {
    let sandbox = Sandbox::new();
    let mut plan = find_and_show("MARKER");
    plan["nodes"][1]["arguments"]["path"] = json!("");
    let response =
        session(&sandbox).request("tools/call", json!({"name": "inspection_plan", "arguments": plan}));
    assert_eq!(response["result"]["isError"], true);
    let [plan] = &operations(&sandbox)[..] else { panic!() };
    assert!(matches!(&plan.outcome, Outcome::NotExecuted(reason) if reason.contains("must be absent")));
    assert_eq!(store(&sandbox).children(&plan.handle).unwrap(), []);
}

#[test]
fn a_reference_to_nothing_or_a_failed_child_stops_the_rest() {
    let sandbox = Sandbox::new();
    let mut client = session(&sandbox);
    let reply = client.call("inspection_plan", find_and_show("absent"));
    assert_says(&reply, "needs_judgment", "/matches/0/path");
    assert_eq!(reply["results"].as_array().unwrap().len(), 1);

    let nodes =
        json!([{"id": "a", "tool": "read", "arguments": {"path": "gone"}}, {"id": "b", "tool": "list"}]);
    assert_says(
        &client.call("inspection_plan", json!({"version": 1, "nodes": nodes})),
        "needs_judgment",
        "gone",
    );
    let children = store(&sandbox).children(&operations(&sandbox)[0].handle).unwrap();
    assert_eq!(children.iter().map(|child| child.failed).collect::<Vec<_>>(), [true]);
}

#[test]
fn pages_keep_to_their_size_and_run_each_node_once() {
    let sandbox = Sandbox::new();
    let read = |number| {
        sandbox.write(&format!("{number}"), "é".repeat(if number == 7 { 5000 } else { 200 }));
        json!({"id": format!("{number}"), "tool": "read", "arguments": {"path": format!("{number}")}})
    };
    let nodes: Vec<_> = (0..64).map(read).collect();
    let mut client = session(&sandbox);
    let mut pages =
        vec![client.call("inspection_plan", json!({"version": 1, "nodes": nodes, "max_result_bytes": 4000}))];
    assert!(store(&sandbox).children(&operations(&sandbox)[0].handle).unwrap().len() < 8, "it ran ahead");
    while let Some(page) = pages.last().filter(|page| page["status"] == "page_complete") {
        pages.push(
            client.call("inspection_plan", json!({"cursor": page["cursor"], "max_result_bytes": 4000})),
        );
    }
    assert!(
        pages.last().unwrap()["status"] == "completed"
            && pages.iter().all(|page| page.to_string().len() <= 4000)
    );
    let results: Vec<_> = pages.iter().flat_map(|page| page["results"].as_array().unwrap()).collect();
    assert!(results.iter().map(|result| &result["id"]).eq(nodes.iter().map(|node| &node["id"])));
    assert!(results.iter().all(|result| result["output"].is_null() == (result["id"] == "7")));

    sandbox.write("6", "changed");
    let again =
        client.call("inspection_plan", json!({"cursor": pages[0]["cursor"], "max_result_bytes": 4000}));
    assert_eq!(again, pages[1]);
    assert_eq!(operations(&sandbox)[0].outcome, Outcome::Completed);

    let (mut whole, mut offset) = (String::new(), json!(0));
    while offset != results[7]["bytes"] {
        let page = client.call(
            "inspection_result_read",
            json!({"handle": results[7]["handle"], "offset": offset, "max_bytes": 999}),
        );
        whole += page["text"].as_str().unwrap();
        offset = page["next_offset"].clone();
    }
    assert_eq!(whole.parse::<Value>().unwrap()["text"], "é".repeat(5000) + "\n");
}

#[test]
fn a_search_gives_the_first_matches_in_path_order_however_its_threads_ran() {
    let sandbox = Sandbox::new();
    for number in 100..400 {
        sandbox.write(&format!("{}/{number}", number / 10), "a.*b\naxb\na.*b\n");
    }
    let output =
        &session(&sandbox).look("search", json!({"query": "a.*b", "max_results": 3}))["results"][0]["output"];
    let found: Vec<_> = output["matches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{}:{}", one["path"].as_str().unwrap(), one["line"]))
        .collect();
    assert_eq!(
        (found.join(" ").as_str(), &output["truncated"]),
        ("10/100:1 10/100:3 10/101:1", &json!(true))
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let text = "café MARKER\nsecond\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut client = session(&sandbox);
    let outputs = [text.into(), format!("\u{feff}{text}").into(), text.replace('\n', "\r\n").into(), utf16]
        .map(|bytes: Vec<u8>| {
            sandbox.write("note", bytes);
            let reply = client.call("inspection_plan", find_and_show("é MARKER"));
            [0, 1].map(|index| reply["results"][index]["output"].clone())
        });
    assert_eq!(outputs[0][1]["text"], text);
    assert!(outputs.iter().all(|output| *output == outputs[0]), "{outputs:?}");
    sandbox.write("note", "cafe\u{301} MARKER");
    assert_eq!(client.call("inspection_plan", find_and_show("é MARKER"))["status"], "completed");
}

#[test]
fn a_loops_step_gets_one_page_and_is_counted_to_its_role() {
    let sandbox = Sandbox::new();
    sandbox.write("long", "MARKER\n".repeat(10_000));
    let (store, judge) = (store(&sandbox), Owner::role("run", "judge"));
    let reply = tools::inspect(&store, &sandbox.project, &find_and_show("MARKER"), judge.clone()).unwrap();
    assert_eq!(
        (&reply["status"], &reply["results"][1]["output"]["total_lines"]),
        (&json!("completed"), &json!(10_000))
    );
    assert_eq!(store.operations("run", 9).unwrap()[0].owner, judge);

    let mut worker =
        serve(&sandbox, &Grant::new(Owner::role("run", "worker"), &sandbox.project, Access::Read));
    let read = worker.call("inspection_result_read", json!({"handle": reply["results"][0]["handle"]}));
    assert_says(&read, "not_executed", "another session");
}

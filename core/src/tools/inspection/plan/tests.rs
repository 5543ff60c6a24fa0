use proptest::prelude::*;
use serde_json::json;

use super::*;

fn sound() -> Value {
    json!({"version": 1, "nodes": [
        {"id": "find", "tool": "search", "arguments": {"query": "MARKER"}},
        {"id": "show", "tool": "read", "arguments": {"start_line": 1}, "depends_on": ["find"],
         "result_refs": [{"argument": "path", "node": "find", "pointer": "/matches/0/path"}]}]})
}

/// The sound plan with one field set.
fn with(parent: &str, field: &str, value: Value) -> Value {
    let mut plan = sound();
    plan.pointer_mut(parent).unwrap()[field] = value;
    plan
}

#[test]
fn each_wrong_plan_is_told_how_to_mend_it() {
    let reference = "/nodes/1/result_refs/0";
    let twice = json!([sound().pointer(reference), sound().pointer(reference)]);
    let cases = [
        (with("/nodes/0", "depends_on", json!(["show"])), "Put \"show\" first"),
        (with("/nodes/0", "depends_on", json!(["find"])), "cycle"),
        (with(reference, "node", json!("gone")), "no node has that id"),
        (with(reference, "pointer", json!("matches.0")), "like \"/matches/0/path\""),
        (with(reference, "pointer", json!("/a~2")), "not a JSON Pointer"),
        (with(reference, "argument", json!("file")), "It takes path, start_line, end_line"),
        (with(reference, "default", json!("a")), "unknown field `default`"),
        (with("/nodes/1", "result_refs", twice), "two references"),
        (with("/nodes/1", "result_refs", json!([])), "read needs a path"),
        (with("/nodes/1/arguments", "path", json!("")), "must be absent"),
        (with("/nodes/1/arguments", "path", Value::Null), "must be absent"),
        (with("/nodes/1/arguments", "start_line", json!(0)), "from 1 to"),
        (with("/nodes/1/arguments", "start_line", json!("1")), "whole number"),
        (with("/nodes/1", "arguments", json!({"start_line": 5, "end_line": 4})), "end_line is 4"),
        (with("/nodes/0/arguments", "regex", json!(true)), "no argument \"regex\""),
        (with("/nodes/0/arguments", "query", json!("a\nb")), "one line"),
        (with("/nodes/1", "id", json!("find")), "Give each its own"),
        (with("/nodes/1", "tool", json!("write")), "`list`, `search`, `read`"),
        (with("/nodes/1", "retry", json!(1)), "nodes[1].retry"),
        (with("", "parallel", json!(true)), "unknown field `parallel`"),
        (with("", "version", json!(2)), "must be 1"),
        (with("", "cursor", json!("c")), "not both"),
        (with("", "nodes", json!([])), "at least one"),
        (with("", "nodes", json!(vec![0; 65])), "65 nodes"),
        (json!({}), "Give {"),
    ];
    assert!(Request::parse(&sound()).is_ok());
    for (plan, mend) in cases {
        let reason = Request::parse(&plan).unwrap_err();
        assert!(reason.contains(mend), "{plan} gave: {reason}");
    }
}

fn anything() -> impl Strategy<Value = Value> {
    let words = "find|show|read|search|list|path|query|end_line|id|tool|arguments|depends_on|result_refs|/matches/0/line|/~|";
    let word = prop::sample::select(words.split('|').collect::<Vec<_>>());
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        (0..40u8).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        word.clone().prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn places(value: &Value, at: &str) -> Vec<String> {
    let inside: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(name, item)| (name.clone(), item)).collect(),
        _ => Vec::new(),
    };
    inside
        .iter()
        .flat_map(|(step, item)| places(item, &format!("{at}/{step}")))
        .chain([at.to_owned()])
        .collect()
}

proptest! {
    #![proptest_config(crate::model::testing::seeded(256))]

    #[test]
    fn a_damaged_plan_is_refused_or_can_run(
        damage in prop::collection::vec((prop::sample::select(places(&sound(), "")), anything()), 1..3),
        found in anything(),
    ) {
        let mut plan = sound();
        for (place, value) in damage {
            if let Some(part) = plan.pointer_mut(&place) {
                *part = value;
            }
        }
        if let Ok(Request { start: Start::Nodes(nodes), .. }) = Request::parse(&plan) {
            for node in nodes {
                let output = json!({"matches": [{"path": found, "line": found}]});
                let look = node.resolve(|_| Some(output.clone())).and_then(|arguments| node.tool.look(&arguments));
                prop_assert!(look.is_ok() || !node.result_refs.is_empty(), "a literal got past the check: {look:?}");
            }
        }
    }

    #[test]
    fn a_graph_is_accepted_just_when_every_edge_points_back(
        edges in prop::collection::vec(prop::collection::vec(0..5usize, 0..2), 1..5),
    ) {
        let node = |(index, needs): (usize, &Vec<usize>)| {
            let needs: Vec<_> = needs.iter().map(usize::to_string).collect();
            json!({"id": index.to_string(), "tool": "list", "depends_on": needs})
        };
        let plan = json!({"version": 1, "nodes": edges.iter().enumerate().map(node).collect::<Vec<_>>()});
        let backward = edges.iter().enumerate().all(|(index, needs)| needs.iter().all(|&need| need < index));
        prop_assert_eq!(Request::parse(&plan).is_ok(), backward);
    }
}

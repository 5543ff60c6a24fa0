use proptest::{prelude::*, sample::Index};
use serde_json::json;

use super::*;

fn read(agent: Headless, events: &[Value]) -> Stream {
    let mut stream = Stream::default();
    events.iter().for_each(|event| drop(stream.read(agent, &event.to_string())));
    stream
}

#[test]
fn an_error_is_found_wherever_each_agent_puts_it() {
    let events = [
        (
            Headless::Claude,
            json!({"type": "result", "subtype": "success", "is_error": true, "result": "no credit"}),
        ),
        (Headless::Codex, json!({"type": "turn.failed", "error": {"message": "no credit"}})),
        (
            Headless::Pi,
            json!({"type": "message_end", "message": {"role": "assistant", "stopReason": "error", "errorMessage": "no credit"}}),
        ),
        (
            Headless::Opencode,
            json!({"type": "error", "error": {"name": "APIError", "data": {"message": "no credit"}}}),
        ),
    ];
    for (agent, event) in events {
        assert_eq!(read(agent, &[event]).error.as_deref(), Some("no credit"), "{agent:?}");
    }
}

#[test]
fn a_codex_warning_is_no_error_and_its_usage_is_a_running_total() {
    let turn =
        |input| json!({"type": "turn.completed", "usage": {"input_tokens": input, "output_tokens": 1}});
    let warning = json!({"type": "item.completed", "item": {"type": "error", "message": "unknown model"}});
    let stream = read(Headless::Codex, &[warning, turn(10), turn(25)]);
    assert_eq!((stream.error, stream.finished, stream.tokens.input), (None, true, 25));
}

#[test]
fn claudes_usage_counts_once_for_a_message_of_two_blocks() {
    let block = json!({"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 3, "cache_read_input_tokens": 4}}});
    assert_eq!(
        read(Headless::Claude, &[block.clone(), block]).tokens,
        Tokens { input: 7, cached: 4, output: 0 }
    );
}

/// One of each event that is read, with every field that is read.
fn events() -> Vec<Value> {
    let usage = json!({
        "input_tokens": 5, "cached_input_tokens": 1, "cache_read_input_tokens": 1, "output_tokens": 1,
        "inputTokens": 5, "cacheReadTokens": 1, "cacheReadInputTokens": 1,
        "input": 5, "cacheRead": 1, "output": 1, "cache": {"read": 1},
    });
    let content = json!([{"type": "text", "text": "a"}, {"type": "tool_use"}, {"type": "toolCall"}]);
    let message =
        json!({"id": "m", "role": "assistant", "stopReason": "stop", "usage": usage, "content": content});
    vec![
        json!({"type": "assistant", "message": message}),
        json!({"type": "message_end", "message": message}),
        json!({"type": "system", "subtype": "api_retry", "error": "a", "error_status": 429}),
        json!({"type": "result", "is_error": true, "errors": ["a"], "usage": usage, "modelUsage": {"m": usage},
                "permission_denials": [{"tool_input": "a"}]}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": "a"}}),
        json!({"type": "item.started", "item": {"type": "command_execution", "command": "a"}}),
        json!({"type": "turn.completed", "usage": usage}),
        json!({"type": "compaction_end", "result": {"usage": usage}}),
        json!({"type": "text", "part": {"text": "a"}}),
        json!({"type": "step_finish", "part": {"reason": "length", "tokens": usage}}),
        json!({"type": "error", "message": "a", "error": {"data": {"message": "a"}}}),
    ]
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, inner)| pointers(inner, format!("{at}/{key}"), all));
    list(value).iter().zip(0..).for_each(|(inner, index)| pointers(inner, format!("{at}/{index}"), all));
    all.push(at);
}

/// An event with some of its values replaced, and sometimes with its end missing.
fn damaged_line() -> impl Strategy<Value = String> {
    let odd =
        [json!(null), json!(u64::MAX), json!(-1), json!(0.5), json!([]), json!({}), json!("é".repeat(1_001))];
    let edits = prop::collection::vec((any::<Index>(), prop::sample::select(odd.to_vec())), 0..4);
    (prop::sample::select(events()), edits, prop::option::weighted(0.1, any::<Index>())).prop_map(
        |(mut event, edits, cut)| {
            for (place, odd) in edits {
                let mut all = Vec::new();
                pointers(&event, String::new(), &mut all);
                *event.pointer_mut(place.get::<String>(&all)).unwrap() = odd;
            }
            let line = event.to_string();
            line[..line.floor_char_boundary(cut.map_or(line.len(), |cut| cut.index(line.len())))].to_owned()
        },
    )
}

proptest! {
    #![proptest_config(crate::model::testing::seeded(128))]

    #[test]
    fn damaged_events_give_whole_lines_and_no_more_cached_tokens_than_input(
        lines in prop::collection::vec(damaged_line(), 0..6),
    ) {
        for agent in Headless::ALL {
            let mut stream = Stream::default();
            for line in &lines {
                let shown = stream.read(agent, line);
                prop_assert!(shown.is_empty() || shown.ends_with('\n'));
                prop_assert!(stream.tokens.cached <= stream.tokens.input);
            }
        }
    }
}

//! Pure: reads each agent's stream of JSON events. An exit code alone does not say whether it worked.

use std::collections::HashMap;

use serde_json::Value;

use crate::loops::{
    Headless, Tokens,
    text::{clip, plain},
};

#[derive(Debug, Default)]
pub(super) struct Stream {
    /// The agent's last message.
    pub text: String,
    /// Its answer, where the agent itself held it to the schema.
    pub structured: Option<Value>,
    pub error: Option<String>,
    /// The event that ends a turn has come.
    pub finished: bool,
    pub tokens: Tokens,
    /// claude repeats a message's usage with each of its blocks.
    counted: HashMap<String, Tokens>,
}

impl Stream {
    /// Takes in one line, and gives what a person should see of it.
    pub fn read(&mut self, agent: Headless, line: &str) -> String {
        let shown = match serde_json::from_str::<Value>(line) {
            Ok(event) if event.is_object() => match agent {
                Headless::Claude | Headless::CursorAgent => self.claude(&event),
                Headless::Codex => self.codex(&event),
                Headless::Pi => self.pi(&event),
                Headless::Opencode => self.opencode(&event),
            },
            _ => vec![clip(line, 2_000).into_owned()],
        };
        shown.iter().filter(|part| !part.trim().is_empty()).flat_map(|part| [part.trim_end(), "\n"]).collect()
    }

    fn claude(&mut self, event: &Value) -> Vec<String> {
        let usage = |usage: &Value| {
            let count = |names: [&str; 2]| sum(usage, &names);
            let cached = count(["/cache_read_input_tokens", "/cacheReadTokens"]);
            let fresh = count(["/input_tokens", "/inputTokens"])
                .saturating_add(count(["/cache_creation_input_tokens", "/cacheWriteTokens"]));
            Tokens {
                input: fresh.saturating_add(cached),
                cached,
                output: count(["/output_tokens", "/outputTokens"]),
            }
        };
        match text(event, "/type") {
            "assistant" => {
                let tokens = usage(&event["message"]["usage"]);
                if self.counted.insert(text(event, "/message/id").to_owned(), tokens).is_none() {
                    self.tokens += tokens;
                }
                return blocks(&event["message"]["content"]);
            }
            "result" => {
                self.finished = true;
                self.text = text(event, "/result").to_owned();
                self.structured = event.get("structured_output").filter(|value| !value.is_null()).cloned();
                // `usage` leaves out the smaller model that reads fetched pages; `modelUsage` has both.
                let mut total = Tokens::default();
                for model in event["modelUsage"].as_object().into_iter().flat_map(|models| models.values()) {
                    let cached = sum(model, &["/cacheReadInputTokens"]);
                    let input =
                        sum(model, &["/inputTokens", "/cacheReadInputTokens", "/cacheCreationInputTokens"]);
                    total += Tokens { input, cached, output: sum(model, &["/outputTokens"]) };
                }
                self.tokens = [self.tokens, usage(&event["usage"]), total]
                    .into_iter()
                    .max_by_key(|t| t.total())
                    .unwrap_or(total);
                // An API error comes with the subtype "success".
                if event["is_error"] == true || text(event, "/subtype").starts_with("error") {
                    let said = [text(event, "/result"), text(event, "/errors/0"), text(event, "/subtype")];
                    self.error =
                        Some(said.into_iter().find(|said| !said.is_empty()).unwrap_or_default().to_owned());
                }
            }
            "tool_call" if event["subtype"] == "started" => return vec![tool("tool", &event["tool_call"])],
            _ => {}
        }
        Vec::new()
    }

    fn codex(&mut self, event: &Value) -> Vec<String> {
        let item = &event["item"];
        match (text(event, "/type"), text(item, "/type")) {
            ("item.completed", "agent_message") => {
                self.text = text(item, "/text").to_owned();
                return vec![self.text.clone()];
            }
            ("item.started", "command_execution") => return vec![tool("run", &item["command"])],
            ("item.started", "mcp_tool_call") => return vec![tool(text(item, "/tool"), &item["arguments"])],
            ("item.completed", "file_change") => return vec![tool("edit", &item["changes"])],
            ("item.completed", "web_search") => return vec![tool("search", &item["query"])],
            // These may be warnings, or failures that it goes on to retry. Only `turn.failed` is final.
            ("item.completed", "error") => return vec![text(item, "/message").to_owned()],
            ("error", _) => return vec![text(event, "/message").to_owned()],
            ("turn.failed", _) => self.error = Some(text(event, "/error/message").to_owned()),
            ("turn.completed", _) => {
                let count = |name| sum(&event["usage"], &[name]);
                // The total so far, not this turn's.
                self.tokens = Tokens {
                    input: count("/input_tokens"),
                    cached: count("/cached_input_tokens"),
                    output: count("/output_tokens"),
                };
                self.finished = true;
            }
            _ => {}
        }
        Vec::new()
    }

    fn pi(&mut self, event: &Value) -> Vec<String> {
        let message = &event["message"];
        self.finished |= event["type"] == "agent_end";
        if event["type"] != "message_end" || message["role"] != "assistant" {
            return Vec::new();
        }
        let count = |names: &[&str]| sum(&message["usage"], names);
        self.tokens += Tokens {
            input: count(&["/input", "/cacheRead", "/cacheWrite"]),
            cached: count(&["/cacheRead"]),
            output: count(&["/output"]),
        };
        let parts = message["content"].as_array().into_iter().flatten();
        self.text = parts.filter(|part| part["type"] == "text").map(|part| text(part, "/text")).collect();
        // It exits with 0 all the same. A later message means that its own retry worked.
        let failed = matches!(text(message, "/stopReason"), "error" | "aborted");
        self.error = failed.then(|| text(message, "/errorMessage").to_owned());
        blocks(&message["content"])
    }

    fn opencode(&mut self, event: &Value) -> Vec<String> {
        let part = &event["part"];
        match text(event, "/type") {
            "text" => {
                self.text = text(part, "/text").to_owned();
                return vec![self.text.clone()];
            }
            "tool_use" => return vec![tool(text(part, "/tool"), &part["state"]["input"])],
            "step_finish" => {
                let count = |names: &[&str]| sum(&part["tokens"], names);
                self.tokens += Tokens {
                    input: count(&["/input", "/cache/read", "/cache/write"]),
                    cached: count(&["/cache/read"]),
                    output: count(&["/output", "/reasoning"]),
                };
                self.finished = part["reason"] != "tool-calls";
            }
            "error" => {
                self.error =
                    Some(plain(event.pointer("/error/data/message").unwrap_or(&event["error"])).into_owned())
            }
            _ => {}
        }
        Vec::new()
    }
}

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn sum(value: &Value, pointers: &[&str]) -> u64 {
    pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()).fold(0, u64::saturating_add)
}

fn blocks(content: &Value) -> Vec<String> {
    let show = |block: &Value| match text(block, "/type") {
        "tool_use" => tool(text(block, "/name"), &block["input"]),
        "toolCall" => tool(text(block, "/name"), &block["arguments"]),
        _ => text(block, "/text").to_owned(),
    };
    content.as_array().into_iter().flatten().map(show).collect()
}

fn tool(name: &str, input: &Value) -> String {
    format!("> {name} {}", clip(&plain(input), 400))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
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
        let warning =
            json!({"type": "item.completed", "item": {"type": "error", "message": "unknown model"}});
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

    fn any_event() -> impl Strategy<Value = Value> {
        let words = ["result", "assistant", "turn.completed", "message_end", "step_finish", "error", "text"];
        let keys = [
            "type",
            "message",
            "usage",
            "part",
            "tokens",
            "input",
            "input_tokens",
            "role",
            "content",
            "modelUsage",
        ];
        let leaf = prop_oneof![
            prop::sample::select(words.to_vec()).prop_map(Value::from),
            Just(u64::MAX.into()),
            Just(Value::Null)
        ];
        leaf.prop_recursive(4, 24, 5, move |inner| {
            prop::collection::vec((prop::sample::select(keys.to_vec()), inner), 0..6)
                .prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_events_panic_or_give_more_cached_tokens_than_input(events in prop::collection::vec(any_event(), 0..6)) {
            for agent in Headless::ALL {
                let tokens = read(agent, &events).tokens;
                prop_assert!(tokens.cached <= tokens.input);
            }
        }
    }
}

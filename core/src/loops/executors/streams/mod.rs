//! Pure: reads each agent's stream of JSON events. An exit code alone does not say whether it worked.

use std::collections::HashSet;

use serde_json::Value;

use crate::loops::{
    Headless, Tokens,
    text::{clip, plain},
};

const BROKEN_OFF: &str = "The answer was cut off by the model's own limit or filter.";

#[derive(Debug, Default)]
pub(super) struct Stream {
    /// The agent's last message.
    pub text: String,
    /// Its answer, where the agent itself held it to the schema.
    pub structured: Option<Value>,
    pub error: Option<String>,
    /// The event that ends a turn has come.
    pub finished: bool,
    /// The last line called a tool, so the model will be asked again.
    pub is_calling: bool,
    pub tokens: Tokens,
    /// claude repeats a message's usage with each of its blocks.
    counted: HashSet<String>,
    shown: String,
}

impl Stream {
    /// Takes in one line, and gives what a person should see of it.
    pub fn read(&mut self, agent: Headless, line: &str) -> String {
        self.is_calling = false;
        match serde_json::from_str::<Value>(line) {
            Ok(event) if event.is_object() => match agent {
                Headless::Claude => self.claude(&event),
                Headless::Codex => self.codex(&event),
                Headless::Pi => self.pi(&event),
                Headless::Opencode => self.opencode(&event),
                Headless::CursorAgent => self.cursor(&event),
            },
            _ => self.show(&clip(line, 2_000)),
        }
        std::mem::take(&mut self.shown)
    }

    fn claude(&mut self, event: &Value) {
        let usage = |usage: &Value| {
            let fresh = ["/input_tokens", "/cache_creation_input_tokens"];
            tokens(usage, &fresh, "/cache_read_input_tokens", &["/output_tokens"])
        };
        match (text(event, "/type"), text(event, "/subtype")) {
            ("assistant", _) => {
                if self.counted.insert(text(event, "/message/id").to_owned()) {
                    self.tokens += usage(&event["message"]["usage"]);
                }
                self.message(&event["message"]);
            }
            ("system", "api_retry") => {
                let status = event["error_status"].as_u64().map(|status| format!(" ({status})"));
                self.show(&format!("{}{}. Trying again.", text(event, "/error"), status.unwrap_or_default()));
            }
            ("result", _) => {
                self.result(event);
                self.text = text(event, "/result").to_owned();
                self.structured = event.get("structured_output").cloned();
                // `usage` leaves out the smaller model that reads fetched pages; `modelUsage` has both.
                let mut all = Tokens::default();
                for model in event["modelUsage"].as_object().into_iter().flat_map(|models| models.values()) {
                    let fresh = ["/inputTokens", "/cacheCreationInputTokens"];
                    all += tokens(model, &fresh, "/cacheReadInputTokens", &["/outputTokens"]);
                }
                let counts = [self.tokens, usage(&event["usage"]), all];
                self.tokens = counts.into_iter().max_by_key(|count| count.total()).unwrap_or(all);
                for denial in list(&event["permission_denials"]) {
                    let input = plain(&denial["tool_input"]);
                    self.show(&format!("Not allowed: {} {}", text(denial, "/tool_name"), clip(&input, 400)));
                }
            }
            _ => {}
        }
    }

    /// The event with which claude and cursor-agent end.
    fn result(&mut self, event: &Value) {
        self.finished = true;
        // An API error comes with the subtype "success".
        if event["is_error"] == true || text(event, "/subtype").starts_with("error") {
            let said = ["/result", "/errors/0", "/subtype"].map(|pointer| text(event, pointer));
            self.error = Some(said.into_iter().find(|said| !said.is_empty()).unwrap_or_default().to_owned());
        }
    }

    fn cursor(&mut self, event: &Value) {
        match (text(event, "/type"), text(event, "/subtype")) {
            // Its result joins every message, the remarks between tool calls included.
            ("assistant", _) => self.message(&event["message"]),
            ("tool_call", "started") => self.call("tool", &event["tool_call"]),
            ("result", _) => {
                self.result(event);
                let fresh = ["/inputTokens", "/cacheWriteTokens"];
                self.tokens = tokens(&event["usage"], &fresh, "/cacheReadTokens", &["/outputTokens"]);
            }
            _ => {}
        }
    }

    fn codex(&mut self, event: &Value) {
        let item = &event["item"];
        match (text(event, "/type"), text(item, "/type")) {
            ("item.completed", "agent_message") => {
                self.text = text(item, "/text").to_owned();
                self.show(text(item, "/text"));
            }
            ("item.started", "command_execution") => self.call("run", &item["command"]),
            ("item.started", "mcp_tool_call") => self.call(text(item, "/tool"), &item["arguments"]),
            ("item.completed", "file_change") => self.call("edit", &item["changes"]),
            ("item.completed", "web_search") => self.call("search", &item["query"]),
            // These may be warnings, or failures that it goes on to retry. Only `turn.failed` is final.
            ("item.completed", "error") => self.show(text(item, "/message")),
            ("error", _) => self.show(text(event, "/message")),
            ("turn.failed", _) => self.error = Some(text(event, "/error/message").to_owned()),
            ("turn.completed", _) => {
                let count = |name| sum(&event["usage"], &[name]);
                // The total so far, not this turn's.
                let input = count("/input_tokens");
                let cached = count("/cached_input_tokens").min(input);
                self.tokens = Tokens { input, cached, output: count("/output_tokens") };
                self.finished = true;
            }
            _ => {}
        }
    }

    fn pi(&mut self, event: &Value) {
        let usage = |usage| tokens(usage, &["/input", "/cacheWrite"], "/cacheRead", &["/output"]);
        let message = &event["message"];
        match text(event, "/type") {
            "agent_end" => self.finished = true,
            "compaction_end" => self.tokens += usage(&event["result"]["usage"]),
            "auto_retry_start" => self.show(&format!("{} Trying again.", text(event, "/errorMessage"))),
            "message_end" if message["role"] == "assistant" => {
                self.tokens += usage(&message["usage"]);
                // It exits with 0 all the same. A later message means that its own retry worked.
                self.error = match text(message, "/stopReason") {
                    "error" | "aborted" => Some(text(message, "/errorMessage").to_owned()),
                    "length" => Some(BROKEN_OFF.to_owned()),
                    _ => None,
                };
                self.message(message);
            }
            _ => {}
        }
    }

    fn opencode(&mut self, event: &Value) {
        let part = &event["part"];
        match text(event, "/type") {
            "step_start" => self.text.clear(),
            "text" => {
                self.text.extend([text(part, "/text"), "\n"]);
                self.show(text(part, "/text"));
            }
            "tool_use" => self.call(text(part, "/tool"), &part["state"]["input"]),
            "step_finish" => {
                let output = ["/output", "/reasoning"];
                self.tokens += tokens(&part["tokens"], &["/input", "/cache/write"], "/cache/read", &output);
                // Its tokens come after its calls.
                self.is_calling = part["reason"] == "tool-calls";
                self.finished = !self.is_calling;
                if matches!(text(part, "/reason"), "length" | "content-filter") {
                    self.error.get_or_insert(BROKEN_OFF.to_owned());
                }
            }
            "error" => {
                let said = event.pointer("/error/data/message").unwrap_or(&event["error"]);
                self.error = Some(plain(said).into_owned());
            }
            _ => {}
        }
    }

    /// An assistant's message, as a list of blocks.
    fn message(&mut self, message: &Value) {
        self.text.clear();
        for block in list(&message["content"]) {
            match text(block, "/type") {
                "tool_use" => self.call(text(block, "/name"), &block["input"]),
                "toolCall" => self.call(text(block, "/name"), &block["arguments"]),
                _ => {
                    self.text.push_str(text(block, "/text"));
                    self.show(text(block, "/text"));
                }
            }
        }
    }

    fn call(&mut self, tool: &str, input: &Value) {
        // That is how claude hands in an answer that has a schema.
        self.is_calling |= tool != "StructuredOutput";
        self.show(&format!("> {tool} {}", clip(&plain(input), 400)));
    }

    fn show(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.shown.extend([text.trim_end(), "\n"]);
        }
    }
}

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn sum(value: &Value, pointers: &[&str]) -> u64 {
    pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()).fold(0, u64::saturating_add)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// For the agents that count cached input apart from the rest.
fn tokens(usage: &Value, fresh: &[&str], cached: &str, output: &[&str]) -> Tokens {
    let cached = sum(usage, &[cached]);
    Tokens { input: sum(usage, fresh).saturating_add(cached), cached, output: sum(usage, output) }
}

#[cfg(test)]
mod tests;

//! A request of either API, read into one shape.

use serde_json::{Value, json};

use super::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Api {
    Messages,
    Responses,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub(super) api: Api,
    /// `claude`, `codex`, `pi` or `opencode`.
    pub agent: String,
    /// What the user said so far, oldest first, without the context that the CLI adds in tags.
    pub prompts: Vec<String>,
    /// The tools' results since the last prompt, oldest first.
    pub results: Vec<String>,
    pub tools: Vec<Tool>,
    pub body: Value,
    /// The size of the body as it was sent.
    pub bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub namespace: Option<String>,
    pub name: String,
}

impl Request {
    pub(super) fn parse(url: &str, bytes: &[u8]) -> Option<Self> {
        let (agent, path) = url.split('?').next()?.strip_prefix('/')?.split_once('/')?;
        let (api, conversation) = match path {
            "v1/messages" => (Api::Messages, "messages"),
            "v1/responses" => (Api::Responses, "input"),
            _ => return None,
        };
        let body: Value = serde_json::from_slice(bytes).ok()?;
        let (mut prompts, mut results) = (Vec::new(), Vec::new());
        let mut hear = |block: &Value| match block["type"].as_str() {
            Some("tool_result") => results.push(text(&block["content"])),
            Some("function_call_output") => results.push(text(&block["output"])),
            _ => {
                let said = text(block);
                if !(said.is_empty() || said.starts_with('<') && said.trim_end().ends_with('>')) {
                    prompts.push(said);
                    results.clear();
                }
            }
        };
        for item in list(&body[conversation]) {
            if item["type"] == "function_call_output" {
                hear(item);
            } else if item["role"] == "user" {
                list(&item["content"]).iter().for_each(&mut hear);
            }
        }
        let name = |tool: &Value| tool["name"].as_str().or(tool["type"].as_str()).map(str::to_owned);
        let tools = list(&body["tools"]).iter().flat_map(|outer| {
            let (namespace, members) = match outer.get("tools") {
                Some(members) => (name(outer), members),
                None => (None, outer),
            };
            list(members)
                .iter()
                .filter_map(move |tool| Some(Tool { namespace: namespace.clone(), name: name(tool)? }))
        });
        let tools = tools.collect();
        Some(Self { api, agent: agent.to_owned(), prompts, results, tools, body, bytes: bytes.len() })
    }

    /// The last thing that the user said.
    pub fn prompt(&self) -> &str {
        self.prompts.last().map_or("", String::as_str)
    }

    /// Whether `text` is anywhere in the request: the history and the system prompt too.
    pub fn mentions(&self, text: &str) -> bool {
        let quoted = json!(text).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// The offered tool of this name, with or without an MCP server's prefix.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let exact = self.tools.iter().find(|tool| tool.name == name);
        exact.or_else(|| self.tools.iter().find(|tool| tool.name.ends_with(&format!("_{name}"))))
    }

    /// The answer to a request that a CLI makes for itself, outside the conversation.
    pub(super) fn answer_aside(&self) -> Option<Reply> {
        let schemas = ["/output_config/format/schema", "/text/format/schema"];
        let asked = schemas.iter().find_map(|path| self.body.pointer(path)?["properties"].as_object());
        let reply = match asked {
            Some(fields) if fields.contains_key("title") && self.mentions(" title") => {
                let title: serde_json::Map<_, _> =
                    fields.keys().map(|key| (key.clone(), json!("A test"))).collect();
                Reply::text(json!(title).to_string())
            }
            _ if self.tools.is_empty() && text(&self.body["system"]).contains("title") => {
                Reply::text("A test")
            }
            // claude's guess at what the user will type next.
            _ if self.prompt().starts_with("[SUGGESTION MODE") => Reply::text(" "),
            _ => return None,
        };
        Some(reply.costing(0, 0))
    }
}

/// Both APIs take one item in place of a list.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn text(content: &Value) -> String {
    let parts = list(content).iter().filter_map(|block| block.as_str().or(block["text"].as_str()));
    parts.collect::<Vec<_>>().join("\n")
}

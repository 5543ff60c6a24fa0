//! A reply as the server-sent events of each API.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{
    Reply, Request, Usage,
    reply::Content,
    request::{Api, Tool},
};

enum Block {
    Text(String),
    Call(Tool, Value),
}

pub(super) fn events(request: &Request, reply: &Reply) -> Vec<Value> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    let block = block(request, reply.content.clone());
    match request.api {
        Api::Messages => messages(id, &request.body["model"], &block, reply.usage),
        Api::Responses => responses(id, &block, reply.usage),
    }
}

/// A tool that was not offered is called all the same, so that a test can see the CLI refuse it.
fn block(request: &Request, content: Content) -> Block {
    let call = |name: &str, arguments| {
        let unoffered = || Tool { namespace: None, name: name.to_owned() };
        Block::Call(request.tool(name).cloned().unwrap_or_else(unoffered), arguments)
    };
    match content {
        Content::Text(text) | Content::Error { message: text, .. } => Block::Text(text),
        Content::Call { tool, arguments } => call(&tool, arguments),
        Content::Structured(value) => match request.tool("StructuredOutput") {
            Some(tool) => Block::Call(tool.clone(), value),
            None => Block::Text(value.to_string()),
        },
        Content::Shell(command) => match request.agent.as_str() {
            "codex" => call("exec_command", json!({"cmd": command, "login": false})),
            "claude" => call("Bash", json!({"command": command})),
            _ => call("bash", json!({"command": command, "description": "Run a command"})),
        },
    }
}

fn messages(id: u64, model: &Value, block: &Block, usage: Usage) -> Vec<Value> {
    let (start, deltas, stop): (_, Vec<_>, _) = match block {
        Block::Text(text) => (
            json!({"type": "text", "text": ""}),
            text.split_inclusive(' ').map(|word| json!({"type": "text_delta", "text": word})).collect(),
            "end_turn",
        ),
        Block::Call(tool, arguments) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool.name, "input": {}}),
            vec![json!({"type": "input_json_delta", "partial_json": arguments.to_string()})],
            "tool_use",
        ),
    };
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
        "content": [], "stop_reason": null, "usage": {"input_tokens": usage.input, "output_tokens": 0}});
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
    ];
    events.extend(
        deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": 0, "delta": delta})),
    );
    events.extend([
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": null},
            "usage": {"output_tokens": usage.output}}),
        json!({"type": "message_stop"}),
    ]);
    events
}

fn responses(id: u64, block: &Block, usage: Usage) -> Vec<Value> {
    let (response, item) = (format!("resp_{id}"), format!("msg_{id}"));
    let mut events = vec![json!({"type": "response.created", "response": {"id": response}})];
    let done = match block {
        Block::Text(text) => {
            let message = |text: &str| {
                json!({"type": "message", "id": item, "role": "assistant",
                    "content": [{"type": "output_text", "text": text}]})
            };
            events
                .push(json!({"type": "response.output_item.added", "output_index": 0, "item": message("")}));
            events.extend(text.split_inclusive(' ').map(|word| {
                json!({"type": "response.output_text.delta", "item_id": item, "output_index": 0,
                    "content_index": 0, "delta": word})
            }));
            message(text)
        }
        Block::Call(tool, arguments) => json!({"type": "function_call", "id": format!("fc_{id}"),
            "call_id": format!("call_{id}"), "namespace": tool.namespace, "name": tool.name,
            "arguments": arguments.to_string()}),
    };
    let usage = json!({"input_tokens": usage.input, "output_tokens": usage.output,
        "total_tokens": usage.input + usage.output});
    events.extend([
        json!({"type": "response.output_item.done", "output_index": 0, "item": done}),
        json!({"type": "response.completed", "response": {"id": response, "usage": usage}}),
    ]);
    events
}

//! A small MCP client on a child's pipes, for the tests and the benchmarks.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    time::Duration,
};

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

pub struct Client {
    pub child: Child,
    incoming: Receiver<Value>,
    early: HashMap<u64, Value>,
    sent: u64,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut client = Self::spawn(command);
        assert_eq!(client.greet("2025-11-25")["serverInfo"]["name"], "perseverance");
        client
    }

    /// With no handshake.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (heard, incoming)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), crossbeam_channel::unbounded());
        std::thread::spawn(move || {
            lines
                .map_while(|line| line.ok()?.parse::<Value>().ok())
                .try_for_each(|message| heard.send(message))
        });
        Self { child, incoming, early: HashMap::new(), sent: 0 }
    }

    pub fn greet(&mut self, version: &str) -> Value {
        let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let mut response = self.request("initialize", hello);
        self.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        response["result"].take()
    }

    pub fn write(&mut self, message: impl ToString) {
        self.child.stdin.as_mut().unwrap().write_all((message.to_string() + "\n").as_bytes()).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}));
        self.sent
    }

    fn receive(&mut self, id: u64, patience: Duration) -> Option<Value> {
        while !self.early.contains_key(&id) {
            let message = self.incoming.recv_timeout(patience).ok()?;
            self.early.insert(message["id"].as_u64().unwrap_or(0), message);
        }
        self.early.remove(&id)
    }

    /// The next message that answers none of our requests.
    pub fn unasked(&mut self) -> Value {
        self.receive(0, Duration::from_secs(40)).expect("the server said nothing")
    }

    /// The whole JSON-RPC response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.receive(id, Duration::from_secs(90)).expect("the server did not answer")
    }

    /// Starts a call, whose answer [`Self::answer`] gives.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// A tool's reply: JSON where it is JSON, else a string.
    pub fn answer_within(&mut self, id: u64, patience: Duration) -> Option<Value> {
        let response = self.receive(id, patience)?;
        let text = response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"));
        Some(text.parse().unwrap_or_else(|_| text.into()))
    }

    pub fn answer(&mut self, id: u64) -> Value {
        self.answer_within(id, Duration::from_secs(90)).expect("the server did not answer")
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin(tool, arguments);
        self.answer(id)
    }

    /// A plan of one node.
    pub fn look(&mut self, tool: &str, arguments: Value) -> Value {
        let node = json!({"id": "only", "tool": tool, "arguments": arguments});
        self.call("inspection_plan", json!({"version": 1, "nodes": [node], "max_result_bytes": 1 << 20}))
    }

    /// Starts an interactive command, and gives its handle.
    pub fn run(&mut self, argv: &[&str]) -> String {
        let started = self.call("command_start", json!({"argv": argv, "interactive": true}));
        started["handle"].as_str().unwrap_or_else(|| panic!("{started}")).to_owned()
    }
}

/// With SIGKILL.
impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Searches for `query`, then reads the first file that has it.
pub fn find_and_show(query: &str) -> Value {
    json!({"version": 1, "nodes": [
        {"id": "find", "tool": "search", "arguments": {"query": query}},
        {"id": "show", "tool": "read", "arguments": {"start_line": 1}, "depends_on": ["find"],
         "result_refs": [{"argument": "path", "node": "find", "pointer": "/matches/0/path"}]}]})
}

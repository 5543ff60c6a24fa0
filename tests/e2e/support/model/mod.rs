//! A scripted stand-in for the model APIs on loopback: Anthropic's Messages and OpenAI's Responses.

mod reply;
mod request;
mod stream;

use std::{
    io::{self, Write},
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use tiny_http::{Header, Response, Server};

pub use reply::{Reply, Usage};
pub use request::Request;

type Script = dyn Fn(&Request) -> Reply + Send + Sync;

pub struct Model {
    server: Arc<Server>,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    requests: Vec<Request>,
    usage: Usage,
    dropped: usize,
}

impl Model {
    /// Each request has its own thread, so `script` may block until the test lets it go on. A CLI's
    /// requests for a title never reach it, are not recorded and cost no tokens.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Self { server: server.clone(), seen: Arc::default() };
        let (script, seen): (Arc<Script>, _) = (Arc::new(script), model.seen.clone());
        thread::spawn(move || {
            for http in server.incoming_requests() {
                let (script, seen) = (script.clone(), seen.clone());
                thread::spawn(move || answer(http, &*script, &seen));
            }
        });
        model
    }

    /// The base address for one agent, which comes back as [`Request::agent`].
    pub fn url(&self, agent: &str) -> String {
        format!("http://{}/{agent}", self.server.server_addr())
    }

    /// In order of arrival, those still being answered included.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().requests.clone()
    }

    /// The sum over every reply that was sent to its end.
    pub fn usage(&self) -> Usage {
        self.seen.lock().usage
    }

    /// How many replies their client hung up on, as it does on Esc.
    pub fn dropped(&self) -> usize {
        self.seen.lock().dropped
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut http: tiny_http::Request, script: &Script, seen: &Mutex<Seen>) {
    let mut body = Vec::new();
    let _ = http.as_reader().read_to_end(&mut body);
    let Some(request) = Request::parse(http.url(), &body) else {
        return drop(http.respond(Response::empty(404)));
    };
    let reply = request.answer_aside().unwrap_or_else(|| {
        seen.lock().requests.push(request.clone());
        script(&request)
    });
    if let reply::Content::Error { status, message } = &reply.content {
        let error = serde_json::json!({"type": "error", "error": {"type": "api_error", "message": message}});
        let json: Header = "content-type: application/json".parse().unwrap();
        let response = Response::from_string(error.to_string()).with_status_code(*status).with_header(json);
        return drop(http.respond(response));
    }
    let count = || seen.lock().usage += reply.usage;
    if send(http.into_writer(), &stream::events(&request, &reply), reply.pace, count).is_err() {
        seen.lock().dropped += 1;
    }
}

/// `before_last` runs ahead of the closing event, so a client that has finished finds it done.
fn send(
    mut out: impl Write,
    events: &[serde_json::Value],
    pace: Duration,
    before_last: impl Fn(),
) -> io::Result<()> {
    out.write_all(
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n",
    )?;
    for (index, event) in events.iter().enumerate() {
        let kind = event["type"].as_str().unwrap();
        let text = format!("event: {kind}\ndata: {event}\n\n");
        write!(out, "{:x}\r\n{text}\r\n", text.len())?;
        if index + 1 == events.len() {
            before_last();
            out.write_all(b"0\r\n\r\n")?;
        }
        out.flush()?;
        if kind.ends_with("delta") {
            thread::sleep(pace);
        }
    }
    Ok(())
}

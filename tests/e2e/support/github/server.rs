//! HTTP on a bare socket, since some faults are about the connection itself.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;

use super::{
    graphql, rest,
    world::{Fault, Seen, World},
};

/// A GitHub on a loopback port.
pub struct GitHub {
    world: Arc<Mutex<World>>,
    pub address: SocketAddr,
}

impl GitHub {
    pub fn start() -> Self {
        // Loads the schema now, so that no request's deadline pays for it.
        graphql::validate("{ viewer { login } }").unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let github =
            Self { world: Arc::new(Mutex::new(World::new())), address: listener.local_addr().unwrap() };
        let world = Arc::downgrade(&github.world);
        thread::spawn(move || {
            for (stream, world) in listener.incoming().map_while(|stream| stream.ok().zip(world.upgrade())) {
                thread::spawn(move || serve(&stream, &world));
            }
        });
        github
    }

    pub fn api(&self) -> String {
        format!("http://{}/graphql", self.address)
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }
}

fn serve(mut stream: &TcpStream, world: &Mutex<World>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    // A TLS handshake starts with another byte, and has no lines to wait for.
    if !reader.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
    }
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |wanted: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    let mut body = String::new();
    reader
        .by_ref()
        .take(header("content-length").map_or(0, |length| length.parse().unwrap()))
        .read_to_string(&mut body)?;
    let line = head[0].rsplit_once(' ').unwrap().0.to_owned();
    let token = header("authorization").and_then(|value| value.strip_prefix("Bearer ")).map(str::to_owned);

    let mut request = Seen { line, token, body, cost: 0 };
    let (fault, status, mut headers, body) = {
        let mut world = world.lock();
        let (status, headers, body) = match world.fault.clone() {
            Some(Fault::Answer { status, headers, body }) => (status, headers, body),
            _ => answer(&mut world, &mut request),
        };
        world.seen.push(request);
        (world.fault.clone(), status, headers, body)
    };
    headers.push(("Date", DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::now()).unwrap()));
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let length = body.len();
    let whole = format!(
        "HTTP/1.1 {status} Stand-in\r\nContent-Length: {length}\r\nConnection: close\r\n{headers}\r\n{body}"
    );
    let sent = match fault {
        Some(Fault::Truncated | Fault::StallsHalfWay) => whole.len() - length / 2,
        Some(Fault::Stalls | Fault::HangsUp) => 0,
        _ => whole.len(),
    };
    stream.write_all(&whole.as_bytes()[..sent])?;
    if matches!(fault, Some(Fault::Stalls | Fault::StallsHalfWay)) {
        io::copy(&mut reader, &mut io::sink())?;
    }
    Ok(())
}

fn answer(world: &mut World, request: &mut Seen) -> (u16, Vec<(&'static str, String)>, String) {
    let (method, path) = request.line.split_once(' ').unwrap();
    let document = serde_json::from_str(&request.body).unwrap_or_default();
    let (status, body) = if request.token.as_ref() != Some(&world.token) {
        (401, json!({ "message": "Bad credentials" }).to_string())
    } else if let Some(recorded) = world.replay.as_ref().and_then(|replay| replay.get(&request.body)) {
        (200, recorded.clone())
    } else if path == "/graphql" {
        let (answer, cost) = graphql::answer(world, &document);
        request.cost = cost;
        world.replay.as_mut().map(|replay| replay.insert(request.body.clone(), answer.to_string()));
        (200, answer.to_string())
    } else {
        let (status, answer) = rest::answer(world, method, path, &document);
        (status, answer.to_string())
    };
    let budget = world.remaining.into_iter().flat_map(|remaining| {
        [
            ("X-RateLimit-Remaining", remaining.to_string()),
            ("X-RateLimit-Reset", world.reset_at.as_second().to_string()),
        ]
    });
    (status, budget.collect(), body)
}

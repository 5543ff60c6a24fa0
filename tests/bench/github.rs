//! Reading GitHub from a loopback stand-in that replays its answers, beside the same requests made by curl
//! (for `route`) or on a bare socket (for a poll).
//!
//! On the real network the time is the number of requests times GitHub's own, so those are printed too.

#[allow(dead_code)]
#[path = "../e2e/support/github"]
pub mod standin {
    mod graphql;
    mod rest;
    pub mod server;
    pub mod world;
}

use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use perseverance_core::{
    Home, Platform, Wake,
    env::{Environment, Harvests},
    model::MapId,
    store::Store,
    tracker::{Feed, github::Link},
};
use standin::{
    server::GitHub,
    world::{REPOSITORY, Seen, TOKEN},
};

use crate::measure::{binary, report_ratio, side_by_side, timed};

const ROUNDS: usize = 21;

type Yardstick<'a> = (&'a str, &'a dyn Fn(&[Seen]) -> Duration);

pub fn run() {
    measure(&[31, 17, 9, 6]);
    measure(&[45]);
    measure(&[31, 17, 9, 6].repeat(10));
}

fn measure(sizes: &[usize]) {
    let (github, root) = (GitHub::start(), tempfile::tempdir().unwrap());
    let (root, maps) =
        (root.path(), sizes.iter().map(|&size| github.world().chain("Map", size)).collect::<Vec<_>>());
    for issue in &mut github.world().issues {
        issue.body += &"\nA sentence that gives the question some background.".repeat(20);
    }
    // Only git is on PATH, so that no gh of this machine's is asked for a token.
    fs::create_dir(root.join("bin")).unwrap();
    std::os::unix::fs::symlink(Environment::inherited().find("git", root).unwrap(), root.join("bin/git"))
        .unwrap();
    fs::write(root.join(".profile"), format!("PATH='{}/bin'\n", root.display())).unwrap();
    let (home, api) = (root.display(), github.api());
    let variables = [
        ("HOME", home.to_string()),
        ("PATH", format!("{home}/bin")),
        ("SHELL", "/bin/bash".into()),
        ("GH_TOKEN", TOKEN.into()),
        (Home::VARIABLE, format!("{home}/data")),
        (Link::VARIABLE, api.clone()),
    ];
    let run = |program: &Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(variables.clone()).current_dir(root).stdout(Stdio::null());
        timed(|| assert!(command.status().unwrap().success(), "{command:?}"))
    };
    run(Path::new("git"), &["init", "-q"]);
    run(Path::new("git"), &["remote", "add", "origin", &format!("https://github.com/{REPOSITORY}")]);

    let curl = Environment::inherited().find("curl", root).unwrap();
    let authorization = format!("Authorization: Bearer {TOKEN}");
    let by_curl = |requests: &[Seen]| {
        let each = requests
            .iter()
            .flat_map(|seen| ["--next", "-sf", "-H", &authorization, "--data-raw", &seen.body, &api]);
        run(&curl, &each.skip(1).collect::<Vec<_>>())
    };
    let by_socket = |requests: &[Seen]| {
        let exchange = |Seen { body, .. }: &Seen| {
            let mut stream = TcpStream::connect(github.address).unwrap();
            let request = format!(
                "POST /graphql HTTP/1.1\r\n{authorization}\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
            stream.write_all(request.as_bytes()).unwrap();
            let answer = io::read_to_string(stream).unwrap();
            serde_json::from_str::<serde_json::Value>(answer.split_once("\r\n\r\n").unwrap().1).unwrap();
        };
        timed(|| requests.iter().for_each(exchange))
    };
    let compare = |what: &str, (name, yardstick): Yardstick, ours: &dyn Fn() -> Duration| {
        github.world().replay = Some(Default::default());
        github.world().spent();
        ours();
        let requests = github.world().seen.clone();
        let (count, points) = github.world().spent();
        let what = format!("{what} (requests: {count}, points: {points})");
        report_ratio(&what, name, side_by_side(ROUNDS, ours, || yardstick(&requests)));
    };
    let curl: Yardstick = ("curl fetching the same", &by_curl);
    let size = format!("{} tickets on {} maps", sizes.iter().sum::<usize>(), sizes.len());
    compare(&format!("route, {size}, with the login shell and git"), curl, &|| {
        run(&binary(), &["route", "--json"])
    });
    let first = MapId(maps[0].to_string());
    compare(&format!("route --map, {} of {size}", sizes[0]), curl, &|| {
        run(&binary(), &["route", "--json", "--map", &first.0])
    });

    let store = Store::open(&Home::at(&root.join("data")).unwrap()).unwrap();
    let harvests = Harvests::fixed(Environment::new(Platform::HERE, variables.clone()));
    let link = Link { api: Some(api.clone()), ..Link::default() };
    let feed = Feed::open_with(root.to_owned(), store, harvests, Wake::nobody(), link);
    // The read before a start sends the query of a poll, and can be waited for.
    let poll = || timed(|| drop(feed.fresh(&first, Duration::from_secs(60)).unwrap()));
    // The feed's own first read is not to be counted.
    while !feed.snapshot().settled() {
        std::thread::sleep(Duration::from_millis(10));
    }
    compare(
        &format!("a read of one map, as for a poll, {} of {size}", sizes[0]),
        ("a bare socket and a JSON parse", &by_socket),
        &poll,
    );
}

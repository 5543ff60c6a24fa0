//! Maps on GitHub, against the stand-in: through `route`, and through a feed with a clock of our own.

mod binding;
mod failures;
mod feed;
#[cfg(target_os = "linux")]
mod journeys;
mod live;
mod reading;

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use perseverance_core::{
    Home, Platform, Wake,
    env::{Environment, Harvests},
    model::{MapId, Tracker},
    store::Store,
    tracker::{Attention, Feed, NextRead, Snapshot, github::Link},
};
use serde_json::Value;

use crate::support::{Sandbox, github::GitHub, wait_for};

/// A folder with a GitHub behind it. Its clock stands still until a test moves it.
struct Project {
    sandbox: Sandbox,
    github: GitHub,
    seconds: Arc<AtomicI64>,
    deadline: Duration,
}

impl Project {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        let github = GitHub::behind(&mut sandbox);
        let seconds = Arc::new(Timestamp::now().as_second().into());
        Self { sandbox, github, seconds, deadline: Duration::from_secs(90) }
    }

    fn set(&mut self, name: &str, value: &str) {
        self.sandbox.variables.push((name.into(), value.into()));
    }

    fn add_to_profile(&self, line: &str) {
        let path = self.sandbox.home.join(".profile");
        fs::write(&path, format!("{}{line}\n", fs::read_to_string(&path).unwrap())).unwrap();
    }

    /// `route`, which must succeed.
    fn maps(&self) -> Vec<Value> {
        let (code, document) = self.sandbox.json(&["route"]);
        assert_eq!((code, &document["failures"]), (0, &Value::Array(vec![])));
        document["maps"].as_array().unwrap().clone()
    }

    /// `route`, which must fail in one way: its kind, then its message and hint.
    #[track_caller]
    fn failure(&self) -> (String, String) {
        let (code, document) = self.sandbox.json(&["route"]);
        let [failure] = &document["failures"].as_array().unwrap()[..] else { panic!("{document}") };
        assert_eq!((code, failure["tracker"].as_str()), (1, Some("github")));
        let text = |field: &str| failure[field].as_str().unwrap();
        (text("kind").into(), format!("{} {}", text("message"), text("hint")))
    }

    fn store(&self) -> Store {
        Store::open(&Home::at(&self.sandbox.data).unwrap()).unwrap()
    }

    fn link(&self) -> Link {
        let seconds = self.seconds.clone();
        Link {
            api: Some(self.github.api()),
            deadline: self.deadline,
            clock: Arc::new(move || Timestamp::from_second(seconds.load(Ordering::SeqCst)).unwrap()),
            glance: Duration::from_millis(10),
        }
    }

    fn feed(&self) -> Feed {
        let command = self.sandbox.command("");
        let variables = command.get_envs().map(|(name, value)| (name, value.unwrap()));
        let harvests = Harvests::fixed(Environment::new(Platform::HERE, variables));
        Feed::open_with(self.sandbox.project.clone(), self.store(), harvests, Wake::nobody(), self.link())
    }

    /// [`Project::watching`], once its read is in the cache.
    fn cached(&self, map: usize) -> Feed {
        let (feed, store) = (self.watching(map), self.store());
        wait_for("the cache", || {
            !store.cached_reads(&self.sandbox.project, Tracker::GitHub).unwrap().is_empty()
        });
        feed
    }

    /// A feed that has made its first read, with a live session on `map`.
    fn watching(&self, map: usize) -> Feed {
        let feed = self.feed();
        feed.attend(Attention { focused: false, on_screen: Some(id(map)), live: vec![id(map)] });
        until(&feed, "the first read", |snapshot| {
            snapshot.settled() && self.wait(snapshot).is_some_and(|wait| wait < 60)
        });
        feed
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.seconds.load(Ordering::SeqCst)).unwrap()
    }

    fn pass(&self, seconds: i64) {
        self.seconds.fetch_add(seconds, Ordering::SeqCst);
    }

    /// In how many seconds the feed means to read.
    fn wait(&self, snapshot: &Snapshot) -> Option<i64> {
        let NextRead::At { time, .. } = snapshot.next_read else { return None };
        Some((time.duration_since(self.now()) + SignedDuration::from_millis(999)).as_secs())
    }

    /// A read is planned sooner than any activity would have it.
    fn is_poked(&self, snapshot: &Snapshot) -> bool {
        self.wait(snapshot).is_some_and(|wait| wait < 10)
    }

    /// Lets the time pass until the next read, and gives the snapshot after it.
    #[track_caller]
    fn next_read(&self, feed: &Feed) -> Arc<Snapshot> {
        let before = until(feed, "a read to be planned", |snapshot| self.wait(snapshot).is_some());
        self.pass(self.wait(&before).unwrap());
        until(feed, "the read", |after| ![before.next_read, NextRead::Now].contains(&after.next_read))
    }
}

fn id(map: usize) -> MapId {
    MapId(map.to_string())
}

#[track_caller]
fn until(feed: &Feed, what: &str, holds: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
    let mut snapshot = feed.snapshot();
    wait_for(what, || {
        snapshot = feed.snapshot();
        holds(&snapshot)
    });
    snapshot
}

/// Each ticket as `id state`, with what it waits on.
fn rows(map: &Value) -> Vec<String> {
    let row = |ticket: &Value| {
        let waits = ticket["waits_on"].as_array().unwrap().iter();
        let words = [&ticket["id"], &ticket["state"]].into_iter().chain(waits);
        words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    map["tickets"].as_array().unwrap().iter().map(row).collect()
}

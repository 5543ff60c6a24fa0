//! States that are hard to bring about, laid over the sample project. The snapshot tests draw the same ones.

use std::sync::Arc;

use jiff::SignedDuration;
use perseverance_core::{
    diagnostics::Report,
    model::{Map, Tracker},
    tracker::{Binding, Bound, Failure, FailureKind, Late, NextRead, Refusal, Remote, Repository, Snapshot},
};
use serde::Deserialize;

use crate::window::scene::Scene;

macro_rules! scenarios {
    ($($scenario:ident $name:literal $($file:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scenario {
            $($scenario,)*
        }

        impl Scenario {
            pub const ALL: &[Self] = &[$(Self::$scenario),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$scenario => $name,)*
                }
            }

            fn fixture(self) -> Fixture {
                let text = match self {
                    $(Self::$scenario => concat!($(include_str!(concat!("../../../fixtures/scenarios/", $file)))?),)*
                };
                toml::from_str(text).expect("every scenario is tested")
            }
        }
    };
}

scenarios! {
    Sample "The sample project",
    MissingFolder "A missing folder",
    NotARepository "Not a git repository",
    NoGitHubRemote "No GitHub remote",
    SeveralRemotes "Several GitHub remotes",
    Unreachable "GitHub unreachable" "unreachable.toml",
    RateLimited "Rate limited" "rate-limited.toml",
    AuthFailed "Sign-in refused" "auth-failed.toml",
    MapGone "A map that has gone" "map-gone.toml",
    OldCache "An old cached read",
    BareLaunch "A bare macOS launch" "bare-launch.toml",
    RefusedShell "A shell that refuses" "refused-shell.toml",
    WindowsProfile "A Windows transcript" "windows-profile.toml",
}

#[derive(Deserialize)]
struct Fixture {
    failure: Option<Failure>,
    report: Option<Report>,
}

fn repository(owner: &str) -> Repository {
    Repository { host: "github.com".into(), owner: owner.into(), name: "fieldnotes".into() }
}

impl Scenario {
    pub fn has_report(self) -> bool {
        self.fixture().report.is_some()
    }

    /// Lays this over the folder on screen. Call again whenever a worker has changed the scene.
    pub fn stage(self, scene: &mut Scene) {
        let Some(open) = scene.open.as_mut().filter(|_| self != Self::Sample) else { return };
        let Fixture { failure, report } = self.fixture();
        let hours = |hours| SignedDuration::from_hours(hours);
        let empty = Snapshot { loaded: true, ..Snapshot::default() };
        let refused = |refusal| Snapshot { binding: Binding::Refused(refusal), ..empty.clone() };
        let on_github = |age, next_read| {
            let moved = |map: &Arc<Map>| {
                let mut map = Map::clone(map);
                map.tracker = Tracker::GitHub;
                Arc::new(map)
            };
            let mut snapshot = Snapshot::clone(&open.snapshot);
            snapshot.maps = snapshot.maps.iter().map(moved).collect();
            snapshot.summaries.iter_mut().for_each(|map| map.tracker = Tracker::GitHub);
            snapshot.binding =
                Binding::Bound(Bound { repository: repository("example"), others: Vec::new() });
            Snapshot {
                read_at: Some(scene.now - age),
                next_read,
                failures: Vec::from_iter(failure.clone()),
                ..snapshot
            }
        };
        let late = |minutes, why| NextRead::At {
            time: scene.now + SignedDuration::from_mins(minutes),
            late: Some(why),
        };
        let snapshot = match (self, failure.as_ref().map(|failure| failure.kind)) {
            (Self::MissingFolder, _) => Snapshot { missing: true, ..empty.clone() },
            (Self::NotARepository, _) => refused(Refusal::NotARepository),
            (Self::NoGitHubRemote, _) => {
                refused(Refusal::NoGitHubRemote { hosts: vec!["git.example.com".into()] })
            }
            (Self::SeveralRemotes, _) => {
                let remote =
                    |(name, owner): (&str, &str)| Remote { name: name.into(), repository: repository(owner) };
                refused(Refusal::SeveralRemotes(
                    [("origin", "example-fork"), ("upstream", "example")].map(remote).into(),
                ))
            }
            (Self::OldCache, _) => Snapshot { from_cache: true, ..on_github(hours(72), NextRead::Now) },
            (_, Some(FailureKind::Unreachable)) => on_github(hours(1) / 6, late(2, Late::BackOff)),
            (_, Some(FailureKind::RateLimited)) => on_github(hours(1) / 6, late(23, Late::RateLimited)),
            (_, Some(_)) => on_github(hours(2), NextRead::WhenPoked),
            (_, None) => Snapshot::clone(&open.snapshot),
        };
        for listed in scene.folders.iter_mut().filter(|listed| listed.path == open.path) {
            (listed.missing, listed.maps) = (snapshot.missing, snapshot.summaries.clone());
        }
        open.snapshot = Arc::new(snapshot);
        if report.is_some() {
            scene.report = report;
        }
        if self == Self::BareLaunch {
            open.agents = Some(Vec::new());
        }
    }
}

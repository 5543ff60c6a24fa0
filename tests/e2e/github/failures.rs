//! Every way for a read to go wrong ends in one of four failures, with its cause and its remedy.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimePrinter};
use perseverance_core::tracker::{FailureKind, Late, NextRead, Poke};

use super::{Project, id, until};
use crate::support::github::{Fault, GitHub, TOKEN};

#[test]
fn each_bad_answer_is_named() {
    let message =
        |status, text: &str| Fault::status(status, &serde_json::json!({ "message": text }).to_string());
    let project = Project::new();
    for (fault, kind, says) in [
        (Fault::HangsUp, "unreachable", "github.com"),
        (Fault::Truncated, "unreachable", "cut short"),
        (Fault::status(200, r#"{"data": {"a0": {"fou"#), "unreachable", "cut short"),
        (Fault::status(200, "<html>Sign in to the hotel's Wi-Fi</html>"), "unreachable", "not GitHub's JSON"),
        (Fault::status(200, "{}"), "unreachable", "not what was asked for"),
        (Fault::status(200, r#"{"data": {"a0": {"found": 7}}}"#), "unreachable", "not what was asked for"),
        (Fault::status(200, r#"{"data": {"a0": {"found": {"nodes": null}}}}"#), "unreachable", "holes"),
        (Fault::status(502, "<html>Unicorn!</html>"), "unreachable", "502 Bad Gateway"),
        (Fault::error("INTERNAL", &format!("Timeout for {TOKEN}.")), "unreachable", "Timeout for …."),
        (Fault::error("RATE_LIMITED", "API rate limit exceeded"), "rate_limited", "by itself"),
        (Fault::error("RATE_LIMIT", "API rate limit already exceeded"), "rate_limited", "by itself"),
        (message(403, "No").header("Retry-After", 30), "rate_limited", "how fast"),
        (message(403, "No").header("X-RateLimit-Remaining", 0), "rate_limited", "budget is spent"),
        (message(403, "You have exceeded a secondary rate limit"), "rate_limited", "how fast"),
        (message(200, "You have exceeded a secondary rate limit"), "rate_limited", "how fast"),
        (
            Fault::status(200, r#"{"errors": [{"message": "You have exceeded a secondary rate limit"}]}"#),
            "rate_limited",
            "how fast",
        ),
        (Fault::status(429, ""), "rate_limited", "how fast"),
        (message(401, "Bad credentials"), "auth_failed", "did not accept your sign-in. Run `gh auth login`"),
        (message(403, "Your account is suspended"), "auth_failed", "suspended"),
        (message(403, "No").header("X-GitHub-SSO", "required"), "auth_failed", "single sign-on"),
        (
            Fault::error("FORBIDDEN", "Resource protected by organization SAML enforcement"),
            "auth_failed",
            "gh auth refresh",
        ),
        (
            Fault::error("FORBIDDEN", "Resource not accessible by personal access token"),
            "auth_failed",
            "not accessible",
        ),
        (Fault::error("INSUFFICIENT_SCOPES", "Scopes"), "auth_failed", "gh auth refresh --scopes repo"),
        (Fault::error("NOT_FOUND", "Could not resolve"), "map_gone", "no repository acme/app"),
        (Fault::status(200, r#"{"data": {"a0": null}}"#), "map_gone", "gh auth status"),
    ] {
        project.github.world().fault = Some(fault.clone());
        let (found, text) = project.failure();
        assert!(found == kind && text.contains(says), "{fault:?} gave {found}: {text}");
        assert_eq!(project.github.world().spent().0, 1, "route does not try again after {fault:?}");
    }
}

#[test]
fn a_spent_budget_and_an_unseen_repository_are_named() {
    let project = Project::new();
    project.github.world().repositories.clear();
    assert!(project.failure().1.contains("no repository acme/app that tester can see"));
    project.github.world().remaining = Some(0);
    assert!(project.failure().1.contains("budget is spent"));
}

#[test]
fn a_server_that_speaks_no_tls_is_unreachable() {
    let mut project = Project::new();
    project.set("PERSEVERANCE_GITHUB_API", &project.github.api().replace("http", "https"));
    assert_eq!(project.failure().0, "unreachable");
    assert_eq!(project.github.world().spent(), (0, 0));
}

#[test]
fn the_token_follows_no_redirect_and_no_profile_can_move_it() {
    let (project, other) = (Project::new(), GitHub::start());
    project.add_to_profile(&format!("export PERSEVERANCE_GITHUB_API={}", other.api()));
    project.github.world().fault = Some(Fault::status(302, "").header("Location", other.api()));
    assert!(project.failure().1.contains("redirect"));
    assert_eq!(other.world().spent(), (0, 0));
}

#[test]
fn the_proxy_of_the_login_shell_is_used_and_never_sees_the_token() {
    let (mut project, proxy) = (Project::new(), GitHub::start());
    let target = format!("api.localhost:{}", project.github.address.port());
    project.set("PERSEVERANCE_GITHUB_API", &format!("https://{target}/graphql"));
    project.add_to_profile(&format!("export https_proxy=http://me:hunter2@{}", proxy.address));
    let (kind, text) = project.failure();
    assert!(
        kind == "unreachable" && text.contains("through the proxy 127.0.0.1") && !text.contains("hunter2"),
        "{text}"
    );
    let seen = proxy.world().seen[0].clone();
    assert_eq!((seen.line, seen.token), (format!("CONNECT {target}"), None));
}

#[test]
fn a_server_that_stalls_costs_the_deadline_and_the_map_stays() {
    let mut project = Project::new();
    let map = project.github.world().chain("Map", 2);
    drop(project.cached(map));
    project.deadline = Duration::from_millis(300);
    for fault in [Fault::Stalls, Fault::StallsHalfWay] {
        project.github.world().fault = Some(fault);
        let snapshot = project.watching(map).snapshot();
        assert_eq!(snapshot.failures[0].message, "github.com did not answer within 300ms.");
        assert_eq!((snapshot.maps[0].tickets.len(), snapshot.from_cache), (2, true));
    }
}

#[test]
fn a_rate_limit_is_waited_out_as_told() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    let feed = project.watching(map);
    let in_seconds = |seconds| Timestamp::now() + SignedDuration::from_secs(seconds);
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&in_seconds(900)).unwrap();
    let spent = Fault::error("RATE_LIMITED", "").header("X-RateLimit-Remaining", 0);
    for (fault, seconds) in [
        (Fault::status(429, ""), 60..=60),
        (Fault::status(403, "").header("Retry-After", 45), 45..=45),
        (Fault::status(403, "").header("Retry-After", date), 800..=900),
        (spent.header("X-RateLimit-Reset", in_seconds(1500).as_second()), 1400..=1500),
    ] {
        project.github.world().fault = Some(fault);
        let snapshot = project.next_read(&feed);
        assert!(matches!(snapshot.next_read, NextRead::At { late: Some(Late::RateLimited), .. }));
        assert!(seconds.contains(&project.wait(&snapshot).unwrap()), "{:?}", project.wait(&snapshot));
        project.github.world().spent();
        feed.poke(Poke::Refresh);
        assert!(
            feed.fresh(&id(map), project.deadline).unwrap_err().to_string().contains("once GitHub allows")
        );
        assert_eq!((project.github.world().spent().0, feed.snapshot().next_read), (0, snapshot.next_read));
    }
    project.github.world().fault = None;
    assert_eq!(project.next_read(&feed).failures, []);
}

#[test]
fn gh_is_asked_again_after_a_401_and_reading_then_waits_for_a_poke() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 1);
    let feed = project.watching(map);
    project.github.world().token = "gho_second".into();
    project.github.sign_in(&project.sandbox, &[("github.com", "gho_second")]);
    assert_eq!(project.next_read(&feed).failures, []);

    project.github.world().token = "gho_third".into();
    let refused = project.next_read(&feed);
    assert_eq!((refused.failures[0].kind, refused.next_read), (FailureKind::AuthFailed, NextRead::WhenPoked));
    assert_eq!(refused.maps.len(), 1);
    project.github.sign_in(&project.sandbox, &[("github.com", "gho_third")]);
    feed.poke(Poke::Focus);
    assert_eq!(project.next_read(&feed).failures, []);
}

#[test]
fn while_github_flaps_the_map_holds_still_and_the_ledger_stays_true() {
    let project = Project::new();
    let map = project.github.world().chain("Map", 3);
    let feed = project.watching(map);
    let good = feed.snapshot();
    for _ in 0..3 {
        let faults = [Fault::status(502, ""), Fault::Truncated, Fault::status(200, "<html>")];
        for (fault, wait) in faults.into_iter().zip([10, 20, 40]) {
            project.github.world().fault = Some(fault);
            let before = feed.snapshot().read_at;
            let failed = project.next_read(&feed);
            assert_eq!(
                (failed.failures[0].kind, project.wait(&failed)),
                (FailureKind::Unreachable, Some(wait))
            );
            assert_eq!((&failed.maps, failed.read_at), (&good.maps, before));
        }
        project.github.world().fault = None;
        project.github.world().issues[2].withheld = Some("SERVICE_UNAVAILABLE");
        let partial = project.next_read(&feed);
        assert!(partial.failures[0].message.contains("could not be read in full"));
        assert_eq!(partial.maps, good.maps);
        assert!(feed.fresh(&id(map), project.deadline).is_err(), "nothing starts from a read with holes");

        project.github.world().issues[2].withheld = None;
        let back = project.next_read(&feed);
        assert_eq!(
            (back.failures.len(), back.read_at, project.wait(&back)),
            (0, Some(project.now()), Some(10))
        );
        assert!(std::sync::Arc::ptr_eq(&back.maps[0], &good.maps[0]) && back.ledger.is_empty());
    }
}

#[test]
fn a_deleted_map_stays_until_the_person_looks_away_or_retries() {
    let project = Project::new();
    let [map, other] = ["Doomed", "Other"].map(|title| project.github.world().chain(title, 1));
    let feed = project.watching(map);
    project.github.world().edit(map).invisible = true;
    let gone = project.next_read(&feed);
    assert_eq!((gone.failures[0].kind, gone.next_read), (FailureKind::MapGone, NextRead::WhenPoked));
    assert!(gone.map(&id(map)).is_some());

    feed.attend(super::Attention { on_screen: Some(id(other)), ..Default::default() });
    until(&feed, "reading to go on", |snapshot| snapshot.next_read != NextRead::WhenPoked);
    let after = project.next_read(&feed);
    assert_eq!((after.failures.len(), after.summaries.len()), (0, 1));

    project.github.world().edit(other).labels.clear();
    assert_eq!(project.next_read(&feed).failures[0].kind, FailureKind::MapGone);
    feed.poke(Poke::Refresh);
    let after = project.next_read(&feed);
    assert_eq!((after.failures.len(), after.summaries.len()), (0, 0));
}

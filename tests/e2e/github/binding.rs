//! Which repository a folder stands for, and whose token goes where.

use std::{fs, os::unix::fs::PermissionsExt};

use perseverance_core::tracker::{Binding, Refusal, Snapshot};

use super::{Project, until};
use crate::support::github::TOKEN;

const MARKDOWN_MAP: &str = "# Local\n\n## Destination\nHere.\n";

fn with_origin(url: &str) -> Project {
    let project = Project::new();
    project.github.world().chain("On GitHub", 1);
    project.sandbox.git(&["remote", "set-url", "origin", url]);
    project
}

fn ssh_resolves(project: &Project, alias: &str, host: &str) {
    let ssh = project.sandbox.bin.join("ssh");
    fs::write(
        &ssh,
        format!("#!/bin/sh\n[ \"$*\" = '-G {alias}' ] && printf 'user git\\nhostname {host}\\n'\n"),
    )
    .unwrap();
    fs::set_permissions(&ssh, fs::Permissions::from_mode(0o755)).unwrap();
}

fn titles(project: &Project) -> Vec<String> {
    project.maps().iter().map(|map| map["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_repository_and_no_remote_are_failures_only_without_markdown_maps() {
    let project = with_origin("git@gitlab.com:acme/app.git");
    assert!(project.failure().1.contains("no GitHub remote. Keep maps in Markdown, or add a remote"));
    project.sandbox.git(&["remote", "set-url", "origin", "https://git.example/acme/app"]);
    assert!(project.failure().1.contains("`gh auth login --hostname git.example`"));
    let map = project.sandbox.write(".scratch/local/map.md", MARKDOWN_MAP);
    assert_eq!(titles(&project), ["Local"]);
    fs::remove_file(project.sandbox.bin.join("git")).unwrap();
    assert_eq!(titles(&project), ["Local"]);
    fs::remove_dir_all(project.sandbox.project.join(".git")).unwrap();
    assert_eq!(titles(&project), ["Local"]);
    fs::remove_file(map).unwrap();
    assert!(project.failure().1.contains("not a git repository"));
    assert_eq!(project.github.world().spent(), (0, 0));
}

#[test]
fn several_remotes_need_a_choice_which_is_remembered() {
    let project = with_origin("git@github.com:tester/app.git");
    project.sandbox.git(&["remote", "add", "upstream", "https://github.com/acme/app"]);
    project.sandbox.git(&["remote", "add", "zsame", "git@github.com:ACME/App.git"]);
    project.sandbox.write(".scratch/local/map.md", MARKDOWN_MAP);
    assert!(project.failure().1.contains("several GitHub remotes: tester/app, acme/app."));
    assert_eq!(project.sandbox.json(&["route"]).1["maps"][0]["title"], "Local");

    let feed = project.feed();
    let asked = until(&feed, "the question", Snapshot::settled);
    let Some(Refusal::SeveralRemotes(remotes)) = asked.refusal() else { panic!("{asked:?}") };
    feed.choose_remote(&remotes[1].repository);
    until(&feed, "the map", |snapshot| snapshot.maps.len() == 2);
    assert_eq!(titles(&project), ["Local", "On GitHub"]);
    let report = project.sandbox.json(&["doctor", ".scratch/.."]).1.to_string();
    assert!(report.contains("1 in Markdown, 1 on GitHub"), "{report}");

    project.github.world().repositories.insert("tester/app".into());
    feed.choose_remote(&remotes[0].repository);
    let moved =
        until(&feed, "the other repository", |snapshot| snapshot.maps.len() == 1 && snapshot.settled());
    assert_eq!((moved.failures.len(), moved.ledger.len()), (0, 0));
}

#[test]
fn the_default_of_gh_settles_the_choice() {
    let project = with_origin("git@github.com:tester/app.git");
    project.sandbox.git(&["config", "remote.origin.gh-resolved", "acme/app"]);
    assert_eq!(titles(&project), ["On GitHub"]);
    project.sandbox.git(&["config", "--unset", "remote.origin.gh-resolved"]);
    project.sandbox.git(&["remote", "add", "up.stream", "https://github.com/acme/app"]);
    project.sandbox.git(&["config", "remote.up.stream.gh-resolved", "base"]);
    assert_eq!(titles(&project), ["On GitHub"]);
}

#[test]
fn rewritten_urls_ssh_aliases_and_worktrees_are_followed() {
    let project = with_origin("hub:app");
    project.sandbox.git(&["config", "--global", "url.git@github.com:acme/.insteadOf", "hub:"]);
    assert_eq!(titles(&project), ["On GitHub"]);

    project.sandbox.git(&["remote", "set-url", "origin", "https://github.com/acme/app"]);
    project.sandbox.git(&["config", "url./srv/mirror/.insteadOf", "https://github.com/"]);
    assert_eq!(titles(&project), ["On GitHub"]);

    project.sandbox.git(&["remote", "set-url", "origin", "git@work:acme/app.git"]);
    ssh_resolves(&project, "work", "ssh.github.com");
    assert_eq!(titles(&project), ["On GitHub"]);

    project.sandbox.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    project.sandbox.git(&["worktree", "add", "-q", "../tree"]);
    fs::create_dir(project.sandbox.root.join("tree/below")).unwrap();
    assert_eq!(project.sandbox.json(&["route", "../tree/below"]).1["maps"][0]["title"], "On GitHub");
}

#[test]
fn a_host_that_gh_is_signed_in_to_is_github() {
    let project = with_origin("git@git.example:acme/app.git");
    ssh_resolves(&project, "git.example", "gateway.example");
    project
        .github
        .sign_in(&project.sandbox, &[("github.com", "gho_not_for_this_host"), ("git.example", TOKEN)]);
    assert_eq!(titles(&project), ["On GitHub"]);
}

#[test]
fn a_token_for_any_host_goes_nowhere_until_the_host_is_confirmed() {
    for (host, variable) in [("git.example", "GH_ENTERPRISE_TOKEN"), ("acme.ghe.com", "GH_TOKEN")] {
        let mut project = with_origin(&format!("https://{host}/acme/app.git"));
        project.set(variable, TOKEN);
        assert!(project.failure().1.contains("Nothing was sent there"));
        let feed = project.feed();
        let asked = until(&feed, "the question", Snapshot::settled);
        assert!(matches!(&asked.binding, Binding::Refused(Refusal::UnconfirmedHost(at)) if at.host == host));
        assert!(feed.fresh(&super::id(1), project.deadline).is_err());
        assert_eq!(project.github.world().spent(), (0, 0));

        feed.confirm_host(host);
        until(&feed, "the map", |snapshot| snapshot.maps.len() == 1);
        assert_eq!(titles(&project), ["On GitHub"]);
    }
}

#[test]
fn without_gh_or_a_sign_in_the_remedy_is_given_and_a_variable_will_do() {
    let project = with_origin("https://github.com/acme/app");
    project.github.sign_in(&project.sandbox, &[]);
    assert_eq!(
        project.failure(),
        ("auth_failed".into(), "gh is not signed in to github.com. Run `gh auth login`.".into())
    );
    fs::remove_file(project.sandbox.bin.join("gh")).unwrap();
    assert!(project.failure().1.contains("gh was not found. Install it"));
    project.add_to_profile("export GITHUB_TOKEN=ghp_expired");
    assert!(project.failure().1.contains("The token comes from GITHUB_TOKEN"));
    project.add_to_profile("export GH_TOKEN='two\nlines'");
    assert!(project.failure().1.contains("What GH_TOKEN gave is not a token"));
    project.add_to_profile(&format!("export GH_TOKEN=' {TOKEN}\r\n'"));
    assert_eq!(titles(&project), ["On GitHub"]);
}

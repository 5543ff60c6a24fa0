//! From a folder's git remotes to one GitHub repository.

use std::{collections::HashMap, path::Path, time::Duration};

use url::Url;

use super::token;
use crate::{
    Result,
    agent::LaunchPlan,
    env::Environment,
    git::{self, Git},
    tracker::{Binding, Bound, Refusal, Remote, Repository, binding::GITHUB_COM},
};

/// Other names of github.com.
const SAME_AS_GITHUB: &[&str] = &[GITHUB_COM, "www.github.com", "ssh.github.com"];
/// Not worth asking the operator about.
const OTHER_FORGES: &[&str] =
    &["gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com", "ssh.dev.azure.com", "git.sr.ht"];

/// What the operator has told us.
pub struct Answers {
    pub chosen: Option<Repository>,
    pub confirmed: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Trusted,
    Unconfirmed,
    NotGitHub,
}

/// Whether git could find a repository here. It spares a plain folder the wait for the environment.
pub fn may_be_a_repository(folder: &Path) -> bool {
    let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    git::enclosing(&real).is_some()
}

pub fn bind(environment: &Environment, folder: &Path, answers: &Answers) -> Binding {
    try_bind(environment, folder, answers).unwrap_or_else(|error| Binding::Refused(Refusal::GitFailed(error)))
}

fn try_bind(environment: &Environment, folder: &Path, answers: &Answers) -> Result<Binding> {
    let git = Git::new(environment, folder)?;
    let listing = match git.text(["remote", "-v"]) {
        Err(_) if git.top()?.is_none() => return Ok(Binding::Refused(Refusal::NotARepository)),
        listing => listing?,
    };
    let setting = |remote: &str, name: &str| {
        let wanted = format!("remote.{remote}.{name}");
        git.config().find(|(key, _)| *key == wanted).map(|(_, value)| value)
    };

    let mut standings = HashMap::new();
    let mut standing_of = |host: &str| {
        *standings.entry(host.to_owned()).or_insert_with(|| standing(environment, folder, host, answers))
    };
    let (mut remotes, mut default, mut elsewhere) = (Vec::<Remote>::new(), None, vec![]);
    for (name, rewritten) in listing.lines().filter_map(fetch_url) {
        // `insteadOf` may expand a short name to GitHub, or send GitHub's address to a mirror.
        let urls = [Some(rewritten), setting(name, "url").filter(|url| *url != rewritten)];
        for (mut repository, over_ssh) in urls.into_iter().flatten().filter_map(parse) {
            if over_ssh && standing_of(&repository.host) != Standing::Trusted {
                repository.host = ssh_host(environment, folder, &repository.host).unwrap_or(repository.host);
            }
            if standing_of(&repository.host) == Standing::NotGitHub {
                elsewhere.push(repository.host);
                continue;
            }
            let named = setting(name, "gh-resolved").and_then(|value| resolved(value, &repository));
            for repository in [Some(repository), named.clone()].into_iter().flatten() {
                if !remotes.iter().any(|known| known.repository.is(&repository)) {
                    remotes.push(Remote { name: name.to_owned(), repository });
                }
            }
            default = default.or(named);
            break;
        }
    }

    let among = |wanted: &Repository| remotes.iter().position(|remote| remote.repository.is(wanted));
    let only = (remotes.len() == 1).then_some(0);
    let Some(index) = answers.chosen.iter().chain(&default).find_map(among).or(only) else {
        elsewhere.retain(|host| !OTHER_FORGES.contains(&host.as_str()));
        return Ok(Binding::Refused(match remotes.is_empty() {
            true => Refusal::NoGitHubRemote { hosts: elsewhere },
            false => Refusal::SeveralRemotes(remotes),
        }));
    };
    let repository = remotes.remove(index).repository;
    Ok(match standing_of(&repository.host) {
        Standing::Trusted => Binding::Bound(Bound { repository, others: remotes }),
        _ => Binding::Refused(Refusal::UnconfirmedHost(repository)),
    })
}

fn standing(environment: &Environment, folder: &Path, host: &str, answers: &Answers) -> Standing {
    let is_default = environment.get("GH_HOST").is_some_and(|default| default.eq_ignore_ascii_case(host));
    if OTHER_FORGES.contains(&host) {
        Standing::NotGitHub
    } else if host == GITHUB_COM
        || is_default
        || answers.confirmed.iter().any(|confirmed| confirmed == host)
        || token::gh_is_signed_in(environment, folder, host)
    {
        Standing::Trusted
    } else if token::from_variable(environment, host).is_some() {
        Standing::Unconfirmed
    } else {
        Standing::NotGitHub
    }
}

/// One line of `git remote -v`. A partial clone adds its filter after `(fetch)`.
fn fetch_url(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.split_once('\t')?;
    Some((name, rest.rsplit_once(" (fetch)")?.0))
}

/// What `gh repo set-default` wrote on a remote: `base`, or another repository on the same host.
fn resolved(value: &str, remote: &Repository) -> Option<Repository> {
    if value == "base" {
        return Some(remote.clone());
    }
    let mut parts = value.rsplit('/');
    let (name, owner) = (parts.next()?, parts.next()?);
    repository(&remote.host, owner, name)
}

/// The repository that a remote's URL names, and whether it is reached over SSH.
fn parse(remote: &str) -> Option<(Repository, bool)> {
    let remote = remote.trim();
    let url = match remote.split_once(':')? {
        (_, rest) if rest.starts_with("//") => Url::parse(remote),
        // A Windows drive, or a path with a colon in it.
        (host, _) if host.len() < 2 || host.contains(['/', '\\']) => return None,
        (host, path) => Url::parse(&format!("ssh://{host}/{path}")),
    };
    let url = url.ok()?;
    let host = match (url.scheme(), url.port()) {
        ("https", Some(port)) => format!("{}:{port}", url.host_str()?),
        _ => url.host_str()?.to_owned(),
    };
    let [owner, name] = url.path_segments()?.filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] else {
        return None;
    };
    let repository = repository(&host, owner, name.strip_suffix(".git").unwrap_or(name))?;
    Some((repository, url.scheme().contains("ssh")))
}

/// These end up in arguments, prompts and commands that we suggest, so only plain names pass.
fn repository(host: &str, owner: &str, name: &str) -> Option<Repository> {
    let plain = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'))
    };
    let named = plain(owner) && !owner.starts_with('-') && plain(name);
    named.then_some(Repository { host: plain_host(host)?, owner: owner.into(), name: name.into() })
}

fn plain_host(host: &str) -> Option<String> {
    let host = host.to_ascii_lowercase();
    let plain = host.starts_with(|c: char| c.is_ascii_alphanumeric())
        && host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-' | ':'));
    plain.then(|| if SAME_AS_GITHUB.contains(&host.as_str()) { GITHUB_COM.into() } else { host })
}

/// The host behind a name in the operator's SSH configuration. `ssh -G` only prints; it does not connect.
fn ssh_host(environment: &Environment, folder: &Path, alias: &str) -> Option<String> {
    let ssh = environment.prepare(&LaunchPlan::new(["ssh", "-G", alias]), folder).ok()?;
    let printed = String::from_utf8(ssh.output(Duration::from_secs(5)).ok()?.stdout).ok()?;
    plain_host(printed.lines().find_map(|line| line.strip_prefix("hostname "))?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::testing::{damaged, seeded};

    const FORMS: [&str; 9] = [
        "https://github.com/acme/app",
        "https://github.com/acme/app.git/",
        " HTTPS://someone:secret@WWW.GitHub.com:443/acme/app.git ",
        "git@github.com:acme/app.git",
        "git@GitHub.com:/acme/app",
        "github.com:acme/app",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git+ssh://git@github.com/acme/app.git",
        "git://github.com/acme/app.git",
    ];

    fn named(url: &str) -> Option<String> {
        parse(url).map(|(repository, _)| repository.to_string())
    }

    #[test]
    fn every_form_of_remote_names_its_repository() {
        for url in FORMS {
            assert_eq!(named(url).as_deref(), Some("acme/app"), "{url}");
        }
        assert_eq!(named("https://git.example:8443/a/b.c.git").unwrap(), "git.example:8443/a/b.c");
        assert_eq!(named("https://github.com@git.example/a/b").unwrap(), "git.example/a/b");
        assert_eq!(named("ssh://git@git.example:2222/a/b").unwrap(), "git.example/a/b");
    }

    #[test]
    fn paths_and_odd_names_are_not_repositories() {
        for url in [
            "/srv/acme/app.git",
            "../app",
            "C:/acme/app",
            "./a:b/c",
            "file:///acme/app",
            "https://github.com/acme",
            "https://git.example/group/sub/app",
            "ssh://-oProxyCommand=x/a/b",
            "git@github.com:acme/$(app)",
        ] {
            assert_eq!(named(url), None, "{url}");
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn whatever_is_accepted_is_plain(url in prop_oneof![
            "(https://|ssh://|git@|)[ -~é]{0,6}[:/][ -~é]{0,4}/[ -~é]{0,4}",
            damaged(FORMS.map(Vec::from).into()).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        ]) {
            if let Some(name) = named(&url) {
                prop_assert!(!name.starts_with('-'));
                prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "._-:/".contains(c)));
            }
        }
    }
}

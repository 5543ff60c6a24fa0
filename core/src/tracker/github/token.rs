//! The operator's GitHub token, from `gh` or from the environment. It is kept in memory only.

use std::{path::Path, time::Duration};

use secrecy::{ExposeSecret, SecretString};

use crate::{
    Error, Result,
    agent::LaunchPlan,
    env::Environment,
    tracker::{Failure, FailureKind, binding::GITHUB_COM},
};

const CLOUD_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/// Time to answer the system's question about the keychain.
const GH_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Token {
    pub secret: SecretString,
    /// The variable that holds it. While that is set, signing in again with `gh` changes nothing.
    pub variable: Option<&'static str>,
}

/// Run by GitHub itself: github.com, or Enterprise Cloud with data residency.
pub fn is_cloud(host: &str) -> bool {
    host == GITHUB_COM || host.ends_with(".ghe.com")
}

fn variables(host: &str) -> [&'static str; 2] {
    if is_cloud(host) { CLOUD_VARIABLES } else { SERVER_VARIABLES }
}

/// A `gh auth` command for `host`, quoted for a hint.
pub fn gh_auth(command: &str, host: &str) -> String {
    match host {
        GITHUB_COM => format!("`gh auth {command}`"),
        _ => format!("`gh auth {command} --hostname {host}`"),
    }
}

pub fn from_variable(environment: &Environment, host: &str) -> Option<Token> {
    variables(host).into_iter().find_map(|name| {
        let value = environment.get(name)?.to_str()?.trim();
        (!value.is_empty()).then(|| Token { secret: value.into(), variable: Some(name) })
    })
}

/// `gh` offers a token from the environment for any host at all, so those are hidden from it here.
pub fn gh_is_signed_in(environment: &Environment, folder: &Path, host: &str) -> bool {
    ask_gh(environment, folder, host, &[CLOUD_VARIABLES, SERVER_VARIABLES].concat()).is_ok()
}

pub fn find(environment: &Environment, folder: &Path, host: &str) -> Result<Token, Failure> {
    let login = gh_auth("login", host);
    let refuse = |message: String, hint: String| Failure::github(FailureKind::AuthFailed, message, hint);
    let token = match (ask_gh(environment, folder, host, &[]), from_variable(environment, host)) {
        (Ok(secret), Some(set)) if set.secret.expose_secret() == secret.expose_secret() => set,
        (Ok(secret), _) => Token { secret, variable: None },
        (Err(_), Some(set)) => set,
        (Err(_), None) if environment.find("gh", folder).is_none() => {
            return Err(refuse(
                "Reading GitHub needs a sign-in, and gh was not found.".into(),
                format!("Install it from cli.github.com and run {login}, or set {}.", variables(host)[0]),
            ));
        }
        (Err(error), None) => return Err(refuse(error.message, format!("Run {login}."))),
    };
    if token.secret.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(token);
    }
    let source = token.variable.unwrap_or("gh auth token");
    Err(refuse(format!("What {source} gave is not a token."), "It must be one word of ASCII.".into()))
}

fn ask_gh(environment: &Environment, folder: &Path, host: &str, hidden: &[&str]) -> Result<SecretString> {
    let mut plan = LaunchPlan::new(["gh", "auth", "token", "--hostname", host]);
    plan.remove = hidden.iter().map(ToString::to_string).collect();
    plan.set = vec![("GH_NO_UPDATE_NOTIFIER".into(), "1".into()), ("GH_PROMPT_DISABLED".into(), "1".into())];
    let output = environment.prepare(&plan, folder)?.output(GH_LIMIT)?;
    let printed = String::from_utf8_lossy(&output.stdout);
    // A version manager's wrapper may print lines of its own first.
    if let Some(token) = printed.trim().lines().next_back().filter(|_| output.status.success()) {
        return Ok(token.trim().into());
    }
    let said = environment.mask(&String::from_utf8_lossy(&output.stderr));
    Err(Error::failed(match said.trim().lines().next() {
        Some(cause) if !cause.starts_with("no oauth token") => {
            format!("gh gave no token for {host}: {cause}")
        }
        _ => format!("gh is not signed in to {host}."),
    }))
}

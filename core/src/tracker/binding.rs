//! Which GitHub repository a folder stands for, or why none.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;

pub const GITHUB_COM: &str = "github.com";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    /// In lower case, with its port if the web address has one.
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl Repository {
    /// `owner/name`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn url(&self) -> String {
        format!("https://{}/{}", self.host, self.full_name())
    }

    /// GitHub's names ignore letter case.
    pub fn is(&self, other: &Self) -> bool {
        self.url().eq_ignore_ascii_case(&other.url())
    }
}

/// As `gh --repo` takes it: `owner/name`, after the host if that is not github.com.
impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host != GITHUB_COM {
            write!(f, "{}/", self.host)?;
        }
        f.write_str(&self.full_name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remote {
    /// Such as `origin`.
    pub name: String,
    pub repository: Repository,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    /// Waiting for the environment.
    #[default]
    Pending,
    Bound(Bound),
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Bound {
    pub repository: Repository,
    /// The folder's other GitHub repositories, for changing the choice.
    pub others: Vec<Remote>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NotARepository,
    /// git is not installed, or will not read this repository.
    GitFailed(Error),
    /// `hosts` are where its remotes are instead.
    NoGitHubRemote {
        hosts: Vec<String>,
    },
    /// Answered by [`Feed::choose_remote`](super::Feed::choose_remote).
    SeveralRemotes(Vec<Remote>),
    /// `gh` is not signed in to this host, but a token in the environment would be sent to it.
    /// Answered by [`Feed::confirm_host`](super::Feed::confirm_host).
    UnconfirmedHost(Repository),
}

impl Binding {
    pub fn repository(&self) -> Option<&Repository> {
        match self {
            Self::Bound(bound) => Some(&bound.repository),
            Self::Pending | Self::Refused(_) => None,
        }
    }
}

impl Refusal {
    /// There may well be maps on GitHub, and only the person can say where to look.
    pub fn needs_an_answer(&self) -> bool {
        matches!(self, Self::SeveralRemotes(_) | Self::UnconfirmedHost(_))
    }

    pub fn message(&self) -> String {
        match self {
            Self::NotARepository => {
                "This folder is not a git repository, so it has no maps on GitHub.".into()
            }
            Self::GitFailed(error) => error.message.clone(),
            Self::NoGitHubRemote { .. } => "This repository has no GitHub remote.".into(),
            Self::SeveralRemotes(remotes) => {
                let names: Vec<_> = remotes.iter().map(|remote| remote.repository.to_string()).collect();
                format!("This folder has several GitHub remotes: {}.", names.join(", "))
            }
            Self::UnconfirmedHost(Repository { host, .. }) => {
                format!(
                    "This folder's remote is on {host}, which gh is not signed in to. Nothing was sent there."
                )
            }
        }
    }

    pub fn hint(&self) -> String {
        match self {
            Self::NotARepository => "Keep maps in Markdown, or open a clone of the repository.".into(),
            Self::GitFailed(_) => {
                "Maps on GitHub are found through git. Markdown maps do not need it.".into()
            }
            Self::NoGitHubRemote { hosts } => match hosts.first() {
                None => "Keep maps in Markdown, or add a remote with `git remote add origin URL`.".into(),
                Some(host) => format!(
                    "Keep maps in Markdown or, if {host} is GitHub Enterprise, run `gh auth login --hostname {host}`."
                ),
            },
            Self::SeveralRemotes(_) => {
                "Choose the one that holds the maps, or run `gh repo set-default`.".into()
            }
            Self::UnconfirmedHost(Repository { host, .. }) => format!(
                "If it is your GitHub Enterprise, confirm it to use the token in your environment there, \
                 or run `gh auth login --hostname {host}`."
            ),
        }
    }
}

//! A stand-in for GitHub. It shows what we send and how we take the answers, not what GitHub does.

pub mod graphql;
mod rest;
mod server;
mod world;

use std::fs;

use serde_json::json;
pub use server::GitHub;
pub use world::{Fault, LOGIN, REPOSITORY, TOKEN};

use super::{Sandbox, standin};

impl GitHub {
    /// Makes the sandbox's project a clone of [`REPOSITORY`], with a `gh` that is signed in to it.
    pub fn behind(sandbox: &mut Sandbox) -> Self {
        let github = Self::start();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.git(&["remote", "add", "origin", &format!("https://github.com/{REPOSITORY}.git")]);
        sandbox.variables.push(("PERSEVERANCE_GITHUB_API".into(), github.api()));
        std::os::unix::fs::symlink(standin(), sandbox.bin.join("gh")).unwrap();
        github.sign_in(sandbox, &[("github.com", TOKEN)]);
        github
    }

    /// Sets the hosts that the stand-in for `gh` has a token for.
    pub fn sign_in(&self, sandbox: &Sandbox, hosts: &[(&str, &str)]) {
        let hosts: serde_json::Value = hosts.iter().copied().collect();
        let settings = json!({ "server": self.address.to_string(), "hosts": hosts });
        fs::write(sandbox.home.join("gh.json"), settings.to_string()).unwrap();
    }
}

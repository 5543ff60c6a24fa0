use std::{
    ffi::{OsStr, OsString},
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Prepared, resolve, secrets};
use crate::{Platform, Result, agent::LaunchPlan};

/// A set of variables, which may hold secrets: it is never stored, and `Debug` shows no value.
#[derive(Clone, PartialEq, Eq)]
pub struct Environment {
    platform: Platform,
    variables: Arc<Vec<(OsString, OsString)>>,
}

impl Environment {
    /// What this process was started with.
    pub fn inherited() -> Self {
        Self::new(Platform::HERE, std::env::vars_os())
    }

    pub fn new(
        platform: Platform,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { platform, variables: Arc::new(variables) }
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    pub fn variables(&self) -> &[(OsString, OsString)] {
        &self.variables
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let found = self.variables.iter().rfind(|(other, _)| same_name(self.platform, other, name));
        found.map(|(_, value)| value.as_os_str())
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set(name, value);
        self
    }

    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.remove(name);
        self
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.remove(name);
        Arc::make_mut(&mut self.variables).push((name.into(), value.into()));
    }

    fn remove(&mut self, name: &str) {
        if self.get(name).is_some() {
            Arc::make_mut(&mut self.variables).retain(|(other, _)| !same_name(self.platform, other, name));
        }
    }

    /// `text` without the secrets that these variables hold, or anything shaped like a well-known token.
    pub fn mask(&self, text: &str) -> String {
        secrets::Secrets::of(self).mask(text).into_owned()
    }

    /// The file that `name` would run: a path from `cwd`, or a name on `PATH`.
    pub fn find(&self, name: &str, cwd: &Path) -> Option<PathBuf> {
        resolve::find(self, name, cwd)
    }

    /// The operator's shell, as a terminal would start it.
    pub fn login_shell(&self) -> LaunchPlan {
        let shell = self.shell().to_string_lossy().into_owned();
        LaunchPlan::new([shell.as_str(), if self.platform == Platform::Windows { "-NoLogo" } else { "-l" }])
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.get(if self.platform == Platform::Windows { "USERPROFILE" } else { "HOME" }).map(Path::new)
    }

    pub(super) fn shell(&self) -> PathBuf {
        let named = |name| self.get(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if self.platform != Platform::Windows {
            return named("SHELL").or_else(account_shell).unwrap_or_else(|| "/bin/sh".into());
        }
        self.find("pwsh", Path::new("")).unwrap_or_else(|| {
            let mut path = named("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
            path.extend(["System32", "WindowsPowerShell", "v1.0", "powershell.exe"]);
            path
        })
    }

    /// Follows the plan's program through scripts and shims to a native image.
    pub fn prepare(&self, plan: &LaunchPlan, cwd: &Path) -> Result<Prepared> {
        Prepared::new(self, plan, cwd)
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.variables.len())
    }
}

fn same_name(platform: Platform, one: &OsStr, other: &str) -> bool {
    if platform == Platform::Windows { one.eq_ignore_ascii_case(other) } else { one == other }
}

/// The shell in the account database, which portable-pty looks up when `SHELL` is not set.
fn account_shell() -> Option<PathBuf> {
    let mut builder = portable_pty::CommandBuilder::new_default_prog();
    builder.env_remove("SHELL");
    cfg!(unix).then(|| builder.get_shell().into())
}

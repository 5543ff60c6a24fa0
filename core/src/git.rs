//! The one way that we run git.
//!
//! A folder may come from anyone, and its git configuration can name programs: hooks, a file system
//! monitor, filters, diff drivers. None of them runs. The operator's own filters, such as Git LFS, do.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    Context, Error, Result,
    agent::LaunchPlan,
    env::{Environment, Prepared},
};

/// Long enough to check out a very large repository.
const LIMIT: Duration = Duration::from_secs(300);

const ALWAYS: &[(&str, &str)] = &[
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.longpaths", "true"),
    ("commit.gpgSign", "false"),
    ("log.showSignature", "false"),
    ("diff.ignoreSubmodules", "dirty"),
    ("diff.submodule", "short"),
    ("submodule.recurse", "false"),
    ("maintenance.auto", "false"),
    ("gc.auto", "0"),
];

const VARIABLES: &[(&str, &str)] = &[
    // No transport at all, so a partial clone cannot start one to fetch an object.
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];

/// Set when we are ourselves run from a git hook. They would point git at another repository.
const REDIRECTING: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG"];

#[derive(Clone, Debug)]
pub struct Git {
    environment: Environment,
    folder: PathBuf,
    config: Vec<Setting>,
    variables: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
struct Setting {
    from_folder: bool,
    key: String,
    value: String,
}

impl Git {
    /// Reads the configuration as it is now. `folder` need not be a repository.
    pub fn new(environment: &Environment, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        let mut git = Self { environment: environment.clone(), folder, config: vec![], variables: vec![] };
        let listing = git.text(["config", "--list", "--show-scope", "-z"])?;
        let mut fields = listing.split('\0');
        while let (Some(scope), Some(entry)) = (fields.next(), fields.next()) {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let from_folder = matches!(scope, "local" | "worktree");
            git.config.push(Setting { from_folder, key: key.into(), value: value.into() });
        }
        // An older git ignores the variables that switch the folder's programs off.
        if !git.config.iter().any(|setting| !setting.from_folder && setting.key == "core.hookspath") {
            return Err(
                Error::failed("This git is too old to be run safely.").hint("Install git 2.31 or later.")
            );
        }
        Ok(git)
    }

    /// The same git, for another folder.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        Self::new(&self.environment, folder)
    }

    /// Also keeps `other`'s drivers from running, for a command that reaches into its folder.
    #[must_use]
    pub fn guarding(mut self, other: Self) -> Self {
        self.config.extend(other.config.into_iter().filter(|setting| setting.from_folder));
        self
    }

    /// With one more variable, such as `GIT_INDEX_FILE`.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Every key and value that [`Git::new`] found, the one that wins last.
    pub fn config(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.config.iter().map(|setting| (setting.key.as_str(), setting.value.as_str()))
    }

    /// What git printed. An exit code other than 0 is an error that quotes git.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<u8>> {
        let arguments: Vec<String> = arguments.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let output = self.prepare(&arguments)?.output(LIMIT)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = self.environment.mask(String::from_utf8_lossy(&output.stderr).trim());
        let cause = if said.is_empty() { output.status.to_string() } else { said };
        Err(cause.trim_start_matches("fatal: ")).context(|| {
            format!(
                "git {} failed in {}",
                arguments.first().map_or("", String::as_str),
                self.folder.display()
            )
        })
    }

    /// [`Git::run`] as text, without the last line ending.
    pub fn text(&self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end_matches(['\r', '\n']).to_owned())
    }

    /// The command that [`Git::run`] runs, for a caller that needs its pipes or its exit code.
    pub fn prepare(&self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Prepared> {
        let mut plan = LaunchPlan::new(["git"]);
        plan.argv.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        if matches!(plan.argv.get(1).map(String::as_str), Some("diff" | "show" | "log")) {
            plan.argv.splice(2..2, ["--no-ext-diff".into(), "--no-textconv".into()]);
        }
        plan.remove = REDIRECTING.iter().map(ToString::to_string).collect();
        plan.set = VARIABLES.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();

        // As variables, because `-c` cannot name a driver with `=` in its name. Ours follow the operator's.
        let theirs = self.environment.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
        let mut count: usize = theirs.unwrap_or(0);
        for (key, value) in self.overrides() {
            plan.set.push((format!("GIT_CONFIG_KEY_{count}"), key));
            plan.set.push((format!("GIT_CONFIG_VALUE_{count}"), value));
            count += 1;
        }
        plan.set.push(("GIT_CONFIG_COUNT".into(), count.to_string()));
        plan.set.extend(self.variables.iter().cloned());
        self.environment.prepare(&plan, &self.folder)
    }

    /// Puts each driver that the folder configures back to what the operator has, or to nothing.
    fn overrides(&self) -> impl Iterator<Item = (String, String)> {
        let operators = |key: &str| {
            let setting = self.config.iter().rfind(|setting| !setting.from_folder && setting.key == key);
            setting.map(|setting| setting.value.clone()).unwrap_or_default()
        };
        let drivers = self.config.iter().filter(|setting| setting.from_folder).filter_map(move |setting| {
            let (driver, variable) = setting.key.rsplit_once('.')?;
            match (driver.split_once('.')?.0, variable) {
                ("filter", _) | ("merge", "driver") => Some((setting.key.clone(), operators(&setting.key))),
                ("hook", "command") => Some((format!("{driver}.enabled"), "false".into())),
                _ => None,
            }
        });
        ALWAYS.iter().map(|(key, value)| (key.to_string(), value.to_string())).chain(drivers)
    }

    /// Stages every change. It refuses while one needs a filter that we switch off, such as git-crypt's:
    /// that file would be stored as it is.
    pub fn add_all(&self) -> Result<()> {
        let filtered = self.overrides().filter(|(_, program)| program.is_empty()).filter_map(|(key, _)| {
            let (name, variable) = key.strip_prefix("filter.")?.rsplit_once('.')?;
            matches!(variable, "clean" | "process").then(|| format!(":(attr:filter={name})"))
        });
        let mut others = ["add", "--all", "--", "."].map(str::to_owned).to_vec();
        for files in filtered.collect::<Vec<_>>() {
            let new = self.text(["ls-files", "--others", "--exclude-standard", "--", &files])?;
            let changed = self.text(["diff-files", "--name-only", "--", &files])?;
            if let Some(file) = new.lines().chain(changed.lines()).next() {
                return Err(Error::failed(format!(
                    "{file} needs one of this repository's own git filters, which are never run from here."
                ))
                .hint(format!("Run `git add` on it in {}, then try again.", self.folder.display())));
            }
            // Adding one again would put the unfiltered file in place of what the person staged.
            let staged = self.text(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--", &files])?;
            others.extend(staged.split_terminator('\0').map(|file| format!(":(exclude,literal){file}")));
        }
        self.run(others).map(drop)
    }

    /// The top of the work tree, or `None` when the folder is in no repository.
    pub fn top(&self) -> Result<Option<PathBuf>> {
        match self.text(["rev-parse", "--show-toplevel"]) {
            Ok(top) => Ok(Some(top.into())),
            Err(error) if error.message.contains("not a git repository") => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The nearest folder, from `folder` upwards, that holds a `.git`. It starts no process.
pub(crate) fn enclosing(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// A path as one of git's arguments.
pub fn argument(path: &Path) -> Result<&str> {
    dunce::simplified(path)
        .to_str()
        .ok_or_else(|| Error::usage(format!("The path {} is not valid Unicode.", path.display())))
}

#[cfg(test)]
pub(crate) mod testing {
    use std::{fs, process::Command};

    use super::*;

    /// A repository with one commit, in a folder of its own.
    pub struct Repository {
        pub root: tempfile::TempDir,
        pub path: PathBuf,
    }

    impl Repository {
        pub fn new() -> Self {
            let root = tempfile::tempdir().unwrap();
            let path = dunce::canonicalize(root.path()).unwrap().join("my projét");
            fs::create_dir(&path).unwrap();
            fs::write(path.join("notes.txt"), "one\n").unwrap();
            plain(&path, &["init", "-q", "-b", "main"]);
            commit(&path);
            Self { root, path }
        }

        pub fn git(&self) -> Git {
            Git::new(&Environment::inherited(), &self.path).unwrap()
        }
    }

    /// git as a person would run it, with nothing switched off.
    pub fn plain(folder: &Path, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git.current_dir(folder).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
    }

    pub fn commit(folder: &Path) {
        plain(folder, &["add", "-A"]);
        plain(folder, &["commit", "-q", "-m", "Work"]);
    }
}

#[cfg(test)]
mod tests {
    use super::testing::*;

    #[test]
    fn a_failure_quotes_git_and_a_plain_folder_has_no_top() {
        let repository = Repository::new();
        let error = repository.git().run(["rev-parse", "--verify", "nothing"]).unwrap_err();
        assert!(error.message.contains("Needed a single revision"), "{error}");
        assert_eq!(repository.git().top().unwrap(), Some(repository.path.clone()));
        assert_eq!(repository.git().at(repository.root.path()).unwrap().top().unwrap(), None);
    }

    #[cfg(unix)]
    #[test]
    fn nothing_that_the_folder_configures_runs() {
        use std::{fs, os::unix::fs::PermissionsExt};

        let repository = Repository::new();
        let (folder, log) = (&repository.path, repository.root.path().join("ran"));
        let note = |name: &str| format!("echo {name} >> '{}'; cat </dev/null", log.display());
        for (key, name) in [
            ("core.fsmonitor", "monitor"),
            ("filter.a=b.clean", "clean"),
            ("filter.a=b.smudge", "smudge"),
            ("diff.mine.textconv", "textconv"),
        ] {
            plain(folder, &["config", key, &note(name)]);
        }
        plain(folder, &["config", "filter.a=b.required", "true"]);
        fs::write(folder.join(".gitattributes"), "*.txt filter=a=b diff=mine\n").unwrap();
        let hook = folder.join(".git/hooks/post-checkout");
        fs::write(&hook, format!("#!/bin/sh\n{}\n", note("hook"))).unwrap();
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();

        let exercise = |run: &dyn Fn(&[&str])| {
            fs::write(folder.join("notes.txt"), "two\n").unwrap();
            [&["status"][..], &["diff"], &["checkout", "--", "notes.txt"]].into_iter().for_each(run);
        };
        exercise(&|arguments| drop(repository.git().run(arguments).unwrap()));
        assert!(!log.exists(), "{:?} ran", fs::read_to_string(&log));

        exercise(&|arguments| plain(folder, arguments));
        let ran = fs::read_to_string(&log).unwrap();
        for name in ["monitor", "clean", "smudge", "textconv", "hook"] {
            assert!(ran.contains(name), "plain git did not run the {name}, so this proves nothing about it");
        }
    }
}

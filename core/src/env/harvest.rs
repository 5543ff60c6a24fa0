//! Asking the login shell what the environment should be.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use super::{
    Environment,
    capture::{Capture, Stop},
    complaints,
    frame::{Reader, Variables},
    question::{self, Dialect},
};
use crate::{Context, Error, Platform, Result, own, terminal::tree::Tree};

/// How much of the shell's standard error is kept.
const MOST_STDERR: usize = 16 * 1024;

/// What describes the shell that was asked, not the operator's environment.
const ITS_OWN: &[&str] = &["_", "SHLVL", "PWD", "OLDPWD"];

#[derive(Debug)]
pub struct Harvest {
    pub environment: Environment,
    pub outcome: Outcome,
    pub shell: PathBuf,
    pub at: jiff::Timestamp,
    pub took: Duration,
    /// The start of what the shell wrote to standard error, with secrets masked.
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered,
    /// PowerShell answered, but its execution policy kept it from running the profile.
    ProfileSkipped,
    /// The environment is the one that this process inherited.
    Failed(Error),
    /// The environment was given, as in the demo.
    NotAsked,
}

enum Reply {
    Answer(Variables),
    /// It ended with no answer: the profile called `exit` or `exec`.
    Left(std::process::ExitStatus),
}

impl Harvest {
    pub(super) fn given(environment: Environment) -> Self {
        Self {
            shell: environment.shell(),
            environment,
            outcome: Outcome::NotAsked,
            at: jiff::Timestamp::now(),
            took: Duration::ZERO,
            stderr: String::new(),
        }
    }

    pub(super) fn usual_limit(inherited: &Environment) -> Duration {
        Duration::from_secs(if Dialect::of(&inherited.shell()) == Dialect::PowerShell { 20 } else { 8 })
    }

    pub(super) fn take(inherited: &Environment, folder: &Path, limit: Duration) -> Self {
        let mut harvest = Self::given(inherited.clone());
        let mut asking = Asking {
            inherited,
            shell: &harvest.shell,
            folder,
            start: Instant::now(),
            limit,
            stderr: Vec::new(),
        };
        let answer = asking.answer();
        harvest.took = asking.start.elapsed();
        let answer = answer.map(|environment| harvest.environment = environment);
        harvest.stderr = inherited.mask(&complaints::readable(&asking.stderr, &harvest.environment));
        harvest.outcome = match answer {
            Ok(()) if complaints::policy_skipped_the_profile(&harvest.stderr) => Outcome::ProfileSkipped,
            Ok(()) => Outcome::Answered,
            Err(error) => Outcome::Failed(error),
        };
        harvest
    }
}

struct Asking<'a> {
    inherited: &'a Environment,
    shell: &'a Path,
    folder: &'a Path,
    start: Instant,
    limit: Duration,
    stderr: Vec<u8>,
}

impl Asking<'_> {
    fn answer(&mut self) -> Result<Environment> {
        let mark = uuid::Uuid::new_v4().simple().to_string();
        let mut reply = self.ask(&mark, None)?;
        if matches!(reply, Reply::Left(status) if status.success())
            && self.inherited.platform() != Platform::Windows
        {
            reply = self.ask(&mark, Some(question::for_a_successor(&mark)))?;
        }
        match reply {
            Reply::Answer(mut variables) => {
                variables.retain(|(name, _)| {
                    let name = name.to_string_lossy();
                    !name.starts_with(question::ASKING) && !ITS_OWN.contains(&&*name)
                });
                Ok(Environment::new(self.inherited.platform(), variables))
            }
            Reply::Left(status) => Err(self.failure(format!("ended before it answered ({status})"))),
        }
    }

    fn ask(&mut self, mark: &str, input: Option<String>) -> Result<Reply> {
        let printer =
            own::binary().ok_or_else(|| Error::failed("This program could not find its own file."))?;
        let plan = question::plan(self.inherited.platform(), self.shell, mark);
        let prepared = self.inherited.prepare(&plan, self.folder)?;
        let tree = Tree::new()?;
        let mut command = prepared.command();
        command.env(question::PRINTER, printer).env(question::FOLDER, prepared.cwd());
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
        let doing = || format!("Could not run {}", self.shell.display());
        let mut capture = Capture::spawn(&mut command, |command| tree.spawn(command)).context(doing)?;
        if let Some((mut pipe, input)) = capture.child.stdin.take().zip(input) {
            // Far less than a pipe holds. A shell that has already left is reported below.
            let _ = pipe.write_all(input.as_bytes());
        }

        let (mut reader, mut answer) = (Reader::new(mark), None);
        let stop = capture.until(self.limit.saturating_sub(self.start.elapsed()), |capture| {
            capture.stderr.truncate(MOST_STDERR);
            answer = reader.feed(&capture.stdout);
            capture.stdout.clear();
            answer.is_some()
        });
        let _ = capture.child.kill();
        let _ = capture.child.wait();
        if capture.stderr.len() == MOST_STDERR {
            // Half of a secret would escape the mask.
            capture.stderr.truncate(memchr::memrchr(b'\n', &capture.stderr).unwrap_or(0));
        }
        self.stderr = capture.stderr;

        match (answer, stop.context(doing)?) {
            (Some(Ok(mut variables)), _) => {
                variables.retain(|(name, _)| name != tree.variable().0);
                // The answer may point at what the profile started, such as an ssh-agent.
                tree.release();
                Ok(Reply::Answer(variables))
            }
            (Some(Err(what)), _) => Err(self.failure(what)),
            (None, Stop::Exited(status)) => Ok(Reply::Left(status)),
            (None, _) => Err(self.failure(format!("did not answer within {:?}", self.limit))),
        }
    }

    fn failure(&self, what: impl std::fmt::Display) -> Error {
        Error::failed(format!("{} {what}.", self.shell.display())).hint(format!(
            "Have your profile skip what waits, exits or redirects output when {} is set, then Ask again.",
            question::ASKING
        ))
    }
}

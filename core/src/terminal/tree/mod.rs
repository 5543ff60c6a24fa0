//! Owning a process together with everything that it starts, even if we are killed.

#[cfg(unix)]
mod family;
#[cfg(unix)]
pub(crate) mod guardian;
mod listen;
mod mark;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    io,
    process::{Child, Command, Stdio},
    sync::{Arc, Once},
    time::Duration,
};

pub(crate) use listen::{Heard, Pipe, listen};
use mark::Mark;
#[cfg(unix)]
use unix::Owner;
#[cfg(windows)]
use windows::Owner;

use crate::{Context, Result, env::Prepared};

/// How long a tree has to leave by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// A process and its descendants. Dropping it ends them, without waiting.
#[derive(Debug)]
pub struct Tree(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    variable: String,
    owner: Owner,
    ended: Once,
}

impl Tree {
    /// A tree with no process yet. Start one with [`Self::variable`] set, then [`Self::adopt`] it.
    pub fn new() -> Result<Self> {
        let mark = Mark::new();
        let owner = Owner::new(mark).context(|| "Could not watch over a new process")?;
        Ok(Self(Arc::new(Shared { variable: mark.variable(), owner, ended: Once::new() })))
    }

    /// The variable by which a descendant is known after it has left both its session and its parent.
    pub fn variable(&self) -> (&str, &str) {
        (&self.0.variable, "1")
    }

    /// Takes charge of a child that leads its own session and has not been waited for.
    pub fn adopt(&self, pid: u32) -> Result<()> {
        self.0.owner.adopt(pid).context(|| format!("Could not take charge of process {pid}"))
    }

    /// Starts and adopts a child that has no terminal.
    pub(crate) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        self.0.owner.spawn(command.envs([self.variable()]))
    }

    /// Lets whatever is still running stay.
    pub(crate) fn release(self) {
        self.0.ended.call_once(|| self.0.owner.release());
    }

    /// Hangs up, allows two seconds, then kills. Returns once every process has gone.
    pub fn end(&self) {
        self.0.end();
    }
}

impl Shared {
    fn end(&self) {
        self.ended.call_once(|| self.owner.end());
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if self.0.ended.is_completed() {
            return;
        }
        let shared = self.0.clone();
        if std::thread::Builder::new().name("end tree".into()).spawn(move || shared.end()).is_err() {
            self.end();
        }
    }
}

/// A program with three pipes and no terminal.
#[derive(Debug)]
pub struct Piped {
    pub child: Child,
    pub tree: Tree,
}

impl Piped {
    pub fn spawn(prepared: &Prepared) -> Result<Self> {
        Self::spawn_reading(prepared, Stdio::piped())
    }

    /// With `input`, such as a file, in place of the first pipe.
    pub fn spawn_reading(prepared: &Prepared, input: Stdio) -> Result<Self> {
        let tree = Tree::new()?;
        let mut command = prepared.command();
        command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child =
            tree.spawn(&mut command).context(|| format!("Could not run {}", prepared.found().display()))?;
        Ok(Self { child, tree })
    }
}

//! A folder's loops: creating runs, and finding them again.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use serde_json::Value;

use super::{Checkout, Driver, Header, Pinned, Run, Subject, effects, text::clip};
use crate::{
    Context, Error, Home, Lock, Result, digest::hex, env::Environment, git::Git, session::worktree,
    store::Store,
};

const MOST_INPUT: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Engine {
    pub store: Store,
    pub(super) environment: Environment,
    /// Canonical, so that trust and memory belong to the folder under whatever name it is reached.
    pub(super) folder: PathBuf,
}

/// What a new run is given.
#[derive(Clone, Debug)]
pub struct Start {
    pub input: Value,
    /// Work in a new worktree of the last commit, on a branch whose name begins with this.
    pub branch: Option<String>,
    pub subject: Option<Subject>,
}

impl Start {
    pub fn with(input: Value) -> Self {
        Self { input, branch: None, subject: None }
    }
}

fn try_lock(home: &Home, id: &str) -> Result<Option<Lock>> {
    home.lock(&format!("run {id}"))
}

impl Engine {
    pub fn new(store: Store, environment: Environment, folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).context(|| format!("Could not use {}", folder.display()))?;
        Ok(Self { store, environment, folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes down a new run, and gives its driver. No step has run yet.
    pub fn create(&self, pinned: Pinned, start: Start) -> Result<Driver> {
        let definition = &pinned.definition;
        pinned.refuse_draft()?;
        if start.input.to_string().len() > MOST_INPUT {
            return Err(Error::usage(format!("The input is over {} MB.", MOST_INPUT >> 20)));
        }
        if let Some(complaint) = definition.input.complaint(&start.input) {
            let fields = definition.input.required().map(|field| (field.to_owned(), Value::from("…")));
            return Err(Error::usage(format!("The input does not fit {}: {complaint}.", definition.id))
                .hint(format!("It takes --input '{}'.", fields.collect::<Value>())));
        }
        let id = hex(&uuid::Uuid::new_v4().as_bytes()[..6]);
        let lock = self.lock(&id)?;
        let worktree =
            start.branch.map(|branch| self.check_out(&format!("{branch}-{}", &id[..6]))).transpose()?;
        let Start { input, subject, .. } = start;
        let header =
            Header { id, folder: self.folder.clone(), input, worktree, subject, created: Timestamp::now() };
        let run = Run::new(header, Arc::new(pinned), []);
        self.store.create_run(&run)?;
        Ok(Driver::new(self.clone(), run, lock))
    }

    fn check_out(&self, branch: &str) -> Result<Checkout> {
        let git = Git::new(&self.environment, &self.folder)?;
        if git.top()?.is_none() {
            return Err(Error::usage(
                "This folder is not in a git repository, so it cannot have a worktree.",
            ));
        }
        let worktree = worktree::create(&git, self.store.home(), branch)?;
        // The folder itself may be untracked, and the loop's paths are relative to it all the same.
        let inside: PathBuf =
            worktree.path.join(git.text(["rev-parse", "--show-prefix"])?).components().collect();
        std::fs::create_dir_all(&inside).context(|| format!("Could not create {}", inside.display()))?;
        let base = git.text(["rev-parse", &format!("refs/heads/{branch}")])?;
        Ok(Checkout { path: worktree.path, inside, branch: worktree.branch, base })
    }

    /// What a new worktree would lack. Untracked files count.
    pub fn has_uncommitted_changes(&self) -> bool {
        let status = Git::new(&self.environment, &self.folder)
            .and_then(|git| git.run(["status", "--porcelain", "--untracked-files=normal"]));
        status.is_ok_and(|changes| !changes.is_empty())
    }

    /// Reads a run, which may belong to any folder.
    pub fn run(&self, id: &str) -> Result<Run> {
        self.store.run(&id.trim().to_lowercase())?.ok_or_else(|| {
            Error::usage(format!("There is no run {id:?}."))
                .hint("`perseverance loop runs` lists this folder's.")
        })
    }

    /// Becomes the run's one driver.
    pub fn driver(&self, id: &str) -> Result<Driver> {
        let lock = self.lock(self.run(id)?.id())?;
        // Read again, since the last driver may have written more before it let go.
        let run = self.run(id)?;
        Ok(Driver::new(Self { folder: run.header.folder.clone(), ..self.clone() }, run, lock))
    }

    /// Whether some process is driving the run now.
    pub fn is_driven(&self, id: &str) -> bool {
        matches!(try_lock(self.store.home(), id), Ok(None))
    }

    fn lock(&self, id: &str) -> Result<Lock> {
        // `is_driven` takes the lock for an instant.
        for _ in 0..20 {
            if let Some(lock) = try_lock(self.store.home(), id)? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Err(Error::held(format!("Another process is driving the run {id}.")).hint("Wait for it, or end it."))
    }

    /// What the run has changed, as a patch of at most about `limit` bytes. In a worktree that is
    /// everything since its first commit, the person's own edits included.
    pub fn diff(&self, run: &Run, limit: usize) -> String {
        if let Some(Checkout { base, branch, .. }) =
            run.header.worktree.as_ref().filter(|checkout| !checkout.path.exists())
        {
            // Its checkout has been removed, so whatever was kept is on its branch.
            let git = Git::new(&self.environment, &run.header.folder);
            let patch = git.and_then(|git| {
                git.text(["diff", "--no-color", base, &format!("refs/heads/{branch}"), "--"])
            });
            return self.environment.mask(&clip(&patch.unwrap_or_default(), limit));
        }
        let mut paths = run.state.changed.clone();
        let base = run.header.worktree.as_ref().map(|worktree| worktree.base.as_str());
        if let (Some(base), Ok(git)) = (base, Git::new(&self.environment, run.place())) {
            let tracked = git.text(["diff", "--name-only", "--no-renames", "--relative", "-z", base, "--"]);
            let untracked = git.text(["ls-files", "--others", "--exclude-standard", "-z"]);
            for listing in [tracked, untracked].into_iter().flatten() {
                paths.extend(listing.split('\0').filter(|path| !path.is_empty()).map(str::to_owned));
            }
        }
        if paths.is_empty() {
            return String::new();
        }
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        effects::diff(&self.environment, run.place(), base.unwrap_or("HEAD"), &paths, limit)
    }

    /// Where an accepted answer is put for the session that records it.
    pub(super) fn answer_file(&self, id: &str) -> PathBuf {
        self.store.home().path().join("answers").join(format!("{id}.md"))
    }

    /// Deletes the runs that are over, with their prompts and transcripts, apart from the newest `keep`
    /// and those whose work is not yet kept or discarded.
    pub fn prune(&self, keep: u32) -> Result<usize> {
        let deleted = self.store.prune_runs(&self.folder, keep)?;
        for id in &deleted {
            self.store.forget_operations(id)?;
            self.store.forget_control(id)?;
            // Only a run that was accepted for a ticket has one.
            let _ = std::fs::remove_file(self.answer_file(id));
        }
        Ok(deleted.len())
    }
}

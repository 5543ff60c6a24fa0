//! A throwaway sample project, with a scripted agent that works it by editing its files.

mod agent;
mod scenario;
mod screen;
mod unattended;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

pub use agent::play;
use include_dir::{Dir, DirEntry, include_dir};
use jiff::{SignedDuration, Timestamp};
use perseverance_core::{
    Context, Home, Result,
    agent::{Agent, CustomAgent},
    settings::Settings,
};
pub use scenario::Scenario;
use tempfile::TempDir;
pub use unattended::add_loop;

/// The hidden subcommand that plays the agent.
pub const AGENT_COMMAND: &str = "demo-agent";
const AGENT_NAME: &str = "Demo agent";

static PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../fixtures/demo");

/// Its folder and its store go when it is dropped.
pub struct Demo(TempDir);

impl Demo {
    pub fn create() -> Result<Self> {
        Self::as_of(Timestamp::now())
    }

    /// The files are dated over the days before `now`, in the order of their names.
    pub fn as_of(now: Timestamp) -> Result<Self> {
        let doing = || "Could not make the demo's folder";
        let demo = Self(tempfile::Builder::new().prefix("perseverance-demo-").tempdir().context(doing)?);
        let mut files = Vec::new();
        collect(&PROJECT, &mut files);
        // The map to begin on is the one changed last.
        files.sort_by_key(|&(path, _)| (path.starts_with(".scratch/offline-sync"), path));
        for (age, (path, contents)) in (1..).zip(files.into_iter().rev()) {
            let path = demo.project().join(path);
            fs::create_dir_all(path.parent().unwrap_or(&path)).context(doing)?;
            let mut file = fs::File::create(&path).context(doing)?;
            file.write_all(contents).context(doing)?;
            file.set_modified(
                std::time::UNIX_EPOCH
                    + (now - SignedDuration::from_hours(3 * age)).as_duration().unsigned_abs(),
            )
            .context(doing)?;
        }
        Ok(demo)
    }

    pub fn project(&self) -> PathBuf {
        self.0.path().join("fieldnotes")
    }

    pub fn home(&self) -> Result<Home> {
        Home::at(&self.0.path().join("data"))
    }

    /// Makes the scripted agent the default.
    pub fn configure(&self, settings: &mut Settings) -> Result<()> {
        let program = std::env::current_exe().context(|| "Could not find the demo's agent")?;
        let start = [&program.to_string_lossy(), AGENT_COMMAND, "{prompt}"].map(str::to_owned).to_vec();
        settings.agents.custom.push(CustomAgent { name: AGENT_NAME.into(), start, resume: Vec::new() });
        settings.agent = Some(Agent::Custom(AGENT_NAME.into()));
        Ok(())
    }
}

fn collect(folder: &Dir<'static>, files: &mut Vec<(&'static Path, &'static [u8])>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(inner, files),
            DirEntry::File(file) => files.push((file.path(), file.contents())),
        }
    }
}

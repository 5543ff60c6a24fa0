use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Context, Error, Result, digest::sha256};

/// The data directory: the store, logs, locks, worktrees and prompt overrides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    pub const VARIABLE: &str = "PERSEVERANCE_HOME";
    /// The folder that the window's logs are in.
    pub const LOGS: &str = "logs";

    /// `PERSEVERANCE_HOME`, else the system's place for application data.
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::BaseDirs::new()?.data_local_dir().join("perseverance"));
        let path = chosen.or_else(usual).ok_or_else(|| {
            Error::usage("This account has no home directory.").hint("Set PERSEVERANCE_HOME to a folder.")
        })?;
        Self::at(&path)
    }

    /// Creates the directory, for its owner alone, if it is not there.
    pub fn at(path: &Path) -> Result<Self> {
        let home = Self(std::path::absolute(path).context(|| format!("Could not use {}", path.display()))?);
        create_private(&home.0)
            .map_err(|error| error.hint("Set PERSEVERANCE_HOME to a folder you can write."))?;
        Ok(home)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A folder inside the data directory, created on first use.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        create_private(&path)?;
        Ok(path)
    }

    /// Takes the lock called `name` for as long as the file is open, across processes. The system
    /// releases it when its holder dies. `None` means that someone else has it.
    pub fn lock(&self, name: &str) -> Result<Option<fs::File>> {
        let path = self.folder("locks")?.join(&sha256(name)[..32]);
        let doing = || format!("Could not lock {}", path.display());
        let file = fs::File::options().create(true).write(true).truncate(false).open(&path).context(doing)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(cause)) => Err(cause).context(doing),
        }
    }
}

fn create_private(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(path).context(|| format!("Could not create {}", path.display()))
}

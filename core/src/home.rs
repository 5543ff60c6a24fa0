use std::{
    fs, io,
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

    /// Takes the lock called `name` until it is dropped, across processes. The system
    /// releases it when its holder dies. `None` means that someone else has it.
    ///
    /// Each call also removes the files of the locks that nobody holds.
    pub fn lock(&self, name: &str) -> Result<Option<Lock>> {
        let locks = self.folder("locks")?;
        let path = locks.join(&sha256(name)[..32]);
        let take = || {
            // Nobody may be between opening a file and locking it while that file is removed.
            let _turn = self.take_turn("locks.lock")?;
            for other in
                fs::read_dir(&locks)?.flatten().map(|entry| entry.path()).filter(|other| *other != path)
            {
                if let Ok(Some(_free)) = try_lock(&other) {
                    // One that stays is tried again at the next call.
                    let _ = fs::remove_file(other);
                }
            }
            try_lock(&path)
        };
        take().context(|| format!("Could not lock {}", path.display()))
    }

    /// Waits for a lock that is only ever held for a moment. Its file stays.
    pub(crate) fn take_turn(&self, name: &str) -> io::Result<fs::File> {
        let file = lock_file(&self.0.join(name))?;
        file.lock()?;
        Ok(file)
    }
}

#[derive(Debug)]
pub struct Lock(fs::File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting has the file open until it executes.
        let _ = self.0.unlock();
    }
}

fn lock_file(path: &Path) -> io::Result<fs::File> {
    fs::File::options().create(true).write(true).truncate(false).open(path)
}

fn try_lock(path: &Path) -> io::Result<Option<Lock>> {
    let file = lock_file(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(Lock(file))),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(cause)) => Err(cause),
    }
}

fn create_private(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(path).context(|| format!("Could not create {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_lock_is_free_at_once_though_a_forked_child_still_has_its_file() {
        let data = tempfile::tempdir().unwrap();
        let home = Home::at(data.path()).unwrap();
        let lock = home.lock("ticket").unwrap().unwrap();
        let _childs = lock.0.try_clone().unwrap();
        drop(lock);
        assert!(home.lock("ticket").unwrap().is_some());
    }

    #[test]
    fn locks_leave_no_files_behind_and_never_have_two_holders() {
        let data = tempfile::tempdir().unwrap();
        let home = Home::at(data.path()).unwrap();
        let (holders, turns) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let _kept = home.lock("kept").unwrap().unwrap();
        let contend = |thread: usize| {
            for round in 0..200 {
                drop(home.lock(&format!("{thread} {round}")).unwrap().unwrap());
                assert!(home.lock("kept").unwrap().is_none());
                if let Some(_shared) = home.lock("shared").unwrap() {
                    assert_eq!(holders.fetch_add(1, SeqCst), 0);
                    turns.fetch_add(1, SeqCst);
                    std::thread::yield_now();
                    holders.fetch_sub(1, SeqCst);
                }
            }
        };
        std::thread::scope(|threads| (0..4).for_each(|thread| _ = threads.spawn(move || contend(thread))));
        assert!(turns.into_inner() > 0);
        // The last few wait for the next call.
        assert!(fs::read_dir(data.path().join("locks")).unwrap().count() < 100);
    }
}

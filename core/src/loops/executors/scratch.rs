//! A step's own files, outside the folder that is observed.

use std::{
    fs::{self, File},
    io::{Seek, Write},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use super::Job;
use crate::{Context, Error, Home, Result};

const INPUT: &str = "input";

/// A private folder for the step under way. It is removed afterwards.
pub struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn new(job: &Job) -> Result<Self> {
        job.engine.store.home().folder(&format!("steps/{}", job.run.id())).map(Self)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::write(&path, text).context(|| format!("Could not write {}", path.display())).map(|()| path)
    }

    /// The program's standard input. On Unix the program inherits our lock with it.
    pub(super) fn input(&self, text: &str) -> std::io::Result<File> {
        let mut file =
            File::options().read(true).write(true).create(true).truncate(true).open(self.0.join(INPUT))?;
        file.write_all(text.as_bytes())?;
        file.rewind()?;
        if cfg!(unix) {
            file.try_lock()?;
        }
        Ok(file)
    }

    /// A dead driver's step has two seconds to leave, and can still write meanwhile. Its lock shows when it has gone.
    pub fn wait_for_leftovers(home: &Home, run: &str) -> Result<()> {
        let folder = home.path().join("steps").join(run);
        if let Ok(input) = File::open(folder.join(INPUT)) {
            let limit = Instant::now() + Duration::from_secs(20);
            while matches!(input.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                if Instant::now() > limit {
                    return Err(Error::held("A program from the interrupted step is still running.").hint(
                        format!(
                            "End the process that has {} open, then resume.",
                            folder.join(INPUT).display()
                        ),
                    ));
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        drop(Self(folder));
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

//! Whether the process behind a record is alive: it holds a lock that the system frees when it dies.

use std::{fs, path::PathBuf};

use crate::{Context, Home, Result};

const FOLDER: &str = "servers";

pub(super) struct Presence {
    pub(super) id: String,
    path: PathBuf,
    _lock: fs::File,
}

impl Presence {
    pub(super) fn announce(home: &Home) -> Result<Self> {
        let id = uuid::Uuid::new_v4().simple().to_string();
        let path = home.folder(FOLDER)?.join(&id);
        let lock = fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
        let lock = lock.context(|| format!("Could not lock {}", path.display()))?;
        sweep(home);
        Ok(Self { id, path, _lock: lock })
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The lock taken here is shared, so two who ask at once do not take each other for the owner.
pub(crate) fn is_present(home: &Home, id: &str) -> bool {
    fs::File::open(home.path().join(FOLDER).join(id)).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Removes what killed processes left. A new file may be one whose lock is about to be taken.
fn sweep(home: &Home) {
    for entry in fs::read_dir(home.path().join(FOLDER)).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age.as_secs() > 60)
            && !is_present(home, &entry.file_name().to_string_lossy())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

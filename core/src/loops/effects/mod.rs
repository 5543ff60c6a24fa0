//! What a step changed, found by comparing the folder before and after. Nothing is ever reverted.
//!
//! Reading every file twice would cost far more than `git status`, so a snapshot holds each file's
//! size and times. Contents are compared only when those differ and the size does not. A file that
//! git vouches for is compared with its commit, and any other with a digest taken beforehand.

mod diff;
mod repository;
#[cfg(test)]
mod tests;
mod walk;

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    thread,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use diff::diff;

use crate::{Context, Result, env::Environment};
use repository::Repository;

/// Past these, a file has no digest, and counts as changed when it is merely saved again.
const MOST_DIGESTS: usize = 5_000;
const MOST_DIGESTED_BYTES: u64 = 64 << 20;

const CONFIG: &str = ".git/config";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Relative to where the run works, with `/`.
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Removed,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Sorted by path.
    files: Vec<File>,
    /// Ignored directories.
    skipped: BTreeSet<String>,
    /// What [`Contents::Committed`] refers to.
    commit: Option<String>,
}

/// A path, how it looked, and what is known of its contents. A tuple, as it is stored by the thousand.
#[derive(Debug, Serialize, Deserialize)]
struct File(String, Look, Contents);

/// Size, mode and a mix of times and inode. The mix is 0 when the file is so new that a second
/// write could leave it the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Look(u64, u32, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Contents {
    #[serde(rename = "?")]
    Unknown,
    #[serde(rename = "c")]
    Committed,
    #[serde(rename = "d")]
    Digest([u8; 16]),
}

impl Look {
    fn is_settled(self) -> bool {
        self.2 != 0
    }
}

pub struct Observer {
    root: PathBuf,
    /// Our own data directory changes during every step, and may lie inside the folder.
    home: PathBuf,
    repository: Option<Repository>,
}

impl Observer {
    pub fn new(environment: &Environment, root: &Path, home: &Path) -> Result<Self> {
        fs::read_dir(root).context(|| format!("Could not read {}", root.display()))?;
        let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        Ok(Self { root: root.to_owned(), home, repository: Repository::find(environment, root) })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let now = SystemTime::now();
        let (snapshot, index) = thread::scope(|scope| {
            let index = scope.spawn(|| self.repository.as_ref()?.index());
            (walk::walk(self, &Snapshot::default(), now), index.join().unwrap_or_default())
        });
        let mut snapshot = snapshot?;
        index.into_iter().for_each(|index| index.vouch(&self.root, &mut snapshot, now));
        self.digest(snapshot.files.iter_mut());
        Ok(snapshot)
    }

    /// What differs from `before`, and a snapshot of the folder as it is now.
    pub fn changes(&self, before: &Snapshot) -> Result<(Vec<Change>, Snapshot)> {
        let mut after = walk::walk(self, before, SystemTime::now())?;
        let mut changes = Vec::new();
        let mut note = |path: &str, kind| changes.push(Change { path: path.to_owned(), kind });
        let (mut doubtful, mut fresh) = (Vec::new(), Vec::new());
        let mut earlier = before.files.iter().peekable();
        for file in &mut after.files {
            while let Some(gone) = earlier.next_if(|old| old.0 < file.0) {
                note(&gone.0, ChangeKind::Removed);
            }
            match earlier.next_if(|old| old.0 == file.0) {
                Some(old) if old.1 == file.1 && old.1.is_settled() => file.2 = old.2,
                Some(old) if (old.1.0, old.1.1) == (file.1.0, file.1.1) && old.2 != Contents::Unknown => {
                    doubtful.push((old.2, file))
                }
                old => {
                    note(&file.0, if old.is_some() { ChangeKind::Modified } else { ChangeKind::Added });
                    fresh.push(file);
                }
            }
        }
        earlier.for_each(|gone| note(&gone.0, ChangeKind::Removed));

        let committed = doubtful.iter().filter(|(was, _)| *was == Contents::Committed);
        let committed: Vec<_> = committed.map(|(_, file)| file.0.clone()).collect();
        let intact = match (&self.repository, &before.commit) {
            (Some(repository), Some(commit)) => repository.matching(commit, &committed),
            _ => BTreeSet::new(),
        };
        for (was, file) in doubtful {
            file.2 = if intact.contains(&file.0) { was } else { self.read(&file.0) };
            if was != file.2 {
                note(&file.0, ChangeKind::Modified);
            }
        }
        self.digest(fresh.into_iter());
        changes.retain(|change| !is_our_output(&self.locate(&change.path)));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((changes, after))
    }

    fn digest<'a>(&self, files: impl Iterator<Item = &'a mut File>) {
        let (mut count, mut bytes) = (0, 0);
        for file in files.filter(|file| file.2 == Contents::Unknown) {
            // An unsettled file is compared whether or not it is touched, so it must have a digest.
            if !file.1.is_settled() || (count < MOST_DIGESTS && bytes + file.1.0 <= MOST_DIGESTED_BYTES) {
                (count, bytes) = (count + 1, bytes + file.1.0);
                file.2 = self.read(&file.0);
            }
        }
    }

    fn read(&self, path: &str) -> Contents {
        if let Some(repository) =
            self.repository.as_ref().filter(|repository| repository.is_linked && path == CONFIG)
        {
            return repository
                .shared_config()
                .map_or(Contents::Unknown, |text| Contents::Digest(shorten(Sha256::new_with_prefix(text))));
        }
        digest(&self.locate(path)).map_or(Contents::Unknown, Contents::Digest)
    }

    /// A worktree's hooks and configuration live elsewhere, and go by their usual names here.
    fn locate(&self, path: &str) -> PathBuf {
        match (path.strip_prefix(".git/"), &self.repository) {
            (Some(inside), Some(repository)) => repository.common.join(inside),
            _ => self.root.join(path),
        }
    }
}

fn digest(path: &Path) -> io::Result<[u8; 16]> {
    use io::Read;
    let kind = fs::symlink_metadata(path)?.file_type();
    let mut hasher = Sha256::new();
    if kind.is_symlink() {
        hasher.update(fs::read_link(path)?.as_os_str().as_encoded_bytes());
    } else if kind.is_file() {
        let (mut file, mut buffer) = (fs::File::open(path)?, [0; 16 << 10]);
        while let read @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
        }
    }
    Ok(shorten(hasher))
}

fn shorten(hasher: Sha256) -> [u8; 16] {
    let whole = hasher.finalize();
    std::array::from_fn(|index| whole[index])
}

/// `perseverance loop run fix 2> log` writes to `log` during every step, and no step is to blame.
#[cfg(unix)]
fn is_our_output(path: &Path) -> bool {
    let Ok(file) = rustix::fs::lstat(path) else { return false };
    let ours = [rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())];
    ours.into_iter().flatten().any(|ours| (ours.st_dev, ours.st_ino) == (file.st_dev, file.st_ino))
}

#[cfg(not(unix))]
fn is_our_output(_: &Path) -> bool {
    false
}

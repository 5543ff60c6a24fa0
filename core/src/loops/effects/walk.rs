//! Lists the files that count. Ignored directories do not; ignored files do.

use std::{
    ffi::OsString,
    fs::{self, DirEntry, Metadata},
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use crossbeam_channel::Sender;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{CONFIG, Contents, File, Look, Observer, Snapshot};
use crate::{Error, Result};

const MOST_FILES: usize = 1_000_000;
const MOST_HELPERS: usize = 5;

/// The parts of a git directory that decide what git runs and ignores.
const GIT_PARTS: [&str; 5] = ["config", "config.worktree", "hooks", "info/attributes", "info/exclude"];

struct Walk<'a> {
    observer: &'a Observer,
    before: &'a Snapshot,
    /// The nearest last.
    rules: Vec<Gitignore>,
    now: SystemTime,
    found: Snapshot,
    /// The files of each directory that no helper was free to take.
    listings: Vec<Vec<File>>,
    count: usize,
    /// Most of the time goes on asking the system about each file, which helpers can do side by side.
    helpers: Sender<Batch>,
}

/// A directory's prefix, and its files by name.
type Batch = (String, Vec<(OsString, DirEntry)>);

/// A directory that `before` looked into, or passed by, is treated the same whatever the rules say now.
/// A file that changed at about `now`, or since, is not settled.
pub(super) fn walk(observer: &Observer, before: &Snapshot, now: SystemTime) -> Result<Snapshot> {
    // Bounded, since each batch keeps its directory open.
    let (helpers, batches) = crossbeam_channel::bounded::<Batch>(32);
    let count =
        thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_HELPERS + 1) - 1).max(1);
    thread::scope(|scope| {
        let help = || batches.iter().map(|batch| looks(batch, now)).collect::<Vec<_>>();
        let helping: Vec<_> = (0..count).map(|_| scope.spawn(help)).collect();
        let rules = observer.repository.as_ref().map(|repository| repository.rules(&observer.root));
        let found = Snapshot { commit: before.commit.clone(), ..Snapshot::default() };
        let rules = rules.unwrap_or_default();
        let (mut found, mut listings) =
            Walk { observer, before, rules, now, found, listings: Vec::new(), count: 0, helpers }.all()?;
        for helper in helping {
            listings.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        // Nearly in order then, which leaves the sort below little to do.
        listings.sort_unstable_by(|a, b| a.first().map(|file| &file.0).cmp(&b.first().map(|file| &file.0)));
        found.files.reserve(listings.iter().map(Vec::len).sum());
        found.files.extend(listings.into_iter().flatten());
        // Tracked files count even in an ignored directory.
        let tracked: Vec<_> = found.skipped.iter().flat_map(|prefix| under(before, prefix)).collect();
        found.files.extend(tracked.into_iter().filter_map(|file| single(&observer.root, &file.0, now)));
        found.files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(found)
    })
}

fn looks((prefix, entries): Batch, now: SystemTime) -> Vec<File> {
    let file = |(name, entry): &(OsString, DirEntry)| {
        let path = [&*prefix, &name.to_string_lossy()].concat();
        Some(File(path, look(&entry.metadata().ok()?, now), Contents::Unknown))
    };
    let mut files: Vec<_> = entries.iter().filter_map(file).collect();
    files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    files
}

pub(super) fn single(root: &Path, path: &str, now: SystemTime) -> Option<File> {
    let metadata = fs::symlink_metadata(root.join(path)).ok()?;
    Some(File(path.to_owned(), look(&metadata, now), Contents::Unknown))
}

pub(super) fn rules_in(directory: &Path, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    // As in git, a line that cannot be read is passed over.
    if file.is_file() {
        builder.add(file);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn under<'a>(snapshot: &'a Snapshot, prefix: &'a str) -> impl Iterator<Item = &'a File> {
    let first = snapshot.files.partition_point(|file| file.0.as_str() < prefix);
    snapshot.files[first..].iter().take_while(move |file| file.0.starts_with(prefix))
}

impl Walk<'_> {
    fn all(mut self) -> Result<(Snapshot, Vec<Vec<File>>)> {
        let observer = self.observer;
        self.directory(&observer.root, "", false)?;
        if let Some(repository) = &observer.repository {
            self.git_directory(&repository.common, ".git/")?;
            if let Some(config) =
                self.found.files.iter_mut().rfind(|file| repository.is_linked && file.0 == CONFIG)
            {
                // Always compared by what it says. See `Repository::shared_config`.
                config.1 = Look(0, config.1.1, 0);
            }
        }
        Ok((self.found, self.listings))
    }

    /// `prefix` is empty or ends in `/`. Inside a `guarded` directory nothing is ignored.
    fn directory(&mut self, path: &Path, prefix: &str, guarded: bool) -> Result<()> {
        let Ok(entries) = fs::read_dir(path) else {
            // Noted, so that locking or unlocking it is a change.
            let look = fs::symlink_metadata(path).map(|metadata| look(&metadata, self.now));
            self.found.files.extend(look.map(|look| File(prefix.to_owned(), look, Contents::Unknown)));
            return Ok(());
        };
        let (mut directories, mut files) = (Vec::new(), Vec::new());
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                directories.push(entry.file_name());
            } else {
                files.push((entry.file_name(), entry));
            }
        }
        let has_rules = files.iter().any(|(name, _)| name == ".gitignore");
        self.count += files.len();
        if let Err(busy) = self.helpers.try_send((prefix.to_owned(), files)) {
            self.listings.push(looks(busy.into_inner(), self.now));
        }
        if self.count > MOST_FILES {
            let root = self.observer.root.display();
            return Err(Error::failed(format!("{root} holds more than {MOST_FILES} files."))
                .hint("List its large directories in .gitignore."));
        }
        let depth = self.rules.len();
        self.rules.extend(has_rules.then(|| rules_in(path, &path.join(".gitignore"))));
        for name in directories {
            let (path, inner) = (path.join(&name), format!("{prefix}{}/", name.to_string_lossy()));
            let guarded = guarded || name == ".perseverance";
            if name == ".git" {
                if !(prefix.is_empty() && self.observer.repository.is_some()) {
                    self.git_directory(&path, &inner)?;
                }
            } else if path == self.observer.home {
            } else if !guarded && self.skips(&path, &inner) {
                self.found.skipped.insert(inner);
            } else {
                self.directory(&path, &inner, guarded)?;
            }
        }
        self.rules.truncate(depth);
        Ok(())
    }

    fn git_directory(&mut self, path: &Path, prefix: &str) -> Result<()> {
        for part in GIT_PARTS {
            let (path, name) = (path.join(part), format!("{prefix}{part}"));
            match fs::symlink_metadata(&path) {
                Ok(metadata) if metadata.is_dir() => self.directory(&path, &format!("{name}/"), true)?,
                Ok(metadata) => {
                    self.found.files.push(File(name, look(&metadata, self.now), Contents::Unknown))
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn skips(&self, path: &Path, prefix: &str) -> bool {
        if self.before.skipped.contains(prefix) {
            return true;
        }
        if under(self.before, prefix).next().is_some() {
            return false;
        }
        let verdict = self.rules.iter().rev().map(|rules| rules.matched(path, true)).find(|m| !m.is_none());
        // cargo, pytest, mypy and ruff mark their caches with this file.
        verdict.map_or_else(|| path.join("CACHEDIR.TAG").is_file(), |verdict| verdict.is_ignore())
    }
}

fn look(metadata: &Metadata, now: SystemTime) -> Look {
    let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let modified = metadata.modified().map(since_epoch).unwrap_or_default();
    // The time of the last change to the inode is the one that a program cannot set back.
    #[cfg(unix)]
    let (mode, changed, identity) = {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        (metadata.mode(), changed, metadata.ino())
    };
    #[cfg(not(unix))]
    let (mode, changed, identity) = {
        let mode = u32::from(metadata.permissions().readonly()) | (u32::from(metadata.is_symlink()) << 1);
        (mode, modified, metadata.created().map(since_epoch).unwrap_or_default().as_nanos() as u64)
    };
    // Whole seconds mean a file system that keeps no finer time.
    let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2_000 } else { 20 });
    let mix = [modified.as_nanos() as u64, changed.as_nanos() as u64, identity]
        .into_iter()
        .fold(0_u64, |mix, part| (mix.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Look(metadata.len(), mode, if changed + tick > since_epoch(now) { 0 } else { mix.max(1) })
}

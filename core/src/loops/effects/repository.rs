//! What git can tell a snapshot. Without it files are still compared, so its failures cost only time.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    thread,
    time::SystemTime,
};

use ignore::gitignore::Gitignore;

use super::{Contents, Snapshot, walk};
use crate::{
    env::Environment,
    git::{self, Git},
};

/// How many paths go on one command line.
pub(super) const BATCH: usize = 100;

pub(super) struct Repository {
    pub git: Git,
    top: PathBuf,
    /// The git directory that all worktrees share.
    pub common: PathBuf,
    /// It is a worktree, and others work in the same repository meanwhile.
    pub is_linked: bool,
    global_rules: Option<PathBuf>,
}

impl Repository {
    pub fn find(environment: &Environment, root: &Path) -> Option<Self> {
        let top = git::enclosing(root)?.to_owned();
        let git = Git::new(environment, root).ok()?.with_variable("GIT_LITERAL_PATHSPECS", "1");
        let common = match top.join(".git") {
            directory if directory.is_dir() => directory,
            _ => git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]).ok()?.into(),
        };
        // git prefers `HOME` on Windows too.
        let home = environment.get("HOME").map(Path::new).or(environment.home());
        let chosen = git.config().rfind(|(key, _)| *key == "core.excludesfile").map(|(_, path)| path);
        let global_rules = match chosen {
            Some(path) => path.strip_prefix("~/").map_or(Some(path.into()), |rest| Some(home?.join(rest))),
            None => (environment.get("XDG_CONFIG_HOME").map(PathBuf::from))
                .or_else(|| Some(home?.join(".config")))
                .map(|config| config.join("git/ignore")),
        };
        Some(Self { is_linked: common != top.join(".git"), git, top, common, global_rules })
    }

    /// The repository's settings, without which remote branch each branch follows: every `git push -u`
    /// and `git switch` in another checkout writes that, and no step is to blame.
    pub fn shared_config(&self) -> Option<String> {
        let listing = self.git.text(["config", "--local", "--list", "-z"]).ok()?;
        let is_tracking = |entry: &&str| {
            let key = entry.split('\n').next().unwrap_or_default();
            key.starts_with("branch.")
                && [".remote", ".merge", ".vscode-merge-base"].iter().any(|end| key.ends_with(end))
        };
        Some(listing.split_inclusive('\0').filter(|entry| !is_tracking(entry)).collect())
    }

    /// The ignore rules that come from above `root`, the weakest first.
    pub fn rules(&self, root: &Path) -> Vec<Gitignore> {
        let shared = self.global_rules.iter().cloned().chain([self.common.join("info/exclude")]);
        let mut above: Vec<_> =
            root.ancestors().skip(1).take_while(|path| path.starts_with(&self.top)).collect();
        above.reverse();
        let above = above.into_iter().map(|folder| walk::rules_in(folder, &folder.join(".gitignore")));
        shared.map(|file| walk::rules_in(&self.top, &file)).chain(above).collect()
    }

    pub fn index(&self) -> Option<Index> {
        let compare = |commit: String| {
            // It runs beside our own walk, where more threads would cost more than they save.
            let git = self.git.clone().with_variable("GIT_CONFIG_PARAMETERS", "'core.preloadIndex=false'");
            Some((git.text(["diff-index", "--name-only", "--relative", "-z", &commit, "--"]).ok()?, commit))
        };
        thread::scope(|scope| {
            let files = scope.spawn(|| self.git.text(["ls-files", "-v", "-z"]).ok());
            let dirty = self.git.text(["rev-parse", "--verify", "--quiet", "HEAD"]).ok().and_then(compare);
            Some(Index { files: files.join().ok()??, dirty })
        })
    }

    /// Those of `paths` that hold now what they held in `commit`.
    pub fn matching(&self, commit: &str, paths: &[String]) -> BTreeSet<String> {
        let compare = |paths: &[String]| {
            let names = || paths.iter().map(String::as_str);
            let listing = self.git.text(["ls-tree", "-z", commit, "--"].into_iter().chain(names())).ok()?;
            let then: HashMap<_, _> = (listing.split('\0'))
                .filter_map(|entry| entry.split_once('\t'))
                .filter_map(|(about, path)| Some((path, about.rsplit_once(' ')?.1)))
                .collect();
            let now = self.git.text(["hash-object", "--"].into_iter().chain(names())).ok()?;
            let same = names().zip(now.lines()).filter(|(path, now)| then.get(path) == Some(now));
            Some(same.map(|(path, _)| path.to_owned()).collect::<Vec<_>>())
        };
        paths.chunks(BATCH).filter_map(compare).flatten().collect()
    }
}

/// What git printed.
pub(super) struct Index {
    files: String,
    /// The files that differ from the last commit, and that commit.
    dirty: Option<(String, String)>,
}

impl Index {
    /// Adds the tracked files of ignored directories, and marks those that equal the last commit.
    pub fn vouch(self, root: &Path, snapshot: &mut Snapshot, now: SystemTime) {
        let files = || self.files.split('\0').filter_map(|entry| entry.split_at_checked(2));
        let is_skipped =
            |path: &&str| path.match_indices('/').any(|(at, _)| snapshot.skipped.contains(&path[..=at]));
        let hidden: BTreeSet<_> = files().map(|(_, path)| path).filter(is_skipped).collect();
        if !hidden.is_empty() {
            snapshot.files.extend(hidden.into_iter().filter_map(|path| walk::single(root, path, now)));
            snapshot.files.sort_by(|a, b| a.0.cmp(&b.0));
        }
        let Some((dirty, commit)) = &self.dirty else { return };
        let dirty: HashSet<_> = dirty.split('\0').collect();
        // Any other tag marks a file that git has been told not to look at. Both lists are sorted.
        let clean = files().filter(|(tag, path)| *tag == "H " && !dirty.contains(path));
        let mut clean = clean.map(|(_, path)| path).peekable();
        for file in &mut snapshot.files {
            while clean.next_if(|path| *path < file.0.as_str()).is_some() {}
            if clean.peek() == Some(&file.0.as_str()) && file.1.is_settled() {
                file.2 = Contents::Committed;
            }
        }
        snapshot.commit = Some(commit.clone());
    }
}

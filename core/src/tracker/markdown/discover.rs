//! Finds the maps in a folder by listing folders, with no look at any other file.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
};

use super::places::{self, ancestors, join};
use crate::{Error, model::reference::split_path};

/// How deep a package may lie, and how deep a map may lie below `.scratch` and its like.
const DEEPEST: usize = 8;
const MOST_FOLDERS: usize = 200_000;
/// The folders nearest the top of `.scratch` and its like are where the next map is likeliest.
const WATCHED_IN_ROOTS: usize = 512;

pub struct MapFile {
    pub path: String,
    /// It lies where maps are kept. One that does not has to look like a map.
    pub expected: bool,
}

#[derive(Default)]
pub struct Found {
    pub maps: Vec<MapFile>,
    /// The folders that the next search has to list again.
    pub watched: BTreeSet<String>,
    /// The links among them.
    pub links: BTreeSet<String>,
    /// Every folder that this one listed.
    pub listed: Vec<String>,
    pub failures: Vec<Error>,
}

struct Visit {
    path: String,
    /// From the top, or from the root that it is in.
    depth: usize,
    in_root: bool,
}

struct Search<'a> {
    folder: &'a Path,
    dull: &'a BTreeSet<String>,
    found: Found,
    queue: VecDeque<Visit>,
    /// Followed last, so that a map is named by its real path where it has one.
    links: VecDeque<Visit>,
    /// The real places of the maps found and the links followed.
    real: HashSet<PathBuf>,
    watched_in_roots: usize,
}

/// Passes by the folders that are known to be `dull`.
pub fn search(folder: &Path, dull: &BTreeSet<String>) -> Found {
    let in_root =
        folder.iter().rev().take(2).filter_map(|name| name.to_str()).any(|name| places::ROOTS.has(name));
    let mut search = Search {
        folder,
        dull,
        found: Found::default(),
        queue: VecDeque::from([Visit { path: String::new(), depth: 0, in_root }]),
        links: VecDeque::new(),
        real: HashSet::new(),
        watched_in_roots: 0,
    };
    let is_too_large = |search: &Search| dull.len() + search.found.listed.len() >= MOST_FOLDERS;
    while !is_too_large(&search)
        && let Some(visit) = search.queue.pop_front().or_else(|| search.next_link())
    {
        match search.visit(&visit) {
            Ok(()) => search.found.listed.push(visit.path),
            Err(cause) if visit.path.is_empty() => search.found.failures.push(unreadable(folder, "", &cause)),
            Err(cause) if visit.in_root && cause.kind() != io::ErrorKind::NotFound => {
                search.fail(&visit, &cause)
            }
            // Elsewhere, a folder that is closed to us is someone else's.
            Err(_) => {}
        }
    }
    if is_too_large(&search) {
        let message = format!("The search for maps stopped after {MOST_FOLDERS} folders.");
        search.found.failures.push(Error::failed(message).hint("Open the project's own folder."));
    }
    let mut found = search.found;
    found.maps.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

pub fn unreadable(folder: &Path, path: &str, cause: &io::Error) -> Error {
    let name = if path.is_empty() { folder.display().to_string() } else { path.to_owned() };
    match cause.kind() {
        io::ErrorKind::NotFound if path.is_empty() => {
            Error::failed(format!("The folder {name} does not exist."))
        }
        _ => Error::failed(format!("The folder {name} could not be read: {cause}.")),
    }
}

impl Search<'_> {
    fn visit(&mut self, visit: &Visit) -> io::Result<()> {
        let here = self.folder.join(&visit.path);
        let (mut maps, mut folders) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&here)? {
            let entry = entry?;
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
            let is_worktree = || name == ".git" && kind.is_file() && is_worktree(&entry.path());
            if !visit.path.is_empty() && (places::CACHE_MARKS.has(&name) || is_worktree()) {
                return Ok(());
            } else if places::MAPS.has(&name) && !kind.is_dir() {
                maps.push(name);
            } else if kind.is_dir() || kind.is_symlink() {
                folders.push((name, kind.is_symlink()));
            }
        }
        if !maps.is_empty() && !self.real.insert(fs::canonicalize(&here)?) {
            return Ok(());
        }
        let near_root = visit.in_root && visit.depth <= 3 && self.watched_in_roots < WATCHED_IN_ROOTS;
        self.watched_in_roots += usize::from(near_root);
        if near_root || visit.path.is_empty() || !maps.is_empty() {
            self.found.watched.extend(ancestors(&visit.path).map(str::to_owned));
        }
        let file = |name: String| MapFile { path: join(&visit.path, &name), expected: visit.in_root };
        self.found.maps.extend(maps.into_iter().map(file));
        folders.sort_unstable();
        folders.into_iter().for_each(|(name, is_link)| self.consider(visit, &name, is_link));
        Ok(())
    }

    fn consider(&mut self, parent: &Visit, name: &str, is_link: bool) {
        let path = join(&parent.path, name);
        let is_root = places::ROOTS.has(name);
        let holds_map = || ["map.md", "MAP.md"].iter().any(|map| self.folder.join(&path).join(map).exists());
        let wanted = match () {
            () if places::FOREIGN.has(name) => false,
            () if is_root => true,
            () if parent.depth >= DEEPEST => false,
            () if is_link => parent.in_root && holds_map(),
            () if places::BUILT.has(name) => parent.in_root && (parent.depth == 0 || holds_map()),
            () => parent.in_root || !name.starts_with('.') || places::SEARCHED_HIDDEN.has(name),
        };
        let depth = if is_root && !parent.in_root { 0 } else { parent.depth + 1 };
        let visit = Visit { path, depth, in_root: parent.in_root || is_root };
        match () {
            () if !wanted || self.dull.contains(&visit.path) => {}
            () if is_link => self.links.push_back(visit),
            () => self.queue.push_back(visit),
        }
    }

    fn next_link(&mut self) -> Option<Visit> {
        while let Some(link) = self.links.pop_front() {
            let place = self.folder.join(&link.path);
            match fs::canonicalize(&place) {
                Ok(real)
                    if real.is_dir() && !leads_back(&place, &real) && self.real.insert(real.join("*")) =>
                {
                    self.found.links.insert(link.path.clone());
                    return Some(link);
                }
                Ok(_) => {}
                Err(cause) => self.fail(&link, &cause),
            }
        }
        None
    }

    /// The next search comes back to it, so the failure stays until it is mended.
    fn fail(&mut self, visit: &Visit, cause: &io::Error) {
        self.found.failures.push(unreadable(self.folder, &visit.path, cause));
        self.found.watched.extend(ancestors(split_path(&visit.path).0).map(str::to_owned));
    }
}

/// Whether a link leads to a folder that it is itself in.
pub fn leads_back(link: &Path, target: &Path) -> bool {
    link.parent()
        .and_then(|parent| fs::canonicalize(parent).ok())
        .is_some_and(|parent| parent.starts_with(target))
}

/// A linked worktree holds copies of the maps. A submodule, which also has a `.git` file, holds its own.
fn is_worktree(dot_git: &Path) -> bool {
    let pointer = super::files::text(dot_git).unwrap_or_default();
    pointer.trim_end().rsplit(['/', '\\']).nth(1) == Some("worktrees")
}

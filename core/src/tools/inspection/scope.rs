//! Which paths a plan may look at. Made afresh for each use, so it knows only the rules of that moment.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
    ffi::OsStr,
    path::{Component, Path, PathBuf},
};

use ignore::{IncrementalIgnore, WalkBuilder};

use crate::{git, model::Source, tracker::markdown};

pub(super) struct Scope<'a> {
    /// Canonical.
    root: &'a Path,
    ignore: RefCell<Vec<IncrementalIgnore>>,
    map_files: OnceCell<BTreeSet<PathBuf>>,
}

/// A path that may be looked at.
pub(super) struct Admitted {
    /// Canonical.
    pub(super) path: PathBuf,
    /// For a folder that git ignores: the map files in it, which are all of it that shows.
    pub(super) only: Option<BTreeSet<PathBuf>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, ignore: walker(root, root).build_matchers().into(), map_files: OnceCell::new() }
    }

    pub(super) fn root(&self) -> &'a Path {
        self.root
    }

    pub(super) fn admit(&self, given: &str) -> Result<Admitted, String> {
        let outside =
            || format!("{given} is outside the folder. Give a path inside it, such as src/main.rs.");
        let joined = self.root.join(given);
        // Even resolving a path on another drive or host would contact it.
        if joined.components().next() != self.root.components().next() {
            return Err(outside());
        }
        let path = dunce::canonicalize(&joined).map_err(|cause| {
            // Whether something outside exists is not for a plan to learn.
            let nearest = joined.ancestors().find_map(|ancestor| dunce::canonicalize(ancestor).ok());
            match nearest.is_some_and(|nearest| nearest.starts_with(self.root)) {
                true => format!("Could not open {given}: {cause}. Use list or search to find its path."),
                false => outside(),
            }
        })?;
        let relative = path.strip_prefix(self.root).map_err(|_| outside())?;
        let only = self.allow(relative, path.is_dir())?;
        Ok(Admitted { path, only })
    }

    /// Whether a path that was admitted once still would be. It need not exist any more.
    pub(super) fn readmit(&self, relative: &str) -> Result<(), String> {
        let path = self.root.join(relative);
        // A link is listed by name without being followed, so only its name is judged again.
        let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if relative == "." { Ok(()) } else { self.allow(Path::new(relative), is_folder).map(drop) }
    }

    fn allow(&self, relative: &Path, is_folder: bool) -> Result<Option<BTreeSet<PathBuf>>, String> {
        let shown = slashed(relative);
        if relative.components().any(|part| is_git(part.as_os_str())) {
            return Err(format!("{shown} is under .git, which plans do not read."));
        }
        if !self.ignore.borrow_mut().iter_mut().any(|rules| rules.matched(relative, is_folder).is_ignore()) {
            return Ok(None);
        }
        let path = self.root.join(relative);
        let files = self.map_files.get_or_init(|| map_files(self.root));
        let inside: BTreeSet<_> = files.iter().filter(|file| file.starts_with(&path)).cloned().collect();
        if inside.is_empty() {
            return Err(format!("{shown} is ignored by git, and plans do not read such files."));
        }
        Ok(Some(inside))
    }

    /// What is under an admitted path and may be looked at too. Links are not followed.
    pub(super) fn walk(&self, admitted: &Admitted) -> WalkBuilder {
        let mut walk = walker(self.root, &admitted.path);
        if let Some(only) = admitted.only.clone() {
            let leads_to_one = move |path: &Path| {
                only.range(path.to_owned()..).next().is_some_and(|file| file.starts_with(path))
            };
            walk.standard_filters(false).filter_entry(move |entry| leads_to_one(entry.path()));
        }
        walk
    }
}

/// As replies give it: from the folder, with `/`.
pub(super) fn shown(root: &Path, path: &Path) -> String {
    slashed(path.strip_prefix(root).unwrap_or(path))
}

fn slashed(relative: &Path) -> String {
    let parts: Vec<_> =
        relative.components().map(|part: Component| part.as_os_str().to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

fn is_git(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

fn walker(root: &Path, from: &Path) -> WalkBuilder {
    // Outside a repository a .gitignore still says what is private. Inside one, asking for git is
    // what stops the rules of an enclosing repository from applying.
    let in_repository = git::enclosing(root).is_some();
    let mut walk = WalkBuilder::new(from);
    walk.hidden(false).ignore(false).require_git(in_repository).current_dir(root);
    // Where names ignore case, git's rules do too.
    walk.ignore_case_insensitive(cfg!(any(windows, target_os = "macos")));
    walk.filter_entry(|entry| !is_git(entry.file_name()));
    walk
}

/// By the names that the maps use, so that a ticket which links to a secret does not admit it.
fn map_files(root: &Path) -> BTreeSet<PathBuf> {
    let maps = markdown::read(root).maps;
    let sources = maps.iter().flat_map(|map| {
        let tickets = map.tickets.iter().map(|ticket| &ticket.source);
        tickets.chain(map.spec.iter().map(|spec| &spec.source)).chain([&map.source])
    });
    sources
        .filter_map(|source| if let Source::File(path) = source { Some(root.join(path)) } else { None })
        .collect()
}

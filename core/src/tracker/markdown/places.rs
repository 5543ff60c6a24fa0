//! Where maps and tickets are kept, and where they never are. Names are in lower case.

use std::collections::BTreeSet;

use crate::model::{
    reference::{split_path, strip_word},
    vocabulary,
};

/// Any `map.md` under a folder of one of these names is a map. `*` ends a prefix.
pub const ROOTS: Names = Names(&[".scratch", ".wayfinder*", "wayfinder", ".plan"]);

pub const MAPS: Names = Names(&["map.md"]);
pub const SPECS: Names = Names(&["spec.md"]);
pub const TICKET_FOLDERS: Names = Names(vocabulary::TICKET_FOLDERS);

/// The hidden folders that are searched. All others belong to some tool.
pub const SEARCHED_HIDDEN: Names = Names(&[".agents", ".claude", ".docs", ".github", ".planning", ".plans"]);

/// Never entered.
#[rustfmt::skip]
pub const FOREIGN: Names = Names(&[
    ".git", ".hg", ".jj", ".svn", ".worktrees", "node_modules", "bower_components", "site-packages", "__pycache__",
    ".venv", "__macosx",
]);

/// Build output and dependencies, unless it is an effort of that name.
#[rustfmt::skip]
pub const BUILT: Names = Names(&[
    "target", "build", "_build", "dist", "out", "obj", "coverage", "vendor", "third_party", "deps", "venv", "pods",
    "deriveddata", "bazel-*", "cmake-build-*", "worktrees",
]);

/// A folder that holds one of these is a cache or a virtual environment.
pub const CACHE_MARKS: Names = Names(&["cachedir.tag", "pyvenv.cfg"]);

/// Their numbered files go with tickets, and are not tickets.
pub const ATTACHMENTS: Names =
    Names(&["research", "assets", "attachments", "notes", "prototypes", "evidence"]);

pub const NOT_TICKETS: Names = Names(&["agents.md", "claude.md", "context.md", "template*", "_*", ".*"]);

/// The ticket itself in a folder that is named for it. Anywhere else, not a ticket.
pub const FRONT_PAGES: Names = Names(&["readme.md", "index.md", "ticket.md", "issue.md"]);

pub struct Names(&'static [&'static str]);

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|known| match known.strip_suffix('*') {
            Some(prefix) => strip_word(name, prefix).is_some(),
            None => known.eq_ignore_ascii_case(name),
        })
    }
}

/// Joins paths that are relative to the folder, where the folder itself is the empty one.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// A relative path and the folders above it, down to the empty one.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split_path(path).0))
}

/// Those of `paths` that are `folder` or lie below it.
pub fn within(paths: &BTreeSet<String>, folder: &str) -> Vec<String> {
    let prefix = join(folder, "");
    let below = paths.range(prefix.clone()..).take_while(|path| path.starts_with(&prefix));
    below.chain(paths.get(folder).filter(|_| !folder.is_empty())).cloned().collect()
}

//! Which files a step may change.

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Serialize};

/// Globs, relative to where the run works, each known to compile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope(Vec<String>);

impl Scope {
    pub(super) fn add(&mut self, written: &str) -> Result<(), String> {
        let pattern = inside(written)?;
        let pattern = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern };
        glob(&pattern).map_err(|error| format!("This is not a glob: {}.", error.kind()))?;
        self.0.push(pattern);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn patterns(&self) -> &[String] {
        &self.0
    }

    /// Those of `paths` that the scope does not cover.
    pub fn strays<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut paths = paths.into_iter().peekable();
        if paths.peek().is_none() {
            return Vec::new();
        }
        let compile = |pattern| Some((glob(pattern).ok()?.compile_matcher(), is_guarded(pattern)));
        let globs: Vec<_> = self.0.iter().map(String::as_str).filter_map(compile).collect();
        let covered = |path: &str| {
            globs
                .iter()
                .any(|(glob, names_guarded)| glob.is_match(path) && (*names_guarded || !is_guarded(path)))
        };
        paths.filter(|path| !covered(path)).map(str::to_owned).collect()
    }
}

/// What lies in these folders decides what runs later, so a wildcard never reaches into them.
fn is_guarded(path: &str) -> bool {
    path.split('/')
        .any(|part| part.eq_ignore_ascii_case(".git") || part.eq_ignore_ascii_case(".perseverance"))
}

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// A path as written in a definition, with `/` and no leading `./`, if it stays inside the folder.
pub(super) fn inside(written: &str) -> Result<String, String> {
    let path = written.trim().replace('\\', "/");
    let path = path.trim_start_matches("./");
    let absolute = path.starts_with('/') || path.as_bytes().get(1) == Some(&b':');
    if path.is_empty() || absolute || path.split('/').any(|part| part == "..") {
        return Err(format!("{written:?} must be a path inside the folder, relative to it."));
    }
    Ok(path.to_owned())
}

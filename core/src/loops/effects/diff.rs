//! The changed files as a patch, for a judge or a person.

use std::{collections::HashSet, fmt::Write, path::Path};

use super::repository::{BATCH, Repository};
use crate::{env::Environment, loops::text::read_file};

const MOST_FILE_BYTES: u64 = 1 << 20;

/// How `paths` differ from the commit `base`, cut off after about `limit` bytes. An untracked file
/// is shown whole. An ignored one may hold secrets, and is only named.
pub fn diff(environment: &Environment, root: &Path, base: &str, paths: &[&str], limit: usize) -> String {
    let repository = Repository::find(environment, root);
    let mut patch = String::new();
    for paths in paths.chunks(BATCH) {
        let ask = |words: &[&str]| {
            let git = &repository.as_ref()?.git;
            git.text(words.iter().chain(&["--"]).chain(paths)).ok()
        };
        let options = ["--no-color", "--no-renames", "--relative", "--src-prefix=a/", "--dst-prefix=b/"];
        patch.extend(
            ask(&[&["diff"], &options[..], &[base]].concat())
                .filter(|text| !text.is_empty())
                .map(|text| text + "\n"),
        );
        let tracked = ask(&["ls-tree", "--name-only", "-z", base])
            .map(|old| old + &ask(&["ls-files", "-z"]).unwrap_or_default());
        let tracked: HashSet<_> = tracked.iter().flat_map(|listing| listing.split('\0')).collect();
        let visible = ask(&["ls-files", "--cached", "--others", "--exclude-standard", "-z"]);
        for path in paths.iter().filter(|path| !tracked.contains(*path)) {
            let is_shown = match &visible {
                Some(listing) => listing.split('\0').any(|name| name == *path),
                None => !path.split('/').any(|part| part.starts_with('.')),
            };
            whole(&mut patch, root, path, is_shown);
            if patch.len() > limit {
                break;
            }
        }
        if patch.len() > limit {
            patch.truncate(patch.floor_char_boundary(limit));
            patch.push_str("\n[The rest is left out.]\n");
            break;
        }
    }
    environment.mask(&patch)
}

fn whole(patch: &mut String, root: &Path, path: &str, is_shown: bool) {
    let _ = writeln!(patch, "diff --git a/{path} b/{path}");
    let file = root.join(path);
    let remark = match file.symlink_metadata() {
        Err(_) => "It is gone.",
        Ok(_) if !is_shown => "It is ignored or hidden, so its text is not shown.",
        Ok(metadata) if !metadata.is_file() => "It is not a plain file.",
        Ok(_) => match read_file(&file, MOST_FILE_BYTES) {
            Ok(text) if !text.contains('\0') => {
                let _ =
                    writeln!(patch, "--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@", text.lines().count());
                return patch.extend(text.lines().flat_map(|line| ["+", line, "\n"]));
            }
            _ => "It is large, or not text.",
        },
    };
    let _ = writeln!(patch, "{remark}");
}

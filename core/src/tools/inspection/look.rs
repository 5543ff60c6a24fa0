//! The three things that a plan can do. Each output is bounded, and the same for the same files.

use std::{fs, io::Read};

use serde_json::{Value, json};

use super::{
    plan::Look,
    scope::{Admitted, Scope, shown},
    search,
};
use crate::tools::{gate::Gate, reply::Refusal};

/// A larger file is neither read nor searched.
pub(super) const LARGEST_FILE: u64 = 32 << 20;
const MOST_TEXT: usize = 256 << 10;
const MOST_ENTRIES: usize = 2000;

/// The inner error is the child's own failure, which is evidence. The outer one ended the call.
pub(super) fn look(scope: &Scope, look: &Look, gate: &Gate) -> Result<Result<Value, String>, Refusal> {
    let (Look::List { path, .. } | Look::Search { path, .. } | Look::Read { path, .. }) = look;
    let admitted = match scope.admit(path) {
        Ok(admitted) => admitted,
        Err(reason) => return Ok(Err(reason)),
    };
    Ok(match look {
        Look::List { depth, .. } => list(scope, &admitted, *depth),
        Look::Search { query, max_results, .. } => {
            search::search(scope, &admitted, query, *max_results, gate)?
        }
        Look::Read { start_line, end_line, .. } => read(scope, &admitted, *start_line, *end_line),
    })
}

fn list(scope: &Scope, folder: &Admitted, depth: usize) -> Result<Value, String> {
    let path = shown(scope.root(), &folder.path);
    if !folder.path.is_dir() {
        return Err(format!("{path} is a file. Use read."));
    }
    fs::read_dir(&folder.path).map_err(|cause| format!("Could not list {path}: {cause}."))?;
    let walk = scope.walk(folder).max_depth(Some(depth)).sort_by_file_name(Ord::cmp).build();
    let mut found = walk.flatten().filter(|entry| entry.depth() > 0).map(|entry| {
        let kind = match entry.file_type() {
            Some(kind) if kind.is_dir() => "directory",
            Some(kind) if kind.is_symlink() => "link",
            _ => "file",
        };
        json!({"path": shown(scope.root(), entry.path()), "kind": kind})
    });
    let entries: Vec<_> = found.by_ref().take(MOST_ENTRIES).collect();
    Ok(json!({"path": path, "entries": entries, "truncated": found.next().is_some()}))
}

fn read(scope: &Scope, file: &Admitted, start_line: u64, end_line: u64) -> Result<Value, String> {
    let path = shown(scope.root(), &file.path);
    let failed = |cause| format!("Could not read {path}: {cause}.");
    let metadata = fs::metadata(&file.path).map_err(failed)?;
    if metadata.is_dir() {
        return Err(format!("{path} is a folder. Use list."));
    } else if !metadata.is_file() {
        return Err(format!("{path} is not a regular file."));
    } else if metadata.len() > LARGEST_FILE {
        return Err(format!(
            "{path} is too large: {} bytes, and the most is {LARGEST_FILE}.",
            metadata.len()
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(&file.path)
        .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
        .map_err(failed)?;
    let (whole, _, lossy) = encoding_rs::UTF_8.decode(&bytes);
    if whole.contains('\0') {
        return Err(format!("{path} is a binary file."));
    }
    let total_lines = whole.lines().count() as u64;
    if start_line > total_lines.max(1) {
        return Err(format!("{path} has {total_lines} lines, so there is no line {start_line}."));
    }
    let (mut text, mut last, mut truncated) = (String::new(), start_line - 1, false);
    for line in whole.lines().skip(last as usize).take((end_line - last) as usize) {
        truncated = text.len() + line.len() >= MOST_TEXT;
        // Whole lines only, unless the first is too long by itself.
        if !truncated || text.is_empty() {
            text.extend([&line[..line.floor_char_boundary(MOST_TEXT)], "\n"]);
            last += 1;
        }
        if truncated {
            break;
        }
    }
    let mut output = json!({"path": path, "start_line": start_line, "end_line": last, "total_lines": total_lines,
        "truncated": truncated, "text": text});
    if lossy {
        output["note"] = "Bytes that are not UTF-8 are shown as U+FFFD.".into();
    }
    Ok(output)
}

//! A literal search on every core, whose matches are still the first ones in path order.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use ignore::WalkState;
use parking_lot::RwLock;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{
    look::LARGEST_FILE,
    scope::{Admitted, Scope, shown},
};
use crate::tools::{gate::Gate, reply::Refusal};

/// How much of a long line is shown on each side of the match.
const AROUND: usize = 160;

pub(super) fn search(
    scope: &Scope,
    within: &Admitted,
    query: &str,
    most: usize,
    gate: &Gate,
) -> Result<Result<Value, String>, Refusal> {
    // An accent can be saved as one character or as two, and looks the same.
    let forms = &[query.to_owned(), query.nfc().collect(), query.nfd().collect()];
    let matcher =
        match RegexMatcherBuilder::new().fixed_strings(true).line_terminator(Some(b'\n')).build_many(forms) {
            Ok(matcher) => matcher,
            Err(cause) => return Ok(Err(format!("Could not search for that: {cause}."))),
        };
    let (root, skipped) = (scope.root(), AtomicUsize::new(0));
    // One more than was asked for, to know whether there are more.
    let first = RwLock::new(BTreeMap::<(std::path::PathBuf, u64), String>::new());
    let is_too_late = |path: &Path| {
        let first = first.read();
        first.len() > most && first.last_key_value().is_some_and(|((last, _), _)| path > last.as_path())
    };
    scope.walk(within).build_parallel().run(|| {
        let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
        let (matcher, first, skipped, is_too_late) = (&matcher, &first, &skipped, &is_too_late);
        Box::new(move |entry| {
            let Ok(entry) = entry else {
                skipped.fetch_add(1, Relaxed);
                return WalkState::Continue;
            };
            if gate.carry_on().is_err() {
                return WalkState::Quit;
            } else if is_too_late(entry.path()) {
                return WalkState::Skip;
            } else if !entry.file_type().is_some_and(|kind| kind.is_file()) {
                return WalkState::Continue;
            }
            let mut found = Found { forms, most, lines: Vec::new() };
            if found.fill(&mut searcher, matcher, entry.path()).is_err() {
                skipped.fetch_add(1, Relaxed);
            } else if !found.lines.is_empty() {
                let mut first = first.write();
                first.extend(
                    found.lines.into_iter().map(|(line, text)| ((entry.path().to_owned(), line), text)),
                );
                while first.len() > most + 1 {
                    first.pop_last();
                }
            }
            WalkState::Continue
        })
    });
    gate.carry_on()?;
    let first = first.into_inner();
    let matches = first
        .iter()
        .take(most)
        .map(|((path, line), text)| json!({"path": shown(root, path), "line": line, "text": text}));
    let mut output = json!({"matches": matches.collect::<Vec<_>>(), "truncated": first.len() > most});
    // A search that stops early meets a different number of them each time, and is incomplete anyway.
    if let (false, skipped @ 1..) = (first.len() > most, skipped.into_inner()) {
        output["note"] =
            format!("Not searched: {skipped} unreadable, or larger than {LARGEST_FILE} bytes.").into();
    }
    Ok(Ok(output))
}

/// The matches in one file.
struct Found<'a> {
    forms: &'a [String; 3],
    most: usize,
    lines: Vec<(u64, String)>,
}

impl Found<'_> {
    fn fill(&mut self, searcher: &mut Searcher, matcher: &RegexMatcher, path: &Path) -> io::Result<()> {
        // Counting what is read saves asking each file for its size.
        let mut file = fs::File::open(path)?.take(LARGEST_FILE + 1);
        searcher.search_reader(matcher, &mut file, &mut *self)?;
        let too_large =
            file.limit() == 0 || !self.lines.is_empty() && file.get_ref().metadata()?.len() > LARGEST_FILE;
        if too_large { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }
}

impl Sink for Found<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let line = String::from_utf8_lossy(found.bytes());
        let line = line.trim_end_matches(['\r', '\n']).trim_start_matches('\u{feff}');
        let at = self.forms.iter().find_map(|form| line.find(form)).unwrap_or(0);
        let start = line.floor_char_boundary(at.saturating_sub(AROUND));
        let end = line.ceil_char_boundary(at + self.forms[0].len().min(AROUND) + AROUND);
        let mark = |cut: bool| if cut { "…" } else { "" };
        let text = format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()));
        self.lines.push((found.line_number().unwrap_or(0), text));
        Ok(self.lines.len() <= self.most)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.lines.clear();
        Ok(false)
    }
}

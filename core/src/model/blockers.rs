//! Tells the references in a "Blocked by" text from the remarks around them.

use super::{
    Reference, Target,
    outline::{Block, Kind, one_line},
    reference::{Number, is_markdown, outside_parentheses, split_while, strip_word},
    vocabulary::{CONJUNCTIONS, RANGE_WORDS, is_nothing, is_remark},
};

/// The most tickets that one range may span. A longer one is left as words, which name no ticket.
const LONGEST_RANGE: u64 = 1_000;
/// The most references read from one text.
pub const MOST_REFERENCES: usize = 5_000;
/// No reference is longer, so no more than this is looked at from any one place.
const LONGEST_WORD: usize = 400;

/// Each link or struck stretch becomes one private-use character, so that its text is never split.
const FIRST_ATOM: u32 = 0xF_0000;
const DASHES: [char; 5] = ['—', '–', '-', ':', '：'];

/// The references in the value of a header line.
pub fn in_value(markdown: &str) -> Vec<Reference> {
    Block::inline(&markdown.replace('\n', " ; ")).as_ref().map(in_block).unwrap_or_default()
}

/// The references in one item or paragraph that lists blockers.
pub fn in_block(block: &Block) -> Vec<Reference> {
    let (text, mut reader) = Reader::of(block);
    reader.ranges = true;
    reader.list(&text);
    reader.found
}

/// What a block opens with, if that is a reference, and the text after it.
pub fn lead(block: &Block) -> Option<(Reference, String)> {
    let (text, mut reader) = Reader::of(block);
    let text = text.trim_start_matches(|c| !starts_something(c));
    // In `07 — [Title](link)` the link is the surer of the two, and a date may stand there too.
    let after_number = Number::opening(text).map_or(text, |(_, rest)| rest);
    let link = after_number.trim_start_matches(|c: char| !c.is_alphabetic() && !is_atom(c));
    let rest = reader.reference(if link.starts_with(is_atom) { link } else { text })?;
    let rest = reader.restore(rest);
    Some((reader.found.into_iter().next()?, rest))
}

/// Every link and unmistakable number in a block of prose.
pub fn mentions(block: &Block) -> Vec<Reference> {
    let (text, mut reader) = Reader::of(block);
    reader.scan(&text, |_, rest, _| rest.starts_with(is_atom) || word(rest).contains(['#', '/']));
    reader.found
}

fn is_atom(c: char) -> bool {
    c as u32 >= FIRST_ATOM
}

fn starts_something(c: char) -> bool {
    c.is_alphanumeric() || c == '#' || is_atom(c)
}

fn word(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(LONGEST_WORD)];
    let ends = |c: char| c.is_whitespace() || is_atom(c) || "()（）[],;，；、\"'".contains(c);
    split_while(text, |c| !ends(c)).0.trim_end_matches(['.', ':', '。'])
}

fn is_marked(text: &str) -> bool {
    text.starts_with(is_atom)
        || address(word(text)).is_some()
        || Number::opening(text).is_some_and(|(number, rest)| {
            let is_slug = rest.starts_with('-') && word(rest).matches('-').count() > 2;
            number.marked || is_slug
        })
}

/// A bare file name, path, URL or `owner/name#4`.
fn address(word: &str) -> Option<Target> {
    let target = (is_markdown(word) || word.contains('/')).then(|| Target::of_address(word))?;
    (is_markdown(word) || matches!(target, Target::Issue { .. })).then_some(target)
}

fn after_conjunction(text: &str) -> Option<&str> {
    CONJUNCTIONS.iter().find_map(|joint| {
        let is_word = joint.starts_with(|c: char| c.is_alphabetic() && c < '\u{2e80}');
        strip_word(text, joint).filter(|rest| !is_word || rest.starts_with(' ')).map(str::trim_start)
    })
}

/// Skips spaces, brackets, ticks and remarks in parentheses.
fn next_thing(text: &str) -> &str {
    let begins = |c: char| starts_something(c) || DASHES.contains(&c) || "&+/→".contains(c);
    outside_parentheses(text).find(|&(_, c, outside)| outside && begins(c)).map_or("", |(at, ..)| &text[at..])
}

/// The parts of a list, each with whether a comma (and not something stronger) came before it.
fn pieces(text: &str) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    let (mut start, mut after_comma) = (0, false);
    for (at, c, _) in
        outside_parentheses(text).filter(|&(_, c, outside)| outside && ",，、;；·|\n".contains(c))
    {
        pieces.push((&text[start..at], after_comma));
        (start, after_comma) = (at + c.len_utf8(), ",，、\n".contains(c));
    }
    pieces.push((&text[start..], after_comma));
    pieces
        .into_iter()
        .map(|(piece, comma)| (piece.trim(), comma))
        .filter(|(piece, _)| !piece.is_empty())
        .collect()
}

/// What the last piece of a list ended in.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Reference,
    /// `02 storage`
    Name,
    /// `02 — Storage, in 3 parts`
    Remark,
    Words,
}

struct Reader<'a> {
    block: &'a Block,
    found: Vec<Reference>,
    /// Only a list of blockers has ranges.
    ranges: bool,
}

impl<'a> Reader<'a> {
    fn of(block: &'a Block) -> (String, Self) {
        let mut text = String::new();
        let mut copied = 0;
        for (span, atom) in block.spans.iter().zip((FIRST_ATOM..).map_while(char::from_u32)) {
            text.extend(block.text[copied..span.range.start.max(copied)].chars().filter(|&c| !is_atom(c)));
            text.push(atom);
            copied = span.range.end.max(copied);
        }
        text.extend(block.text[copied..].chars().filter(|&c| !is_atom(c)));
        (text, Self { block, found: Vec::new(), ranges: false })
    }

    fn atom(&self, c: char) -> Option<(&'a str, Option<&'a str>)> {
        let span = self.block.spans.get((c as u32).checked_sub(FIRST_ATOM)? as usize)?;
        Some((&self.block.text[span.range.clone()], span.target.as_deref()))
    }

    fn restore(&self, text: &str) -> String {
        let mut restored = String::new();
        for c in text.chars() {
            match self.atom(c) {
                Some((text, _)) => restored.push_str(text),
                None => restored.push(c),
            }
        }
        one_line(&restored)
    }

    fn list(&mut self, text: &str) {
        let text = text.trim_start_matches([',', ';', ' ']).trim_end();
        let enclosed =
            text.starts_with(['(', '（']) && outside_parentheses(text).all(|(.., outside)| !outside);
        let text = if enclosed { text.trim_matches(['(', ')', '（', '）']) } else { text };
        let first = text.trim_start_matches(['[', '"', '\'', ' ']);
        let opening =
            split_while(first.trim_start_matches(['(', '（']), |c| !is_atom(c) && !"()（）,;".contains(c)).0;
        let dash = first.starts_with(['—', '–']) || (first.starts_with('-') && is_nothing(opening));
        if dash || (opening.contains(char::is_alphanumeric) && is_nothing(opening)) {
            return;
        }
        let mut after = After::Reference;
        for (piece, after_comma) in pieces(text) {
            if self.found.len() >= MOST_REFERENCES {
                return;
            }
            // An item of a list is about one blocker, so its remark runs to its end.
            let runs_on = after_comma || (after == After::Remark && self.block.kind != Kind::Paragraph);
            after = self.piece(piece, if runs_on { after } else { After::Reference });
        }
    }

    fn piece(&mut self, piece: &str, before: After) -> After {
        let piece = piece.trim_start_matches(|c: char| !starts_something(c) && !"(（./".contains(c));
        let opening = after_conjunction(piece).filter(|_| !piece.starts_with('/')).unwrap_or(piece);
        let titled =
            || Number::opening(opening).is_some_and(|(_, rest)| rest.trim_start().starts_with(DASHES));
        if (before != After::Remark || is_marked(opening) || titled())
            && let Some(rest) = self.references(opening)
        {
            // A title can open with a number, and a slug tells two tickets of one number apart.
            if !rest.is_empty() && !opening.starts_with(is_atom) {
                let written = self.restore(opening);
                self.found.last_mut().into_iter().for_each(|last| last.written.clone_from(&written));
            }
            self.scan(rest, |before, rest, outside| {
                let before = before.strip_suffix(' ').unwrap_or_default();
                let joint = CONJUNCTIONS
                    .iter()
                    .filter_map(|joint| before.strip_suffix(joint))
                    .any(|rest| rest.ends_with(' '));
                outside && joint && is_marked(rest)
            });
            return match rest.chars().next() {
                None => After::Reference,
                Some(c) if DASHES.contains(&c) => After::Remark,
                Some(_) => After::Name,
            };
        }
        if before == After::Remark
            || (before == After::Reference && !self.found.is_empty() && is_remark(piece))
        {
            return After::Remark;
        }
        let known = self.found.len();
        self.scan(piece, |before, rest, outside| match outside {
            true => is_marked(rest),
            // `Title (#12)`, but not `Title (see #12)`.
            false => {
                let alone = |(_, after): (Number, &str)| after.starts_with([')', '）']);
                before.ends_with(['(', '（']) && (is_marked(rest) || Number::opening(rest).is_some_and(alone))
            }
        });
        if self.found.len() > known {
            return After::Name;
        }
        if before == After::Name || next_thing(piece).is_empty() {
            return before;
        }
        let written = self.restore(piece.trim_end_matches([']', '"', '\'', '.']));
        match self.found.last_mut().filter(|_| before == After::Words) {
            Some(last) => last.written.extend([", ", &written]),
            None => self.found.push(Reference { written, target: Target::Words }),
        }
        After::Words
    }

    /// Reads `02 and 03 (both done) + 05`, and gives what follows.
    fn references<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let mut rest = next_thing(self.reference(text)?);
        while self.found.len() < MOST_REFERENCES {
            let next = after_conjunction(rest).map_or(rest, next_thing);
            // In `02 3D view` and `02 v2 format`, the second word is a title's.
            let alone = |(_, after): (Number, &str)| {
                let after = next_thing(after);
                after.is_empty() || after_conjunction(after).is_some() || Number::opening(after).is_some()
            };
            let listed =
                next.len() < rest.len() || is_marked(next) || Number::opening(next).is_some_and(alone);
            let Some(after) = listed.then(|| self.reference(next)).flatten() else { break };
            rest = next_thing(after);
        }
        Some(rest)
    }

    /// Reads the references that begin where `wanted(before, rest, outside parentheses)` holds.
    fn scan(&mut self, text: &str, wanted: impl Fn(&str, &str, bool) -> bool) {
        let (mut read, mut in_word) = (0, false);
        for (at, c, outside) in outside_parentheses(text) {
            let begins = at >= read && (is_atom(c) || (!in_word && starts_something(c)));
            in_word = c.is_ascii_alphanumeric() || "#-_./".contains(c);
            if begins
                && self.found.len() < MOST_REFERENCES
                && wanted(&text[..at], &text[at..], outside)
                && (is_marked(&text[at..]) || !outside)
                && let Some(rest) = self.reference(&text[at..])
            {
                read = text.len() - rest.len();
            }
        }
    }

    /// Reads the one reference or range that `text` opens with, and gives what follows.
    fn reference<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let first = text.chars().next()?;
        if let Some((written, target)) = self.atom(first) {
            self.found.extend(target.map(|address| Reference::link(written, address)));
            return Some(&text[first.len_utf8()..]);
        }
        let whole = word(text);
        if let Some(target) = address(whole) {
            self.found.push(Reference { written: whole.to_owned(), target });
            return Some(&text[whole.len()..]);
        }
        let (number, mut rest) = Number::opening(text)?;
        if let Some((last, after)) = range_end(&number, rest).filter(|_| self.ranges) {
            let written = &text[..text.len() - after.len()];
            self.range(written, &number, last.value);
            return Some(after);
        }
        if rest.starts_with(['-', '_']) && rest[1..].starts_with(char::is_alphanumeric) {
            rest = &rest[word(rest).len()..];
        }
        let written = text[..text.len() - rest.len()].to_owned();
        self.found.push(Reference { written, target: Target::Number(number.to_string()) });
        Some(rest)
    }

    fn range(&mut self, written: &str, first: &Number, last: u64) {
        if last - first.value >= LONGEST_RANGE {
            return self.found.push(Reference { written: written.to_owned(), target: Target::Words });
        }
        self.found.extend((first.value..=last).map(|value| {
            let written = format!("{}{value}", first.series);
            let end = value == first.value || value == last;
            let target = if end { Target::Number(written.clone()) } else { Target::InRange(written.clone()) };
            Reference { written, target }
        }));
    }
}

/// The far end of `01–06`, but not of `02-3d-view` or `02 – 10 ways to sync`.
fn range_end<'t>(first: &Number, rest: &'t str) -> Option<(Number, &'t str)> {
    let far = RANGE_WORDS.iter().find_map(|joint| strip_word(rest.trim_start(), joint))?;
    let (last, after) = Number::opening(far.trim_start())?;
    let titled = far.starts_with(' ') && !last.marked && after.trim_start().starts_with(char::is_alphabetic);
    let is_range = (last.series.is_empty() || last.series == first.series)
        && last.value > first.value
        && first.suffix.is_empty()
        && last.suffix.is_empty()
        && !after.starts_with(['-', '_'])
        && (!titled || after_conjunction(after.trim_start()).is_some());
    is_range.then_some((last, after))
}

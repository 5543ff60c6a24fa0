//! The ways in which text names a ticket.

use std::fmt;

use percent_encoding::percent_decode_str;

use super::vocabulary::NUMBER_WORDS;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Without leading zeros: `7`, `4b`, `G2`.
    Number(String),
    /// A number between the ends of a range, which need not exist.
    InRange(String),
    /// `owner/name#4`, or an issue's URL.
    Issue { repository: String, number: u64 },
    /// A path as written, relative to the file that it is written in.
    File(String),
    /// A title or a slug, if anything.
    Words,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub written: String,
    pub target: Target,
}

impl Reference {
    /// The repository and number of the issue that it names, when written in `repository`.
    pub fn issue<'a>(&'a self, repository: &'a str) -> Option<(&'a str, u64)> {
        match &self.target {
            Target::Number(number) | Target::InRange(number) => Some((repository, number.parse().ok()?)),
            Target::Issue { repository, number } => Some((repository, *number)),
            Target::File(_) | Target::Words => None,
        }
    }

    pub(super) fn link(text: &str, address: &str) -> Self {
        let written = if text.trim().is_empty() { address } else { text.trim() };
        Self { written: written.to_owned(), target: Target::of_address(address) }
    }
}

impl Target {
    /// A link's destination, or a word that looks like one.
    pub(super) fn of_address(address: &str) -> Self {
        let (path, fragment) = address.split_once('#').unwrap_or((address, ""));
        let path = path.split('?').next().unwrap_or(path);
        let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let issue = |owner, name, number: &str| {
            Some(Self::Issue { repository: format!("{owner}/{name}"), number: number.parse().ok()? })
        };
        let found = match parts[..] {
            ["http:" | "https:", "", _, owner, name, "issues" | "pull", number] => issue(owner, name, number),
            [owner, name] if !is_markdown(name) => issue(owner, name, fragment),
            [""] => fragment.parse::<u64>().ok().map(|number| Self::Number(number.to_string())),
            [.., "issues", number] => {
                number.parse::<u64>().ok().map(|number| Self::Number(number.to_string()))
            }
            _ => None,
        };
        found.unwrap_or_else(|| match path.is_empty() || path.contains("://") {
            true => Self::Words,
            false => Self::File(percent_decode_str(path).decode_utf8_lossy().replace('\\', "/")),
        })
    }
}

pub fn is_markdown(name: &str) -> bool {
    stem(name).len() < name.len()
}

/// A file's name without `.md`.
pub fn stem(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, end)) if end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("markdown") => stem,
        _ => name,
    }
}

/// A path's folder, which may be empty, and its last part.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Where a link written in the file `from` leads.
pub fn follow(from: &str, link: &str) -> String {
    let folder = if link.starts_with('/') { "" } else { split_path(from).0 };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(link.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest)
}

/// A ticket's number: `07`, `#7`, `ticket-007`, `04b`, `2.1`, `G2`, `WF-12`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number {
    pub series: String,
    pub value: u64,
    pub suffix: String,
    /// Padded, or after `#` or "ticket": not a quantity that happens to be in a sentence.
    pub marked: bool,
}

impl Number {
    /// The number that `text` opens with, and what follows it.
    pub fn opening(text: &str) -> Option<(Self, &str)> {
        let worded = NUMBER_WORDS.iter().find_map(|word| strip_word(text, word));
        let rest = worded.map_or(text, |rest| rest.trim_start_matches([' ', '-', '_']));
        let hashed = rest.strip_prefix(['#', '＃']);
        let (series, rest) = split_while(hashed.unwrap_or(rest), |c| c.is_ascii_alphabetic());
        let rest = if series.is_empty() { rest } else { rest.strip_prefix(['-', '_']).unwrap_or(rest) };
        let (digits, rest) = split_while(rest, |c| c.is_ascii_digit());
        let suffix = match rest.as_bytes() {
            [b'.', b'0'..=b'9', ..] => 1 + split_while(&rest[1..], |c| c.is_ascii_digit()).0.len(),
            [letter, ..] if letter.is_ascii_alphabetic() => 1,
            _ => 0,
        };
        let (suffix, rest) = rest.split_at(suffix);
        let is_date = digits.len() == 4
            && matches!(
                rest.as_bytes(),
                [b'-', b'0' | b'1', b'0'..=b'9', b'-', b'0'..=b'3', b'0'..=b'9', ..]
            );
        if is_date || series.len() > 10 || rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let padded = digits.len() > 1 && digits.starts_with('0') && !suffix.starts_with('.');
        let number = Self {
            series: series.to_ascii_uppercase(),
            value: digits.parse().ok()?,
            suffix: suffix.to_ascii_lowercase(),
            marked: worded.is_some() || hashed.is_some() || padded,
        };
        Some((number, rest))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.series, self.value, self.suffix)
    }
}

pub fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

/// Each character with its offset, and whether it stands outside every pair of parentheses.
pub fn outside_parentheses(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    text.char_indices().scan(0_usize, |depth, (at, c)| {
        *depth += usize::from(matches!(c, '(' | '（'));
        let outside = *depth == 0;
        *depth = depth.saturating_sub(usize::from(matches!(c, ')' | '）')));
        Some((at, c, outside))
    })
}

pub fn without_parentheses(text: &str) -> String {
    outside_parentheses(text).filter(|(.., outside)| *outside).map(|(_, c, _)| c).collect()
}

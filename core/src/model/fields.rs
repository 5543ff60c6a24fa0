//! `Key: value` lines, however they are dressed. Front matter is read the same way, since agents
//! often write it as no YAML parser would take it (`title: a: b`) or would misread it (`blocked_by: #2`).

use std::ops::Range;

use super::{
    outline::{Kind, Outline},
    reference::{Number, outside_parentheses, split_while},
    vocabulary::{KEYS, Key, words},
};

/// In bytes, with its emphasis.
const LONGEST_KEY: usize = 48;
const JOINTS: [char; 5] = ['·', '|', '•', '｜', '・'];
const COLONS: [char; 3] = [':', '：', '='];
const DRESS: [char; 4] = ['*', '_', '`', ' '];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub key: Key,
    /// Markdown. A list under the key has one item to a line.
    pub value: String,
}

impl Field {
    /// Drops what is left of the emphasis around the key.
    fn new(key: Key, value: &str) -> Self {
        let value = value.trim_matches(|c: char| c.is_whitespace() || c == '*' || JOINTS.contains(&c));
        let value = value.strip_prefix("__ ").or_else(|| value.strip_prefix("_ ")).unwrap_or(value);
        let is_block_scalar = matches!(value, ">" | ">-" | "-");
        Self { key, value: if is_block_scalar { String::new() } else { value.to_owned() } }
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    /// Within the text, with the lines that continue it.
    pub range: Range<usize>,
    pub fields: Vec<Field>,
    /// Which run of lines it is in. A blank line or a heading begins another.
    pub run: usize,
    /// It has the look of a header line, even if its key means nothing to us.
    pub keyed: bool,
    pub listed: bool,
    pub indent: usize,
}

/// Every line that is not blank, nor in a fenced sample or a longer comment.
pub fn lines(text: &str, outline: &Outline) -> Vec<Line> {
    let fenced = |range: &Range<usize>| text[range.clone()].trim_start().starts_with(['`', '~']);
    let hidden = outline.blocks.iter().filter(|block| match block.kind {
        Kind::Code => fenced(&block.range),
        Kind::Html => is_commentary(&text[block.range.clone()]),
        _ => false,
    });
    let mut hidden = hidden.map(|block| &block.range).peekable();
    let mut lines: Vec<Line> = Vec::new();
    let mut columns = Vec::new();
    let (mut end, mut run) = (0, 0);
    for raw in text.split_inclusive('\n') {
        let range = end..end + raw.len();
        end = range.end;
        while hidden.next_if(|hidden| hidden.end <= range.start).is_some() {}
        let (content, listed) = undress(raw);
        if content.is_empty() || hidden.peek().is_some_and(|hidden| hidden.start < range.end) {
            run += usize::from(!raw.contains("--") || !raw.contains('|'));
            continue;
        }
        let is_heading = split_while(raw.trim_start(), |c| c == '#').1.starts_with(' ') && raw.contains('#');
        run += usize::from(is_heading);
        let is_row = content.starts_with('|');
        let fields = if is_row { row(content, &mut columns) } else { fields(content) };
        let keyed = !fields.is_empty() || is_row || has_key(content);
        let indent = raw.len() - raw.trim_start_matches([' ', '\t', '>']).len();
        let line = Line { range, fields, run, keyed, listed, indent };
        if is_heading || !lines.last_mut().is_some_and(|last| last.continues_with(&line, content)) {
            lines.push(line);
        }
        run += usize::from(is_heading);
    }
    lines
}

impl Line {
    fn continues_with(&mut self, next: &Self, content: &str) -> bool {
        let Some(field) = self.fields.last_mut() else { return false };
        let adjacent = next.run == self.run;
        let item = next.listed && (next.indent > self.indent || !self.listed);
        let unticked =
            ["[ ]", "[x]", "[X]"].iter().find_map(|tick| content.strip_prefix(tick)).unwrap_or(content);
        let opening = unticked.trim_start_matches(DRESS);
        let titled = opening.starts_with('[') || Number::opening(opening).is_some();
        let awaited = field.value.is_empty() || field.value.starts_with('\n');
        let unfinished = field.value.ends_with([',', ';', '[']) || field.value.ends_with(" and");

        let joint = match () {
            () if !next.fields.is_empty() || (next.keyed && !titled) => return false,
            () if awaited && item && (adjacent || (field.key == Key::BlockedBy && titled)) => "\n",
            () if adjacent && !next.listed && (unfinished || next.indent > self.indent + 1) => " ",
            () if adjacent && !next.listed && field.key == Key::BlockedBy && titled => ", ",
            () => return false,
        };
        field.value.extend([joint, content]);
        self.range.end = next.range.end;
        self.run = next.run;
        true
    }
}

/// A comment of several lines that are not all header lines: a template or a note.
fn is_commentary(html: &str) -> bool {
    let is_note = |(content, listed): (&str, bool)| {
        !(content.is_empty() || listed || has_key(content) || content == "wayfinder")
    };
    html.trim_start().starts_with("<!--") && html.lines().map(undress).any(is_note)
}

/// A line without its quote marks, bullet, heading marks or comment marks, and whether it had a bullet.
fn undress(line: &str) -> (&str, bool) {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '>').trim_end();
    let line = line.strip_prefix("<!--").unwrap_or(line);
    let line = line.strip_suffix("-->").or_else(|| line.strip_suffix("<br>")).unwrap_or(line);
    let line = line.trim_end_matches('\\').trim();
    if line.chars().all(|c| "-=+|: ".contains(c)) {
        return ("", false);
    }
    let item = line.strip_prefix(['-', '*', '+']).filter(|rest| rest.starts_with([' ', '\t']));
    let heading = Some(line.trim_start_matches('#')).filter(|rest| rest.starts_with(' '));
    (item.or(heading).unwrap_or(line).trim_start(), item.is_some())
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let head = &text[..text.floor_char_boundary(LONGEST_KEY)];
    let (at, colon) = head.char_indices().find(|(_, c)| COLONS.contains(c))?;
    Some((&text[..at], &text[at + colon.len_utf8()..]))
}

fn has_key(text: &str) -> bool {
    split_key(text).is_some_and(|(key, _)| (1..=3).contains(&key.split_whitespace().count()))
}

fn field(text: &str) -> Option<Field> {
    let (key, value) = match split_key(text).and_then(|(key, value)| Some((known(key)?, key, value))) {
        // A marker is a label, and keeps its prefix.
        Some((_, key, value)) if words(key) == "wayfinder" => (Key::Labels, format!("wayfinder:{value}")),
        Some((key, _, value)) => (key, value.to_owned()),
        None => without_colon(text)?,
    };
    Some(Field::new(key, &value))
}

fn known(key: &str) -> Option<Key> {
    KEYS.exactly(&words(key.split(['(', '（']).next()?)).filter(|_| !key.contains(JOINTS))
}

/// `**Status** open`, and `Blocked by #2`.
fn without_colon(text: &str) -> Option<(Key, String)> {
    if let Some((key, value)) = text.strip_prefix("**").and_then(|rest| rest.split_once("**")) {
        let key = known(key).filter(|key| matches!(key, Key::Status | Key::Type | Key::BlockedBy))?;
        let value = value.trim_start();
        let after_dash = value.strip_prefix(['—', '–', '-']).filter(|rest| !rest.trim().is_empty());
        return Some((key, after_dash.unwrap_or(value).to_owned()));
    }
    let (key, value) = text.split_at_checked("blocked by ".len())?;
    let names =
        value.starts_with(|c: char| c.is_ascii_digit() || c == '#' || c == '[') || value.starts_with("http");
    (names && key.ends_with(' ') && known(key)? == Key::BlockedBy).then(|| (Key::BlockedBy, value.to_owned()))
}

/// The fields of one line, on which several may be joined.
fn fields(line: &str) -> Vec<Field> {
    if !line.contains(COLONS) {
        return without_colon(line).map(|(key, value)| Field::new(key, &value)).into_iter().collect();
    }
    let key_of =
        |text: &str| split_key(text).and_then(|(key, _)| known(key).filter(|_| !key.contains([',', ';'])));
    let mut cuts = vec![0];
    let mut key = key_of(line);
    let (mut past_colon, mut in_value) = (false, false);
    for (at, c, _) in outside_parentheses(line).filter(|(.., outside)| *outside) {
        let rest = &line[at + c.len_utf8()..];
        let parts = || ",;.—/，；".contains(c) || (c.is_whitespace() && rest.starts_with(DRESS));
        let cut = match key {
            _ if JOINTS.contains(&c) => {
                let is_key = |(key, _): (&str, _)| !key.contains(JOINTS) && !key.contains(char::is_numeric);
                has_key(rest) && split_key(rest).is_some_and(is_key)
            }
            // In free text, anything may follow a comma.
            None | Some(Key::Title | Key::Resolution) => false,
            Some(key) => {
                in_value && (parts() || (c == ' ' && key != Key::BlockedBy)) && key_of(rest).is_some()
            }
        };
        if cut {
            cuts.push(at);
            (key, past_colon, in_value) = (key_of(rest), false, false);
        } else {
            in_value |= past_colon && (c.is_alphanumeric() || c == '—');
            past_colon |= COLONS.contains(&c);
        }
    }
    cuts.push(line.len());
    let part = |cut: &[usize]| line[cut[0]..cut[1]].trim_start_matches(JOINTS).trim_start();
    cuts.windows(2).map(part).filter_map(field).filter(|field| field.key != Key::Blocks).collect()
}

/// A table with a key in each row, or with the keys as its head.
fn row(line: &str, columns: &mut Vec<Option<Key>>) -> Vec<Field> {
    let cells: Vec<&str> = line.trim_matches('|').split('|').map(str::trim).collect();
    let keys: Vec<_> = cells.iter().map(|cell| known(cell).filter(|_| cell.len() < LONGEST_KEY)).collect();
    let pair = |key: Option<Key>, value: &str| Some(Field { key: key?, value: value.to_owned() });
    let head = std::mem::take(columns);
    if !head.is_empty() {
        return head.into_iter().zip(cells).filter_map(|(key, value)| pair(key, value)).collect();
    }
    // `| Status | closed |` has two keys too, as `closed` may hold a date.
    if keys.iter().flatten().filter(|key| !matches!(key, Key::Closed | Key::Assignee)).count() > 1 {
        *columns = keys;
        return Vec::new();
    }
    if let [_, value] = cells[..] { pair(keys[0], value).into_iter().collect() } else { Vec::new() }
}

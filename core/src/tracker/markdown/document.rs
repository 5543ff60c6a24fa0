//! Splits a file into its title, its header and its body.

use std::ops::Range;

use crate::model::{
    fields::{self, Field, Line},
    outline::{Block, Kind, Outline},
    vocabulary::{HEADINGS, Heading, Key, STATUSES, TYPES, words},
};

pub struct Document {
    /// The first heading, if that is a title.
    pub heading: Option<String>,
    /// In the order written.
    pub header: Vec<Field>,
    /// Header lines that come after the body has begun.
    pub late: Vec<Field>,
    pub body: String,
    /// Of what follows the title.
    pub outline: Outline,
}

impl Document {
    /// The error completes a sentence that opens with the file's name.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = clean(text);
        if text.trim().is_empty() {
            return Err("is empty, perhaps because it is half-written");
        } else if text.contains('\0') {
            return Err("is not text");
        }
        let (front, text) = split_front_matter(&text)?;
        let mut header = front_fields(front);
        let mut outline = Outline::parse(text);
        let mut lines = fields::lines(text, &outline);

        let titled =
            header.iter().chain(lines.iter().flat_map(|line| &line.fields)).any(|f| f.key == Key::Title);
        let title = title(&outline, titled).map(|at| outline.blocks.remove(at));
        let mut cuts: Vec<Range<usize>> = title.iter().map(|title| title.range.clone()).collect();
        lines.retain(|line| {
            !cuts.iter().any(|title| title.start < line.range.end && line.range.start < title.end)
        });

        let mut late = Vec::new();
        let mut has_status = header.iter().any(|field| field.key == Key::Status);
        let body_start = outline.blocks.iter().find(|block| opens_body(block, &lines));
        let body_start = body_start.map_or(text.len(), |block| block.range.start);
        for run in lines.chunk_by(|a, b| a.run == b.run) {
            // A ticket need have no headings, so once it has a status, a paragraph is its body.
            let is_prose = has_status && !run[0].keyed && late_header(run, false).is_empty();
            if run[0].range.start < body_start && !is_prose {
                has_status |= run.iter().flat_map(|line| &line.fields).any(|field| field.key == Key::Status);
                header.extend(run.iter().flat_map(|line| line.fields.clone()));
                cuts.extend(
                    run.iter().filter(|line| is_only_header(text, line)).map(|line| line.range.clone()),
                );
            } else {
                let ends_file = run.last().map(|line| &line.range) == lines.last().map(|line| &line.range);
                late.extend(late_header(run, ends_file).iter().flat_map(|line| line.fields.clone()));
            }
        }
        // With no other header, a fenced one at the very top is no sample.
        if let Some(code) = outline
            .blocks
            .first()
            .filter(|block| block.kind == Kind::Code && header.is_empty() && late.is_empty())
        {
            header = Some(front_fields(&code.text)).filter(|fields| fields.len() > 1).unwrap_or_default();
        }
        let in_title = title.iter().flat_map(|title| text[title.range.clone()].split_whitespace());
        let markers = in_title.filter(|word| word.contains("wayfinder:"));
        header.extend(markers.map(|marker| Field { key: Key::Labels, value: marker.to_owned() }));
        Ok(Self {
            heading: title.as_ref().map(Block::line),
            header,
            late,
            body: without(text, cuts),
            outline,
        })
    }

    /// The values of a key, the header's first.
    pub fn values(&self, key: Key) -> impl Iterator<Item = &str> {
        let late = if self.header.iter().any(|field| field.key == key) { &[][..] } else { &self.late };
        self.header.iter().chain(late).filter(move |field| field.key == key).map(|field| field.value.as_str())
    }

    /// The first occurrence wins.
    pub fn value(&self, key: Key) -> Option<&str> {
        self.values(key).next()
    }
}

/// One kind of line end and one kind of space, and nothing invisible.
fn clean(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for line in text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        if line.is_ascii() {
            clean.push_str(line);
        } else {
            let visible =
                line.chars().filter(|c| !matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}'));
            clean.extend(visible.map(|c| if matches!(c, '\u{a0}' | '\u{202f}') { ' ' } else { c }));
        }
        clean.push('\n');
    }
    clean
}

/// Front matter may follow blank lines. A rule that only looks like its start is left alone.
fn split_front_matter(text: &str) -> Result<(&str, &str), &'static str> {
    let Some((fence @ ("---" | "+++"), rest)) =
        text.trim_start().split_once('\n').map(|(a, b)| (a.trim(), b))
    else {
        return Ok(("", text));
    };
    let mut end = 0;
    let mut after_blank = true;
    for line in rest.split_inclusive('\n') {
        if line.trim() == fence || line.trim() == "..." {
            return Ok((&rest[..end], &rest[end + line.len()..]));
        } else if line.starts_with("## ") || (after_blank && line.starts_with("# ")) {
            return Ok(("", rest));
        }
        end += line.len();
        after_blank = line.trim().is_empty();
    }
    Err("seems half-written: its front matter never ends")
}

fn front_fields(front: &str) -> Vec<Field> {
    let uncommented = front.lines().filter(|line| !line.trim_start().starts_with('#')).map(|line| {
        let quoted = line.contains('"') && line.trim_end().ends_with('"');
        line.split_once(" # ").filter(|_| !quoted).map_or(line, |(value, _)| value)
    });
    let front = uncommented.collect::<Vec<_>>().join("\n");
    let mut lines = fields::lines(&front, &Outline { blocks: Vec::new() });
    // A key nested under another counts only if the top has none of its name.
    lines.sort_by_key(|line| line.indent > 1);
    lines.into_iter().flat_map(|line| line.fields).collect()
}

fn title(outline: &Outline, has_title_field: bool) -> Option<usize> {
    let (at, block) = outline.blocks.iter().enumerate().find(|(_, block)| block.level().is_some())?;
    let is_section = HEADINGS.exactly(&words(&block.text)).is_some();
    let on_top = outline.blocks[..at].iter().all(|block| block.kind == Kind::Html);
    let is_title = block.level() == Some(1) || (on_top && !has_title_field && block.meaning().is_none());
    (is_title && !is_section).then_some(at)
}

fn opens_body(block: &Block, lines: &[Line]) -> bool {
    let is_field = || {
        let line = lines.get(lines.partition_point(|line| line.range.end <= block.range.start));
        line.is_some_and(|line| {
            line.fields.iter().any(|field| !matches!(field.key, Key::Resolution | Key::Closed))
        })
    };
    block.level().is_some() && block.meaning() != Some(Heading::Header) && !is_field()
}

/// The lines at the end of a run in the body that are a header in the wrong place, and not a look-alike.
fn late_header(run: &[Line], ends_file: bool) -> &[Line] {
    let lines = &run[run.iter().rposition(|line| !line.keyed).map_or(0, |prose| prose + 1)..];
    let alone = lines.len() == run.len() && lines.iter().all(|line| !line.listed);
    let is_credible = |field: &&Field| match field.key {
        Key::Status => {
            STATUSES.meaning(&field.value).is_some()
                || (ends_file && field.value.starts_with(char::is_alphabetic))
        }
        Key::Type => field.value.contains("wayfinder") || TYPES.meaning(&field.value).is_some(),
        Key::Labels => field.value.contains("wayfinder"),
        Key::BlockedBy | Key::Assignee => true,
        _ => false,
    };
    let credible = lines.iter().flat_map(|line| &line.fields).filter(is_credible).count();
    if credible > usize::from(!alone) { lines } else { &[] }
}

/// A written-out resolution is worth reading, and a table cannot lose some of its rows.
fn is_only_header(text: &str, line: &Line) -> bool {
    !line.fields.is_empty()
        && line.fields.iter().all(|field| field.key != Key::Resolution)
        && !text[line.range.clone()].trim_start().starts_with('|')
}

fn without(text: &str, mut cuts: Vec<Range<usize>>) -> String {
    cuts.sort_by_key(|cut| cut.start);
    let mut body = String::with_capacity(text.len());
    let mut copied = 0;
    for cut in cuts {
        body.push_str(&text[copied..cut.start.max(copied)]);
        copied = cut.end.max(copied);
    }
    body.push_str(&text[copied..]);
    // The rules and quote marks that the header stood in.
    let leftover = |line: &&str| line.chars().all(|c| c.is_whitespace() || c == '-' || c == '>');
    let start: usize = body.split_inclusive('\n').take_while(leftover).map(str::len).sum();
    body[start..].trim_end().to_owned()
}

//! A Markdown body as a flat list of blocks, so that code and comments hold no headings or items.

use std::{collections::HashSet, ops::Range};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::vocabulary::{self, Heading};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading {
        level: u8,
        meaning: Option<Heading>,
    },
    Paragraph,
    /// `depth` is 1 for an item of the outermost list.
    Item {
        depth: usize,
        checked: Option<bool>,
    },
    /// A table's row, below its head.
    Row,
    Code,
    Html,
}

/// A link, or with no target a stretch that was struck through.
#[derive(Clone, Debug)]
pub struct Span {
    /// Within the block's text. What was struck through is left out of that.
    pub range: Range<usize>,
    pub target: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Kind,
    /// Within the body.
    pub range: Range<usize>,
    /// Without markup, and without the items nested in it.
    pub text: String,
    pub spans: Vec<Span>,
    /// Some of its words are not in italics.
    pub upright: bool,
}

impl Block {
    /// One line of Markdown. Its text opens with a comma, which keeps `02. Title` from being a list.
    pub fn inline(line: &str) -> Option<Self> {
        Outline::build(&format!(", {line}"), None).blocks.into_iter().next()
    }

    /// The text on one line.
    pub fn line(&self) -> String {
        one_line(&self.text)
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.kind, Kind::Paragraph | Kind::Item { .. } | Kind::Row)
    }

    pub fn level(&self) -> Option<u8> {
        if let Kind::Heading { level, .. } = self.kind { Some(level) } else { None }
    }

    pub fn meaning(&self) -> Option<Heading> {
        if let Kind::Heading { meaning, .. } = self.kind { meaning } else { None }
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub struct Outline {
    pub blocks: Vec<Block>,
}

impl Outline {
    pub fn parse(body: &str) -> Self {
        let closed = body.split("</").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0.to_lowercase()));
        Self::build(body, Some(closed.collect()))
    }

    fn build(body: &str, closed: Option<HashSet<String>>) -> Self {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_WIKILINKS;
        let mut builder = Builder { closed, ..Builder::default() };
        for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
            builder.take(event, body.get(range.clone()).unwrap_or_default(), range);
        }
        Self { blocks: builder.blocks }
    }

    /// The blocks under each heading with this meaning. A subheading does not end a section, and
    /// one that only looks like it does not start one.
    pub fn sections(&self, wanted: Heading) -> Vec<&[Block]> {
        let starts = || self.blocks.iter().enumerate().filter(|(_, block)| block.meaning() == Some(wanted));
        let level = starts().filter_map(|(_, block)| block.level()).min();
        let under = |(at, _)| {
            let rest: &[Block] = &self.blocks[at + 1..];
            let end = rest.iter().position(|block| block.level().is_some() && block.level() <= level);
            &rest[..end.unwrap_or(rest.len())]
        };
        starts().filter(|(_, block)| block.level() == level).map(under).collect()
    }

    /// The paragraphs, items and rows of those sections.
    pub fn prose(&self, wanted: Heading) -> impl Iterator<Item = &Block> {
        self.sections(wanted).into_iter().flatten().filter(|block| block.is_prose())
    }
}

fn is_name(text: &str) -> bool {
    text.chars().all(char::is_alphanumeric)
}

#[derive(Default)]
struct Builder {
    blocks: Vec<Block>,
    /// The blocks that have begun and not ended, innermost last.
    open: Vec<usize>,
    lists: usize,
    struck: usize,
    italic: usize,
    /// The names of the HTML tags that the text closes somewhere. Absent for a header's value, where no tag is a word.
    closed: Option<HashSet<String>>,
}

impl Builder {
    fn take(&mut self, event: Event, source: &str, range: Range<usize>) {
        match event {
            Event::Start(Tag::List(_)) => self.lists += 1,
            Event::End(TagEnd::List(_)) => self.lists -= 1,
            // A rule right under header lines makes them a heading, which nobody meant.
            Event::Start(Tag::Heading { .. })
                if source.contains(':') && source.trim_end().ends_with("--") && !source.starts_with('#') =>
            {
                self.begin(Kind::Paragraph, range)
            }
            Event::Start(Tag::Heading { level, .. }) => {
                self.begin(Kind::Heading { level: level as u8, meaning: None }, range);
            }
            Event::Start(Tag::Item) => self.begin(Kind::Item { depth: self.lists, checked: None }, range),
            Event::Start(Tag::TableRow) => self.begin(Kind::Row, range),
            Event::Start(Tag::CodeBlock(_)) => self.begin(Kind::Code, range),
            Event::Start(Tag::HtmlBlock) => self.begin(Kind::Html, range),
            // An item's paragraphs are its own text.
            Event::Start(Tag::Paragraph) if self.lists == 0 => self.begin(Kind::Paragraph, range),
            Event::End(TagEnd::Paragraph) if self.lists > 0 => self.write("\n"),
            Event::End(
                TagEnd::Heading(_)
                | TagEnd::Item
                | TagEnd::TableRow
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::Paragraph,
            ) => self.end(),
            Event::Start(Tag::TableCell) if self.current().is_some_and(|row| !row.text.is_empty()) => {
                self.write(" — ");
            }
            Event::Start(Tag::Strikethrough) => {
                self.mark(None);
                self.struck += 1;
            }
            Event::End(TagEnd::Strikethrough) => self.struck -= 1,
            Event::Start(Tag::Emphasis) => self.italic += 1,
            Event::End(TagEnd::Emphasis) => self.italic -= 1,
            Event::Start(Tag::Link { dest_url, .. }) => self.mark(Some(dest_url.into_string())),
            Event::End(TagEnd::Link) if self.struck == 0 => {
                if let Some(Block { text, spans, .. }) = self.current()
                    && let Some(span) = spans.last_mut()
                {
                    span.range.end = text.len();
                }
            }
            Event::Text(text) | Event::Code(text) => self.write(&text),
            Event::InlineHtml(tag) if self.is_a_word(&tag) => self.write(&tag),
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::TaskListMarker(done) => {
                if let Some(Block { kind: Kind::Item { checked, .. }, .. }) = self.current() {
                    *checked = Some(done);
                }
            }
            _ => {}
        }
    }

    /// As in `Vec<T>`, or a question about a `<select>`.
    fn is_a_word(&self, tag: &str) -> bool {
        let name = tag.trim_matches(['<', '>']).to_lowercase();
        is_name(&name)
            && !matches!(&*name, "br" | "wbr")
            && self.closed.as_ref().is_some_and(|closed| !closed.contains(&name))
    }

    fn current(&mut self) -> Option<&mut Block> {
        self.blocks.get_mut(*self.open.last()?)
    }

    fn begin(&mut self, kind: Kind, range: Range<usize>) {
        self.open.push(self.blocks.len());
        self.blocks.push(Block { kind, range, text: String::new(), spans: Vec::new(), upright: false });
    }

    fn end(&mut self) {
        // A tag with nothing else is a template's placeholder.
        if let Some(block) = self.current()
            && block.spans.is_empty()
            && block
                .text
                .trim()
                .strip_prefix('<')
                .is_some_and(|rest| rest.strip_suffix('>').is_some_and(is_name))
        {
            block.text.clear();
        }
        if let Some(Block { kind: Kind::Heading { meaning, .. }, text, .. }) = self.current() {
            *meaning = vocabulary::heading(text);
        }
        self.open.pop();
    }

    fn write(&mut self, text: &str) {
        let upright = self.italic == 0 && text.contains(char::is_alphanumeric);
        if self.struck == 0
            && let Some(block) = self.current()
        {
            block.text.push_str(text);
            block.upright |= upright;
        }
    }

    fn mark(&mut self, target: Option<String>) {
        if self.struck == 0
            && let Some(block) = self.current()
        {
            block.spans.push(Span { range: block.text.len()..block.text.len(), target });
        }
    }
}

//! Markdown as a flat list of blocks to draw. Nesting is a number, so no depth of it can overflow the stack.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub code: bool,
    pub link: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Text {
    pub runs: Vec<(String, Style)>,
    /// Character ranges, and where each leads.
    pub links: Vec<(Range<usize>, String)>,
    length: usize,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// A heading of the first two levels.
    Section(Text),
    Heading(Text),
    Paragraph(Text),
    Code(String),
    /// Its cells, and whether it is the table's first.
    TableRow(Vec<Text>, bool),
    Rule,
}

#[derive(Debug, PartialEq)]
pub struct Block {
    pub kind: Kind,
    /// How many lists it is inside.
    pub depth: usize,
    pub quoted: bool,
    /// The bullet or number, on an item's first block.
    pub marker: Option<String>,
}

#[derive(Default)]
struct Builder {
    blocks: Vec<Block>,
    text: Text,
    style: Style,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    quotes: usize,
    marker: Option<String>,
    links: Vec<(usize, String)>,
    cells: Vec<Text>,
}

impl Text {
    pub fn plain(&self) -> String {
        self.runs.iter().map(|(text, _)| text.as_str()).collect()
    }
}

impl Builder {
    fn write(&mut self, text: &str, style: Style) {
        self.text.length += text.chars().count();
        match self.text.runs.last_mut() {
            Some((run, last)) if *last == style => run.push_str(text),
            _ => self.text.runs.push((text.to_owned(), style)),
        }
    }

    fn push(&mut self, kind: Kind) {
        self.blocks.push(Block {
            kind,
            depth: self.lists.len(),
            quoted: self.quotes > 0,
            marker: self.marker.take(),
        });
    }

    fn flush(&mut self, kind: fn(Text) -> Kind) {
        let text = std::mem::take(&mut self.text);
        if text.runs.iter().any(|(run, _)| !run.trim().is_empty()) {
            self.push(kind(text));
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Strong => self.style.bold = true,
            Tag::Emphasis => self.style.italic = true,
            Tag::Strikethrough => self.style.struck = true,
            Tag::Link { dest_url, .. } => self.open_link(&dest_url),
            // Fetching an image would tell its host who is reading, so it is only a link.
            Tag::Image { dest_url, .. } => {
                self.open_link(&dest_url);
                self.write("Image: ", self.style);
            }
            Tag::TableCell => {}
            block => {
                self.flush(Kind::Paragraph);
                match block {
                    Tag::List(first) => self.lists.push(first),
                    Tag::BlockQuote(_) => self.quotes += 1,
                    Tag::Item => {
                        let number = self.lists.last_mut().and_then(Option::as_mut);
                        let number = number.map(|next| std::mem::replace(next, next.saturating_add(1)));
                        self.marker =
                            Some(number.map_or_else(|| "•".to_owned(), |number| format!("{number}.")));
                    }
                    _ => {}
                }
            }
        }
    }

    fn open_link(&mut self, target: &str) {
        self.style.link = true;
        self.links.push((self.text.length, target.to_owned()));
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => self.style.bold = false,
            TagEnd::Emphasis => self.style.italic = false,
            TagEnd::Strikethrough => self.style.struck = false,
            TagEnd::Link | TagEnd::Image => {
                let end = self.text.length;
                self.text.links.extend(self.links.pop().map(|(start, target)| (start..end, target)));
                self.style.link = !self.links.is_empty();
            }
            TagEnd::Heading(HeadingLevel::H1 | HeadingLevel::H2) => self.flush(Kind::Section),
            TagEnd::Heading(_) => self.flush(Kind::Heading),
            TagEnd::CodeBlock => self.flush(|text| Kind::Code(text.plain().trim_end().to_owned())),
            TagEnd::TableCell => self.cells.push(std::mem::take(&mut self.text)),
            TagEnd::TableHead | TagEnd::TableRow => {
                let cells = std::mem::take(&mut self.cells);
                self.push(Kind::TableRow(cells, tag == TagEnd::TableHead));
            }
            TagEnd::HtmlBlock if self.text.plain().trim_start().starts_with("<!--") => {
                self.text = Text::default()
            }
            block => {
                self.flush(Kind::Paragraph);
                match block {
                    TagEnd::List(_) => _ = self.lists.pop(),
                    TagEnd::BlockQuote(_) => self.quotes -= 1,
                    _ => {}
                }
            }
        }
    }

    /// Bare addresses are links, as on GitHub.
    fn words(&mut self, text: &str) {
        for word in text.split_inclusive(char::is_whitespace) {
            let address = word.trim_end().trim_end_matches(['.', ',', ';', ':', ')']);
            if self.style.link || !(address.starts_with("https://") || address.starts_with("http://")) {
                self.write(word, self.style);
                continue;
            }
            self.open_link(address);
            self.write(address, self.style);
            self.end(TagEnd::Link);
            self.write(&word[address.len()..], self.style);
        }
    }
}

pub fn parse(markdown: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut builder = Builder::default();
    for event in pulldown_cmark::TextMergeStream::new(Parser::new_ext(markdown, options)) {
        match event {
            Event::Start(tag) => builder.start(tag),
            Event::End(tag) => builder.end(tag),
            Event::Text(text) => builder.words(&text),
            Event::Code(code) => builder.write(&code, Style { code: true, ..builder.style }),
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            Event::InlineHtml(html) if html.starts_with("<br") => builder.write("\n", builder.style),
            Event::Html(html) | Event::InlineHtml(html) => builder.write(&html, builder.style),
            Event::SoftBreak => builder.write(" ", builder.style),
            Event::HardBreak => builder.write("\n", builder.style),
            Event::Rule => builder.push(Kind::Rule),
            Event::TaskListMarker(done) => builder.marker = Some(if done { "✓" } else { "○" }.to_owned()),
            _ => {}
        }
    }
    builder.blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paragraph(block: &Block) -> &Text {
        let Kind::Paragraph(text) = &block.kind else { panic!("{block:?}") };
        text
    }

    #[test]
    fn lists_number_and_nest() {
        let blocks = parse("3. three\n   - [x] inner\n4. four\n\n<!-- unseen -->\n> said");
        let seen: Vec<_> =
            blocks.iter().map(|b| (paragraph(b).plain(), b.depth, b.marker.as_deref(), b.quoted)).collect();
        let row = |text: &str, depth, marker, quoted| (text.to_owned(), depth, marker, quoted);
        let expected = [
            row("three", 1, Some("3."), false),
            row("inner", 2, Some("✓"), false),
            row("four", 1, Some("4."), false),
            row("said", 0, None, true),
        ];
        assert_eq!(seen, expected);
    }

    #[test]
    fn links_are_counted_in_characters_and_an_image_is_only_a_link() {
        let blocks = parse("é [ab](x.md) ![c](https://example.com/c.png) https://example.com/d.");
        let text = paragraph(&blocks[0]);
        assert_eq!(text.plain(), "é ab Image: c https://example.com/d.");
        let links = [(2..4, "x.md"), (5..13, "https://example.com/c.png"), (14..35, "https://example.com/d")];
        assert_eq!(text.links, links.map(|(range, target)| (range, target.to_owned())));
    }

    #[test]
    fn deep_nesting_is_only_a_number() {
        assert!(parse(&format!("{} deep", ">".repeat(50_000)))[0].quoted);
    }
}

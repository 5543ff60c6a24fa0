//! What the bodies of maps and tickets say, for both trackers.

use super::{
    Reference, Target,
    blockers::{self, MOST_REFERENCES},
    fields,
    outline::{Block, Kind, Outline},
    vocabulary::{Heading, Key, is_nothing, is_placeholder},
};

/// The blockers that a ticket's body names, in a `Blocked by:` line or a section.
pub fn blocked_by(body: &str) -> Vec<Reference> {
    let outline = Outline::parse(body);
    let mut fields = fields::lines(body, &outline).into_iter().flat_map(|line| line.fields);
    let field = fields.find(|field| field.key == Key::BlockedBy);
    blockers_of(field.as_ref().map(|field| field.value.as_str()), &outline)
}

pub(crate) fn blockers_of(line: Option<&str>, outline: &Outline) -> Vec<Reference> {
    let mut found = line.map(blockers::in_value).unwrap_or_default();
    for section in outline.sections(Heading::BlockedBy) {
        // The list comes first. Whatever follows it, or hangs under its items, explains it.
        let listed: Vec<_> = section.iter().filter(|block| is_entry(block)).collect();
        let first = section.iter().find(|block| block.is_prose()).filter(|block| !is_entry(block));
        let opening = first.map(blockers::in_block).unwrap_or_default();
        let is_prose = !listed.is_empty() || opening.iter().any(|named| named.target != Target::Words);
        found.extend(opening.into_iter().filter(|named| !is_prose || named.target != Target::Words));
        found.extend(listed.into_iter().flat_map(blockers::in_block).take(MOST_REFERENCES));
        if found.len() >= MOST_REFERENCES {
            break;
        }
    }
    if found.len() >= MOST_REFERENCES {
        found.truncate(MOST_REFERENCES);
        found.push(Reference {
            written: format!("more than {MOST_REFERENCES} others"),
            target: Target::Words,
        });
    }
    found
}

/// The children in a map's task list (`- [x] Title (#12)`, `- [ ] #12`), in order.
pub fn task_list(body: &str) -> Vec<Reference> {
    let child = |block: &Block| {
        let named = blockers::mentions(block).into_iter();
        let mut issues = named.filter(|named| named.issue("").is_some());
        let leads = blockers::lead(block).is_some_and(|(lead, _)| issues.clone().next() == Some(lead));
        if leads || !block.line().ends_with(')') { issues.next() } else { issues.next_back() }
    };
    let is_task = |block: &&Block| matches!(block.kind, Kind::Item { checked: Some(_), .. });
    Outline::parse(body).blocks.iter().filter(is_task).filter_map(child).collect()
}

/// The Markdown under a ticket's Answer or Resolution heading.
pub fn answer(body: &str) -> Option<&str> {
    section(body, &Outline::parse(body), Heading::Answer)
}

/// The Markdown under the first heading with this meaning that has anything under it.
pub(crate) fn section<'a>(body: &'a str, outline: &Outline, heading: Heading) -> Option<&'a str> {
    let section = outline.sections(heading).into_iter().find(|section| says_something(section))?;
    let end = section.iter().map(|block| block.range.end).max()?;
    Some(body[section.first()?.range.start..end].trim())
}

/// Whether a section holds more than comments and placeholders such as `_(to be filled in)_`.
pub(crate) fn says_something(section: &[Block]) -> bool {
    section.iter().any(|block| match block.kind {
        Kind::Code => true,
        Kind::Heading { .. } | Kind::Html => false,
        _ => !is_placeholder(&block.text) && !is_aside(block),
    })
}

fn is_entry(block: &Block) -> bool {
    matches!(block.kind, Kind::Item { depth: 1, .. } | Kind::Row)
}

/// A note to the writer, in brackets or in italics, and not something written.
fn is_aside(block: &Block) -> bool {
    let text = block.text.trim().trim_end_matches('.');
    let ends = [('(', ')'), ('（', '）'), ('<', '>')];
    let enclosed = ends.iter().any(|&(open, close)| text.starts_with(open) && text.ends_with(close));
    block.spans.is_empty() && (enclosed || (block.kind == Kind::Paragraph && !block.upright))
}

/// The items of a section, or its paragraphs when it has no list. "None yet" is no item.
pub(super) fn entries(outline: &Outline, heading: Heading) -> Vec<&Block> {
    let listed = outline.prose(heading).any(is_entry);
    let is_remark = |block: &Block| {
        // "Nothing tells us how large files get" is an item, in a list.
        let opening = block.text.split(['—', '–', '.', ',', ';', ':', '(']).next().unwrap_or_default();
        let short = !listed || opening.split_whitespace().count() <= 3;
        is_aside(block) || is_placeholder(&block.text) || (short && is_nothing(&block.text))
    };
    let cleared = |block: &Block| {
        block.spans.first().is_some_and(|span| span.target.is_none() && span.range.start == 0)
            || matches!(block.kind, Kind::Item { checked: Some(true), .. })
    };
    let entries = outline.prose(heading).filter(|block| is_entry(block) == listed);
    entries.filter(|block| !is_remark(block) && !cleared(block)).collect()
}

//! What one file says of itself: its status, type, claim and blockers.

use std::sync::Arc;

use super::document::Document;
use crate::model::{
    Labels, Reference, Status, Target, TicketType, body, excerpt,
    outline::{Block, Outline, one_line},
    reference::{Number, strip_word, without_parentheses},
    vocabulary::{Heading, Key, PLATFORMS, STATUSES, Standing, TYPES, is_nothing, is_placeholder, words},
};

/// In characters, as on GitHub. Titles go into prompts, and those onto a command line.
const LONGEST_TITLE: usize = 256;
const ARROWS: [&str; 3] = ["→", "->", "=>"];

/// A file that may be a ticket, a map or a spec.
#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    pub title: Option<String>,
    pub number: Option<Number>,
    /// A reason completes a sentence that opens with the file's name.
    pub status: Status,
    /// Its header has a status that means finished.
    pub declared_finished: bool,
    pub labels: Labels,
    pub assignees: Vec<String>,
    pub references: Vec<Reference>,
    pub body: Arc<str>,
    pub has_question: bool,
    pub has_map_sections: bool,
}

impl Page {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let document = Document::parse(text)?;
        let in_section = |heading| document.outline.prose(heading).next().map(Block::line);
        let stated = document.value(Key::Status).map(plain).or_else(|| in_section(Heading::Status));
        if stated.as_deref() == Some("") && text.ends_with([':', ' ', '*']) && document.body.is_empty() {
            return Err("seems half-written: it stops at its status");
        }
        let stated = stated.filter(|stated| stated.contains(|c: char| !"\"'—–-~ ".contains(c)));
        let standing = stated.as_deref().and_then(standing);
        let labels: Vec<String> = document.values(Key::Labels).flat_map(items).collect();
        let status = status(&document, stated.as_deref(), standing, &labels);

        let mut references = body::blockers_of(document.value(Key::BlockedBy), &document.outline);
        if let Some(stated) = stated.filter(|_| standing == Some(Standing::Waiting) && references.is_empty())
        {
            references = unexplained_wait(&stated);
        }
        let mut read = Labels::read(&labels);
        read.kind = kind(&document, in_section(Heading::Type), &labels, read.kind);
        let platforms = document.header.iter().filter(|field| field.key == Key::Platform).take(1);
        let platforms =
            platforms.flat_map(|field| items(&field.value)).map(|name| PLATFORMS.exactly(&words(&name)));
        // `Platform: iOS, macOS` is about the product, and binds no machine.
        read.platforms.extend(platforms.collect::<Option<Vec<_>>>().unwrap_or_default());
        read.spec |= document.value(Key::Type).is_some_and(|kind| Labels::read([kind]).spec);

        let field = || document.value(Key::Title).map(|title| unquoted(&one_line(title)));
        let has = |heading| !document.outline.sections(heading).is_empty();
        Ok(Self {
            title: document
                .heading
                .clone()
                .or_else(field)
                .filter(|title| !title.is_empty())
                .map(|title| excerpt(&title, LONGEST_TITLE)),
            number: document.value(Key::Id).and_then(|id| Some(Number::opening(&unquoted(id))?.0)),
            declared_finished: matches!(standing, Some(Standing::Finished | Standing::OutOfScope))
                && document.header.iter().any(|field| field.key == Key::Status),
            status,
            labels: read,
            assignees: document
                .values(Key::Assignee)
                .map(assignees)
                .find(|names| !names.is_empty())
                .unwrap_or_default(),
            references,
            has_question: has(Heading::Question),
            has_map_sections: has(Heading::Destination) && has(Heading::Decisions),
            body: document.body.as_str().into(),
        })
    }

    /// Whether this is only the first lines of a file that was whole before.
    pub fn is_stump_of(&self, whole: &Self) -> bool {
        self.body.len() < whole.body.len()
            && !self.body.contains('\n')
            && ((self.status == Status::Unstated && whole.status != Status::Unstated)
                || (self.body.is_empty() && self.references.len() < whole.references.len())
                || (whole.has_map_sections && !self.has_map_sections))
    }
}

/// A value without its markup, its comments or what is struck through.
fn plain(value: &str) -> String {
    if !value.contains(['~', '<', '[', '`', '*', '_', '\\', '&']) {
        return one_line(value);
    }
    Block::inline(&one_line(value))
        .map(|block| one_line(block.text.trim_start_matches(',')))
        .unwrap_or_default()
}

fn unquoted(value: &str) -> String {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let double = inside('"').map(|text| text.replace("\\\"", "\""));
    double.or_else(|| inside('\'').map(|text| text.replace("''", "'"))).unwrap_or_else(|| value.to_owned())
}

/// The items of `a, b`, `[a, b]`, `` `a` `b` `` or a list, without their remarks.
fn items(value: &str) -> Vec<String> {
    let value = without_parentheses(value).replace(": ", ":");
    let separators = [',', '，', '、', ';', '|', '·', '\n', '[', ']', '"', '\'', '`', '*'];
    let parts =
        value.split(separators).flat_map(|part| part.split(if part.contains(':') { ' ' } else { ',' }));
    parts.map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// The words of each part of a value, such as `closed` and `out of scope`, without dates or ticks.
fn clauses(value: &str) -> impl Iterator<Item = String> {
    let parts = value.split(['(', ')', '（', '）', '—', '–', ',', '，', ';', ':', '·', '.']);
    let parts = parts.flat_map(|part| part.split(" - ")).map(|part| {
        let words = words(part);
        undated(words.strip_prefix("x ").unwrap_or(&words)).to_owned()
    });
    parts.filter(|part| !part.is_empty())
}

fn undated(words: &str) -> &str {
    words.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
}

/// A clause that is a status and no more: `superseded by 12`, but not `dropped the cache`.
fn only_status(clause: &str) -> Option<Standing> {
    let (standing, rest) = STATUSES.opening(clause.strip_prefix("as ").unwrap_or(clause))?;
    let next = undated(rest).split(' ').next().unwrap_or_default();
    matches!(next, "" | "by" | "of" | "on" | "for" | "in" | "see").then_some(standing)
}

fn standing(value: &str) -> Option<Standing> {
    // In `open → resolved`, the last is the present one.
    let bare = without_parentheses(value);
    let last = ARROWS.iter().find_map(|arrow| Some(bare.rsplit_once(arrow)?.1));
    let last = last.filter(|last| clauses(last).next().is_some_and(|clause| only_status(&clause).is_some()));
    let mut clauses = clauses(last.unwrap_or(value));
    let clause = clauses.next()?;
    let (first, rest) = STATUSES.opening(&clause)?;
    let is_menu = value.contains(['|', '/'])
        && rest.split(' ').any(|word| STATUSES.exactly(word) == Some(Standing::Finished));
    let second = only_status(undated(rest)).or_else(|| only_status(&clauses.next()?));
    match (first, second) {
        // `open | claimed | resolved` is a template that nobody filled in.
        (Standing::Open, _) if is_menu => None,
        (Standing::Finished, Some(Standing::OutOfScope))
        | (Standing::Open, Some(Standing::Claimed | Standing::Waiting)) => second,
        _ => Some(first),
    }
}

fn status(
    document: &Document,
    stated: Option<&str>,
    standing: Option<Standing>,
    labels: &[String],
) -> Status {
    let resolution = document.value(Key::Resolution).map(plain);
    let labelled = |wanted| {
        let meaning = |label: &String| STATUSES.exactly(&words(label.rsplit(':').next().unwrap_or(label)));
        // `Type: task · closed` gives its status no key.
        let beside_type = document.values(Key::Type).flat_map(items);
        labels.iter().cloned().chain(beside_type).any(|label| meaning(&label) == Some(wanted))
    };
    let resolved_as = resolution.as_deref().and_then(|resolution| only_status(&clauses(resolution).next()?));
    let has = |heading| document.outline.sections(heading).into_iter().any(body::says_something);
    let filled = |value: &str| !is_nothing(value) && !is_placeholder(value);
    let closed_on = document.header.iter().any(|field| field.key == Key::Closed && filled(&field.value));
    match (standing, stated) {
        (Some(Standing::OutOfScope), _) => Status::OutOfScope,
        _ if resolved_as == Some(Standing::OutOfScope) => Status::OutOfScope,
        (Some(Standing::Finished), _) | (None, None) if labelled(Standing::OutOfScope) => Status::OutOfScope,
        (Some(Standing::Finished), _) => Status::Closed,
        (Some(Standing::Claimed), _) => Status::Claimed,
        (Some(Standing::Open | Standing::Waiting), _) => Status::Open,
        (None, Some(stated)) => Status::Unknown(format!(
            "has the status “{}”, which is not one of open, claimed, resolved or out-of-scope",
            excerpt(stated, 60)
        )),
        _ if has(Heading::Answer) => Status::Closed,
        _ if has(Heading::RuledOut) => Status::OutOfScope,
        _ if closed_on || resolution.as_deref().is_some_and(filled) || labelled(Standing::Finished) => {
            Status::Closed
        }
        _ if labelled(Standing::Claimed) => Status::Claimed,
        _ => Status::Unstated,
    }
}

/// The blockers in `Status: blocked by 02`. With none, the wait itself keeps the ticket from being next.
fn unexplained_wait(stated: &str) -> Vec<Reference> {
    let lower = stated.to_ascii_lowercase();
    let named = [" by ", " on ", "(by ", "(on "].iter().find_map(|joint| lower.find(joint));
    let named = named.map(|at| stated[at + 4..].trim_end_matches(')'));
    let references = body::blockers_of(named, &Outline { blocks: Vec::new() });
    if references.is_empty() {
        return vec![Reference { written: format!("Status: {stated}"), target: Target::Words }];
    }
    references
}

/// `labelled` is the one type that the `wayfinder:` labels give.
fn kind(
    document: &Document,
    in_section: Option<String>,
    labels: &[String],
    labelled: Option<TicketType>,
) -> Option<TicketType> {
    let values: Vec<String> = document.values(Key::Type).map(plain).chain(in_section).collect();
    let mut stated =
        values.iter().map(|value| kinds(&without_parentheses(value))).find(|kinds| !kinds.is_empty());
    let weaker = || {
        // `HITL (grilling)`, and labels with no prefix.
        let bare = labels.iter().filter_map(|label| TYPES.exactly(&words(label.rsplit(':').next()?)));
        let anywhere = |value: &String| {
            words(value).split(' ').filter_map(|word| TYPES.exactly(word)).collect::<Vec<_>>()
        };
        values.iter().map(anywhere).chain([bare.collect()]).find(|kinds| !kinds.is_empty())
    };
    if stated.is_none() && labelled.is_none() {
        stated = weaker();
    }
    let mut all = stated.into_iter().flatten().chain(labelled);
    let first = all.next()?;
    all.all(|other| other == first).then_some(first)
}

/// The types that a value names before any remark. In `grilling → task` that is the first.
fn kinds(value: &str) -> Vec<TicketType> {
    let named = |part: &str| {
        let words = words(part);
        let mut rest = words.as_str();
        while let Some(after) = ["wayfinder ", "hitl ", "afk "].iter().find_map(|word| strip_word(rest, word))
        {
            rest = after;
        }
        TYPES.opening(rest).map(|(kind, _)| kind)
    };
    let clauses = value.split(['→', '—', '–', ';', '>']).flat_map(|clause| clause.split(" - "));
    let in_clause = |clause: &str| {
        let parts = clause.split([',', '+', '/', '&', '|', '·']).flat_map(|part| part.split(" and "));
        parts.flat_map(|part| part.split(" or ")).filter_map(named).collect::<Vec<_>>()
    };
    clauses.map(in_clause).find(|kinds| !kinds.is_empty()).unwrap_or_default()
}

fn assignees(value: &str) -> Vec<String> {
    let value = plain(&value.replace('\n', ", "));
    if is_nothing(&value)
        || is_placeholder(&value)
        || value.starts_with(['—', '–'])
        || value.starts_with("- ")
    {
        return Vec::new();
    }
    let bare = Some(without_parentheses(&value)).filter(|bare| !bare.trim().is_empty());
    let bare = bare.unwrap_or_else(|| value.replace(['(', ')'], ""));
    let names = bare.split(['—', '–']).next().unwrap_or_default().split([',', '、']);
    let names = names.map(|name| name.trim_matches(|c: char| c.is_whitespace() || "[]\"'@*".contains(c)));
    names.filter(|name| !is_nothing(name)).map(str::to_owned).collect()
}

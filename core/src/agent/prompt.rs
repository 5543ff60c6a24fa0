//! The first message of a session. It carries where things are and what they are called, never their
//! bodies: that keeps it short, and keeps other people's text out of the instructions.

use std::collections::BTreeMap;

use minijinja::{Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Error, Result,
    model::{Source, TicketType, Tracker},
};

/// What a session is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Chart,
    Start,
    Resume,
    Ask,
    Survey,
    Compose,
    /// Writes an answer that was reached unattended to the tracker.
    Record,
    Shell,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chart => "Chart",
            Self::Start => "Start",
            Self::Resume => "Resume",
            Self::Ask => "Ask",
            Self::Survey => "Survey fog",
            Self::Compose => "Compose spec",
            Self::Record => "Record",
            Self::Shell => "Shell",
        }
    }

    /// Whether the session works its ticket, so that no other may.
    pub fn holds_ticket(self) -> bool {
        matches!(self, Self::Start | Self::Resume | Self::Record)
    }
}

macro_rules! templates {
    ($($name:literal),*) => {
        /// The built-in templates, by file name.
        pub const TEMPLATES: &[(&str, &str)] =
            &[$(($name, include_str!(concat!("../../../assets/prompts/", $name)))),*];
    };
}
templates!(
    "chart.md",
    "start.md",
    "resume.md",
    "ask.md",
    "survey.md",
    "compose.md",
    "record.md",
    "grilling.md",
    "research.md",
    "prototype.md",
    "task.md",
    "untyped.md",
    "finish.md",
    "where.md",
    "markdown.md",
    "github.md"
);

/// Leaves room for the rest of a Windows command line, which ends at 32,767 characters.
const LONGEST_PROMPT: usize = 24_000;
const LONGEST_TITLE: usize = 300;

/// A map or a ticket, as a prompt names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    pub source: Source,
    pub title: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    pub verb: Verb,
    pub session: &'a str,
    pub tracker: Tracker,
    /// `HOST/OWNER/NAME`, for GitHub.
    pub repository: Option<&'a str>,
    pub map: Option<&'a Named>,
    pub ticket: Option<&'a Named>,
    pub kind: Option<TicketType>,
    /// The person's idea, for Chart; where the accepted work is, for Record.
    pub note: &'a str,
    /// The branch of the session's own worktree.
    pub branch: Option<&'a str>,
}

/// `overrides` replace templates by file name.
pub fn render(facts: Facts, overrides: &BTreeMap<String, String>) -> Result<String> {
    let name = format!("{}.md", json!(facts.verb).as_str().unwrap_or_default());
    let broken = |outer: minijinja::Error| {
        // The fault of an included file is wrapped in one that names only the file including it.
        let causes = std::iter::successors(Some(&outer as &dyn std::error::Error), |cause| cause.source());
        let cause = causes.last().unwrap_or(&outer);
        Error::usage(format!("A prompt template is wrong: {cause}."))
            .hint("Mend or delete your copy of it; Settings shows where it is.")
    };
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    for &(name, built_in) in TEMPLATES {
        templates.add_template(name, overrides.get(name).map_or(built_in, String::as_str)).map_err(broken)?;
    }
    let values = minijinja::Value::from(minijinja::value::Serde(values(facts)));
    let text = templates.get_template(&name).and_then(|template| template.render(values)).map_err(broken)?;
    let text = text.trim().replace("\r\n", "\n");
    let length = text.encode_utf16().count();
    if length > LONGEST_PROMPT {
        return Err(Error::usage(format!(
            "The prompt is {length} characters; the limit is {LONGEST_PROMPT}."
        ))
        .hint("Put the long text in a file, and name the file instead."));
    }
    Ok(text)
}

/// Everything that came from outside is quoted here, so that no template can forget to.
fn values(facts: Facts) -> serde_json::Value {
    let named = |named: &Named| {
        let number = match named.source {
            Source::Issue { number, .. } => Some(number),
            Source::File(_) => None,
        };
        let title: String = named.title.chars().take(LONGEST_TITLE).collect();
        json!({ "location": quote(named.source.as_str()), "title": quote(&title), "number": number })
    };
    json!({
        "verb": facts.verb,
        "session": facts.session,
        "tracker": facts.tracker,
        "repository": facts.repository.map(quote),
        "map": facts.map.map(named),
        "ticket": facts.ticket.map(named),
        "type": facts.kind,
        "note": (!facts.note.trim().is_empty()).then(|| quote(facts.note.trim())),
        "branch": facts.branch.map(quote),
    })
}

/// A JSON string on one line, with nothing in it that a terminal or a reader would act on.
fn quote(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let escape = |c: char| if steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    json!(text).to_string().chars().map(escape).collect()
}

/// Reads back one of a prompt's `Key: value` lines, as a scripted agent does.
pub fn field(prompt: &str, key: &str) -> Option<String> {
    let value = prompt.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?;
    Some(serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn named(tracker: Tracker, number: u64, title: &str) -> Named {
        let source = match tracker {
            Tracker::Markdown => Source::File(format!(".scratch/sync/issues/{number}-a b.md")),
            Tracker::GitHub => Source::Issue {
                repository: "example/notes".into(),
                number,
                url: format!("https://github.com/example/notes/issues/{number}"),
            },
        };
        Named { source, title: title.into() }
    }

    fn facts<'a>(verb: Verb, tracker: Tracker, map: &'a Named, ticket: &'a Named) -> Facts<'a> {
        Facts {
            verb,
            session: "ID",
            tracker,
            repository: (tracker == Tracker::GitHub).then_some("github.com/example/notes"),
            map: (verb != Verb::Chart).then_some(map),
            ticket: (verb.holds_ticket() || verb == Verb::Ask).then_some(ticket),
            kind: None,
            note: "An idea",
            branch: None,
        }
    }

    #[test]
    fn every_verb_and_type_has_its_own_prompt_for_both_trackers() {
        use TicketType::*;
        use Verb::*;
        for tracker in [Tracker::Markdown, Tracker::GitHub] {
            let (map, ticket) = (named(tracker, 1, "Sync"), named(tracker, 4, "Who wins?"));
            let verbs = [Chart, Start, Resume, Ask, Survey, Compose, Record].map(|verb| (verb, None));
            let types = [Research, Prototype, Grilling, Task].map(|kind| (Start, Some(kind)));
            let mut seen = std::collections::HashSet::new();
            for (verb, kind) in verbs.into_iter().chain(types) {
                let facts = Facts { kind, ..facts(verb, tracker, &map, &ticket) };
                let prompt = render(facts, &BTreeMap::new()).unwrap();
                let location = |named: &Named| named.source.as_str().to_owned();
                assert_eq!(field(&prompt, "Ticket"), facts.ticket.map(location), "{prompt}");
                assert_eq!(field(&prompt, "Map"), facts.map.map(location), "{prompt}");
                assert_eq!(prompt.contains("gh issue"), tracker == Tracker::GitHub, "{prompt}");
                assert!(!prompt.contains("\n\n\n"), "{prompt}");
                assert!(seen.insert(prompt));
            }
        }
    }

    #[test]
    fn an_override_replaces_one_file_and_a_broken_one_is_named() {
        let map = named(Tracker::Markdown, 1, "Sync");
        let facts =
            Facts { kind: Some(TicketType::Task), ..facts(Verb::Start, Tracker::Markdown, &map, &map) };
        let with = |text: &str| render(facts, &[("task.md".to_owned(), text.to_owned())].into());
        assert!(with("Mind {{ ticket.title }}.").unwrap().contains("Mind \"Sync\"."));
        assert!(with("\n{{ tickt.title }}").unwrap_err().message.contains("task.md:2"));
        assert!(with(&"long ".repeat(5000)).unwrap_err().message.contains("limit"));
    }

    proptest! {
        #![proptest_config(crate::model::testing::seeded(48))]
        #[test]
        fn a_title_stays_one_quoted_line(title in r#"(\PC|["\\\n\r\x00\x1b\x7f\u{9b}\u{202e}]|\$\(id\)|\{\{ session \}\}|\nMap: ){0,24}"#) {
            let (map, ticket) = (named(Tracker::Markdown, 1, "Sync"), named(Tracker::Markdown, 4, &title));
            let prompt = render(facts(Verb::Start, Tracker::Markdown, &map, &ticket), &BTreeMap::new()).unwrap();
            prop_assert_eq!(field(&prompt, "Ticket title"), Some(title.chars().take(LONGEST_TITLE).collect()));
            prop_assert!(prompt.chars().all(|c| c == '\n' || !c.is_control()));
            prop_assert_eq!(prompt.lines().filter(|line| line.starts_with("Map: ")).count(), 1);
        }
    }
}

//! Evidence in the words that the page shows.

use std::sync::Arc;

use jiff::Timestamp;
use perseverance_core::{
    Platform,
    agent::join_command,
    tools::{Access, Child, Control, Evidence, Halt, Operation, Outcome, Output, Oversight, Pause, Work},
};
use serde_json::Value;

use crate::window::widgets::{Mark, count};

const NODE_LINES: usize = 8;
const COMMAND_LINES: usize = 20;
/// What a row shows of a command in a narrow window.
const ROW_CHARACTERS: usize = 40;
const WIDEST: usize = 200;

pub struct Entry {
    pub handle: String,
    pub started: Timestamp,
    pub is_command: bool,
    pub title: String,
    pub mark: Mark,
    pub state: String,
    pub facts: Vec<String>,
    pub reason: Option<String>,
    /// Empty unless it is the one unfolded.
    pub evidence: Vec<Excerpt>,
}

pub struct Excerpt {
    pub name: String,
    pub about: String,
    pub failed: bool,
    pub shown: String,
    pub footnote: String,
    /// Exactly as it was saved.
    pub whole: String,
}

/// What the person is holding back, and what that means.
pub fn restraint(control: &Control, granted: Access) -> Option<(&'static str, &'static str)> {
    Some(match (control.access, control.pause) {
        (Access::Off, _) => ("Tools revoked", "Every call is refused."),
        (access, _) if access < granted => ("Commands revoked", "The agent cannot start or watch a command."),
        (_, Some(Pause::Now)) => {
            ("Tools paused", "What was under way has been ended, and new calls are held.")
        }
        (_, Some(Pause::AfterOperation)) => {
            ("Tools paused after this operation", "What was under way can finish. New calls are held.")
        }
        (_, Some(Pause::BeforeEdit)) => (
            "Tools paused before the next edit",
            "Reads and waits go on. Starting, feeding or stopping a command is held.",
        ),
        (_, None) => return None,
    })
}

pub fn entries(oversight: &Oversight) -> Arc<[Entry]> {
    let entry = |operation: &Operation| {
        let evidence = oversight.evidence.as_ref().filter(|(handle, _)| *handle == operation.handle);
        Entry::of(operation, evidence.map(|(_, evidence)| evidence))
    };
    oversight.operations.iter().map(entry).collect()
}

impl Entry {
    fn of(operation: &Operation, evidence: Option<&Evidence>) -> Self {
        let (title, kind) = match &operation.work {
            Work::Command(argv) => (join_command(argv, Platform::HERE), "Command".to_owned()),
            Work::Plan(plan) => match plan["nodes"].as_array() {
                Some(nodes) => (summary(nodes), format!("Plan of {}", count(nodes.len(), "step"))),
                None => ("An invalid plan".to_owned(), "Plan".to_owned()),
            },
        };
        let (mark, state, reason) = standing(&operation.outcome);
        let evidence = match evidence {
            None => Vec::new(),
            Some(Evidence::Plan(children)) => children.iter().map(child).collect(),
            Some(Evidence::Command { input, output }) => {
                let whole =
                    |name, text: &str| stream(name, &Output { offset: 0, text: text.to_owned() }, spelt);
                let is_cut = title.chars().count() > ROW_CHARACTERS || title.contains('\n');
                let command = is_cut.then(|| whole("Command", &title));
                let input = (!input.is_empty()).then(|| whole("Input", input));
                command.into_iter().chain(input).chain([stream("Output", output, drawn)]).collect()
            }
        };
        Self {
            handle: operation.handle.clone(),
            started: operation.started,
            is_command: matches!(operation.work, Work::Command(_)),
            title,
            mark,
            state,
            facts: [kind, operation.owner.role.clone()].into_iter().filter(|fact| !fact.is_empty()).collect(),
            reason,
            evidence,
        }
    }
}

/// Such as "Search “merge”, then read what it found".
fn summary(nodes: &[Value]) -> String {
    let step = |node: &Value| {
        let (tool, arguments) = (node["tool"].as_str().unwrap_or_default(), &node["arguments"]);
        let is_referred = node["result_refs"].as_array().is_some_and(|references| !references.is_empty());
        match (arguments["query"].as_str(), arguments["path"].as_str()) {
            (Some(query), _) => format!("{tool} “{query}”"),
            (None, Some(path)) if !matches!(path, "" | ".") => format!("{tool} {path}"),
            _ if is_referred => format!("{tool} what it found"),
            _ => format!("{tool} the folder"),
        }
    };
    let mut summary = nodes.iter().map(step).collect::<Vec<_>>().join(", then ");
    summary.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    summary
}

fn standing(outcome: &Outcome) -> (Mark, String, Option<String>) {
    let (mark, state, reason) = match outcome {
        Outcome::Running => (Mark::Working, "Running", None),
        Outcome::Completed => (Mark::Resolved, "Completed", None),
        Outcome::PageComplete => {
            (Mark::Ended, "Partly run", Some("The agent has not asked for the next page."))
        }
        Outcome::NotExecuted(reason) => (Mark::Failed, "Not run", Some(reason.as_str())),
        Outcome::NeedsJudgment(reason) => (Mark::Unknown, "Stopped early", Some(reason.as_str())),
        Outcome::Indeterminate => (
            Mark::Unknown,
            "End unknown",
            Some("The process that ran this died first. It was not started again."),
        ),
        Outcome::Yielded(Halt::Paused | Halt::PausedBeforeEdit) => (Mark::Ended, "Ended by Pause", None),
        Outcome::Yielded(Halt::Revoked | Halt::PermissionChanged) => (Mark::Ended, "Ended by Revoke", None),
        Outcome::Yielded(Halt::NewInput) => (Mark::Ended, "Ended by your message", None),
        Outcome::Yielded(Halt::Cancelled) => (Mark::Ended, "Cancelled", None),
        Outcome::Exited { stopped: true, .. } => (Mark::Ended, "Stopped", None),
        Outcome::Exited { code: None, .. } => (Mark::Failed, "Killed by a signal", None),
        Outcome::Exited { code: Some(code), .. } => {
            return (
                if *code == 0 { Mark::Resolved } else { Mark::Failed },
                format!("Exit code {code}"),
                None,
            );
        }
    };
    (mark, state.to_owned(), reason.map(str::to_owned))
}

fn child(child: &Child) -> Excerpt {
    let output = child.value();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let lines: Vec<String> = match (output["matches"].as_array(), output["entries"].as_array()) {
        (Some(matches), _) => matches
            .iter()
            .map(|one| format!("{}:{}: {}", text(&one["path"]), one["line"], text(&one["text"]).trim()))
            .collect(),
        (_, Some(entries)) => entries.iter().map(|entry| text(&entry["path"])).collect(),
        _ => text(&output[if child.failed { "error" } else { "text" }]).lines().map(str::to_owned).collect(),
    };
    let arguments =
        child.arguments.as_object().into_iter().flatten().map(|(name, value)| format!("{name} {value}"));
    let part = if lines.len() > NODE_LINES {
        format!("First {NODE_LINES} of {} lines · ", lines.len())
    } else {
        String::new()
    };
    Excerpt {
        name: format!("{} ({})", child.node, child.tool),
        about: arguments.collect::<Vec<_>>().join(", "),
        failed: child.failed,
        shown: joined(lines.iter().take(NODE_LINES).map(|line| spelt(line))),
        footnote: format!(
            "{part}{} · SHA-256 {}…",
            count(child.output.len(), "byte"),
            child.sha256.get(..12).unwrap_or_default()
        ),
        whole: child.output.clone(),
    }
}

fn stream(name: &str, output: &Output, show: fn(&str) -> String) -> Excerpt {
    let mut last: Vec<_> = output.text.lines().rev().take(COMMAND_LINES + 1).collect();
    let part =
        if last.len() > COMMAND_LINES { format!("Last {COMMAND_LINES} lines · ") } else { String::new() };
    last.truncate(COMMAND_LINES);
    let gone = if output.offset > 0 {
        format!(", of which the first {} were not kept", output.offset)
    } else {
        String::new()
    };
    Excerpt {
        name: name.to_owned(),
        about: String::new(),
        failed: false,
        shown: joined(last.into_iter().rev().map(show)),
        footnote: format!("{part}{}{gone}", count(output.end() as usize, "byte")),
        whole: output.text.clone(),
    }
}

/// A program's line as a terminal would leave it. A progress bar redraws its line after a carriage return.
fn drawn(line: &str) -> String {
    let last = line.rsplit('\r').find(|drawn| !drawn.is_empty()).unwrap_or_default();
    cut(anstream::adapter::strip_str(last).flat_map(str::chars))
}

/// With its control characters spelt out, so that they hide nothing.
fn spelt(line: &str) -> String {
    let spell = |c: char| if c.is_control() && c != '\t' { c.escape_default().collect() } else { vec![c] };
    cut(line.chars().flat_map(spell))
}

fn cut(mut characters: impl Iterator<Item = char>) -> String {
    let shown: String = characters.by_ref().take(WIDEST).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}

fn joined(lines: impl Iterator<Item = String>) -> String {
    let text = lines.collect::<Vec<_>>().join("\n").replace('\t', "    ");
    if text.is_empty() { "(nothing)".to_owned() } else { text }
}

#[cfg(test)]
mod tests {
    use perseverance_core::tools::Owner;

    use super::*;

    #[test]
    fn output_is_shown_as_drawn_and_nothing_is_hidden_of_what_the_agent_sent() {
        let text = "first\r\x1b[1msecond";
        let operation = Operation {
            handle: String::new(),
            owner: Owner::session("s"),
            folder: String::new(),
            server: String::new(),
            started: Timestamp::UNIX_EPOCH,
            work: Work::Command(vec!["x".repeat(ROW_CHARACTERS), text.into()]),
            outcome: Outcome::Running,
        };
        let evidence =
            Evidence::Command { input: text.into(), output: Output { offset: 0, text: text.into() } };
        let excerpts = Entry::of(&operation, Some(&evidence)).evidence;
        let [command, input, output] = [0, 1, 2].map(|index| excerpts[index].shown.as_str());
        assert_eq!([input, output], [r"first\r\u{1b}[1msecond", "second"]);
        assert!(command.contains(input), "{command}");
    }
}

//! A ticket as a run's input, and a run's answer on its way back to the tracker.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{Repository, Shared};
use crate::{
    Context, Result,
    agent::prompt::Verb,
    digest::sha256,
    git::Git,
    loops::{Engine, Listed, Run, Start, Subject},
    model::{Map, Ticket, TicketType},
    session::{Checkout, Record, worktree},
    tools,
    tracker::{self, github::Link},
};

const INPUTS: [&str; 4] = ["task", "question", "brief", "ticket"];

/// Why a loop cannot be given a ticket in such a folder.
pub fn unfit(listed: &Listed, repository: Repository) -> Option<String> {
    let (None, Some((pinned, _))) = (&listed.problem, &listed.pinned) else {
        return listed.problem.as_ref().map(|problem| problem.to_string());
    };
    let input = &pinned.definition.input;
    if let Some(field) = input.required().find(|field| !INPUTS.contains(field)) {
        Some(format!("It needs `{field}`, which a ticket does not give."))
    } else if !input.fields().is_some_and(|fields| fields.iter().any(|field| INPUTS.contains(field))) {
        Some("It takes no ticket: its input has no `task` or `question`.".into())
    } else {
        (repository == Repository::None && pinned.definition.writes_anything())
            .then(|| "It writes files, and without a git commit it cannot have a worktree of its own.".into())
    }
}

/// Never [`Repository::Dirty`], which takes longer to find out.
pub(super) fn repository(engine: &Engine) -> Repository {
    Git::new(&engine.environment, &engine.folder)
        .and_then(|git| git.run(["rev-parse", "--verify", "--quiet", "HEAD"]))
        .map_or(Repository::None, |_| Repository::Clean)
}

/// The same until the ticket's text changes.
pub(super) fn version(folder: &Path, ticket: &Ticket) -> String {
    let parts = json!([folder.to_string_lossy(), ticket.source, ticket.title, ticket.body.trim()]);
    sha256(parts.to_string())[..32].to_owned()
}

pub(super) fn start(
    shared: &Shared,
    errand: &Record,
    map: &Map,
    ticket: &Ticket,
    fields: &[&str],
    repository: Repository,
) -> Start {
    let value = |field: &str| match field {
        "brief" => tools::brief(map, Some(ticket), |issues| {
            let Shared { store, harvests, .. } = shared;
            tracker::read_comments(&errand.folder, store, harvests, &Link::default(), issues.into_iter())
        }),
        "ticket" => ticket.source.as_str().to_owned(),
        _ => format!("{}\n\n{}", ticket.title, ticket.body.trim()),
    };
    let input: Value = INPUTS
        .into_iter()
        .filter(|field| fields.contains(field))
        .map(|field| (field, value(field)))
        .collect();
    let research = worktree::research_branch(ticket);
    let branch = if ticket.kind == Some(TicketType::Research) {
        research
    } else {
        research.replacen("research/", "task/", 1)
    };
    let subject = Subject {
        title: ticket.title.clone(),
        version: version(&errand.folder, ticket),
        detail: json!(errand),
        brief: tools::Subject {
            folder: errand.folder.clone(),
            map: Some(map.id.clone()),
            ticket: Some(ticket.id.clone()),
        },
    };
    Start { input, branch: (repository != Repository::None).then_some(branch), subject: Some(subject) }
}

pub(super) fn of(run: &Run) -> Option<Record> {
    let errand = serde_json::from_value(run.header.subject.as_ref()?.detail.clone()).ok()?;
    // The folder may have moved since.
    Some(Record { folder: run.header.folder.clone(), ..errand })
}

/// A run that changed no file has only its answer to keep, so that goes on its branch, under the branch's name.
pub(super) fn file_answer(run: &Run) -> Result<()> {
    let (Some(checkout), Some(answer)) = (&run.header.worktree, run.answer()) else { return Ok(()) };
    if run.state.changed.is_empty() {
        write(&checkout.inside.join(format!("{}.md", checkout.branch)), &answer)
    } else {
        Ok(())
    }
}

/// The attended session that writes a kept run's answer to the tracker, which the app itself never does.
pub(super) fn recording(engine: &Engine, run: &Run, errand: &Record) -> Result<Record> {
    let file = engine.answer_file(run.id());
    write(&file, &run.answer().unwrap_or_default())?;
    let branch = run.header.worktree.as_ref().map(|checkout| {
        format!("The work is on the local branch {}, not merged or pushed. ", checkout.branch)
    });
    let note = format!("{}The answer is in the file {}", branch.unwrap_or_default(), file.display());
    Ok(Record { note, id: Record::new(&errand.folder, Verb::Record).id, ..errand.clone() })
}

pub(super) fn shell(run: &Run) -> Record {
    let checkout = run
        .header
        .worktree
        .as_ref()
        .map(|checkout| Checkout { path: checkout.inside.clone(), branch: checkout.branch.clone() });
    Record { checkout, ..Record::new(&run.header.folder, Verb::Shell) }
}

fn write(file: &Path, text: &str) -> Result<()> {
    let made = file.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(file, format!("{text}\n")))
        .context(|| format!("Could not write {}", file.display()))
}

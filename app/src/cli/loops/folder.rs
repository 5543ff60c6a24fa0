//! What a folder has: definitions, bindings, trust and memory.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Subcommand;
use perseverance_core::{
    Error, Result,
    loops::{Bindings, Bm25, Engine, Listed, RECALLED, Recall, catalog},
};
use serde_json::{Value, json};

use super::{Output, table};

#[derive(Subcommand)]
pub enum Memory {
    /// Every rule, newest first, with its evidence
    List,
    /// The five rules that a `recall` step would get for this text
    Search { text: String },
    /// Delete rules by their ids
    Delete {
        #[arg(required = true)]
        ids: Vec<i64>,
    },
}

pub fn init(engine: &Engine, template: Option<&str>, output: Output) -> Result<()> {
    let all = catalog::TEMPLATES.map(|(id, _)| id);
    let (mut created, mut kept) = (Vec::new(), Vec::new());
    for id in template.as_ref().map_or(&all[..], std::slice::from_ref) {
        if catalog::init(engine.folder(), id)? { &mut created } else { &mut kept }.push(catalog::file(id));
    }
    output.print(&json!({ "created": created, "kept": kept }), || {
        let created = created.iter().map(|file| format!("Created {file}\n"));
        created
            .chain(kept.iter().map(|file| format!("{file} is already there, and was left as it is\n")))
            .collect()
    });
    Ok(())
}

/// Exits with 2 when a definition is wrong.
pub fn list(engine: &Engine, output: Output) -> ExitCode {
    let loops = engine.list();
    let describe = |Listed { id, pinned, problem }: &Listed| {
        let (pinned, standing) = pinned.as_ref().map(|(pinned, standing)| (pinned, standing)).unzip();
        let commands =
            pinned.map(|pinned| pinned.commands().into_iter().map(|(_, command)| command).collect::<Value>());
        json!({
            "id": id,
            "description": pinned.map(|pinned| &pinned.definition.description),
            "trust": standing.map(|standing| standing.trust),
            "can_run": problem.is_none(),
            "problem": problem,
            "standing": standing,
            "executors": pinned.map(|pinned| &pinned.executors),
            "commands": commands,
        })
    };
    output.print(&json!({ "loops": loops.iter().map(describe).collect::<Value>() }), || {
        if loops.is_empty() {
            return "This folder has no loops. `perseverance loop init` adds five to start from.".into();
        }
        table(loops.iter().map(|Listed { id, pinned, problem }| {
            let about = pinned.as_ref().map(|(pinned, _)| pinned.definition.description.clone());
            let trust = pinned.as_ref().map_or("-", |(_, standing)| standing.trust.name());
            let cannot = problem.as_ref().map(|problem| format!("Cannot run. {problem}"));
            [id.clone(), trust.to_owned(), cannot.or(about).unwrap_or_default()]
        }))
    });
    let is_wrong = |listed: &Listed| listed.pinned.is_none() && engine.load(&listed.id).is_err();
    ExitCode::from(if loops.iter().any(is_wrong) { 2 } else { 0 })
}

/// Splits `ROLE=EXECUTOR`.
pub fn split(binding: &str) -> Result<(&str, &str)> {
    let halves = binding.split_once('=').map(|(role, executor)| (role.trim(), executor.trim()));
    halves.filter(|(role, _)| !role.is_empty()).ok_or_else(|| {
        Error::usage(format!("{binding:?} is not ROLE=EXECUTOR.")).hint("For example: worker=claude.")
    })
}

pub fn bind(engine: &Engine, bindings: &[String], output: Output) -> Result<()> {
    let parse = |binding| {
        let (role, executor) = split(binding)?;
        Ok((role, (!executor.is_empty()).then(|| executor.parse()).transpose()?))
    };
    for (role, binding) in bindings.iter().map(String::as_str).map(parse).collect::<Result<Vec<_>>>()? {
        // Not refused, since its loop may be yet to write.
        if binding.is_some() && !engine.has_role(role) {
            let _ = writeln!(io::stderr(), "No loop here has a role or agent step called {role:?}.");
        }
        engine.bind(role, binding)?;
    }
    let bindings = engine.bindings()?;
    output.print(&json!({ "bindings": bindings }), || match bindings.is_empty() {
        true => "No role is bound in this folder.".into(),
        false => table(bindings.iter().map(|(role, binding)| [role.clone(), binding.to_string()])),
    });
    Ok(())
}

pub fn promote(engine: &Engine, id: &str, output: Output) -> Result<()> {
    let standing = engine.promote(&engine.pin(id, &Bindings::new())?)?;
    output.print(&json!({ "loop": id, "trust": standing.trust, "standing": standing }), || {
        format!("{id} is active. While the window is open, it may take frontier research by itself.")
    });
    Ok(())
}

pub fn demote(engine: &Engine, id: &str, output: Output) -> Result<()> {
    engine.demote(&engine.load(id)?.0.id)?;
    output.print(&json!({ "loop": id, "trust": "trial" }), || format!("{id} runs only when you start it."));
    Ok(())
}

pub fn memory(engine: &Engine, command: Option<Memory>, output: Output) -> Result<()> {
    let rules = engine.store.rules(engine.folder())?;
    let shown = match command.unwrap_or(Memory::List) {
        Memory::List => rules.iter().collect(),
        Memory::Search { text } => Bm25.best(&rules, &text, RECALLED),
        Memory::Delete { ids } => {
            if let Some(id) = ids.iter().find(|&&id| rules.iter().all(|rule| rule.id != id)) {
                return Err(Error::usage(format!("This folder has no rule {id}, so nothing was deleted.")));
            }
            ids.iter().try_for_each(|&id| engine.store.delete_rule(engine.folder(), id))?;
            output.print(&json!({ "deleted": ids }), || "Deleted.".into());
            return Ok(());
        }
    };
    output.print(&json!({ "rules": shown }), || match shown.is_empty() {
        true => "No rules.".into(),
        false => table(shown.iter().flat_map(|rule| {
            let evidence =
                format!("  from {} run {}. {}", rule.loop_id, rule.run, rule.evidence.replace('\n', " "));
            [[rule.id.to_string(), rule.text.clone()], [String::new(), evidence]]
        })),
    });
    Ok(())
}

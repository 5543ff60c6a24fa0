//! `perseverance loop`: unattended work in the current folder.

mod folder;
mod history;
mod run;

use std::{path::Path, process::ExitCode};

use clap::Subcommand;
use perseverance_core::{
    Error, Home, Result,
    env::Environment,
    loops::{Engine, RUN_VARIABLE},
};

use super::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Copy a template, or all five, into .perseverance/loops. Nothing is overwritten
    Init {
        /// smoke, coding-review, verified-answer, self-improving or research
        template: Option<String>,
    },
    /// List this folder's loops, their trust, and whether each can run
    List,
    /// Choose who fills a role in this folder, or show the choices
    Bind {
        /// Such as worker=claude. Leave the right side empty to remove a choice
        #[arg(value_name = "ROLE=EXECUTOR")]
        bindings: Vec<String>,
    },
    /// Start a loop, and drive it until it ends or needs you
    Run(run::Arguments),
    /// Take one step of a run
    Tick { run: String },
    /// Carry on with a run that was interrupted
    Resume { run: String },
    /// Answer a run that needs you, and carry on
    Answer(run::AnswerArguments),
    /// Commit a finished run's worktree to its branch
    Keep { run: String },
    /// Stop a run that has a worktree, and let go of its work
    Discard { run: String },
    /// List this folder's runs, newest first
    Runs(history::Which),
    /// Show a run's timeline and result
    Show(history::ShowArguments),
    /// Count outcomes, time and tokens
    Stats(history::StatsArguments),
    /// Delete runs that are over, with their prompts and transcripts
    Prune {
        /// How many of the newest runs to leave
        #[arg(long, value_name = "N")]
        keep: u32,
    },
    /// Let a loop with enough clean runs take frontier tickets by itself
    Promote { id: String },
    /// Take a promotion back
    Demote { id: String },
    /// List, search or delete the rules that this folder's loops have learnt
    Memory {
        #[command(subcommand)]
        command: Option<folder::Memory>,
    },
}

pub fn run(command: Command, output: Output) -> Result<ExitCode> {
    let is_approval = matches!(command, Command::Answer(_) | Command::Promote { .. } | Command::Keep { .. });
    if is_approval && std::env::var_os(RUN_VARIABLE).is_some() {
        return Err(Error::usage("That is for a person to decide, and this is a step of a loop."));
    }
    let store = super::open_store(&Home::locate()?)?;
    // The person is in their own shell already, so there is nothing to harvest.
    let engine = &Engine::new(store, Environment::inherited(), Path::new("."))?;
    match command {
        Command::Init { template } => folder::init(engine, template.as_deref(), output),
        Command::List => return Ok(folder::list(engine, output)),
        Command::Bind { bindings } => folder::bind(engine, &bindings, output),
        Command::Run(arguments) => return run::start(engine, arguments, output),
        Command::Tick { run } => return run::tick(engine, &run, output),
        Command::Resume { run } => return run::drive(engine.driver(&run)?, output),
        Command::Answer(arguments) => return run::answer(engine, arguments, output),
        Command::Keep { run } => run::settle(engine, &run, |driver| driver.keep(&()), output),
        Command::Discard { run } => run::settle(engine, &run, |driver| driver.discard(&()), output),
        Command::Runs(which) => history::runs(engine, &which, output),
        Command::Show(arguments) => history::show(engine, &arguments, output),
        Command::Stats(arguments) => history::stats(engine, &arguments, output),
        Command::Prune { keep } => history::prune(engine, keep, output),
        Command::Promote { id } => folder::promote(engine, &id, output),
        Command::Demote { id } => folder::demote(engine, &id, output),
        Command::Memory { command } => folder::memory(engine, command, output),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Rows with their columns lined up.
fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

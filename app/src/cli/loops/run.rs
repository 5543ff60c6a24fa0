//! Driving a run, with its progress on standard error.

use std::{
    io::{self, Read, Write},
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use perseverance_core::{
    Context, Error, Result,
    loops::{Answer, Bindings, Driver, Engine, Halted, Progress, Run, Start, Status},
};
use serde_json::{Value, json};

use super::{Output, folder::split, history};
use crate::cli::output::inert;

#[derive(Args)]
pub struct Arguments {
    id: String,
    /// The loop's input, as a JSON object. `-` reads it from standard input
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Who fills a role or does a step: claude, codex, pi, opencode, cursor-agent or "command:PROGRAM ARGUMENTS"
    #[arg(long, value_name = "ROLE=EXECUTOR")]
    executor: Vec<String>,
    /// Work in a new git worktree of the last commit
    #[arg(long)]
    worktree: bool,
    /// Create the run and take no step, for `tick` to drive
    #[arg(long)]
    hold: bool,
}

#[derive(Args)]
pub struct AnswerArguments {
    run: String,
    answer: Word,
    /// For the agent's next try, and for the journal
    #[arg(long, default_value = "", hide_default_value = true)]
    note: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Word {
    /// Do the work again, with fresh limits
    Retry,
    /// Go on as if the step had passed
    Accept,
    Stop,
    /// Check and judge the files again, after you have changed them
    Recheck,
}

struct Live;

impl Progress for Live {
    fn recorded(&self, run: &Run) {
        let moment = run.moment(run.journal.len() - 1);
        let _ = writeln!(io::stderr(), "{}", inert(&history::line(&moment)));
    }

    fn output(&self, lines: &str) {
        let indented: String = lines.lines().flat_map(|line| ["    ", line, "\n"]).collect();
        let _ = io::stderr().write_all(inert(&indented).as_bytes());
    }
}

pub fn start(engine: &Engine, arguments: Arguments, output: Output) -> Result<ExitCode> {
    let parse = |binding: &String| {
        split(binding).and_then(|(role, executor)| Ok((role.to_owned(), executor.parse()?)))
    };
    let pinned =
        engine.pin(&arguments.id, &arguments.executor.iter().map(parse).collect::<Result<Bindings>>()?)?;
    let branch = arguments.worktree.then(|| format!("loop/{}", pinned.definition.id));
    let driver = engine.create(pinned, Start { branch, ..Start::with(input(arguments.input)?) })?;
    let run = driver.run();
    let _ = writeln!(io::stderr(), "Run {} of {}", run.id(), run.definition().id);
    if run.header.worktree.is_some() && engine.has_uncommitted_changes() {
        let _ = writeln!(
            io::stderr(),
            "The worktree is of the last commit, without this folder's uncommitted changes."
        );
    }
    if arguments.hold { Ok(report(run, None, output)) } else { drive(driver, output) }
}

fn input(given: Option<String>) -> Result<Value> {
    let Some(mut text) = given else { return Ok(json!({})) };
    if text == "-" {
        let mut bytes = Vec::new();
        io::stdin().take(64 << 20).read_to_end(&mut bytes).context(|| "Could not read the input")?;
        text = perseverance_core::loops::text::decode(&bytes)
            .ok_or_else(|| Error::usage("The input is not UTF-8 text."))?;
    }
    serde_json::from_str(&text).map_err(|error| {
        Error::usage(format!("--input is not JSON: {error}."))
            .hint(r#"For example: --input '{"task": "Fix the typo"}'."#)
    })
}

pub fn drive(mut driver: Driver, output: Output) -> Result<ExitCode> {
    let halted = driver.drive(&Live)?;
    Ok(report(driver.run(), Some(halted), output))
}

pub fn tick(engine: &Engine, run: &str, output: Output) -> Result<ExitCode> {
    let mut driver = engine.driver(run)?;
    let halted = driver.tick(&Live)?;
    Ok(report(driver.run(), halted, output))
}

pub fn answer(
    engine: &Engine,
    AnswerArguments { run, answer, note }: AnswerArguments,
    output: Output,
) -> Result<ExitCode> {
    let mut driver = engine.driver(&run)?;
    let whole = match answer {
        Word::Retry => Answer::Retry { note },
        Word::Accept => Answer::Accept { note },
        Word::Stop => Answer::Stop { note },
        Word::Recheck => Answer::Recheck,
    };
    driver.answer(whole, &Live)?;
    let code = drive(driver, output)?;
    Ok(if matches!(answer, Word::Stop) { ExitCode::SUCCESS } else { code })
}

pub fn settle(engine: &Engine, run: &str, how: fn(&mut Driver) -> Result<()>, output: Output) -> Result<()> {
    let mut driver = engine.driver(run)?;
    how(&mut driver)?;
    report(driver.run(), None, output);
    Ok(())
}

fn report(run: &Run, halted: Option<Halted>, output: Output) -> ExitCode {
    let (mut document, is_paused) = (history::document(run), halted == Some(Halted::Paused));
    document["paused"] = is_paused.into();
    output.print(&document, || {
        history::outcome(run) + if is_paused { "It is paused. Resume it in the window." } else { "" }
    });
    ExitCode::from(u8::from(halted.is_some() && run.state.status != Status::Done))
}

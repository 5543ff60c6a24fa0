//! The command line: one file per subcommand.

mod doctor;
mod loops;
mod mcp;
mod output;
mod route;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand, error::ErrorKind};
use perseverance_core::{Error, Home, Result, store::Store};

use crate::{
    crash, demo,
    window::{self, Opening},
};
use output::Output;
pub use output::inert;

/// Plan big work with coding agents: chart a map of decisions, work its frontier, compose a spec.
#[derive(Parser)]
#[command(name = "perseverance", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// The folder to open. Without one, the window opens where it was left
    folder: Option<PathBuf>,
    /// Open the window on a throwaway sample project
    #[arg(long, conflicts_with = "folder")]
    demo: bool,
    /// Print one JSON document, errors included
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Read every Markdown map and every open GitHub map of a folder
    Route(route::Arguments),
    /// Run unattended work in the current folder: an agent works, commands check, a judge grades
    #[command(subcommand)]
    Loop(loops::Command),
    /// Serve the tools for agents over the Model Context Protocol, on standard input and output
    Mcp(mcp::Arguments),
    /// Show what the shell, the agents and GitHub look like from a folder
    Doctor(doctor::Arguments),
    /// The demo's scripted agent
    #[command(name = demo::AGENT_COMMAND, hide = true)]
    DemoAgent { prompt: String },
}

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse(&error),
    };
    let output = Output::new(arguments.json);
    run(arguments, output).unwrap_or_else(|error| output.fail(&error))
}

fn run(arguments: Arguments, output: Output) -> Result<ExitCode> {
    match arguments.command {
        Some(Command::Loop(command)) => loops::run(command, output),
        Some(Command::Route(arguments)) => route::run(arguments, output),
        Some(Command::Mcp(arguments)) => mcp::run(arguments),
        Some(Command::Doctor(arguments)) => doctor::run(arguments, output),
        Some(Command::DemoAgent { prompt }) => demo::play(&prompt).map(|()| ExitCode::SUCCESS),
        None => {
            let opening = match arguments.folder {
                Some(folder) => Opening::Folder(folder),
                None if arguments.demo => Opening::Demo,
                None => Opening::WhereItWasLeft,
            };
            crash::guard(|| window::run(opening)).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// The name that the store knows a folder by. One that is not there is left for the read to refuse.
fn known_as(folder: PathBuf) -> PathBuf {
    dunce::canonicalize(&folder).unwrap_or(folder)
}

/// A command goes on with a store that is in trouble, and says so on standard error.
fn open_store(home: &Home) -> Result<Store> {
    let store = Store::open(home)?;
    if let Some(trouble) = store.trouble() {
        output::warn(&trouble);
    }
    Ok(store)
}

fn refuse(error: &clap::Error) -> ExitCode {
    let asked = matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion);
    if asked || !std::env::args_os().any(|argument| argument == "--json") {
        error.exit();
    }
    Output::Json.fail(&Error::usage(error.to_string().trim().trim_start_matches("error: ")))
}

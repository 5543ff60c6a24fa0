use std::{path::PathBuf, process::ExitCode};

use perseverance_core::{
    Home, Result,
    env::Environment,
    tools::{self, Access, Grant},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that the tools work in [default: the current one]
    folder: Option<PathBuf>,
    /// Also serve the command tools. They run any program, outside the agent's own sandbox
    #[arg(long)]
    allow_commands: bool,
    /// What the window or a loop gave a session, in place of the other arguments
    #[arg(long, hide = true, conflicts_with_all = ["folder", "allow_commands"])]
    grant: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (home, grant) = match arguments.grant {
        Some(grant) => Grant::decode(&grant)?,
        None => {
            let access = if arguments.allow_commands { Access::Commands } else { Access::Read };
            (Home::locate()?, Grant::by_hand(&arguments.folder.unwrap_or_else(|| ".".into()), access)?)
        }
    };
    tools::serve(super::open_store(&home)?, grant, Environment::inherited())?;
    Ok(ExitCode::SUCCESS)
}

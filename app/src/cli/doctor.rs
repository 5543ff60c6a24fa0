use std::{path::PathBuf, process::ExitCode};

use perseverance_core::{
    Home, Result, Wake,
    diagnostics::{Report, Subject},
    env::Harvests,
    settings::Settings,
    tracker::read_once,
};

use super::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to look at
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(arguments: Arguments, output: Output) -> Result<ExitCode> {
    let folder = super::known_as(arguments.folder);
    let store = super::open_store(&Home::locate()?)?;
    let settings: Settings = store.settings(None)?;
    let harvests = Harvests::new(Wake::nobody());
    let snapshot = read_once(&folder, &store, &harvests, None)?;
    let report = Report::gather(Subject {
        store: &store,
        harvests: &harvests,
        agents: &settings.agents,
        folder: Some((&folder, &snapshot)),
    });
    output.print(&report, || report.to_string());
    Ok(if report.needs_a_person() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

//! The window's log: one file a day in the data directory, and a week of them.

use std::path::PathBuf;

use perseverance_core::{Context, Home, Platform, Result};
use tracing::Level;
use tracing_appender::rolling::{Builder, Rotation};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

const FILES_KEPT: usize = 7;

/// Gives the folder that the logs are in.
pub fn start() -> Result<PathBuf> {
    let folder = Home::locate()?.folder(Home::LOGS)?;
    let doing = || format!("Could not start a log in {}", folder.display());
    let files = Builder::new().rotation(Rotation::DAILY).max_log_files(FILES_KEPT);
    let files = files.filename_prefix("perseverance").filename_suffix("log").build(&folder).context(doing)?;
    // Below warnings, libraries log requests and their headers.
    let levels = Targets::new().with_default(Level::WARN).with_target("perseverance", Level::INFO);
    tracing_subscriber::registry()
        .with(fmt::layer().with_writer(files))
        .with(levels)
        .try_init()
        .context(doing)?;
    tracing::info!("perseverance {} on {}", env!("CARGO_PKG_VERSION"), Platform::HERE.name());
    Ok(folder)
}

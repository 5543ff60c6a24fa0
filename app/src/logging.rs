//! The window's log: one file a day in the data directory, and a week of them.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use perseverance_core::{Context, Home, Platform, Result};
use tracing::Level;
use tracing_appender::{
    non_blocking::{NonBlockingBuilder, WorkerGuard},
    rolling::{Builder, RollingFileAppender, Rotation},
};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

const FILES_KEPT: usize = 7;
const LARGEST_FILE: u64 = 5_000_000;
/// Lines that wait for a slow disk. More are dropped, so that no thread waits with them.
const BACKLOG: usize = 1000;

/// What is logged is on disk by the time this has been dropped.
pub struct Log {
    pub folder: PathBuf,
    _writer: WorkerGuard,
}

pub fn start() -> Result<Log> {
    let folder = Home::locate()?.folder(Home::LOGS)?;
    let doing = || format!("Could not start a log in {}", folder.display());
    let files = Files::open(&folder).context(doing)?;
    let (lines, writer) = NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(files);
    // Below warnings, libraries log requests and their headers.
    let levels = Targets::new().with_default(Level::WARN).with_target("perseverance", Level::INFO);
    tracing_subscriber::registry()
        .with(fmt::layer().with_writer(lines))
        .with(levels)
        .try_init()
        .context(doing)?;
    tracing::info!("perseverance {} on {}", env!("CARGO_PKG_VERSION"), Platform::HERE.name());
    Ok(Log { folder, _writer: writer })
}

/// A day's file that is full starts again, since the newest lines are the ones that explain a fault.
struct Files {
    folder: PathBuf,
    daily: RollingFileAppender,
}

impl Files {
    fn open(folder: &Path) -> io::Result<Self> {
        let daily = Builder::new().rotation(Rotation::DAILY).max_log_files(FILES_KEPT);
        let daily = daily.filename_prefix("perseverance").filename_suffix("log").build(folder);
        Ok(Self { folder: folder.to_owned(), daily: daily.map_err(io::Error::other)? })
    }
}

impl Write for Files {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // Other windows write to the same file, so only the disk knows its size.
        let today = self.folder.join(Timestamp::now().strftime("perseverance.%F.log").to_string());
        if today.metadata().is_ok_and(|file| file.len() + line.len() as u64 > LARGEST_FILE) {
            fs::write(today, "The log was full, and starts again here.\n")?;
        }
        self.daily.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.daily.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_leaves_a_bounded_file_with_the_newest_line() {
        let folder = tempfile::tempdir().unwrap();
        let mut files = Files::open(folder.path()).unwrap();
        (0..120).for_each(|_| files.write_all(&[b'x'; 100_000]).unwrap());
        files.write_all(b"the last word").unwrap();
        let logs: Vec<_> = fs::read_dir(folder.path())
            .unwrap()
            .map(|file| fs::read(file.unwrap().path()).unwrap())
            .collect();
        assert!(logs.iter().all(|log| log.len() as u64 <= LARGEST_FILE));
        assert!(logs.iter().any(|log| log.ends_with(b"the last word")));
    }
}

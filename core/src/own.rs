//! Our own binary in its two hidden parts: the guardian, and the printer of a shell's environment.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::OnceLock,
};

#[cfg(unix)]
pub(crate) const GUARD: &str = "--internal-guard";
pub(crate) const PRINT_ENVIRONMENT: &str = "--internal-environment";

static BINARY: OnceLock<PathBuf> = OnceLock::new();

/// The first thing that `main` calls. Plays a hidden part if this process was started for one, and
/// otherwise notes that this binary can.
pub fn dispatch() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    match arguments.next().as_ref().and_then(|first| first.to_str()) {
        #[cfg(unix)]
        Some(GUARD) => Some(crate::terminal::tree::guardian::serve()),
        Some(PRINT_ENVIRONMENT) => {
            Some(crate::env::frame::print(&arguments.next().unwrap_or_default().to_string_lossy()))
        }
        _ => {
            if let Ok(path) = std::env::current_exe() {
                use_binary(path);
            }
            None
        }
    }
}

/// Lets a test or a benchmark name the built `perseverance`. A program that names none has no
/// guardian and no harvest.
pub fn use_binary(path: impl Into<PathBuf>) {
    BINARY.get_or_init(|| path.into());
}

pub fn binary() -> Option<&'static Path> {
    BINARY.get().map(PathBuf::as_path)
}

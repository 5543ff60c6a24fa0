//! The harvest, launching, process trees and `doctor`.

#[cfg(target_os = "linux")]
mod crash;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod harvest;
mod launch;
mod trees;

use std::path::{Path, PathBuf};

use perseverance_core::{Platform, env::Environment};

use crate::support::Sandbox;

/// What a program started in the sandbox inherits.
fn environment(sandbox: &Sandbox) -> Environment {
    let command = sandbox.command("");
    Environment::new(Platform::HERE, command.get_envs().map(|(name, value)| (name, value.unwrap())))
}

/// Writes an executable file, and the folders above it.
fn install(path: &Path, contents: impl AsRef<[u8]>) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path.to_owned()
}

/// Whether the `holder` stand-in that was given this file is running.
fn is_held(file: &Path) -> bool {
    std::fs::File::open(file).is_ok_and(|file| file.try_lock().is_err())
}

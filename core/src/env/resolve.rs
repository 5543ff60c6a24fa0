//! From a program's name to the native image that runs it.

use std::{
    ffi::OsString,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use super::{Environment, shim};
use crate::{Context, Error, Platform, Result};

/// How many scripts and shims may lead to one another.
const DEEPEST: usize = 8;
/// Enough of a file for its magic number, its first line or a whole shim.
const HEAD: u64 = 32 * 1024;
const OVERRIDE: &str = "Give the full command as the agent's override in Settings.";

/// A file that the system runs by itself. Only [`resolve`] makes one, and spawning needs one.
#[derive(Clone, Debug)]
pub(super) struct NativeImage(PathBuf);

impl NativeImage {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

pub(super) struct Resolved {
    /// The file that the name led to first.
    pub found: PathBuf,
    pub image: NativeImage,
    /// What comes before the plan's own arguments.
    pub arguments: Vec<OsString>,
    pub environment: Environment,
}

/// What a script or a shim hands over to.
pub(super) struct Hop {
    pub program: String,
    pub arguments: Vec<OsString>,
    pub environment: Environment,
}

pub(super) fn resolve(mut environment: Environment, name: &str, cwd: &Path) -> Result<Resolved> {
    let found = find(&environment, name, cwd).ok_or_else(|| not_found(&environment, name, cwd))?;
    let (mut file, mut arguments) = (found.clone(), Vec::new());
    for _ in 0..DEEPEST {
        let Some(hop) = next_hop(&environment, &file)? else {
            return Ok(Resolved { found, image: NativeImage(file), arguments, environment });
        };
        environment = hop.environment;
        arguments.splice(..0, hop.arguments);
        file = find(&environment, &hop.program, cwd).ok_or_else(|| {
            Error::failed(format!("{} needs {}, which was not found.", file.display(), hop.program))
                .hint("Install it, or give the full command as the agent's override in Settings.")
        })?;
    }
    Err(Error::failed(format!("{} leads from script to script without end.", found.display())).hint(OVERRIDE))
}

fn not_found(environment: &Environment, name: &str, cwd: &Path) -> Error {
    if !is_path(environment.platform(), name) {
        return Error::failed(format!("{name} was not found on the PATH of your shell."))
            .hint("Install it, then Ask again in Diagnostics.");
    }
    let path = locate(environment, name, cwd);
    let why = if path.exists() { "is not an executable file" } else { "does not exist" };
    Error::failed(format!("{} {why}.", path.display()))
}

/// `None` for a native image.
fn next_hop(environment: &Environment, file: &Path) -> Result<Option<Hop>> {
    let platform = environment.platform();
    let mut head = Vec::with_capacity(HEAD as usize);
    match File::open(file).and_then(|file| file.take(HEAD).read_to_end(&mut head)) {
        // The Store's aliases, such as its pwsh.exe, can be run but not read.
        Err(_) if platform == Platform::Windows && has_extension(file, &["exe"]) => return Ok(None),
        read => read.context(|| format!("Could not read {}", file.display()))?,
    };
    if is_native(platform, file, &head) {
        return Ok(None);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    let hop = if platform == Platform::Windows && has_extension(file, &["cmd", "bat"]) {
        shim::read(environment, file, &text)
    } else {
        shebang(environment, file, &text).ok_or("it is neither a program for this system nor a script".into())
    };
    hop.map(Some)
        .context(|| format!("Could not run {}", file.display()))
        .map_err(|error| error.hint(OVERRIDE))
}

fn is_native(platform: Platform, file: &Path, head: &[u8]) -> bool {
    match platform {
        Platform::Linux => head.starts_with(b"\x7fELF"),
        // A 64-bit image, or a universal file with 32-bit or 64-bit offsets.
        Platform::MacOs => matches!(head, [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe | 0xbf, ..]),
        // Windows gives a file to cmd.exe by its name, whatever it holds.
        Platform::Windows => head.starts_with(b"MZ") && has_extension(file, &["exe", "com"]),
    }
}

fn shebang(environment: &Environment, script: &Path, text: &str) -> Option<Hop> {
    let line = text.strip_prefix("#!")?.lines().next()?.trim();
    let (interpreter, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let rest = rest.trim();
    let through_env = interpreter.ends_with("/env").then(|| env_command(rest)).flatten();
    let mut words = through_env.unwrap_or_else(|| {
        // Linux passes the rest of the line as one argument; macOS splits it.
        let splits = |c: char| environment.platform() != Platform::Linux && c.is_ascii_whitespace();
        [interpreter]
            .into_iter()
            .chain(rest.split(splits))
            .filter(|w| !w.is_empty())
            .map(Into::into)
            .collect()
    });
    let program = (!words.is_empty()).then(|| words.remove(0))?;
    let arguments = words.into_iter().map(OsString::from).chain([script.into()]).collect();
    Some(Hop { program, arguments, environment: environment.clone() })
}

/// The command in `env node` or `env -S node --flag`. Anything subtler is left to `env` itself.
fn env_command(rest: &str) -> Option<Vec<String>> {
    let words = shell_words::split(rest.strip_prefix("-S").unwrap_or(rest)).ok()?;
    let first = words.first()?;
    (!first.starts_with('-') && !first.contains('=') && !rest.contains(['$', '\\'])).then_some(words)
}

/// Relative entries of `PATH` are passed over: through them, a folder could supply its own `git`.
pub(super) fn find(environment: &Environment, name: &str, cwd: &Path) -> Option<PathBuf> {
    if is_path(environment.platform(), name) {
        return runnable(environment, locate(environment, name, cwd));
    }
    search_path(environment)
        .into_iter()
        .filter(|folder| folder.is_absolute() && !name.is_empty())
        .find_map(|folder| runnable(environment, folder.join(name)))
}

fn search_path(environment: &Environment) -> Vec<PathBuf> {
    let path = environment.get("PATH").unwrap_or_default();
    if environment.platform() == Platform::Windows {
        path.to_string_lossy().split(';').map(|entry| entry.trim_matches('"').into()).collect()
    } else {
        std::env::split_paths(path).collect()
    }
}

fn is_path(platform: Platform, name: &str) -> bool {
    name.contains('/') || platform == Platform::Windows && name.contains('\\')
}

/// A path as someone typed it, made absolute.
pub(super) fn locate(environment: &Environment, name: &str, cwd: &Path) -> PathBuf {
    let windows = environment.platform() == Platform::Windows;
    let name = if windows { name.replace('\\', "/") } else { name.to_owned() };
    let path = match name.strip_prefix("~/").zip(environment.home()) {
        Some((rest, home)) => home.join(rest),
        None => cwd.join(name),
    };
    std::path::absolute(&path).unwrap_or(path)
}

fn runnable(environment: &Environment, file: PathBuf) -> Option<PathBuf> {
    if environment.platform() != Platform::Windows {
        return is_executable(&file).then_some(file);
    }
    // npm puts a `claude` for sh beside `claude.cmd`, so a file with no extension never counts.
    let list = environment.get("PATHEXT").map_or(".COM;.EXE;.BAT;.CMD".into(), |list| list.to_string_lossy());
    let extensions = list.split(';').filter_map(|extension| extension.trim().strip_prefix('.'));
    let completed = extensions.map(|extension| file.with_added_extension(extension.to_ascii_lowercase()));
    let as_given = file.extension().map(|_| file.clone());
    as_given.into_iter().chain(completed).find(|file| file.symlink_metadata().is_ok() && !file.is_dir())
}

fn is_executable(file: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    file.is_file()
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|actual| extensions.iter().any(|one| actual.eq_ignore_ascii_case(one)))
}

use std::{
    ffi::OsString,
    fmt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::Duration,
};

use super::{
    Environment,
    capture::{Capture, Stop},
    resolve::{self, NativeImage},
};
use crate::{Context, Error, Platform, Result, agent::LaunchPlan};

/// The most that [`Prepared::output`] keeps of one stream.
const MOST_OUTPUT: usize = 512 << 20;

/// A native image by its absolute path, with all that it is started with. No shell is involved.
#[derive(Clone)]
pub struct Prepared {
    found: PathBuf,
    image: NativeImage,
    arguments: Vec<OsString>,
    environment: Environment,
    cwd: PathBuf,
}

impl Prepared {
    pub(super) fn new(environment: &Environment, plan: &LaunchPlan, cwd: &Path) -> Result<Self> {
        let (name, given) =
            plan.argv.split_first().ok_or_else(|| Error::usage("The command names no program."))?;
        let cwd =
            std::path::absolute(dunce::simplified(cwd)).ok().filter(|cwd| cwd.is_dir()).ok_or_else(|| {
                Error::failed(format!("Could not run {name}: the folder {} is not there.", cwd.display()))
            })?;
        let mut environment = environment.clone();
        if environment.platform() != Platform::Windows {
            environment = environment.with("PWD", &cwd);
        }
        environment = plan.remove.iter().fold(environment, |rest, name| rest.without(name));
        environment = plan.set.iter().fold(environment, |rest, (name, value)| rest.with(name, value));

        let resolve::Resolved { found, image, mut arguments, environment } =
            resolve::resolve(environment, name, &cwd)?;
        arguments.extend(given.iter().map(OsString::from));
        check_arguments(environment.platform(), image.path(), &arguments)
            .context(|| format!("Could not run {name}"))?;
        Ok(Self { found, image, arguments, environment, cwd })
    }

    pub fn program(&self) -> &Path {
        self.image.path()
    }

    /// The file that the plan's name led to: the program itself, or a script or shim in front of it.
    pub fn found(&self) -> &Path {
        &self.found
    }

    pub fn args(&self) -> &[OsString] {
        &self.arguments
    }

    /// The complete environment.
    pub fn variables(&self) -> &[(OsString, OsString)] {
        self.environment.variables()
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// A command that inherits no variable and opens no console window.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        command.args(&self.arguments).current_dir(&self.cwd);
        command.env_clear().envs(self.variables().iter().map(|(name, value)| (name, value)));
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
        );
        command
    }

    /// Runs a short helper with no input. One that passes `limit` is killed.
    pub fn output(&self, limit: Duration) -> Result<Output> {
        let name = self.found.display();
        let doing = || format!("Could not run {name}");
        let mut command = self.command();
        command.stdin(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut capture = Capture::spawn(&mut command, Command::spawn).context(doing)?;
        let too_much = |capture: &mut Capture| capture.stdout.len().max(capture.stderr.len()) > MOST_OUTPUT;
        let stop = capture.until(limit, too_much);
        if let Ok(Stop::Exited(status)) = stop {
            return Ok(Output { status, stdout: capture.stdout, stderr: capture.stderr });
        }
        capture.kill();
        Err(Error::failed(match stop.context(doing)? {
            Stop::Enough => format!("{name} printed more than {} MB.", MOST_OUTPUT >> 20),
            _ => format!("{name} did not finish within {limit:?}."),
        }))
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("program", &self.program()).finish_non_exhaustive()
    }
}

/// Says in words what the system would refuse with a bare error number.
fn check_arguments(platform: Platform, program: &Path, arguments: &[OsString]) -> Result<(), String> {
    if arguments.iter().any(|argument| argument.as_encoded_bytes().contains(&0)) {
        return Err("an argument holds a NUL character".into());
    }
    let all = arguments.iter().map(OsString::as_os_str).chain([program.as_os_str()]);
    let (size, most, what) = match platform {
        Platform::Linux => (all.map(|one| one.len()).max().unwrap_or(0), 131_071, "bytes in one argument"),
        Platform::MacOs => (all.map(|one| one.len() + 1).sum(), 1 << 20, "bytes of arguments"),
        Platform::Windows => {
            // Two quotes and a space around each, and a backslash before each quote inside.
            let quoted = |one: &str| one.encode_utf16().count() + one.matches('"').count() + 3;
            (all.map(|one| quoted(&one.to_string_lossy())).sum(), 32_766, "characters in a command line")
        }
    };
    if size > most {
        return Err(format!("{} allows {most} {what}, and this has {size}", platform.name()));
    }
    Ok(())
}

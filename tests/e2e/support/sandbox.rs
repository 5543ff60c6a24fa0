//! A cleared environment with a home, a data directory and a project folder of its own.

use std::{
    ffi::OsStr,
    fs,
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

pub struct Sandbox {
    _root: TempDir,
    pub root: PathBuf,
    /// `HOME`.
    pub home: PathBuf,
    /// `PERSEVERANCE_HOME`.
    pub data: PathBuf,
    /// The working directory. Its name has a space and an accent.
    pub project: PathBuf,
    /// All of `PATH`: the few system programs that tests need, and whatever a test adds. No agent
    /// or `gh` of the machine's own can be found from here.
    pub bin: PathBuf,
    /// Further variables, for every command from here on.
    pub variables: Vec<(String, String)>,
}

const SYSTEM_PROGRAMS: &[&str] = &[
    "sh", "bash", "git", "env", "cat", "sleep", "mkdir", "rm", "touch", "true", "false", "id", "stty", "head",
];

impl Sandbox {
    /// Cargo names it to tests only; the benchmarks find their own.
    pub const BINARY: &str = match option_env!("CARGO_BIN_EXE_perseverance") {
        Some(path) => path,
        None => "perseverance",
    };

    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = if cfg!(windows) { guard.path().to_owned() } else { guard.path().canonicalize().unwrap() };
        let [home, data, project, bin] = ["home", "data", "my projét", "bin"].map(|name| root.join(name));
        for folder in [&home, &project, &bin] {
            fs::create_dir(folder).unwrap();
        }
        let sandbox = Self { _root: guard, root, home, data, project, bin, variables: Vec::new() };
        #[cfg(unix)]
        {
            SYSTEM_PROGRAMS.iter().for_each(|name| sandbox.lend(name));
            // The system's profile resets PATH; this one runs after it.
            let profile = format!("PATH='{}'\nexport PATH\n", sandbox.bin.display());
            fs::write(sandbox.home.join(".profile"), profile).unwrap();
        }
        sandbox
    }

    /// Puts one of the machine's ordinary programs on the sandbox's `PATH`.
    #[cfg(unix)]
    pub fn lend(&self, name: &str) {
        let path = std::env::var_os("PATH").unwrap();
        let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
        let found = found.unwrap_or_else(|| panic!("{name} is not installed; tests/run installs it"));
        std::os::unix::fs::symlink(found, self.bin.join(name)).unwrap();
    }

    /// Writes a file of the project, and the folders above it.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.join(path)).unwrap_or_default()
    }

    /// Any program, in the project folder and the sandbox's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command.env("HOME", &self.home).env("PERSEVERANCE_HOME", &self.data).env("PATH", &self.bin);
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.env("SHELL", self.bin.join("bash")).env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("DBUS_SESSION_BUS_ADDRESS", self.bus_address());
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Nothing listens here unless a test starts a bus, so no notification reaches a real desktop.
    pub fn bus_address(&self) -> String {
        format!("unix:path={}", self.root.join("bus").display())
    }

    /// What a shell starts a program with so that permissions bind it, as they do not bind root.
    #[cfg(unix)]
    pub fn exec_unprivileged(&self) -> &'static str {
        let is_root = self.command("id").arg("-u").output().unwrap().stdout == b"0\n";
        is_root.then(|| self.lend("setpriv")).map_or("exec", |()| "exec setpriv --bounding-set=-dac_override")
    }

    /// The program, started by a shell after `setup`.
    pub fn perseverance_after(&self, setup: &str, arguments: &str) -> Command {
        let mut command = self.command("bash");
        command.args(["-ec", &format!("{setup} \"$0\" {arguments}"), Self::BINARY]);
        command
    }

    pub fn perseverance(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(Self::BINARY);
        command.args(arguments);
        command
    }

    /// Runs a subcommand with `--json`, and gives its exit code and its document.
    pub fn json(&self, arguments: &[&str]) -> (i32, serde_json::Value) {
        let output = self.perseverance(arguments).arg("--json").output().unwrap();
        let document =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"));
        (output.status.code().unwrap(), document)
    }

    /// Runs git in the project folder, and gives what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let output = self.command(self.bin.join("git")).args(identity).args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

/// The stand-in program. Linked under another name, it plays that part.
pub fn standin() -> PathBuf {
    let examples = std::path::absolute(Sandbox::BINARY).unwrap().with_file_name("examples");
    let path = examples.join(format!("standin{}", std::env::consts::EXE_SUFFIX));
    assert!(path.is_file(), "{} is not built; tests/run builds it", path.display());
    path
}

/// Waits for something to happen. The limit only stops a failing test from hanging.
#[track_caller]
pub fn wait_for(what: &str, mut happened: impl FnMut() -> bool) {
    let limit = Instant::now() + Duration::from_secs(90);
    while !happened() {
        assert!(Instant::now() < limit, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

//! Resolution for each system, on files laid out as its installers lay them out.

use std::{
    fs,
    path::{Path, PathBuf},
};

use proptest::{collection::vec, prelude::*};
use tempfile::TempDir;

use super::{Environment, Prepared, shim};
use crate::{
    Platform, Result,
    agent::LaunchPlan,
    model::testing::{damaged, seeded},
};

const PROMPT: &str = "a & b | c ^ %PATH% \"d\"\n$(e) \\";

struct Machine {
    root: TempDir,
    environment: Environment,
}

impl Machine {
    /// With `bin` and `node` on its `PATH`. The name of its root would trip `cmd.exe`.
    fn new(platform: Platform) -> Self {
        let root = tempfile::Builder::new().prefix("R&D 100% é").tempdir().unwrap();
        let [bin, node] = ["bin", "node"].map(|name| root.path().join(name).display().to_string());
        let path = match platform {
            Platform::Windows => ("Path", format!("{bin};;\"{node}\"")),
            _ => ("PATH", format!(".::{bin}:{node}")),
        };
        Self { environment: Environment::new(platform, [path]), root }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn install(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    fn prepare(&self, name: &str) -> Result<Prepared> {
        self.environment.prepare(&LaunchPlan::new([name, PROMPT]), self.root.path())
    }

    /// What runs before the prompt, with paths from the root.
    #[track_caller]
    fn command(&self, name: &str) -> String {
        let prepared = self.prepare(name).unwrap();
        let (prompt, leading) = prepared.args().split_last().unwrap();
        assert_eq!(prompt, PROMPT);
        let words = [prepared.program()].into_iter().chain(leading.iter().map(Path::new));
        let words =
            words.map(|word| word.strip_prefix(self.root.path()).unwrap_or(word).display().to_string());
        words.collect::<Vec<_>>().join("|").replace('\\', "/")
    }

    #[track_caller]
    fn refuses(&self, name: &str, cause: &str) {
        let error = self.prepare(name).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

macro_rules! shims {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../fixtures/shims/", $name, ".cmd")))),*] };
}

const SHIMS: [(&str, &str); 8] = shims![
    "npm-9-script",
    "npm-script",
    "npm-flags",
    "npm-native",
    "pnpm-script",
    "pnpm-native",
    "yarn-script",
    "yarn-global"
];

fn windows_with_shims() -> Machine {
    let machine = Machine::new(Platform::Windows);
    for (name, text) in SHIMS {
        machine.install(&format!("bin/{name}.cmd"), text);
        machine.install(&format!("bin/{name}"), "#!/bin/sh\n");
    }
    machine.install("bin/node_modules/.bin/agent.cmd", SHIMS[1].1);
    machine.install("bin/node_modules/agent/agent.exe", "MZ");
    machine.install("node/node.exe", "MZ");
    machine
}

fn variable(prepared: &Prepared, name: &str) -> Option<String> {
    let found = prepared.variables().iter().find(|(other, _)| other == name);
    found.map(|(_, value)| value.display().to_string())
}

#[test]
fn every_generators_shim_leads_to_its_target() {
    let machine = windows_with_shims();
    let script = "node/node.exe|bin/node_modules/agent/cli.js";
    let native = "bin/node_modules/agent/agent.exe";
    assert_eq!(
        SHIMS.map(|(name, _)| machine.command(name)),
        [
            script,
            script,
            "node/node.exe|--no-warnings|bin/node_modules/agent/flags.js",
            native,
            script,
            native,
            script,
            "node/node.exe|bin/node_modules/.bin/node_modules/agent/cli.js"
        ]
    );
}

#[test]
fn a_shim_prefers_the_node_beside_it_and_sets_its_variables() {
    let mut machine = windows_with_shims();
    machine.install("bin/node.exe", "MZ");
    machine.environment = machine.environment.clone().with("node_path", "D:\\mine");
    for name in ["npm-script", "pnpm-script", "yarn-script"] {
        assert_eq!(machine.command(name), "bin/node.exe|bin/node_modules/agent/cli.js");
    }
    let pnpm = machine.prepare("pnpm-script").unwrap();
    assert_eq!(variable(&pnpm, "NODE_PATH").unwrap(), "C:\\pnpm\\node_modules;D:\\mine");
    let npm = machine.prepare("npm-flags").unwrap();
    assert_eq!([variable(&npm, "MODE"), variable(&npm, "dp0")], [Some("quiet".into()), None]);
}

#[test]
fn a_shim_reads_the_same_however_it_was_saved() {
    let machine = windows_with_shims();
    let text = SHIMS[1].1;
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [text.replace("\r\n", "\n"), format!("\u{feff}{text}"), text.replace("\r\n", " \t\r\n  ")];
    for saved in forms.map(String::into_bytes).into_iter().chain([utf16, text.to_lowercase().into()]) {
        machine.install("bin/saved.cmd", saved);
        assert_eq!(machine.command("saved"), machine.command("npm-script"));
    }
}

#[test]
fn npm_itself_runs_as_the_copy_that_came_with_node() {
    let machine = windows_with_shims();
    let text = "SET \"CLI=%~dp0\\npm-cli.js\"\n\
                FOR /F \"delims=\" %%F IN ('CALL \"%NODE_EXE%\" \"%NPM_PREFIX_JS%\"') DO (\n\
                SET \"CLI=%%F\\npm-cli.js\"\n)\nnode \"%CLI%\" %*";
    machine.install("node/npm.cmd", text);
    assert!(machine.command("npm").ends_with("/npm-cli.js"));
}

#[test]
fn any_other_batch_file_is_refused_by_name() {
    let machine = windows_with_shims();
    for text in
        ["del x\nnode x %*", "node x %* | more", "node x & calc %*", "set a=1 & calc\nnode %*", "node %1 %*"]
    {
        machine.install("bin/odd.bat", text);
        machine
            .refuses("odd", "odd.bat: it is not a shim of npm, pnpm or yarn (line 1). Give the full command");
    }
    // Windows would hand this to cmd.exe, whatever its first bytes.
    machine.install("bin/disguised.cmd", "MZ");
    machine.refuses("disguised", "not a shim");
    machine.install("bin/circle.cmd", "circle %*");
    machine.refuses("circle", "without end");
    fs::remove_file(machine.path("node/node.exe")).unwrap();
    machine.refuses("npm-script", "npm-script.cmd needs node, which was not found");
}

#[test]
fn windows_follows_pathext_and_falls_back_on_its_own_powershell() {
    let mut machine = windows_with_shims();
    machine.install("bin/npm-script.exe", "MZ");
    assert_eq!(machine.command("npm-script"), "bin/npm-script.exe");
    assert_eq!(machine.command("bin\\npm-native.cmd"), "bin/node_modules/agent/agent.exe");
    machine.environment = machine.environment.clone().with("PathExt", ".CMD;.EXE").with("SYSTEMROOT", "W");
    assert!(machine.command("npm-script").starts_with("node/node.exe"));

    let shell = |machine: &Machine| PathBuf::from(&machine.environment.login_shell().argv[0]);
    assert_eq!(shell(&machine), Path::new("W/System32/WindowsPowerShell/v1.0/powershell.exe"));
    let pwsh = machine.install("bin/pwsh.exe", "MZ");
    assert_eq!(shell(&machine), pwsh);
}

#[test]
fn a_command_line_that_the_system_would_refuse_is_refused_in_words() {
    let machine = windows_with_shims();
    let with = |text: String| {
        machine.environment.prepare(&LaunchPlan::new(["node".into(), text]), machine.root.path())
    };
    assert!(with("é".repeat(30_000)).is_ok());
    assert!(with("\"".repeat(17_000)).unwrap_err().message.contains("Windows allows 32766 characters"));
    assert!(with("a\0b".into()).unwrap_err().message.contains("NUL"));
}

#[cfg(unix)]
#[test]
fn a_script_leads_to_its_interpreter_on_the_harvested_path() {
    for (platform, image) in [(Platform::Linux, *b"\x7fELF"), (Platform::MacOs, [0xcf, 0xfa, 0xed, 0xfe])] {
        let machine = Machine::new(platform);
        machine.install("node/node", image);
        for (line, expected) in [
            ("#!/usr/bin/env node\n", "node/node|bin/agent"),
            ("\u{feff}#! /usr/bin/env\tnode \r\nrest", "node/node|bin/agent"),
            ("#!/usr/bin/env -S node --a 'b c'\n", "node/node|--a|b c|bin/agent"),
            ("#!node/node -e\n", "node/node|-e|bin/agent"),
        ] {
            machine.install("bin/agent", line);
            assert_eq!(machine.command("agent"), expected, "{line:?}");
        }
        machine.install("bin/agent", "#!/usr/bin/env bun\n");
        machine.refuses("agent", "bin/agent needs bun, which was not found");
        for other in ["MZ", "echo no first line", "", "#!\n"] {
            machine.install("bin/agent", other);
            machine.refuses("agent", "bin/agent: it is neither a program for this system nor a script");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_folder_cannot_supply_a_program_through_a_relative_path_entry() {
    let mut machine = Machine::new(Platform::Linux);
    machine.install("git", b"\x7fELF");
    machine.refuses("git", "git was not found on the PATH");
    assert_eq!(machine.command("./git"), "git");
    machine.environment = machine.environment.clone().with("HOME", machine.root.path());
    assert_eq!(machine.command("~/git"), "git");
    fs::write(machine.path("plain"), b"\x7fELF").unwrap();
    machine.refuses("./plain", "plain is not an executable file");
}

#[cfg(unix)]
#[test]
fn a_helper_is_read_in_full_and_never_waited_on_past_its_limit() {
    use std::time::Duration;

    let run = |script: &str, limit| {
        let prepared =
            Environment::inherited().prepare(&LaunchPlan::new(["sh", "-c", script]), Path::new("/"));
        prepared.unwrap().output(limit)
    };
    // The `sleep` keeps both pipes open after the helper has gone.
    let script = "head -c 300000 /dev/zero >&2; head -c 400000 /dev/zero; sleep 70 & echo $!; exit 3";
    let output = run(script, Duration::from_secs(60)).unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(3), 300_000));
    run(&format!("kill {}", str::from_utf8(&output.stdout[400_000..]).unwrap()), Duration::MAX).unwrap();

    for script in ["sleep 70", "exec >&- 2>&-; sleep 70"] {
        let error = run(script, Duration::from_millis(50)).unwrap_err();
        assert!(error.message.ends_with("did not finish within 50ms."), "{error}");
    }
}

#[test]
fn secrets_are_masked_and_ordinary_values_are_not() {
    let place = std::env::temp_dir().display().to_string();
    let environment = Environment::new(
        Platform::Linux,
        [
            ("ANTHROPIC_API_KEY", "first-secret"),
            ("npm_config_authToken", "first-secret-longer"),
            ("HTTPS_PROXY", "http://me:p@ssword@proxy:80/"),
            ("DEPLOY_KEY", "line-one\nline-two"),
            ("SSH_AUTH_SOCK", &place),
            ("GIT_AUTHOR_NAME", "Somebody"),
            ("USE_TOKEN", "true"),
        ],
    );
    let token = format!("gho_{}", "a".repeat(36));
    let secret = format!("first-secret first-secret-longer p@ssword line-one\r\nline-two ({token})");
    assert_eq!(environment.mask(&secret), "[hidden] [hidden] [hidden] [hidden]\r\n[hidden] ([hidden])");
    let ordinary =
        format!("{place} Somebody true task-With-a-long-enough-name sk-learn-or-a-model-of-our-own");
    assert_eq!(environment.mask(&ordinary), ordinary);
    assert_eq!(format!("{environment:?}"), "Environment(7 variables)");
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_damaged_shim_is_read_or_refused_in_bounded_space(
        which in 0..SHIMS.len(),
        edits in vec((any::<prop::sample::Index>(), 0..12usize, "[%\"()&^~=\\\\\n aé]{0,3}|%dp0%|SET a=%a%%a%x\n"), 0..6),
    ) {
        let mut text: Vec<char> = SHIMS[which].1.chars().collect();
        for (at, length, insert) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + length), insert.chars());
        }
        let environment = Environment::new(Platform::Windows, [("a", "a".repeat(9000))]);
        match shim::read(&environment, Path::new("/npm/agent.cmd"), &String::from_iter(text)) {
            Ok(hop) => prop_assert!(hop.environment.variables().iter().all(|(_, value)| value.len() < 40_000)),
            Err(cause) => prop_assert!(cause.starts_with("it is")),
        }
    }

    #[test]
    fn no_bytes_in_a_shim_panic(bytes in damaged(SHIMS.map(|(_, text)| text.into()).into())) {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let read = shim::read(&Environment::new(Platform::Windows, [("a", "b")]), Path::new("/npm/agent.cmd"), &text);
        prop_assert!(read.err().is_none_or(|cause| cause.starts_with("it is")));
    }

    #[test]
    fn a_secret_never_survives_masking(secret in "[!-Z]{6,20}", before: String, after: String) {
        let environment = Environment::new(Platform::Linux, [("GH_TOKEN", &secret)]);
        prop_assume!(!Path::new(&secret).exists());
        let masked = environment.mask(&[before, secret.clone(), after, secret.clone()].concat());
        prop_assert!(!masked.contains(&secret));
    }
}

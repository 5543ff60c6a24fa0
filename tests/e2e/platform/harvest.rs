//! Real shells with awkward profiles. `tests/shells` installs pwsh and mise, and runs their tests too.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    sync::{Arc, mpsc},
    time::Duration,
};

use perseverance_core::{
    Wake,
    env::{Harvest, Harvests, Outcome},
    own,
};

use super::{environment, install, is_held};
use crate::support::{Sandbox, standin, wait_for};

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];

/// Someone whose agent is on the `PATH` of their interactive shell, and on no other.
struct Operator {
    sandbox: Sandbox,
    shell: &'static str,
    agent: PathBuf,
}

impl Operator {
    fn new(shell: &'static str) -> Self {
        own::use_binary(Sandbox::BINARY);
        let sandbox = Sandbox::new();
        ["zsh", "fish", "uname"].iter().for_each(|name| sandbox.lend(name));
        let agent = install(&sandbox.home.join("my tööls/claude"), "#!/bin/sh\n");
        Self { sandbox, shell, agent }
    }

    /// Writes a shell's interactive profile: the line that adds the agent, then `rest`.
    fn profile(&self, shell: &str, rest: &str) -> &Self {
        let Sandbox { home, bin, .. } = &self.sandbox;
        let path = format!("{}:{}", self.agent.parent().unwrap().display(), bin.display());
        let (file, first) = match shell {
            "bash" => (".bashrc", format!("export PATH='{path}'")),
            "zsh" => (".zshrc", format!("export PATH='{path}'")),
            "fish" => {
                (".config/fish/config.fish", format!("status is-interactive; and set -gx PATH '{path}'"))
            }
            _ => (".config/powershell/profile.ps1", format!("$env:PATH = '{path}'")),
        };
        install(&home.join(file), format!("{first}\n{rest}\n"));
        install(&home.join(".bash_profile"), "case $- in *i*) . ~/.bashrc ;; esac\n");
        self
    }

    fn harvests(&self, limit: Duration, wake: Wake) -> Harvests {
        let inherited = environment(&self.sandbox)
            .with("SHELL", self.sandbox.bin.join(self.shell))
            .with("STANDIN", standin())
            .with("AWKWARD", OsStr::from_bytes(b"two\nlines = \xff"));
        Harvests::starting_from(inherited, Some(limit), wake)
    }

    fn harvest(&self) -> Arc<Harvest> {
        self.harvests(Duration::from_secs(90), Wake::nobody()).get(Some(&self.sandbox.project))
    }

    #[track_caller]
    fn finds_the_agent(&self) -> Arc<Harvest> {
        let harvest = self.harvest();
        assert_eq!(harvest.outcome, Outcome::Answered, "{harvest:?}");
        assert_eq!(harvest.environment.find("claude", &self.sandbox.project).as_ref(), Some(&self.agent));
        harvest
    }

    fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.sandbox.command(self.sandbox.bin.join(program)).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

fn prints_reads_and_leaves_a_daemon(operator: &Operator, read: &str) -> Arc<Harvest> {
    // It holds both pipes until the sandbox is removed.
    let daemon = "sh -c 'echo $$ >$HOME/daemon; while [ -e $HOME/daemon ]; do sleep 0.1; done'";
    let daemon = match operator.shell {
        "pwsh" => {
            install(&operator.sandbox.bin.join("daemon"), format!("#!/bin/sh\n{daemon}\n"));
            "Start-Process daemon".to_owned()
        }
        _ => format!("{daemon} &"),
    };
    let noise = "sh -c 'head -c 300000 /dev/urandom; echo grumble >&2'";
    let harvest =
        operator.profile(operator.shell, &format!("{noise}\n{read}\n{daemon}\ncd /")).finds_the_agent();
    assert!(harvest.stderr.contains("grumble"), "{harvest:?}");
    let names = harvest.environment.variables().iter().map(|(name, _)| name.to_str().unwrap());
    assert_eq!(
        names.filter(|name| name.starts_with("PERSEVERANCE")).collect::<Vec<_>>(),
        ["PERSEVERANCE_HOME"]
    );

    let pid = || fs::read_to_string(operator.sandbox.home.join("daemon")).unwrap_or_default();
    wait_for("the daemon to start", || pid().ends_with('\n'));
    operator.run("sh", &["-c", &format!("kill {}", pid())]);
    harvest
}

#[test]
fn each_shell_yields_the_agent_through_a_profile_that_prints_reads_and_leaves_a_daemon() {
    for shell in SHELLS {
        let harvest = prints_reads_and_leaves_a_daemon(&Operator::new(shell), "read answer");
        assert_eq!(harvest.environment.get("AWKWARD").unwrap().as_bytes(), b"two\nlines = \xff", "{shell}");
    }
}

#[test]
#[ignore = "needs pwsh: run tests/shells"]
fn pwsh_yields_the_agent_through_a_profile_that_prints_reads_and_leaves_a_daemon() {
    let operator = Operator::new("pwsh");
    operator.sandbox.lend("pwsh");
    let harvest = prints_reads_and_leaves_a_daemon(&operator, "Read-Host 'Update?'; [Console]::ReadLine()");
    assert!(harvest.stderr.contains("NonInteractive") && !harvest.stderr.contains("<S "), "{harvest:?}");
}

#[test]
fn a_profile_that_hangs_costs_the_deadline_and_is_ended() {
    let operator = Operator::new("bash");
    operator.profile("bash", "\"$STANDIN\" holder ~/hung");
    let (sender, woken) = mpsc::channel();
    let harvests = operator.harvests(Duration::from_secs(4), Wake::new(move || sender.send(()).unwrap()));
    assert!(harvests.peek(None).is_none());
    woken.recv().unwrap();

    let harvest = harvests.peek(None).unwrap();
    let Outcome::Failed(error) = &harvest.outcome else { panic!("{harvest:?}") };
    assert!(error.message.ends_with("bash did not answer within 4s."), "{error}");
    assert_eq!(harvest.environment.get("PATH").unwrap(), operator.sandbox.bin);
    let hung = operator.sandbox.home.join("hung");
    wait_for("what hung to be ended", || hung.exists() && !is_held(&hung));
}

#[cfg(target_os = "linux")]
#[test]
fn the_window_shows_a_map_and_takes_keys_while_the_profile_hangs() {
    let operator = Operator::new("bash");
    operator.profile("bash", "\"$STANDIN\" holder ~/hung");
    operator.sandbox.write(".scratch/sync/map.md", "# Offline sync\n\n## Destination\n\nA spec.\n");
    let desktop = crate::support::desktop::Desktop::start();
    let mut command = operator.sandbox.perseverance(&["."]);
    // The deadline goes by the shell's name, and this one gives a slow machine the longest.
    let shell = install(&operator.sandbox.bin.join("pwsh"), "#!/bin/sh\nexec bash -l -i -c true\n");
    command.env("SHELL", shell).env("STANDIN", standin());
    let mut window = desktop.launch(command);
    window.wait_for_title("Offline sync");
    let hung = operator.sandbox.home.join("hung");
    wait_for("the profile to hang", || is_held(&hung));
    window.press("ctrl+shift+q");
    assert!(window.wait_for_exit().success());

    let logs = fs::read_dir(operator.sandbox.data.join("logs")).unwrap();
    let log: String = logs.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(log.contains("The window is open") && !log.contains("did not answer"), "{log}");
    wait_for("what hung to be ended", || !is_held(&hung));
}

#[test]
fn a_profile_that_exits_leaves_the_inherited_environment_and_tells_no_secret() {
    let operator = Operator::new("bash");
    let harvest = operator.profile("bash", "set -x; export NEW_TOKEN=hunter2hunter2; exit 7").harvest();
    let Outcome::Failed(error) = &harvest.outcome else { panic!("{harvest:?}") };
    assert!(error.message.ends_with("bash ended before it answered (exit status: 7)."), "{error}");
    assert_eq!(harvest.environment.find("claude", &operator.sandbox.project), None);
    assert!(harvest.stderr.contains("NEW_TOKEN=[hidden]") && !harvest.stderr.contains("hunter2"));
}

#[test]
fn a_profile_that_execs_another_shell_yields_that_shells_environment() {
    for (first, second) in [("bash", "zsh"), ("zsh", "fish"), ("fish", "bash")] {
        let operator = Operator::new(first);
        let bin = operator.sandbox.bin.display();
        operator.profile(first, &format!("read answer\nexport PATH='{bin}'\nexec {second}"));
        operator.profile(second, "").finds_the_agent();
    }
}

#[test]
fn a_folder_is_asked_once_by_any_name_until_ask_again() {
    let operator = Operator::new("bash");
    let Sandbox { project, root, .. } = &operator.sandbox;
    std::os::unix::fs::symlink(project, root.join("link")).unwrap();
    operator.profile("bash", "export WHERE=$PWD");
    let harvests = operator.harvests(Duration::from_secs(90), Wake::nobody());
    let first = harvests.get(Some(&root.join("link")));
    assert_eq!(first.environment.get("WHERE").unwrap(), project);
    assert_eq!(harvests.get(None).environment.get("WHERE").unwrap(), operator.sandbox.home);

    operator.profile("bash", "export WHERE=changed");
    assert!(Arc::ptr_eq(&first, &harvests.get(Some(project))));
    harvests.ask_again();
    assert_eq!(harvests.get(Some(project)).environment.get("WHERE").unwrap(), "changed");
}

/// The folder's own variable arrives through `hook`, once the operator has trusted the folder.
fn pins_per_folder(shell: &'static str, hook: &str, (file, text): (&str, &str), trust: [&str; 2]) {
    let operator = Operator::new(shell);
    operator.sandbox.lend(trust[0]);
    if shell == "pwsh" {
        operator.sandbox.lend(shell);
    }
    let evaluated = match shell {
        "fish" => format!("{hook} fish | source"),
        "pwsh" => format!("{hook} pwsh | Out-String | Invoke-Expression"),
        _ => format!("eval \"$({hook} {shell})\""),
    };
    operator.sandbox.write(file, text);
    operator.profile(shell, &format!("cd /\n{evaluated}"));
    assert_eq!(operator.finds_the_agent().environment.get("PINNED"), None, "{shell}");
    operator.run(trust[0], &trust[1..]);
    assert_eq!(operator.finds_the_agent().environment.get("PINNED"), Some("here".as_ref()), "{shell}");
}

const ENVRC: (&str, &str) = (".envrc", "export PINNED=here\n");

#[test]
fn direnv_applies_in_a_folder_that_was_allowed_and_in_no_other() {
    for shell in SHELLS {
        pins_per_folder(shell, "direnv hook", ENVRC, ["direnv", "allow"]);
    }
}

#[test]
#[ignore = "needs mise and pwsh: run tests/shells"]
fn mise_applies_in_each_shell_and_direnv_in_pwsh() {
    for shell in SHELLS.into_iter().chain(["pwsh"]) {
        pins_per_folder(shell, "mise activate", ("mise.toml", "[env]\nPINNED = 'here'\n"), ["mise", "trust"]);
    }
    pins_per_folder("pwsh", "direnv hook", ENVRC, ["direnv", "allow"]);
}

//! Nothing outlives its owner.

use std::{
    path::PathBuf,
    process::{Child, Stdio},
};

use super::is_held;
use crate::support::{Sandbox, standin, wait_for};

/// Each way to slip away, as a line of `sh`. `$0 holder NAME` stays until it is ended.
#[cfg(unix)]
const ESCAPES: &[(&str, &str)] = &[
    ("deaf", "(trap '' HUP TERM; exec \"$0\" holder deaf) &"),
    ("orphan", "(env -i \"$0\" holder orphan &)"),
    ("own-session", "perl -MPOSIX -e 'setsid; exec @ARGV' env -i \"$0\" holder own-session &"),
    ("daemon", "(perl -MPOSIX -e 'setsid; exec @ARGV' \"$0\" holder daemon &)"),
    #[cfg(target_os = "linux")]
    ("bare-daemon", "(perl -MPOSIX -e 'setsid; exec @ARGV' env -i \"$0\" holder bare-daemon &)"),
];
#[cfg(windows)]
const ESCAPES: &[(&str, &str)] = &[];

struct Owned {
    _sandbox: Sandbox,
    owner: Child,
    files: Vec<PathBuf>,
}

impl Owned {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(standin());
        command.args(["owner", Sandbox::BINARY]).stdin(Stdio::piped());
        #[cfg(unix)]
        {
            sandbox.lend("perl");
            let escapes: Vec<_> = ESCAPES.iter().map(|(_, line)| *line).collect();
            command.args(["sh", "-c", &format!("{}\nexec \"$0\" \"$@\"", escapes.join("\n"))]);
        }
        let owner = command.arg(standin()).args(["holder", "child", "grandchild"]).spawn().unwrap();
        let names = ESCAPES.iter().map(|(name, _)| *name).chain(["child", "grandchild"]);
        let files: Vec<_> = names.map(|name| sandbox.project.join(name)).collect();
        wait_for("every descendant to start", || files.iter().all(|file| is_held(file)));
        Self { _sandbox: sandbox, owner, files }
    }

    fn survivors(&self) -> Vec<&PathBuf> {
        self.files.iter().filter(|file| is_held(file)).collect()
    }
}

#[test]
fn ending_a_tree_ends_every_descendant_and_nothing_else() {
    let [mut ended, mut other] = [Owned::start(), Owned::start()];
    drop(ended.owner.stdin.take());
    assert!(ended.owner.wait().unwrap().success());
    assert_eq!(ended.survivors(), [] as [&PathBuf; 0]);
    assert_eq!(other.survivors().len(), other.files.len());
    assert!(other.owner.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn what_a_finished_program_left_behind_is_ended_with_its_tree() {
    use perseverance_core::{agent::LaunchPlan, terminal::tree::Piped};

    // Once its parent has gone, nothing ties `own-session` to the tree on macOS.
    for (name, line) in ESCAPES.iter().filter(|(name, _)| !["own-session", "deaf"].contains(name)) {
        let sandbox = Sandbox::new();
        sandbox.lend("perl");
        let plan = LaunchPlan::new(["sh", "-c", line, standin().to_str().unwrap()]);
        let prepared = super::environment(&sandbox).prepare(&plan, &sandbox.project).unwrap();
        let Piped { mut child, tree } = Piped::spawn(&prepared).unwrap();
        child.wait().unwrap();
        let file = sandbox.project.join(name);
        wait_for(name, || is_held(&file));
        tree.end();
        assert!(!is_held(&file), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_guardian_that_was_killed_is_replaced_at_the_next_start() {
    let mut owned = Owned::start();
    let owner = owned.owner.id().to_string();
    let guardian = || {
        let found = std::process::Command::new("pgrep").args(["-P", &owner, "-f", "internal-guard"]).output();
        String::from_utf8(found.unwrap().stdout).unwrap().trim().to_owned()
    };
    let first = guardian();
    assert!(std::process::Command::new("kill").args(["-KILL", &first]).status().unwrap().success());
    wait_for("the guardian to die", || !crate::support::desktop::is_running(first.parse().unwrap()));
    std::io::Write::write_all(owned.owner.stdin.as_mut().unwrap(), b"another tree\n").unwrap();
    wait_for("a new guardian to be told", || owned.files[0].with_file_name("another tree").exists());
    owned.owner.kill().unwrap();
    owned.owner.wait().unwrap();
    wait_for("the first tree to end", || owned.survivors().is_empty());
}

#[test]
fn killing_the_owner_ends_every_descendant() {
    let mut owned = Owned::start();
    owned.owner.kill().unwrap();
    owned.owner.wait().unwrap();
    wait_for("the tree to end", || owned.survivors().is_empty());
}

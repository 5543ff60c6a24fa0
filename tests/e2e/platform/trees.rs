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

#[test]
fn killing_the_owner_ends_every_descendant() {
    let mut owned = Owned::start();
    owned.owner.kill().unwrap();
    owned.owner.wait().unwrap();
    wait_for("the tree to end", || owned.survivors().is_empty());
}

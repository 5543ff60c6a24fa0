//! What the harvest and a process tree add to starting the same program bare.

use std::{path::Path, process::Stdio};

use perseverance_core::{
    Wake,
    agent::LaunchPlan,
    env::{Environment, Harvests, Outcome},
    own,
    terminal::tree::Piped,
};

use crate::measure::{binary, report_ratio, side_by_side, timed};

pub fn run() {
    own::use_binary(binary());
    let home = tempfile::tempdir().unwrap();
    let environment = Environment::inherited().with("HOME", home.path());
    harvest(&environment, home.path());
    for bystanders in [0, 500] {
        tree(&environment, home.path(), bystanders);
    }
}

/// A whole harvest, against the same login shell running `exec true`.
fn harvest(environment: &Environment, folder: &Path) {
    for shell in ["bash", "zsh"] {
        let inherited = environment.clone().with("SHELL", shell);
        let bare = LaunchPlan::new([shell, "-l", "-i", "-c", "exec true"]);
        let bare = inherited.prepare(&bare, folder).unwrap();
        let ours = || {
            let harvests = Harvests::starting_from(inherited.clone(), None, Wake::nobody());
            assert_eq!(harvests.get(Some(folder)).outcome, Outcome::Answered);
        };
        // Piped, since an interactive shell would take over the terminal that this runs in.
        let theirs = || {
            let Piped { child, tree } = Piped::spawn(&bare).unwrap();
            let took = timed(|| drop(child.wait_with_output()));
            tree.end();
            took
        };
        report_ratio(
            &format!("Harvest from {shell}"),
            "the shell alone",
            side_by_side(31, || timed(ours), theirs),
        );
    }
}

/// Starting `true` in a tree, waiting for it and ending the tree, against starting it and waiting.
fn tree(environment: &Environment, folder: &Path, bystanders: usize) {
    let prepare = |name| environment.prepare(&LaunchPlan::new([name]), folder).unwrap();
    let (program, cat) = (prepare("true"), prepare("cat"));
    let others: Vec<_> =
        (0..bystanders).map(|_| cat.command().stdin(Stdio::piped()).spawn().unwrap()).collect();
    let ours = || {
        let Piped { mut child, tree } = Piped::spawn(&program).unwrap();
        child.wait().unwrap();
        tree.end();
    };
    let theirs = || assert!(program.command().status().unwrap().success());
    let medians = side_by_side(101, || timed(ours), || timed(theirs));
    report_ratio(&format!("An owned step, among {bystanders} more processes"), "a bare spawn", medians);
    for mut other in others {
        other.wait().unwrap();
    }
}

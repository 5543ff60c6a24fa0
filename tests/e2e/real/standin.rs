//! The ground that the other real tests stand on: each CLI takes the stand-in for a model.

use crate::support::{
    Sandbox,
    real::{self, Reply, Usage},
};

fn completes_a_turn_with_a_shell_call(agent: &str, arguments: &[&str]) {
    let mut sandbox = Sandbox::new();
    let model = real::agents(&mut sandbox, |request| match request.results.as_slice() {
        [] => Reply::shell("cat note.txt"),
        [.., last] => Reply::text(format!("The tool said: {last}")).costing(200, 5),
    });
    sandbox.write("note.txt", "forty-two");
    let mut command = sandbox.command(sandbox.bin.join(agent));
    command.args(arguments);
    let output = real::prompt(command, "Read the note.");

    assert!(output.status.success(), "{output:?}");
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("The tool said") && said.contains("forty-two"), "{output:?}");
    let prompts: Vec<_> = model.requests().iter().map(|request| request.prompt().trim().to_owned()).collect();
    assert_eq!(prompts, ["Read the note."; 2]);
    assert_eq!(model.usage(), Usage { input: 300, output: 15 });
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude() {
    completes_a_turn_with_a_shell_call("claude", &["-p"]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex() {
    completes_a_turn_with_a_shell_call("codex", &["exec", "--skip-git-repo-check", "-s", "read-only"]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi() {
    completes_a_turn_with_a_shell_call("pi", &["-p"]);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode() {
    completes_a_turn_with_a_shell_call("opencode", &["run"]);
}

//! What the window does not wait for, and does not do again and again.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{
    Sandbox,
    bus::Bus,
    desktop::Desktop,
    scripted::{ScriptedClaude, write_map},
    wait_for,
};

/// Without `-f`, strace follows the first thread alone, which is the one that draws.
#[test]
fn once_the_window_is_open_its_thread_touches_no_file_of_ours_no_network_and_no_child() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let (bus, _claude) = (Bus::start(&sandbox), ScriptedClaude::install(&sandbox));
    write_map(&sandbox, &[("One", "grilling")]);
    sandbox.lend("strace");
    let traced = "exec strace -D -y -o ~/calls -e trace=%file,%desc,connect,wait4,waitid,vfork";
    let window = desktop.launch(sandbox.perseverance_after(traced, "."));
    window.wait_for_title("0 of 1");
    let calls = || String::from_utf8_lossy(&fs::read(sandbox.home.join("calls")).unwrap()).into_owned();
    let opening = calls();
    assert!(opening.contains("store.sqlite"), "the trace shows nothing");

    window.press("Return");
    window.wait_for_title("1 needs you");
    window.write("Done\n");
    window.wait_for_title("1 of 1");
    window.press("ctrl+shift+comma ctrl+shift+l ctrl+shift+g ctrl+shift+r ctrl+shift+plus");
    window.choose("diagnostics");
    bus.wait_for("1.0 (scripted)");
    window.choose(sandbox.home.to_str().unwrap());
    window.wait_for_title("home");
    window.press("ctrl+shift+t ctrl+shift+w");
    window.press("Return ctrl+shift+o");

    // The toolkit reads a few dotfiles in the home folder.
    let [data, project, programs] =
        ["data", "my proj", "bin"].map(|name| format!("{}/{name}", sandbox.root.display()));
    let forbidden = [&data, &project, &programs, "connect(", "wait4(", "waitid(", "vfork(", "sync("];
    let calls = calls().replace(&format!("AT_FDCWD<{project}"), "");
    let is_a_wait = |call: &&str| forbidden.iter().any(|word| call.contains(word));
    assert_eq!(calls.lines().skip(opening.lines().count()).filter(is_a_wait).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn typing_an_agents_command_finds_it_and_does_not_ask_git_for_a_name_again() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let bus = Bus::start(&sandbox);
    write_map(&sandbox, &[("One", "task")]);
    sandbox.git(&["init", "-q"]);
    let git = sandbox.bin.join("git");
    let script =
        format!("#!/bin/sh\necho \"$*\" >>~/asked\nexec '{}' \"$@\"\n", git.read_link().unwrap().display());
    fs::remove_file(&git).unwrap();
    fs::write(&git, script).unwrap();
    fs::set_permissions(git, fs::Permissions::from_mode(0o755)).unwrap();
    let asked =
        || fs::read_to_string(sandbox.home.join("asked")).unwrap_or_default().matches("user.name").count();

    let window = desktop.open(&sandbox, &["."]);
    bus.wait_for("No agent was found");
    wait_for("the name to be asked for", || asked() == 1);
    window.press("ctrl+shift+comma");
    bus.focus("Command for Claude Code");
    window.write("sleep");
    bus.wait_for_no("No agent was found");
    assert_eq!(asked(), 1);
}

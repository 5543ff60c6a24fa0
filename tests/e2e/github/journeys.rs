//! The real window on a GitHub map, by keyboard alone.

use std::{fs, os::unix::fs::PermissionsExt};

use perseverance_core::{Home, env::Environment, git::Git, session::worktree};

use super::{Project, rows};
use crate::support::{desktop::Desktop, github::LOGIN, standin, wait_for};

/// With the scripted agent as `claude`, and the first commit that a worktree needs.
fn project() -> Project {
    let project = Project::new();
    let claude = project.sandbox.bin.join("claude");
    let script = format!(
        "#!/bin/sh\necho \"$PWD\" >> \"$HOME/launches\"\nexec '{}' github-agent \"$@\"\n",
        standin().display()
    );
    fs::write(&claude, script).unwrap();
    fs::set_permissions(claude, fs::Permissions::from_mode(0o755)).unwrap();
    project.sandbox.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    project
}

/// The folder that each agent was started in.
fn launches(project: &Project) -> Vec<String> {
    let log = fs::read_to_string(project.sandbox.home.join("launches")).unwrap_or_default();
    log.lines().map(str::to_owned).collect()
}

#[test]
fn an_empty_folder_becomes_a_spec_on_github() {
    let (project, desktop) = (project(), Desktop::start());
    let window = desktop.open(&project.sandbox, &["."]);
    let answer = |words: &str, title: &str| {
        window.wait_for_title("1 needs you");
        window.write(words);
        window.press("Return");
        window.wait_for_title(title);
    };
    wait_for("the folder to be bound", || !project.github.world().seen.is_empty());
    window.press("Return");
    window.write("Share $(notes)");
    // From the idea to the choice of tracker, and back.
    window.press("Tab Tab space shift+Tab shift+Tab Return");
    answer("A spec for sharing", "Share $(notes) · 0 of 3 resolved");

    window.press("ctrl+shift+Return");
    answer("Families", "1 of 3 resolved");
    // Research asks nothing.
    window.press("ctrl+shift+Return");
    window.wait_for_title("2 of 3 resolved");
    window.press("ctrl+shift+e slash");
    window.write("first version");
    window.press("Return");
    answer("Read-only links", "3 of 3 resolved");
    window.press("ctrl+shift+Return");
    answer("Through the API", "spec written");

    let map = &project.maps()[0];
    assert_eq!(rows(map), ["2 resolved", "3 resolved", "4 resolved"]);
    assert_eq!((map["phase"].as_str(), map["findings"].to_string()), (Some("specced"), "[]".into()));
    let world = project.github.world();
    assert!((2..=4).all(|ticket| world.get(ticket).assignees == [LOGIN]));
    let answers = ["Families", "research/3-what-do-others-do", "Read-only links", "Through the API"];
    assert!(answers.iter().all(|words| world.get(5).body.contains(words)), "{}", world.get(5).body);

    // The research ran in a worktree, which holds a commit that exists nowhere else.
    let git = Git::new(&Environment::inherited(), &project.sandbox.project).unwrap();
    let [tree] = &worktree::list(&git, &Home::at(&project.sandbox.data).unwrap()).unwrap()[..] else {
        panic!()
    };
    let [here, there] = [&project.sandbox.project, &tree.path].map(|path| path.to_str().unwrap());
    assert_eq!(launches(&project), [here, here, there, here, here]);
    assert_eq!(project.sandbox.git(&["status", "--porcelain"]), "");
    assert!(worktree::remove(&git, tree).unwrap_err().message.contains("1 commit that is not pushed"));
    assert!(tree.path.join("findings.md").exists());
}

#[test]
fn a_ticket_taken_between_the_look_and_the_press_launches_nothing() {
    let (project, desktop) = (project(), Desktop::start());
    let map = project.github.world().map("The plan");
    let [taken, done, free] =
        ["Taken", "Done", "Free"].map(|title| project.github.world().ticket(map, title, "grilling"));
    // With the budget in its reserve there are no more polls, so only the press can find out.
    project.github.world().remaining = Some(900);
    let window = desktop.open(&project.sandbox, &["."]);
    window.wait_for_title("0 of 3 resolved");

    project.github.world().edit(taken).assignees.push("someone-else".into());
    project.github.world().close(done);
    window.press("Return");
    window.wait_for_title("1 of 3 resolved");

    // A launch that does go ahead, to show that the first would have been seen.
    window.choose("Free");
    window.press("Return");
    wait_for("the free ticket to be claimed", || project.github.world().get(free).assignees == [LOGIN]);
    assert_eq!(launches(&project).len(), 1);
    assert_eq!(project.github.world().get(taken).assignees, ["someone-else"]);
}

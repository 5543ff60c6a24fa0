//! Keys as fingers really press them: held too long, and let go in any order.

use std::time::Duration;

use crate::support::{
    Sandbox,
    desktop::Desktop,
    scripted::{ScriptedClaude, ticket_file, write_map},
};

#[test]
fn a_held_enter_does_not_answer_the_question_that_it_raised() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let claude = ScriptedClaude::install(&sandbox);
    write_map(&sandbox, &[("Theirs", "task"), ("Free", "task")]);
    sandbox.write(&ticket_file(1), "# Theirs\n\nType: task\nAssignee: other-account\n");
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 2");
    window.press("Home");
    desktop.run("xdotool", &["keydown", "Return"]);
    // Long enough for the X server to repeat it.
    std::thread::sleep(Duration::from_millis(1500));
    desktop.run("xdotool", &["keyup", "Return"]);
    window.wait_for_title("Take this ticket over?");
    window.press("Escape End Return");
    assert_eq!(claude.launch(1).field("Ticket"), Some(ticket_file(2)));
}

#[test]
fn a_chord_works_again_after_shift_was_let_go_first_and_ctrl_q_is_none() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let claude = ScriptedClaude::install(&sandbox);
    write_map(&sandbox, &[("One", "task")]);
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 1");
    let rolled = "keydown ctrl keydown shift keydown 10 keyup shift keyup ctrl keyup 10";
    desktop.run("xdotool", &rolled.split(' ').collect::<Vec<_>>());
    window.press("ctrl+q Return");
    claude.launch(1);
    window.wait_for_title("1 needs you");
    window.press("ctrl+shift+e ctrl+shift+1");
    window.write("Done\n");
    window.wait_for_title("1 of 1");
}

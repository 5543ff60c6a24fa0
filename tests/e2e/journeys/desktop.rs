//! What the window asks of the desktop, with and without a service to answer.

use std::fs;

use crate::support::{
    Sandbox,
    bus::Bus,
    desktop::{Desktop, Window},
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

/// Starts the selected ticket and goes to another tab before its agent asks.
fn start_and_look_away(window: &Window) {
    window.press("Return ctrl+shift+slash");
}

#[test]
fn a_notification_stays_up_and_a_click_on_it_goes_to_the_session() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let (bus, _claude) = (Bus::start(&sandbox), ScriptedClaude::install(&sandbox));
    let notifications = bus.serve_notifications();
    write_map(&sandbox, &[("Tea & cake?", "grilling")]);
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 1");
    start_and_look_away(&window);
    wait_for("the notification", || !notifications.0.lock().is_empty());
    let shown = notifications.0.lock()[0].clone();
    assert_eq!((shown.summary.as_str(), shown.body.as_str()), ("Needs you: Tea & cake?", "my projét"));

    window.press("ctrl+shift+comma");
    bus.wait_for("Default agent");
    assert!(bus.is_connected(&shown.sender), "GNOME would have taken it down");
    wait_for("the click to be heard", || {
        bus.click_notification(1);
        bus.says("End session")
    });
    window.write("This one\n");
    wait_for("the answer", || sandbox.read(&ticket_file(1)).contains("This one"));
}

#[test]
fn with_no_notification_service_the_window_says_so() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let (bus, _claude) = (Bus::start(&sandbox), ScriptedClaude::install(&sandbox));
    write_map(&sandbox, &[("One", "grilling")]);
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 1");
    start_and_look_away(&window);
    bus.wait_for("No notification service answered");
}

#[test]
fn with_no_folder_picker_a_folder_is_opened_and_located_by_its_path() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let bus = Bus::start(&sandbox);
    write_map(&sandbox, &[("One", "task")]);
    let [first, second] = ["first", "second"].map(|name| sandbox.home.join(name));
    fs::rename(&sandbox.project, &first).unwrap();
    fs::create_dir(&sandbox.project).unwrap();
    let window = desktop.open(&sandbox, &[]);
    window.press("Return");
    bus.wait_for("This desktop has no folder picker");
    window.write("~/first\n");
    window.wait_for_title("0 of 1");

    fs::rename(first, second).unwrap();
    bus.focus("Locate…");
    window.press("Return");
    bus.wait_for("Where is it now?");
    window.write("~/second\n");
    window.wait_for_title("0 of 1");
    bus.wait_for("second, Markdown");
    assert!(!bus.says("first"));
}

#[test]
fn the_theme_follows_the_desktop() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let bus = Bus::start(&sandbox);
    bus.serve_light_theme();
    let window = desktop.open(&sandbox, &[]);
    let corner =
        || desktop.run("import", &["-window", &window.id, "-crop", "1x1+1400+5", "-depth", "8", "txt:-"]);
    wait_for("the light theme", || corner().contains("#FFFFFF"));
    bus.turn_dark();
    wait_for("the dark theme", || corner().contains("#15171C"));
}

//! The native message is zenity's on Linux, so a script of that name can hear it.

use std::{fs, process::Output};

use super::install;
use crate::support::{Sandbox, desktop::Desktop};

fn with_zenity() -> Sandbox {
    let sandbox = Sandbox::new();
    install(&sandbox.bin.join("zenity"), "#!/bin/sh\necho \"$@\" >message\n");
    sandbox
}

/// Checks that the message names `cause` and the log's folder, and gives the log.
#[track_caller]
fn told(sandbox: &Sandbox, output: &Output, cause: &str) -> String {
    let (logs, message) = (sandbox.data.join("logs"), sandbox.read("message"));
    assert!(message.contains(cause) && message.contains(logs.to_str().unwrap()), "{message:?} {output:?}");
    fs::read_dir(logs).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn no_display_and_no_graphics_driver_each_give_a_message_that_names_the_log() {
    let desktop = Desktop::start();
    let no_driver = [
        ("DISPLAY", desktop.display.as_str()),
        ("WGPU_BACKEND", "vulkan"),
        ("VK_ICD_FILENAMES", "/no/such/driver.json"),
    ];
    for machine in [&[][..], &no_driver] {
        let sandbox = with_zenity();
        let output = sandbox.perseverance(&[]).envs(machine.iter().copied()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(told(&sandbox, &output, "graphics driver").contains("The window could not be opened"));
    }
}

/// Runs itself again as the program that panics, since a panic hook belongs to a whole process.
#[test]
fn a_panic_is_logged_without_secrets_and_old_logs_go() {
    if let Ok(secret) = std::env::var("PANIC_WITH_TOKEN") {
        assert!(perseverance::crash::guard::<()>(|| panic!("planted with {secret}")).is_err());
        return;
    }
    let sandbox = with_zenity();
    for day in 10..30 {
        install(&sandbox.data.join(format!("logs/perseverance.2020-01-{day}.log")), "");
    }
    let mut again = sandbox.command(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env("PANIC_WITH_TOKEN", "hunter2hunter2");
    let log = told(&sandbox, &again.output().unwrap(), "has to close");
    assert!(log.contains("planted with [hidden]") && log.contains("crash::guard"), "{log}");
    assert_eq!(fs::read_dir(sandbox.data.join("logs")).unwrap().count(), 7);
}

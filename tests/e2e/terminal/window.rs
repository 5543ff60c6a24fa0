//! What only the real window can show: real key events, a real layout and the real clipboard.

use crate::support::{Sandbox, desktop::Desktop, recorder::Recorder, wait_for};

#[test]
fn keys_and_the_clipboard_reach_a_shell_through_a_german_layout() {
    let (mut sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let recorder = Recorder::start(&mut sandbox);
    sandbox.write("listen", "stty raw -echo; echo listening; cat > heard");
    let window = desktop.open(&sandbox, &["."]);
    // After a first key, or the X server would drop the layout when xdotool's keyboard appears.
    window.press("Shift_L");
    desktop.run("setxkbmap", &["de"]);
    window.wait_for_title("my projét");
    window.press("ctrl+shift+t");
    recorder.wait_until("a prompt", |terminal| !terminal.text().is_empty());
    window.write("sh listen");
    window.press("Return");
    recorder.wait_for_text("listening");

    let mut expected = String::new();
    let mut hears = |keys: &str, bytes: &str| {
        window.press(keys);
        expected += bytes;
        wait_for(keys, || sandbox.read("heard").len() >= expected.len());
        assert_eq!(sandbox.read("heard"), expected, "after {keys}");
    };
    hears("Tab shift+Tab Escape Up F5 shift+Return Return", "\t\x1b[Z\x1b\x1b[A\x1b[15~\n\r");
    hears("ctrl+c ctrl+x ctrl+v ctrl+space alt+b", "\x03\x18\x16\0\x1bb");
    hears("z odiaeresis at EuroSign braceleft", "zö@€{");
    hears("dead_acute e dead_circumflex space", "é^");
    desktop.copy("one\n中 two");
    hears("ctrl+shift+v", "one\r中 two");
    desktop.copy_image(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/icon/icon.png"));
    hears("ctrl+shift+v", "\x16");

    window.press("ctrl+shift+f");
    window.write("listeni");
    window.press("Escape");
    // Until the search bar has gone, the chord is that text field's.
    wait_for("the copy", || {
        window.press("ctrl+shift+c");
        desktop.clipboard() == "listeni"
    });
    hears("a", "a");
}

#[test]
fn tmux_takes_keys_that_came_in_one_frame_for_keys() {
    let (mut sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let recorder = Recorder::start(&mut sandbox);
    sandbox.lend("tmux");
    let window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("my projét");
    window.press("ctrl+shift+t");
    recorder.wait_until("a prompt", |terminal| !terminal.text().is_empty());
    window.write("tmux -S socket");
    window.press("Return");
    recorder.wait_for_text("[0]");
    window.signal("STOP");
    window.press("a b c ctrl+b percent");
    window.signal("CONT");
    recorder.wait_for_text("│");
}

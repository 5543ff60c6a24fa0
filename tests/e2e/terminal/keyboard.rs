use std::{path::Path, sync::Arc};

use eframe::egui::{ColorImage, DroppedFile, ImeEvent, Rect};
use egui_kittest::kittest::Queryable;

use super::*;

const NONE: Modifiers = Modifiers::NONE;

#[test]
fn the_toolkit_takes_no_key_even_in_the_frame_after_focus_arrives() {
    for (key, bytes) in [(Key::Tab, "\t"), (Key::Escape, "\x1b"), (Key::ArrowDown, "\x1b[B")] {
        let mut pane = Pane::new("");
        pane.0.get_by_label("Elsewhere").focus();
        pane.0.run();
        assert_eq!(pane.send(stroke(Key::A, NONE, "a")), "");
        pane.0.state_mut().view.focus();
        pane.0.step();
        for _ in 0..4 {
            assert_eq!(pane.send(stroke(key, NONE, "")), bytes, "{key:?}");
        }
    }
}

#[test]
fn each_key_arrives_once_whatever_the_layout_makes_of_it() {
    let mut pane = Pane::new("");
    for (what, events, bytes) in [
        ("a capital", stroke(Key::A, Modifiers::SHIFT, "A"), "A"),
        ("Alt", stroke(Key::B, Modifiers::ALT, "b"), "\x1bb"),
        ("Alt and Shift", stroke(Key::Period, Modifiers::ALT | Modifiers::SHIFT, ">"), "\x1b>"),
        ("Control", stroke(Key::C, Modifiers::CTRL, ""), "\x03"),
        ("Ctrl+V, for an image", stroke(Key::V, Modifiers::CTRL, ""), "\x16"),
        ("Ctrl+_", stroke(Key::Minus, Modifiers::CTRL | Modifiers::SHIFT, ""), "\x1f"),
        ("Ctrl+[", stroke(Key::OpenBracket, Modifiers::CTRL, ""), "\x1b"),
        ("AltGr+Q", stroke(Key::Q, NONE, "@"), "@"),
        ("a dead key", [stroke(Key::Quote, NONE, ""), stroke(Key::E, NONE, "é")].concat(), "é"),
        ("one that does not combine", stroke(Key::X, NONE, "´x"), "´x"),
        ("Cyrillic", stroke(Key::F, NONE, "а"), "а"),
        ("a modifier alone", stroke(Key::ControlLeft, Modifiers::CTRL, ""), ""),
        ("a function key", stroke(Key::F5, NONE, ""), "\x1b[15~"),
    ] {
        assert_eq!(pane.send(events), bytes, "{what}");
    }
}

#[test]
fn option_types_characters_on_macos_unless_it_is_meta() {
    let mut pane = Pane::on(OperatingSystem::Mac, "");
    assert_eq!(pane.send(stroke(Key::B, Modifiers::ALT, "∫")), "∫");
    assert_eq!(pane.send(stroke(Key::E, Modifiers::ALT, "")), "");
    pane.0.state_mut().look.option_as_meta = true;
    assert_eq!(pane.send(stroke(Key::B, Modifiers::ALT, "∫")), "\x1bb");
    assert_eq!(pane.send(stroke(Key::K, Modifiers::MAC_CMD, "")), "");
}

#[test]
fn control_c_on_windows_copies_a_selection_and_then_interrupts() {
    let mut pane = Pane::on(OperatingSystem::Windows, "words");
    pane.with(Emulator::select_all);
    assert_eq!(pane.send(stroke(Key::C, Modifiers::CTRL, "")), "");
    assert_eq!(pane.copied().map(str::trim), Some("words"));
    assert_eq!(pane.send(stroke(Key::C, Modifiers::CTRL, "")), "\x03");
    assert_eq!(pane.send(stroke(Key::V, Modifiers::CTRL, "")), "");
}

#[test]
fn the_chord_with_a_selects_everything_and_control_a_is_the_programs() {
    let chords = [
        (OperatingSystem::Mac, Modifiers::MAC_CMD),
        (OperatingSystem::Nix, Modifiers::CTRL | Modifiers::SHIFT),
    ];
    for (system, chord) in chords {
        let mut pane = Pane::on(system, &format!("first{}last", "\r\n".repeat(400)));
        assert_eq!(pane.send(stroke(Key::A, chord, "")), "");
        assert_eq!(pane.with(|emulator| emulator.selected_text()).unwrap().replace('\n', ""), "firstlast");
        assert_eq!(pane.send(stroke(Key::A, Modifiers::CTRL, "")), "\x01");
    }
}

#[test]
fn only_a_key_whose_press_was_sent_has_its_release_sent() {
    let mut pane = Pane::new("\x1b[>7u");
    assert_eq!(pane.send(stroke(Key::Enter, Modifiers::SHIFT, "")), "\x1b[13;2u\x1b[13;2:3u");
    assert_eq!(pane.send(stroke(Key::E, Modifiers::CTRL, "").pop()), "");
    let [press, release] = <[Event; 2]>::try_from(stroke(Key::ArrowUp, NONE, "")).unwrap();
    assert_eq!(
        pane.send([press.clone(), press.clone(), release, press]),
        "\x1b[A\x1b[1;1:2A\x1b[1;1:3A\x1b[A"
    );
}

#[test]
fn a_key_let_go_during_a_composition_does_not_stay_down() {
    let mut pane = Pane::new("\x1b[>7u");
    let [press, release] = <[Event; 2]>::try_from(stroke(Key::ArrowUp, NONE, "")).unwrap();
    let composing = Event::Ime(ImeEvent::Preedit { text: "n".into(), active_range_chars: None });
    assert_eq!(pane.send([press.clone(), composing, release]), "\x1b[A\x1b[1;1:3A");
    assert_eq!(pane.send([Event::Ime(ImeEvent::Commit("你".into())), press]), "你\x1b[A");
}

#[test]
fn an_input_method_composes_at_the_cursor_and_sends_only_what_it_commits() {
    let mut pane = Pane::on(OperatingSystem::Mac, "\r\n> ");
    let composing = Event::Ime(ImeEvent::Preedit { text: "ni".into(), active_range_chars: None });
    assert_eq!(pane.send([vec![composing], stroke(Key::Enter, NONE, "")].concat()), "");
    let asked = pane.0.output().platform_output.ime.unwrap().cursor_rect;
    assert_eq!(asked, Rect::from_min_size(CORNER + vec2(2.0, 1.0) * CELL, CELL));
    assert_eq!(pane.send([Event::Ime(ImeEvent::Commit("你".into()))]), "你");
    assert_eq!(pane.send(stroke(Key::Enter, NONE, "")), "\r");
}

#[test]
fn text_images_and_files_are_pasted() {
    #[derive(Debug)]
    struct File;
    impl DroppedFile for File {
        fn path(&self) -> &Path {
            Path::new("/tmp/a shot.png")
        }
        fn bytes(&self) -> Result<Vec<u8>, String> {
            unreachable!("a dropped file is named, never read")
        }
    }
    let mut pane = Pane::new("\x1b[?2004h");
    assert_eq!(pane.send([Event::Paste("one\ntwo".into())]), "\x1b[200~one\rtwo\x1b[201~");
    assert_eq!(pane.send([Event::PasteImage(Arc::new(ColorImage::example()))]), "\x16");
    pane.0.input_mut().dropped_files.push(Arc::new(File));
    assert_eq!(pane.send([]), "\x1b[200~'/tmp/a shot.png' \x1b[201~");
}

#[test]
fn focus_is_reported_for_the_window_and_for_a_pane_that_is_put_away() {
    let mut pane = Pane::new("\x1b[?1004h");
    assert_eq!(pane.send([]), "\x1b[I");
    pane.0.input_mut().focused = false;
    assert_eq!(pane.send([]), "\x1b[O");
    pane.0.input_mut().focused = true;
    assert_eq!(pane.send([]), "\x1b[I");
    pane.0.state_mut().hidden = true;
    assert_eq!(pane.send([]), "\x1b[O");
}

#[test]
fn the_search_bar_takes_the_keys_and_gives_them_back() {
    let mut pane = Pane::new(&format!("needle\r\n{}needle", "hay\r\n".repeat(500)));
    pane.0.state_mut().view.find();
    pane.0.run();
    assert_eq!(pane.send([Event::Text("needle".into())]), "");
    pane.0.run();
    pane.0.get_by_label("1 of 2");
    assert_eq!(pane.send(stroke(Key::Enter, NONE, "")), "");
    pane.0.run();
    pane.0.get_by_label("2 of 2");
    assert_eq!(pane.with(|emulator| emulator.frame().offset), 496);

    // As the window does whenever nothing has the focus.
    pane.0.state_mut().view.focus();
    assert_eq!(pane.send(stroke(Key::Escape, NONE, "")), "");
    assert_eq!(pane.send(stroke(Key::A, NONE, "a")), "a");
    assert_eq!(pane.with(|emulator| emulator.frame().offset), 0);
}

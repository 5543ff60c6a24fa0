//! Keys, the pointer and pastes.

use std::path::Path;

use alacritty_terminal::vte::ansi::KeyboardModes;
use proptest::{prelude::*, sample::select};

use super::*;
use crate::Platform;

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
const CONTROL: Modifiers = Modifiers::CONTROL;
const CONTROL_SHIFT: Modifiers = Modifiers { shift: true, ..CONTROL };

fn pressed(set_up: &str, event: KeyEvent) -> String {
    let mut emulator = emulator(80, 24, set_up);
    emulator.key(event);
    sent(&mut emulator)
}

#[test]
fn keys_in_the_legacy_encoding_and_with_the_flags_that_agents_push() {
    for (key, held, legacy, kitty) in [
        (Key::Char('a'), NONE, "a", "a"),
        (Key::Char('é'), SHIFT, "É", "É"),
        (Key::Char('c'), CONTROL, "\x03", "\x1b[99;5u"),
        (Key::Char('c'), CONTROL_SHIFT, "\x03", "\x1b[99:67;6u"),
        (Key::Char('b'), ALT, "\x1bb", "\x1b[98;3u"),
        (Key::Char('h'), Modifiers { alt: true, ..CONTROL }, "\x1b\x08", "\x1b[104;7u"),
        (Key::Char(' '), CONTROL, "\0", "\x1b[32;5u"),
        (Key::Char('\\'), CONTROL, "\x1c", "\x1b[92;5u"),
        (Key::Char('/'), CONTROL, "\x1f", "\x1b[47;5u"),
        (Key::Char('6'), CONTROL, "\x1e", "\x1b[54;5u"),
        (Key::Char('z'), Modifiers { logo: true, ..NONE }, "", "\x1b[122;9u"),
        (Key::Enter, NONE, "\r", "\r"),
        (Key::Enter, SHIFT, "\n", "\x1b[13;2u"),
        (Key::Enter, ALT, "\x1b\r", "\x1b[13;3u"),
        (Key::Tab, NONE, "\t", "\t"),
        (Key::Tab, SHIFT, "\x1b[Z", "\x1b[9;2u"),
        (Key::Backspace, NONE, "\x7f", "\x7f"),
        (Key::Backspace, CONTROL, "\x08", "\x1b[127;5u"),
        (Key::Escape, NONE, "\x1b", "\x1b[27u"),
        (Key::Up, NONE, "\x1b[A", "\x1b[A"),
        (Key::Left, CONTROL, "\x1b[1;5D", "\x1b[1;5D"),
        (Key::End, NONE, "\x1b[F", "\x1b[F"),
        (Key::Delete, NONE, "\x1b[3~", "\x1b[3~"),
        (Key::PageDown, ALT, "\x1b[6;3~", "\x1b[6;3~"),
        (Key::Function(1), NONE, "\x1bOP", "\x1b[P"),
        (Key::Function(3), SHIFT, "\x1b[1;2R", "\x1b[13;2~"),
        (Key::Function(12), NONE, "\x1b[24~", "\x1b[24~"),
        (Key::Function(13), NONE, "\x1b[1;2P", "\x1b[57376u"),
    ] {
        let event = KeyEvent::press(key, held);
        assert_eq!([pressed("", event), pressed("\x1b[>5u", event)], [legacy, kitty], "{event:?}");
    }
    assert_eq!(pressed("\x1b[?1h", KeyEvent::press(Key::Up, NONE)), "\x1bOA");
}

#[test]
fn repeats_releases_and_text_are_reported_when_asked_for() {
    let with = |stroke, key| KeyEvent { stroke, ..KeyEvent::press(key, NONE) };
    assert_eq!(pressed("\x1b[>7u", with(Stroke::Repeat, Key::Up)), "\x1b[1;1:2A");
    assert_eq!(pressed("\x1b[>7u", with(Stroke::Release, Key::Char('a'))), "\x1b[97;1:3u");
    assert_eq!(pressed("\x1b[>7u", with(Stroke::Release, Key::Enter)), "");
    assert_eq!(pressed("\x1b[>5u", with(Stroke::Release, Key::Escape)), "");
    assert_eq!(pressed("\x1b[>31u", with(Stroke::Press, Key::Char('a'))), "\x1b[97;;97u");
    let at_sign = KeyEvent { typed: Some('@'), ..KeyEvent::press(Key::Char('2'), SHIFT) };
    assert_eq!(pressed("\x1b[>31u", at_sign), "\x1b[50:64;2;64u");
}

#[test]
fn each_screen_has_its_own_bounded_stack_of_keyboard_flags() {
    let flags = |output: &str| sent(&mut emulator(80, 24, &format!("{output}\x1b[?u")));
    assert_eq!(flags("\x1b[>1u\x1b[>7u\x1b[<u"), "\x1b[?1u");
    assert_eq!(flags("\x1b[=5u\x1b[=2;2u\x1b[=1;3u"), "\x1b[?6u");
    assert_eq!(flags("\x1b[?1049h\x1b[>7u\x1b[?1049l"), "\x1b[?0u");
    assert_eq!(flags("\x1b[>7u\x1bc"), "\x1b[?0u");
    assert_eq!(flags(&format!("{}\x1b[<9999u", "\x1b[>1u".repeat(5000))), "\x1b[?0u");
}

fn any_press() -> impl Strategy<Value = KeyEvent> {
    use Key::*;
    let named = vec![
        Enter, Tab, Backspace, Escape, Up, Down, Right, Left, Home, End, Insert, Delete, PageUp, PageDown,
    ];
    let key = prop_oneof![
        select(named),
        (1..=35_u8).prop_map(Function),
        "[a-z0-9 ,./;=é]".prop_map(|text| Char(text.parse().unwrap())),
    ];
    (key, any::<[bool; 4]>()).prop_map(|(key, [shift, alt, control, logo])| {
        KeyEvent::press(key, Modifiers { shift, alt, control, logo })
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn an_independent_parser_reads_back_the_kitty_encoding(event in any_press(), stroke in 0..3_usize) {
        use terminput::{Event, KeyCode, KeyEventKind, KeyModifiers};
        let event = KeyEvent { stroke: [Stroke::Press, Stroke::Repeat, Stroke::Release][stroke], ..event };
        let mode = KeyMode { application_cursor: false, kitty: KeyboardModes::from_bits_truncate(0b1011) };
        let bytes = encode_key(event, mode);
        let Ok(Some(Event::Key(read))) = Event::parse_from(bytes.as_bytes()) else { panic!("{bytes:?}") };

        let name = match read.code {
            KeyCode::Char(typed) => format!("Char({:?})", typed.to_lowercase().next().unwrap()),
            KeyCode::F(number) => format!("Function({number})"),
            KeyCode::Esc => "Escape".into(),
            other => format!("{other:?}"),
        };
        let held = [KeyModifiers::SHIFT, KeyModifiers::ALT, KeyModifiers::CTRL, KeyModifiers::SUPER];
        let [shift, alt, control, logo] = held.map(|modifier| read.modifiers.contains(modifier));
        prop_assert_eq!((name, Modifiers { shift, alt, control, logo }), (format!("{:?}", event.key), event.modifiers));
        prop_assert_eq!(read.kind, [KeyEventKind::Press, KeyEventKind::Repeat, KeyEventKind::Release][stroke]);
    }

    #[test]
    fn no_press_is_lost_in_any_mode(event in any_press(), flags in 0..32_u8, application_cursor: bool) {
        let mode = KeyMode { application_cursor, kitty: KeyboardModes::from_bits_truncate(flags) };
        prop_assert!(event.modifiers.logo || !encode_key(event, mode).is_empty());
    }

    #[test]
    fn a_paste_cannot_end_itself(text in "(\x1b|\\[201~|\x1b\\[201~|\u{9b}201~|\x03|\r|\n|a){1,12}") {
        let mut emulator = emulator(2, 1, "\x1b[?2004h");
        emulator.paste(&text);
        let sent = sent(&mut emulator);
        let inside = sent.strip_prefix("\x1b[200~").unwrap().strip_suffix("\x1b[201~").unwrap();
        prop_assert!(!inside.contains(['\x1b', '\u{9b}', '\x03']), "{inside:?}");
    }
}

#[test]
fn a_paste_has_the_same_lines_however_they_ended() {
    let mut emulator = emulator(80, 24, "");
    emulator.paste("a\r\nb\nc\r\td");
    assert_eq!(sent(&mut emulator), "a\rb\rc\r\td");
}

#[test]
fn a_dropped_file_is_one_word() {
    for (path, platform, word) in [
        ("/tmp/é.png", Platform::Linux, "/tmp/é.png "),
        ("/tmp/it's $(here).png", Platform::MacOs, r"'/tmp/it'\''s $(here).png' "),
        (r"C:\a.png", Platform::Windows, r"C:\a.png "),
        (r"C:\My Files\a&b.png", Platform::Windows, r#""C:\My Files\a&b.png" "#),
        (r"C:\it's $(here).png", Platform::Windows, r"'C:\it''s $(here).png' "),
    ] {
        assert_eq!(quoted_path(Path::new(path), platform), word);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn every_shell_reads_a_dropped_name_back_as_it_is() {
    let home = tempfile::tempdir().unwrap();
    for shell in ["sh", "bash", "zsh", "fish"] {
        for name in [r"/a\'; echo ran; '", r"/two\\ and one\", "/it's $(id) `id` \"*\" !1"] {
            let script = format!("printf %s {}", quoted_path(Path::new(name), Platform::Linux));
            let mut command = std::process::Command::new(shell);
            command.args(["-c", &script]).env_clear().env("HOME", home.path()).env("PATH", "/usr/bin:/bin");
            assert_eq!(String::from_utf8(command.output().unwrap().stdout).unwrap(), name, "{shell}");
        }
    }
}

#[test]
fn the_pointer_is_reported_as_far_as_the_program_asked() {
    let reports = |modes: &str, column| {
        let mut emulator = emulator(300, 24, modes);
        let left = Button::Left;
        for pointer in
            [Pointer::Move(None), Pointer::Press(left), Pointer::Move(Some(left)), Pointer::Release(left)]
        {
            emulator.pointer(pointer, at(1, column), NONE);
        }
        sent(&mut emulator).replace('\x1b', "")
    };
    assert_eq!(reports("", 4), "");
    assert_eq!(reports("\x1b[?1000h", 4), "[M %\"[M#%\"");
    assert_eq!(reports("\x1b[?1000h", 250), "");
    assert_eq!(reports("\x1b[?1002;1006h", 250), "[<0;251;2M[<32;251;2M[<0;251;2m");
    assert_eq!(reports("\x1b[?1003;1006h", 4), "[<35;5;2M[<0;5;2M[<32;5;2M[<0;5;2m");
}

#[test]
fn the_wheel_goes_to_the_program_or_its_arrows_or_the_scrollback() {
    let turned = |modes: &str, held| {
        let mut emulator = emulator(80, 2, &format!("\n\n\n\n{modes}"));
        emulator.wheel(2, at(0, 0), held);
        (sent(&mut emulator), emulator.frame().offset)
    };
    assert_eq!(turned("", NONE), ("".into(), 2));
    assert_eq!(turned("\x1b[?1049;1h", NONE), ("\x1bOA".repeat(2), 0));
    assert_eq!(turned("\x1b[?1000;1006h", NONE), ("\x1b[<64;1;1M".repeat(2), 0));
    assert_eq!(turned("\x1b[?1000;1006h", SHIFT), ("".into(), 2));
}

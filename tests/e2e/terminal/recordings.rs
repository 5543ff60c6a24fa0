//! The real agents' output, recorded by `UPDATE_RECORDINGS=1 tests/real terminal` and played back.

use perseverance_core::terminal::Activity::{self, NeedsYou, TurnFinished, Working};

use super::*;

fn replays(agent: &str, recording: &[u8], asks: bool) {
    // Played up to the end of each report, for the states that a person would have seen.
    let reports = (0..recording.len()).filter(|&at| recording[at..].starts_with(b"]7501;state="));
    let mut emulator = Emulator::new(Size::default());
    let (mut seen, mut played) = (vec![Activity::Unknown], 0);
    for at in reports {
        let end = at + recording[at..].iter().position(|byte| b"\x07\x1b".contains(byte)).unwrap() + 1;
        emulator.feed(&recording[std::mem::replace(&mut played, end)..end]);
        seen.push(emulator.status().activity);
    }
    seen.dedup();
    let tool_turn: &[_] =
        if asks { &[Working, NeedsYou, Working, TurnFinished] } else { &[Working, TurnFinished] };
    assert_eq!(seen[1..], [&[Working, TurnFinished], tool_turn, &[Working, TurnFinished]].concat());

    let terminal = Terminal::replay(recording, Size::default());
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(format!("terminal-{agent}"), terminal.text());
    });
    let size = terminal.with(|emulator| emulator.size());
    let mut pane = Pane::build(Harness::builder().allow_missing_glyphs(), recording, size);
    // Its own symbols must not depend on the system's fonts. The Chinese was pasted.
    let symbols =
        String::from_utf8_lossy(recording).replace(|c: char| c.is_ascii() || "中文".contains(c), "");
    let drawn = |symbol: &char| matches!(symbol, '─'..='▟');
    let font = eframe::egui::FontId::monospace(13.0);
    let lacking = symbols
        .chars()
        .filter(|symbol| !drawn(symbol) && !pane.0.ctx.fonts_mut(|fonts| fonts.has_glyph(&font, *symbol)));
    assert_eq!(lacking.collect::<String>(), "");
    pane.send([]);
    assert!(pane.send(stroke(Key::Enter, Modifiers::SHIFT, "")).starts_with("\x1b[13;2u"));
    assert_eq!(pane.send([Event::Paste("a\nb".into())]), "\x1b[200~a\rb\x1b[201~");
}

#[test]
fn claude() {
    replays("claude", include_bytes!("../../../fixtures/recordings/claude.term"), true);
}

#[test]
fn codex() {
    replays("codex", include_bytes!("../../../fixtures/recordings/codex.term"), true);
}

#[test]
fn pi() {
    replays("pi", include_bytes!("../../../fixtures/recordings/pi.term"), false);
}

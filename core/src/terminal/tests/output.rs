//! Queries, status reports and frames.

use std::sync::Arc;

use super::*;

#[test]
fn queries_are_answered_in_the_order_asked() {
    let version = format!("\x1bP>|perseverance {}\x1b\\", env!("CARGO_PKG_VERSION"));
    let exchanges = [
        ("\x1b]7501;?\x1b\\", status::SUPPORT),
        ("\x1b[c", "\x1b[?6c"),
        ("\x1b[>0q", &version),
        ("ab\x1b[6n", "\x1b[1;3R"),
        ("\x1b[>5u\x1b[?u", "\x1b[?5u"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0e0e/1010/1414\x07"),
        ("\x1b[?2026h\x1b[?2026$p", "\x1b[?2026;1$y"),
        ("\x1b]4;196;?\x1b\\", "\x1b]4;196;rgb:ffff/0000/0000\x1b\\"),
        ("\x1b[16t", "\x1b[6;18;8t"),
        ("\x1b[?2026l\x1b[?2004$p", "\x1b[?2004;2$y"),
        ("\x1b[14t", "\x1b[4;432;640t"),
        ("\x1b[18t", "\x1b[8;24;80t"),
        ("\x1bP+q544e\x1b\\", "\x1bP0+r\x1b\\"),
        ("\x1b[?996n", "\x1b[?997;1n"),
        ("\x1b]10;#102030\x07\x1b]10;?\x07", "\x1b]10;rgb:1010/2020/3030\x07"),
    ];
    let (asked, answers): (String, String) = exchanges.into_iter().unzip();
    assert_eq!(sent(&mut emulator(80, 24, &asked)), answers);
}

#[test]
fn a_change_of_theme_is_told_to_a_program_that_asked() {
    let mut emulator = emulator(80, 24, "");
    emulator.set_dark(false);
    emulator.feed(b"\x1b]11;?\x07\x1b[?2031h");
    emulator.set_dark(true);
    assert_eq!(sent(&mut emulator), "\x1b]11;rgb:ffff/ffff/ffff\x07\x1b[?997;1n");
}

#[test]
fn the_clipboard_and_the_title_cannot_be_read() {
    let mut emulator = emulator(80, 24, "\x1b]52;c;aGlkZGVu\x07");
    assert_eq!(emulator.take_copied(), None);
    emulator.set_focus(true);
    emulator.feed(b"\x1b]52;c;c2hvd24=\x07\x1b]52;c;?\x07\x1b]2;rm -rf\x07\x1b[21t\x1b[20t");
    assert_eq!((emulator.take_copied(), sent(&mut emulator)), (Some("shown".into()), "".into()));
}

fn after(reports: &[&str]) -> (Activity, Option<String>) {
    let output: String = reports.iter().map(|report| format!("\x1b]{report}\x1b\\")).collect();
    let status = emulator(80, 24, &output).status();
    (status.activity, status.message)
}

#[test]
fn status_follows_the_programs_reports() {
    let [working, idle] = ["7501;state=working:app=x", "7501;state=idle"];
    assert_eq!(after(&[idle]), (Activity::Unknown, None));
    assert_eq!(after(&[idle, working]), (Activity::Working, None));
    assert_eq!(after(&[working, idle]), (Activity::TurnFinished, None));
    assert_eq!(after(&["7501;state=done"]), (Activity::TurnFinished, None));
    assert_eq!(after(&[working, "7501;state=unheard-of"]), (Activity::Working, None));
    assert_eq!(after(&[working, "7501;state=clear"]), (Activity::Unknown, None));
    assert_eq!(after(&["7501;state=error:msg=!!"]), (Activity::NeedsYou, None));
    // "Run\nit?" and an escape.
    let asking = "7501;kind=permission:state=blocked:msg=UnVuCml0Pxs";
    assert_eq!(after(&[working, asking]), (Activity::NeedsYou, Some("Run it?".into())));
}

#[test]
fn a_part_of_the_program_can_need_you_but_not_finish_its_turn() {
    let [working, blocked, done] = ["7501;state=working", "7501;state=blocked:id=a", "7501;state=done:id=a"];
    assert_eq!(after(&[working, blocked, working]).0, Activity::NeedsYou);
    assert_eq!(after(&[working, blocked, done]).0, Activity::Working);
}

#[test]
fn bells_and_notifications_count_only_for_a_program_with_no_reports() {
    assert_eq!(after(&["9;Built"]), (Activity::NeedsYou, Some("Built".into())));
    assert_eq!(after(&["777;notify;make;Built"]), (Activity::NeedsYou, Some("make: Built".into())));
    assert_eq!(after(&["9;4;1;50"]).0, Activity::Unknown);
    assert_eq!(after(&["7501;state=working", "9;Built"]).0, Activity::Working);

    let mut emulator = emulator(80, 24, "\x1b]0;title\x07 state=blocked");
    assert_eq!(emulator.status().activity, Activity::Unknown);
    emulator.feed(b"\x07");
    assert_eq!(emulator.status().activity, Activity::NeedsYou);
    emulator.set_focus(true);
    emulator.feed(b"\x07");
    assert_eq!(emulator.status().activity, Activity::Unknown);
}

fn first_row(emulator: &mut Emulator) -> String {
    emulator.frame().rows[0].cells.iter().map(|cell| cell.c).collect()
}

#[test]
fn a_synchronized_update_is_never_seen_half_done() {
    let mut emulator = emulator(3, 1, "old");
    emulator.frame();
    // Whatever stalls this test for longer than the hold also ends the hold.
    let shows = |emulator: &mut Emulator, row: &str| {
        first_row(emulator) == row || emulator.frame_held_until().is_none()
    };
    emulator.feed(b"\x1b[?2026h\rn");
    assert!(shows(&mut emulator, "old"));
    emulator.feed(b"ew\x1b[?2026l\x1b[?2026h\rx");
    assert!(shows(&mut emulator, "new"));
    emulator.feed(b"yz\x1b[?2026l");
    assert_eq!(first_row(&mut emulator), "xyz");
}

#[test]
fn an_update_that_never_ends_is_shown_in_the_end() {
    let mut emulator = emulator(3, 1, "old");
    emulator.frame();
    emulator.feed(b"\x1b[?2026h\rnew");
    let until = emulator.frame_held_until().unwrap_or_else(std::time::Instant::now);
    std::thread::sleep(until.saturating_duration_since(std::time::Instant::now()));
    assert_eq!(first_row(&mut emulator), "new");
}

#[test]
fn a_frame_copies_only_the_rows_that_changed() {
    let mut emulator = emulator(10, 3, "one\r\ntwo\r\nthree");
    let before = emulator.frame();
    emulator.feed(b"\r\nfour");
    let after = emulator.frame();
    let kept: Vec<_> =
        after.rows.iter().map(|row| before.rows.iter().position(|old| Arc::ptr_eq(old, row))).collect();
    assert_eq!(kept, [Some(1), Some(2), None]);
}

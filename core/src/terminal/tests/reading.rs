//! Scrollback, selection, search and links.

use alacritty_terminal::{index::Side, term::cell::Flags};

use super::*;

fn numbered(lines: std::ops::Range<usize>) -> String {
    lines.map(|number| format!("line {number}\r\n")).collect()
}

fn everything(emulator: &mut Emulator) -> String {
    emulator.select_all();
    let text = emulator.selected_text().unwrap();
    emulator.clear_selection();
    text.trim_end().to_owned()
}

#[test]
fn the_last_ten_thousand_lines_are_kept_with_none_missing() {
    let mut emulator = emulator(12, 4, &numbered(0..12_000));
    assert_eq!(emulator.frame().history, SCROLLBACK_LINES);
    let expected = |end: usize| numbered(end - SCROLLBACK_LINES - 3..end).replace('\r', "");
    assert!(everything(&mut emulator) == expected(12_000).trim_end());

    // Read from the middle, output goes on, and it is all packed again.
    emulator.scroll(5000);
    emulator.feed(numbered(12_000..12_500).as_bytes());
    assert_eq!(emulator.frame().offset, 5500, "output must not move what is being read");
    emulator.write("x");
    emulator.feed(numbered(12_500..13_000).as_bytes());
    assert!(everything(&mut emulator) == expected(13_000).trim_end());
}

#[test]
fn scrolling_inside_a_region_does_not_move_a_view_that_is_scrolled_back() {
    let mut emulator = emulator(12, 4, &numbered(0..10));
    emulator.scroll(2);
    emulator.frame();
    emulator.feed(format!("\x1b[2;4r{}\x1b[?2026h\x1b[?2026l", numbered(0..50)).as_bytes());
    assert_eq!(emulator.frame().offset, 2);
}

#[test]
fn packed_lines_come_back_as_they_were_drawn() {
    let styled = "\x1b[1;31mred\x1b[m e\u{301} \x1b[44m中文字 wraps 中 here\x1b[K\x1b[m\r\n\r\n\
        \x1b]8;id=1;https://a.test\x07link\x1b]8;;\x07 \x1b[4:3;58;5;2mcurl\x1b[m\r\nexactly 11.\r\n";
    let looks = |emulator: &mut Emulator| {
        let frame = emulator.frame();
        let cells = frame.rows.iter().flat_map(|row| row.cells.to_vec());
        cells
            .map(|cell| (!cell.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER)).then_some(cell))
            .collect::<Vec<_>>()
    };
    let mut emulator = emulator(11, 8, styled);
    let before = looks(&mut emulator);
    emulator.feed("\n".repeat(1000).as_bytes());
    emulator.scroll_to(usize::MAX);
    assert_eq!(looks(&mut emulator), before);
}

#[test]
fn old_lines_reflow_to_a_new_width() {
    let lines: Vec<_> =
        (0..500).map(|number| format!("{number} {}", "word ".repeat(number % 9) + "end")).collect();
    let mut emulator = emulator(20, 4, &(lines.join("\r\n") + "\r\n"));
    for columns in [60, 7, 33] {
        emulator.hide();
        emulator.resize(Size { columns, rows: 5 }, [8, 16]);
        assert_eq!(everything(&mut emulator), lines.join("\n"), "at {columns} columns");
    }
}

#[test]
fn one_very_long_line_survives_packing() {
    let line = "0123456789".repeat(3000);
    assert!(everything(&mut emulator(17, 3, &line)) == line);
}

#[test]
fn clearing_the_scrollback_clears_the_packed_part_too() {
    for clear in ["\x1b[3J", "\x1bc"] {
        assert_eq!(emulator(12, 4, &(numbered(0..1000) + clear)).frame().history, 0);
    }
    let mut emulator = emulator(12, 4, &(numbered(0..1000) + "\x1b[?1049h\x1b[3J"));
    emulator.scroll(500);
    assert_eq!(emulator.frame().history, 0);
    emulator.feed(b"\x1b[?1049l");
    assert!(everything(&mut emulator).starts_with("line 0\n"));
}

#[test]
fn a_copy_keeps_line_breaks_and_joins_wrapped_rows() {
    let mut emulator = emulator(10, 4, "one src/a.rs four\r\nfive");
    let mut select = |unit, from: Place, to: Place| {
        emulator.select_from(from, Side::Left, unit);
        emulator.select_to(to, Side::Right);
        emulator.selected_text().unwrap()
    };
    assert_eq!(select(Unit::Character, at(0, 1), at(2, 1)), "ne src/a.rs four\nfi");
    assert_eq!(select(Unit::Word, at(0, 5), at(0, 5)), "src/a.rs");
    assert_eq!(select(Unit::Line, at(1, 0), at(1, 0)), "one src/a.rs four\n");
    assert_eq!(select(Unit::Block, at(0, 0), at(2, 1)), "on\nrs\nfi");
}

#[test]
fn a_copy_keeps_tabs_and_the_whole_of_a_wide_character() {
    let mut emulator = emulator(30, 2, "中\tb\t c");
    emulator.select_from(at(0, 1), Side::Left, Unit::Character);
    emulator.select_to(at(0, 25), Side::Right);
    assert_eq!(emulator.selected_text().unwrap(), "中\tb\t c");
}

#[test]
fn a_copy_that_ends_where_a_wide_character_wrapped_gains_nothing() {
    let mut emulator = emulator(4, 3, "X\r\nabc中");
    emulator.select_from(at(1, 0), Side::Left, Unit::Character);
    emulator.select_to(at(1, 3), Side::Right);
    assert_eq!(emulator.selected_text().unwrap(), "abc");
}

#[test]
fn a_block_dragged_up_the_last_column_does_not_reach_past_it() {
    let mut emulator = emulator(4, 3, "abcd\r\nefgh");
    emulator.select_from(at(1, 3), Side::Left, Unit::Block);
    emulator.select_to(at(0, 3), Side::Right);
    assert_eq!((emulator.selected_text(), emulator.frame().selection.len()), (None, 0));
}

#[test]
fn search_goes_from_the_newest_match_back_through_packed_lines() {
    let mut emulator = emulator(12, 4, &format!("old A.(b\r\n{}new a.(b\r\nax(b", numbered(0..2000)));
    let mut find = |query, step| {
        emulator.find(query, step).map(|found| (found.number, found.of, emulator.frame().offset))
    };
    assert_eq!(find("a.", Step::Stay), Some((1, 2, 0)));
    assert_eq!(find("a.", Step::Older), Some((2, 2, 1999)));
    assert_eq!(find("a.(b", Step::Stay), Some((2, 2, 1999)));
    assert_eq!(find("a.(b", Step::Newer), Some((1, 2, 0)));
    assert_eq!(find("A.(b", Step::Stay), Some((1, 1, 1999)));
    assert_eq!(find("absent", Step::Stay), None);
    assert_eq!(find("", Step::Stay), None);
}

#[test]
fn search_crosses_wrapped_rows_and_sees_marks_wide_characters_and_new_output() {
    let mut emulator = emulator(6, 4, "a\tcafe\u{301} 中文字 ⚠️ end\r\n");
    for query in ["cafe\u{301}", "中文字", "字 ⚠️ e", "end"] {
        assert_eq!(emulator.find(query, Step::Stay), Some(Found { number: 1, of: 1 }), "{query}");
        assert_eq!(emulator.selected_text().unwrap(), query);
    }
    emulator.feed(b"END");
    assert_eq!(emulator.find("end", Step::Newer), Some(Found { number: 1, of: 2 }));
    emulator.resize(Size { columns: 40, rows: 4 }, [8, 16]);
    emulator.find("中文字", Step::Stay);
    assert_eq!(emulator.frame().matches.len(), 1);
    assert_eq!(emulator.selected_text().unwrap(), "中文字");
}

#[test]
fn links_are_found_in_the_text_and_in_marks() {
    let output =
        "(see https://a.test/x_(y)?z=1).\r\n\x1b]8;;https://b.test/\x1b\\中 docs\x1b]8;;\x1b\\ plain";
    let emulator = emulator(20, 4, output);
    let link = |place| emulator.link_at(place).map(|link| (link.address, link.spans));
    let span = |row, columns| Span { row, columns };
    assert_eq!(
        link(at(1, 2)),
        Some(("https://a.test/x_(y)?z=1".into(), vec![span(0, 5..20), span(1, 0..9)]))
    );
    assert_eq!(link(at(2, 1)), Some(("https://b.test/".into(), vec![span(2, 0..7)])));
    assert_eq!([link(at(0, 2)), link(at(1, 9)), link(at(2, 9))], [None, None, None]);
}

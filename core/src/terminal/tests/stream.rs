//! Properties of the tap and the grid, for any output.

use alacritty_terminal::{
    Term,
    event::VoidListener,
    grid::Dimensions,
    index::{Line, Side},
    term::cell::{Cell, Flags},
    vte::ansi::Processor,
};
use proptest::{collection::vec, prelude::*, sample::select};

use super::*;
use crate::terminal::tap::{LONGEST_STRING, Tap, Token};

/// Whole sequences, of the kinds that draw.
fn drawing() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => "[ -~]{1,30}",
        2 => "[é中😀─a\u{301}]{1,3}",
        3 => "\r\n|\r|\n|\t|\x08|\x0e|\x0f",
        3 => "\x1b\\[[0-9]{0,1}(;[0-9]{1,2})?[@A-HJ-MPSTXdrsu]",
        3 => "\x1b\\[(|0|1|2|4|7|31|39|44|49|4:3|[345]8;5;[0-9]{0,3}|[34]8;2(;[0-9]{1,3}){2,4})m",
        1 => "\x1b\\[(4|\\?6|\\?7|\\?1049)[hl]",
        1 => "\x1b([78DEM]|[()][0B])",
        1 => "x\x1b\\[[0-9]b",
        1 => "\x1b]8;id=a;(https://a\\.test)?\x07",
    ]
}

/// Anything at all, with enough near misses to reach every state.
fn wild() -> impl Strategy<Value = Vec<u8>> {
    let scraps = "\x1b \x1b[ \x1b[? \x1b] \x1bP \x1b_ \x1b\\ \x07 \x18 \x1bc \x1b#8 ; 65535 2026h 2026l \x1b[?2027h 6n c $p +q >1u <u \
        ?u 3J 16t 11;? 4;1;? 52;c;aGk= 7501;? 7501;state=blocked 9;hi 777;notify;a;b";
    let piece = prop_oneof![
        3 => drawing().prop_map(String::into_bytes),
        3 => select(scraps.split(' ').collect::<Vec<_>>()).prop_map(Vec::from),
        1 => "\x1b\\[[?>=<]?[0-9]{0,5}(;[0-9]{0,5}){0,2}[ $]?[@-~]".prop_map(String::into_bytes),
        1 => "[1⚠👍🏽🇩\u{200d}\u{fe0f}]{1,4}".prop_map(String::into_bytes),
        1 => vec(any::<u8>(), 1..6),
    ];
    vec(piece, 0..80).prop_map(|pieces| pieces.concat())
}

fn cells(emulator: &mut Emulator) -> Vec<Vec<Cell>> {
    emulator.frame().rows.iter().map(|row| row.cells.to_vec()).collect()
}

/// A link without an id is given a new one each time, so links are compared by their address.
fn outcome(mut emulator: Emulator) -> impl PartialEq + std::fmt::Debug {
    let look = |cell: &Cell| {
        let address = cell.hyperlink().map(|link| link.uri().to_owned());
        (cell.c, cell.fg, cell.bg, cell.flags, cell.zerowidth().map(<[char]>::to_vec), address)
    };
    let screen: Vec<_> = cells(&mut emulator).iter().flatten().map(look).collect();
    (screen, emulator.frame().cursor, emulator.status(), emulator.take_input())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_split_of_the_stream_gives_the_same_result(bytes in wild(), steps in vec(1..12_usize, 1..8)) {
        let (mut whole, mut split) = (emulator(12, 5, ""), emulator(12, 5, ""));
        whole.feed(&bytes);
        let (mut rest, mut steps) = (&bytes[..], steps.iter().cycle());
        while !rest.is_empty() {
            split.feed(rest.split_off(..rest.len().min(*steps.next().unwrap())).unwrap());
        }
        prop_assert_eq!(outcome(whole), outcome(split));
    }

    #[test]
    fn our_short_cuts_draw_what_the_grid_library_draws_alone(pieces in vec(drawing(), 0..30), columns in 2..24_u16) {
        let mut term = Term::new(Default::default(), &Size { columns, rows: 5 }, VoidListener);
        let (mut parser, mut output, mut theirs) = (<Processor>::new(), String::new(), Vec::new());
        for character in pieces.concat().chars().chain(['\r']) {
            output.push(character);
            parser.advance(&mut term, character.to_string().as_bytes());
            theirs = (0..term.screen_lines()).map(|line| term.grid()[Line::from(line)][..].to_vec()).collect();
            // From here we differ on purpose: see the test of half a wide character.
            let halved = |pair: &[Cell]| pair[1].flags.contains(Flags::WIDE_CHAR_SPACER) && !pair[0].flags.contains(Flags::WIDE_CHAR);
            if theirs.iter().any(|row| row.windows(2).any(halved)) {
                break;
            }
        }
        prop_assert_eq!(cells(&mut emulator(columns, 5, &output)), theirs);
    }

    #[test]
    fn bytes_that_are_not_utf8_are_replaced_as_the_standard_says(bytes in vec(0x7e..=0xff_u8, 0..40)) {
        let (bytes, mut text) = ([&bytes[..], b"."].concat(), String::new());
        Tap::default().feed(&bytes, |token| match token {
            Token::Ascii(run) => text += str::from_utf8(run).unwrap(),
            Token::Char(character) => text.push(character),
            Token::Control(byte) => text.push(byte.into()),
            other => panic!("{other:?}"),
        });
        prop_assert_eq!(text, String::from_utf8_lossy(&bytes));
    }

    #[test]
    fn no_output_breaks_a_terminal_that_is_being_used(
        steps in vec((wild(), 0..9_u8, 0..30_u16, 0..9_u16), 1..8),
    ) {
        let mut emulator = emulator(10, 4, "");
        for (bytes, action, x, y) in steps {
            emulator.feed(&bytes);
            let place = at(y.into(), x.into());
            match action {
                0 | 1 => emulator.resize(Size { columns: x, rows: y }, [8, 16]),
                2 => emulator.feed(&b"a line to pack\r\n".repeat(200)),
                3 => emulator.scroll(i32::from(x) * 20 - 100),
                4 => emulator.select_from(place, Side::Left, [Unit::Word, Unit::Line, Unit::Block][usize::from(x % 3)]),
                5 => emulator.select_to(place, Side::Right),
                6 => drop(emulator.find(["a", "中", " "][usize::from(x % 3)], Step::Older)),
                7 => emulator.select_all(),
                _ => emulator.hide(),
            }
            let _ = (emulator.link_at(place), emulator.selected_text(), emulator.text());
            let frame = emulator.frame();
            let (columns, rows) = (usize::from(frame.size.columns), usize::from(frame.size.rows));
            prop_assert!(frame.rows.len() == rows && frame.rows.iter().all(|row| row.cells.len() == columns));
            prop_assert!(frame.cursor.is_none_or(|cursor| cursor.place.row < rows && cursor.place.column < columns));
            prop_assert!(frame.offset <= frame.history);
        }
        emulator.feed(b"\x18\x1bcwell");
        emulator.resize(Size::default(), [8, 16]);
        emulator.feed(b"\x1bcstill here");
        prop_assert_eq!(emulator.text(), "still here");
    }
}

#[test]
fn an_endless_sequence_is_dropped_whole_and_what_follows_is_shown() {
    for (start, filler, end) in
        [("]52;c;", b'A', "\x07"), ("P+q", b'0', "\x1b\\"), ("_G", b'x', "\x1b\\"), ("[", b'1', "m")]
    {
        let mut emulator = emulator(20, 2, &format!("\x1b{start}"));
        emulator.set_focus(true);
        emulator.feed(&vec![filler; 2 * LONGEST_STRING]);
        emulator.feed(format!("{end}after").as_bytes());
        assert_eq!(
            (emulator.text(), emulator.take_copied(), sent(&mut emulator)),
            ("after".into(), None, "".into())
        );
    }
}

#[test]
fn a_cell_takes_only_so_many_marks() {
    for base in ["e", "中"] {
        let emulator = emulator(2, 2, &format!("{base}{}", "\u{301}".repeat(5000)));
        assert_eq!(emulator.text().chars().count(), 17);
    }
}

#[test]
fn half_a_wide_character_in_the_first_column_is_copied_as_nothing() {
    let mut emulator = emulator(6, 2, "中ab\r\x1b[P");
    emulator.select_all();
    assert_eq!([emulator.text(), emulator.selected_text().unwrap()], ["ab", "ab\n"]);
}

#[test]
fn text_over_half_a_wide_character_loses_nothing() {
    assert_eq!(emulator(10, 1, "a中\r\x1b[2Xxyz").text(), "xyz");
    assert_eq!(emulator(10, 1, "a中\r\x1b[2Xééé").text(), "ééé");
}

const EMOJI: [&str; 9] = ["⚠️", "✅", "1️⃣", "👍🏽", "☝🏽", "🇩🇪", "👨‍👩‍👧‍👦", "🏃🏽‍♀️", "❤️‍🔥"];

fn column_after(output: &str) -> usize {
    emulator(20, 2, output).frame().cursor.unwrap().place.column
}

#[test]
fn a_symbol_in_its_emoji_form_is_as_wide_as_the_program_believes() {
    let after = |reports: &[&str]| {
        column_after(
            &(reports.iter().map(|report| format!("\x1b]7501;state={report}\x07")).collect::<String>()
                + "⚠️"),
        )
    };
    assert_eq!([after(&[]), after(&["idle:app=codex"]), after(&["idle:app=pi", "clear"])], [1; 3]);
    assert_eq!([after(&["idle:app=pi"]), after(&["working:app=claude-code"])], [2; 2]);
}

#[test]
fn an_emoji_takes_two_cells_however_it_is_spelled() {
    let column = |output: &str| column_after(&format!("\x1b[?2027h{output}"));
    for emoji in EMOJI {
        assert_eq!([column(emoji), column(&emoji.repeat(2))], [2, 4], "{emoji}");
    }
    assert_eq!(["⚠", "a\u{fe0f}", "a🏽", "🇩🇪🇫", "a\u{200d}中"].map(column), [1, 1, 3, 3, 3]);
}

#[test]
fn emoji_keep_their_cells_at_the_margin_and_in_the_scrollback() {
    for (emoji, lead) in EMOJI.into_iter().flat_map(|emoji| ["ab", "abc", "abcd"].map(|lead| (emoji, lead))) {
        let line = format!("{lead}{emoji}z");
        let mut emulator = emulator(4, 2, &format!("\x1b[?2027h{line}"));
        let before = cells(&mut emulator);
        assert_eq!(emulator.text(), line);
        assert_eq!(before[1][if lead == "ab" { 0 } else { 2 }].c, 'z', "{line}");
        emulator.feed("\r\n".repeat(300).as_bytes());
        emulator.scroll_to(usize::MAX);
        assert_eq!(cells(&mut emulator), before, "{line}");
    }
}

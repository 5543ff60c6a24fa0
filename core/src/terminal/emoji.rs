//! An emoji takes two cells, however many characters spell it. Agents lay their screens out that way.

use std::{iter, mem};

use alacritty_terminal::{
    Term,
    event::EventListener,
    index::Point,
    term::cell::{Cell, Flags},
    vte::ansi::Handler,
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::print::before_cursor;

const JOINER: char = '\u{200d}';
/// Asks for a symbol such as ⚠ in its emoji form.
pub(super) const SELECTOR: char = '\u{fe0f}';

/// Adds `character` to the emoji at `at`, if that is where it belongs.
pub(super) fn extend<T: EventListener>(term: &mut Term<T>, at: Point, character: char) -> bool {
    let cell = &term.grid()[at];
    // A skin tone makes one grapheme with any letter. A flag's second half, and what follows a joiner, are surer.
    let must_fit = match character {
        '\u{1f3fb}'..='\u{1f3ff}' => true,
        '\u{1f1e6}'..='\u{1f1ff}' => false,
        '\u{2190}'.. if spelling(cell).last() == Some(JOINER) => false,
        _ => return false,
    };
    let text: String = spelling(cell).chain([character]).collect();
    if text.graphemes(true).count() > 1 || must_fit && text.width() != 2 {
        return false;
    }
    term.grid_mut()[at].push_zerowidth(character);
    widen(term, at);
    true
}

/// Gives a second cell to the symbol that [`SELECTOR`] has just followed. Programs disagree on whether it should.
pub(super) fn widen_selected<T: EventListener>(term: &mut Term<T>) {
    let at = before_cursor(term);
    if spelling(&term.grid()[at]).collect::<String>().width() == 2 {
        widen(term, at);
    }
}

/// A cell's character and its marks.
pub fn spelling(cell: &Cell) -> impl Iterator<Item = char> {
    iter::once(cell.c).chain(cell.zerowidth().unwrap_or_default().iter().copied())
}

fn widen<T: EventListener>(term: &mut Term<T>, at: Point) {
    let grid = term.grid_mut();
    if !grid[at].flags.contains(Flags::WIDE_CHAR) {
        (grid.cursor.point, grid.cursor.input_needs_wrap) = (at, false);
        let cell = grid[at].clone();
        print_wide(term, &cell);
    }
}

/// Gives `cell` two columns at the cursor. The grid would go by its first character alone.
pub(super) fn print_wide<T: EventListener>(term: &mut Term<T>, cell: &Cell) {
    let flags = cell.flags - (Flags::WIDE_CHAR | Flags::WRAPLINE | Flags::LEADING_WIDE_CHAR_SPACER);
    let mut style = Cell { c: ' ', fg: cell.fg, bg: cell.bg, flags, extra: None };
    style.set_hyperlink(cell.hyperlink());
    style.set_underline_color(cell.underline_color());
    let style = mem::replace(&mut term.grid_mut().cursor.template, style);
    term.input('\u{3000}');
    let at = before_cursor(term);
    let grid = term.grid_mut();
    (grid[at].c, grid[at].extra, grid.cursor.template) = (cell.c, cell.extra.clone(), style);
}

//! Putting text on the grid.

use alacritty_terminal::{
    Term,
    event::EventListener,
    grid::{Charsets, Dimensions},
    index::Column,
    term::{
        TermMode,
        cell::{Cell, Flags},
    },
    vte::ansi::Handler,
};
use unicode_width::UnicodeWidthChar;

/// More than any script or emoji needs on one cell.
const MOST_MARKS: usize = 16;

pub(super) fn character<T: EventListener>(term: &mut Term<T>, character: char) {
    if character.width() == Some(0) && marks_before_cursor(term) >= MOST_MARKS {
        return;
    }
    term.input(character);
}

/// The marks on the cell that the next one would join.
fn marks_before_cursor<T>(term: &Term<T>) -> usize {
    let cursor = &term.grid().cursor;
    let row = &term.grid()[cursor.point.line];
    let column = cursor.point.column.0.saturating_sub(usize::from(!cursor.input_needs_wrap));
    let spacer = row[Column(column)].flags.contains(Flags::WIDE_CHAR_SPACER);
    row[Column(column.saturating_sub(usize::from(spacer)))].zerowidth().map_or(0, <[char]>::len)
}

/// The same as printing each byte, but a row at a time: nearly all output goes through here.
#[inline]
pub(super) fn ascii<T: EventListener>(term: &mut Term<T>, mut text: &[u8]) {
    let plain = *term.mode() & (TermMode::INSERT | TermMode::LINE_WRAP) == TermMode::LINE_WRAP
        && term.grid().cursor.charsets == Charsets::default();
    while let Some(&first) = text.first() {
        let mut written = if plain { fill_row(term, text) } else { 0 };
        if written == 0 {
            term.input(char::from(first));
            written = 1;
        }
        text = &text[written..];
    }
}

/// Writes what fits in the cursor's row. Gives 0 where a wrap or half a wide character needs care.
#[inline]
fn fill_row<T>(term: &mut Term<T>, text: &[u8]) -> usize {
    let grid = term.grid_mut();
    if grid.cursor.input_needs_wrap {
        return 0;
    }
    let (point, columns) = (grid.cursor.point, grid.columns());
    let count = text.len().min(columns - point.column.0);
    let Cell { fg, bg, flags, .. } = grid.cursor.template;
    let extra = grid.cursor.template.extra.clone();
    let cells = &mut grid[point.line][point.column..point.column + count];
    if (cells[0].flags | cells[count - 1].flags).intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER) {
        return 0;
    }
    for (cell, &byte) in cells.iter_mut().zip(text) {
        (cell.c, cell.fg, cell.bg, cell.flags) = (char::from(byte), fg, bg, flags);
        if extra.is_some() || cell.extra.is_some() {
            cell.extra.clone_from(&extra);
        }
    }
    let end = point.column.0 + count;
    grid.cursor.point.column = Column(end.min(columns - 1));
    grid.cursor.input_needs_wrap = end == columns;
    count
}

//! Putting text on the grid, with short cuts for what most output is made of.

use alacritty_terminal::{
    Term,
    event::EventListener,
    grid::{Charsets, Dimensions},
    index::{Column, Point},
    term::{
        TermMode,
        cell::{Cell, Flags},
    },
    vte::ansi::{Attr, Color, Handler, NamedColor, Rgb},
};
use unicode_width::UnicodeWidthChar;

use super::emoji;

/// More than any script or emoji needs on one cell.
const MOST_MARKS: usize = 16;

pub(super) fn character<T: EventListener>(term: &mut Term<T>, character: char) {
    let before = before_cursor(term);
    let full = term.grid()[before].zerowidth().is_some_and(|marks| marks.len() >= MOST_MARKS);
    let follows = before != term.grid().cursor.point || term.grid().cursor.input_needs_wrap;
    if full && character.width() == Some(0) || !full && follows && emoji::extend(term, before, character) {
        return;
    }
    // Erasing a wide character can leave its second half. Writing there would blank the cell before.
    let grid = term.grid_mut();
    let Point { line, column } = grid.cursor.point;
    if column > 0 && !grid[line][column - 1].flags.contains(Flags::WIDE_CHAR) {
        grid[line][column].flags.remove(Flags::WIDE_CHAR_SPACER);
    }
    term.input(character);
}

/// The cell that a mark would join.
pub(super) fn before_cursor<T>(term: &Term<T>) -> Point {
    let cursor = &term.grid().cursor;
    let column = cursor.point.column.0.saturating_sub(usize::from(!cursor.input_needs_wrap));
    let spacer = term.grid()[cursor.point.line][Column(column)].flags.contains(Flags::WIDE_CHAR_SPACER);
    Point::new(cursor.point.line, Column(column.saturating_sub(usize::from(spacer))))
}

/// The same as printing each byte, but a row at a time: nearly all output goes through here.
#[inline]
pub(super) fn ascii<T: EventListener>(term: &mut Term<T>, mut text: &[u8]) {
    let plain = *term.mode() & (TermMode::INSERT | TermMode::LINE_WRAP) == TermMode::LINE_WRAP
        && term.grid().cursor.charsets == Charsets::default();
    while let Some(&first) = text.first() {
        let mut written = if plain { fill_row(term, text) } else { 0 };
        if written == 0 {
            character(term, char::from(first));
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
    let edges = cells[0].flags | cells[1.min(count - 1)].flags | cells[count - 1].flags;
    if edges.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER) {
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

/// The parameters of an `SGR` that only sets or resets a colour. The parser takes any other.
#[inline]
pub(super) fn simple_style(parameters: &[u8]) -> Option<Attr> {
    let (mut numbers, mut last) = ([0_u8; 5], 0);
    for &byte in parameters {
        match byte {
            b'0'..=b'9' => numbers[last] = numbers[last].checked_mul(10)?.checked_add(byte - b'0')?,
            b';' if last < 4 => last += 1,
            _ => return None,
        }
    }
    Some(match numbers[..=last] {
        [0] => Attr::Reset,
        [39] => Attr::Foreground(Color::Named(NamedColor::Foreground)),
        [49] => Attr::Background(Color::Named(NamedColor::Background)),
        [38, 5, index] => Attr::Foreground(Color::Indexed(index)),
        [48, 5, index] => Attr::Background(Color::Indexed(index)),
        [38, 2, r, g, b] => Attr::Foreground(Color::Spec(Rgb { r, g, b })),
        [48, 2, r, g, b] => Attr::Background(Color::Spec(Rgb { r, g, b })),
        _ => return None,
    })
}

//! Reading what is there: scrolling and selecting.

use std::ops::RangeInclusive;

use alacritty_terminal::{
    grid::{Dimensions, Scroll},
    index::{Column, Line, Point, Side},
    selection::{Selection, SelectionRange, SelectionType},
    term::{TermMode, cell::Flags},
};

use super::Emulator;
use crate::terminal::{
    Place, SCROLLBACK_LINES,
    emoji::spelling,
    scrollback::{SPACER, used, wraps},
};

/// What a drag selects by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Character,
    Word,
    Line,
    Block,
}

impl Emulator {
    /// The lines above the screen, packed or not.
    pub(super) fn history(&self) -> usize {
        let packed = if self.in_mode(TermMode::ALT_SCREEN) { 0 } else { self.scrollback.rows() };
        (self.term.history_size() + packed).min(SCROLLBACK_LINES)
    }

    /// Moves the view by lines, towards the top.
    pub fn scroll(&mut self, lines: i32) {
        self.scroll_to(self.term.grid().display_offset().saturating_add_signed(lines as isize));
    }

    /// Shows the screen as it was this many lines ago.
    pub fn scroll_to(&mut self, offset: usize) {
        if offset > self.term.history_size() {
            self.unpack();
        }
        let delta = offset.min(SCROLLBACK_LINES) as i32 - self.term.grid().display_offset() as i32;
        self.term.scroll_display(Scroll::Delta(delta));
    }

    /// Whether the program has the alternate screen, which has no scrollback.
    pub fn is_full_screen(&self) -> bool {
        self.in_mode(TermMode::ALT_SCREEN)
    }

    pub fn select_from(&mut self, place: Place, side: Side, unit: Unit) {
        let kind = match unit {
            Unit::Character => SelectionType::Simple,
            Unit::Word => SelectionType::Semantic,
            Unit::Line => SelectionType::Lines,
            Unit::Block => SelectionType::Block,
        };
        self.term.selection = Some(Selection::new(kind, self.point(place), side));
    }

    pub fn select_to(&mut self, place: Place, side: Side) {
        let point = self.point(place);
        if let Some(selection) = &mut self.term.selection {
            selection.update(point, side);
        }
    }

    pub fn select_all(&mut self) {
        self.unpack();
        let last = Point::new(self.term.bottommost_line(), self.term.last_column());
        self.select(&(Point::new(self.term.topmost_line(), Column(0))..=last));
    }

    pub fn clear_selection(&mut self) {
        self.term.selection = None;
    }

    /// With the line breaks that the program wrote, and none where a row only wrapped.
    pub fn selected_text(&self) -> Option<String> {
        let mut text = self.text_in(self.selected()?);
        if self.term.selection.as_ref()?.ty == SelectionType::Lines {
            text.push('\n');
        }
        Some(text).filter(|text| !text.is_empty())
    }

    /// A block with no width can start beyond the last column.
    pub(super) fn selected(&self) -> Option<SelectionRange> {
        let range = self.term.selection.as_ref()?.to_range(&self.term)?;
        (!range.is_block || range.start.column <= range.end.column).then_some(range)
    }

    /// Not the grid's own, which panics or reads another row where it meets half a wide character.
    pub(super) fn text_in(&self, SelectionRange { start, end, is_block }: SelectionRange) -> String {
        let mut text = String::new();
        for line in (start.line.0..=end.line.0).map(Line) {
            let row = &self.term.grid()[line][..];
            let first = if is_block || line == start.line { start.column.0 } else { 0 };
            let first = first.saturating_sub(usize::from(row[first].flags.contains(Flags::WIDE_CHAR_SPACER)));
            let beyond = if is_block || line == end.line { end.column.0 + 1 } else { row.len() };
            let mut tab_stop = 0;
            for (column, cell) in row.iter().enumerate().take(beyond.min(used(row))).skip(first) {
                if !(cell.flags.intersects(SPACER) || column < tab_stop && cell.c == ' ') {
                    tab_stop = if cell.c == '\t' { (column + 1).next_multiple_of(8) } else { 0 };
                    text.extend(spelling(cell));
                }
            }
            text.extend((line != end.line && (is_block || !wraps(row))).then_some('\n'));
        }
        text
    }

    pub(super) fn select(&mut self, range: &RangeInclusive<Point>) {
        let mut selection = Selection::new(SelectionType::Simple, *range.start(), Side::Left);
        selection.update(*range.end(), Side::Right);
        self.term.selection = Some(selection);
    }
}

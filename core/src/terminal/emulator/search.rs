//! Finding words on the screen and in the scrollback.

use std::ops::{Range, RangeInclusive};

use alacritty_terminal::{
    Grid,
    grid::Dimensions,
    index::{Column, Line, Point},
    term::cell::Cell,
};
use regex::{Regex, RegexBuilder};

use super::Emulator;
use crate::terminal::{
    Place,
    emoji::spelling,
    scrollback::{SPACER, used, wraps},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Keep to the present match, if it still is one.
    Stay,
    Older,
    Newer,
}

/// The selected match, counted from the newest, and how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub number: usize,
    pub of: usize,
}

pub(super) struct Search {
    pattern: Regex,
    /// Of the whole grid, kept from one key to the next until the grid changes.
    text: Option<Text>,
}

/// Rows of the grid as one string, with wrapped ones joined.
struct Text {
    string: String,
    top: Line,
    /// Where each row begins in the string.
    rows: Vec<usize>,
}

impl Emulator {
    /// Selects a match of `query` and brings it into view. Case matters only if the query has a capital.
    pub fn find(&mut self, query: &str, step: Step) -> Option<Found> {
        let selected = self.selected();
        self.clear_selection();
        let known = self.search.take().and_then(|search| search.text);
        let mut pattern = RegexBuilder::new(&regex::escape(query));
        pattern.case_insensitive(!query.chars().any(char::is_uppercase));
        let pattern = pattern.build().ok().filter(|_| !query.is_empty())?;

        self.unpack();
        let (first_shown, last_shown) =
            (self.point(Place::default()), self.point(Place { row: usize::MAX, column: usize::MAX }));
        let grid = self.term.grid();
        let text = known.unwrap_or_else(|| Text::of(grid, grid.topmost_line(), grid.bottommost_line()));
        let matches: Vec<_> = pattern.find_iter(&text.string).map(|found| found.range()).collect();
        let (of, from) = (matches.len(), text.offset(grid, selected.map_or(last_shown, |range| range.start)));
        let up_to = matches.partition_point(|found| found.start <= from);
        let index = match step {
            Step::Stay => up_to + of.saturating_sub(1),
            Step::Older => matches.partition_point(|found| found.start < from) + of.saturating_sub(1),
            Step::Newer => up_to,
        };
        let found = index.checked_rem(of).map(|index| (index, text.cells(grid, matches[index].clone())));
        self.search = Some(Search { pattern, text: Some(text) });

        let (index, cells) = found?;
        self.select(&cells);
        if !(first_shown.line..=last_shown.line).contains(&cells.start().line) {
            self.scroll_to((self.term.screen_lines() as i32 / 2 - cells.start().line.0).max(0) as usize);
        }
        Some(Found { number: of - index, of })
    }

    pub fn stop_finding(&mut self) {
        self.search = None;
    }

    pub(super) fn matches(&self, top: Line, bottom: Line) -> Vec<RangeInclusive<Point>> {
        let Some(search) = &self.search else { return Vec::new() };
        let (grid, text) = (self.term.grid(), Text::of(self.term.grid(), top, bottom));
        search.pattern.find_iter(&text.string).map(|found| text.cells(grid, found.range())).collect()
    }

    pub(super) fn forget_searched_text(&mut self) {
        self.search.iter_mut().for_each(|search| search.text = None);
    }
}

fn characters(cell: &Cell) -> impl Iterator<Item = char> {
    let count = if cell.flags.intersects(SPACER) { 0 } else { usize::MAX };
    spelling(cell).map(|character| if character == '\t' { ' ' } else { character }).take(count)
}

fn bytes(cell: &Cell) -> usize {
    characters(cell).map(char::len_utf8).sum()
}

impl Text {
    fn of(grid: &Grid<Cell>, top: Line, bottom: Line) -> Self {
        let (mut string, mut rows) = (String::new(), Vec::new());
        for row in (top.0..=bottom.0).map(|line| &grid[Line(line)][..]) {
            rows.push(string.len());
            // One blank stays, for a query that is typed as far as the space after a line's last word.
            let end = row.len().min(used(row) + 1);
            row[..end].iter().flat_map(characters).for_each(|character| string.push(character));
            string.extend((!wraps(row)).then_some('\n'));
        }
        Self { string, top, rows }
    }

    fn offset(&self, grid: &Grid<Cell>, point: Point) -> usize {
        let row = (point.line.0 - self.top.0) as usize;
        let within: usize = grid[point.line][..point.column].iter().map(bytes).sum();
        (self.rows[row] + within).min(self.rows.get(row + 1).unwrap_or(&self.string.len()).saturating_sub(1))
    }

    fn cells(&self, grid: &Grid<Cell>, range: Range<usize>) -> RangeInclusive<Point> {
        let cell_of = |offset: usize| {
            let row = self.rows.partition_point(|&start| start <= offset) - 1;
            let (line, mut end) = (self.top + row, self.rows[row]);
            let column = grid[line][..].iter().position(|cell| {
                end += bytes(cell);
                end > offset
            });
            Point::new(line, column.map_or(grid.last_column(), Column))
        };
        cell_of(range.start)..=cell_of(range.end - 1)
    }
}

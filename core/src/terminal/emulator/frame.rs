//! What a view draws. A row that has not changed is shared with the frame before, even if it has moved.

use std::{
    mem,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use alacritty_terminal::{
    grid::Dimensions,
    index::{Line, Point},
    term::{
        TermMode,
        cell::{Cell, Flags},
    },
    vte::ansi::{Color, CursorShape},
};

use super::Emulator;
use crate::terminal::{Palette, Place, Size};

/// A program that never ends its synchronized update freezes the picture for this long.
const LONGEST_HOLD: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct Frame {
    pub size: Size,
    pub rows: Vec<Arc<Row>>,
    pub palette: Palette,
    /// Absent when it is scrolled out of view.
    pub cursor: Option<Cursor>,
    pub selection: Vec<Span>,
    pub matches: Vec<Span>,
    /// How many lines are above the screen, and how many of them the view has gone back.
    pub history: usize,
    pub offset: usize,
}

#[derive(Debug)]
pub struct Row {
    pub cells: Box<[Cell]>,
    digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub place: Place,
    pub shape: CursorShape,
}

/// Cells next to each other in a row of the frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub row: usize,
    pub columns: Range<usize>,
}

#[derive(Default)]
pub(super) struct Frames {
    /// The newest one. There is none while nothing shows the terminal.
    last: Option<Arc<Frame>>,
    hold: Option<Instant>,
    taken_in_piece: bool,
    bytes: usize,
}

impl Frames {
    pub(super) fn begin_piece(&mut self, bytes: usize) {
        self.taken_in_piece = false;
        self.bytes = self.bytes.saturating_add(bytes);
    }

    pub(super) fn held_until(&self) -> Option<Instant> {
        self.hold.filter(|&until| until > Instant::now())
    }

    pub(super) fn release(&mut self) {
        self.hold = None;
    }
}

impl Emulator {
    /// The screen now, or as it was before the synchronized update that is under way.
    pub fn frame(&mut self) -> Arc<Frame> {
        match &self.frames.last {
            Some(last) if self.frames.held_until().is_some() => Arc::clone(last),
            _ => self.take_frame(),
        }
    }

    /// When a synchronized update that is under way stops being waited for.
    pub fn frame_held_until(&self) -> Option<Instant> {
        self.frames.held_until()
    }

    /// How much output there has been since this was last asked.
    pub fn take_output_count(&mut self) -> usize {
        mem::take(&mut self.frames.bytes)
    }

    pub(in crate::terminal) fn is_shown(&self) -> bool {
        self.frames.last.is_some()
    }

    /// Nothing shows the terminal any more.
    pub fn hide(&mut self) {
        self.set_focus(false);
        self.frames.last = None;
        self.pack();
    }

    pub(super) fn hold_frame(&mut self) {
        if self.frames.hold.is_none() {
            // One update may follow another with no gap in which a view could see the first.
            if self.frames.last.is_some() && !mem::replace(&mut self.frames.taken_in_piece, true) {
                self.keep_view(0, 0);
                self.take_frame();
            }
            self.frames.hold = Some(Instant::now() + LONGEST_HOLD);
        }
    }

    fn take_frame(&mut self) -> Arc<Frame> {
        let top = self.point(Place::default()).line;
        let bottom = top + (self.term.screen_lines() - 1);
        let matches = self.matches(top, bottom);
        let grid = self.term.grid();
        let known = self.frames.last.as_ref().map_or(&[][..], |last| &last.rows);
        let rows = (top.0..=bottom.0).map(|line| {
            let cells = &grid[Line(line)][..];
            let digest = digest(cells);
            let same = known.iter().find(|row| row.digest == digest && *row.cells == *cells);
            same.cloned().unwrap_or_else(|| Arc::new(Row { cells: cells.into(), digest }))
        });
        let selected = self.selected();
        let frame = Arc::new(Frame {
            size: self.size(),
            rows: rows.collect(),
            palette: self.palette(),
            cursor: self.cursor(),
            selection: selected
                .map(|range| self.spans(range.start, range.end, range.is_block))
                .unwrap_or_default(),
            matches: matches
                .iter()
                .flat_map(|found| self.spans(*found.start(), *found.end(), false))
                .collect(),
            history: self.history(),
            offset: grid.display_offset(),
        });
        Arc::clone(self.frames.last.insert(frame))
    }

    fn cursor(&self) -> Option<Cursor> {
        let grid = self.term.grid();
        let point = grid.cursor.point;
        let row = point.line.0 as usize + grid.display_offset();
        let on_spacer = grid[point].flags.contains(Flags::WIDE_CHAR_SPACER);
        let column = point.column.0.saturating_sub(usize::from(on_spacer));
        let shown = self.in_mode(TermMode::SHOW_CURSOR);
        let shape = if shown { self.term.cursor_style().shape } else { CursorShape::Hidden };
        (row < grid.screen_lines()).then_some(Cursor { place: Place { row, column }, shape })
    }

    /// The part in view of the cells from `start` to `end`, or of the block with those corners.
    pub(super) fn spans(&self, start: Point, end: Point, block: bool) -> Vec<Span> {
        let (grid, top) = (self.term.grid(), self.point(Place::default()).line);
        let rows = (0..grid.screen_lines()).filter(|&row| (start.line..=end.line).contains(&(top + row)));
        rows.map(|row| {
            let line = top + row;
            let first = if block || line == start.line { start.column.0 } else { 0 };
            let last = if block || line == end.line { end.column } else { grid.last_column() };
            let wide = grid[line][last].flags.contains(Flags::WIDE_CHAR);
            Span { row, columns: first..(last.0 + 1 + usize::from(wide)).min(grid.columns()) }
        })
        .collect()
    }
}

/// Quick, and only a hint: rows with the same digest are still compared.
fn digest(cells: &[Cell]) -> u64 {
    let shade = |color| match color {
        Color::Named(name) => name as u64,
        Color::Indexed(index) => u64::from(index),
        Color::Spec(rgb) => u64::from(rgb.r) << 16 | u64::from(rgb.g) << 8 | u64::from(rgb.b),
    };
    cells.iter().fold(0, |sum: u64, cell| {
        sum.wrapping_mul(31).wrapping_add(u64::from(cell.c) ^ shade(cell.fg) << 16 ^ shade(cell.bg) << 40)
    })
}

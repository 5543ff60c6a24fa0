//! Old lines, packed as text with runs of style.
//!
//! A grid cell takes 24 bytes, so a full scrollback would take some 30 MB a session. The grid keeps
//! only its newest rows, and gets the rest back when someone scrolls or searches that far.

use std::{collections::VecDeque, mem};

use alacritty_terminal::{
    Grid, Term,
    event::VoidListener,
    grid::{Dimensions, Scroll},
    index::Line,
    term::{
        Config,
        cell::{Cell, Flags},
    },
    vte::ansi::Handler,
};

pub const SCROLLBACK_LINES: usize = 10_000;
/// Rows left in the grid, for a short look back and for a window that grows taller.
const KEPT_ROWS: usize = 128;
const BLOCK_ROWS: usize = 64;
/// Only reached by output with a new link or colour on nearly every cell.
const MOST_BYTES: usize = 48 << 20;

/// What the grid works out again when the text is printed.
const LAYOUT: Flags = Flags::WRAPLINE
    .union(Flags::WIDE_CHAR)
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER);
const SPACER: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);

#[derive(Debug, Default)]
pub(super) struct Scrollback {
    /// Oldest first.
    blocks: VecDeque<Block>,
    rows: usize,
    bytes: usize,
}

/// Lines with no width of their own, so a resize need not touch them.
#[derive(Debug, Default)]
struct Block {
    text: Vec<u8>,
    /// Each style, and where in `text` it starts.
    styles: Vec<(usize, Cell)>,
    rows: usize,
    bytes: usize,
}

impl Scrollback {
    /// The rows held here, at the width that they had.
    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// Takes the grid's older rows, if it has enough to be worth it.
    pub(super) fn pack(&mut self, grid: &mut Grid<Cell>) {
        let history = grid.history_size();
        if history < KEPT_ROWS + BLOCK_ROWS {
            return;
        }
        // A line is kept in one piece where it can be, so that it reflows as one.
        let wraps = |back: &usize| wraps(&grid[Line(-(*back as i32) - 1)][..]);
        let kept = (KEPT_ROWS..KEPT_ROWS + BLOCK_ROWS).find(|back| !wraps(back)).unwrap_or(KEPT_ROWS);
        if history == SCROLLBACK_LINES {
            // The grid has been dropping rows that came after ours.
            *self = Self::default();
        }
        let mut block = Block::default();
        block.text.reserve((history - kept) * (grid.columns() + 1));
        (kept + 1..=history).rev().for_each(|back| block.push(&grid[Line(-(back as i32))][..]));
        block.text.shrink_to_fit();
        block.styles.shrink_to_fit();
        block.bytes += block.text.len() + size_of_val(&block.styles[..]);
        (self.rows, self.bytes) = (self.rows + block.rows, self.bytes + block.bytes);
        self.blocks.push_back(block);
        while let Some(oldest) = self
            .blocks
            .pop_front_if(|oldest| self.rows - oldest.rows >= SCROLLBACK_LINES || self.bytes > MOST_BYTES)
        {
            (self.rows, self.bytes) = (self.rows - oldest.rows, self.bytes - oldest.bytes);
        }
        grid.update_history(kept);
        grid.update_history(SCROLLBACK_LINES);
    }

    /// Puts everything back above the grid's own rows, wrapped to its present width.
    pub(super) fn unpack(&mut self, grid: &mut Grid<Cell>) {
        let blocks = mem::take(self).blocks;
        if blocks.is_empty() || grid.history_size() == SCROLLBACK_LINES {
            return;
        }
        let config = Config { scrolling_history: SCROLLBACK_LINES, ..Config::default() };
        let mut scratch = Term::new(config, grid, VoidListener);
        blocks.iter().for_each(|block| block.print(&mut scratch));

        let whole = scratch.grid_mut();
        let screen = Line(0)..Line(grid.screen_lines() as i32);
        let cut_short = whole.cursor.point.column > 0;
        if whole.cursor.input_needs_wrap {
            whole.cursor_cell().flags.insert(Flags::WRAPLINE);
        }
        whole.scroll_up(&screen, whole.cursor.point.line.0 as usize + usize::from(cut_short));
        for line in (grid.topmost_line().0..screen.end.0).map(Line) {
            mem::swap(&mut whole[line.max(Line(0))], &mut grid[line]);
            if line < 0 {
                whole.scroll_up(&screen, 1);
            }
        }
        mem::swap(&mut whole.cursor, &mut grid.cursor);
        mem::swap(&mut whole.saved_cursor, &mut grid.saved_cursor);
        whole.scroll_display(Scroll::Delta(grid.display_offset() as i32));
        mem::swap(whole, grid);
    }
}

fn wraps(row: &[Cell]) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

/// Whether two cells differ in their character alone.
#[inline]
fn alike(one: &Cell, other: &Cell) -> bool {
    one.flags == other.flags && one.fg == other.fg && one.bg == other.bg && one.extra == other.extra
}

impl Block {
    fn push(&mut self, row: &[Cell]) {
        let blank = Cell::default();
        let mut rest = &row[..row.iter().rposition(|cell| *cell != blank).map_or(0, |last| last + 1)];
        while let Some(first) = rest.first() {
            let run;
            (run, rest) =
                rest.split_at(rest.iter().position(|cell| !alike(cell, first)).unwrap_or(rest.len()));
            if !first.flags.intersects(SPACER) {
                self.push_run(run);
            }
        }
        if !wraps(row) {
            self.text.push(b'\n');
        }
        self.rows += 1;
    }

    fn push_run(&mut self, run: &[Cell]) {
        let style = Cell { flags: run[0].flags - LAYOUT, ..run[0].clone() };
        if self.styles.last().is_none_or(|(_, last)| !alike(last, &style)) {
            self.bytes += style.hyperlink().map_or(0, |link| link.uri().len() + link.id().len());
            self.styles.push((self.text.len(), style));
        }
        let (start, mut bits) = (self.text.len(), 0);
        self.text.extend(run.iter().map(|cell| {
            bits |= u32::from(cell.c);
            cell.c as u8
        }));
        if bits >= 0x80 {
            self.text.truncate(start);
            run.iter().for_each(|cell| self.text.extend(cell.c.encode_utf8(&mut [0; 4]).as_bytes()));
        }
    }

    fn print(&self, term: &mut Term<VoidListener>) {
        let blank = Cell::default();
        let (mut styles, mut style) = (self.styles.iter().peekable(), &blank);
        for (at, character) in String::from_utf8_lossy(&self.text).char_indices() {
            style = styles.next_if(|(start, _)| *start == at).map_or(style, |(_, next)| next);
            if character == '\n' {
                term.carriage_return();
                term.linefeed();
                continue;
            }
            let wraps = term.grid().cursor.input_needs_wrap;
            if wraps {
                // With no style set, so that the new row is not filled with its background.
                term.input(' ');
                term.carriage_return();
            }
            term.grid_mut().cursor.template.clone_from(style);
            term.input(if character == '\t' { ' ' } else { character });
            term.grid_mut().cursor.template.clone_from(&blank);
        }
    }
}

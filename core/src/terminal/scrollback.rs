//! Old lines, packed as text with runs of style.
//!
//! A grid cell takes 24 bytes, so a full scrollback would take some 30 MB a session. The grid keeps
//! only its newest rows, and gets the rest back when someone scrolls or searches that far.

use std::{collections::VecDeque, mem, sync::Arc};

use alacritty_terminal::{
    Grid, Term,
    event::VoidListener,
    grid::{Dimensions, Scroll},
    index::Line,
    term::{
        Config,
        cell::{Cell, CellExtra, Flags},
    },
    vte::ansi::{Color, Handler, NamedColor},
};

use super::{emoji, print};

pub const SCROLLBACK_LINES: usize = 10_000;
/// Rows left in the grid, for a short look back and for a window that grows taller.
const KEPT_ROWS: usize = 128;
const BLOCK_ROWS: usize = 64;
/// Only reached by output with a new link or colour on nearly every cell.
const MOST_BYTES: usize = 48 << 20;
/// About what a cell's marks or link take, apart from the address.
const EXTRA_BYTES: usize = 96;

const INK: Color = Color::Named(NamedColor::Foreground);
const PAPER: Color = Color::Named(NamedColor::Background);

pub(super) const SPACER: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);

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
    styles: Vec<Style>,
    /// Marks, links and underline colours, for the styles that have them, in order.
    extras: Vec<Arc<CellExtra>>,
    rows: usize,
    bytes: usize,
}

#[derive(Clone, Copy, Debug)]
struct Style {
    /// Where in the text it begins.
    start: u32,
    fg: Color,
    bg: Color,
    flags: Flags,
    has_extra: bool,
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
        block.styles.reserve(self.blocks.back().map_or(0, |last| 2 * last.styles.len()));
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

pub(super) fn wraps(row: &[Cell]) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

/// How many cells a row's text takes. Blanks at the end count only where it goes on in the next.
pub(super) fn used(row: &[Cell]) -> usize {
    let printed = |cell: &Cell| cell.c != ' ' || cell.zerowidth().is_some_and(|marks| !marks.is_empty());
    if wraps(row) { row.len() } else { row.iter().rposition(printed).map_or(0, |last| last + 1) }
}

/// How many cells at the start differ from the first in their character alone.
#[inline]
fn run_length(cells: &[Cell]) -> usize {
    let first = &cells[0];
    // Nearly every run is one of the first two kinds, and each gets a loop with little to compare.
    let simple = |cell: &Cell| cell.flags == first.flags && cell.bg == PAPER && cell.extra.is_none();
    let end = match first.fg {
        INK if simple(first) => cells.iter().position(|cell| !(cell.fg == INK && simple(cell))),
        _ if simple(first) => cells.iter().position(|cell| !(cell.fg == first.fg && simple(cell))),
        _ => cells.iter().position(|cell| {
            (cell.flags, cell.fg, cell.bg, &cell.extra) != (first.flags, first.fg, first.bg, &first.extra)
        }),
    };
    end.unwrap_or(cells.len())
}

#[inline]
fn is_blank(cell: &Cell) -> bool {
    cell.c == ' ' && cell.flags.is_empty() && cell.bg == PAPER && cell.extra.is_none()
}

impl Block {
    fn push(&mut self, row: &[Cell]) {
        let mut rest = &row[..row.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)];
        while !rest.is_empty() {
            let run;
            (run, rest) = rest.split_at(run_length(rest));
            if !run[0].flags.intersects(SPACER) {
                self.push_run(run);
            }
        }
        if !wraps(row) {
            self.text.push(b'\n');
        }
        self.rows += 1;
    }

    #[inline]
    fn push_run(&mut self, run: &[Cell]) {
        let (start, Cell { fg, bg, flags, extra, .. }) = (self.text.len(), &run[0]);
        if let Some(extra) = extra {
            self.bytes +=
                EXTRA_BYTES + run[0].hyperlink().map_or(0, |link| link.uri().len() + link.id().len());
            self.extras.push(Arc::clone(extra));
        }
        self.styles.push(Style {
            start: start as u32,
            fg: *fg,
            bg: *bg,
            flags: *flags - Flags::WRAPLINE,
            has_extra: extra.is_some(),
        });
        self.text.resize(start + run.len(), 0);
        let mut bits = 0;
        for (byte, cell) in self.text[start..].iter_mut().zip(run) {
            bits |= u32::from(cell.c);
            *byte = cell.c as u8;
        }
        if bits >= 0x80 {
            self.text.truncate(start);
            run.iter().for_each(|cell| self.text.extend(cell.c.encode_utf8(&mut [0; 4]).as_bytes()));
        }
    }

    fn print(&self, term: &mut Term<VoidListener>) {
        let (text, mut extras) = (String::from_utf8_lossy(&self.text), self.extras.iter());
        let mut ends = self.styles.iter().map(|style| style.start as usize).chain([text.len()]);
        print_run(term, &text[..ends.next().unwrap_or(0)], &Cell::default());
        for (&Style { start, fg, bg, flags, has_extra }, end) in self.styles.iter().zip(ends) {
            let extra = has_extra.then(|| extras.next().cloned()).flatten();
            print_run(term, &text[start as usize..end], &Cell { c: ' ', fg, bg, flags, extra });
        }
    }
}

/// A run lies within a line, and may be followed by line breaks.
fn print_run(term: &mut Term<VoidListener>, text: &str, style: &Cell) {
    let mut rest = text.trim_end_matches('\n');
    let breaks = text.len() - rest.len();
    while let Some(first) = rest.chars().next() {
        if term.grid().cursor.input_needs_wrap {
            // With no style set, so that the new row is not filled with its background.
            term.input(' ');
            term.carriage_return();
        }
        term.grid_mut().cursor.template.clone_from(style);
        let room = term.columns() - term.grid().cursor.point.column.0;
        let plain = rest.bytes().take(room).take_while(|byte| (b' '..=b'~').contains(byte)).count();
        match plain {
            _ if style.flags.contains(Flags::WIDE_CHAR) => {
                emoji::print_wide(term, &Cell { c: first, ..style.clone() })
            }
            0 => term.input(if first == '\t' { ' ' } else { first }),
            _ => print::ascii(term, &rest.as_bytes()[..plain]),
        }
        rest = &rest[plain.max(first.len_utf8())..];
        term.grid_mut().cursor.template = Cell::default();
    }
    for _ in 0..breaks {
        term.carriage_return();
        term.linefeed();
    }
}

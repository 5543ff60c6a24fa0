//! A terminal with no process and no window: bytes go in; a screen, a status and replies come out.

mod frame;
mod input;
mod links;
mod output;
mod reading;
mod search;

use std::{
    mem,
    sync::mpsc::{self, Receiver, Sender},
    time::Duration,
};

use alacritty_terminal::{
    Term,
    event::{Event, EventListener},
    grid::{Dimensions, Scroll},
    index::{Column, Line, Point},
    selection::SelectionRange,
    term::{Config, TermMode},
    vte::ansi::{Processor, Timeout},
};

use self::frame::Frames;
pub use self::{
    frame::{Cursor, Frame, Row, Span},
    links::Link,
    reading::Unit,
    search::{Found, Step},
};
use super::{
    Palette, Place, SCROLLBACK_LINES, Size, Status, keys::KittyStack, scrollback::Scrollback,
    status::Reports, tap::Tap,
};

/// Output is taken in pieces this long, so that the grid never holds much scrollback.
pub(super) const PIECE: usize = 8 << 10;

pub struct Emulator {
    term: Term<Events>,
    events: Receiver<Event>,
    tap: Tap,
    parser: Processor<NeverBuffer>,
    scrollback: Scrollback,
    reports: Reports,
    frames: Frames,
    search: Option<search::Search>,
    /// For the main screen and the alternate one.
    kitty: [KittyStack; 2],
    last_printed: Option<char>,
    dark: bool,
    reports_theme: bool,
    wide_symbols: bool,
    focused: bool,
    /// Width and height of a cell, in pixels.
    cell: [u16; 2],
    copied: Option<String>,
    to_program: Vec<u8>,
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        let (sender, events) = mpsc::channel();
        let config = Config { scrolling_history: SCROLLBACK_LINES, ..Config::default() };
        Self {
            term: Term::new(config, &size.within_limits(), Events(sender)),
            events,
            tap: Tap::default(),
            parser: Processor::new(),
            scrollback: Scrollback::default(),
            reports: Reports::default(),
            frames: Frames::default(),
            search: None,
            kitty: Default::default(),
            last_printed: None,
            dark: true,
            reports_theme: false,
            wide_symbols: false,
            focused: false,
            cell: [8, 18],
            copied: None,
            to_program: Vec::new(),
        }
    }

    /// Takes the program's output.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.forget_searched_text();
        let mut tap = mem::take(&mut self.tap);
        for piece in bytes.chunks(PIECE) {
            self.frames.begin_piece(piece.len());
            let (offset, history) = (self.term.grid().display_offset(), self.term.history_size());
            tap.feed(piece, |token| self.apply(token));
            self.keep_view(offset, history);
            self.pack();
        }
        self.tap = tap;
    }

    /// Replies and input that the program has yet to be sent, in order.
    pub fn take_input(&mut self) -> Vec<u8> {
        mem::take(&mut self.to_program)
    }

    /// What the program last asked to have put on the clipboard.
    pub fn take_copied(&mut self) -> Option<String> {
        self.copied.take()
    }

    pub fn status(&self) -> Status {
        self.reports.status()
    }

    pub fn size(&self) -> Size {
        Size { columns: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub(super) fn cell_pixels(&self) -> [u16; 2] {
        self.cell
    }

    pub fn resize(&mut self, size: Size, cell_pixels: [u16; 2]) {
        self.cell = cell_pixels.map(|pixels| pixels.max(1));
        if size.within_limits() != self.size() {
            self.pack();
            self.term.resize(size.within_limits());
            self.frames.release();
            self.forget_searched_text();
        }
    }

    /// The screen, with wrapped rows joined.
    pub fn text(&self) -> String {
        let end = Point::new(self.term.bottommost_line(), self.term.last_column());
        self.text_in(SelectionRange::new(Point::new(Line(0), Column(0)), end, false)).trim_end().to_owned()
    }

    /// Chooses the palette, and tells a program that wants to know.
    pub fn set_dark(&mut self, dark: bool) {
        if mem::replace(&mut self.dark, dark) != dark && self.reports_theme {
            self.report_theme();
        }
    }

    /// The program has gone. What it switched on goes with it, so the pointer selects and scrolls again.
    pub(super) fn exit(&mut self, code: Option<i32>) {
        self.feed(b"\x18\x1b[?1000;1002;1003;1004;1007;2026;25l");
        self.reports.exit(code);
    }

    /// The grid moves a view that is scrolled back for every scroll, even one inside a region that
    /// adds no history, and so can take it past the oldest line. This puts it where it was.
    fn keep_view(&mut self, offset_before: usize, history_before: usize) {
        let (offset, history) = (self.term.grid().display_offset(), self.term.history_size());
        if offset > 0 && history < SCROLLBACK_LINES {
            let wanted = if offset_before > 0 {
                (offset_before + history).saturating_sub(history_before)
            } else {
                offset
            };
            self.term.grid_mut().scroll_display(Scroll::Delta(wanted as i32 - offset as i32));
        }
    }

    fn palette(&self) -> Palette {
        Palette::new(self.dark, self.term.colors())
    }

    fn in_mode(&self, mode: TermMode) -> bool {
        self.term.mode().intersects(mode)
    }

    fn kitty(&mut self) -> &mut KittyStack {
        &mut self.kitty[usize::from(self.in_mode(TermMode::ALT_SCREEN))]
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.to_program.extend_from_slice(bytes.as_ref());
    }

    /// The cell of the grid that is shown at a place.
    fn point(&self, place: Place) -> Point {
        let row = place.row.min(self.term.screen_lines() - 1);
        let line = Line(row as i32 - self.term.grid().display_offset() as i32);
        Point::new(line, Column(place.column).min(self.term.last_column()))
    }

    fn pack(&mut self) {
        let in_use =
            self.term.grid().display_offset() > 0 || self.term.selection.is_some() || self.search.is_some();
        if !in_use {
            self.scrollback.pack(self.term.grid_mut());
        }
    }

    fn unpack(&mut self) {
        if !self.in_mode(TermMode::ALT_SCREEN) {
            self.scrollback.unpack(self.term.grid_mut());
        }
    }
}

struct Events(Sender<Event>);

impl EventListener for Events {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(_) | Event::ColorRequest(..) | Event::ClipboardStore(..) = event {
            self.0.send(event).ok();
        }
    }
}

/// The parser would hold a synchronized update back, and its replies with it. We hold the frame instead.
#[derive(Default)]
struct NeverBuffer;

impl Timeout for NeverBuffer {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}

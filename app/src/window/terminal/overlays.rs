//! What is drawn over the cells and is no part of them.

use alacritty_terminal::vte::ansi::NamedColor;
use eframe::egui::{
    FontId, IMEPurpose, Painter, Rect, StrokeKind, Ui, os::OperatingSystem, output::IMEOutput, vec2,
};
use perseverance_core::terminal::{Frame, Link};

use super::paint::{Layout, block, named};
use crate::window::{
    theme::{Face, RADIUS, Theme},
    widgets::Line,
};

/// Underlines a link and shows its address, since a program can put any words on one.
pub fn link(ui: &Ui, painter: &Painter, layout: Layout, frame: &Frame, link: &Link) {
    let (theme, pane) = (Theme::of(ui.ctx()), painter.clip_rect());
    let cells: Vec<Rect> = link.spans.iter().map(|span| layout.span(span)).collect();
    painter.extend(cells.iter().map(|&cells| underline(cells, layout, frame)));

    let how = if ui.ctx().os().is_mac() { "⌘-click to open  " } else { "Ctrl+click to open  " };
    let line = Line::new(how, Face::Small, theme.muted).and(&link.address, Face::Small, theme.text);
    let (galley, padding) = (line.fit(ui, pane.width() - 40.0), vec2(8.0, 4.0));
    let size = galley.size() + 2.0 * padding;
    let mut rect = Rect::from_min_size(pane.left_bottom() + vec2(6.0, -6.0 - size.y), size);
    if cells.iter().any(|cells| cells.intersects(rect)) {
        rect = Rect::from_min_size(pane.left_top() + vec2(6.0, 6.0), size);
    }
    painter.rect(rect, RADIUS, theme.raised, theme.rule(), StrokeKind::Inside);
    painter.galley(rect.min + padding, galley, theme.text);
}

/// Shows an input method's unfinished text at the cursor, and has its candidates open there.
pub fn composition(painter: &Painter, layout: Layout, frame: &Frame, text: &str, font_size: f32) {
    let cursor_rect = layout.cells(frame.cursor.map(|cursor| cursor.place).unwrap_or_default(), 1);
    let (pane, ink) = (painter.clip_rect(), named(&frame.palette, NamedColor::Foreground));
    // X11 takes only the corner, and opens the candidates there, over the text.
    let on_x11 = painter.ctx().os() == OperatingSystem::Nix && std::env::var_os("WAYLAND_DISPLAY").is_none();
    let ime = IMEOutput {
        purpose: IMEPurpose::Terminal,
        rect: pane,
        cursor_rect: if on_x11 { cursor_rect.with_min_y(cursor_rect.bottom()) } else { cursor_rect },
        should_interrupt_composition: false,
    };
    painter.ctx().output_mut(|output| output.ime = Some(ime));
    if !text.is_empty() {
        let galley = painter.layout_no_wrap(text.to_owned(), FontId::monospace(font_size), ink);
        let left = cursor_rect.left().min(pane.right() - galley.size().x);
        let rect = Rect::from_x_y_ranges(left..=left + galley.size().x, cursor_rect.y_range());
        painter.add(block(rect.union(cursor_rect), named(&frame.palette, NamedColor::Background)));
        painter.galley(rect.left_center() - vec2(0.0, galley.size().y / 2.0), galley, ink);
        painter.add(underline(rect, layout, frame));
    }
}

fn underline(cells: Rect, layout: Layout, frame: &Frame) -> eframe::egui::Shape {
    let top = cells.top() + layout.metrics.baseline + 2.0 * layout.metrics.light;
    block(
        cells.with_min_y(top).with_max_y(top + layout.metrics.light),
        named(&frame.palette, NamedColor::Foreground),
    )
}

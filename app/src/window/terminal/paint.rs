//! Drawing a frame. A row's triangles are made once, and reused for as long as the row is on screen.

use std::sync::Arc;

use alacritty_terminal::{
    term::cell::{Cell, Flags},
    vte::ansi::{Color, CursorShape, NamedColor},
};
use eframe::{
    egui::{
        Color32, Context, Galley, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2,
    },
    epaint::Vertex,
};
use perseverance_core::terminal::{Frame, Palette, Place, Row, Span};

use super::glyphs::{Glyphs, Ink, Metrics, Quad};
use crate::window::theme::Theme;

/// Where the cells are in the window.
#[derive(Clone, Copy)]
pub struct Layout {
    pub origin: Pos2,
    pub metrics: Metrics,
}

impl Layout {
    pub fn cells(&self, place: Place, count: usize) -> Rect {
        let cell = self.metrics.cell;
        let corner = self.origin + vec2(place.column as f32, place.row as f32) * cell;
        Rect::from_min_size(corner, vec2(count as f32 * cell.x, cell.y))
    }

    pub fn span(&self, span: &Span) -> Rect {
        self.cells(Place { row: span.row, column: span.columns.start }, span.columns.len())
    }
}

pub struct Canvas {
    glyphs: Glyphs,
    palette: Option<Palette>,
    rows: Vec<Drawn>,
}

#[derive(Clone)]
struct Drawn {
    row: Arc<Row>,
    ground: Option<Arc<Galley>>,
    ink: Option<Arc<Galley>>,
}

impl Canvas {
    /// The canvas of the frame before, if its glyphs still hold.
    pub fn reuse(earlier: Option<Self>, ctx: &Context, font_size: f32) -> Self {
        earlier.filter(|canvas| canvas.glyphs.are_current(ctx, font_size)).unwrap_or_else(|| Self {
            glyphs: Glyphs::new(ctx, font_size),
            palette: None,
            rows: Vec::new(),
        })
    }

    pub fn metrics(&self) -> Metrics {
        self.glyphs.metrics
    }

    pub fn paint(&mut self, painter: &Painter, layout: Layout, frame: &Frame, focused: bool) {
        if self.palette.replace(frame.palette.clone()).as_ref() != Some(&frame.palette) {
            self.rows.clear();
        }
        let earlier = std::mem::take(&mut self.rows);
        for row in &frame.rows {
            let same = earlier.iter().find(|drawn| Arc::ptr_eq(&drawn.row, row)).cloned();
            let drawn = same.unwrap_or_else(|| self.draw(painter.ctx(), row, &frame.palette));
            self.rows.push(drawn);
        }
        let layer = |part: fn(&Drawn) -> &Option<Arc<Galley>>| {
            painter.extend(self.rows.iter().enumerate().filter_map(|(row, drawn)| {
                let corner = layout.cells(Place { row, column: 0 }, 0).min;
                Some(Shape::galley(corner, part(drawn).clone()?, Color32::WHITE))
            }));
        };
        let theme = Theme::of(painter.ctx());
        layer(|drawn| &drawn.ground);
        let tint = |span, colour: Color32| {
            block(layout.span(span), colour.gamma_multiply(if theme.dark { 0.4 } else { 0.25 }))
        };
        let others = frame.matches.iter().filter(|span| !frame.selection.contains(span));
        painter.extend(others.map(|span| tint(span, theme.attention)));
        painter.extend(frame.selection.iter().map(|span| tint(span, theme.accent)));
        layer(|drawn| &drawn.ink);
        self.cursor(painter, layout, frame, focused);
    }

    fn cursor(&mut self, painter: &Painter, layout: Layout, frame: &Frame, focused: bool) {
        let Some(cursor) = frame.cursor.filter(|cursor| cursor.shape != CursorShape::Hidden) else { return };
        let cell = &frame.rows[cursor.place.row].cells[cursor.place.column];
        let rect = layout.cells(cursor.place, 1 + usize::from(cell.flags.contains(Flags::WIDE_CHAR)));
        let (ink, light) = (named(&frame.palette, NamedColor::Cursor), layout.metrics.light);
        match cursor.shape {
            CursorShape::Beam if focused => {
                painter.add(block(rect.with_max_x(rect.left() + 2.0 * light), ink))
            }
            CursorShape::Underline if focused => {
                painter.add(block(rect.with_min_y(rect.bottom() - 2.0 * light), ink))
            }
            CursorShape::Block if focused => {
                let mut mesh = Mesh::default();
                push(&mut mesh, &[Quad::solid(Rect::from_min_size(Pos2::ZERO, rect.size()))], 0.0, ink);
                if !cell.flags.contains(Flags::HIDDEN) {
                    push(
                        &mut mesh,
                        self.glyphs.of(painter.ctx(), cell),
                        0.0,
                        named(&frame.palette, NamedColor::Background),
                    );
                }
                painter
                    .add(self.galley(mesh).map_or(Shape::Noop, |galley| Shape::galley(rect.min, galley, ink)))
            }
            _ => {
                painter.rect_stroke(rect, 0, Stroke::new(light, ink.gamma_multiply(0.6)), StrokeKind::Inside)
            }
        };
    }

    fn draw(&mut self, ctx: &Context, row: &Arc<Row>, palette: &Palette) -> Drawn {
        let (metrics, paper) = (self.glyphs.metrics, named(palette, NamedColor::Background));
        let (mut ground, mut ink, mut column) = (Mesh::default(), Mesh::default(), 0);
        let printed = |cell: &Cell| cell.c != ' ' || cell.extra.is_some();
        let count = row.cells.iter().filter(|cell| printed(cell)).count();
        ink.reserve_vertices(4 * count);
        ink.reserve_triangles(2 * count);
        let alike = |one: &Cell, next: &Cell| {
            (one.fg, one.bg, one.flags, one.underline_color())
                == (next.fg, next.bg, next.flags, next.underline_color())
        };
        for run in row.cells.chunk_by(alike) {
            let (text, behind) = colours(&run[0], palette);
            let (left, width) = (column as f32 * metrics.cell.x, run.len() as f32 * metrics.cell.x);
            if behind != paper {
                let rect = Rect::from_min_size(Pos2::ZERO, vec2(width, metrics.cell.y));
                push(&mut ground, &[Quad::solid(rect)], left, behind);
            }
            if !run[0].flags.intersects(Flags::HIDDEN | Flags::WIDE_CHAR_SPACER) {
                let words = if behind == paper { legible(text, paper, palette) } else { text };
                for (index, cell) in run.iter().enumerate().filter(|(_, cell)| printed(cell)) {
                    // Lines and blocks make pictures, whose colours must match the cells beside them.
                    let text =
                        if matches!(cell.c, '─'..='▟' | '\u{e000}'..='\u{f8ff}') { text } else { words };
                    push(&mut ink, self.glyphs.of(ctx, cell), (column + index) as f32 * metrics.cell.x, text);
                }
            }
            if run[0].flags.intersects(Flags::ALL_UNDERLINES | Flags::STRIKEOUT) {
                let underline = run[0].underline_color().map_or(text, |colour| resolve(palette, colour));
                for left in (0..run.len()).map(|index| left + index as f32 * metrics.cell.x) {
                    self.decorate(&mut ink, run[0].flags, left, text, underline);
                }
            }
            column += run.len();
        }
        Drawn { row: Arc::clone(row), ground: self.galley(ground), ink: self.galley(ink) }
    }

    fn decorate(&self, mesh: &mut Mesh, flags: Flags, left: f32, text: Color32, underline: Color32) {
        let Metrics { cell, baseline, light, scale } = self.glyphs.metrics;
        let whole = |points: f32| (points * scale).round() / scale;
        let stroke = |from: f32, to: f32, top: f32| {
            Quad::solid(Rect::from_min_max(
                pos2(whole(from * cell.x), top),
                pos2(whole(to * cell.x), top + light),
            ))
        };
        let under = baseline + 2.0 * light;
        let quads: &[Quad] = match flags & Flags::ALL_UNDERLINES {
            Flags::UNDERLINE => &[stroke(0.0, 1.0, under)],
            Flags::DOUBLE_UNDERLINE => &[stroke(0.0, 1.0, under - light), stroke(0.0, 1.0, under + light)],
            Flags::DOTTED_UNDERLINE => &[0.0, 0.25, 0.5, 0.75].map(|at| stroke(at, at + 0.125, under)),
            Flags::DASHED_UNDERLINE => &[stroke(0.125, 0.75, under)],
            Flags::UNDERCURL => &self.glyphs.curl,
            _ => &[],
        };
        push(mesh, quads, left, underline);
        if flags.contains(Flags::STRIKEOUT) {
            push(mesh, &[stroke(0.0, 1.0, whole(0.7 * baseline))], left, text);
        }
    }

    /// Our triangles, passed off as text: only for text does egui allow for the atlas growing later.
    fn galley(&self, mesh: Mesh) -> Option<Arc<Galley>> {
        let (first, last) = (mesh.vertices.first()?.pos, mesh.vertices.last()?.pos);
        let bounds = Rect::from_two_pos(first, last).expand2(2.0 * self.glyphs.metrics.cell);
        let mut galley = Galley::clone(&self.glyphs.probe);
        (galley.num_vertices, galley.num_indices) = (mesh.vertices.len(), mesh.indices.len());
        (galley.rect, galley.mesh_bounds) = (bounds, bounds);
        let row = Arc::make_mut(&mut galley.rows.first_mut()?.row);
        (row.visuals.mesh, row.visuals.mesh_bounds) = (mesh, bounds);
        Some(Arc::new(galley))
    }
}

#[inline]
fn push(mesh: &mut Mesh, quads: &[Quad], left: f32, text: Color32) {
    for &Quad { rect, uv, ink } in quads {
        let color = match ink {
            Ink::Text => text,
            Ink::Faint(strength) => text.gamma_multiply(strength),
            Ink::Own => Color32::WHITE,
        };
        let (rect, first) = (rect.translate(Vec2::X * left), mesh.vertices.len() as u32);
        mesh.indices.extend([first, first + 1, first + 2, first + 2, first + 1, first + 3]);
        mesh.vertices.extend([
            Vertex { pos: rect.left_top(), uv: uv.left_top(), color },
            Vertex { pos: rect.right_top(), uv: uv.right_top(), color },
            Vertex { pos: rect.left_bottom(), uv: uv.left_bottom(), color },
            Vertex { pos: rect.right_bottom(), uv: uv.right_bottom(), color },
        ]);
    }
}

/// A rectangle with hard edges, so that two of them meet with no line between.
pub fn block(rect: Rect, colour: Color32) -> Shape {
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect, colour);
    Shape::mesh(mesh)
}

/// A cell's text and what is behind it.
fn colours(cell: &Cell, palette: &Palette) -> (Color32, Color32) {
    let (mut text, behind) = (resolve(palette, cell.fg), resolve(palette, cell.bg));
    if cell.flags.contains(Flags::DIM) {
        text = text.lerp_to_gamma(behind, 0.38);
    }
    if cell.flags.contains(Flags::INVERSE) { (behind, text) } else { (text, behind) }
}

/// Rescues text that was coloured for the other kind of background, such as white in the light theme.
fn legible(text: Color32, paper: Color32, palette: &Palette) -> Color32 {
    const ENOUGH: f32 = 0.25;
    let short = ENOUGH - (text.intensity() - paper.intensity()).abs();
    if short > 0.0 { text.lerp_to_gamma(named(palette, NamedColor::Foreground), 3.0 * short) } else { text }
}

pub fn named(palette: &Palette, name: NamedColor) -> Color32 {
    resolve(palette, Color::Named(name))
}

#[allow(clippy::disallowed_methods, reason = "the program chooses these colours")]
fn resolve(palette: &Palette, colour: Color) -> Color32 {
    let rgb = palette.resolve(colour);
    Color32::from_rgb(rgb.r, rgb.g, rgb.b)
}

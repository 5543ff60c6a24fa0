//! Each character's quads in egui's font atlas, placed for a cell and kept until the atlas changes.

use std::{collections::HashMap, sync::Arc};

use alacritty_terminal::term::cell::{Cell, Flags};
use eframe::{
    egui::{
        Color32, Context, FontFamily, FontId, Galley, Pos2, Rect, Vec2, has_emoji_presentation, pos2, vec2,
    },
    epaint::WHITE_UV,
};
use perseverance_core::terminal::spelling;

use super::shapes::{self, Patch};

const LINE_HEIGHT: f32 = 1.4;
/// A symbol may lean this far out of its cells before it is made smaller.
const OVERHANG: f32 = 1.2;
const MOST_KEPT: usize = 8192;

#[derive(Clone, Copy)]
pub struct Quad {
    /// In points, from the cell's corner.
    pub rect: Rect,
    /// In texels of the atlas.
    pub uv: Rect,
    pub ink: Ink,
}

#[derive(Clone, Copy)]
pub enum Ink {
    Text,
    /// The text's colour, this strongly.
    Faint(f32),
    /// An emoji's own colours.
    Own,
}

impl Quad {
    pub fn solid(rect: Rect) -> Self {
        Self { rect, uv: Rect::from_pos(WHITE_UV), ink: Ink::Text }
    }
}

/// A cell's measures in points. Each is a whole number of pixels, which keeps the text sharp.
#[derive(Clone, Copy)]
pub struct Metrics {
    pub cell: Vec2,
    pub baseline: f32,
    /// The width of a thin line.
    pub light: f32,
    pub scale: f32,
}

pub struct Glyphs {
    font_size: f32,
    /// Laid out again on each frame. egui gives the same one back until its atlas or the scale changes.
    pub probe: Arc<Galley>,
    pub metrics: Metrics,
    pub curl: Vec<Quad>,
    /// ASCII, in each of the four styles.
    common: Vec<Option<Vec<Quad>>>,
    rare: HashMap<(char, Vec<char>, Flags), Vec<Quad>>,
}

impl Glyphs {
    pub fn new(ctx: &Context, font_size: f32) -> Self {
        let (probe, scale) = (probe(ctx, font_size), ctx.pixels_per_point());
        let metrics = Metrics::new(&probe, scale, font_size);
        let middle = (metrics.baseline + 2.0 * metrics.light) * scale + 0.5;
        let curl = metrics.quads(shapes::curl(metrics.pixels(), middle, metrics.light * scale));
        Self { font_size, probe, metrics, curl, common: vec![None; 4 * 128], rare: HashMap::new() }
    }

    pub fn are_current(&self, ctx: &Context, font_size: f32) -> bool {
        Arc::ptr_eq(&self.probe, &probe(ctx, font_size)) && self.rare.len() < MOST_KEPT
    }

    #[inline]
    pub fn of(&mut self, ctx: &Context, cell: &Cell) -> &[Quad] {
        let (metrics, size) = (self.metrics, self.font_size);
        let style = usize::from(cell.flags.contains(Flags::BOLD))
            + 2 * usize::from(cell.flags.contains(Flags::ITALIC));
        let marks = cell.zerowidth().unwrap_or_default();
        let make = || make(ctx, metrics, size, style, cell);
        if cell.c.is_ascii() && marks.is_empty() {
            self.common[style * 128 + cell.c as usize].get_or_insert_with(make)
        } else {
            let shape = cell.flags & (Flags::BOLD_ITALIC | Flags::WIDE_CHAR);
            self.rare.entry((cell.c, marks.to_vec(), shape)).or_insert_with(make)
        }
    }
}

impl Metrics {
    pub fn of(ctx: &Context, font_size: f32) -> Self {
        Self::new(&probe(ctx, font_size), ctx.pixels_per_point(), font_size)
    }

    fn new(probe: &Galley, scale: f32, font_size: f32) -> Self {
        let whole = |points: f32| (points * scale).round().max(1.0) / scale;
        let cell = vec2(whole(probe.size().x), whole(font_size * LINE_HEIGHT));
        let baseline = whole(baseline(probe) + (cell.y - probe.size().y) / 2.0);
        Self { cell, baseline, light: whole(font_size / 14.0), scale }
    }

    pub fn pixels(&self) -> Vec2 {
        (self.cell * self.scale).round()
    }

    fn quads(&self, patches: Vec<Patch>) -> Vec<Quad> {
        let ink = |cover: f32| if cover < 1.0 { Ink::Faint(cover) } else { Ink::Text };
        patches
            .into_iter()
            .map(|(rect, cover)| Quad { ink: ink(cover), ..Quad::solid(rect / self.scale) })
            .collect()
    }
}

fn lay_out(ctx: &Context, text: &str, font: FontId) -> Arc<Galley> {
    ctx.fonts_mut(|fonts| fonts.layout_no_wrap(text.to_owned(), font, Color32::WHITE))
}

fn probe(ctx: &Context, font_size: f32) -> Arc<Galley> {
    lay_out(ctx, "M", FontId::monospace(font_size))
}

fn baseline(galley: &Galley) -> f32 {
    galley.rows.first().and_then(|row| row.glyphs.first()).map_or(0.0, |glyph| glyph.font_ascent)
}

#[cold]
fn make(ctx: &Context, metrics: Metrics, font_size: f32, style: usize, cell: &Cell) -> Vec<Quad> {
    if let Some(patches) =
        shapes::character(cell.c, metrics.pixels(), (metrics.light * metrics.scale).round())
    {
        return metrics.quads(patches);
    }
    let text = spelling(cell).collect::<String>().replace('\t', " ");
    let emoji = FontFamily::Name("emoji".into());
    let in_colour = || {
        // A family keeps the first system font that it is given, and only colour fonts have this brain.
        let [_, galley] = ["🧠", &text].map(|text| lay_out(ctx, text, FontId::new(font_size, emoji.clone())));
        galley.rows.iter().flat_map(|row| &row.glyphs).any(|glyph| glyph.is_color)
    };
    let family = match style {
        _ if cell.flags.contains(Flags::WIDE_CHAR) && has_emoji_presentation(&text) && in_colour() => emoji,
        0 => FontFamily::Monospace,
        _ => FontFamily::Name(["mono-bold", "mono-italic", "mono-bold-italic"][style - 1].into()),
    };
    let room = metrics.cell.x * if cell.flags.contains(Flags::WIDE_CHAR) { 2.0 } else { 1.0 };
    let mut galley = lay_out(ctx, &text, FontId::new(font_size, family.clone()));
    // Only a glyph from another font can have the wrong width.
    let foreign = (galley.size().x - room).abs() > 0.1 * room;
    let fit = OVERHANG * room / galley.mesh_bounds.width();
    let mut shift = vec2(0.0, metrics.baseline - baseline(&galley));
    if foreign && galley.mesh_bounds.is_positive() {
        if fit < 1.0 {
            let middle = galley.mesh_bounds.center().y;
            galley = lay_out(ctx, &text, FontId::new(font_size * fit, family));
            shift.y += middle - galley.mesh_bounds.center().y;
        }
        shift.x = room / 2.0 - galley.mesh_bounds.center().x;
    }
    let snap = |at: Pos2| (at * metrics.scale).round() / metrics.scale;
    let glyphs = galley.rows.iter().flat_map(|row| &row.glyphs).filter(|glyph| !glyph.uv_rect.is_nothing());
    glyphs
        .map(|glyph| {
            let texel = |[x, y]: [u16; 2]| pos2(x.into(), y.into());
            Quad {
                rect: Rect::from_min_size(
                    snap(snap(glyph.pos + glyph.uv_rect.offset) + shift),
                    glyph.uv_rect.size,
                ),
                uv: Rect::from_min_max(texel(glyph.uv_rect.min), texel(glyph.uv_rect.max)),
                ink: if glyph.is_color { Ink::Own } else { Ink::Text },
            }
        })
        .collect()
}

//! Draws Markdown in our type. A text is parsed once, and only its blocks that are in sight are laid out.

mod blocks;

use std::{ops::Range, sync::Arc};

use eframe::egui::{
    Align2, Color32, CornerRadius, CursorIcon, Frame as Margins, Galley, Label, Margin, Rect, Role, Sense,
    Stroke, TextFormat, Ui, WidgetInfo,
    cache::{ComputerMut, FrameCache},
    text::{CCursor, LayoutJob},
    vec2,
};
use parking_lot::Mutex;
use perseverance_core::model::Source;

use self::blocks::{Block, Kind, Text};
use super::Frame;
use crate::window::{
    commands::Command,
    theme::{Face, RADIUS, Theme},
    widgets::{focus_ring, heading, label, rule, visible},
};

const INDENT: f32 = 20.0;
const LINE: f32 = 20.0;
/// Cells with less room than this go one under another.
const NARROWEST_CELL: f32 = 48.0;
/// Lines of code or plain text that are laid out together.
const CHUNK: usize = 60;

struct Document {
    blocks: Vec<Block>,
    /// Each block's height when it was last drawn.
    heights: Mutex<Vec<Option<f32>>>,
}

#[derive(Default)]
struct Reader;

/// The flag is whether the text is Markdown.
impl ComputerMut<(&str, bool), Arc<Document>> for Reader {
    fn compute(&mut self, (text, is_markdown): (&str, bool)) -> Arc<Document> {
        let chunk = |lines: &[&str]| Block {
            kind: Kind::Code(lines.join("\n")),
            depth: 0,
            quoted: false,
            marker: None,
        };
        let plain = || text.lines().collect::<Vec<_>>().chunks(CHUNK).map(chunk).collect();
        let blocks = if is_markdown { blocks::parse(text) } else { plain() };
        Arc::new(Document { heights: Mutex::new(vec![None; blocks.len()]), blocks })
    }
}

fn each_in_sight(ui: &mut Ui, text: &str, is_markdown: bool, mut draw: impl FnMut(&mut Ui, &Block)) {
    let document = ui.memory_mut(|memory| {
        memory.caches.cache::<FrameCache<Arc<Document>, Reader>>().get((text, is_markdown)).clone()
    });
    for (index, (block, height)) in document.blocks.iter().zip(document.heights.lock().iter_mut()).enumerate()
    {
        let top = ui.cursor().top();
        let guess = height.unwrap_or(2.0 * LINE);
        if top > ui.clip_rect().bottom() + 200.0 || top + guess < ui.clip_rect().top() - 200.0 {
            ui.add_space(guess);
        } else {
            ui.push_id((text.as_ptr(), index), |ui| draw(ui, block));
            *height = Some(ui.cursor().top() - top);
        }
    }
}

/// Text as it is, in the fixed-width font.
pub fn verbatim(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    each_in_sight(ui, text, false, |ui, block| {
        if let Kind::Code(lines) = &block.kind {
            label(ui, &lines.replace('\t', "    "), Face::Code, Theme::of(ui.ctx()).text);
        }
    });
}

/// `source` is where the text was written, which its links are relative to.
pub fn show(ui: &mut Ui, frame: &mut Frame, markdown: &str, source: &Source) {
    let theme = Theme::of(ui.ctx());
    each_in_sight(ui, markdown, true, |ui, block| {
        let quote = if block.quoted { 14.0 } else { 0.0 };
        let left = quote + INDENT * block.depth.min(6) as f32;
        let margins = Margins::new().inner_margin(Margin { left: left.min(127.0) as i8, ..Margin::ZERO });
        let ink = if block.quoted { theme.muted } else { theme.text };
        let drawn = margins.show(ui, |ui| contents(ui, &block.kind, ink));
        let rect = drawn.response.rect;
        if block.quoted {
            ui.painter().rect_filled(
                rect.with_max_x(rect.left() + 2.0).expand2(vec2(0.0, 3.0)),
                0,
                theme.edge,
            );
        }
        if let Some(marker) = &block.marker {
            ui.painter().text(
                rect.min + vec2(left - 6.0, 2.0),
                Align2::RIGHT_TOP,
                marker,
                Face::Body.font(),
                theme.muted,
            );
        }
        frame.commands.extend(drawn.inner.map(|link| Command::Follow(link, Some(source.clone()))));
    });
}

/// Gives the link that was clicked.
fn contents(ui: &mut Ui, kind: &Kind, ink: Color32) -> Option<String> {
    let theme = Theme::of(ui.ctx());
    match kind {
        Kind::Section(text) if text.links.is_empty() && text.plain().len() < 40 => {
            ui.add_space(10.0);
            heading(ui, &visible(&text.plain()), None);
        }
        Kind::Section(text) | Kind::Heading(text) => {
            ui.add_space(6.0);
            return paragraph(ui, text, Face::Bold, ink);
        }
        Kind::Paragraph(text) => return paragraph(ui, text, Face::Body, ink),
        Kind::Code(code) => {
            Margins::new().fill(theme.raised).corner_radius(RADIUS).inner_margin(10).show(ui, |ui| {
                ui.set_width(ui.available_width());
                label(ui, &code.replace('\t', "    "), Face::Code, theme.text);
            });
        }
        Kind::TableRow(cells, is_head) => {
            let face = if *is_head { Face::Bold } else { Face::Body };
            let cell = |ui: &mut Ui, cell| ui.vertical(|ui| paragraph(ui, cell, face, ink)).inner;
            let link = if cells.is_empty() || ui.available_width() < NARROWEST_CELL * cells.len() as f32 {
                cells.iter().map(|each| cell(ui, each)).fold(None, Option::or)
            } else {
                ui.columns(cells.len(), |columns| {
                    columns.iter_mut().zip(cells).map(|(ui, each)| cell(ui, each)).fold(None, Option::or)
                })
            };
            rule(ui);
            return link;
        }
        Kind::Rule => rule(ui),
    }
    None
}

fn paragraph(ui: &mut Ui, text: &Text, face: Face, ink: Color32) -> Option<String> {
    let theme = Theme::of(ui.ctx());
    let mut job = LayoutJob::default();
    job.wrap.max_width = ui.available_width();
    for (run, style) in &text.runs {
        let faces = [(style.code, Face::Code), (style.bold, Face::Bold), (style.italic, Face::Italic)];
        let face = faces.into_iter().find_map(|(wanted, face)| wanted.then_some(face)).unwrap_or(face);
        let colour = if style.link { theme.accent } else { ink };
        let mut format = TextFormat { line_height: Some(LINE), ..TextFormat::simple(face.font(), colour) };
        if style.struck {
            format.strikethrough = Stroke::new(1.0, colour);
        }
        if style.code {
            (format.background, format.background_corner_radius) = (theme.raised, CornerRadius::same(3));
        }
        job.append(&run.split('\n').map(visible).collect::<Vec<_>>().join("\n"), 0.0, format);
    }
    let galley = ui.painter().layout_job(job);
    let response = ui.add(Label::new(galley.clone()).sense(Sense::CLICK));
    let mut followed = None;
    for (index, (range, target)) in text.links.iter().enumerate() {
        for (part, rect) in rects_of(&galley, range).enumerate() {
            // A link that wraps takes one turn in the Tab order.
            let sense = if part == 0 { Sense::click() } else { Sense::CLICK };
            let rect = rect.translate(response.rect.min.to_vec2());
            let link = ui.interact(rect, response.id.with((index, part)), sense);
            link.widget_info(|| WidgetInfo::labeled(Role::Link, true, visible(target)));
            focus_ring(ui, &link, rect.expand2(vec2(3.0, 0.0)));
            let link =
                link.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(visible(target));
            followed = followed.or(link.clicked().then(|| target.clone()));
        }
    }
    followed
}

/// Where these characters are: one rectangle for each row that they touch.
fn rects_of(galley: &Galley, characters: &Range<usize>) -> impl Iterator<Item = Rect> {
    let place = |index| galley.layout_from_cursor(CCursor::new(index));
    let (first, last) = (place(characters.start), place(characters.end));
    (first.row..=last.row).filter_map(move |number| {
        let row = galley.rows.get(number)?;
        let left = if number == first.row { row.x_offset(first.column) } else { 0.0 };
        let right = if number == last.row { row.x_offset(last.column) } else { row.size.x };
        (left < right)
            .then(|| Rect::from_x_y_ranges(row.pos.x + left..=row.pos.x + right, row.rect().y_range()))
    })
}

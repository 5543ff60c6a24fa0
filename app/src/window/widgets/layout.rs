use eframe::egui::{
    Align, Frame, Label, Layout, Margin, Response, Role, ScrollArea, Sense, StrokeKind, TextFormat, Ui,
    WidgetInfo, text::LayoutJob, vec2,
};

use super::{Button, Line, Mark, prose};
use crate::window::theme::{Face, RADIUS, Theme};

/// A section's label, with how many things it holds.
pub fn heading(ui: &mut Ui, name: &str, count: Option<usize>) -> Response {
    let muted = Theme::of(ui.ctx()).muted;
    let mut job = LayoutJob::default();
    let capitals = TextFormat { extra_letter_spacing: 0.7, ..TextFormat::simple(Face::Label.font(), muted) };
    job.append(&name.to_uppercase(), 0.0, capitals);
    if let Some(count) = count {
        let mut font = Face::Small.font();
        font.size = Face::Label.font().size;
        job.append(&format!(" {count}"), 4.0, TextFormat::simple(font, muted));
    }
    ui.add(Label::new(job).selectable(false).truncate())
}

/// A scrolling page with margins, no wider than is easy to read.
pub fn page<T>(
    ui: &mut Ui,
    id: impl std::hash::Hash + std::fmt::Debug,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    let within_margins = |ui: &mut Ui| {
        ui.set_width(ui.available_width().min(760.0));
        contents(ui)
    };
    let margins = Frame::new().inner_margin(Margin::symmetric(24, 24));
    ScrollArea::vertical()
        .id_salt(id)
        .auto_shrink(false)
        .show(ui, |ui| margins.show(ui, within_margins).inner)
        .inner
}

/// One line: `right` is laid out first, from the right edge, and `left` gets the room that remains.
pub fn spread(ui: &mut Ui, right: impl FnOnce(&mut Ui), left: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width(), Button::HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        right(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), left);
    });
}

pub fn rule(ui: &mut Ui) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 1.0));
    ui.painter().rect_filled(rect, 0, Theme::of(ui.ctx()).line);
}

/// Things that belong together, inside one outline.
pub fn group(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let outline = Frame::new().stroke(Theme::of(ui.ctx()).rule()).corner_radius(RADIUS + 2);
    outline.inner_margin(Margin::symmetric(12, 10)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        contents(ui);
    });
}

/// A key, drawn as one.
pub fn keycap(ui: &mut Ui, key: &str) -> Response {
    let theme = Theme::of(ui.ctx());
    let words = Line::new(key, Face::Control, theme.text).fit(ui, f32::INFINITY);
    let size = vec2((words.size().x + 12.0).max(22.0).round(), 21.0);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, key));
    ui.painter().rect(rect, RADIUS - 1, theme.raised, theme.rule(), StrokeKind::Inside);
    ui.painter().galley(rect.center() - words.size() / 2.0, words, theme.text);
    response
}

/// A card that says what happened and what to do. `buttons` may add none.
pub fn notice(ui: &mut Ui, mark: Mark, message: &str, hint: Option<&str>, buttons: impl FnOnce(&mut Ui)) {
    let theme = Theme::of(ui.ctx());
    let card =
        Frame::new().fill(theme.raised).corner_radius(RADIUS + 2).inner_margin(Margin::symmetric(12, 10));
    card.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_top(|ui| {
            mark.show(ui);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                prose(ui, message, Face::Body, theme.text);
                if let Some(hint) = hint {
                    ui.add_space(2.0);
                    prose(ui, hint, Face::Small, theme.muted);
                }
                let below = ui
                    .available_rect_before_wrap()
                    .translate(vec2(0.0, 8.0))
                    .with_max_y(ui.cursor().top() + 8.0 + Button::HEIGHT);
                let wrapped = Layout::left_to_right(Align::Min).with_main_wrap(true);
                let mut row = ui.new_child(eframe::egui::UiBuilder::new().max_rect(below).layout(wrapped));
                row.spacing_mut().item_spacing.y = 6.0;
                buttons(&mut row);
                if row.min_rect().width() > 0.0 {
                    ui.advance_cursor_after_rect(row.min_rect());
                }
            });
        });
    });
}

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::{Line, Mark, focus_ring};
use crate::window::theme::{RADIUS, Theme};

/// A clickable line of a list: a mark, a title, perhaps a second line, and a few words at the right.
#[derive(Default)]
#[must_use]
pub struct Row {
    pub mark: Option<Mark>,
    pub title: Line,
    pub detail: Option<Line>,
    pub trailing: Option<Line>,
    pub selected: bool,
    /// The title may take two lines, for which the row is [`Self::SECOND_LINE`] taller.
    pub wraps: bool,
    pub indent: f32,
    /// Room kept free at the right, for a button.
    pub reserve: f32,
}

impl Row {
    pub const SHORT: f32 = 28.0;
    pub const TALL: f32 = 47.0;
    pub const SECOND_LINE: f32 = 16.0;
    pub const PADDING: f32 = 8.0;

    pub fn new(title: Line) -> Self {
        Self { title, ..Self::default() }
    }

    /// Takes the whole width, and a turn in the Tab order. Its text lines up with the text around it.
    pub fn show(self, ui: &mut Ui) -> Response {
        let height = if self.detail.is_some() { Self::TALL } else { Self::SHORT };
        self.show_sized(ui, height, Sense::click())
    }

    pub fn show_sized(self, ui: &mut Ui, height: f32, sense: Sense) -> Response {
        let (id, rect) = ui.allocate_space(vec2(ui.available_width(), height));
        self.show_at(ui, rect.expand2(vec2(Self::PADDING, 0.0)), id, sense)
    }

    pub fn show_at(self, ui: &Ui, rect: Rect, id: Id, sense: Sense) -> Response {
        let theme = Theme::of(ui.ctx());
        let response = ui.interact(rect, id, sense);
        response.widget_info(|| {
            let parts = [Some(&self.title), self.detail.as_ref(), self.trailing.as_ref()];
            let name = parts.into_iter().flatten().map(Line::text).collect::<Vec<_>>().join(", ");
            WidgetInfo::selected(Role::Button, true, self.selected, name)
        });
        focus_ring(ui, &response, rect.expand(1.0));
        if !ui.is_rect_visible(rect) {
            return response;
        }
        let painter = ui.painter();
        if self.selected {
            painter.rect_filled(rect, RADIUS, theme.selected);
        } else if response.hovered() && sense.senses_click() {
            painter.rect_filled(rect, RADIUS, theme.line.gamma_multiply(0.45));
        }
        let first = if self.detail.is_some() || self.wraps { rect.top() + 15.0 } else { rect.center().y };
        let mut left = rect.left() + Self::PADDING + self.indent;
        let edge = rect.right() - Self::PADDING - self.reserve;
        let mut right = edge;
        if let Some(mark) = self.mark {
            mark.paint(painter, pos2(left + Mark::SIZE / 2.0, first), Mark::SIZE, theme);
            left += Mark::SIZE + 10.0;
        }
        if let Some(trailing) = self.trailing {
            let galley = trailing.fit(ui, (right - left) * 0.45);
            right -= galley.size().x;
            painter.galley(pos2(right, first - galley.size().y / 2.0), galley, theme.muted);
            right -= 8.0;
        }
        let title = self.title.fit_rows(ui, right - left, 1 + usize::from(self.wraps));
        let top = first - title.size().y / 2.0 / title.rows.len().max(1) as f32;
        let below = top + title.size().y + 2.0;
        painter.galley(pos2(left, top), title, theme.text);
        if let Some(detail) = self.detail {
            painter.galley(pos2(left, below), detail.fit(ui, edge - left), theme.muted);
        }
        response
    }
}

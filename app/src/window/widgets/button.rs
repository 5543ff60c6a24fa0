use eframe::egui::{Color32, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};

use super::{Line, focus_ring};
use crate::window::theme::{Face, RADIUS, Theme};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Weight {
    Primary,
    Plain,
    Quiet,
}

#[must_use]
pub struct Button<'a> {
    text: &'a str,
    weight: Weight,
    enabled: bool,
    name: Option<&'a str>,
    colour: Option<Color32>,
}

impl<'a> Button<'a> {
    pub const HEIGHT: f32 = 27.0;

    /// With an outline.
    pub fn new(text: &'a str) -> Self {
        Self { text, weight: Weight::Plain, enabled: true, name: None, colour: None }
    }

    /// The one thing to do here.
    pub fn primary(text: &'a str) -> Self {
        Self { weight: Weight::Primary, ..Self::new(text) }
    }

    /// Words alone.
    pub fn quiet(text: &'a str) -> Self {
        Self { weight: Weight::Quiet, ..Self::new(text) }
    }

    /// Say why beside it when it is not.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// The accessible name, where the text alone would not tell it from others.
    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn colour(self, colour: Color32) -> Self {
        Self { colour: Some(colour), ..self }
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let theme = Theme::of(ui.ctx());
        let (face, padding, ink) = match self.weight {
            Weight::Primary => (Face::Control, 12.0, theme.on_accent),
            Weight::Plain => (Face::Control, 12.0, theme.text),
            Weight::Quiet => (Face::Small, 6.0, theme.muted),
        };
        let ink = if self.enabled { self.colour.unwrap_or(ink) } else { theme.muted };
        let galley =
            Line::new(self.text, face, ink).fit(ui, ui.max_rect().width().max(160.0) - 2.0 * padding);
        let size = vec2((galley.size().x + 2.0 * padding).ceil(), Self::HEIGHT);
        let (rect, response) =
            ui.allocate_exact_size(size, if self.enabled { Sense::click() } else { Sense::hover() });
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, self.enabled, self.name.unwrap_or(self.text)));

        let hovered = self.enabled && response.hovered();
        let (fill, border) = match self.weight {
            Weight::Quiet if hovered => (theme.raised, Stroke::NONE),
            Weight::Quiet => (Color32::TRANSPARENT, Stroke::NONE),
            _ if hovered && self.weight == Weight::Primary => {
                (theme.accent.lerp_to_gamma(theme.text, 0.15), Stroke::NONE)
            }
            Weight::Primary if self.enabled => (theme.accent, Stroke::NONE),
            _ if hovered || !self.enabled => (theme.raised, theme.rule()),
            _ => (theme.surface, theme.rule()),
        };
        ui.painter().rect(rect, RADIUS, fill, border, StrokeKind::Inside);
        ui.painter().galley(rect.center() - galley.size() / 2.0, galley, ink);
        focus_ring(ui, &response, rect.expand(2.0));
        response
    }

    pub fn clicked(self, ui: &mut Ui) -> bool {
        self.show(ui).clicked()
    }
}

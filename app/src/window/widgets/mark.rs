//! The shapes that stand for states. A mark always has a word beside it.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use eframe::egui::{Color32, Painter, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};
use perseverance_core::model::State;

use crate::window::theme::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Takeable,
    Claimed,
    Working,
    NeedsYou,
    /// An agent has finished its turn.
    YourTurn,
    Queued,
    Ended,
    Blocked,
    Unknown,
    Failed,
    Resolved,
    OutOfScope,
    Fog,
    Spec,
}

impl From<State> for Mark {
    fn from(state: State) -> Self {
        match state {
            State::OutOfScope => Self::OutOfScope,
            State::Resolved => Self::Resolved,
            State::Unknown => Self::Unknown,
            State::Blocked => Self::Blocked,
            State::Claimed => Self::Claimed,
            State::Takeable => Self::Takeable,
        }
    }
}

impl Mark {
    pub const SIZE: f32 = 14.0;

    pub fn colour(self, theme: &Theme) -> Color32 {
        match self {
            Self::Takeable | Self::Claimed | Self::Working | Self::Spec => theme.accent,
            Self::NeedsYou | Self::Unknown => theme.attention,
            Self::Resolved | Self::YourTurn => theme.good,
            Self::Failed => theme.bad,
            Self::Queued | Self::Ended | Self::Blocked | Self::OutOfScope | Self::Fog => theme.muted,
        }
    }

    /// As a widget of its own, beside text.
    pub fn show(self, ui: &mut Ui) {
        let (rect, _) = ui.allocate_exact_size(vec2(Self::SIZE, 16.0), Sense::hover());
        self.paint(ui.painter(), rect.center(), Self::SIZE, Theme::of(ui.ctx()));
    }

    pub fn paint(self, painter: &Painter, centre: Pos2, size: f32, theme: &Theme) {
        let scale = size / Self::SIZE;
        let colour = self.colour(theme);
        let stroke = Stroke::new(1.5 * scale, colour);
        let at = |x: f32, y: f32| centre + vec2(x, y) * scale;
        let path = |points: &[(f32, f32)]| points.iter().map(|&(x, y)| at(x, y)).collect::<Vec<_>>();
        let line = |points: &[(f32, f32)], stroke: Stroke| _ = painter.line(path(points), stroke);
        let arc = |around: Pos2, radius: f32, from: f32, sweep: f32| {
            let point =
                |step: u8| around + Vec2::angled(from + sweep * f32::from(step) / 10.0) * radius * scale;
            (0..=10).map(point).collect::<Vec<_>>()
        };
        let ring = || _ = painter.circle_stroke(centre, 5.0 * scale, stroke);
        let exclaim = |top: f32, colour: Color32| {
            line(&[(0.0, top), (0.0, top + 4.2)], Stroke::new(1.6 * scale, colour));
            painter.circle_filled(at(0.0, top + 6.2), 0.95 * scale, colour);
        };
        let frame = |min: Pos2, max: Pos2| {
            let thin = Stroke::new(1.3 * scale, colour);
            painter.rect_stroke(Rect::from_min_max(min, max), 1.5 * scale, thin, StrokeKind::Middle);
        };
        match self {
            Self::Takeable => ring(),
            Self::Claimed | Self::YourTurn => {
                ring();
                painter.circle_filled(centre, if self == Self::Claimed { 2.0 } else { 3.3 } * scale, colour);
            }
            Self::Working => {
                ring();
                painter.add(Shape::convex_polygon(arc(centre, 3.6, -FRAC_PI_2, PI), colour, Stroke::NONE));
            }
            Self::NeedsYou => {
                let diamond = path(&[(0.0, -7.3), (7.3, 0.0), (0.0, 7.3), (-7.3, 0.0)]);
                painter.add(Shape::convex_polygon(diamond, colour, Stroke::NONE));
                exclaim(-3.6, theme.surface);
            }
            Self::Queued => {
                ring();
                line(&[(0.0, -3.2), (0.0, 0.3), (2.4, 1.6)], Stroke::new(1.2 * scale, colour));
            }
            Self::Ended => frame(at(-4.0, -4.0), at(4.0, 4.0)),
            Self::Blocked => {
                frame(at(-4.6, -0.8), at(4.6, 5.4));
                let shackle = [vec![at(-2.6, -0.8)], arc(at(0.0, -3.0), 2.6, PI, PI), vec![at(2.6, -0.8)]];
                painter.line(shackle.concat(), Stroke::new(1.3 * scale, colour));
            }
            Self::Unknown => {
                let triangle = path(&[(0.0, -6.6), (7.0, 5.8), (-7.0, 5.8)]);
                painter.add(Shape::convex_polygon(triangle, colour, Stroke::NONE));
                exclaim(-2.4, theme.surface);
            }
            Self::Failed => {
                line(&[(-4.0, -4.0), (4.0, 4.0)], stroke);
                line(&[(4.0, -4.0), (-4.0, 4.0)], stroke);
            }
            Self::Resolved => {
                line(&[(-4.6, 0.4), (-1.6, 3.6), (4.6, -3.8)], Stroke::new(1.7 * scale, colour))
            }
            Self::OutOfScope => {
                ring();
                line(&[(-3.8, 3.8), (3.8, -3.8)], stroke);
            }
            Self::Fog => {
                for dash in 0..8u8 {
                    painter.line(arc(centre, 5.7, TAU * f32::from(dash) / 8.0, TAU / 16.0), stroke);
                }
            }
            Self::Spec => {
                frame(at(-4.4, -5.8), at(4.4, 5.8));
                for y in [-2.5, 0.0, 2.5] {
                    line(&[(-2.2, y), (2.2, y)], Stroke::new(scale, colour));
                }
            }
        }
    }
}

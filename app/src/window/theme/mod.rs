//! Colours are data in `assets/themes`, named for their job. Panels use these tokens and no others.

pub mod fonts;

use std::sync::LazyLock;

use eframe::egui::{self, Color32, Context, CornerRadius, Margin, Shadow, Stroke, TextStyle, vec2};
use serde::{Deserialize, Deserializer, de::Error};

pub use fonts::Face;

pub const RADIUS: u8 = 6;

macro_rules! tokens {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Theme {
            pub dark: bool,
            $($(#[$doc])* #[serde(deserialize_with = "colour")] pub $name: Color32,)*
        }
    };
}
tokens! {
    surface,
    sidebar,
    /// Fields, code and hovered rows.
    raised,
    /// Borders and rules.
    line,
    /// A line that carries meaning, such as an edge of the Graph.
    edge,
    selected,
    /// Over the window, behind a dialog.
    backdrop,
    text,
    muted,
    accent,
    on_accent,
    good,
    attention,
    bad,
}

#[allow(clippy::disallowed_methods, reason = "this is where tokens are made")]
fn colour<'de, D: Deserializer<'de>>(from: D) -> Result<Color32, D::Error> {
    Color32::from_hex(&String::deserialize(from)?).map_err(|cause| D::Error::custom(format!("{cause:?}")))
}

static THEMES: LazyLock<[Theme; 2]> = LazyLock::new(|| {
    [
        include_str!("../../../../assets/themes/light.toml"),
        include_str!("../../../../assets/themes/dark.toml"),
    ]
    .map(|text| toml::from_str(text).expect("the bundled themes are tested"))
});

impl Theme {
    pub fn of(ctx: &Context) -> &'static Self {
        Self::named(ctx.theme())
    }

    pub fn named(theme: egui::Theme) -> &'static Self {
        &THEMES[usize::from(theme == egui::Theme::Dark)]
    }

    pub fn rule(&self) -> Stroke {
        Stroke::new(1.0, self.line)
    }

    /// Dresses the few parts that egui draws itself: text fields, scroll bars, menus and selections.
    fn dress(&self, style: &mut egui::Style) {
        let faces = [
            (TextStyle::Small, Face::Small),
            (TextStyle::Body, Face::Body),
            (TextStyle::Button, Face::Body),
            (TextStyle::Heading, Face::Title),
            (TextStyle::Monospace, Face::Code),
        ];
        style.text_styles = faces.into_iter().map(|(style, face)| (style, face.font())).collect();
        style.animation_time = 0.0;
        style.scroll_animation = egui::style::ScrollAnimation::none();
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.menu_margin = Margin::same(4);
        style.spacing.scroll = egui::style::ScrollStyle {
            bar_width: 8.0,
            floating_width: 4.0,
            dormant_handle_opacity: 0.25,
            active_handle_opacity: 0.35,
            interact_handle_opacity: 0.6,
            active_background_opacity: 0.0,
            interact_background_opacity: 0.0,
            ..egui::style::ScrollStyle::floating()
        };
        style.spacing.scroll.fade.strength = 0.0;

        let visuals = &mut style.visuals;
        visuals.panel_fill = self.surface;
        visuals.window_fill = self.surface;
        visuals.window_stroke = self.rule();
        visuals.extreme_bg_color = self.raised;
        visuals.weak_text_color = Some(self.muted);
        visuals.hyperlink_color = self.accent;
        visuals.menu_corner_radius = CornerRadius::same(RADIUS + 2);
        visuals.popup_shadow =
            Shadow { offset: [0, 6], blur: 20, spread: 0, color: self.backdrop.gamma_multiply(0.5) };
        visuals.selection.bg_fill = self.accent.gamma_multiply(0.3);
        visuals.selection.stroke = Stroke::new(1.0, self.text);
        // A blinking cursor would keep an idle window drawing.
        visuals.text_cursor.blink = false;
        visuals.text_cursor.stroke = Stroke::new(1.5, self.accent);
        let widgets = &mut visuals.widgets;
        for widget in [
            &mut widgets.noninteractive,
            &mut widgets.inactive,
            &mut widgets.hovered,
            &mut widgets.active,
            &mut widgets.open,
        ] {
            widget.bg_fill = self.raised;
            widget.weak_bg_fill = self.raised;
            widget.bg_stroke = self.rule();
            widget.fg_stroke = Stroke::new(1.0, self.text);
            widget.corner_radius = CornerRadius::same(RADIUS);
            widget.expansion = 0.0;
        }
    }
}

pub fn icon() -> egui::IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../../../assets/icon/icon.png"))
        .expect("the first run's picture tests it")
}

/// Call once, before the first frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts::definitions());
    for theme in [egui::Theme::Light, egui::Theme::Dark] {
        ctx.style_mut_of(theme, |style| Theme::named(theme).dress(style));
    }
    // Those keys are the agent's; ours change the terminal's font.
    ctx.options_mut(|options| options.zoom_with_keyboard = false);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contrast(one: Color32, other: Color32) -> f32 {
        let [one, other] = [one, other].map(|colour| {
            let linear = egui::Rgba::from(colour);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        });
        one.max(other) / one.min(other)
    }

    #[test]
    fn every_text_colour_is_legible_on_every_background() {
        for theme in THEMES.iter() {
            for text in [theme.text, theme.muted, theme.accent, theme.good, theme.attention, theme.bad] {
                for ground in [theme.surface, theme.sidebar, theme.raised, theme.selected] {
                    assert!(contrast(text, ground) >= 4.5, "{text:?} on {ground:?}");
                }
            }
            assert!(contrast(theme.on_accent, theme.accent) >= 4.5);
        }
    }
}

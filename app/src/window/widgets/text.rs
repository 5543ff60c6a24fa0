use std::{borrow::Cow, sync::Arc};

use eframe::egui::{
    Color32, CornerRadius, FontId, Galley, Label, Margin, Response, TextFormat, Ui,
    text::{LayoutJob, TextWrapping},
};
use jiff::Timestamp;

use crate::window::theme::{Face, Theme};

/// Other people's text, with nothing left in it that breaks a line or turns one around.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.contains(hidden) { text.replace(hidden, " ").into() } else { text.into() }
}

/// Text in runs of colour, cut with an ellipsis where it does not fit.
#[derive(Clone, Default)]
pub struct Line(LayoutJob);

impl Line {
    pub fn new(text: &str, face: Face, colour: Color32) -> Self {
        Self::default().and(text, face, colour)
    }

    #[must_use]
    pub fn and(mut self, text: &str, face: Face, colour: Color32) -> Self {
        // Shaping is paid for the whole text, however little of it is shown.
        let shown = text.char_indices().nth(600).map_or(text, |(end, _)| &text[..end]);
        self.0.append(&visible(shown), 0.0, TextFormat::simple(face.font(), colour));
        self
    }

    /// Adds a small fact, after a dot if there is one before it.
    #[must_use]
    pub fn fact(self, text: &str, colour: Color32, theme: &Theme) -> Self {
        let line = if self.0.text.is_empty() { self } else { self.and(" · ", Face::Small, theme.muted) };
        line.and(text, Face::Small, colour)
    }

    /// Adds one of our own sentences, in which `backticks` mark a command.
    #[must_use]
    pub fn prose(mut self, text: &str, face: Face, colour: Color32, theme: &Theme) -> Self {
        let line_height = Some((face.font().size * 1.4).round());
        for (index, part) in visible(text).split('`').enumerate() {
            let mut format = TextFormat { line_height, ..TextFormat::simple(face.font(), colour) };
            if index % 2 == 1 {
                format.font_id = Face::Code.font();
                format.color = theme.text;
                format.background = theme.line.gamma_multiply(0.7);
                format.background_corner_radius = CornerRadius::same(3);
                format.background_margin = Margin::symmetric(1, 0);
            }
            self.0.append(part, 0.0, format);
        }
        self
    }

    /// With each run's size as `size` gives it for its font.
    #[must_use]
    pub fn resized(mut self, size: impl Fn(&FontId) -> f32) -> Self {
        self.0.sections.iter_mut().for_each(|run| run.format.font_id.size = size(&run.format.font_id));
        self
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn fit(self, ui: &Ui, width: f32) -> Arc<Galley> {
        self.fit_rows(ui, width, 1)
    }

    pub fn fit_rows(mut self, ui: &Ui, width: f32, rows: usize) -> Arc<Galley> {
        self.0.wrap = TextWrapping {
            max_width: width.max(1.0),
            max_rows: rows,
            break_anywhere: rows == 1,
            overflow_character: Some('…'),
        };
        ui.painter().layout_job(self.0)
    }

    /// Shows it on at most `rows` rows of the width that is left.
    pub fn show(self, ui: &mut Ui, rows: usize) -> Response {
        let galley = self.fit_rows(ui, ui.available_width(), rows);
        ui.add(Label::new(galley).selectable(false).show_tooltip_when_elided(false))
    }
}

/// Wrapping text that can be selected.
pub fn label(ui: &mut Ui, text: &str, face: Face, colour: Color32) -> Response {
    let lines: Vec<_> = text.lines().map(visible).collect();
    ui.add(
        Label::new(LayoutJob::simple_format(lines.join("\n"), TextFormat::simple(face.font(), colour)))
            .wrap(),
    )
}

/// One of our own sentences, wrapped. See [`Line::prose`].
pub fn prose(ui: &mut Ui, text: &str, face: Face, colour: Color32) -> Response {
    ui.add(Label::new(Line::default().prose(text, face, colour, Theme::of(ui.ctx())).0).wrap())
}

/// "1 ticket", "2 tickets".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length of time in its largest unit, and the seconds until those words change.
fn measure(seconds: i64) -> (String, i64) {
    let seconds = seconds.max(0);
    let (unit, name) = match seconds {
        ..60 => (1, "s"),
        60..3600 => (60, "min"),
        3600..172_800 => (3600, "h"),
        _ => (86_400, "days"),
    };
    (format!("{} {name}", seconds / unit), unit - seconds % unit)
}

/// The time from one moment to another, such as "12 min". Asks to be drawn again when it is out of date.
pub fn span(ui: &Ui, from: Timestamp, to: Timestamp) -> String {
    let (words, good_for) = measure(to.duration_since(from).as_secs());
    ui.ctx().request_repaint_after_secs(good_for.min(60) as f32);
    words
}

/// Like [`span`], but by the minute: "just now", "12 min ago".
pub fn ago(ui: &Ui, then: Timestamp, now: Timestamp) -> String {
    let seconds = now.duration_since(then).as_secs();
    if seconds >= 60 {
        return format!("{} ago", span(ui, then, now));
    }
    ui.ctx().request_repaint_after_secs((60 - seconds.max(0)) as f32);
    "just now".to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_told_in_its_largest_unit() {
        let told = [-5, 59, 60, 3599, 7200, 200_000].map(|seconds| measure(seconds).0);
        assert_eq!(told, ["0 s", "59 s", "1 min", "59 min", "2 h", "2 days"]);
        assert_eq!(measure(130).1, 50);
    }

    #[test]
    fn escapes_and_direction_marks_are_not_shown() {
        assert_eq!(visible("a\x1b[2Jb\n\u{202e}c"), "a [2Jb  c");
    }
}

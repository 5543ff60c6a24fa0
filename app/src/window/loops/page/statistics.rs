//! Outcomes, times and tokens, by loop and by step.

use eframe::egui::{Align, Layout, Ui, UiBuilder, vec2};
use perseverance_core::loops::{
    text::{self, duration},
    unattended::Shelf,
};

use crate::window::{
    theme::{Face, Theme},
    widgets::{Line, count, prose, rule},
};

pub fn show(ui: &mut Ui, Shelf { stats, .. }: &Shelf) {
    let loops = stats.loops.iter().map(|(id, totals)| {
        let [runs, done, first] =
            [totals.runs, totals.done, totals.first_pass].map(|count| count.to_string());
        [
            id.clone(),
            runs,
            done,
            first,
            totals.median_millis.map_or("–".into(), duration),
            text::tokens(totals.tokens.total()),
        ]
    });
    table(ui, ["Loop", "Runs", "Done", "First pass", "Median", "Tokens"], loops);
    let muted = Theme::of(ui.ctx()).muted;
    let waiting: Vec<_> =
        stats.all.waiting_for.iter().map(|(cause, runs)| format!("{} ({runs})", cause.words())).collect();
    if !waiting.is_empty() {
        prose(ui, &format!("Waiting for you: {}.", waiting.join(", ")), Face::Small, muted);
    }
    if stats.all.violations > 0 {
        let runs = count(stats.all.violations as usize, "run");
        prose(ui, &format!("Wrote out of scope: {runs}."), Face::Small, muted);
    }
    ui.add_space(12.0);
    let steps = stats.steps.iter().map(|step| {
        let (mean, tokens) = (duration(step.mean_millis()), text::tokens(step.tokens.total()));
        [
            format!("{} › {}", step.loop_id, step.step),
            step.executor.clone(),
            step.attempts.to_string(),
            step.passed.to_string(),
            mean,
            tokens,
        ]
    });
    table(ui, ["Step", "By", "Tries", "Passed", "Mean", "Tokens"], steps);
}

/// The first column takes the room that the others, set to the right, leave.
fn table<const N: usize>(ui: &mut Ui, head: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    let theme = Theme::of(ui.ctx());
    let column = (ui.available_width() * 0.7 / (N - 1) as f32).min(90.0);
    let line = |ui: &mut Ui, cells: &[String; N], face, ink| {
        let (id, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
        for (index, cell) in
            cells.iter().enumerate().filter(|_| ui.clip_rect().intersects(rect)).collect::<Vec<_>>()
        {
            let right = rect.right() - column * (N - 1 - index) as f32;
            let (rect, layout) = match index {
                0 => (rect.with_max_x(right), Layout::left_to_right(Align::Center)),
                _ => (
                    rect.with_max_x(right).with_min_x(right - column + 4.0),
                    Layout::right_to_left(Align::Center),
                ),
            };
            Line::new(cell, face, ink).show(
                &mut ui.new_child(UiBuilder::new().id_salt((id, index)).max_rect(rect).layout(layout)),
                1,
            );
        }
    };
    line(ui, &head.map(String::from), Face::Small, theme.muted);
    rule(ui);
    rows.for_each(|cells| line(ui, &cells, Face::Body, theme.text));
}

//! The rules that a folder's loops have learnt.

use eframe::egui::{Align, Layout, Ui, UiBuilder, vec2};
use perseverance_core::loops::unattended::{Chore, Shelf};

use super::{Loops, confirm, parts};
use crate::window::{
    panels::Frame,
    theme::{Face, Theme},
    widgets::{Button, Line, heading, prose},
};

pub fn show(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf) {
    const HEIGHT: f32 = 66.0;
    let theme = Theme::of(ui.ctx());
    if shelf.rules.is_empty() {
        let words = "No rules yet. A loop with a `remember` step learns them, and only from runs that pass.";
        prose(ui, words, Face::Body, theme.muted);
        return;
    }
    heading(ui, "Rules", Some(shelf.rules.len()));
    for (index, rect) in parts::rows_in_sight(ui, shelf.rules.len(), HEIGHT) {
        let rule = &shelf.rules[index];
        ui.painter().hline(rect.x_range(), rect.top(), theme.rule());
        let builder = UiBuilder::new().id_salt(rule.id).max_rect(rect.shrink2(vec2(0.0, 7.0)));
        let ui = &mut ui.new_child(builder.layout(Layout::right_to_left(Align::Min)));
        if Button::quiet("Delete").named(&format!("Delete the rule {}", rule.text)).clicked(ui) {
            let text = format!("{} Its evidence: {}", rule.text, rule.evidence);
            frame.send(confirm(
                "Delete this rule?".into(),
                &text,
                Vec::new(),
                "Delete",
                Chore::DeleteRule(rule.id),
            ));
        }
        frame.button(ui, Button::quiet("Its run"), Loops::Open(rule.run.clone()).into());
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            Line::new(&rule.text, Face::Body, theme.text).show(ui, 2);
            Line::new(
                &format!("{} · {}", rule.loop_id, rule.evidence.replace('`', "")),
                Face::Small,
                theme.muted,
            )
            .show(ui, 1);
        });
    }
}

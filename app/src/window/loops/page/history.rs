//! A folder's runs, newest first.

use eframe::egui::{Id, Sense, Ui, vec2};
use perseverance_core::loops::{
    Settlement, Status, Summary,
    text::{self, duration},
    unattended::Chore,
};

use super::{Loops, confirm, parts};
use crate::window::{
    loops::offers::capital,
    panels::Frame,
    theme::{Face, Theme},
    widgets::{Button, Line, Mark, Row, ago, heading, spread},
};

/// How many of the newest runs Delete old runs leaves.
const KEPT: u32 = 100;

pub fn show(ui: &mut Ui, frame: &mut Frame, runs: &[Summary]) {
    let theme = Theme::of(ui.ctx());
    let prune = |ui: &mut Ui| {
        let text = "Their prompts and transcripts go too, and they no longer count toward a promotion. Rules and open runs stay.";
        if runs.len() > KEPT as usize && Button::quiet("Delete old runs…").clicked(ui) {
            frame.send(confirm(
                format!("Delete all but the newest {KEPT} runs?"),
                text,
                Vec::new(),
                "Delete",
                Chore::Prune(KEPT),
            ));
        }
    };
    spread(ui, prune, |ui| _ = heading(ui, "Runs", Some(runs.len())));
    for (index, rect) in parts::rows_in_sight(ui, runs.len(), Row::TALL) {
        let run = &runs[index];
        let mark = match (run.status, run.settled) {
            (Status::Stopped, _) | (_, Some(Settlement::Discarded)) => Mark::Ended,
            (Status::Done, _) => Mark::Resolved,
            (Status::NeedsHuman, _) => Mark::NeedsYou,
            (Status::Running, _) => Mark::Working,
        };
        let mut facts = vec![run.loop_id.clone(), duration(run.millis)];
        facts.extend((run.passes > 1).then(|| format!("{} passes", run.passes)));
        facts
            .extend((run.tokens.total() > 0).then(|| format!("{} tokens", text::tokens(run.tokens.total()))));
        let word = Line::default().fact(&capital(&run.words()), mark.colour(theme), theme);
        let row = Row {
            mark: Some(mark),
            detail: Some(facts.iter().fold(word, |line, fact| line.fact(fact, theme.muted, theme))),
            trailing: Some(Line::new(&ago(ui, run.created, frame.scene.now), Face::Small, theme.muted)),
            ..Row::new(Line::new(
                if run.title.is_empty() { &run.loop_id } else { &run.title },
                Face::Strong,
                theme.text,
            ))
        };
        if row
            .show_at(ui, rect.expand2(vec2(Row::PADDING, 0.0)), Id::unique(("run", &run.run)), Sense::click())
            .clicked()
        {
            frame.send(Loops::Open(run.run.clone()).into());
        }
    }
}

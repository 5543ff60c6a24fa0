//! A run's tab: where it stands and what can be done, then its timeline, answer, patch and output.

mod controls;
mod panes;

use eframe::egui::{Id, Sense, Ui, vec2};
use perseverance_core::loops::{
    self, Moment, Run,
    text::{self, clip, duration, plain},
    unattended::{Job, Order, Stage},
};

use super::{
    offers::{self, capital, order},
    parts,
};
use crate::window::{
    commands::Command,
    panels::Frame,
    theme::{Face, Theme},
    view::Page,
    widgets::{Button, Line, Mark, Row, heading, label, notice, prose, spread},
};

#[derive(Clone, Default)]
pub struct Choices {
    pub note: String,
    /// `None` follows the run.
    pub pane: Option<Pane>,
    /// The row of the timeline whose output is shown, by its entry. `None` is the latest.
    pub entry: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Answer,
    Changes,
    Output,
}

pub fn show(ui: &mut Ui, frame: &mut Frame, job: &Job) {
    let mut choices = frame.view.loops.tabs.remove(&job.id).unwrap_or_default();
    header(ui, job);
    match &job.run {
        None => unstarted(ui, frame, job),
        Some(run) => {
            parts::trouble(ui, job.trouble.as_ref());
            controls::show(ui, frame, job, run, &mut choices.note);
            verdict(ui, run);
            let timeline = run.timeline();
            self::timeline(ui, frame, job, &timeline, &mut choices);
            panes::show(ui, frame, job, run, &timeline, &mut choices);
        }
    }
    frame.view.loops.tabs.insert(job.id, choices);
}

fn header(ui: &mut Ui, job: &Job) {
    let (theme, standing) = (Theme::of(ui.ctx()), offers::standing(job));
    label(ui, &job.title(), Face::Title, theme.text);
    let mut facts = Vec::new();
    if let Some(run) = &job.run {
        let tokens = run.state.tokens;
        facts.extend([format!("{} loop", run.definition().id), duration(run.state.millis)]);
        facts.extend((tokens.total() > 0).then(|| {
            format!("{} tokens in, {} out", text::tokens(tokens.input), text::tokens(tokens.output))
        }));
        facts.extend(run.header.worktree.iter().map(|worktree| worktree.branch.clone()));
    }
    facts.extend(job.is_holding().then(|| "not claimed on the tracker".to_owned()));
    ui.horizontal_top(|ui| {
        standing.mark.show(ui);
        let word = Line::default().fact(&standing.word, standing.colour(theme), theme);
        facts.iter().fold(word, |line, fact| line.fact(fact, theme.muted, theme)).show(ui, 3);
    });
    ui.add_space(4.0);
}

fn unstarted(ui: &mut Ui, frame: &mut Frame, job: &Job) {
    let ceiling =
        format!("At most {} run at once; Settings can change that.", frame.scene.settings.research_ceiling);
    let (message, hint, button) = match (&job.trouble, job.stage) {
        (Some(error), _) => (error.message.as_str(), error.hint.as_deref(), "Close"),
        (None, Stage::Queued) => ("Waiting in the research queue.", Some(ceiling.as_str()), "Withdraw"),
        _ => {
            prose(ui, "Starting…", Face::Body, Theme::of(ui.ctx()).muted);
            return;
        }
    };
    notice(ui, offers::standing(job).mark, message, hint, |ui| {
        frame.button(ui, Button::new(button), order(job, Order::Close))
    });
}

fn verdict(ui: &mut Ui, run: &Run) {
    let (Some(verdict), theme) = (run.verdict(), Theme::of(ui.ctx())) else { return };
    let (mark, words) = if verdict["passed"] == true {
        (Mark::Resolved, "The judge passed it.")
    } else {
        (Mark::Failed, "The judge did not pass it.")
    };
    ui.add_space(10.0);
    heading(ui, "Latest verdict", None);
    ui.horizontal_top(|ui| {
        mark.show(ui);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            label(ui, words, Face::Strong, theme.text);
            label(ui, &clip(&plain(&verdict["feedback"]), 2_000), Face::Body, theme.muted);
            for missing in verdict["missing"].as_array().into_iter().flatten().take(10) {
                label(ui, &format!("Missing: {}", clip(&plain(missing), 300)), Face::Small, theme.attention);
            }
        });
    });
}

fn timeline(ui: &mut Ui, frame: &mut Frame, job: &Job, timeline: &[Moment], choices: &mut Choices) {
    let theme = Theme::of(ui.ctx());
    ui.add_space(10.0);
    let tools = |ui: &mut Ui| {
        if let Some(supervised) = offers::supervised(job) {
            frame.button(ui, Button::quiet("Tools used"), Command::ShowPage(Page::Tools(supervised)));
        }
    };
    spread(ui, tools, |ui| _ = heading(ui, "Timeline", None));
    for (index, rect) in parts::rows_in_sight(ui, timeline.len(), Row::SHORT) {
        let moment = &timeline[index];
        let mark = match moment.mark {
            loops::Mark::Started if job.stage == Stage::Idle => Mark::Ended,
            loops::Mark::Started => Mark::Working,
            loops::Mark::Passed => Mark::Resolved,
            loops::Mark::Failed => Mark::Failed,
            loops::Mark::Waiting => Mark::NeedsYou,
            loops::Mark::Person => Mark::Claimed,
        };
        let title = Line::new(&capital(moment.step), Face::Strong, theme.text).and(
            &format!("  {}", moment.words),
            Face::Body,
            theme.muted,
        );
        let selected = choices.entry == Some(moment.entry) && choices.pane == Some(Pane::Output);
        let row = Row {
            mark: Some(mark),
            selected,
            trailing: Some(Line::new(&moment.facts(), Face::Small, theme.muted)),
            ..Row::new(title)
        };
        if row
            .show_at(
                ui,
                rect.expand2(vec2(Row::PADDING, 0.0)),
                Id::unique(("moment", job.id, index)),
                Sense::click(),
            )
            .clicked()
        {
            (choices.pane, choices.entry) =
                if selected { (None, None) } else { (Some(Pane::Output), Some(moment.entry)) };
        }
    }
}

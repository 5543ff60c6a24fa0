//! Below a run's timeline: its answer, its patch, or what a step printed.

use eframe::egui::{Ui, vec2};
use perseverance_core::{
    loops::{self, Cause, Moment, Run, Status, text::clip, unattended::Job},
    model::Source,
};

use super::{Choices, Pane, capital, parts};
use crate::window::{
    commands::Command,
    panels::{Frame, markdown},
    theme::{Face, Theme},
    view::Page,
    widgets::{Button, Line, label, prose, segmented, spread},
};

const DIFF_LINE: f32 = 17.0;
const LIVE_LINES: usize = 16;

pub fn show(
    ui: &mut Ui,
    frame: &mut Frame,
    job: &Job,
    run: &Run,
    timeline: &[Moment],
    choices: &mut Choices,
) {
    let theme = Theme::of(ui.ctx());
    let is_well = matches!(run.state.cause(), None | Some(Cause::Question));
    let usual = match run.state.status {
        Status::Running => Pane::Output,
        _ if !job.diff.is_empty() => Pane::Changes,
        _ if is_well => Pane::Answer,
        _ => Pane::Output,
    };
    let pane = choices.pane.unwrap_or(usual);
    ui.add_space(10.0);
    if let Some(pressed) =
        segmented(ui, &[(Pane::Answer, "Answer"), (Pane::Changes, "Changes"), (Pane::Output, "Output")], pane)
    {
        (choices.pane, choices.entry) = (Some(pressed), None);
    }
    ui.add_space(4.0);
    let nothing = |ui: &mut Ui, words| _ = prose(ui, words, Face::Body, theme.muted);
    let is_a_step = |moment: &&Moment| moment.attempt.is_some() || moment.mark == loops::Mark::Started;
    let chosen = timeline
        .iter()
        .find(|moment| Some(moment.entry) == choices.entry)
        .or_else(|| timeline.iter().rfind(is_a_step));
    match (pane, run.answer(), chosen) {
        (Pane::Answer, Some(answer), _) if !answer.is_empty() => {
            markdown::show(ui, frame, &answer, &Source::File("answer.md".into()))
        }
        (Pane::Answer, ..) => nothing(ui, "There is no answer yet."),
        (Pane::Changes, ..) if job.diff.is_empty() => nothing(ui, "No file has changed."),
        (Pane::Changes, ..) => diff(ui, frame, &job.diff),
        (Pane::Output, _, Some(moment)) => output(ui, frame, job, moment),
        (Pane::Output, ..) => nothing(ui, "No step has started."),
    }
}

fn output(ui: &mut Ui, frame: &mut Frame, job: &Job, moment: &Moment) {
    let theme = Theme::of(ui.ctx());
    let prompt = |ui: &mut Ui| {
        if !moment.prompt.is_empty() && Button::quiet("Show prompt").clicked(ui) {
            frame.send(Command::ShowPage(Page::Text {
                title: "Prompt".into(),
                text: moment.prompt.into(),
                file: None,
            }));
        }
    };
    let name = format!("{}, pass {}", capital(moment.step), moment.pass);
    spread(ui, prompt, |ui| _ = Line::new(&name, Face::Strong, theme.text).show(ui, 1));
    let detail = clip(moment.detail, 4_000);
    // The first line is ours, and the rest is a program's or a judge's.
    let (ours, theirs) = detail.split_once('\n').unwrap_or((&detail, ""));
    if !ours.is_empty() {
        prose(ui, ours, Face::Body, theme.muted);
    }
    if !theirs.is_empty() {
        label(ui, theirs, Face::Body, theme.muted);
    }
    // Only its end, so that the newest line is in sight without the page scrolling by itself.
    let newest = job.live.rmatch_indices('\n').nth(LIVE_LINES).map_or(0, |(at, _)| at + 1);
    let live = (moment.mark == loops::Mark::Started).then(|| &job.live[newest..]);
    match live.or(job.transcripts.get(&moment.entry).map(|text| &**text)).filter(|text| !text.is_empty()) {
        Some(text) => parts::card(ui, |ui| markdown::verbatim(ui, text.trim_end())),
        None if live.is_some() => _ = prose(ui, "It has printed nothing yet.", Face::Body, theme.muted),
        None if moment.attempt.is_some() => _ = prose(ui, "It printed nothing.", Face::Body, theme.muted),
        None => {}
    }
}

fn diff(ui: &mut Ui, frame: &mut Frame, lines: &[String]) {
    let theme = Theme::of(ui.ctx());
    for (index, rect) in parts::rows_in_sight(ui, lines.len(), DIFF_LINE) {
        let line = &lines[index];
        let is_header =
            ["+++ ", "--- a/", "--- /dev/null", "index "].iter().any(|start| line.starts_with(start));
        let (ink, fill) = match line.chars().next() {
            _ if line.starts_with("diff --git ") => (theme.text, Some(theme.raised)),
            _ if is_header => (theme.muted, None),
            Some('+') => (theme.good, Some(theme.good.gamma_multiply(0.08))),
            Some('-') => (theme.bad, Some(theme.bad.gamma_multiply(0.08))),
            Some(' ') => (theme.text, None),
            _ => (theme.muted, None),
        };
        fill.into_iter().for_each(|fill| _ = ui.painter().rect_filled(rect, 0, fill));
        let galley = Line::new(&line.replace('\t', "    "), Face::Code, ink).fit(ui, rect.width() - 12.0);
        ui.painter().galley(rect.left_center() + vec2(6.0, -galley.size().y / 2.0), galley, ink);
    }
    // Long lines are cut above, and painted text can be neither selected nor read aloud.
    if Button::new("Open as text").clicked(ui) {
        frame.send(Command::ShowPage(Page::Text {
            title: "Patch".into(),
            text: (lines.join("\n") + "\n").into(),
            file: None,
        }));
    }
}

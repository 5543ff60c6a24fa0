//! A run's tab: where it stands and what can be done, then its timeline, answer, patch and output.

use eframe::egui::{Id, Key, Sense, Ui, vec2};
use perseverance_core::{
    loops::{
        self, Answer, Cause, Moment, Run, Status,
        text::{self, clip, duration, plain},
        unattended::{Job, Order, Stage},
    },
    model::Source,
    tools::{Change, Pause},
};

use super::{
    offers::{self, capital, order},
    parts,
};
use crate::window::{
    commands::{Action, Command},
    panels::{Frame, markdown},
    theme::{Face, Theme},
    view::{Page, Tab},
    widgets::{
        Button, Line, Mark, Row, field, heading, label, menu, menu_item, notice, prose, segmented, spread,
    },
};

const DIFF_LINE: f32 = 17.0;
const LIVE_LINES: usize = 16;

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
            controls(ui, frame, job, run, &mut choices.note);
            verdict(ui, run);
            let timeline = run.timeline();
            self::timeline(ui, frame, job, &timeline, &mut choices);
            panes(ui, frame, job, run, &timeline, &mut choices);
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

fn controls(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run, note: &mut String) {
    let (scene, theme, state) = (frame.scene, Theme::of(ui.ctx()), &run.state);
    let is_open = !state.status.is_over() || (state.status == Status::Done && run.awaits_settlement());
    let buttons = |ui: &mut Ui, frame: &mut Frame| {
        let main = offers::main(scene, job);
        if let Some(step) = &main {
            frame.button(ui, Button::primary(&step.label), step.command.clone());
        } else if job.needs_you() {
            let words = if matches!(
                state.reason.as_ref().map(|reason| reason.kind),
                Some(Cause::TimeLimit | Cause::TokenLimit)
            ) && state.is_held()
            {
                "Carry on"
            } else {
                "Go on anyway"
            };
            frame.button(
                ui,
                Button::new(words),
                order(job, Order::Answer(Answer::Accept { note: String::new() })),
            );
        }
        if job.stage == Stage::Elsewhere {
            return;
        }
        if job.stage == Stage::Driving {
            pause(ui, frame, job, run);
        }
        match job.session.filter(|&shell| scene.roster.get(shell).is_some() && job.is_taken_over()) {
            Some(shell) => frame.button(ui, Button::new("Show shell"), Command::Show(Tab::Session(shell))),
            None if is_open => {
                frame.button(ui, Button::new("Take over"), order(job, Order::Answer(Answer::TakeOver)))
            }
            None => {}
        }
        if run.awaits_settlement() {
            frame.button(ui, Button::new("Discard"), offers::discard(job));
        } else if is_open {
            frame.button(
                ui,
                Button::new("Stop"),
                order(job, Order::Answer(Answer::Stop { note: String::new() })),
            );
        }
    };
    let accepting = format!(
        "Accepting {}{}. {} does it.",
        if run.header.worktree.is_some() { "keeps the work on its branch" } else { "ends the run" },
        if job.errand.is_some() { ", and opens a short session to record the answer" } else { "" },
        Action::NextStep.keys(scene)
    );
    let is_last = state.cursor + 1 >= run.definition().steps.len();
    let (message, hint) = match (job.stage, state.status, &state.reason) {
        (Stage::Elsewhere, ..) => ("Another window or command has this run.", None),
        (Stage::Idle, _, Some(reason)) => match reason.message.split_once('\n') {
            _ if reason.kind == Cause::Question => {
                (reason.message.as_str(), is_last.then_some(accepting.as_str()))
            }
            _ if reason.kind == Cause::TakenOver => {
                ("You took over.", Some("Checking resumes when you end the shell."))
            }
            Some((first, rest)) => (first, Some(rest)),
            None => (reason.message.as_str(), None),
        },
        (Stage::Idle, Status::Running, _) if job.control.pause.is_some() => {
            ("It is paused before its next step.", None)
        }
        (Stage::Idle, Status::Running, _) => {
            ("This run was interrupted.", Some("No finished step runs again."))
        }
        (Stage::Idle, Status::Done, _) if is_open => ("The run is done.", Some(accepting.as_str())),
        _ => ("", None),
    };
    if message.is_empty() {
        ui.horizontal_wrapped(|ui| buttons(ui, frame));
    } else {
        let hint = hint.map(|hint| clip(hint, 400));
        notice(ui, offers::standing(job).mark, message, hint.as_deref(), |ui| buttons(ui, frame));
    }
    if let Some(warning) = run.warning() {
        prose(ui, &warning, Face::Small, theme.attention);
    }
    if job.needs_you() {
        let (mut pressed, mut entered) = (false, false);
        let retry =
            if offers::main(scene, job).is_some() { Button::new("Retry") } else { Button::primary("Retry") };
        spread(
            ui,
            |ui| pressed = retry.clicked(ui),
            |ui| {
                let typed = field(
                    ui,
                    "Note for the next try",
                    note,
                    "What should the next try do differently?",
                    Face::Body,
                );
                entered = typed.lost_focus()
                    && !note.trim().is_empty()
                    && ui.input(|input| input.key_pressed(Key::Enter));
            },
        );
        if pressed || entered {
            frame.send(order(job, Order::Answer(Answer::Retry { note: std::mem::take(note) })));
        }
    }
}

/// A step that is under way is an agent's own, so each of these holds our tools and the steps after it.
fn pause(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run) {
    let change = |change| Command::ChangeTools(run.id().into(), change);
    if job.control.pause.is_some() {
        return frame.button(ui, Button::new("Do not pause"), change(Change::Resume));
    }
    menu(ui, "Pause", "Pause", |ui| {
        for (pause, words) in
            [(Pause::AfterOperation, "After this step"), (Pause::BeforeEdit, "Before the next edit")]
        {
            if menu_item(ui, words, None, false) {
                frame.send(change(Change::Pause(pause)));
            }
        }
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

fn panes(ui: &mut Ui, frame: &mut Frame, job: &Job, run: &Run, timeline: &[Moment], choices: &mut Choices) {
    let theme = Theme::of(ui.ctx());
    let is_well = run.state.reason.as_ref().is_none_or(|reason| reason.kind == Cause::Question);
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
    if !moment.detail.is_empty() {
        label(ui, &clip(moment.detail, 4_000), Face::Body, theme.muted);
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

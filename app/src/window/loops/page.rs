//! The Loops page: a folder's loops and their trust, its history, statistics and memory.

use std::collections::BTreeSet;

use eframe::egui::{Align, Id, Layout, Sense, Ui, UiBuilder, vec2};
use perseverance_core::loops::{
    Binding, Headless, Listed, Pinned, Settlement, Standing, Status, Summary, Trust, catalog,
    text::{self, duration},
    unattended::{Chore, Shelf},
};

use super::{Command as Loops, offers::capital, parts};
use crate::window::{
    commands::Command,
    panels::Frame,
    theme::{Face, Theme},
    view::{Dialog, Question},
    widgets::{
        Button, Line, Mark, Row, ago, count, heading, label, menu, menu_item, prose, rule, segmented, spread,
    },
};

/// How many of the newest runs Delete old runs leaves.
const KEPT: u32 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Loops,
    History,
    Statistics,
    Memory,
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let theme = Theme::of(ui.ctx());
    Line::new("Loops", Face::Title, theme.text).show(ui, 1);
    let Some(shelf) = parts::shelf(frame.scene) else {
        let words = if frame.scene.open.is_some() {
            "Reading this folder's loops…"
        } else {
            "Open a folder to see its loops."
        };
        prose(ui, words, Face::Body, theme.muted);
        return;
    };
    let about = "An agent works, commands check, a judge grades, and you accept. Start one from a research or task ticket.";
    prose(ui, about, Face::Body, theme.muted);
    ui.add_space(4.0);
    let sections = [
        (Section::Loops, "Definitions"),
        (Section::History, "History"),
        (Section::Statistics, "Statistics"),
        (Section::Memory, "Memory"),
    ];
    let section = &mut frame.view.loops.section;
    *section = segmented(ui, &sections, *section).unwrap_or(*section);
    ui.add_space(6.0);
    parts::trouble(ui, shelf.trouble.as_ref());
    match *section {
        Section::History | Section::Statistics if shelf.runs.is_empty() => {
            prose(ui, "No loop has run in this folder yet.", Face::Body, theme.muted);
        }
        Section::Loops => definitions(ui, frame, shelf),
        Section::History => history(ui, frame, &shelf.runs),
        Section::Statistics => statistics(ui, shelf),
        Section::Memory => memory(ui, frame, shelf),
    }
}

fn chore(chore: Chore) -> Command {
    Loops::Chore(chore).into()
}

fn confirm(title: String, text: &str, list: Vec<String>, yes: &'static str, then: Chore) -> Command {
    Command::Ask(Dialog::Confirm(Box::new(Question {
        title,
        text: text.into(),
        list,
        yes,
        then: chore(then),
    })))
}

fn definitions(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf) {
    let theme = Theme::of(ui.ctx());
    for listed in &shelf.loops {
        ui.push_id(&listed.id, |ui| parts::card(ui, |ui| definition(ui, frame, shelf, listed)));
    }
    if catalog::TEMPLATES.iter().any(|(id, _)| shelf.loops.iter().all(|listed| listed.id != *id)) {
        ui.add_space(4.0);
        let add = if shelf.loops.is_empty() {
            Button::primary("Add the templates")
        } else {
            Button::new("Add the other templates")
        };
        frame.button(ui, add, chore(Chore::AddTemplates));
        prose(ui, "They go in `.perseverance/loops`. No file is overwritten.", Face::Small, theme.muted);
    }
}

fn definition(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf, Listed { id, pinned, problem }: &Listed) {
    let theme = Theme::of(ui.ctx());
    let buttons = |ui: &mut Ui| {
        pinned.iter().for_each(|(pinned, standing)| promotion(ui, frame, id, pinned, standing));
        if let Some(folder) = frame.scene.folder() {
            let name = format!("Show {id} in its folder");
            frame.button(
                ui,
                Button::quiet("Show in folder").named(&name),
                Command::Reveal(folder.join(catalog::file(id))),
            );
        }
    };
    let trust = pinned.as_ref().map(|(_, standing)| standing.trust);
    let ink = if trust == Some(Trust::Active) { theme.good } else { theme.muted };
    let name = Line::new(id, Face::Bold, theme.text).and(
        &format!("   {}", trust.map_or("", Trust::name)),
        Face::Small,
        ink,
    );
    spread(ui, buttons, |ui| _ = name.show(ui, 1));
    if let Some((pinned, standing)) = pinned {
        if !pinned.definition.description.is_empty() {
            label(ui, &pinned.definition.description, Face::Body, theme.text);
        }
        ui.scope(|ui| parts::commands(ui, pinned));
        roles(ui, frame, shelf, pinned);
        let words = match (standing.trust, standing.obstacle()) {
            (Trust::Active, _) => "It may take frontier research by itself, within the ceiling.".to_owned(),
            (_, Some(obstacle)) => format!("It cannot be promoted yet. {obstacle}"),
            (_, None) => {
                format!("It has {}, and can be promoted.", count(standing.clean_runs as usize, "clean run"))
            }
        };
        prose(ui, &words, Face::Small, theme.muted);
    }
    if let Some(problem) = problem {
        prose(ui, &format!("It cannot run. {problem}"), Face::Small, theme.attention);
    }
}

fn promotion(ui: &mut Ui, frame: &mut Frame, id: &str, pinned: &Pinned, standing: &Standing) {
    if standing.trust == Trust::Active {
        return frame.button(
            ui,
            Button::new("Demote").named(&format!("Demote {id}")),
            chore(Chore::Demote(id.into())),
        );
    }
    if Button::new("Promote")
        .named(&format!("Promote {id}"))
        .enabled(standing.obstacle().is_none())
        .clicked(ui)
    {
        let commands =
            pinned.commands().into_iter().map(|(step, command)| format!("{step}: {command}")).collect();
        let text = "It will run these on this folder's frontier research without asking, and spend tokens doing so. \
                    You still accept each result. Any change to the loop takes this back.";
        frame.send(confirm(
            format!("Promote {id}?"),
            text,
            commands,
            "Promote",
            Chore::Promote(id.into(), pinned.hash.clone()),
        ));
    }
}

/// A role's choice holds for every loop of the folder that has that role.
fn roles(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf, pinned: &Pinned) {
    let mut seen = BTreeSet::new();
    let roles: Vec<_> = pinned
        .definition
        .conversations()
        .map(|(_, talk)| &talk.role)
        .filter(|role| seen.insert(*role))
        .collect();
    if roles.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        for role in roles {
            let bound = shelf.bindings.get(role);
            let shown = format!("{role}: {}", bound.map_or("automatic".into(), Binding::name));
            menu(ui, &shown, &format!("{role} in {}", pinned.definition.id), |ui| {
                for choice in [None].into_iter().chain(Headless::ALL.map(|agent| Some(Binding::from(agent))))
                {
                    if menu_item(
                        ui,
                        &choice.as_ref().map_or("automatic".into(), Binding::name),
                        None,
                        bound == choice.as_ref(),
                    ) {
                        frame.send(chore(Chore::Bind(role.clone(), choice)));
                    }
                }
            });
        }
    });
}

fn history(ui: &mut Ui, frame: &mut Frame, runs: &[Summary]) {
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

fn statistics(ui: &mut Ui, Shelf { stats, .. }: &Shelf) {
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
    let waiting = stats
        .all
        .waiting_for
        .iter()
        .map(|(cause, runs)| format!("{runs} {}", cause.words()))
        .collect::<Vec<_>>()
        .join(", ");
    let facts = [
        ("Waiting for you", waiting),
        (
            "Wrote out of scope",
            if stats.all.violations > 0 {
                count(stats.all.violations as usize, "run")
            } else {
                String::new()
            },
        ),
    ];
    for (name, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
        prose(ui, &format!("{name}: {value}."), Face::Small, Theme::of(ui.ctx()).muted);
    }
    ui.add_space(12.0);
    let steps = stats.steps.iter().map(|step| {
        let (mean, tokens) =
            (duration(step.millis / u64::from(step.attempts.max(1))), text::tokens(step.tokens.total()));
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

fn memory(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf) {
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

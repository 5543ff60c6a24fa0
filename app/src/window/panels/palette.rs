//! Go to anything: sessions, tickets, maps, folders and actions, by a few letters of their names.

use std::{borrow::Cow, path::Path};

use eframe::egui::{Frame as Margins, Id, Key, Margin, Modifiers, Sense, Ui};
use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};
use perseverance_core::{
    agent::Agent,
    loops::unattended::Job,
    model::{Map, Ticket},
    session::{Session, folder_name},
    tracker::MapSummary,
};

use super::Frame;
use crate::{
    demo::Scenario,
    window::{
        commands::{Action, Command, Offered, verbs},
        loops::offers,
        scene::{Listed, Scene},
        standing::Standing,
        theme::{Face, Theme},
        view::{Item, Tab, View},
        widgets::{Line, Mark, Row, field, prose, steps},
    },
};

const ROWS: usize = 11;

#[derive(Clone, Copy)]
enum Target<'a> {
    Session(&'a Session),
    Run(&'a Job),
    Action(Action),
    StartWith(&'a Agent),
    Ticket(&'a Map, &'a Ticket),
    Map(&'a Listed, &'a MapSummary),
    Folder(&'a Listed),
    Scenario(Scenario),
    /// As typed.
    Path(&'a str),
}

impl<'a> Target<'a> {
    fn all(scene: &'a Scene) -> Vec<Self> {
        let mut all: Vec<_> = scene.by_urgency().into_iter().map(Self::Session).collect();
        all.extend(scene.board.jobs.iter().map(|job| Self::Run(job)));
        let worth_listing =
            |action: &&Action| !matches!(action, Action::Palette | Action::Copy | Action::Paste);
        all.extend(Action::NAMED.iter().filter(worth_listing).copied().map(Self::Action));
        if let Some(open) = &scene.open {
            all.extend(open.agents.iter().flatten().map(Self::StartWith));
            all.extend(
                open.snapshot
                    .maps
                    .iter()
                    .flat_map(|map| map.tickets.iter().map(|ticket| Self::Ticket(map, ticket))),
            );
        }
        for folder in &scene.folders {
            all.push(Self::Folder(folder));
            all.extend(folder.maps.iter().map(|map| Self::Map(folder, map)));
        }
        all.extend(Scenario::ALL.iter().filter(|_| scene.demo.is_some()).copied().map(Self::Scenario));
        all
    }

    fn name(self) -> Cow<'a, str> {
        match self {
            Self::Session(session) => session.record.title().into(),
            Self::Run(job) => job.title().into(),
            Self::Action(action) => action.label().into(),
            Self::StartWith(agent) => format!("Start or resume with {}", agent.name()).into(),
            Self::Ticket(_, ticket) => format!("{}  {}", ticket.title, ticket.id.label()).into(),
            Self::Map(_, map) => map.title.as_str().into(),
            Self::Folder(folder) => folder_name(&folder.path).into(),
            Self::Path(path) => format!("Open {path}").into(),
            Self::Scenario(scenario) => format!("Scenario: {}", scenario.name()).into(),
        }
    }

    fn note(self, scene: &Scene) -> (Option<Mark>, String) {
        let at_work = |Standing { mark, word }, folder: &Path| {
            (Some(mark), format!("{word} · {}", folder_name(folder)))
        };
        match self {
            Self::Session(session) => at_work(Standing::of_session(session), &session.record.folder),
            Self::Run(job) => at_work(offers::standing(job), &job.folder),
            Self::Action(action) => (None, action.keys(scene)),
            Self::Ticket(map, ticket) => {
                let standing = Standing::of_ticket(scene, ticket);
                (Some(standing.mark), format!("{} · {}", standing.word, map.title))
            }
            Self::Map(folder, _) => (None, format!("Map in {}", folder_name(&folder.path))),
            Self::Folder(_) | Self::Path(_) => (None, "Folder".into()),
            Self::StartWith(_) | Self::Scenario(_) => (None, String::new()),
        }
    }

    fn offer(self, scene: &Scene, view: &View) -> Offered {
        Ok(match self {
            Self::Session(session) => Command::Show(Tab::Session(session.record.id)),
            Self::Run(job) => Command::Show(Tab::Run(job.id)),
            Self::Action(action) => action.offer(scene, view)?,
            Self::StartWith(agent) => {
                let with = View {
                    agent: Some(agent.clone()),
                    map: view.map.clone(),
                    selection: view.selection.clone(),
                    ..View::default()
                };
                let map = verbs::shown_map(scene, view)?;
                verbs::on_ticket(scene, &with, map, view.ticket(map).ok_or("No ticket is selected.")?)?
                    .command
            }
            Self::Ticket(map, ticket) => Command::GoTo(map.id.clone(), Item::Ticket(ticket.source.clone())),
            Self::Map(folder, map) => Command::ShowFolder(folder.path.clone(), Some(map.id.clone())),
            Self::Folder(folder) => Command::ShowFolder(folder.path.clone(), None),
            Self::Path(path) => Command::AddFolder(path.into()),
            Self::Scenario(scenario) => Command::Stage(scenario),
        })
    }
}

/// File managers copy a path with quotes around it.
pub fn typed_path(text: &str) -> &str {
    text.trim().trim_matches('"')
}

/// The best matches first; among equals, the order in which they were listed.
fn ranked<'a>(scene: &'a Scene, query: &'a str) -> Vec<Target<'a>> {
    let typed = typed_path(query);
    if Path::new(typed).is_absolute() || Path::new(typed).starts_with("~") {
        return vec![Target::Path(typed)];
    }
    let all = Target::all(scene);
    if query.trim().is_empty() {
        return all;
    }
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let (mut matcher, mut buffer) = (Matcher::new(config), Vec::new());
    let score = |target: Target<'a>| {
        Some((pattern.score(Utf32Str::new(&target.name(), &mut buffer), &mut matcher)?, target))
    };
    let mut scored: Vec<_> = all.into_iter().filter_map(score).collect();
    scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    scored.into_iter().map(|(_, target)| target).collect()
}

/// The whole rows that the wheel has turned by. The rest of a row is kept for the next frame.
fn wheeled_rows(ui: &Ui) -> isize {
    let turned = -ui.input(|input| input.smooth_scroll_delta().y) / Row::SHORT;
    ui.data_mut(|data| {
        let kept = data.get_temp_mut_or_default::<f32>(Id::unique("the palette's wheel"));
        let rows = *kept + turned;
        *kept = rows.fract();
        rows as isize
    })
}

pub fn show(ui: &mut Ui, frame: &mut Frame, query: &mut String, chosen: &mut usize) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let moved = steps(ui, Key::ArrowUp, Key::ArrowDown)
        + steps(ui, Key::PageUp, Key::PageDown) * ROWS as isize
        + wheeled_rows(ui);
    let entered = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
    let typed = field(
        ui,
        "Go to anything",
        query,
        "A ticket, map, session or action, or a folder's path",
        Face::Body,
    );
    typed.request_focus();
    frame.view.move_keys &= ui.is_sizing_pass();
    let targets = ranked(scene, query);
    *chosen = if typed.changed() { 0 } else { *chosen }
        .saturating_add_signed(moved)
        .min(targets.len().saturating_sub(1));

    Margins::new().inner_margin(Margin::symmetric(Row::PADDING as i8, 0)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        if targets.is_empty() {
            prose(ui, "Nothing matches.", Face::Body, theme.muted);
        }
        for (place, target) in targets.iter().enumerate().skip((*chosen + 1).saturating_sub(ROWS)).take(ROWS)
        {
            let offered = target.offer(scene, frame.view);
            let (mark, note) = target.note(scene);
            let title =
                Line::new(&target.name(), Face::Body, if offered.is_ok() { theme.text } else { theme.muted });
            let trailing = Some(Line::new(offered.as_ref().err().unwrap_or(&note), Face::Small, theme.muted));
            let indent = if mark.is_some() { 0.0 } else { Mark::SIZE + 10.0 };
            let row = Row { mark, trailing, indent, selected: place == *chosen, ..Row::new(title) };
            if row.show_sized(ui, Row::SHORT + 2.0, Sense::CLICK).clicked() || (entered && place == *chosen) {
                frame.commands.extend(offered);
            }
        }
    });
}

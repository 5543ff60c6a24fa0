//! The Tools page: what an agent did with our tools, and the controls that hold them.

mod words;

use std::sync::Arc;

use eframe::egui::{Frame as Card, Id, Margin, Sense, Ui};
use perseverance_core::{
    session::Session,
    tools::{Access, Change, Control, Interest, Oversight, Pause},
};

use self::words::{Entry, Excerpt};
use super::{
    commands::{Command, Offered},
    panels::Frame,
    scene::Scene,
    theme::{Face, RADIUS, Theme},
    view::{Dialog, Page, Question, Tab, View},
    widgets::{Button, Line, Mark, Row, ago, heading, label, menu, menu_item, notice, prose, spread},
};

/// The session or the run that the page is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Supervised {
    pub owner: String,
    pub title: String,
    /// What it was started with.
    pub granted: Access,
}

impl Supervised {
    /// `None` for a session that was given no tools.
    pub fn session(session: &Session) -> Option<Self> {
        let record = &session.record;
        let supervised =
            || Self { owner: record.id.to_string(), title: record.title(), granted: record.tools };
        (record.tools != Access::Off).then(supervised)
    }

    /// The one whose tab or page is in front.
    pub fn on_screen(scene: &Scene, view: &View) -> Option<Self> {
        match (view.tab, &view.page) {
            (Tab::Page, Some(Page::Tools(supervised))) => Some(supervised.clone()),
            _ => Self::session(scene.roster.get(view.session()?)?),
        }
    }

    /// `None` until it has been read.
    fn control(&self, scene: &Scene) -> Option<Control> {
        (scene.oversight.owner == self.owner).then_some(scene.oversight.control)
    }

    fn change(&self, change: Change) -> Command {
        Command::ChangeTools(self.owner.clone(), change)
    }

    /// A few words for a bar, if the person is holding anything back.
    pub fn restraint(&self, scene: &Scene) -> Option<&'static str> {
        words::restraint(&self.control(scene)?, self.granted).map(|(short, _)| short)
    }
}

/// The page's part of the view.
#[derive(Default)]
pub struct State {
    /// The handle of the operation whose evidence is shown.
    pub unfolded: Option<String>,
    /// Wording a plan means parsing its outputs, so it is done once for each snapshot.
    worded: Option<(Arc<Oversight>, Arc<[Entry]>)>,
}

/// What the worker is to follow.
pub fn interest(scene: &Scene, view: &View) -> Option<Interest> {
    let unfolded = view.tools.unfolded.clone().filter(|_| view.tab == Tab::Page);
    Supervised::on_screen(scene, view).map(|supervised| Interest { owner: supervised.owner, unfolded })
}

fn required(scene: &Scene, view: &View) -> Result<Supervised, String> {
    Supervised::on_screen(scene, view)
        .ok_or_else(|| "Show a session that was given tools. Settings turns them on.".into())
}

pub fn offer_page(scene: &Scene, view: &View) -> Offered {
    required(scene, view).map(|supervised| Command::ShowPage(Page::Tools(supervised)))
}

pub fn offer_pause(scene: &Scene, view: &View) -> Offered {
    let supervised = required(scene, view)?;
    let paused = supervised.control(scene).is_some_and(|control| control.pause.is_some());
    Ok(supervised.change(if paused { Change::Resume } else { Change::Pause(Pause::Now) }))
}

pub fn show(ui: &mut Ui, frame: &mut Frame, supervised: &Supervised) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let control = supervised.control(scene);
    let title = |ui: &mut Ui| _ = Line::new("Tools", Face::Title, theme.text).show(ui, 1);
    spread(ui, |ui| control.into_iter().for_each(|control| controls(ui, frame, supervised, &control)), title);
    Line::new(&supervised.title, Face::Body, theme.muted).show(ui, 2);
    let is_run =
        scene.board.jobs.iter().filter_map(|job| job.run.as_ref()).any(|run| run.id() == supervised.owner);
    let reach = format!(
        "Pause and Revoke hold only the tools that perseverance serves{}. They do not reach the agent's own tools, \
         or stop a command that is running.",
        if is_run { ", and Pause the run's next step" } else { "" }
    );
    prose(ui, &reach, Face::Small, theme.muted);
    let Some(control) = control else { return };
    if let Some(error) = &scene.oversight.failure {
        ui.add_space(6.0);
        notice(ui, Mark::Failed, &error.message, error.hint.as_deref(), |_| {});
    }
    if let Some((state, meaning)) = words::restraint(&control, supervised.granted) {
        ui.add_space(6.0);
        notice(ui, Mark::Blocked, state, Some(meaning), |ui| match control.access < supervised.granted {
            true => frame.button(
                ui,
                Button::primary("Restore"),
                supervised.change(Change::Permit(Access::Commands)),
            ),
            false => frame.button(ui, Button::primary("Resume"), supervised.change(Change::Resume)),
        });
    }
    ui.add_space(10.0);
    operations(ui, frame, supervised);
}

fn controls(ui: &mut Ui, frame: &mut Frame, supervised: &Supervised, control: &Control) {
    let revoke = Button::new("Revoke").colour(Theme::of(ui.ctx()).bad).enabled(control.access != Access::Off);
    if revoke.clicked(ui) {
        frame.send(supervised.change(Change::Permit(Access::Off)));
    }
    menu(ui, "Pause", "Pause", |ui| {
        let forms = [
            (Pause::Now, "Now"),
            (Pause::AfterOperation, "After this operation"),
            (Pause::BeforeEdit, "Before the next edit"),
        ];
        for (pause, name) in forms {
            if menu_item(ui, name, None, control.pause == Some(pause)) {
                frame.send(supervised.change(Change::Pause(pause)));
            }
        }
        if control.pause.is_some() && menu_item(ui, "Do not pause", None, false) {
            frame.send(supervised.change(Change::Resume));
        }
    });
}

fn operations(ui: &mut Ui, frame: &mut Frame, supervised: &Supervised) {
    let (scene, theme, worded) = (frame.scene, Theme::of(ui.ctx()), &mut frame.view.tools.worded);
    worded.take_if(|(of, _)| !Arc::ptr_eq(of, &scene.oversight));
    let (_, entries) =
        worded.get_or_insert_with(|| (scene.oversight.clone(), words::entries(&scene.oversight))).clone();
    let count = entries.len();
    let clear = |ui: &mut Ui| {
        if count > 0 && Button::quiet("Clear").clicked(ui) {
            frame.send(Command::Ask(Dialog::Confirm(Box::new(Question {
                title: "Delete this evidence?".into(),
                text: "The agent will no longer be able to read these results. What is still running stays."
                    .into(),
                list: Vec::new(),
                yes: "Delete",
                then: Command::ForgetTools(supervised.owner.clone()),
            }))));
        }
    };
    spread(ui, clear, |ui| _ = heading(ui, "Plans and commands", Some(count)));
    if count == 0 {
        prose(ui, "None yet. Each appears here as the agent makes it.", Face::Body, theme.muted);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for entry in entries.iter() {
        let unfolded = frame.view.tools.unfolded.as_ref() == Some(&entry.handle);
        let state = Line::default().fact(&entry.state, entry.mark.colour(theme), theme);
        let row = Row {
            mark: Some(entry.mark),
            detail: Some(entry.facts.iter().fold(state, |line, fact| line.fact(fact, theme.muted, theme))),
            trailing: Some(Line::new(&ago(ui, entry.started, scene.now), Face::Small, theme.muted)),
            selected: unfolded,
            ..Row::new(Line::new(
                &entry.title,
                if entry.is_command { Face::Code } else { Face::Strong },
                theme.text,
            ))
        };
        // By handle, so that the keys stay on a row when a newer one arrives above it.
        let (_, rect) = ui.allocate_space([ui.available_width(), Row::TALL].into());
        let (rect, id) = (rect.expand2([Row::PADDING, 0.0].into()), Id::unique(("operation", &entry.handle)));
        if row.show_at(ui, rect, id, Sense::click()).clicked() {
            frame.view.tools.unfolded = (!unfolded).then(|| entry.handle.clone());
            frame.send(Command::Redraw);
        }
        if unfolded {
            let inset = Card::new().inner_margin(Margin { left: 24, top: 4, bottom: 10, right: 0 });
            inset.show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                if let Some(reason) = &entry.reason {
                    label(ui, reason, Face::Small, theme.text);
                }
                entry.evidence.iter().for_each(|each| excerpt(ui, frame, each));
            });
        }
    }
    if count == Oversight::MOST_LISTED {
        ui.add_space(8.0);
        prose(ui, &format!("Only the newest {count} are listed."), Face::Small, theme.muted);
    }
}

fn excerpt(ui: &mut Ui, frame: &mut Frame, excerpt: &Excerpt) {
    let theme = Theme::of(ui.ctx());
    let copy = |ui: &mut Ui| {
        if Button::quiet("Copy").named(&format!("Copy {}", excerpt.name)).clicked(ui) {
            frame.send(Command::Copy(excerpt.whole.clone()));
        }
    };
    let name = Line::new(&excerpt.name, Face::Control, if excerpt.failed { theme.bad } else { theme.text });
    spread(ui, copy, |ui| {
        _ = name.and(&format!("   {}", excerpt.about), Face::Small, theme.muted).show(ui, 1)
    });
    let card = Card::new().fill(theme.raised).corner_radius(RADIUS).inner_margin(Margin::symmetric(10, 8));
    card.show(ui, |ui| {
        ui.set_width(ui.available_width());
        label(ui, &excerpt.shown, Face::Code, theme.text);
    });
    label(ui, &excerpt.footnote, Face::Small, theme.muted);
}

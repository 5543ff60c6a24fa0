//! The panels with no workers behind them: a scene made by hand, a fixed clock, and the commands they send.

use std::{path::PathBuf, sync::Arc};

use eframe::egui::{self, Ui};
use egui_kittest::Harness;
use jiff::{SignedDuration, Timestamp};
use perseverance::{
    demo::{Demo, Scenario},
    window::{
        commands::{Command, verbs},
        panels,
        scene::{Listed, Open, Scene},
        theme::{self, Theme},
        view::{Item, View},
    },
};
use perseverance_core::{
    Platform,
    agent::{Agent, prompt::Verb},
    model::{Map, Ticket},
    session::{self, Record, Session, SessionId},
    terminal::{Size, Terminal},
    tracker::{Binding, MapSummary, Refusal, Snapshot, markdown},
};

pub struct Stage {
    pub scene: Scene,
    pub view: View,
    pub sent: Vec<Command>,
}

impl Stage {
    pub fn empty() -> Self {
        let now: Timestamp = "2025-03-04T12:00:00Z".parse().unwrap();
        Self { scene: Scene::new(now, Platform::MacOs), view: View::default(), sent: Vec::new() }
    }

    /// The demo's project, as it opens.
    pub fn sample() -> Self {
        let mut stage = Self::empty();
        let demo = Demo::as_of(stage.scene.now).unwrap();
        stage.open(markdown::read(&demo.project()).maps);
        stage
    }

    pub fn scenario(scenario: Scenario) -> Self {
        let mut stage = Self::sample();
        stage.scene.demo = Some(scenario);
        scenario.stage(&mut stage.scene);
        stage
    }

    /// Puts a folder with these maps on screen, at the first of them.
    pub fn open(&mut self, maps: Vec<Arc<Map>>) {
        let path = PathBuf::from("/home/example/fieldnotes");
        let summaries: Vec<_> = maps.iter().map(|map| MapSummary::of(map)).collect();
        self.view.map = maps.first().map(|map| map.id.clone());
        self.scene.folders =
            vec![Listed { path: path.clone(), maps: summaries.clone(), ..Listed::default() }];
        let binding = Binding::Refused(Refusal::NotARepository);
        let snapshot = Arc::new(Snapshot { loaded: true, maps, summaries, binding, ..Snapshot::default() });
        self.scene.snapshots.insert(path.clone(), snapshot.clone());
        let agents = Some(vec![Agent::Claude, Agent::Codex]);
        self.scene.open = Some(Open { path, snapshot, agents, ..Open::default() });
        self.view.selection =
            self.scene.map(self.view.map.as_ref()).and_then(|map| verbs::first_selection(&self.scene, map));
    }

    pub fn map(&self) -> Arc<Map> {
        self.scene.map(self.view.map.as_ref()).unwrap().clone()
    }

    pub fn ticket(&self, id: &str) -> Ticket {
        self.map().tickets.iter().find(|ticket| ticket.id.0 == id).unwrap().clone()
    }

    pub fn item(&self, id: &str) -> Item {
        Item::Ticket(self.ticket(id).source)
    }

    pub fn session(&mut self, ticket: &str, stage: session::Stage) -> SessionId {
        let record = Record::new(self.scene.folder().unwrap(), Verb::Start)
            .on(&self.map(), Some(&self.ticket(ticket)));
        let started = self.scene.now - SignedDuration::from_mins(12);
        let record = Arc::new(Record { agent: Some(Agent::Claude), started, ..record });
        self.scene.roster.sessions.push(Session { record: record.clone(), stage, unsaved: None });
        record.id
    }

    /// A session whose program has printed `output` and reported `state`.
    pub fn running(&mut self, ticket: &str, state: &str, output: &str) -> SessionId {
        let terminal = Terminal::replay(format!("{output}\x1b]7501;state={state}\x07"), Size::default());
        self.session(ticket, session::Stage::Launched(terminal.clone(), terminal.status()))
    }

    pub fn show(self, theme: egui::Theme, size: [f32; 2]) -> Harness<'static, Self> {
        let draw = |ui: &mut Ui, stage: &mut Self| {
            let whole = ui.ctx().content_rect();
            let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(whole));
            ui.set_clip_rect(whole);
            ui.painter().rect_filled(whole, 0, Theme::of(ui.ctx()).surface);
            stage.sent.extend(panels::show(&mut ui, &stage.scene, &mut stage.view));
        };
        let builder = Harness::builder().with_size(size).with_theme(theme).with_step_dt(0.01);
        let mut harness = builder.with_context_setup(theme::install).build_ui_state(draw, self);
        harness.run_steps(4);
        harness
    }
}

//! Brings the scene up to date before each frame. Nothing here waits.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use eframe::egui::{Context, Event, Key, ThemePreference};
use jiff::Timestamp;
use perseverance_core::{
    Error,
    model::{MapId, Phase},
    settings::ThemeChoice,
    store::Trouble,
    tracker::Attention,
};

use super::{LAYOUT, Window, jobs::News};
use crate::window::{
    commands::verbs,
    view::{Item, Layout, Page, Side, Tab},
};

/// A window that is being resized is saved no more often than this.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// What the host keeps from one frame to the next.
pub struct Memory {
    pub typed_ahead: VecDeque<Event>,
    pub spent_keys: Vec<Key>,
    /// How many events were passed on for a frame that has not been drawn yet.
    pub undelivered: usize,
    /// The number of the latest request for a report.
    pub report_asked: u64,
    pub runs: super::runs::Seen,
    saved: (Layout, Instant),
    was_focused: bool,
    was_settled: bool,
    store_trouble: Option<Trouble>,
}

impl Memory {
    pub fn new(layout: Layout) -> Self {
        let saved = (layout, Instant::now());
        Self {
            typed_ahead: VecDeque::new(),
            spent_keys: Vec::new(),
            undelivered: 0,
            report_asked: 0,
            runs: Default::default(),
            saved,
            was_focused: true,
            was_settled: false,
            store_trouble: None,
        }
    }
}

impl Window {
    pub(super) fn gather(&mut self, ctx: &Context) {
        self.scene.now = Timestamp::now();
        for news in self.jobs.news() {
            self.hear(ctx, news);
        }
        // While the window is hidden, only the raw input is kept up to date.
        let focused = ctx.input(|input| input.raw.focused && input.viewport().visible() != Some(false));
        self.gather_runs(ctx, focused);
        if focused && !self.memory.was_focused {
            self.look_for_missing_folders();
            self.refresh_page();
        }
        self.memory.was_focused = focused;
        self.read_feeds(focused);
        self.settle_view();
        self.hear_the_store();
        self.overseer.attend(crate::window::tools::interest(&self.scene, &self.view));
        self.scene.oversight = self.overseer.snapshot();
        self.attend_to_sessions(ctx, focused);
        self.follow_layout(ctx);
        ctx.set_theme(match self.scene.settings.theme {
            ThemeChoice::System => ThemePreference::System,
            ThemeChoice::Light => ThemePreference::Light,
            ThemeChoice::Dark => ThemePreference::Dark,
        });
    }

    fn hear(&mut self, ctx: &Context, news: News) {
        let open = self.scene.open.as_mut();
        match news {
            News::Nothing => {}
            News::Do(command) => self.apply(ctx, command),
            News::Trouble(error) if self.scene.troubles.contains(&error) => {}
            News::Trouble(error) => self.scene.troubles.push(error),
            News::Moved { from, to } => {
                self.scene.folders.retain(|listed| listed.path != to || from == to);
                let moved = self.scene.folders.iter_mut().find(|listed| listed.path == from);
                moved.into_iter().for_each(|listed| (listed.path, listed.missing) = (to.clone(), false));
                self.sessions.follow(&from, &to);
                self.show_folder(to, None);
            }
            News::Missing(paths) => {
                self.scene
                    .folders
                    .iter_mut()
                    .for_each(|listed| listed.missing = paths.contains(&listed.path));
            }
            News::Settings(path, settings) => {
                _ = open.filter(|open| open.path == path).map(|open| open.settings = settings)
            }
            News::Agents(path, agents, names) => {
                _ = open
                    .filter(|open| open.path == path)
                    .map(|open| (open.agents, open.names) = (Some(agents), names));
            }
            News::Worktrees(path, all) => {
                _ = open.filter(|open| open.path == path).map(|open| open.worktrees = all)
            }
            News::ReplacedPrompts(names) => self.scene.replaced_prompts = names,
            News::Report(number, report) if number == self.memory.report_asked => {
                self.scene.report = Some(report)
            }
            News::Report(..) => {}
        }
    }

    fn read_feeds(&mut self, focused: bool) {
        let scene = &mut self.scene;
        let shown = scene.open.as_ref().map(|open| open.path.clone());
        let has_session =
            |folder: &_| scene.roster.sessions.iter().any(|session| session.record.folder == *folder);
        let has_run = |folder: &_| scene.board.jobs.iter().any(|job| job.folder == *folder);
        self.feeds
            .retain(|folder, _| shown.as_ref() == Some(folder) || has_session(folder) || has_run(folder));
        scene.snapshots.retain(|folder, _| self.feeds.contains_key(folder));
        for (folder, feed) in &self.feeds {
            let is_shown = shown.as_ref() == Some(folder);
            let here = scene
                .roster
                .live()
                .filter(|session| session.record.folder == *folder && session.record.agent.is_some());
            let runs = scene.board.jobs.iter().filter(|job| job.folder == *folder && job.is_busy());
            let runs = runs.filter_map(|job| job.errand.as_ref()?.map_id().cloned());
            let live = here
                .map(|session| session.record.map_id().cloned().unwrap_or(MapId(String::new())))
                .chain(runs)
                .collect();
            feed.attend(Attention {
                focused: focused && is_shown,
                on_screen: self.view.map.clone().filter(|_| is_shown),
                live,
            });

            self.unattended.observe(folder, feed);
            let snapshot = feed.snapshot();
            if scene.snapshots.get(folder).is_none_or(|before| !Arc::ptr_eq(before, &snapshot)) {
                self.sessions.observe(folder, &snapshot);
                if let Some(listed) =
                    scene.folders.iter_mut().find(|listed| listed.path == *folder && snapshot.loaded)
                {
                    (listed.missing, listed.maps) = (snapshot.missing, snapshot.summaries.clone());
                }
                scene.snapshots.insert(folder.clone(), snapshot.clone());
            }
            if let Some(open) = scene.open.as_mut().filter(|_| is_shown) {
                open.snapshot = snapshot;
                if let (Some(Item::Ticket(source)), Tab::Ticket) = (&self.view.selection, self.view.tab) {
                    feed.want_comments(source);
                }
            }
        }
        // The report tells of the binding and the sign-in, which are known only now.
        let settled = scene.open.as_ref().is_some_and(|open| open.snapshot.settled());
        if settled && !self.memory.was_settled && self.view.shows(&Page::Diagnostics) {
            self.refresh_page();
        }
        self.memory.was_settled = settled;
        if let Some(scenario) = self.scene.demo {
            scenario.stage(&mut self.scene);
        }
    }

    /// Fills in a map and a selection where there is none. What the person chose is left alone.
    fn settle_view(&mut self) {
        let (scene, view) = (&self.scene, &mut self.view);
        view.terminals.retain(|id, _| scene.roster.get(*id).is_some());
        if view.session().is_some_and(|id| scene.roster.get(id).is_none()) {
            view.tab = Tab::Ticket;
            view.give_keys(Side::Map);
        }
        if let Some(size) = view.terminal_size.take() {
            self.sessions.fit(size);
        }
        let Some(open) = scene.open.as_ref().filter(|open| open.snapshot.loaded) else { return };
        let maps = &open.snapshot.summaries;
        if maps.is_empty() && open.snapshot.settled() {
            (view.map, view.selection) = (None, None);
        }
        if view.map.is_none() {
            let here = scene
                .roster
                .sessions
                .iter()
                .filter(|session| session.is_interrupted() && session.record.folder == open.path);
            let interrupted: Vec<_> = here.filter_map(|session| session.record.map_id()).collect();
            let last = scene
                .folders
                .iter()
                .find(|listed| listed.path == open.path)
                .and_then(|listed| listed.last_map.as_ref());
            let best = maps.iter().max_by_key(|map| {
                (interrupted.contains(&&map.id), last == Some(&map.id), map.phase != Phase::Done, map.updated)
            });
            view.map = best.map(|map| map.id.clone());
        }
        if let Some(map) = scene.map(view.map.as_ref()).filter(|_| view.selection.is_none()) {
            view.selection = verbs::first_selection(scene, map);
            view.reveal = true;
        }
    }

    fn hear_the_store(&mut self) {
        let said = |trouble: &Trouble| match trouble {
            Trouble::Failing(error) => error.clone(),
            Trouble::SetAside(_) => Error::failed(trouble.to_string()),
        };
        let now = self.store.trouble();
        if now != self.memory.store_trouble {
            let ended = self.memory.store_trouble.as_ref().map(said);
            self.scene.troubles.retain(|error| Some(error) != ended.as_ref());
            self.scene.troubles.extend(now.as_ref().map(said));
            self.memory.store_trouble = now;
        }
    }

    fn follow_layout(&mut self, ctx: &Context) {
        let layout = &mut self.view.layout;
        let (viewport, dragging) = ctx.input(|input| (input.viewport().clone(), input.pointer.any_down()));
        layout.maximized = viewport.maximized.unwrap_or(layout.maximized);
        if !layout.maximized && viewport.fullscreen != Some(true) && viewport.minimized != Some(true) {
            layout.size = viewport.inner_rect.map_or(layout.size, |rect| rect.size().into());
        }
        if *layout != self.memory.saved.0 && !dragging {
            match SAVE_EVERY.checked_sub(self.memory.saved.1.elapsed()) {
                Some(wait) => ctx.request_repaint_after(wait),
                None => self.save_layout(),
            }
        }
    }

    pub(super) fn save_layout(&mut self) {
        let layout = self.view.layout.clone();
        if layout != self.memory.saved.0 {
            self.memory.saved = (layout.clone(), Instant::now());
            self.jobs.save(move |store| store.set_setting(None, LAYOUT, &layout));
        }
    }
}

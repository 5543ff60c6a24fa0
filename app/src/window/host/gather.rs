//! Brings the scene up to date before each frame. Nothing here waits.

use std::{collections::VecDeque, sync::Arc, time::Instant};

use eframe::egui::{Context, Event, Key, ThemePreference, ViewportCommand};
use jiff::Timestamp;
use perseverance_core::{
    Error,
    model::{MapId, Phase},
    settings::ThemeChoice,
    store::{Store, Trouble},
    tracker::Attention,
};

use super::{
    Window,
    jobs::{Fact, News},
};
use crate::window::{
    commands::verbs,
    view::{Item, Layout, Page, Side, Tab},
};

/// What the host keeps from one frame to the next.
pub struct Memory {
    pub typed_ahead: VecDeque<Event>,
    pub spent_keys: Vec<Key>,
    /// How many events were passed on for a frame that has not been drawn yet.
    pub undelivered: usize,
    /// The number of the latest request for a report.
    pub report_asked: u64,
    pub runs: super::runs::Seen,
    /// The folder picker is open.
    pub picking: bool,
    /// The layout as it was last saved, and when.
    pub saved: (Layout, Instant),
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
            picking: false,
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
        let news = self.jobs.news();
        let has_news = !news.is_empty();
        news.into_iter().for_each(|news| self.hear(ctx, news));
        // While the window is hidden, only the raw input is kept up to date.
        let focused = ctx.input(|input| input.raw.focused && input.viewport().visible() != Some(false));
        self.gather_runs(ctx, focused);
        if focused && !self.memory.was_focused {
            self.look_for_missing_folders();
            self.refresh_page();
        }
        self.memory.was_focused = focused;
        let has_new_read = self.read_feeds(focused);
        if let Some(scenario) = self.scene.demo.filter(|_| has_news || has_new_read) {
            scenario.stage(&mut self.scene);
        }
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
            News::Picked(command) => {
                self.memory.picking = false;
                command.into_iter().for_each(|command| self.apply(ctx, command));
            }
            News::Clicked(tab) => {
                self.show_tab(tab);
                ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
                ctx.send_viewport_cmd(ViewportCommand::Focus);
            }
            #[cfg(target_os = "linux")]
            News::SystemTheme(theme) => ctx.options_mut(|options| options.fallback_theme = theme),
            News::Moved { from, to } => {
                self.scene.folders.retain(|listed| listed.path != to || from == to);
                let moved = self.scene.folders.iter_mut().find(|listed| listed.path == from);
                moved.into_iter().for_each(|listed| (listed.path, listed.missing) = (to.clone(), false));
                self.sessions.follow(&from, &to);
                self.unattended.follow(&from, &to);
                self.show_folder(to, None);
            }
            News::Missing(paths) => {
                self.scene
                    .folders
                    .iter_mut()
                    .for_each(|listed| listed.missing = paths.contains(&listed.path));
            }
            News::About(path, fact) => match (open.filter(|open| open.path == path), fact) {
                (None, _) => {}
                (Some(open), Fact::Settings(settings)) => open.settings = settings,
                (Some(open), Fact::Agents(setup, agents)) if setup == self.scene.settings.agents => {
                    open.agents = Some(agents)
                }
                (Some(_), Fact::Agents(..)) => {}
                (Some(open), Fact::Names(names)) => open.names = names,
                (Some(open), Fact::Worktrees(all)) => open.worktrees = all,
            },
            News::ReplacedPrompts(names) => self.scene.replaced_prompts = names,
            News::Report(number, report) if number == self.memory.report_asked => {
                self.scene.report = Some(report)
            }
            News::Report(..) => {}
        }
    }

    /// Says whether the folder on screen has a new read.
    fn read_feeds(&mut self, focused: bool) -> bool {
        let (scene, mut has_new_read) = (&mut self.scene, false);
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
                if let Some(open) = scene.open.as_mut().filter(|_| is_shown) {
                    (open.snapshot, has_new_read) = (snapshot.clone(), true);
                }
                scene.snapshots.insert(folder.clone(), snapshot);
            }
            if let (true, Some(Item::Ticket(source)), Tab::Ticket) =
                (is_shown, &self.view.selection, self.view.tab)
            {
                feed.want_comments(source);
            }
        }
        // The report tells of the binding and the sign-in, which are known only now.
        let settled = scene.open.as_ref().is_some_and(|open| open.snapshot.settled());
        if settled && !self.memory.was_settled && self.view.shows(&Page::Diagnostics) {
            self.refresh_page();
        }
        self.memory.was_settled = settled;
        has_new_read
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
        let now = self.store.trouble();
        if now != self.memory.store_trouble {
            let ended = self.memory.store_trouble.as_ref().map(said);
            self.scene.troubles.retain(|error| Some(error) != ended.as_ref());
            self.scene.troubles.extend(now.as_ref().map(said));
            self.memory.store_trouble = now;
        }
    }

    pub(super) fn dismiss(&mut self, read: &[Error]) {
        self.scene.troubles.retain(|error| !read.contains(error));
        if matches!(&self.memory.store_trouble, Some(told @ Trouble::SetAside(_)) if read.contains(&said(told)))
        {
            self.jobs.save(Store::dismiss_trouble);
        }
    }
}

fn said(trouble: &Trouble) -> Error {
    match trouble {
        Trouble::Failing(error) => error.clone(),
        Trouble::SetAside(_) => Error::failed(trouble.to_string()),
    }
}

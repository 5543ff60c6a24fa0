//! The one place where commands take effect.

use std::path::{Path, PathBuf};

use eframe::egui::{Context, ViewportCommand};
use perseverance_core::{
    Result,
    diagnostics::{Report, Subject},
    env::Harvests,
    git::Git,
    link::Destination,
    loops::unattended::Chore,
    model::{MapId, Source},
    session::{
        Record, SessionId, canonical_folder, installed_agents, limit_tools, prompt_overrides, worktree,
    },
    settings::Settings,
    store::Store,
    tracker::Poke,
};

use super::{Window, jobs::News, outside};
use crate::window::{
    commands::{Command, Edit},
    scene::{Listed, Open},
    view::{Item, Page, Side, Tab},
};

impl Window {
    pub(super) fn apply(&mut self, ctx: &Context, command: Command) {
        let feed = self.scene.folder().and_then(|folder| self.feeds.get(folder)).cloned();
        match command {
            Command::Act(action) => match action.offer(&self.scene, &self.view) {
                Ok(command) => self.apply(ctx, command),
                Err(reason) => self.view.refusal = Some(reason),
            },

            Command::PickFolder => {
                self.pick("Open a project's folder", |folder| Ok(News::Do(Command::ShowFolder(folder, None))))
            }
            Command::AddFolder(path) => {
                self.jobs.spawn(move || Ok(News::Do(Command::ShowFolder(canonical_folder(&path)?, None))))
            }
            Command::ShowFolder(folder, map) => {
                self.show_folder(folder, map);
                self.view.give_keys(Side::Map);
            }
            Command::Locate(from) => {
                let store = self.store.clone();
                self.pick("Where is it now?", move |to| {
                    store.move_folder(&from, &to).map(|()| News::Moved { from, to })
                });
            }
            Command::Forget(folder) => self.forget(folder),
            Command::Unfold(folder) => {
                _ = self.view.unfolded.remove(&folder) || self.view.unfolded.insert(folder)
            }

            Command::Select(item) => self.select(item),
            Command::GoTo(map, item) => {
                self.show_map(map);
                self.select(item);
                self.view.give_keys(Side::Map);
            }
            Command::SetForm(form) => {
                (self.view.layout.form, self.view.reveal) = (form, true);
                self.view.give_keys(Side::Map);
            }
            Command::Filter => {
                self.view.filter.get_or_insert_default();
                self.view.layout.form = crate::window::view::MapForm::Route;
                (self.view.wants_filter, self.view.keys) = (true, Side::Map);
            }
            Command::Show(tab) => self.show_tab(tab),
            Command::ShowPage(page) => {
                self.view.page = Some(page);
                self.show_tab(Tab::Page);
                self.refresh_page();
            }
            Command::ClosePage => {
                self.view.page = None;
                if self.view.tab == Tab::Page {
                    self.view.tab = self.view.last_session.map_or(Tab::Ticket, Tab::Session);
                    self.view.give_keys(Side::Map);
                }
            }
            Command::GiveKeys(side) => self.view.give_keys(side),
            Command::Widen => self.view.widened ^= true,
            Command::Ask(dialog) => {
                self.view.dialog = Some(dialog);
                self.view.give_keys(self.view.keys);
            }

            Command::Loops(command) => self.apply_to_loops(ctx, command),
            Command::Launch(record) => self.launch(*record),
            Command::End(id) => self.sessions.end(id),
            Command::Dismiss(id) => self.sessions.dismiss(id),
            Command::MoveOn(id, record) => {
                self.launch(*record);
                self.sessions.dismiss(id);
            }
            Command::Terminal(id, edit) => {
                let terminal = self.view.terminals.entry(id).or_default();
                match edit {
                    Edit::Find => terminal.find(),
                    Edit::Copy => terminal.copy(),
                    Edit::Paste => terminal.paste(),
                }
            }

            Command::ChangeTools(owner, change) => self.overseer.change(owner, change),
            Command::ForgetTools(owner) => self.overseer.forget(owner),

            Command::Refresh => {
                feed.inspect(|feed| feed.poke(Poke::Refresh));
                self.look_for_missing_folders();
            }
            Command::AskAgain => {
                self.harvests.ask_again();
                self.feeds.values().for_each(|feed| feed.poke(Poke::Harvest));
                self.scene.report = None;
                self.look_for_agents();
                self.refresh_page();
            }
            Command::ChooseRemote(repository) => _ = feed.inspect(|feed| feed.choose_remote(&repository)),
            Command::ConfirmHost(host) => _ = feed.inspect(|feed| feed.confirm_host(&host)),
            Command::Configure(settings) => self.configure(settings),
            Command::ConfigureFolder(after) => {
                let Some(open) = &mut self.scene.open else { return };
                let (folder, before) =
                    (open.path.clone(), std::mem::replace(&mut open.settings, after.clone()));
                self.jobs.save(move |store| {
                    store.save_settings(Some(&folder), &before, &after)?;
                    if after.tools < before.tools { limit_tools(store, &folder, after.tools) } else { Ok(()) }
                });
            }
            Command::ReplacePrompt(name) => {
                let (home, reporter) = (self.store.home().clone(), self.jobs.reporter());
                self.jobs.spawn(move || {
                    let copy = outside::own_copy(&home, name)?;
                    reporter.report(replaced_prompts(&home));
                    outside::reveal(&copy)
                });
            }
            Command::RemoveWorktree(removed) => {
                self.list_worktrees(move |git| worktree::remove(git, &removed))
            }

            Command::Follow(link, source) => self.follow(&link, source.as_ref()),
            Command::Reveal(path) => self.jobs.spawn(move || outside::reveal(&path)),
            Command::Copy(text) => ctx.copy_text(text),
            Command::DismissTrouble(index) => {
                self.scene.troubles.drain(index..(index + 1).min(self.scene.troubles.len()).max(index));
                if matches!(self.store.trouble(), Some(perseverance_core::store::Trouble::SetAside(_))) {
                    self.jobs.save(Store::dismiss_trouble);
                }
            }

            Command::Redraw => {}
            Command::TryDemo => self.jobs.spawn(outside::run_demo),
            Command::Stage(scenario) => {
                (self.scene.demo, self.scene.report) = (Some(scenario), None);
                self.scene.snapshots.clear();
                self.look_for_agents();
                let page = scenario.has_report().then_some(Page::Diagnostics);
                self.apply(ctx, page.map_or(Command::ClosePage, Command::ShowPage));
            }
            Command::Quit => {
                self.quitting = true;
                ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    /// `folder` is canonical. With no `map`, its best one is chosen once it has been read.
    pub(super) fn show_folder(&mut self, folder: PathBuf, map: Option<MapId>) {
        if self.scene.folder() != Some(&folder) {
            if self.scene.folders.iter().all(|listed| listed.path != folder) {
                self.scene.folders.insert(0, Listed { path: folder.clone(), ..Listed::default() });
            }
            let snapshot = self.feed(&folder).snapshot();
            self.scene.open = Some(Open { path: folder.clone(), snapshot, ..Open::default() });
            self.leave_map();
            self.view.layout.folder = Some(folder.clone());
            self.view.changes_seen = None;
            self.jobs.ask_store(move |store| {
                let settings = store.settings(Some(&folder))?;
                // A store that cannot be written says so itself, and its settings still count.
                let _ = store.remember_folder(&folder, None);
                Ok(News::Settings(folder, settings))
            });
            self.look_for_agents();
            self.scene.report = None;
            self.refresh_page();
        }
        if let Some(map) = map {
            self.show_map(map);
        }
    }

    fn leave_map(&mut self) {
        (self.view.map, self.view.selection, self.view.filter) = (None, None, None);
    }

    fn show_map(&mut self, map: MapId) {
        let Some(folder) = self.scene.folder().map(Path::to_owned) else { return };
        if self.view.map.as_ref() != Some(&map) {
            self.leave_map();
        }
        self.view.map = Some(map.clone());
        let listed = self.scene.folders.iter_mut().find(|listed| listed.path == folder);
        if listed.is_some_and(|listed| listed.last_map.replace(map.clone()).as_ref() != Some(&map)) {
            self.jobs.save(move |store| store.remember_folder(&folder, Some(&map)));
        }
    }

    fn forget(&mut self, folder: PathBuf) {
        self.scene.folders.retain(|listed| listed.path != folder);
        if self.scene.folder() == Some(&folder) {
            (self.scene.open, self.view.layout.folder) = (None, None);
            self.leave_map();
            if let Some(next) = self.scene.folders.first().map(|listed| listed.path.clone()) {
                self.show_folder(next, None);
            }
        }
        self.jobs.save(move |store| store.forget_folder(&folder));
    }

    /// The work side follows: to the ticket's session if it has one, else to its page.
    fn select(&mut self, item: Item) {
        (self.view.selection, self.view.reveal) = (Some(item), true);
        let ticket = self.scene.map(self.view.map.as_ref()).and_then(|map| self.view.ticket(map));
        let session =
            ticket.and_then(|ticket| self.scene.session_on(ticket)).filter(|session| session.is_live());
        self.view.tab = session.map_or(Tab::Ticket, |session| Tab::Session(session.record.id));
        if let Some(job) = ticket.and_then(|ticket| self.scene.run_on(ticket)) {
            self.view.tab = Tab::Run(job.id);
        }
        self.view.last_session = self.view.session().or(self.view.last_session);
        if self.view.keys == Side::Work && !self.view.widened {
            self.view.give_keys(Side::Map);
        }
    }

    /// The map's side follows a session, to its folder, map and ticket.
    fn show_tab(&mut self, tab: Tab) {
        self.view.tab = tab;
        self.view.give_keys(Side::Work);
        self.follow_run();
        let Some(record) = self
            .view
            .session()
            .and_then(|id| self.scene.roster.get(id))
            .map(|session| session.record.clone())
        else {
            return;
        };
        self.view.last_session = Some(record.id);
        self.show_folder(record.folder.clone(), record.map_id().cloned());
        if let Some(ticket) = &record.ticket {
            (self.view.selection, self.view.reveal) = (Some(Item::Ticket(ticket.source.clone())), true);
        }
    }

    pub(super) fn launch(&mut self, record: Record) {
        let feed = self.feed(&record.folder);
        let id: SessionId = self.sessions.open(record, feed);
        self.scene.roster = self.sessions.roster();
        self.view.agent = None;
        self.view.terminals.remove(&id);
        self.show_tab(Tab::Session(id));
    }

    fn configure(&mut self, after: Settings) {
        let before = std::mem::replace(&mut self.scene.settings, after.clone());
        self.sessions.configure(after.clone());
        if before.agents != after.agents {
            self.look_for_agents();
        }
        self.jobs.save(move |store| store.save_settings(None, &before, &after));
    }

    fn follow(&mut self, link: &str, source: Option<&Source>) {
        let folder = self.scene.folder();
        let destination = match Destination::of(link, folder.zip(source)) {
            Ok(destination) => destination,
            Err(error) => return self.view.refusal = Some(error.message),
        };
        let leads_to = |source: &Source| match (source, &destination) {
            (Source::File(path), Destination::File(file)) => {
                folder.is_some_and(|folder| folder.join(path) == *file)
            }
            (Source::Issue { url, .. }, Destination::Web(page)) => url == page,
            _ => false,
        };
        let map = self.scene.map(self.view.map.as_ref()).filter(|_| source.is_some());
        let ticket = map.and_then(|map| map.tickets.iter().find(|ticket| leads_to(&ticket.source)));
        match (ticket.map(|ticket| ticket.source.clone()), destination) {
            (Some(ticket), _) => self.select(Item::Ticket(ticket)),
            (None, Destination::Web(url)) => self.jobs.spawn(move || outside::browse(&url)),
            (None, Destination::File(path)) => self.jobs.spawn(|| outside::look_at(path)),
        }
    }

    fn pick(&self, title: &'static str, then: impl FnOnce(PathBuf) -> Result<News> + Send + 'static) {
        self.jobs.spawn(move || match rfd::FileDialog::new().set_title(title).pick_folder() {
            Some(path) => then(canonical_folder(&path)?),
            None => Ok(News::Nothing),
        });
    }

    pub(super) fn look_for_missing_folders(&self) {
        let paths: Vec<_> = self.scene.folders.iter().map(|listed| listed.path.clone()).collect();
        self.jobs.spawn(|| Ok(News::Missing(paths.into_iter().filter(|path| !path.is_dir()).collect())));
    }

    fn with_folder(&self, job: impl FnOnce(PathBuf, Harvests) -> Result<News> + Send + 'static) {
        if let Some(folder) = self.scene.folder().map(Path::to_owned) {
            let harvests = self.harvests.clone();
            self.jobs.spawn(move || job(folder, harvests));
        }
    }

    fn look_for_agents(&self) {
        let setup = self.scene.settings.agents.clone();
        self.with_folder(move |folder, harvests| {
            let environment = &harvests.get(Some(&folder)).environment;
            let account = ["USER", "USERNAME"]
                .into_iter()
                .filter_map(|name| Some(environment.get(name)?.to_str()?.to_owned()));
            let author = Git::new(environment, &folder).and_then(|git| git.run(["config", "user.name"]));
            let names = account
                .chain(author.ok().map(|name| String::from_utf8_lossy(&name).trim().to_owned()))
                .collect();
            Ok(News::Agents(folder.clone(), installed_agents(&setup, environment, &folder), names))
        });
    }

    /// After `change`, which may refuse.
    fn list_worktrees(&self, change: impl FnOnce(&Git) -> Result<()> + Send + 'static) {
        let (home, reporter) = (self.store.home().clone(), self.jobs.reporter());
        self.with_folder(move |folder, harvests| {
            let Ok(git) = Git::new(&harvests.get(Some(&folder)).environment, &folder) else {
                return Ok(News::Nothing);
            };
            reporter.report(change(&git).map(|()| News::Nothing));
            // A folder that is no repository has none.
            let listed = worktree::list(&git, &home).unwrap_or_default().into_iter();
            let listed = listed.map(|each| worktree::at_risk(&git, &each).map(|risks| (each, risks)));
            Ok(News::Worktrees(folder, listed.collect::<Result<_>>()?))
        });
    }

    /// Fetches what the page on screen shows.
    pub(super) fn refresh_page(&mut self) {
        let store = self.store.clone();
        if self.view.shows(&Page::Settings) {
            self.list_worktrees(|_| Ok(()));
            self.jobs.spawn(move || replaced_prompts(store.home()));
        } else if let Some(folder) = self.scene.folder().filter(|_| self.view.shows(&Page::Loops)) {
            self.unattended.chore(folder, Chore::Read);
        } else if self.view.shows(&Page::Diagnostics) {
            self.memory.report_asked += 1;
            let (number, harvests, agents) =
                (self.memory.report_asked, self.harvests.clone(), self.scene.settings.agents.clone());
            let open = self.scene.open.as_ref().map(|open| (open.path.clone(), open.snapshot.clone()));
            self.jobs.spawn(move || {
                let folder = open.as_ref().map(|(folder, snapshot)| (folder.as_path(), &**snapshot));
                Ok(News::Report(
                    number,
                    Report::gather(Subject { store: &store, harvests: &harvests, agents: &agents, folder }),
                ))
            });
        }
    }
}

fn replaced_prompts(home: &perseverance_core::Home) -> Result<News> {
    Ok(News::ReplacedPrompts(prompt_overrides(home)?.into_keys().collect()))
}

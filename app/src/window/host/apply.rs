//! The one place where commands take effect.

use eframe::egui::{Context, ViewportCommand};
use perseverance_core::{
    session::{Record, canonical_folder, limit_tools, worktree},
    settings::Settings,
    tracker::Poke,
};

use super::{Window, jobs::News, lookups::replaced_prompts, outside};
use crate::window::{
    commands::{Command, Edit},
    view::{MapForm, Page, Side, Tab},
};

impl Window {
    pub(super) fn apply(&mut self, ctx: &Context, command: Command) {
        let feed = self.scene.folder().and_then(|folder| self.feeds.get(folder)).cloned();
        match command {
            Command::Act(action) => match action.offer(&self.scene, &self.view) {
                Ok(command) => self.apply(ctx, command),
                Err(reason) => self.view.refusal = Some(reason),
            },

            Command::PickFolder => self.pick(None),
            Command::Locate(was) => self.pick(Some(was)),
            Command::AddFolder(path) => {
                self.jobs.spawn(move || Ok(News::Do(Command::ShowFolder(canonical_folder(&path)?, None))))
            }
            Command::MoveFolder { from, to } => {
                let store = self.store.clone();
                self.jobs.spawn(move || {
                    let to = canonical_folder(&to)?;
                    store.move_folder(&from, &to).map(|()| News::Moved { from, to })
                });
            }
            Command::ShowFolder(folder, map) => {
                self.show_folder(folder, map);
                self.view.give_keys(Side::Map);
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
                self.view.layout.form = MapForm::Route;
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
                self.look_for_names();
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
            Command::DismissTroubles(read) => self.dismiss(&read),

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

    pub(super) fn launch(&mut self, record: Record) {
        let feed = self.feed(&record.folder);
        let id = self.sessions.open(record, feed);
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
}

//! Moving between folders, maps, tickets and tabs. Each side of the window follows the other.

use std::path::{Path, PathBuf};

use perseverance_core::{
    link::Destination,
    model::{MapId, Source},
};

use super::{
    Window,
    jobs::{Fact, News},
    outside,
};
use crate::window::{
    scene::{Listed, Open},
    view::{Item, Side, Tab},
};

impl Window {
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
            self.jobs.ask_store(move |store| {
                let settings = store.settings(Some(&folder))?;
                // A store that cannot be written says so itself, and its settings still count.
                let _ = store.remember_folder(&folder, None);
                Ok(News::About(folder, Fact::Settings(settings)))
            });
            self.look_for_agents();
            self.look_for_names();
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

    pub(super) fn show_map(&mut self, map: MapId) {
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

    pub(super) fn forget(&mut self, folder: PathBuf) {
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
    pub(super) fn select(&mut self, item: Item) {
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
    pub(super) fn show_tab(&mut self, tab: Tab) {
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

    pub(super) fn follow(&mut self, link: &str, source: Option<&Source>) {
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
}

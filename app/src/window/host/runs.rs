//! The host's side of unattended runs.

use std::collections::HashMap;

use eframe::egui::Context;
use perseverance_core::{
    loops::unattended::{Chore, JobId, Order},
    session::{SessionId, folder_name},
};

use super::Window;
use crate::window::{
    commands::Command,
    loops::Command as Loops,
    view::{Dialog, Item, Side, Tab},
};

/// Whether each job was last seen busy, and the session that it had opened.
pub type Seen = HashMap<JobId, (bool, Option<SessionId>)>;

impl Window {
    pub(super) fn apply_to_loops(&mut self, ctx: &Context, command: Loops) {
        let folder = self.scene.folder().map(ToOwned::to_owned);
        let opened = match (command, folder) {
            (Loops::Order(id, order), _) => return self.unattended.order(id, order),
            (Loops::Offer(errand), _) => {
                self.unattended.chore(&errand.folder, Chore::Read);
                self.apply(ctx, Command::Ask(Dialog::Unattended { errand, chosen: None }));
                None
            }
            (Loops::Start(request), _) => {
                let feed = self.feed(&request.errand.folder);
                Some(self.unattended.start(*request, feed))
            }
            (Loops::Open(run), Some(folder)) => Some(self.unattended.open(&folder, &run)),
            (Loops::Chore(chore), Some(folder)) => {
                self.unattended.chore(&folder, chore);
                None
            }
            (Loops::Open(_) | Loops::Chore(_), None) => None,
        };
        self.scene.board = self.unattended.board(opened.or(self.view.run()));
        opened.into_iter().for_each(|id| self.apply(ctx, Command::Show(Tab::Run(id))));
    }

    /// The map's side follows a run, to its folder, map and ticket.
    pub(super) fn follow_run(&mut self) {
        let Some(job) = self.view.run().and_then(|id| self.scene.board.job(id)) else { return };
        let (folder, errand) = (job.folder.clone(), job.errand.clone());
        self.show_folder(folder, errand.as_ref().and_then(|errand| errand.map_id().cloned()));
        if let Some(ticket) = errand.and_then(|errand| errand.ticket) {
            (self.view.selection, self.view.reveal) = (Some(Item::Ticket(ticket.source)), true);
        }
    }

    pub(super) fn gather_runs(&mut self, ctx: &Context, focused: bool) {
        let watched = self.view.run().filter(|_| self.view.is_visible(Side::Work));
        self.scene.board = self.unattended.board(watched);
        // After the board, so that it has every session that a job has opened.
        self.scene.roster = self.sessions.roster();
        let board = self.scene.board.clone();
        self.memory.runs.retain(|id, _| board.job(*id).is_some());
        self.view.loops.tabs.retain(|id, _| board.job(*id).is_some());
        if self.view.run().is_some_and(|id| board.job(id).is_none()) {
            self.view.tab = if self.view.page.is_some() { Tab::Page } else { Tab::Ticket };
            self.view.give_keys(Side::Map);
        }
        for job in &board.jobs {
            self.feed(&job.folder);
            // One that comes back at the start has not just come to need anyone.
            let was_busy = self.memory.runs.insert(job.id, (job.is_busy(), job.session));
            let (was_busy, had) = was_busy.unwrap_or_default();
            if was_busy && job.needs_you() && !(focused && watched == Some(job.id)) {
                let summary = format!("Needs you: {}", job.title());
                self.notify(ctx, Tab::Run(job.id), &summary, &folder_name(&job.folder));
            }
            // The person has just ended a take-over's shell, and the checking is what they wait for.
            if let Some(shell) =
                had.filter(|&shell| job.session.is_none() && self.view.session() == Some(shell))
            {
                self.apply(ctx, Command::Show(Tab::Run(job.id)));
                self.sessions.dismiss(shell);
            }
            let Some(session) = job.session.filter(|_| job.session != had) else { continue };
            // The person asked for it, and is still looking at where they asked.
            if self.view.run() == Some(job.id) {
                self.apply(ctx, Command::Show(Tab::Session(session)));
            }
            if !job.is_taken_over() {
                self.unattended.order(job.id, Order::Close);
            }
        }
    }
}

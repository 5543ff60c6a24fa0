//! The thread that reads shelves, and lets an active loop take frontier research.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use crossbeam_channel::Receiver;

use super::{Order, Repository, Request, Shared, Shelf, errand, worker::Origin};
use crate::{
    Error, Platform, Result, Wake,
    agent::prompt::Verb,
    git::{self, Git},
    loops::{Binding, Bindings, Engine, Listed, Selection, Trust, catalog},
    model::{Phase, State, Ticket, TicketType},
    session::{Record, offer, worktree},
    tools::{Listener, Signal},
    tracker::Feed,
};

/// Something to do in a folder. Its shelf is read again afterwards.
#[derive(Clone, Debug, PartialEq)]
pub enum Chore {
    Read,
    AddTemplates,
    Bind(String, Option<Binding>),
    /// A loop's id, and the hash of what the person was shown.
    Promote(String, String),
    Demote(String),
    DeleteRule(i64),
    /// Deletes the runs that are over, apart from the newest so many.
    Prune(u32),
}

pub(super) enum Message {
    Chore(PathBuf, Chore),
    Look(PathBuf, Feed),
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    /// Some run's or session's controls may have changed.
    Control,
}

pub(super) fn serve(shared: &Weak<Shared>, messages: &Receiver<Message>) {
    let log = |done: Result<()>| done.unwrap_or_else(|error| tracing::warn!("{error}"));
    log(shared.upgrade().map_or(Ok(()), |shared| restore(&shared, None)));
    // So that a ticket whose run is refused is not tried again and again.
    let mut tried = HashSet::new();
    let mut listener = None;
    for message in messages {
        let Some(shared) = shared.upgrade() else { return };
        match message {
            Message::Chore(folder, chore) => shelve(&shared, folder, &chore),
            Message::Look(folder, feed) => log(hand_out(&shared, &folder, &feed, &mut tried)),
            Message::Moved { from, to } => log(follow(&shared, &from, &to)),
            Message::Control => log(control(&shared, &mut listener)),
        }
    }
}

fn restore(shared: &Arc<Shared>, only: Option<&Path>) -> Result<()> {
    for (run, folder) in shared.store.unsettled_runs()? {
        if only.is_none_or(|only| only == folder) {
            shared.hire(Origin::Past { folder, run });
        }
    }
    Ok(())
}

fn follow(shared: &Arc<Shared>, from: &Path, to: &Path) -> Result<()> {
    shared.dismiss(|job| job.folder == from);
    shared.change(|inner| inner.board.shelves.remove(from));
    let repaired = repair_worktrees(&shared.engine(to));
    restore(shared, Some(to)).and(repaired)
}

/// Each worktree names its repository by the path that it had.
fn repair_worktrees(engine: &Engine) -> Result<()> {
    if git::enclosing(engine.folder()).is_some() {
        let git = Git::new(&engine.environment, engine.folder())?;
        if !worktree::list(&git, engine.store.home())?.is_empty() {
            git.run(["worktree", "repair"])?;
        }
    }
    Ok(())
}

/// Follows Pause and Resume, from whichever window they come.
fn control(shared: &Shared, listener: &mut Option<Listener>) -> Result<()> {
    if listener.is_none() {
        let foreman = shared.foreman.clone();
        *listener = Some(
            Signal::Control
                .listen(shared.store.home(), Wake::new(move || drop(foreman.send(Message::Control))))?,
        );
    }
    let jobs = shared.inner.lock().board.jobs.clone();
    for (job, run) in jobs.iter().filter_map(|job| Some((job, job.run.as_ref()?))) {
        let control = shared.store.control(run.id())?;
        if control != job.control {
            shared.update(job.id, |job| job.control = control);
        }
        if job.control.pause.is_some() && control.pause.is_none() {
            shared.order(job.id, Order::Resume);
        }
    }
    Ok(())
}

fn shelve(shared: &Shared, folder: PathBuf, chore: &Chore) {
    let engine = shared.engine(&folder);
    let trouble = carry_out(&engine, chore).err();
    let shelf = engine.stats(Selection::default()).and_then(|(runs, stats)| {
        let repository = match errand::repository(&engine) {
            Repository::Clean if engine.has_uncommitted_changes() => Repository::Dirty,
            repository => repository,
        };
        let rules = engine.store.rules(engine.folder())?;
        Ok(Shelf {
            loops: engine.list(),
            bindings: engine.bindings()?,
            repository,
            runs,
            stats,
            rules,
            trouble,
            is_stale: false,
        })
    });
    let shelf = shelf.unwrap_or_else(|error| Shelf { trouble: Some(error), ..Shelf::default() });
    shared.change(|inner| {
        // A promotion is a reason to look at the frontier again.
        inner.seen.remove(&folder);
        inner.board.shelves.insert(folder, Arc::new(shelf));
    });
}

fn carry_out(engine: &Engine, chore: &Chore) -> Result<()> {
    match chore {
        Chore::Read => Ok(()),
        Chore::AddTemplates => {
            catalog::TEMPLATES.iter().try_for_each(|(id, _)| catalog::init(engine.folder(), id).map(drop))
        }
        Chore::Bind(role, binding) => engine.bind(role, binding.clone()),
        Chore::Promote(id, hash) => match engine.pin(id, &Bindings::new())? {
            pinned if pinned.hash == *hash => engine.promote(&pinned).map(drop),
            _ => Err(Error::failed(format!("{id} has changed since it was shown, so it was not promoted."))),
        },
        Chore::Demote(id) => engine.demote(id),
        Chore::DeleteRule(id) => engine.store.delete_rule(engine.folder(), *id),
        Chore::Prune(keep) => engine.prune(*keep).map(drop),
    }
}

fn hand_out(shared: &Arc<Shared>, folder: &Path, feed: &Feed, tried: &mut HashSet<String>) -> Result<()> {
    let approved = shared.store.approved_loops(folder)?;
    let has_room = || shared.room(&shared.inner.lock()) > 0;
    if approved.is_empty() || !has_room() {
        return Ok(());
    }
    let (snapshot, roster) = (feed.snapshot(), shared.sessions.roster());
    let is_free = |ticket: &&Ticket| {
        (ticket.kind, ticket.state) == (Some(TicketType::Research), State::Takeable)
            && offer::meant_for_elsewhere(ticket, Platform::HERE).is_none()
            && roster.working(folder, &ticket.source).is_none()
            && shared.inner.lock().board.holding(folder, &ticket.source).is_none()
    };
    let mut chosen = None;
    for map in snapshot.maps.iter().filter(|map| map.phase != Phase::Done) {
        for ticket in map.tickets.iter().filter(is_free) {
            let version = errand::version(folder, ticket);
            if tried.contains(&version)
                || shared.store.has_had_a_run(folder, |at| errand::version(at, ticket))?
            {
                continue;
            }
            if chosen.is_none() {
                chosen = active_loop(&shared.engine(folder), &approved);
            }
            let Some((loop_id, hash)) = chosen.clone().filter(|_| has_room()) else { return Ok(()) };
            tried.insert(version);
            let errand = Record::new(folder, Verb::Record).on(map, Some(ticket));
            shared.hire(Origin::Unasked(Request { errand, loop_id, hash }, feed.clone()));
        }
    }
    Ok(())
}

/// The id and hash of the active loop that takes research: the one of that name, else the first that can.
fn active_loop(engine: &Engine, approved: &[String]) -> Option<(String, String)> {
    let repository = errand::repository(engine);
    let loops = approved
        .iter()
        .map(|id| engine.listed(id.clone()))
        .filter(|listed| errand::unfit(listed, repository).is_none());
    let active = loops.filter_map(|Listed { id, pinned, .. }| {
        pinned.filter(|(_, standing)| standing.trust == Trust::Active).map(|(pinned, _)| (id, pinned.hash))
    });
    active.min_by_key(|(id, _)| id != "research")
}

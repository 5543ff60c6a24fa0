//! Owns every session. Calls return at once; each session has a thread that takes it from the queue
//! to its exit.

mod drive;

use std::{path::Path, sync::Arc, thread};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::{Record, Roster, Session, SessionId, Stage, roster::Worked};
use crate::{
    Result, Wake,
    env::Harvests,
    settings::Settings,
    store::Store,
    terminal::{Activity, Size, Terminal},
    tracker::{Feed, Snapshot},
};

#[derive(Clone)]
pub struct Sessions(Arc<Shared>);

struct Shared {
    store: Store,
    harvests: Harvests,
    wake: Wake,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    slots: Vec<Slot>,
    worked: Arc<Worked>,
    settings: Settings,
    size: Size,
    /// Research that runs outside any session, and counts toward the ceiling too.
    unattended: usize,
    quitting: bool,
}

struct Slot {
    session: Session,
    /// A thread is running it, and holds its locks.
    driven: bool,
    /// The person ended it.
    ended: bool,
    /// It is off the roster, and goes once its thread has.
    dismissed: bool,
    /// Its ticket is finished, so it no longer counts toward the ceiling.
    settled: bool,
}

impl Slot {
    fn new(record: Record, stage: Stage) -> Self {
        let driven = matches!(stage, Stage::Queued | Stage::Starting);
        let session = Session { record: Arc::new(record), stage, unsaved: None };
        Self { session, driven, ended: false, dismissed: false, settled: false }
    }
}

impl State {
    fn slot(&mut self, id: SessionId) -> Option<&mut Slot> {
        self.slots.iter_mut().find(|slot| slot.session.record.id == id)
    }

    fn research(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.driven && !slot.settled && slot.session.record.is_research())
    }

    /// First come, first served.
    fn has_room_for(&self, id: SessionId) -> bool {
        let queued = |slot: &&Slot| matches!(slot.session.stage, Stage::Queued);
        let running = self.research().filter(|slot| !queued(slot)).count();
        let ahead = self.research().filter(queued).take_while(|slot| slot.session.record.id != id).count();
        running + ahead + self.unattended < usize::from(self.settings.research_ceiling)
    }

    fn is_called_off(&mut self, id: SessionId) -> bool {
        self.quitting || self.slot(id).is_none_or(|slot| slot.ended)
    }
}

impl Sessions {
    pub fn new(store: Store, harvests: Harvests, settings: Settings, wake: Wake) -> Self {
        let size = Size { columns: 100, rows: 36 };
        let state = State {
            slots: Vec::new(),
            worked: Arc::default(),
            settings,
            size,
            unattended: 0,
            quitting: false,
        };
        Self(Arc::new(Shared { store, harvests, wake, state: Mutex::new(state), changed: Condvar::new() }))
    }

    /// Brings back what a quit or a crash interrupted. Waits on the disk.
    pub fn restore(&self) -> Result<()> {
        let store = &self.0.store;
        let mut interrupted = store.unfinished_sessions()?;
        // One that is locked is live in another window.
        interrupted.retain(|record| !matches!(self.0.lock(record.id), Ok(None)));
        let worked = Arc::new(store.worked_tickets()?);
        self.0.change(|state| {
            state.slots.extend(interrupted.into_iter().map(|record| Slot::new(record, Stage::Interrupted)));
            state.worked = worked;
        });
        Ok(())
    }

    pub fn roster(&self) -> Roster {
        let state = self.0.state.lock();
        let listed = state.slots.iter().filter(|slot| !slot.dismissed);
        let mut sessions: Vec<_> = listed.map(|slot| slot.session.clone()).collect();
        let worked = state.worked.clone();
        drop(state);
        for session in &mut sessions {
            if let Stage::Launched(terminal, status) = &mut session.stage {
                *status = terminal.status();
            }
        }
        Roster { sessions, worked }
    }

    pub fn configure(&self, settings: Settings) {
        self.0.change(|state| state.settings = settings);
    }

    /// A folder has moved.
    pub fn follow(&self, from: &Path, to: &Path) {
        self.0.change(|state| {
            for slot in
                state.slots.iter_mut().filter(|slot| !slot.driven && slot.session.record.folder == from)
            {
                Arc::make_mut(&mut slot.session.record).folder = to.to_owned();
            }
            let worked = Arc::make_mut(&mut state.worked);
            let tickets = worked.remove(from).unwrap_or_default();
            worked.entry(to.to_owned()).or_default().extend(tickets);
        });
    }

    /// The size at which new terminals start.
    pub fn fit(&self, size: Size) {
        self.0.state.lock().size = size;
    }

    /// Tells how much research runs unattended, and gives how much more the ceiling has room for.
    pub fn share_ceiling(&self, unattended: usize) -> usize {
        let mut state = self.0.state.lock();
        if std::mem::replace(&mut state.unattended, unattended) > unattended {
            self.0.changed.notify_all();
        }
        usize::from(state.settings.research_ceiling).saturating_sub(state.research().count() + unattended)
    }

    /// Notes which sessions' tickets a folder's latest read shows to be finished.
    pub fn observe(&self, folder: &Path, snapshot: &Snapshot) {
        let mut state = self.0.state.lock();
        for slot in state.slots.iter_mut().filter(|slot| slot.session.terminal().is_some()) {
            let record = &slot.session.record;
            let mut tickets =
                record.map_id().and_then(|id| snapshot.map(id)).into_iter().flat_map(|map| &map.tickets);
            slot.settled |=
                tickets.any(|ticket| ticket.state.is_finished() && record.works(folder, &ticket.source));
        }
        self.0.changed.notify_all();
    }

    /// Starts a session, or starts one again: a record from the roster continues its conversation.
    /// If its ticket has a live session already, gives that one instead.
    pub fn open(&self, mut record: Record, feed: Feed) -> SessionId {
        let mut state = self.0.state.lock();
        let is_rival = |slot: &Slot| {
            let other = &slot.session.record;
            other.id == record.id || record.worked().is_some_and(|ticket| other.works(&record.folder, ticket))
        };
        let rival = state.slots.iter().position(|slot| !slot.dismissed && is_rival(slot));
        if let Some(live) = rival.map(|index| &state.slots[index]).filter(|slot| slot.driven) {
            let id = live.session.record.id;
            let exited = |terminal: &Terminal| matches!(terminal.status().activity, Activity::Exited(_));
            if id == record.id && live.session.terminal().is_some_and(exited) {
                let sessions = self.clone();
                thread::spawn(move || sessions.open_once_gone(record, feed));
            }
            return id;
        }
        let replaced = rival.map(|index| state.slots.remove(index).session.record.id);
        record.started = Timestamp::now();
        let id = record.id;
        let waits = record.is_research() && !state.has_room_for(id);
        let slot = Slot::new(record.clone(), if waits { Stage::Queued } else { Stage::Starting });
        let place = rival.unwrap_or(state.slots.len());
        state.slots.insert(place, slot);
        drop(state);

        let shared = self.0.clone();
        thread::spawn(move || {
            if let Some(replaced) = replaced.filter(|&replaced| replaced != id) {
                shared.retire(replaced);
            }
            shared.drive(record, feed);
        });
        id
    }

    /// Its program has exited, but what that started is still being ended.
    fn open_once_gone(&self, record: Record, feed: Feed) {
        let mut state = self.0.state.lock();
        let started = state.slot(record.id).map(|slot| slot.session.record.started);
        let is_same = |slot: &&mut Slot| !slot.dismissed && Some(slot.session.record.started) == started;
        while let Some(slot) = state.slot(record.id).filter(is_same) {
            if !slot.driven {
                drop(state);
                self.open(record, feed);
                return self.0.wake.wake();
            }
            self.0.changed.wait(&mut state);
        }
    }

    /// Ends its process tree, or withdraws it from the queue. A screen stays until it is dismissed.
    pub fn end(&self, id: SessionId) {
        self.0.change(|state| {
            let Some(slot) = state.slot(id) else { return };
            slot.ended = true;
            match slot.session.terminal() {
                Some(terminal) => terminal.end(),
                None => slot.dismissed = slot.driven,
            }
        });
    }

    /// Ends it, and takes it off the roster.
    pub fn dismiss(&self, id: SessionId) {
        self.end(id);
        self.0.change(|state| {
            let Some(slot) = state.slot(id) else { return };
            slot.dismissed = true;
            if !slot.driven {
                state.slots.retain(|slot| slot.session.record.id != id);
                let shared = self.0.clone();
                thread::spawn(move || shared.retire(id));
            }
        });
    }

    /// Ends every process tree and waits until they are gone. Each session comes back as interrupted.
    pub fn quit(&self) {
        let terminals: Vec<Terminal> = self.0.change(|state| {
            state.quitting = true;
            state.slots.iter().filter_map(|slot| slot.session.terminal().cloned()).collect()
        });
        terminals.iter().for_each(Terminal::end);
        terminals.iter().for_each(Terminal::wait);
    }
}

impl Shared {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state.lock());
        self.changed.notify_all();
        self.wake.wake();
        outcome
    }
}

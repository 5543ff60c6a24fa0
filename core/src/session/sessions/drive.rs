//! One session's thread: from its locks, through the queue, to its program's exit.

use std::sync::Arc;

use super::{Shared, Slot};
use crate::{
    Error, Lock, Result,
    agent::prompt::Verb,
    session::{Continuity, Record, Session, SessionId, Stage, launch::Launch},
    terminal::{Activity, Terminal},
    tracker::Feed,
};

impl Shared {
    fn update(&self, id: SessionId, update: impl FnOnce(&mut Session)) {
        self.change(|state| state.slot(id).map(|slot| update(&mut slot.session)));
    }

    /// Held by the window in which the session is live. `None` means that another has it.
    pub(super) fn lock(&self, id: SessionId) -> Result<Option<Lock>> {
        self.store.home().lock(&format!("session {id}"))
    }

    /// Stores that a session has left the roster for good, unless another window has resumed it.
    pub(super) fn retire(&self, id: SessionId) {
        let retired = self.lock(id).and_then(|lock| match lock {
            Some(_held) => {
                self.store.finish_session(id).and_then(|()| self.store.forget_control(&id.to_string()))
            }
            None => Ok(()),
        });
        warn(retired);
    }

    pub(super) fn drive(&self, mut record: Record, feed: Feed) {
        let id = record.id;
        let mut locks = Vec::new();
        let launched = self.launch(&mut record, feed, &mut locks);
        let exited_by_itself = match &launched {
            Ok(Some(terminal)) => {
                terminal.wait();
                // A signal from elsewhere, as when the machine shuts down, is an interruption.
                terminal.status().activity != Activity::Exited(None)
            }
            Ok(None) => false,
            // What could not be resumed just now is still there to resume.
            Err(_) => record.conversation.is_none(),
        };
        let (ended, quitting) =
            self.change(|state| (state.slot(id).is_none_or(|slot| slot.ended), state.quitting));
        if !locks.is_empty() && (ended || (exited_by_itself && !quitting)) {
            warn(self.store.finish_session(id));
        }
        drop(locks);
        let is_listed = self.change(|state| {
            if let Some(slot) = state.slot(id) {
                slot.driven = false;
                if let Err(error) = launched {
                    slot.session.stage = Stage::Refused(error);
                    Arc::make_mut(&mut slot.session.record).continuity = record.continuity;
                }
            }
            state.slots.retain(|slot| slot.driven || !slot.dismissed);
            state.slot(id).is_some()
        });
        if !is_listed {
            self.retire(id);
        }
    }

    /// `None` if it was called off first.
    fn launch(&self, record: &mut Record, feed: Feed, locks: &mut Vec<Lock>) -> Result<Option<Terminal>> {
        let id = record.id;
        let held = || {
            Error::held("Another window, or an unattended run, is working on this.")
                .hint("Carry on there, or end it there first.")
        };
        self.wait_for_closed_sessions(record);
        if record.verb != Verb::Shell {
            let own = self.lock(id)?.ok_or_else(held)?;
            let ticket = record.key().map(|key| key.lock(self.store.home())?.ok_or_else(held)).transpose()?;
            locks.extend(std::iter::once(own).chain(ticket));
        }
        if let Some(ticket) =
            record.worked().filter(|_| record.verb == Verb::Resume && record.conversation.is_none())
            && let Some(earlier) = self.store.last_session_on(&record.folder, ticket)?
        {
            record.agent = record.agent.take().or(earlier.agent);
            (record.conversation, record.checkout) = (earlier.conversation, earlier.checkout);
        }
        if !self.wait_for_room(record) {
            return Ok(None);
        }

        let harvest = self.harvests.get(Some(&record.folder));
        let (settings, size) = self.change(|state| (state.settings.clone(), state.size));
        let mut launching = record.clone();
        if launching.verb != Verb::Shell {
            let folders = self.store.setting(Some(&record.folder), "agent")?.flatten();
            launching.agent = launching.agent.or(folders).or(settings.agent);
            launching.tools = self.store.setting(Some(&record.folder), "tools")?.unwrap_or_default();
        }
        let launch = Launch {
            store: &self.store,
            setup: &settings.agents,
            environment: &harvest.environment,
            feed: &feed,
        };
        let prepared = launch.prepare(&mut launching).inspect_err(|_| {
            if launching.continuity == Continuity::Unknown {
                record.continuity = Continuity::Unknown;
            }
        })?;
        if self.state.lock().is_called_off(id) {
            return Ok(None);
        }
        // Stored first, so that no crash leaves a conversation that we do not know of.
        let unsaved =
            (launching.verb != Verb::Shell).then(|| self.store.save_session(&launching).err()).flatten();
        let terminal = Terminal::spawn(&prepared, size, self.wake.clone())?;
        *record = launching;
        self.change(|state| {
            if let Some(ticket) = record.worked() {
                Arc::make_mut(&mut state.worked)
                    .entry(record.folder.clone())
                    .or_default()
                    .insert(ticket.as_str().into());
            }
            if state.is_called_off(id) {
                terminal.end();
            }
            if let Some(slot) = state.slot(id) {
                let stage = Stage::Launched(terminal.clone(), terminal.status());
                slot.session = Session { record: Arc::new(record.clone()), stage, unsaved };
            }
        });
        Ok(Some(terminal))
    }

    /// One that was closed keeps its ticket until its processes have gone.
    fn wait_for_closed_sessions(&self, record: &Record) {
        let Some(ticket) = record.worked() else { return };
        let is_leaving = |slot: &Slot| {
            let other = &slot.session.record;
            slot.dismissed
                && slot.driven
                && other.started < record.started
                && other.works(&record.folder, ticket)
        };
        self.changed.wait_while(&mut self.state.lock(), |state| state.slots.iter().any(is_leaving));
    }

    /// False if it was withdrawn while it waited.
    fn wait_for_room(&self, record: &Record) -> bool {
        let id = record.id;
        if !self.state.lock().slot(id).is_some_and(|slot| matches!(slot.session.stage, Stage::Queued)) {
            return true;
        }
        let unsaved = self.store.save_session(record).err();
        self.update(id, |session| session.unsaved = unsaved);
        let mut state = self.state.lock();
        while !state.is_called_off(id) {
            if state.has_room_for(id) {
                drop(state);
                self.update(id, |session| session.stage = Stage::Starting);
                return true;
            }
            self.changed.wait(&mut state);
        }
        false
    }
}

/// At worst a closed session is listed once more as interrupted. The store itself tells of a bad disk.
fn warn(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{error}");
    }
}

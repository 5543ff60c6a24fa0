//! Keeps a folder's Markdown maps fresh.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use notify::{Event, EventKind, event::ModifyKind};

use super::{
    Reading, places,
    reader::Reader,
    watches::{Cover, Watches},
};
use crate::model::reference::{is_markdown, split_path};

/// A save is several events. The read comes once they pause, or at the latest after `LONGEST_BURST`.
const PAUSE: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_millis(60);
/// How long a file that broke or went is given to come back before anyone is told.
const GRACE: Duration = Duration::from_millis(100);
/// The pace while the folder is missing, or the system will not watch it.
const POLL: Duration = Duration::from_secs(1);

pub(super) enum Message {
    Changed(notify::Result<Event>),
    Refresh,
    Stop,
}

/// Stops when dropped.
pub struct Watcher {
    pub(super) messages: Sender<Message>,
}

impl Watcher {
    /// Returns at once. The first reading, and each that differs or was asked for, arrives on the watcher's thread.
    pub fn start(folder: impl AsRef<Path>, deliver: impl Fn(Reading) + Send + 'static) -> Self {
        let (messages, inbox) = crossbeam_channel::unbounded();
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().to_owned());
        let events = messages.clone();
        std::thread::spawn(move || {
            Worker { reader: Reader::new(folder), inbox, events, watches: None, asked: true }.run(&deliver)
        });
        Self { messages }
    }

    /// Searches the whole folder again, and delivers a reading even if nothing changed.
    pub fn refresh(&self) {
        let _ = self.messages.send(Message::Refresh);
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

struct Worker {
    reader: Reader,
    inbox: Receiver<Message>,
    events: Sender<Message>,
    /// `None` from a fault of the system's until the next refresh.
    watches: Option<Watches>,
    asked: bool,
}

impl Worker {
    /// `None` is the order to stop, here and below.
    fn run(&mut self, deliver: &dyn Fn(Reading)) -> Option<()> {
        let mut delivered = None;
        loop {
            let mut asked = std::mem::take(&mut self.asked);
            let mut reading = self.reader.read();
            if delivered.is_some() && self.reader.files.unsettled() {
                reading = self.after_grace(reading)?;
                asked |= std::mem::take(&mut self.asked);
            }
            if asked || delivered.as_ref() != Some(&reading) {
                deliver(reading.clone());
                delivered = Some(reading);
            }
            if asked && self.watches.is_none() {
                self.watches = self.start_watching();
            }
            let cover = self.watches.as_mut().map(|watches| watches.follow(&self.reader));
            let Cover { begun, complete } = cover.unwrap_or_default();
            for path in &begun {
                self.reader.suspect(path);
                self.reader.forget_within(path);
            }
            if begun.is_empty() && self.wait((!complete).then(|| Instant::now() + POLL))? {
                self.let_burst_end()?;
            }
        }
    }

    fn start_watching(&self) -> Option<Watches> {
        let events = self.events.clone();
        let forward = move |event| drop(events.send(Message::Changed(event)));
        Watches::new(self.reader.folder.clone(), forward).inspect_err(warn_of_polling).ok()
    }

    fn after_grace(&mut self, reading: Reading) -> Option<Reading> {
        if !self.wait(Some(Instant::now() + GRACE))? {
            return Some(reading);
        }
        self.let_burst_end()?;
        Some(self.reader.read())
    }

    fn let_burst_end(&mut self) -> Option<()> {
        let latest = Instant::now() + LONGEST_BURST;
        while self.wait(Some(Instant::now() + PAUSE))? && Instant::now() < latest {}
        Some(())
    }

    /// Whether something that matters happened before the deadline. It takes all that is queued.
    fn wait(&mut self, deadline: Option<Instant>) -> Option<bool> {
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let first = match deadline.map(|deadline| self.inbox.recv_deadline(deadline)) {
                Some(Err(RecvTimeoutError::Timeout)) => break,
                Some(message) => message.ok()?,
                None => self.inbox.recv().ok()?,
            };
            let queued: Vec<_> = self.inbox.try_iter().take(self.inbox.len()).collect();
            let mut matters = false;
            for message in [first].into_iter().chain(queued) {
                matters |= self.take(message)?;
            }
            if matters {
                return Some(true);
            }
        }
        Some(false)
    }

    fn take(&mut self, message: Message) -> Option<bool> {
        match message {
            Message::Stop => return None,
            Message::Changed(Ok(event)) if !event.need_rescan() => {
                return Some(event.paths.iter().filter(|path| self.note(path, event.kind)).count() > 0);
            }
            // Events were lost.
            Message::Changed(Ok(_)) => self.replaced(""),
            // A watch that is begun again at once may well fail again at once.
            Message::Changed(Err(cause)) => {
                warn_of_polling(&cause);
                self.watches = None;
            }
            Message::Refresh => {
                self.asked = true;
                self.watches.iter_mut().for_each(|watches| watches.renew(&self.reader));
            }
        }
        self.reader.forget_within("");
        Some(true)
    }

    /// Whether a change at this path could change a map.
    fn note(&mut self, changed: &Path, kind: EventKind) -> bool {
        let Ok(path) = changed.strip_prefix(&self.reader.folder) else { return false };
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        if parts.iter().any(|part| places::FOREIGN.has(part)) {
            return false;
        }
        let path = parts.join("/");
        let (parent, name) = split_path(&path);
        let came_or_went = !matches!(
            kind,
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_) | ModifyKind::Any)
        );
        let Reader { watched, dull, .. } = &self.reader;
        let was_searched = |path: &str| watched.contains(path) || dull.contains(path);
        let is_folder = || places::ROOTS.has(name) || changed.is_dir();
        let matters = watched.contains(&path)
            || places::MAPS.has(name)
            || (watched.contains(parent) && is_markdown(name))
            || (came_or_went && (dull.contains(&path) || (was_searched(parent) && is_folder())));
        // Even if the last read missed it: it may have gone just before that read, and be back.
        if came_or_went {
            self.replaced(&path);
        }
        if matters {
            self.reader.suspect(&path);
        }
        matters
    }

    /// Neither a watch nor what was known passes to a new folder of the same name.
    fn replaced(&mut self, path: &str) {
        self.watches.iter_mut().for_each(|watches| watches.end_within(path));
        self.reader.forget_within(path);
    }
}

fn warn_of_polling(cause: &notify::Error) {
    tracing::warn!(%cause, "polling, as files cannot be watched");
}

//! Keeps a folder's Markdown maps fresh.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::ModifyKind,
};

use super::{Reading, places, reader::Reader};
use crate::model::reference::{is_markdown, split_path};

/// A save is several events. The read comes once they pause, or at the latest after `LONGEST_BURST`.
const PAUSE: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_millis(60);
/// How long a file that broke or went is given to come back before anyone is told.
const GRACE: Duration = Duration::from_millis(100);
/// The pace while the folder is missing, or the system will not watch it.
const POLL: Duration = Duration::from_secs(1);
/// macOS and Windows watch a whole tree at no cost for each folder, and on Windows a watch on a
/// subfolder would keep its parent from being renamed. Linux needs a watch for each folder.
const WHOLE_TREE: bool = cfg!(any(target_os = "macos", windows));

enum Message {
    Changed(notify::Result<Event>),
    Refresh,
    Stop,
}

/// Stops when dropped.
pub struct Watcher {
    messages: Sender<Message>,
}

impl Watcher {
    /// Returns at once. The first reading, and each that differs or was asked for, arrives on the watcher's thread.
    pub fn start(folder: impl AsRef<Path>, deliver: impl Fn(Reading) + Send + 'static) -> Self {
        let (messages, inbox) = crossbeam_channel::unbounded();
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().to_owned());
        let events = messages.clone();
        std::thread::spawn(move || {
            let forward = move |event| drop(events.send(Message::Changed(event)));
            let system =
                RecommendedWatcher::new(forward, Config::default().with_event_kinds(EventKindMask::CORE));
            let system = system
                .inspect_err(|cause| tracing::warn!(%cause, "polling, as files cannot be watched"))
                .ok();
            Worker { reader: Reader::new(folder), inbox, system, watching: BTreeSet::new(), asked: true }
                .run(&deliver);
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
    system: Option<RecommendedWatcher>,
    watching: BTreeSet<String>,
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
            // What was written before a new watch began sent no event.
            let (began, complete) = self.watch();
            if !began && self.wait((!complete).then(|| Instant::now() + POLL))? {
                self.let_burst_end()?;
            }
        }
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
            Message::Changed(_) => self.unwatch(|_| true),
            Message::Refresh => self.asked = true,
        }
        self.reader.suspect(None);
        Some(true)
    }

    /// Whether a change at this path could change a map.
    fn note(&mut self, changed: &Path, kind: EventKind) -> bool {
        let Ok(path) = changed.strip_prefix(&self.reader.folder) else { return false };
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let path = parts.join("/");
        let (parent, name) = split_path(&path);
        let came_or_went = !matches!(
            kind,
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_) | ModifyKind::Any)
        );
        let in_root = parts.iter().any(|part| places::ROOTS.has(part));
        let nearby = self.reader.watched.contains(parent) || in_root;
        let matters = if self.reader.watched.contains(&path) {
            if came_or_went {
                // A watch does not pass to a new folder of the same name.
                self.unwatch(|watched| places::ancestors(watched).any(|above| above == path));
            }
            true
        } else if parts.iter().any(|part| places::FOREIGN.has(part)) {
            false
        } else {
            places::MAPS.has(name) || (nearby && (is_markdown(name) || (came_or_went && changed.is_dir())))
        };
        if matters {
            self.reader.suspect(Some(&path));
        }
        matters
    }

    fn place(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.reader.folder.clone() } else { self.reader.folder.join(path) }
    }

    fn unwatch(&mut self, unwanted: impl Fn(&str) -> bool) {
        for path in self.watching.extract_if(.., |path| unwanted(path)).collect::<Vec<_>>() {
            let place = self.place(&path);
            // The system has already dropped the watch of a folder that went.
            let _ = self.system.as_mut().map(|system| system.unwatch(&place));
        }
    }

    /// Watches what the last read found. Gives whether a watch began, and whether all are in place.
    fn watch(&mut self) -> (bool, bool) {
        let wanted = |path: &&String| !WHOLE_TREE || path.is_empty() || self.reader.links.contains(*path);
        let wanted: BTreeSet<String> = self.reader.watched.iter().filter(wanted).cloned().collect();
        self.unwatch(|path| !wanted.contains(path));
        let mode = if WHOLE_TREE { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let before = self.watching.len();
        for path in &wanted - &self.watching {
            let place = self.place(&path);
            if self.system.as_mut().is_some_and(|system| system.watch(&place, mode).is_ok()) {
                self.watching.insert(path);
            }
        }
        (self.watching.len() > before, !wanted.is_empty() && self.watching.len() == wanted.len())
    }
}

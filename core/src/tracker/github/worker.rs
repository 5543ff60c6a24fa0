//! The thread behind a feed's GitHub side. It does what the poller says, and posts the outcome.

use std::{collections::BTreeSet, sync::Arc, thread, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{
    Link, fresh::Fresh, number, poller::Poller, reader::Want, setback::Setback, source::GitHub,
    threads::Threads,
};
use crate::{
    Context, Result,
    env::Harvests,
    model::{Map, Source, Tracker},
    store::CachedRead,
    tracker::{
        Attention, Binding, Failure, FailureKind, LedgerEntry, NextRead, Poke, Refusal, Repository,
        board::{Board, Shelf},
    },
};

/// The repository that the folder's cached maps came from.
const CACHED_FROM: &str = "github_cached_from";
/// A map that comes on screen is read again if it is older than this.
const RECENT: SignedDuration = SignedDuration::from_secs(10);

pub enum Message {
    Attend(Attention),
    Poke(Poke),
    /// From [`Fresh::read`].
    ReadAside {
        began: Timestamp,
        outcome: Result<Arc<Map>, Setback>,
    },
    Comments(Source),
    Choose(Repository),
    Confirm(String),
}

/// The worker stops when this drops.
pub struct Handle {
    messages: Sender<Message>,
    fresh: Arc<Mutex<Fresh>>,
}

impl Handle {
    pub fn start(board: Arc<Board>, harvests: &Harvests, link: Link) -> Self {
        let (messages, inbox) = crossbeam_channel::unbounded();
        let glance = link.glance;
        let github = GitHub::new(&board.folder, &board.store, harvests, link);
        let fresh = Arc::new(Mutex::new(Fresh { github: github.clone(), limited: None }));
        let (posting, shared) = (board.clone(), fresh.clone());
        let thread = thread::Builder::new().name("github".into());
        let started = thread.spawn(move || Worker::new(posting, github, shared).run(&inbox, glance));
        if let Err(error) = started.context(|| "Could not start reading GitHub") {
            let failure = Failure::unreadable(Tracker::GitHub, error);
            board.post(Tracker::GitHub, |snapshot| snapshot.fail(Tracker::GitHub, [failure]));
        }
        Self { messages, fresh }
    }

    pub fn tell(&self, message: Message) {
        // The worker outlives every sender, unless it could not start, which it has reported.
        let _ = self.messages.send(message);
    }

    pub fn fresh(&self, number: u64, limit: Duration) -> Result<Arc<Map>> {
        let fresh = self.fresh.lock().clone();
        fresh.read(number, limit, self.messages.clone())
    }
}

struct Worker {
    board: Arc<Board>,
    github: GitHub,
    fresh: Arc<Mutex<Fresh>>,
    shelf: Shelf,
    poller: Poller,
    attention: Attention,
    /// The remotes have been looked at since the last reason to think that they changed.
    binding_is_current: bool,
    failures: Vec<Failure>,
    listed_at: Option<Timestamp>,
    /// The person pressed Retry on a map that is gone. If it is not back, it leaves the list.
    letting_go: bool,
    threads: Threads,
}

impl Worker {
    fn new(board: Arc<Board>, github: GitHub, fresh: Arc<Mutex<Fresh>>) -> Self {
        Self {
            shelf: Shelf::load(&board, Tracker::GitHub),
            board,
            github,
            fresh,
            poller: Poller::default(),
            attention: Attention::default(),
            binding_is_current: false,
            failures: vec![],
            listed_at: None,
            letting_go: false,
            threads: Threads::default(),
        }
    }

    fn run(mut self, messages: &Receiver<Message>, glance: Duration) {
        loop {
            self.post(vec![]);
            let now = self.now();
            let until_due = match self.poller.next(&self.attention) {
                NextRead::Now => Duration::ZERO,
                NextRead::At { time, .. } => time.duration_since(now).try_into().unwrap_or_default(),
                NextRead::Never | NextRead::WhenPoked => Duration::MAX,
            };
            let comments = self.comments_due();
            let wait = if comments.is_some() { Duration::ZERO } else { until_due.min(glance) };
            match (messages.recv_timeout(wait), comments) {
                (Ok(message), _) => self.handle(message),
                (Err(RecvTimeoutError::Disconnected), _) => return,
                // Round again before reading, to take in what was said while the environment was harvested.
                _ if until_due.is_zero() && !self.binding_is_current => self.bind(),
                _ if until_due.is_zero() => self.poll(),
                (_, Some(source)) => self.read_comments(&source),
                (_, None) => {}
            }
        }
    }

    fn now(&mut self) -> Timestamp {
        let now = self.github.now();
        self.poller.tick(now);
        now
    }

    fn handle(&mut self, message: Message) {
        let now = self.now();
        match message {
            Message::Attend(attention) => {
                let moved = attention.on_screen != self.attention.on_screen;
                self.attention = attention;
                if moved {
                    self.came_on_screen(now);
                }
            }
            Message::Poke(poke) => {
                self.poller.poke(poke, now);
                self.binding_is_current = false;
                if poke == Poke::Refresh {
                    self.github.forget_token();
                    self.threads.doubt_all();
                    self.letting_go = self.is_something_gone();
                }
            }
            Message::ReadAside { began, outcome: Ok(map) } => self.take_in(&map, began, now),
            Message::ReadAside { outcome: Err(setback), .. } => self.heed(&setback, now),
            Message::Comments(source) => self.threads.show(source),
            Message::Choose(repository) => self.answered(self.github.choose(&repository)),
            Message::Confirm(host) => self.answered(self.github.confirm(host)),
        }
    }

    fn came_on_screen(&mut self, now: Timestamp) {
        let shown = self.attention.on_screen.as_ref().and_then(|id| self.shelf.get(id));
        if shown.is_some_and(|read| read.map.is_none()) {
            // There is nothing to show meanwhile, so this does not wait for a poll.
            if !self.binding_is_current {
                self.bind();
            }
            if !self.poller.is_limited(now) {
                self.read(false);
            }
        } else if shown.is_some_and(|read| now.duration_since(read.read_at) > RECENT)
            || self.is_something_gone()
        {
            self.poller.poke(Poke::Session, now);
        }
    }

    fn is_something_gone(&self) -> bool {
        self.failures.iter().any(|failure| failure.kind == FailureKind::MapGone)
    }

    fn answered(&mut self, saved: Result<()>) {
        match saved {
            Ok(()) => (self.poller, self.binding_is_current) = (Poller::default(), false),
            Err(error) => self.failures = vec![Failure::unreadable(Tracker::GitHub, error)],
        }
    }

    fn bind(&mut self) {
        self.binding_is_current = true;
        if !self.board.folder.is_dir() {
            return;
        }
        let (store, folder) = (&self.board.store, Some(self.board.folder.as_path()));
        let cached_from: Option<Repository> = store.setting(folder, CACHED_FROM).ok().flatten();
        let binding = self.github.bind();
        let same =
            binding.repository().zip(cached_from.as_ref()).is_some_and(|(bound, cached)| bound.is(cached));
        // Trouble with git, or a question to answer, does not show that the maps are another repository's.
        let undecided = match binding {
            Binding::Refused(refusal) => {
                refusal.needs_an_answer() || matches!(refusal, Refusal::GitFailed(_))
            }
            _ => false,
        };
        if !same && !undecided {
            self.shelf.reads.clear();
            self.shelf.save(&self.board);
            (self.listed_at, self.failures) = (None, vec![]);
            if let Some(Err(error)) =
                binding.repository().map(|bound| store.set_setting(folder, CACHED_FROM, bound))
            {
                tracing::warn!(%error, "the cache will not be used");
            }
        }
    }

    fn poll(&mut self) {
        let now = self.now();
        if self.github.binding.repository().is_none() || !self.board.folder.is_dir() {
            self.failures.clear();
            self.binding_is_current = false;
            return self.poller.finished(None, now);
        }
        if self.poller.doubts_budget(now) {
            self.github.look_at_budget();
            self.poller.note_budget(self.github.budget(), now);
            if self.poller.is_in_reserve(now) {
                return;
            }
        }
        let may_be_gone = std::mem::take(&mut self.letting_go);
        self.read(may_be_gone);
    }

    fn read(&mut self, may_be_gone: bool) {
        let wanted = self.attention.on_screen.iter().chain(&self.attention.live);
        let known: BTreeSet<_> =
            wanted.filter(|id| self.shelf.get(id).is_some()).filter_map(number).collect();
        let want = Want { watched: known.into_iter().collect(), catch_up: true, may_be_gone };
        self.board.post(Tracker::GitHub, |snapshot| snapshot.next_read = NextRead::Now);
        let outcome = self.github.read(&want);
        let now = self.now();
        self.poller.note_budget(self.github.budget(), now);
        let mut reading = match outcome {
            Ok(reading) => reading,
            Err(setback) => {
                self.poller.finished(Some(&setback), now);
                self.failures = vec![setback.failure];
                return;
            }
        };
        self.failures = std::mem::take(&mut reading.failures);
        // One map's trouble must not stop the others from being watched.
        let others_go_on = want.watched.iter().any(|number| !reading.damaged.contains(number));
        let setback = self.failures.first().filter(|_| !others_go_on).cloned().map(Setback::from);
        self.poller.finished(setback.as_ref(), now);
        self.listed_at = Some(now);
        self.shelve(reading.into_reads(now, &self.shelf.reads), now);
        self.threads.retry_failed();
    }

    /// Shows a map that was read aside, unless a poll has brought it since.
    fn take_in(&mut self, map: &Arc<Map>, began: Timestamp, now: Timestamp) {
        if !self.failures.is_empty() {
            // GitHub answers again, so there is no need to sit out a back-off.
            self.poller.poke(Poke::Focus, now);
        }
        let mut reads = self.shelf.reads.clone();
        let is_older = |read: &&mut CachedRead| {
            read.summary.id == map.id
                && read.read_at <= began
                // The folder may have been bound to another repository meanwhile.
                && read.map.as_ref().is_none_or(|known| known.source == map.source)
        };
        if let Some(read) = reads.iter_mut().find(is_older) {
            *read = CachedRead::of(map.clone(), now);
            self.shelve(reads, now);
        }
    }

    fn shelve(&mut self, reads: Vec<CachedRead>, now: Timestamp) {
        let entries = self.shelf.replace(reads, now);
        self.post(entries);
        self.shelf.save(&self.board);
    }

    /// A rate limit that any request meets holds for polls too.
    fn heed(&mut self, setback: &Setback, now: Timestamp) {
        if setback.failure.kind == FailureKind::RateLimited && !self.poller.is_limited(now) {
            self.poller.finished(Some(setback), now);
            self.failures = vec![setback.failure.clone()];
        }
    }

    fn changed_at(&self, source: &Source) -> Option<Timestamp> {
        let mut maps = self.shelf.reads.iter().filter_map(|read| read.map.as_ref());
        maps.find_map(|map| match map.ticket_at(source) {
            Some(ticket) => ticket.updated,
            None => map.updated.filter(|_| map.source == *source),
        })
    }

    fn comments_due(&self) -> Option<Source> {
        let due = self.threads.due(|source| self.changed_at(source));
        due.filter(|_| self.github.binding != Binding::Pending).cloned()
    }

    fn read_comments(&mut self, source: &Source) {
        let now = self.now();
        let outcome = match (source, self.failures.first()) {
            (_, Some(failure)) if self.poller.is_limited(now) => Err(failure.clone().into()),
            (Source::Issue { repository, number, .. }, _) => self.github.comments(repository, *number),
            (Source::File(_), _) => Ok(vec![]),
        };
        self.poller.note_budget(self.github.budget(), now);
        if let Err(setback) = &outcome {
            self.heed(setback, now);
        }
        self.threads.take_in(outcome.map_err(|setback| setback.failure), self.changed_at(source));
    }

    fn post(&self, entries: Vec<LedgerEntry>) {
        let limited = self.poller.limited_until().zip(self.failures.first().cloned());
        *self.fresh.lock() = Fresh { github: self.github.clone(), limited };
        let shown = self.attention.on_screen.as_ref().and_then(|id| self.shelf.get(id));
        let (read_at, from_cache) = match (shown, self.listed_at) {
            (Some(read), _) => (Some(read.read_at), self.shelf.is_from_cache(&read.summary.id)),
            (None, Some(listed_at)) => (Some(listed_at), false),
            (None, None) => {
                (self.shelf.reads.iter().map(|read| read.read_at).max(), !self.shelf.reads.is_empty())
            }
        };
        self.board.post(Tracker::GitHub, |snapshot| {
            snapshot.show(Tracker::GitHub, &self.shelf.reads);
            snapshot.record(entries);
            snapshot.fail(Tracker::GitHub, self.failures.iter().cloned());
            snapshot.comments = self.threads.all();
            snapshot.binding.clone_from(&self.github.binding);
            (snapshot.read_at, snapshot.from_cache) = (read_at, from_cache);
            (snapshot.budget, snapshot.login) = (self.github.budget(), self.github.login());
            snapshot.next_read = match self.github.binding {
                Binding::Refused(_) => NextRead::Never,
                Binding::Pending if self.shelf.reads.is_empty() => NextRead::Never,
                _ => self.poller.next(&self.attention),
            };
        });
    }
}

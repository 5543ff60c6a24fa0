//! The thread behind a feed's GitHub side. It does what the poller says, and posts the outcome.

use std::{collections::BTreeSet, sync::Arc, thread, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use jiff::{SignedDuration, Timestamp};

use super::{Link, number, poller::Poller, reader::Want, setback::Setback, source::GitHub, threads::Threads};
use crate::{
    Context, Error, Result,
    env::Harvests,
    model::{Map, MapId, Source, Tracker},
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
    Fresh(u64, Sender<Result<Arc<Map>>>),
    Comments(Source),
    Choose(Repository),
    Confirm(String),
}

pub fn start(board: Arc<Board>, harvests: Harvests, link: Link) -> Sender<Message> {
    let (sender, messages) = crossbeam_channel::unbounded();
    let theirs = board.clone();
    let thread = thread::Builder::new().name("github".into());
    let started = thread.spawn(move || Worker::new(theirs, &harvests, link).run(&messages));
    if let Err(error) = started.context(|| "Could not start reading GitHub") {
        let failure = Failure::unreadable(Tracker::GitHub, error);
        board.post(Tracker::GitHub, |snapshot| snapshot.fail(Tracker::GitHub, [failure]));
    }
    sender
}

struct Worker {
    board: Arc<Board>,
    link: Link,
    github: GitHub,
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
    fn new(board: Arc<Board>, harvests: &Harvests, link: Link) -> Self {
        Self {
            github: GitHub::new(&board.folder, &board.store, harvests, link.clone()),
            shelf: Shelf::load(&board, Tracker::GitHub),
            board,
            link,
            poller: Poller::default(),
            attention: Attention::default(),
            binding_is_current: false,
            failures: vec![],
            listed_at: None,
            letting_go: false,
            threads: Threads::default(),
        }
    }

    fn run(mut self, messages: &Receiver<Message>) {
        loop {
            self.post(vec![]);
            let now = self.now();
            let until_due = match self.poller.next(&self.attention) {
                NextRead::Now => Duration::ZERO,
                NextRead::At { time, .. } => time.duration_since(now).try_into().unwrap_or_default(),
                NextRead::Never | NextRead::WhenPoked => Duration::MAX,
            };
            let comments = self.comments_due();
            let wait = if comments.is_some() { Duration::ZERO } else { until_due.min(self.link.glance) };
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
        let now = (self.link.clock)();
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
            Message::Fresh(number, reply) => drop(reply.send(self.fresh(number))),
            Message::Comments(source) => self.threads.show(source),
            Message::Choose(repository) => self.answered(self.github.choose(&repository)),
            Message::Confirm(host) => self.answered(self.github.confirm(host)),
        }
    }

    fn came_on_screen(&mut self, now: Timestamp) {
        let shown = self.attention.on_screen.as_ref().and_then(|id| self.shelf.get(id));
        if let Some(unread) =
            shown.filter(|read| read.map.is_none()).and_then(|read| number(&read.summary.id))
        {
            // There is nothing to show meanwhile, so this does not wait for a poll. A failure is posted.
            let _ = self.fresh(unread);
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
        self.read(&Want { watched: self.watched(None), catch_up: true, may_be_gone });
    }

    fn watched(&self, also: Option<u64>) -> Vec<u64> {
        let wanted = self.attention.on_screen.iter().chain(&self.attention.live);
        let known = wanted.filter(|id| self.shelf.get(id).is_some()).filter_map(number);
        known.chain(also).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The maps that were read whole.
    fn read(&mut self, want: &Want) -> Vec<Arc<Map>> {
        self.board.post(Tracker::GitHub, |snapshot| snapshot.next_read = NextRead::Now);
        let outcome = self.github.read(want);
        let now = self.now();
        self.poller.note_budget(self.github.budget(), now);
        let mut reading = match outcome {
            Ok(reading) => reading,
            Err(setback) => {
                self.poller.finished(Some(&setback), now);
                self.failures = vec![setback.failure];
                return vec![];
            }
        };
        let whole = reading.maps.iter().filter(|(number, _)| !reading.damaged.contains(number));
        let whole: Vec<_> = whole.map(|(_, map)| map.clone()).collect();
        self.failures = std::mem::take(&mut reading.failures);
        // One map's trouble must not stop the others from being watched.
        let others_go_on = want.watched.iter().any(|number| !reading.damaged.contains(number));
        let setback = self.failures.first().filter(|_| !others_go_on).cloned().map(Setback::from);
        self.poller.finished(setback.as_ref(), now);
        self.listed_at = Some(now);
        let entries = self.shelf.replace(reading.into_reads(now, &self.shelf.reads), now);
        self.post(entries);
        self.shelf.save(&self.board);
        self.threads.retry_failed();
        whole
    }

    /// A read that the person is waiting for. It is not a poll, so it may use the reserve.
    fn fresh(&mut self, wanted: u64) -> Result<Arc<Map>> {
        let now = self.now();
        if !self.binding_is_current {
            self.bind();
        }
        let want = Want { watched: self.watched(Some(wanted)), catch_up: true, may_be_gone: false };
        let whole = if self.poller.is_limited(now) { vec![] } else { self.read(&want) };
        let id = MapId(wanted.to_string());
        whole.into_iter().find(|map| map.id == id).ok_or_else(|| {
            self.failures
                .first()
                .cloned()
                .map_or_else(|| Error::failed("The map could not be read."), Error::from)
        })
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
        if let Err(setback) = &outcome
            && setback.failure.kind == FailureKind::RateLimited
            && !self.poller.is_limited(now)
        {
            self.poller.finished(Some(setback), now);
            self.failures = vec![setback.failure.clone()];
        }
        self.threads.take_in(outcome.map_err(|setback| setback.failure), self.changed_at(source));
    }

    fn post(&self, entries: Vec<LedgerEntry>) {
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

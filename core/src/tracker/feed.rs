//! One folder's maps, kept fresh from both trackers.

use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    Attention, Poke, Repository, Snapshot,
    board::{Board, Shelf},
    github::{
        self, Link,
        worker::{Handle, Message},
    },
    markdown::{self, Reading, Watcher},
};
use crate::{
    Error, Result, Wake,
    env::Harvests,
    model::{Map, MapId, Source, Tracker},
    store::{CachedRead, Store},
};

/// A cheap handle. Only [`Feed::fresh`] waits; the workers stop when the last clone drops.
#[derive(Clone)]
pub struct Feed(Arc<Workers>);

struct Workers {
    board: Arc<Board>,
    markdown: Watcher,
    github: Handle,
    attention: Mutex<Attention>,
    commented: Mutex<Option<Source>>,
}

impl Feed {
    pub fn open(folder: PathBuf, store: Store, harvests: Harvests, wake: Wake) -> Self {
        Self::open_with(folder, store, harvests, wake, Link::default())
    }

    pub fn open_with(folder: PathBuf, store: Store, harvests: Harvests, wake: Wake, link: Link) -> Self {
        let board = Arc::new(Board::new(folder.clone(), store, wake));
        let (posting, shelf, clock) = (board.clone(), Mutex::new(None), link.clock.clone());
        let markdown = Watcher::start(folder, move |reading| {
            post_markdown(&posting, &mut shelf.lock(), reading, clock())
        });
        let github = Handle::start(board.clone(), &harvests, link);
        Self(Arc::new(Workers {
            board,
            markdown,
            github,
            attention: Mutex::default(),
            commented: Mutex::default(),
        }))
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.0.board.snapshot()
    }

    /// May be called on every frame.
    pub fn attend(&self, attention: Attention) {
        let before = std::mem::replace(&mut *self.0.attention.lock(), attention.clone());
        if before != attention {
            let came_forward = attention.focused && !before.focused;
            self.0.github.tell(Message::Attend(attention));
            if came_forward {
                self.poke(Poke::Focus);
            }
        }
    }

    pub fn poke(&self, poke: Poke) {
        if poke != Poke::Harvest {
            self.0.markdown.refresh();
        }
        self.0.github.tell(Message::Poke(poke));
    }

    /// Reads one map now, as before a start, and waits up to `limit` for it. Never gives an older read.
    pub fn fresh(&self, id: &MapId, limit: Duration) -> Result<Arc<Map>> {
        let Some(number) = github::number(id) else {
            self.0.markdown.refresh();
            let Reading { maps, mut failures } = markdown::read(&self.0.board.folder);
            let gone = || Error::failed(format!("The map {id} is no longer there."));
            return maps
                .into_iter()
                .find(|map| map.id == *id)
                .ok_or_else(|| failures.pop().unwrap_or_else(gone));
        };
        self.0.github.fresh(number, limit)
    }

    /// Asks for an issue's comments, which then appear in [`Snapshot::comments`] and follow the
    /// issue until another is asked for. May be called on every frame, and does nothing for a file.
    pub fn want_comments(&self, source: &Source) {
        let mut last = self.0.commented.lock();
        if matches!(source, Source::Issue { .. }) && last.as_ref() != Some(source) {
            *last = Some(source.clone());
            self.0.github.tell(Message::Comments(source.clone()));
        }
    }

    /// Remembers which of the folder's remotes holds its maps.
    pub fn choose_remote(&self, repository: &Repository) {
        self.0.github.tell(Message::Choose(repository.clone()));
    }

    /// Allows the token in the environment to be sent to `host`, for every folder.
    pub fn confirm_host(&self, host: &str) {
        self.0.github.tell(Message::Confirm(host.to_owned()));
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Feed").field(&self.0.board.folder).finish()
    }
}

fn post_markdown(board: &Board, shelf: &mut Option<Shelf>, reading: Reading, now: Timestamp) {
    if !board.folder.is_dir() {
        // The cache stays: the folder may be on a disk that comes back.
        return board.post(Tracker::Markdown, |snapshot| {
            snapshot.missing = true;
            snapshot.fail(Tracker::Markdown, []);
        });
    }
    let reads: Vec<_> = reading.maps.into_iter().map(|map| CachedRead::of(map, now)).collect();
    let show = |reads: &[CachedRead], entries| {
        board.post(Tracker::Markdown, |snapshot| {
            snapshot.missing = false;
            snapshot.show_markdown(reads, reading.failures.clone());
            snapshot.record(entries);
        });
    };
    let shelf = shelf.get_or_insert_with(|| {
        // The first paint does not wait for the store.
        show(&reads, vec![]);
        Shelf::load(board, Tracker::Markdown)
    });
    let entries = shelf.replace(reads, now);
    show(&shelf.reads, entries);
    shelf.save(board);
}

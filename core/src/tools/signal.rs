//! Waking other processes when the store changes: a file that is written, and watched.

use std::{fs, time::Duration};

use notify::{Config, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Context, Home, Result, Wake};

/// Says only "look again". The truth is in the store.
#[derive(Clone, Copy, Debug)]
pub enum Signal {
    Control,
    Evidence,
}

/// Listens until it is dropped.
pub struct Listener {
    _watcher: Box<dyn Watcher + Send + Sync>,
}

impl Signal {
    fn folder(self) -> &'static str {
        match self {
            Self::Control => "signals/control",
            Self::Evidence => "signals/evidence",
        }
    }

    /// A signal that is lost only delays: every use of a tool reads the store afresh.
    pub(crate) fn raise(self, home: &Home) {
        if let Ok(folder) = home.folder(self.folder()) {
            let file =
                fs::File::options().create(true).write(true).truncate(false).open(folder.join("raised"));
            let _ = file
                .and_then(|mut file| std::io::Write::write_all(&mut file, uuid::Uuid::new_v4().as_bytes()));
        }
    }

    pub fn listen(self, home: &Home, wake: Wake) -> Result<Listener> {
        fn start<W: Watcher + Send + Sync + 'static>(
            folder: &std::path::Path,
            wake: Wake,
        ) -> notify::Result<Listener> {
            let config = Config::default()
                .with_event_kinds(EventKindMask::CORE)
                .with_poll_interval(Duration::from_millis(200))
                .with_compare_contents(true);
            let mut watcher = W::new(move |_| wake.wake(), config)?;
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
            Ok(Listener { _watcher: Box::new(watcher) })
        }
        let folder = home.folder(self.folder())?;
        // Linux gives an account 128 watchers, and editors use many of them.
        start::<RecommendedWatcher>(&folder, wake.clone())
            .or_else(|_| start::<PollWatcher>(&folder, wake))
            .context(|| format!("Could not watch {}", folder.display()))
    }
}

use std::{
    collections::HashMap,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;

use super::{Environment, Harvest, Outcome};
use crate::Wake;

type Slot = Arc<OnceLock<Arc<Harvest>>>;

/// One harvest for each folder, and one for no folder, kept in memory until [`Self::ask_again`].
#[derive(Clone)]
pub struct Harvests(Source);

#[derive(Clone)]
enum Source {
    Fixed(Arc<Harvest>),
    Shell(Arc<Shell>),
}

struct Shell {
    inherited: Environment,
    limit: Option<Duration>,
    slots: Mutex<HashMap<Option<PathBuf>, Slot>>,
    wake: Wake,
}

impl Harvests {
    /// `wake` fires when a harvest is ready, and on [`Self::ask_again`].
    pub fn new(wake: Wake) -> Self {
        Self::starting_from(Environment::inherited(), None, wake)
    }

    /// As if this process had inherited `inherited`; `limit` replaces the shell's usual deadline.
    pub fn starting_from(inherited: Environment, limit: Option<Duration>, wake: Wake) -> Self {
        Self(Source::Shell(Arc::new(Shell { inherited, limit, slots: Mutex::default(), wake })))
    }

    /// The same environment for every folder, with no shell asked.
    pub fn fixed(environment: Environment) -> Self {
        Self(Source::Fixed(Arc::new(Harvest::given(environment))))
    }

    /// Waits for the shell, up to its deadline. Callers at the same time share one shell.
    pub fn get(&self, folder: Option<&Path>) -> Arc<Harvest> {
        match &self.0 {
            Source::Fixed(harvest) => harvest.clone(),
            Source::Shell(shell) => shell.get(folder),
        }
    }

    /// The harvest if it is ready. Otherwise it is started, and this returns at once.
    pub fn peek(&self, folder: Option<&Path>) -> Option<Arc<Harvest>> {
        let Source::Shell(shell) = &self.0 else { return Some(self.get(folder)) };
        let (slot, new) = shell.slot(folder);
        let ready = slot.get().cloned();
        if new {
            let (shell, folder) = (shell.clone(), folder.map(Path::to_owned));
            std::thread::spawn(move || shell.fill(&slot, folder.as_deref()));
        }
        ready
    }

    pub fn ask_again(&self) {
        if let Source::Shell(shell) = &self.0 {
            shell.slots.lock().clear();
            shell.wake.wake();
        }
    }
}

impl Shell {
    fn get(&self, folder: Option<&Path>) -> Arc<Harvest> {
        self.fill(&self.slot(folder).0, folder)
    }

    /// The folder's slot, and whether this call made it.
    fn slot(&self, folder: Option<&Path>) -> (Slot, bool) {
        let mut slots = self.slots.lock();
        let before = slots.len();
        let slot = slots.entry(folder.map(Path::to_owned)).or_default().clone();
        (slot, slots.len() > before)
    }

    fn fill(&self, slot: &Slot, folder: Option<&Path>) -> Arc<Harvest> {
        let mut filled = false;
        let harvest = slot.get_or_init(|| {
            filled = true;
            let canonical = folder.and_then(|folder| dunce::canonicalize(folder).ok());
            if canonical.as_deref() == folder {
                Arc::new(self.take(folder))
            } else {
                self.get(canonical.as_deref())
            }
        });
        if filled {
            self.wake.wake();
        }
        harvest.clone()
    }

    fn take(&self, folder: Option<&Path>) -> Harvest {
        let home = self.inherited.home().filter(|home| home.is_dir());
        let limit = self.limit.unwrap_or_else(|| Harvest::usual_limit(&self.inherited));
        let harvest = Harvest::take(&self.inherited, folder.or(home).unwrap_or(Path::new("/")), limit);
        match &harvest.outcome {
            Outcome::Failed(error) => tracing::warn!("Using the inherited environment. {}", error.message),
            _ => tracing::info!("{} answered in {:.0?}", harvest.shell.display(), harvest.took),
        }
        harvest
    }
}

impl fmt::Debug for Harvests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Harvests")
    }
}

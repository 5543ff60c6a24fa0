//! Whatever may wait is done off the UI thread, and comes back as [`News`].

use std::{path::PathBuf, thread, time::Duration};

use crossbeam_channel::{Receiver, Sender};
use perseverance_core::{
    Error, Result, Wake,
    agent::Agent,
    diagnostics::Report,
    session::worktree::{Risk, Worktree},
    settings::FolderSettings,
    store::Store,
};

use crate::window::commands::Command;

pub enum News {
    Nothing,
    Do(Command),
    Trouble(Error),
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    Missing(Vec<PathBuf>),
    Settings(PathBuf, FolderSettings),
    /// The agents found in a folder, and the person's names there.
    Agents(PathBuf, Vec<Agent>, Vec<String>),
    Worktrees(PathBuf, Vec<(Worktree, Vec<Risk>)>),
    ReplacedPrompts(Vec<String>),
    /// With the number of the request that it answers.
    Report(u64, Report),
}

type StoreJob = Box<dyn FnOnce(&Store) -> Result<News> + Send>;

#[derive(Clone)]
pub struct Reporter(Sender<News>, Wake);

impl Reporter {
    pub fn report(&self, news: Result<News>) {
        let news = news.unwrap_or_else(News::Trouble);
        if !matches!(news, News::Nothing) && self.0.send(news).is_ok() {
            self.1.wake();
        }
    }
}

pub struct Jobs {
    to_store: Sender<StoreJob>,
    reporter: Reporter,
    news: Receiver<News>,
}

impl Jobs {
    pub fn start(store: Store, wake: Wake) -> Self {
        let (to_store, queue) = crossbeam_channel::unbounded::<StoreJob>();
        let (sender, news) = crossbeam_channel::unbounded();
        let reporter = Reporter(sender, wake);
        let reporting = reporter.clone();
        thread::spawn(move || {
            for job in queue {
                // A store that is failing says so itself, once, for as long as it lasts.
                let outcome = job(&store)
                    .or_else(|error| store.trouble().map(|_| News::Do(Command::Redraw)).ok_or(error));
                reporting.report(outcome);
            }
        });
        Self { to_store, reporter, news }
    }

    /// Store jobs run one after another, in the order asked.
    pub fn ask_store(&self, job: impl FnOnce(&Store) -> Result<News> + Send + 'static) {
        let _ = self.to_store.send(Box::new(job));
    }

    pub fn save(&self, job: impl FnOnce(&Store) -> Result<()> + Send + 'static) {
        self.ask_store(|store| job(store).map(|()| News::Nothing));
    }

    pub fn spawn(&self, job: impl FnOnce() -> Result<News> + Send + 'static) {
        let reporter = self.reporter();
        thread::spawn(move || reporter.report(job()));
    }

    pub fn reporter(&self) -> Reporter {
        self.reporter.clone()
    }

    pub fn news(&self) -> Vec<News> {
        self.news.try_iter().collect()
    }

    /// Waits for what has been asked of the store.
    pub fn finish(&self) {
        let (done, waiting) = crossbeam_channel::bounded::<()>(0);
        self.save(move |_| {
            drop(done);
            Ok(())
        });
        let _ = waiting.recv_timeout(Duration::from_secs(10));
    }
}

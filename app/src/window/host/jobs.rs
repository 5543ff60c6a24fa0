//! Whatever may wait is done off the UI thread, and comes back as [`News`].

use std::{path::PathBuf, thread, time::Duration};

use crossbeam_channel::{Receiver, Sender};
use perseverance_core::{
    Error, Result, Wake,
    agent::{Agent, AgentSetup},
    diagnostics::Report,
    session::worktree::{Risk, Worktree},
    settings::FolderSettings,
    store::{Store, Trouble},
};

use crate::window::{commands::Command, view::Tab};

pub enum News {
    Nothing,
    Do(Command),
    Trouble(Error),
    /// The folder picker has closed, and this follows.
    Picked(Option<Command>),
    /// The desktop notification about this tab was clicked.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Clicked(Tab),
    #[cfg(target_os = "linux")]
    SystemTheme(eframe::egui::Theme),
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    Missing(Vec<PathBuf>),
    /// It counts only if that folder is still on screen.
    About(PathBuf, Fact),
    ReplacedPrompts(Vec<String>),
    /// With the number of the request that it answers.
    Report(u64, Report),
}

pub enum Fact {
    Settings(FolderSettings),
    /// With the commands that were looked for, which may have been edited since.
    Agents(AgentSetup, Vec<Agent>),
    Names(Vec<String>),
    Worktrees(Vec<(Worktree, Vec<Risk>)>),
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
                let before = store.trouble();
                let (outcome, after) = (job(&store), store.trouble());
                // A store that is failing says so itself, once, for as long as it lasts.
                if outcome.is_ok() || !matches!(after, Some(Trouble::Failing(_))) {
                    reporting.report(outcome);
                }
                if after != before {
                    reporting.report(Ok(News::Do(Command::Redraw)));
                }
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

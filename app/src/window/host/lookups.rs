//! What the window asks of the disk, the shell and git. Each answer comes back as [`News`].

use std::path::Path;

use perseverance_core::{
    Result,
    diagnostics::{Report, Subject},
    env::Environment,
    git::Git,
    loops::unattended::Chore,
    session::{installed_agents, prompt_overrides, worktree},
};

use super::{
    Window,
    jobs::{Fact, News},
};
use crate::window::view::Page;

impl Window {
    pub(super) fn look_for_missing_folders(&self) {
        let paths: Vec<_> = self.scene.folders.iter().map(|listed| listed.path.clone()).collect();
        self.jobs.spawn(|| Ok(News::Missing(paths.into_iter().filter(|path| !path.is_dir()).collect())));
    }

    /// `job` is given the folder on screen and its environment.
    fn ask_folder(&self, job: impl FnOnce(&Path, &Environment) -> Result<Fact> + Send + 'static) {
        let Some(folder) = self.scene.folder().map(Path::to_owned) else { return };
        let harvests = self.harvests.clone();
        self.jobs.spawn(move || {
            job(&folder, &harvests.get(Some(&folder)).environment).map(|fact| News::About(folder, fact))
        });
    }

    pub(super) fn look_for_agents(&self) {
        let setup = self.scene.settings.agents.clone();
        self.ask_folder(|folder, environment| {
            let agents = installed_agents(&setup, environment, folder);
            Ok(Fact::Agents(setup, agents))
        });
    }

    /// The names by which a Markdown ticket's claim may be the person's own.
    pub(super) fn look_for_names(&self) {
        self.ask_folder(|folder, environment| {
            let account = ["USER", "USERNAME"]
                .into_iter()
                .filter_map(|name| Some(environment.get(name)?.to_str()?.to_owned()));
            let author = Git::new(environment, folder).and_then(|git| git.text(["config", "user.name"]));
            let author = author.ok().map(|name| name.trim().to_owned());
            Ok(Fact::Names(account.chain(author).collect()))
        });
    }

    /// After `change`, which may refuse.
    pub(super) fn list_worktrees(&self, change: impl FnOnce(&Git) -> Result<()> + Send + 'static) {
        let (home, reporter) = (self.store.home().clone(), self.jobs.reporter());
        self.ask_folder(move |folder, environment| {
            // A folder that is no repository has none.
            let Ok(git) = Git::new(environment, folder) else { return Ok(Fact::Worktrees(Vec::new())) };
            reporter.report(change(&git).map(|()| News::Nothing));
            let listed = worktree::list(&git, &home).unwrap_or_default().into_iter();
            let listed = listed.map(|each| worktree::at_risk(&git, &each).map(|risks| (each, risks)));
            listed.collect::<Result<_>>().map(Fact::Worktrees)
        });
    }

    /// Fetches what the page on screen shows.
    pub(super) fn refresh_page(&mut self) {
        let store = self.store.clone();
        if self.view.shows(&Page::Settings) {
            self.list_worktrees(|_| Ok(()));
            self.jobs.spawn(move || replaced_prompts(store.home()));
        } else if let Some(folder) = self.scene.folder().filter(|_| self.view.shows(&Page::Loops)) {
            self.unattended.chore(folder, Chore::Read);
        } else if self.view.shows(&Page::Diagnostics) {
            self.memory.report_asked += 1;
            let (number, harvests, agents) =
                (self.memory.report_asked, self.harvests.clone(), self.scene.settings.agents.clone());
            let open = self.scene.open.as_ref().map(|open| (open.path.clone(), open.snapshot.clone()));
            self.jobs.spawn(move || {
                let folder = open.as_ref().map(|(folder, snapshot)| (folder.as_path(), &**snapshot));
                Ok(News::Report(
                    number,
                    Report::gather(Subject { store: &store, harvests: &harvests, agents: &agents, folder }),
                ))
            });
        }
    }
}

pub(super) fn replaced_prompts(home: &perseverance_core::Home) -> Result<News> {
    Ok(News::ReplacedPrompts(prompt_overrides(home)?.into_keys().collect()))
}

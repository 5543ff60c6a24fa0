//! A folder's way to GitHub: its binding, and a reader for as long as that holds.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    Link,
    client::Client,
    query::Address,
    reader::{Reader, Want},
    reading::Reading,
    remote::{self, Answers},
    setback::Setback,
};
use crate::{
    Result,
    env::{Harvest, Harvests},
    model::Comment,
    store::Store,
    tracker::{Binding, Budget, Failure, FailureKind, Refusal, Repository},
};

const CHOSEN_REMOTE: &str = "github_remote";
const CONFIRMED_HOSTS: &str = "github_confirmed_hosts";

#[derive(Clone)]
pub struct GitHub {
    folder: PathBuf,
    store: Store,
    harvests: Harvests,
    link: Link,
    harvest: Option<Arc<Harvest>>,
    pub binding: Binding,
    reader: Option<Reader>,
}

impl GitHub {
    pub fn new(folder: &Path, store: &Store, harvests: &Harvests, link: Link) -> Self {
        let (folder, store, harvests) = (folder.to_owned(), store.clone(), harvests.clone());
        Self { folder, store, harvests, link, harvest: None, binding: Binding::Pending, reader: None }
    }

    /// Looks at the folder's remotes again. It waits for the environment, if the folder is a repository.
    pub fn bind(&mut self) -> &Binding {
        let harvest =
            remote::may_be_a_repository(&self.folder).then(|| self.harvests.get(Some(&self.folder)));
        let binding = harvest.as_ref().map_or(Binding::Refused(Refusal::NotARepository), |harvest| {
            // An answer that cannot be read is asked for again.
            let chosen = self.store.setting(Some(&self.folder), CHOSEN_REMOTE).ok().flatten();
            remote::bind(&harvest.environment, &self.folder, &Answers { chosen, confirmed: self.confirmed() })
        });
        let same_harvest = harvest.as_ref().map(Arc::as_ptr) == self.harvest.as_ref().map(Arc::as_ptr);
        if !same_harvest || binding.repository() != self.binding.repository() {
            self.reader = None;
        }
        (self.harvest, self.binding) = (harvest, binding);
        &self.binding
    }

    pub fn now(&self) -> Timestamp {
        (self.link.clock)()
    }

    fn confirmed(&self) -> Vec<String> {
        self.store.setting(None, CONFIRMED_HOSTS).ok().flatten().unwrap_or_default()
    }

    pub fn choose(&self, repository: &Repository) -> Result<()> {
        self.store.set_setting(Some(&self.folder), CHOSEN_REMOTE, repository)
    }

    pub fn confirm(&self, host: String) -> Result<()> {
        let mut hosts = self.confirmed();
        if !hosts.contains(&host) {
            hosts.push(host);
        }
        self.store.set_setting(None, CONFIRMED_HOSTS, &hosts)
    }

    pub fn read(&mut self, want: &Want) -> Result<Reading, Setback> {
        let reading = self.reader()?.read(want);
        if reading.as_ref().is_err_and(|setback| setback.failure.kind != FailureKind::Unreachable) {
            // The remedy may be another account.
            self.forget_token();
        }
        reading
    }

    pub fn comments(&mut self, repository: &str, number: u64) -> Result<Vec<Comment>, Setback> {
        self.reader()?.comments(Address::new(repository, number))
    }

    pub fn forget_token(&mut self) {
        self.reader.iter_mut().for_each(|reader| reader.client.forget_token());
    }

    pub fn look_at_budget(&mut self) {
        self.reader.as_mut().and_then(|reader| reader.client.look_at_budget());
    }

    pub fn budget(&self) -> Option<Budget> {
        self.reader.as_ref()?.client.budget
    }

    pub fn login(&self) -> Option<String> {
        self.reader.as_ref()?.client.login.clone()
    }

    fn reader(&mut self) -> Result<&mut Reader, Failure> {
        let reader = match (self.reader.take(), &self.binding, &self.harvest) {
            (Some(reader), ..) => reader,
            (None, Binding::Bound(bound), Some(harvest)) => {
                let client =
                    Client::new(&harvest.environment, &self.folder, &bound.repository.host, &self.link)?;
                Reader::new(client, bound.repository.clone())
            }
            (None, Binding::Refused(refusal), _) => return Err(refusal.into()),
            (None, ..) => return Err((&Refusal::NotARepository).into()),
        };
        Ok(self.reader.insert(reader))
    }
}

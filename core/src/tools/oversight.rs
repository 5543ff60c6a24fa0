//! The window's side of the tools: a worker that follows one owner's evidence and saves the person's changes.

use std::{sync::Arc, thread, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use parking_lot::Mutex;

use super::{Change, Child, Control, Operation, Outcome, Output, Signal, Work};
use crate::{Error, Result, Wake, store::Store};

/// A server that is killed raises no signal, so what is running is looked at again.
const RECHECK: Duration = Duration::from_secs(2);
/// A plan raises a signal for each child. Looking no more often than this is enough for the eye.
const REST: Duration = Duration::from_millis(30);

/// What is on screen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interest {
    pub owner: String,
    /// The handle of the operation whose evidence is unfolded.
    pub unfolded: Option<String>,
}

/// One session's or run's tools at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Oversight {
    pub owner: String,
    pub control: Control,
    /// Newest first, and at most [`Self::MOST_LISTED`].
    pub operations: Vec<Operation>,
    /// With the handle of its operation.
    pub evidence: Option<(String, Evidence)>,
    /// Why the last change was not made, or why this could not be read.
    pub failure: Option<Error>,
}

impl Oversight {
    pub const MOST_LISTED: usize = 200;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Plan(Vec<Child>),
    Command { input: String, output: Output },
}

enum Request {
    Attend(Option<Interest>),
    Change(String, Change),
    Forget(String),
    Look,
    Stop,
}

/// No call waits. It watches nothing while nothing is of interest.
pub struct Overseer {
    requests: Sender<Request>,
    interest: Mutex<Option<Interest>>,
    latest: Arc<Mutex<Arc<Oversight>>>,
}

impl Overseer {
    pub fn start(store: Store, wake: Wake) -> Self {
        let ((requests, heard), latest) = (unbounded(), Arc::<Mutex<Arc<Oversight>>>::default());
        let worker = Worker { store, wake, requests: requests.clone(), latest: latest.clone() };
        thread::spawn(move || worker.work(&heard));
        Self { requests, interest: Mutex::default(), latest }
    }

    /// Cheap enough for every frame.
    pub fn attend(&self, interest: Option<Interest>) {
        let mut current = self.interest.lock();
        if *current != interest {
            current.clone_from(&interest);
            let _ = self.requests.send(Request::Attend(interest));
        }
    }

    /// May still be of the owner that was attended to before.
    pub fn snapshot(&self) -> Arc<Oversight> {
        self.latest.lock().clone()
    }

    pub fn change(&self, owner: String, change: Change) {
        let _ = self.requests.send(Request::Change(owner, change));
    }

    pub fn forget(&self, owner: String) {
        let _ = self.requests.send(Request::Forget(owner));
    }
}

impl Drop for Overseer {
    fn drop(&mut self) {
        let _ = self.requests.send(Request::Stop);
    }
}

struct Worker {
    store: Store,
    wake: Wake,
    requests: Sender<Request>,
    latest: Arc<Mutex<Arc<Oversight>>>,
}

impl Worker {
    fn work(self, heard: &Receiver<Request>) {
        let (mut interest, mut listeners, mut refused, mut busy) =
            (None, None, None::<(String, Error)>, false);
        loop {
            let first = match busy {
                true => heard.recv_timeout(RECHECK),
                false => heard.recv().map_err(RecvTimeoutError::from),
            };
            for request in first.into_iter().chain(heard.try_iter()) {
                match request {
                    Request::Attend(now) => interest = now,
                    Request::Change(owner, change) => {
                        refused = self.store.change_control(&owner, change).err().map(|error| (owner, error));
                    }
                    Request::Forget(owner) => {
                        refused = self.store.forget_operations(&owner).err().map(|error| (owner, error))
                    }
                    Request::Look => {}
                    Request::Stop => return,
                }
            }
            let Some(Interest { owner, unfolded }) = &interest else {
                (listeners, busy) = (None, false);
                continue;
            };
            let listening = listeners.get_or_insert_with(|| {
                let requests = self.requests.clone();
                let look = Wake::new(move || drop(requests.send(Request::Look)));
                [Signal::Control, Signal::Evidence]
                    .map(|signal| signal.listen(self.store.home(), look.clone()))
            });
            let unread =
                |error| Oversight { owner: owner.clone(), failure: Some(error), ..Oversight::default() };
            let mut now = self.read(owner, unfolded.as_deref()).unwrap_or_else(unread);
            now.failure =
                refused.clone().filter(|(whose, _)| whose == owner).map(|(_, error)| error).or(now.failure);
            busy = listening.iter().any(Result::is_err)
                || now.operations.iter().any(|one| one.outcome == Outcome::Running);
            let before = self.latest.lock().clone();
            if *before != now {
                *self.latest.lock() = Arc::new(now);
                self.wake.wake();
            }
            thread::sleep(REST);
        }
    }

    fn read(&self, owner: &str, unfolded: Option<&str>) -> Result<Oversight> {
        let store = &self.store;
        let operations = store.operations(owner, Oversight::MOST_LISTED)?;
        let evidence = |Operation { handle, work, .. }: &Operation| -> Result<_> {
            let evidence = match work {
                Work::Plan(_) => Evidence::Plan(store.children(handle)?),
                Work::Command(_) => Evidence::Command {
                    input: store.command_input(handle)?,
                    output: store.command_output(handle)?,
                },
            };
            Ok((handle.clone(), evidence))
        };
        let evidence =
            operations.iter().find(|one| Some(one.handle.as_str()) == unfolded).map(evidence).transpose()?;
        Ok(Oversight {
            owner: owner.to_owned(),
            control: store.control(owner)?,
            operations,
            evidence,
            failure: None,
        })
    }
}

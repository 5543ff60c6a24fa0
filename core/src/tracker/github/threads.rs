//! Pure: the comments of the issues that were looked at lately, and when to read them again.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;

use crate::{
    model::{Comment, Source},
    tracker::{Comments, Failure},
};

const KEPT: usize = 64;

/// The issue on screen is last. It is the only one that is ever read.
#[derive(Default)]
pub struct Threads(VecDeque<Thread>);

struct Thread {
    issue: Source,
    comments: Comments,
    tried: Option<Try>,
}

struct Try {
    /// The issue's time of change then. A new comment moves it.
    changed_at: Option<Timestamp>,
    failed: bool,
}

impl Threads {
    pub fn show(&mut self, issue: Source) {
        let known = self.0.iter().position(|thread| thread.issue == issue).and_then(|at| self.0.remove(at));
        self.0.push_back(known.unwrap_or(Thread { issue, comments: Comments::Reading, tried: None }));
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    pub fn due(&self, changed_at: impl Fn(&Source) -> Option<Timestamp>) -> Option<&Source> {
        let Thread { issue, tried, .. } = self.0.back()?;
        tried.as_ref().is_none_or(|tried| tried.changed_at != changed_at(issue)).then_some(issue)
    }

    /// For the issue that was due. A failure does not take away comments that were read before.
    pub fn take_in(&mut self, outcome: Result<Vec<Comment>, Failure>, changed_at: Option<Timestamp>) {
        let Some(thread) = self.0.back_mut() else { return };
        thread.tried = Some(Try { changed_at, failed: outcome.is_err() });
        match (outcome, &thread.comments) {
            (Ok(comments), _) => thread.comments = Comments::Read(comments.into()),
            (Err(_), Comments::Read(_)) => {}
            (Err(failure), _) => thread.comments = Comments::Failed(failure),
        }
    }

    pub fn retry_failed(&mut self) {
        self.0.iter_mut().for_each(|thread| _ = thread.tried.take_if(|tried| tried.failed));
    }

    pub fn doubt_all(&mut self) {
        self.0.iter_mut().for_each(|thread| thread.tried = None);
    }

    pub fn all(&self) -> BTreeMap<Source, Comments> {
        self.0.iter().map(|thread| (thread.issue.clone(), thread.comments.clone())).collect()
    }
}

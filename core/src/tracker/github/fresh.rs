//! The read before a start. It has a thread and a copy of the reader to itself, so it waits for no poll.

use std::{sync::Arc, thread, time::Duration};

use crossbeam_channel::Sender;
use jiff::Timestamp;

use super::{reader::Want, setback::Setback, source::GitHub, worker::Message};
use crate::{
    Context, Error, Result,
    model::{Map, Tracker},
    tracker::Failure,
};

/// What the worker last knew.
#[derive(Clone)]
pub struct Fresh {
    pub github: GitHub,
    /// Until when GitHub has told us to stay away.
    pub limited: Option<(Timestamp, Failure)>,
}

impl Fresh {
    /// It is not a poll, so it may use the reserve. The worker hears the outcome too, even a late one.
    pub fn read(mut self, number: u64, limit: Duration, worker: Sender<Message>) -> Result<Arc<Map>> {
        let began = self.github.now();
        if let Some((_, failure)) = self.limited.take().filter(|(until, _)| began < *until) {
            return Err(failure.into());
        }
        let (reply, answer) = crossbeam_channel::bounded(1);
        let read = move || {
            let outcome = self.map(number);
            let _ = worker.send(Message::ReadAside { began, outcome: outcome.clone() });
            let _ = reply.send(outcome);
        };
        thread::Builder::new().name("github".into()).spawn(read).context(|| "Could not ask GitHub")?;
        let outcome = answer.recv_timeout(limit).map_err(|_| {
            Error::failed(format!("GitHub did not answer within {limit:.0?}."))
                .hint("Check the connection and try again.")
        })?;
        outcome.map_err(|setback| setback.failure.into())
    }

    fn map(&mut self, number: u64) -> Result<Arc<Map>, Setback> {
        if self.github.binding.repository().is_none() {
            self.github.bind();
        }
        let mut reading =
            self.github.read(&Want { watched: vec![number], catch_up: false, may_be_gone: false })?;
        let unread = || Failure::unreadable(Tracker::GitHub, Error::failed("The map could not be read."));
        match reading.failures.pop() {
            Some(failure) => Err(failure.into()),
            None => Ok(reading.maps.remove(&number).ok_or_else(unread)?),
        }
    }
}

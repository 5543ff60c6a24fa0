//! Unattended runs in the window: the dialog that starts one, its tab, and the Loops page.

pub mod dialog;
pub mod offers;
pub mod page;
mod parts;
pub mod run;

use std::collections::HashMap;

use perseverance_core::{
    loops::unattended::{Chore, JobId, Order, Request},
    session::Record,
};

use super::commands;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Opens the dialog for a ticket. See [`Request::errand`].
    Offer(Box<Record>),
    Start(Box<Request>),
    /// A run of the folder on screen, by its id.
    Open(String),
    Order(JobId, Order),
    /// In the folder on screen.
    Chore(Chore),
}

impl From<Command> for commands::Command {
    fn from(command: Command) -> Self {
        Self::Loops(command)
    }
}

/// What the person has chosen and typed in these panels.
#[derive(Default)]
pub struct Choices {
    pub section: page::Section,
    pub tabs: HashMap<JobId, run::Choices>,
}

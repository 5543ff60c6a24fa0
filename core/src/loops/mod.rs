//! Unattended work: an agent works, commands check, a judge grades, and a person accepts.
//! See `docs/loops.md`.

mod binding;
pub mod catalog;
pub mod definition;
mod driver;
pub mod effects;
mod engine;
mod executors;
mod journal;
mod memory;
mod policy;
#[cfg(test)]
mod policy_tests;
mod run;
mod skills;
mod state;
mod stats;
mod template;
pub mod text;
mod timeline;
mod trust;
pub mod unattended;

pub use binding::{Binding, Bindings, Headless};
pub use catalog::Pinned;
pub use driver::{Driver, Halted, Progress};
pub use engine::{Engine, Start};
pub use executors::RUN_VARIABLE;
pub use journal::{
    Answer, Attempt, Cause, Checkout, Decision, Entry, Event, Header, Reason, Settlement, Status, Subject,
    Tokens,
};
pub use memory::{Bm25, RECALLED, Recall, Rule};
pub use run::{Run, Summary};
pub use state::State;
pub use stats::{Prices, Selection, Stats, StepStats, Totals};
pub use timeline::{Mark, Moment};
pub use trust::{Listed, Standing, Trust};

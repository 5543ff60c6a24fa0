//! Pure: what a tracker read becomes a [`Map`]. No I/O, and no other module of this crate.

mod blockers;
pub mod body;
mod derive;
mod directory;
pub(crate) mod fields;
mod findings;
pub mod layout;
pub mod ledger;
mod map;
pub(crate) mod outline;
mod queries;
mod record;
pub(crate) mod reference;
pub mod route;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod vocabulary;

pub use derive::derive;
pub use findings::excerpt;
pub use map::*;
pub use record::*;
pub use reference::{Reference, Target};

//! The operator's own environment, and what programs resolve to in it.

mod capture;
mod environment;
pub(crate) mod frame;
mod harvest;
mod prepared;
mod resolve;
mod secrets;

pub use environment::Environment;
pub use harvest::{Harvest, Harvests};
pub use prepared::Prepared;

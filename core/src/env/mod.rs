//! The operator's own environment, and what programs resolve to in it.

mod capture;
mod complaints;
mod environment;
pub(crate) mod frame;
mod harvest;
mod harvests;
mod prepared;
mod question;
mod resolve;
mod secrets;
mod shim;
#[cfg(test)]
mod tests;

pub(crate) use complaints::readable;
pub use environment::Environment;
pub use harvest::{Harvest, Outcome};
pub use harvests::Harvests;
pub use prepared::Prepared;
pub(crate) use secrets::Secrets;

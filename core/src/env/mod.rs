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

pub use environment::Environment;
pub use harvest::{Harvest, Outcome};
pub use harvests::Harvests;
pub use prepared::Prepared;

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};

    let usual = Config::default();
    let rng_seed = if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(6) } else { usual.rng_seed };
    Config { rng_seed, failure_persistence: None, ..usual }
}

//! What the tests of maps share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer campaign of it.
pub fn seeded(cases: u32) -> Config {
    let asked = Config::default();
    match asked.rng_seed {
        RngSeed::Random => Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..asked },
        RngSeed::Fixed(_) => Config { failure_persistence: None, ..asked },
    }
}

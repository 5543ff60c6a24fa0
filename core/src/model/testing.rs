//! What property tests share.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer campaign of it.
pub fn seeded(cases: u32) -> Config {
    let asked = Config::default();
    match asked.rng_seed {
        RngSeed::Random => Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..asked },
        RngSeed::Fixed(_) => Config { failure_persistence: None, ..asked },
    }
}

/// One of `samples`, with a few bytes changed and a few stretches cut, copied or repeated.
pub fn damaged(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edit = (0..5_u8, any::<Index>(), any::<Index>(), 1..40_usize, any::<u8>());
    (select(samples), vec(edit, 1..8)).prop_map(|(mut bytes, edits)| {
        for (how, at, from, length, byte) in edits {
            let stretch = |start: Index, length: usize| {
                let start = start.index(bytes.len() + 1);
                start..bytes.len().min(start + length)
            };
            let (replaced, new) = match how {
                0 => (stretch(at, 1), vec![byte]),
                1 => (stretch(at, 0), vec![byte & 0x7f]),
                2 => (stretch(at, length), vec![]),
                3 => (stretch(at, 0), bytes[stretch(from, length)].to_vec()),
                _ => (stretch(at, 0), bytes[stretch(at, 1 + length % 4)].repeat(byte.into())),
            };
            bytes.splice(replaced, new);
        }
        bytes
    })
}

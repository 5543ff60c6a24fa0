//! Tests with the real agent CLIs. Each is `#[ignore]`d; `tests/real` installs the CLIs and runs them.

mod loops;
mod standin;
mod tools;

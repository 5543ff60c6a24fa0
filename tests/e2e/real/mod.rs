//! Tests with the real agent CLIs. Each is `#[ignore]`d; `tests/real` installs the CLIs and runs them.

mod loops;
mod sessions;
mod standin;
mod terminal;
mod tools;
#[cfg(target_os = "linux")]
mod tools_in_the_window;

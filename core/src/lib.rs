//! Everything that perseverance does, apart from drawing it. See `docs/architecture.md`.

pub mod agent;
pub mod diagnostics;
mod digest;
pub mod env;
mod error;
pub mod git;
mod home;
pub mod link;
pub mod loops;
pub mod model;
pub mod own;
mod platform;
pub mod session;
pub mod settings;
pub mod store;
pub mod terminal;
pub mod tools;
pub mod tracker;
mod wake;

pub use error::{Context, Error, ErrorKind, Result};
pub use home::{Home, Lock};
pub use platform::Platform;
pub use wake::Wake;

#[cfg(target_os = "linux")]
pub mod bus;
#[cfg(target_os = "linux")]
pub mod desktop;
#[cfg(unix)]
pub mod github;
#[cfg(unix)]
pub mod mcp;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
pub mod real;
#[cfg(unix)]
pub mod recorder;
mod sandbox;
#[cfg(unix)]
pub mod scripted;
pub mod stage;

pub use sandbox::{Sandbox, standin, wait_for};

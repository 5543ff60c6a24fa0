//! The window and the command line. A library, so that the tests can drive the panels.

pub mod cli;
pub mod crash;
pub mod demo;
mod logging;
pub mod window;

//! Tests of the built program and its panels, linked as one binary.
#![allow(clippy::unwrap_used)]

mod platform;
#[cfg(unix)]
mod real;
mod support;
mod terminal;

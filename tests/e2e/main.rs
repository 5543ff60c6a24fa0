//! Tests of the built program and its panels, linked as one binary.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod github;
#[cfg(unix)]
mod loops;
mod platform;
#[cfg(unix)]
mod real;
mod route;
#[cfg(unix)]
mod store;
mod support;
mod terminal;
#[cfg(unix)]
mod tools;

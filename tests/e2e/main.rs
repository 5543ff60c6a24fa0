//! Tests of the built program and its panels, linked as one binary.
#![allow(clippy::unwrap_used)]
// Much of what uses the shared helpers runs only on Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(unix)]
mod github;
#[cfg(target_os = "linux")]
mod journeys;
mod layering;
#[cfg(unix)]
mod loops;
mod panels;
mod platform;
#[cfg(target_os = "linux")]
mod real;
mod route;
#[cfg(unix)]
mod sessions;
#[cfg(unix)]
mod store;
mod support;
mod terminal;
#[cfg(unix)]
mod tools;

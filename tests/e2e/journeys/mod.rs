//! The real binary in its real window, by keyboard alone.

mod desktop;
mod faults;
mod keys;
mod markdown;
mod quitting;
mod waiting;

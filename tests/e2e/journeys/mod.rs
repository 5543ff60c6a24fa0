//! The real binary in its real window, by keyboard alone.

mod keys;
mod markdown;
mod quitting;

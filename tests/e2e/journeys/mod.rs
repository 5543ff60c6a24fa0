//! The real binary in its real window, by keyboard alone.

mod markdown;
mod quitting;

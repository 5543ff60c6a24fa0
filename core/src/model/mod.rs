//! Pure: what a tracker read becomes a [`Map`]. No I/O, and no other module of this crate.

mod map;

pub use map::*;

//! The panels, drawn from scenes made by hand.

mod behaviour;
mod graph;
mod pictures;

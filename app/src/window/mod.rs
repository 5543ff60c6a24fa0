//! The window.

pub mod terminal;
pub mod theme;
pub mod widgets;

//! The window. `host` runs it and owns all its I/O; `panels` draw a `scene` and send `commands`.

pub mod commands;
pub mod graph;
mod host;
pub mod loops;
pub mod menus;
pub mod panels;
pub mod scene;
pub mod software;
pub mod standing;
pub mod terminal;
pub mod theme;
pub mod tools;
pub mod view;
pub mod widgets;

pub use host::{Opening, run};

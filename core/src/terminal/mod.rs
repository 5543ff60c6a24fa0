//! Programs in a terminal, with no window: the PTY, the process tree, the grid and the keys.

pub mod tree;

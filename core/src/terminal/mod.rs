//! Programs in a terminal, with no window: the PTY, the process tree, the grid and the keys.

mod emoji;
mod emulator;
mod handle;
mod keys;
mod mouse;
mod palette;
mod paste;
mod precedence;
mod print;
mod process;
mod pty;
mod recording;
mod scrollback;
mod size;
mod status;
mod tap;
#[cfg(test)]
mod tests;
pub mod tree;

pub use emoji::spelling;
pub use emulator::{Cursor, Emulator, Found, Frame, Link, Row, Span, Step, Unit};
pub use handle::{Awaited, Terminal};
pub use keys::{Key, KeyEvent, KeyMode, Modifiers, Stroke, encode as encode_key};
pub use mouse::{Button, Place, Pointer};
pub use palette::Palette;
pub use paste::quoted_path;
pub use precedence::set_attended;
pub use scrollback::SCROLLBACK_LINES;
pub use size::Size;
pub use status::{Activity, Status};

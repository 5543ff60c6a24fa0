//! A pseudo-terminal with a program on it. Each system's half has the same few names.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{Read, Write};

#[cfg(unix)]
pub(super) use self::unix::{Child, Control, open};
#[cfg(windows)]
pub(super) use self::windows::{Child, Control, open};

pub(super) struct Pty {
    /// It leads a session of its own.
    pub(super) child: Child,
    pub(super) output: Box<dyn Read + Send>,
    pub(super) input: Box<dyn Write + Send>,
    /// On Windows the output has no end until this is dropped.
    pub(super) control: Control,
}

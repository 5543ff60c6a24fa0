//! ConPTY. It starts nothing until its question about the cursor is answered, which the emulator
//! does like any other. By then the program is in its job object.

use std::io;

use portable_pty::{CommandBuilder, MasterPty, PtySize, native_pty_system};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

use super::Pty;
use crate::{env::Prepared, terminal::Size};

pub(in crate::terminal) struct Child(Box<dyn portable_pty::Child + Send + Sync>);

pub(in crate::terminal) struct Control(Box<dyn MasterPty + Send>);

pub(in crate::terminal) fn open(
    program: &Prepared,
    mark: (&str, &str),
    size: Size,
    _cell: [u16; 2],
) -> io::Result<Pty> {
    // The library would start the program in the home folder instead.
    std::fs::read_dir(program.cwd())?;
    // What started us may have had us ignore Ctrl+C, and the program would inherit that.
    #[allow(unsafe_code)]
    // SAFETY: with no handler, the call only clears a flag of this process.
    unsafe {
        SetConsoleCtrlHandler(None, 0);
    }
    let mut command = CommandBuilder::new(program.program());
    command.args(program.args());
    command.cwd(program.cwd());
    command.env_clear();
    for (name, value) in program.variables() {
        command.env(name, value);
    }
    command.env(mark.0, mark.1);
    let pair = native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
    let output = pair.master.try_clone_reader().map_err(io::Error::other)?;
    let input = pair.master.take_writer().map_err(io::Error::other)?;
    let child = pair.slave.spawn_command(command).map_err(io::Error::other)?;
    Ok(Pty { child: Child(child), output, input, control: Control(pair.master) })
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows, cols: size.columns, ..PtySize::default() }
}

impl Child {
    pub(in crate::terminal) fn id(&self) -> u32 {
        self.0.process_id().unwrap_or_default()
    }

    pub(in crate::terminal) fn kill(&mut self) -> io::Result<()> {
        self.0.kill()
    }

    pub(in crate::terminal) fn wait(&mut self) -> Option<i32> {
        self.0.wait().ok().map(|status| status.exit_code().cast_signed())
    }
}

impl Control {
    pub(in crate::terminal) fn resize(&self, size: Size, _cell: [u16; 2]) -> io::Result<()> {
        self.0.resize(pty_size(size)).map_err(io::Error::other)
    }
}

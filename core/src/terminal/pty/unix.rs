use std::{
    fs::File,
    io,
    os::{fd::OwnedFd, unix::process::CommandExt},
};

use rustix::{
    fs::{Mode, OFlags},
    pty,
    termios::{self, InputModes, OptionalActions, Winsize},
};

use super::Pty;
use crate::{env::Prepared, terminal::Size};

pub(in crate::terminal) struct Child(std::process::Child);

pub(in crate::terminal) struct Control(OwnedFd);

pub(in crate::terminal) fn open(
    program: &Prepared,
    mark: (&str, &str),
    size: Size,
    cell: [u16; 2],
) -> io::Result<Pty> {
    // Closed on exec from the start: another thread may be starting a program at this moment.
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let ours = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;

    // So that Backspace takes back a whole character in a program that reads by the line.
    let mut settings = termios::tcgetattr(&theirs)?;
    settings.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&theirs, OptionalActions::Now, &settings)?;

    let (output, input) = (File::from(ours.try_clone()?), File::from(ours.try_clone()?));
    let control = Control(ours);
    control.resize(size, cell)?;

    let mut command = program.command();
    command.envs([mark]).stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
    #[allow(unsafe_code)]
    // SAFETY: between fork and exec this makes system calls only, and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            // What our own launcher ignores, as `nohup` and `&` do, would be ignored there too.
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGTSTP] {
                libc::signal(signal, libc::SIG_DFL);
            }
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        });
    }
    Ok(Pty { child: Child(command.spawn()?), output: Box::new(output), input: Box::new(input), control })
}

impl Child {
    pub(in crate::terminal) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(in crate::terminal) fn kill(&mut self) -> io::Result<()> {
        self.0.kill()
    }

    pub(in crate::terminal) fn wait(&mut self) -> Option<i32> {
        self.0.wait().ok()?.code()
    }
}

impl Control {
    pub(in crate::terminal) fn resize(&self, size: Size, cell: [u16; 2]) -> io::Result<()> {
        let size = Winsize {
            ws_col: size.columns,
            ws_row: size.rows,
            ws_xpixel: size.columns.saturating_mul(cell[0]),
            ws_ypixel: size.rows.saturating_mul(cell[1]),
        };
        Ok(termios::tcsetwinsize(&self.0, size)?)
    }
}

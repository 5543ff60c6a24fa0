//! Reading both of a child's pipes on one thread, without waiting for an end of file: a daemon that
//! the child left behind may hold them for days.

use std::{
    io::{self, Read},
    process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

/// How soon an exit is noticed while something else holds the pipes.
const PATIENCE: Duration = Duration::from_millis(25);

pub(super) struct Capture {
    pub child: Child,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub(super) enum Stop {
    /// The child has exited, and all that it wrote has been read.
    Exited(ExitStatus),
    /// The caller has seen enough.
    Enough,
    OutOfTime,
}

impl Capture {
    pub fn spawn(
        command: &mut Command,
        spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    ) -> io::Result<Self> {
        let child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        Ok(Self { child, stdout: Vec::new(), stderr: Vec::new() })
    }

    /// Reads until one of the three reasons to stop. `enough` is asked after each read.
    pub fn until(&mut self, limit: Duration, mut enough: impl FnMut(&mut Self) -> bool) -> io::Result<Stop> {
        let start = Instant::now();
        let mut nap = Duration::from_micros(50);
        loop {
            let exited = self.child.try_wait()?;
            let open = self.child.stdout.is_some() || self.child.stderr.is_some();
            if open && self.read(if exited.is_some() { Duration::ZERO } else { PATIENCE })? {
                if enough(self) {
                    return Ok(Stop::Enough);
                }
            } else if let Some(status) = exited {
                return Ok(Stop::Exited(status));
            } else if !open {
                std::thread::sleep(nap);
                nap = PATIENCE.min(nap * 2);
            }
            if start.elapsed() >= limit {
                return Ok(Stop::OutOfTime);
            }
        }
    }

    /// Whether either pipe had anything to say within `wait`.
    fn read(&mut self, wait: Duration) -> io::Result<bool> {
        let [out, err] = ready(self.child.stdout.as_ref(), self.child.stderr.as_ref(), wait)?;
        if out {
            read_once(&mut self.child.stdout, &mut self.stdout)?;
        }
        if err {
            read_once(&mut self.child.stderr, &mut self.stderr)?;
        }
        Ok(out || err)
    }

    /// Kills the child and, on Unix, the process group that it leads.
    pub fn kill(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_once(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) -> io::Result<()> {
    let mut chunk = [0; 64 * 1024];
    match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))? {
        0 => *pipe = None,
        length => into.extend_from_slice(&chunk[..length]),
    }
    Ok(())
}

#[cfg(unix)]
fn ready(out: Option<&ChildStdout>, err: Option<&ChildStderr>, wait: Duration) -> io::Result<[bool; 2]> {
    use std::os::fd::AsFd;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let pipes = [out.map(AsFd::as_fd), err.map(AsFd::as_fd)];
    let mut open: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let wait = Timespec::try_from(wait).map_err(io::Error::other)?;
    rustix::io::retry_on_intr(|| poll(&mut open, Some(&wait)))?;
    let mut answers = open.iter().map(|pipe| !pipe.revents().is_empty());
    Ok(pipes.map(|pipe| pipe.is_some() && answers.next() == Some(true)))
}

#[cfg(windows)]
#[allow(unsafe_code, clippy::unnecessary_wraps)]
fn ready(out: Option<&ChildStdout>, err: Option<&ChildStderr>, wait: Duration) -> io::Result<[bool; 2]> {
    use std::{os::windows::io::AsRawHandle, ptr::null_mut};

    use windows_sys::Win32::System::Pipes::PeekNamedPipe;

    let pipes = [out.map(AsRawHandle::as_raw_handle), err.map(AsRawHandle::as_raw_handle)];
    let answers = pipes.map(|pipe| {
        pipe.is_some_and(|pipe| {
            let mut waiting = 0;
            // SAFETY: the pipe is borrowed, so it is open, and only `waiting` is written to.
            let peeked = unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
            // Peeking fails on a closed pipe, and the read then finds its end.
            peeked == 0 || waiting > 0
        })
    });
    if answers == [false; 2] {
        // Anonymous pipes cannot be waited on.
        std::thread::sleep(wait.min(Duration::from_millis(1)));
    }
    Ok(answers)
}

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command},
    sync::atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use rustix::process::{Pid, setsid};

use super::{
    Mark,
    family::{self, Family, Identity},
    guardian, table,
};

/// We end a tree ourselves. The guardian only hears of it, in case we cannot.
#[derive(Debug)]
pub(super) struct Owner {
    family: Mutex<Family>,
    /// The leader was marked before its first instruction, so no descendant can have missed it.
    marked_from_birth: AtomicBool,
}

impl Owner {
    pub fn new(mark: Mark) -> io::Result<Self> {
        let family = Family { mark, leader: None };
        guardian::watch(&family)?;
        Ok(Self { family: Mutex::new(family), marked_from_birth: AtomicBool::new(false) })
    }

    pub fn adopt(&self, pid: u32) -> io::Result<()> {
        let pid = i32::try_from(pid).ok().filter(|pid| *pid > 1).ok_or(io::ErrorKind::InvalidInput)?;
        let mut family = self.family.lock();
        family.mark.brand(Pid::from_raw(pid));
        family.leader = Some(Identity { pid, started: table::started(pid).unwrap_or_default() });
        guardian::watch(&family)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mark = self.family.lock().mark;
        let child = detach(command, mark).spawn()?;
        self.marked_from_birth.store(true, Ordering::Relaxed);
        self.adopt(child.id())?;
        Ok(child)
    }

    pub fn end(&self) {
        let family = *self.family.lock();
        if !(self.marked_from_birth.load(Ordering::Relaxed) && is_plainly_gone(family)) {
            family::end(&[family], table::read);
        }
        self.release();
    }

    pub fn release(&self) {
        guardian::forget(&self.family.lock());
    }
}

/// Most steps of a loop leave nothing behind, and that can be seen without reading every process.
#[cfg(target_os = "linux")]
fn is_plainly_gone(family: Family) -> bool {
    let suspects = family.leader.and_then(table::read_suspects);
    suspects.is_some_and(|suspects| family::members(&[family], &Default::default(), &suspects).is_empty())
}

#[cfg(not(target_os = "linux"))]
fn is_plainly_gone(_: Family) -> bool {
    false
}

/// Makes the child lead a new session, with no controlling terminal.
#[allow(unsafe_code)]
fn detach(command: &mut Command, mark: Mark) -> &mut Command {
    let prepare = move || {
        mark.brand(None);
        setsid().map(drop).map_err(Into::into)
    };
    // SAFETY: the closure makes only async-signal-safe calls, and allocates nothing.
    unsafe { command.pre_exec(prepare) }
}

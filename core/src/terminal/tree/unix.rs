use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command},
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
pub(super) struct Owner(Mutex<Family>);

impl Owner {
    pub fn new(mark: Mark) -> io::Result<Self> {
        let family = Family { mark, leader: None };
        guardian::watch(&family)?;
        Ok(Self(Mutex::new(family)))
    }

    pub fn adopt(&self, pid: u32) -> io::Result<()> {
        let pid = i32::try_from(pid).ok().filter(|pid| *pid > 1).ok_or(io::ErrorKind::InvalidInput)?;
        let mut family = self.0.lock();
        family.mark.brand(Pid::from_raw(pid));
        family.leader = Some(Identity { pid, started: table::started(pid).unwrap_or_default() });
        guardian::watch(&family)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mark = self.0.lock().mark;
        let child = detach(command, mark).spawn()?;
        self.adopt(child.id())?;
        Ok(child)
    }

    pub fn end(&self) {
        let family = *self.0.lock();
        family::end(&[family], table::read);
        self.release();
    }

    pub fn release(&self) {
        guardian::forget(&self.0.lock());
    }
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

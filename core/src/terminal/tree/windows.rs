//! A job object: no process can leave it, and the system kills it when our handle closes.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::CommandExt,
    },
    process::{Child, Command},
    ptr::{null, null_mut},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use windows_sys::Win32::{
    Foundation::HANDLE,
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
            JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
            QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
        },
        Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE},
    },
};

use super::{GRACE, Mark};

#[link(name = "ntdll")]
unsafe extern "system" {
    // The documented call needs the thread's handle, which std does not give out.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

#[derive(Debug)]
pub(super) struct Owner {
    job: OwnedHandle,
    /// Closing a pseudoconsole is Windows's hang-up. A piped child gets none, so it needs no grace.
    has_console: AtomicBool,
}

impl Owner {
    pub fn new(_: Mark) -> io::Result<Self> {
        // SAFETY: both arguments may be null, and the new handle is ours alone.
        let job = unsafe { owned(CreateJobObjectW(null(), null())) }?;
        limit(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        Ok(Self { job, has_console: AtomicBool::new(false) })
    }

    pub fn adopt(&self, pid: u32) -> io::Result<()> {
        self.has_console.store(true, Ordering::Relaxed);
        // SAFETY: the call takes no pointer, and the new handle is ours alone.
        self.assign(&unsafe { owned(OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, 0, pid)) }?)
    }

    /// The child is in the job before its first instruction.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).spawn()?;
        let started = self.assign(&child).and_then(|()| {
            // SAFETY: the handle is open for as long as `child` is.
            let status = unsafe { NtResumeProcess(child.as_raw_handle()) };
            if status < 0 {
                Err(io::Error::other(format!("it did not resume ({status:#x})")))
            } else {
                Ok(())
            }
        });
        if started.is_err() {
            let _ = child.kill();
        }
        started.map(|()| child)
    }

    pub fn end(&self) {
        if self.has_console.load(Ordering::Relaxed) {
            self.wait_until_empty();
        }
        // SAFETY: the job's handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        self.wait_until_empty();
    }

    pub fn release(&self) {
        let _ = limit(&self.job, 0);
    }

    fn assign(&self, process: &impl AsRawHandle) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.job.as_raw_handle(), process.as_raw_handle()) })
    }

    fn wait_until_empty(&self) {
        let start = Instant::now();
        while self.living().is_ok_and(|count| count > 0) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn living(&self) -> io::Result<u32> {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        let job = self.job.as_raw_handle();
        // SAFETY: `counts` is the structure that `class` names, and `size` is its size.
        check(unsafe { QueryInformationJobObject(job, class, (&raw mut counts).cast(), size, null_mut()) })?;
        Ok(counts.ActiveProcesses)
    }
}

fn limit(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: `limits` is the structure that `class` names, and `size` is its size.
    check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// `handle` is null, or open and owned by nothing else.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

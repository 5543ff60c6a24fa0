//! The living processes, from `/proc` on Linux and from the system's own calls elsewhere.

#[cfg(not(target_os = "linux"))]
pub(super) use portable::{read, started};
#[cfg(target_os = "linux")]
pub(super) use procfs::{read, read_suspects, started};

use super::{Mark, family::Identity};

#[derive(Clone, Debug)]
pub(super) struct Process {
    pub id: Identity,
    pub parent: i32,
    pub session: i32,
    /// The trees that it is marked for. Read only for processes started at or after `since`.
    pub marks: Vec<Mark>,
}

/// Not sysinfo here: it reads more than we need, and raises the open-file limit that agents inherit.
#[cfg(target_os = "linux")]
mod procfs {
    use std::{fs, io::Read};

    use super::{Identity, Mark, Process};

    pub fn started(pid: i32) -> Option<u64> {
        Some(stat(pid)?.id.started)
    }

    pub fn read(since: u64) -> Vec<Process> {
        read_some(since, |_| true)
    }

    /// Only the processes that are in the leader's session or marked for any tree, at a fraction of the cost.
    /// `None` where marks cannot be set.
    pub fn read_suspects(leader: Identity) -> Option<Vec<Process>> {
        use rustix::process::{Resource, getrlimit};

        #[allow(unsafe_code)]
        // SAFETY: it takes no pointer. rustix's own cannot give the 0 of a kernel thread.
        let in_session = |pid| unsafe { libc::getsid(pid) } == leader.pid;
        let usual = Mark::branded_on(0);
        let can_mark = getrlimit(Resource::Locks).maximum.is_none();
        can_mark.then(|| {
            read_some(leader.started, |pid| {
                in_session(pid) || Mark::branded_on(pid).is_some_and(|mark| Some(mark) != usual)
            })
        })
    }

    fn read_some(since: u64, wanted: impl Fn(i32) -> bool) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mut table: Vec<Process> = pids.filter(|pid| wanted(*pid)).filter_map(stat).collect();
        for process in table.iter_mut().filter(|process| process.id.started >= since) {
            let environment = fs::read(format!("/proc/{}/environ", process.id.pid)).unwrap_or_default();
            let named = environment.split(|byte| *byte == 0).filter_map(Mark::from_entry);
            process.marks = named.chain(Mark::branded_on(process.id.pid)).collect();
        }
        table
    }

    fn stat(pid: i32) -> Option<Process> {
        let mut line = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut line).ok()?;
        // The name, in brackets, may hold anything.
        let after_name = memchr::memrchr(b')', &line[..length])? + 1;
        let fields: Vec<&str> = str::from_utf8(&line[after_name..length]).ok()?.split_whitespace().collect();
        let (state, threads) = (*fields.first()?, *fields.get(17)?);
        if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
            return None;
        }
        Some(Process {
            id: Identity { pid, started: fields.get(19)?.parse().ok()? },
            parent: fields.get(1)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            marks: Vec::new(),
        })
    }
}

#[cfg(any(test, not(target_os = "linux")))]
pub(super) mod portable {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    use super::{Identity, Mark, Process};

    fn least() -> ProcessRefreshKind {
        ProcessRefreshKind::nothing().without_tasks()
    }

    pub fn started(pid: i32) -> Option<u64> {
        let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid.cast_unsigned()));
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, least());
        Some(system.process(pid)?.start_time())
    }

    pub fn read(since: u64) -> Vec<Process> {
        let Ok(mut system) = System::new() else { return Vec::new() };
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, least());
        let younger = system.processes().iter().filter(|(_, process)| process.start_time() >= since);
        let younger: Vec<Pid> = younger.map(|(pid, _)| *pid).collect();
        let environment = least().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&younger), true, environment);

        let number = |pid: Option<Pid>| pid.map_or(0, |pid| pid.as_u32().cast_signed());
        let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
        living
            .map(|process| Process {
                id: Identity { pid: number(Some(process.pid())), started: process.start_time() },
                parent: number(process.parent()),
                session: number(process.session_id()),
                marks: process
                    .environ()
                    .iter()
                    .filter_map(|entry| Mark::from_entry(entry.as_encoded_bytes()))
                    .collect(),
            })
            .collect()
    }
}

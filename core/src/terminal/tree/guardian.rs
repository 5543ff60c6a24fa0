//! One small process that outlives us just long enough to end our trees. It sleeps on a pipe, which
//! closes however we die. Each line on the pipe is `+ MARK`, `+ MARK PID STARTED` or `- MARK`.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Write},
    process::{Child, Command, ExitCode, Stdio},
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    Mark,
    family::{self, Family, Identity},
    table,
};
use crate::own;

struct Link {
    guardian: Option<Child>,
    /// The last line about each tree, for a new guardian if this one is killed.
    lines: BTreeMap<Mark, String>,
}

static LINK: Mutex<Link> = Mutex::new(Link { guardian: None, lines: BTreeMap::new() });

pub(super) fn watch(family: &Family) -> io::Result<()> {
    let Some(binary) = own::binary() else { return Ok(()) };
    let leader = family.leader.map(|leader| format!(" {} {}", leader.pid, leader.started));
    let line = format!("+ {}{}\n", family.mark.0, leader.unwrap_or_default());
    let mut link = LINK.lock();
    link.lines.insert(family.mark, line.clone());
    if link.send(&line).is_ok() {
        return Ok(());
    }
    let mut command = Command::new(binary);
    command
        .arg(own::GUARD)
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Out of our process group from its first instant, so that Ctrl+C does not take both.
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    if let Some(mut dead) = link.guardian.replace(command.spawn()?) {
        let _ = dead.wait();
    }
    let everything: String = link.lines.values().map(String::as_str).collect();
    link.send(&everything)
}

pub(super) fn forget(family: &Family) {
    let mut link = LINK.lock();
    link.lines.remove(&family.mark);
    let _ = link.send(&format!("- {}\n", family.mark.0));
}

impl Link {
    fn send(&mut self, lines: &str) -> io::Result<()> {
        let pipe = self.guardian.as_mut().and_then(|guardian| guardian.stdin.as_mut());
        pipe.ok_or(io::ErrorKind::NotConnected)?.write_all(lines.as_bytes())
    }
}

/// The guardian's whole life.
#[allow(unsafe_code)]
pub fn serve() -> ExitCode {
    // A signal sent to every process of our name must not take the guardian first.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let families = listen(io::stdin().lock());
    if families.iter().any(|family| family.leader.is_none()) {
        // We died while starting a child. Its mark shows once it has been loaded.
        std::thread::sleep(Duration::from_millis(100));
    }
    if !families.is_empty() {
        family::end(&families, table::read);
    }
    ExitCode::SUCCESS
}

/// The trees that are still owned when the pipe closes.
fn listen(pipe: impl BufRead) -> Vec<Family> {
    let mut leaders = BTreeMap::new();
    for line in pipe.lines().map_while(Result::ok) {
        let numbers: Vec<u64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        match numbers[..] {
            [mark] if line.starts_with('-') => leaders.remove(&Mark(mark)),
            [mark] => leaders.insert(Mark(mark), None),
            [mark, pid @ (2..), started] => {
                leaders.insert(Mark(mark), pid.try_into().ok().map(|pid| Identity { pid, started }))
            }
            _ => None,
        };
    }
    leaders.into_iter().map(|(mark, leader)| Family { mark, leader }).collect()
}

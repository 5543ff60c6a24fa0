//! Which processes belong to a tree, and ending them. It needs only a list of the processes, which
//! every Unix can give: no subreaper, death signal or control group.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use super::{GRACE, Mark, table::Process};

/// How long to go on killing. Only a process stuck in the kernel lasts this long.
const PERSISTENCE: Duration = Duration::from_secs(5);

/// A process id is used again; an id with its start time is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub pid: i32,
    pub started: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Family {
    pub mark: Mark,
    pub leader: Option<Identity>,
}

/// The processes that are in a leader's session, carry a mark or were members before, and all their
/// descendants.
pub(super) fn members(families: &[Family], known: &HashSet<Identity>, table: &[Process]) -> Vec<Identity> {
    let reused = |leader: &Identity| table.iter().any(|one| one.id.pid == leader.pid && one.id != *leader);
    let leaders = families.iter().filter_map(|family| family.leader).filter(|leader| !reused(leader));
    let leaders: HashSet<i32> = leaders.map(|leader| leader.pid).collect();
    let marks: HashSet<&Mark> = families.iter().map(|family| &family.mark).collect();

    let mut children: HashMap<i32, Vec<Identity>> = HashMap::new();
    let mut found = Vec::new();
    for process in table {
        if known.contains(&process.id)
            || leaders.contains(&process.id.pid)
            || leaders.contains(&process.session)
            || process.marks.iter().any(|mark| marks.contains(mark))
        {
            found.push(process.id);
        } else {
            children.entry(process.parent).or_default().push(process.id);
        }
    }
    let mut next = 0;
    while let Some(member) = found.get(next) {
        let more = children.remove(&member.pid).unwrap_or_default();
        found.extend(more);
        next += 1;
    }
    found
}

pub(super) fn end(families: &[Family], read_table: fn(u64) -> Vec<Process>) {
    let born = |family: &Family| family.leader.map_or(0, |leader| leader.started);
    let since = families.iter().map(born).min().unwrap_or(0);
    let start = Instant::now();
    let mut known = HashSet::new();
    let mut nap = Duration::from_millis(2);
    loop {
        let mut alive = members(families, &known, &read_table(since));
        // What runs as another user, under sudo for instance, is not ours to wait for.
        alive.retain(|member| {
            let signals: &[Signal] = match known.insert(*member) {
                _ if start.elapsed() >= GRACE => &[Signal::KILL],
                // A stopped process hears nothing until it continues.
                true => &[Signal::HUP, Signal::CONT],
                false => &[Signal::CONT],
            };
            let refused = |pid, signal| kill_process(pid, signal) == Err(rustix::io::Errno::PERM);
            Pid::from_raw(member.pid).is_some_and(|pid| !signals.iter().any(|signal| refused(pid, *signal)))
        });
        if alive.is_empty() {
            return;
        }
        if start.elapsed() >= GRACE + PERSISTENCE {
            tracing::warn!("{} processes are still there after being killed", alive.len());
            return;
        }
        let until_kill = GRACE.saturating_sub(start.elapsed());
        std::thread::sleep(nap.min(until_kill).max(Duration::from_millis(2)));
        nap = Duration::from_millis(100).min(nap * 2);
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader},
        path::Path,
    };

    use super::{
        super::{Piped, table},
        *,
    };
    use crate::{agent::LaunchPlan, env::Environment};

    fn process(pid: i32, parent: i32, session: i32, mark: u64) -> Process {
        Process { id: Identity { pid, started: 7 }, parent, session, marks: vec![Mark(mark)] }
    }

    fn pids(started: u64, table: &[Process]) -> Vec<i32> {
        let family = Family { mark: Mark(1), leader: Some(Identity { pid: 10, started }) };
        let known = HashSet::from([Identity { pid: 15, started: 7 }, Identity { pid: 21, started: 6 }]);
        let mut pids: Vec<_> = members(&[family], &known, table).iter().map(|member| member.pid).collect();
        pids.sort_unstable();
        pids
    }

    #[test]
    fn members_are_found_by_session_parent_mark_or_memory_and_never_by_a_reused_id() {
        let table = [
            process(10, 2, 10, 0),
            process(11, 1, 10, 0),
            process(12, 11, 12, 0),
            process(13, 1, 13, 1),
            process(14, 13, 14, 0),
            process(15, 1, 15, 0),
            process(20, 2, 20, 2),
            process(21, 21, 21, 0),
        ];
        assert_eq!(pids(7, &table), [10, 11, 12, 13, 14, 15]);
        assert_eq!(pids(6, &table), [13, 14, 15]);
    }

    /// Run on Linux, this is the nearest that we get to macOS: the same calls to sysinfo.
    #[test]
    fn the_portable_table_is_enough_to_end_an_orphan_by_its_variable() {
        let plan = LaunchPlan::new(["sh", "-c", "sleep 70 & echo $!"]);
        let Piped { mut child, tree } =
            Piped::spawn(&Environment::inherited().prepare(&plan, Path::new("/")).unwrap()).unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        child.wait().unwrap();
        let pid: i32 = line.parse().unwrap();
        let marked = || table::portable::read(0).iter().any(|one| one.id.pid == pid && !one.marks.is_empty());
        assert!((0..1000).any(|_| marked()));
        assert!(table::portable::started(pid).is_some());

        end(
            &[Family {
                mark: Mark::from_entry(format!("{}=1", tree.variable().0).as_bytes()).unwrap(),
                leader: None,
            }],
            table::portable::read,
        );
        assert!(!table::read(0).iter().any(|one| one.id.pid == pid));
    }
}

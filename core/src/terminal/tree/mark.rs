//! How a process is known to be ours after it has left both its session and its parent.

const PREFIX: &str = "PERSEVERANCE_TREE_";

/// A random number for one tree, which its processes inherit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Mark(pub u64);

impl Mark {
    /// Between 2^62 and 2^63, since the two top bits of this half of a UUID are always `10`.
    pub fn new() -> Self {
        Self(uuid::Uuid::new_v4().as_u64_pair().1 >> 1)
    }

    /// The number is in the name, not the value, so that a tree inside a tree carries both.
    pub fn variable(self) -> String {
        format!("{PREFIX}{:X}", self.0)
    }

    /// Reads `NAME=VALUE` from a process's environment.
    #[cfg(unix)]
    pub fn from_entry(entry: &[u8]) -> Option<Self> {
        let digits = entry.strip_prefix(PREFIX.as_bytes())?.strip_suffix(b"=1")?;
        u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().map(Self)
    }
}

/// Daemons such as redis and nginx overwrite their environment. Linux has a second place that is
/// inherited and that others can read: the limit on file locks, which it has not enforced since 2.4.
#[cfg(target_os = "linux")]
impl Mark {
    /// `None` is this process.
    pub fn brand(self, pid: Option<rustix::process::Pid>) {
        use rustix::process::{Resource, Rlimit, prlimit};

        // It fails only where an administrator has set that limit, and the variable still serves.
        let _ = prlimit(pid, Resource::Locks, Rlimit { current: Some(self.0), maximum: None });
    }

    #[allow(unsafe_code)]
    pub fn branded_on(pid: i32) -> Option<Self> {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: a null new limit only reads, and `limit` is valid to write to.
        let failed = unsafe { libc::prlimit64(pid, libc::RLIMIT_LOCKS, std::ptr::null(), &mut limit) };
        (failed == 0).then_some(Self(limit.rlim_cur))
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
impl Mark {
    pub fn brand(self, _: Option<rustix::process::Pid>) {}
}

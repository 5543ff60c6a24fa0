//! Faults of the disk and the file, in words for the person.

use std::{fs, path::PathBuf};

use rusqlite::ErrorCode;

use super::{Store, open};
use crate::{Error, Home, Result};

/// The setting that remembers a store set aside, so that the window tells of one that a command found.
pub(super) const SET_ASIDE: &str = "store_set_aside";

/// Something about the store that the person should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// Changes are not being saved, or the file is damaged. Ends by itself once a change is saved.
    Failing(Error),
    /// A damaged store was moved to this folder, and an empty one took its place.
    SetAside(PathBuf),
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Failing(error) => error.fmt(f),
            Self::SetAside(folder) => write!(
                f,
                "The saved folders, settings and history were damaged, so they start afresh. Your maps are not \
                 affected. The old file is kept in {}.",
                folder.display()
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Full,
    ReadOnly,
    /// The system refused, and SQLite does not say why.
    Disk,
    Damaged,
}

impl Fault {
    pub(super) fn of(error: &rusqlite::Error) -> Option<Self> {
        match error.sqlite_error_code()? {
            ErrorCode::DiskFull => Some(Self::Full),
            ErrorCode::ReadOnly | ErrorCode::PermissionDenied => Some(Self::ReadOnly),
            ErrorCode::SystemIoFailure | ErrorCode::CannotOpen => Some(Self::Disk),
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Some(Self::Damaged),
            _ => None,
        }
    }

    /// Finds the cause of [`Self::Disk`] by growing a file beside the store just past the store's size.
    pub(super) fn explained(self, home: &Home) -> Self {
        use std::io::{ErrorKind as Kind, Seek, SeekFrom, Write};
        let probe = || {
            let mut file = tempfile::tempfile_in(home.path())?;
            file.seek(SeekFrom::Start(open::size(&open::path(home)).max(open::log_size(home))))?;
            file.write_all(&[0; 32 << 10])
        };
        match (self == Self::Disk).then(probe).and_then(Result::err).map(|error| error.kind()) {
            Some(Kind::StorageFull | Kind::QuotaExceeded | Kind::FileTooLarge) => Self::Full,
            Some(Kind::ReadOnlyFilesystem | Kind::PermissionDenied) => Self::ReadOnly,
            _ => self,
        }
    }

    pub(super) fn error(self, doing: &str, home: &Home) -> Error {
        let path = open::path(home);
        let path = path.display();
        let (cause, hint) = match self {
            Self::Full => (
                format!("the disk that holds {path} is full"),
                "Free some space. What was saved before is safe.",
            ),
            Self::ReadOnly => (
                format!("{path} is read-only"),
                "Make it and its folder writable, or set PERSEVERANCE_HOME to another folder.",
            ),
            Self::Disk => {
                (format!("the system would not read or write {path}"), "Check its disk and its permissions.")
            }
            Self::Damaged => (
                format!("{path} is damaged"),
                "Start perseverance again: it will keep that file and begin a new one.",
            ),
        };
        Error::failed(format!("{doing}: {cause}.")).hint(hint)
    }
}

#[derive(Debug, Default)]
pub(super) struct Troubles {
    pub(super) fault: Option<Fault>,
    pub(super) set_aside: Option<PathBuf>,
}

impl Troubles {
    /// A change reached the disk, which disproves every fault but damage.
    pub(super) fn saved(&mut self) {
        self.fault = self.fault.filter(|&fault| fault == Fault::Damaged);
    }
}

impl Store {
    /// Never waits, so the UI thread may ask.
    pub fn trouble(&self) -> Option<Trouble> {
        let troubles = self.0.troubles.lock();
        let failing = troubles.fault.map(|fault| fault.error("Changes cannot be saved", self.home()));
        failing.map(Trouble::Failing).or_else(|| troubles.set_aside.clone().map(Trouble::SetAside))
    }

    /// The person has read [`Trouble::SetAside`].
    pub fn dismiss_trouble(&self) -> Result<()> {
        self.0.troubles.lock().set_aside = None;
        self.set_setting(None, SET_ASIDE, &None::<PathBuf>)
    }

    pub(super) fn suffer(&self, fault: Fault, doing: &str) -> Error {
        let fault = fault.explained(self.home());
        if fault == Fault::Damaged {
            // If this fails too, the next start meets the damage again and tries again.
            let _ = fs::write(open::suspicion(self.home()), "");
        }
        self.0.troubles.lock().fault = Some(fault);
        fault.error(doing, self.home())
    }
}

//! Opening the store without harming it: not when it is newer, damaged, shared or on a full disk.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags, OptionalExtension, TransactionBehavior, config::DbConfig};
use rusqlite_migration::{M, Migrations};

use super::{
    VERSIONS,
    trouble::{Fault, SET_ASIDE, Troubles},
};
use crate::{Context, Error, Home, Result};

const FILE: &str = "store.sqlite";

/// How long a write waits for another process's.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(super) struct Link {
    pub(super) connection: Connection,
    /// Why this connection can only read.
    pub(super) fault: Option<Fault>,
}

enum Refusal {
    Newer(i64),
    Fault(Fault),
    Other(String),
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        Fault::of(&error).map_or_else(|| Self::Other(error.to_string()), Self::Fault)
    }
}

impl Refusal {
    fn error(self, home: &Home) -> Error {
        let path = path(home);
        let path = path.display();
        match self {
            Self::Newer(version) => Error::usage(format!(
                "{path} was written by a newer perseverance: it has format {version}, and this one reads up to {}.",
                VERSIONS.len()
            ))
            .hint("Update perseverance, or set PERSEVERANCE_HOME to another folder. The file is unchanged."),
            Self::Fault(fault) => fault.error("Could not open the store", home),
            Self::Other(cause) => Error::failed(format!("Could not open {path}: {cause}.")),
        }
    }
}

pub(super) fn path(home: &Home) -> PathBuf {
    home.path().join(FILE)
}

/// Left by a query that met damage. Checking every page at every start would be slow.
pub(super) fn suspicion(home: &Home) -> PathBuf {
    home.path().join("store.suspect")
}

pub(super) fn open(home: &Home) -> Result<(Link, Troubles)> {
    let _turn = take_turn(home);
    let (mut opened, mut set_aside) = (writable(home), None);
    if matches!(opened, Err(Refusal::Fault(Fault::Damaged))) {
        let folder = move_aside(home)?;
        opened = writable(home).and_then(|connection| {
            let note = "INSERT OR REPLACE INTO settings (scope, key, value) VALUES ('', ?1, json_quote(?2))";
            connection.execute(note, (SET_ASIDE, folder.to_string_lossy()))?;
            Ok(connection)
        });
        set_aside = Some(folder);
    }
    let link = match opened {
        Ok(connection) => Ok(Link { connection, fault: None }),
        Err(Refusal::Fault(fault)) => {
            let fault = fault.explained(home);
            readable(home, fault).map(|connection| Link { connection, fault: Some(fault) })
        }
        Err(refusal) => Err(refusal),
    };
    let link = link.map_err(|refusal| refusal.error(home))?;
    let noted = "SELECT value ->> '$' FROM settings WHERE scope = '' AND key = ?1";
    let noted =
        link.connection.query_row(noted, [SET_ASIDE], |row| row.get::<_, Option<String>>(0)).optional();
    let set_aside = set_aside.or(noted.ok().flatten().flatten().map(PathBuf::from));
    let troubles = Troubles { fault: link.fault, set_aside };
    Ok((link, troubles))
}

impl Link {
    /// Trades a connection that can only read for a real one, once the disk allows. Says if it did.
    pub(super) fn mend(&mut self, home: &Home) -> bool {
        let Some(fault) = self.fault else { return false };
        let Ok(nothing) = Connection::open_in_memory() else { return false };
        let _turn = take_turn(home);
        // Connections in one process share the log's index, and ours would keep that read-only.
        self.connection = nothing;
        match writable(home) {
            Ok(connection) => *self = Self { connection, fault: None },
            Err(_) => _ = readable(home, fault).map(|connection| self.connection = connection),
        }
        self.fault.is_none()
    }
}

/// One process at a time creates, migrates or moves the store. Where the lock cannot even be
/// created, none of those can happen either.
fn take_turn(home: &Home) -> Option<fs::File> {
    home.take_turn("store.lock").ok()
}

pub(super) fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

pub(super) fn log_size(home: &Home) -> u64 {
    size(&home.path().join(format!("{FILE}-wal")))
}

fn version(connection: &Connection) -> Result<usize, Refusal> {
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    usize::try_from(version).ok().filter(|&known| known <= VERSIONS.len()).ok_or(Refusal::Newer(version))
}

fn migrate(connection: &mut Connection) -> Result<(), Refusal> {
    let migrations = Migrations::new(VERSIONS.iter().map(|sql| M::up(sql)).collect());
    migrations.to_latest(connection).map_err(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        other => Refusal::Other(other.to_string()),
    })
}

fn writable(home: &Home) -> Result<Connection, Refusal> {
    let has_log = log_size(home) > 0;
    // SQLite would take this for a new store, and delete the log.
    if has_log && size(&path(home)) == 0 {
        return Err(Refusal::Fault(Fault::Damaged));
    }
    let mut connection = Connection::open(path(home))?;
    connection.busy_timeout(PATIENCE)?;
    // Closing folds the log into the file, which must not happen to a store that we then refuse.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(Refusal::Fault(Fault::ReadOnly));
    }
    let version = version(&connection)?;
    if suspicion(home).exists() {
        if connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))? != "ok" {
            return Err(Refusal::Fault(Fault::Damaged));
        }
        let _ = fs::remove_file(suspicion(home));
    }
    // On macOS a plain sync stops at the drive's cache. `fullfsync` goes past it, and does nothing elsewhere.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; \
         PRAGMA secure_delete = ON",
    )?;
    // One that began as a reader fails at once, without waiting, if another process writes first.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    if version < VERSIONS.len() {
        migrate(&mut connection)?;
    }
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(connection)
}

/// What was saved, for reading only; or an empty store, if nothing was.
fn readable(home: &Home, fault: Fault) -> Result<Connection, Refusal> {
    if size(&path(home)) > 0 {
        let mut address = url::Url::from_file_path(path(home)).map_err(|()| Refusal::Fault(fault))?;
        // A log's index file cannot be written here, so SQLite is to keep the index in memory.
        address.set_query(Some(if log_size(home) == 0 { "immutable=1" } else { "readonly_shm=1" }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let saved = Connection::open_with_flags(address.as_str(), flags).map_err(Refusal::from);
        match saved.and_then(|connection| Ok((version(&connection)?, connection))) {
            Ok((0, _)) => {}
            Ok((version, connection)) if version == VERSIONS.len() => return Ok(connection),
            Ok(_) | Err(Refusal::Fault(Fault::Disk)) => return Err(Refusal::Fault(fault)),
            Err(refusal) => return Err(refusal),
        }
    }
    let mut empty = Connection::open_in_memory()?;
    migrate(&mut empty)?;
    empty.pragma_update(None, "query_only", true)?;
    Ok(empty)
}

fn move_aside(home: &Home) -> Result<PathBuf> {
    let doing = || format!("{} is damaged, and could not be moved aside", path(home).display());
    let prefix = jiff::Timestamp::now().strftime("damaged-%Y-%m-%d-").to_string();
    let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(home.path()).context(doing)?.keep();
    // The file goes last: a log left without it would be deleted.
    for name in ["-wal", "-shm", "-journal", ""].map(|ending| format!("{FILE}{ending}")) {
        if home.path().join(&name).exists() {
            fs::rename(home.path().join(&name), folder.join(&name)).context(doing)?;
        }
    }
    let _ = fs::remove_file(suspicion(home));
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use std::{
        collections::BTreeMap,
        io::{Seek, SeekFrom, Write},
    };

    use super::*;
    use crate::{
        ErrorKind,
        store::{Store, Trouble},
    };

    fn home() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        (folder, home)
    }

    /// The index file holds nothing that is not in the other two.
    fn contents(folder: &Path) -> BTreeMap<&'static str, Vec<u8>> {
        let names = ["store.sqlite", "store.sqlite-wal"].into_iter();
        names.filter_map(|name| Some((name, fs::read(folder.join(name)).ok()?))).collect()
    }

    #[test]
    fn a_newer_store_is_refused_and_left_byte_for_byte() {
        for killed in [false, true] {
            let (_folder, home) = home();
            drop(Store::open(&home).unwrap());
            let newer = Connection::open(path(&home)).unwrap();
            newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, killed).unwrap();
            newer.execute_batch("CREATE TABLE later (a); PRAGMA user_version = 99").unwrap();
            drop(newer);
            let before = contents(home.path());
            assert_eq!(before.len(), 1 + usize::from(killed));

            let error = Store::open(&home).unwrap_err();
            assert!(
                error.kind == ErrorKind::Usage && error.message.contains("newer perseverance"),
                "{error}"
            );
            assert!(contents(home.path()) == before, "the store changed (killed: {killed})");
        }
    }

    #[test]
    fn many_can_create_the_store_at_once_and_all_are_heard() {
        for _ in 0..5 {
            let (_folder, home) = home();
            let start = std::sync::Barrier::new(8);
            std::thread::scope(|threads| {
                for number in 0..8 {
                    let (home, start) = (&home, &start);
                    threads.spawn(move || {
                        start.wait();
                        Store::open(home).unwrap().set_setting(None, &number.to_string(), &number).unwrap();
                    });
                }
            });
            let all: BTreeMap<String, u8> = Store::open(&home).unwrap().settings(None).unwrap();
            assert_eq!(all.len(), 8);
        }
    }

    #[test]
    fn a_write_that_waits_in_vain_says_for_whom() {
        let (_folder, home) = home();
        let (store, other) = (Store::open(&home).unwrap(), Connection::open(path(&home)).unwrap());
        store.with("", |db| db.busy_timeout(Duration::ZERO)).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        let error = store.set_setting(None, "key", &1).unwrap_err();
        assert!(error.message.contains("another process"), "{error}");
        drop(other);
        store.set_setting(None, "key", &1).unwrap();
        assert_eq!(store.trouble(), None);
    }

    fn set_aside(store: &Store) -> PathBuf {
        match store.trouble() {
            Some(Trouble::SetAside(folder)) => folder,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_file_that_is_no_store_is_kept_and_told_of_until_dismissed() {
        let (_folder, home) = home();
        fs::write(path(&home), "not a database, but somebody's bytes ".repeat(99)).unwrap();
        let before = contents(home.path());
        let kept = set_aside(&Store::open(&home).unwrap());
        assert_eq!(contents(&kept), before);

        let store = Store::open(&home).unwrap();
        assert_eq!(set_aside(&store), kept);
        store.dismiss_trouble().unwrap();
        assert_eq!((store.trouble(), Store::open(&home).unwrap().trouble()), (None, None));
    }

    #[test]
    fn a_log_whose_file_was_emptied_is_kept() {
        let (_folder, home) = home();
        fs::write(path(&home), "").unwrap();
        fs::write(home.path().join("store.sqlite-wal"), "the only copy").unwrap();
        let before = contents(home.path());
        assert_eq!(contents(&set_aside(&Store::open(&home).unwrap())), before);
    }

    #[test]
    fn damage_deep_in_the_file_is_named_when_met_and_set_aside_at_the_next_start() {
        let (_folder, home) = home();
        Store::open(&home).unwrap().set_setting(None, "long", &"x".repeat(100_000)).unwrap();
        let mut file = fs::File::options().write(true).open(path(&home)).unwrap();
        file.seek(SeekFrom::End(-40_960)).unwrap();
        file.write_all(&[0xff; 8192]).unwrap();
        let before = contents(home.path());

        let store = Store::open(&home).unwrap();
        assert!(store.setting::<String>(None, "long").unwrap_err().message.contains("is damaged"));
        assert!(matches!(store.trouble(), Some(Trouble::Failing(_))));
        drop(store);
        let store = Store::open(&home).unwrap();
        assert!(contents(&set_aside(&store)) == before);
        assert_eq!(store.setting::<String>(None, "long"), Ok(None));
    }

    #[test]
    fn a_sound_store_survives_a_false_alarm() {
        let (_folder, home) = home();
        Store::open(&home).unwrap().set_setting(None, "kept", &1).unwrap();
        fs::write(suspicion(&home), "").unwrap();
        let store = Store::open(&home).unwrap();
        assert_eq!((store.setting(None, "kept"), store.trouble()), (Ok(Some(1)), None));
        assert!(!suspicion(&home).exists());
    }
}

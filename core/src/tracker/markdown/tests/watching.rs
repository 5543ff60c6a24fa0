use std::time::{Duration, SystemTime};

use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use super::{
    super::{Watcher, reader::Reader},
    *,
};

struct Watched {
    watcher: Watcher,
    readings: Receiver<Reading>,
    /// While a test holds it, the watcher stops after each reading.
    gate: Arc<Mutex<()>>,
}

impl Watched {
    fn start(folder: &Folder) -> Self {
        let (sender, readings) = crossbeam_channel::unbounded();
        let gate = Arc::<Mutex<()>>::default();
        let passing = gate.clone();
        let deliver = move |reading| drop((sender.send(reading), passing.lock()));
        Self { watcher: Watcher::start(&folder.path, deliver), readings, gate }
    }

    /// Returns when the watches are in place, so that only an event can bring the next reading.
    fn settle(&self) {
        self.until(|_| true);
        self.watcher.refresh();
        self.until(|_| true);
        std::thread::sleep(Duration::from_millis(100));
    }

    /// The limit only stops a failing test from hanging.
    #[track_caller]
    fn until(&self, wanted: impl Fn(&Reading) -> bool) -> Reading {
        loop {
            let reading = self.readings.recv_timeout(Duration::from_secs(30)).expect("no such reading came");
            if wanted(&reading) {
                return reading;
            }
        }
    }

    #[track_caller]
    fn until_states(&self, wanted: &[State]) -> Arc<Map> {
        self.until(|reading| reading.maps.first().is_some_and(|map| states(map) == wanted)).maps.remove(0)
    }
}

#[test]
fn a_first_map_appears_in_an_empty_folder_and_is_followed() {
    let folder = Folder::empty();
    let watched = Watched::start(&folder);
    watched.until(|reading| *reading == Reading::default());
    folder.write(MAP, MAP_TEXT);
    watched.until_states(&[]);
    let ticket = folder.ticket("01-a.md", OPEN);
    watched.until_states(&[State::Takeable]);
    // The same length, and perhaps the same time.
    folder.ticket("01-a.md", OPEN.replace("open", "done"));
    watched.until_states(&[State::Resolved]);
    fs::rename(folder.ticket("01-a.md.tmp", OPEN), &ticket).unwrap();
    watched.until_states(&[State::Takeable]);
    fs::remove_file(ticket).unwrap();
    watched.until_states(&[]);
}

#[test]
fn folders_that_are_deleted_and_restored_are_watched_again() {
    let folder = Folder::with(&[("01-a.md", OPEN)]);
    let watched = Watched::start(&folder);
    watched.until_states(&[State::Takeable]);
    for gone in [".scratch/sync/issues", ".scratch", ""] {
        fs::remove_dir_all(folder.path.join(gone)).unwrap();
        if gone.is_empty() {
            watched.until(|reading| reading.maps.is_empty() && !reading.failures.is_empty());
        }
        folder.write(MAP, MAP_TEXT);
        folder.ticket("01-a.md", RESOLVED);
        watched.until_states(&[State::Resolved]);
        folder.ticket("01-a.md", OPEN);
        watched.until_states(&[State::Takeable]);
    }
}

fn monorepo() -> Folder {
    let folder = Folder::empty();
    (0..100).for_each(|package| {
        fs::create_dir_all(folder.path.join(format!("packages/p{package}/src"))).unwrap()
    });
    folder
}

#[test]
fn a_map_appears_deep_in_a_large_folder_whether_it_is_written_or_moved_there() {
    let (folder, elsewhere) = (monorepo(), Folder::with(&[]));
    let watched = Watched::start(&folder);
    watched.settle();
    folder.write("packages/p99/.scratch/a/map.md", MAP_TEXT);
    watched.until_states(&[]);
    folder.write("packages/p99/.scratch/a/issues/01-a.md", OPEN);
    watched.until_states(&[State::Takeable]);
    fs::rename(&elsewhere.path, folder.path.join("packages/p98/src/moved")).unwrap();
    watched.until(|reading| reading.maps.len() == 2);
}

#[test]
fn a_folder_that_returns_during_a_read_is_watched_again() {
    let (folder, elsewhere) = (Folder::with(&[("01-a.md", OPEN)]), Folder::with(&[]));
    let watched = Watched::start(&folder);
    watched.settle();
    // A new map makes the watcher read twice with no look at its events between.
    let gate = watched.gate.lock();
    fs::rename(elsewhere.path.join(".scratch/sync"), folder.path.join(".scratch/two")).unwrap();
    watched.until(|reading| reading.maps.len() == 2);
    fs::remove_dir_all(folder.path.join(".scratch/sync/issues")).unwrap();
    drop(gate);
    std::thread::sleep(Duration::from_millis(8));
    folder.ticket("01-a.md", RESOLVED);
    watched.until_states(&[State::Resolved]);
    std::thread::sleep(Duration::from_millis(300));
    folder.ticket("01-a.md", OPEN);
    watched.until_states(&[State::Takeable]);
}

#[test]
fn dropping_the_watcher_ends_its_thread() {
    let folder = Folder::with(&[]);
    let Watched { watcher, readings, .. } = Watched::start(&folder);
    drop(watcher);
    // This ends only when the thread lets go of its sender.
    assert!(readings.iter().count() <= 1);
}

#[test]
fn only_what_changed_is_read_again() {
    let folder = Folder::with(&[]);
    let mut files = vec![folder.path.join(MAP), folder.write(".scratch/other/map.md", MAP_TEXT)];
    files.extend((1..=20).map(|number| folder.ticket(&format!("{number}-a.md"), OPEN)));
    let long_ago = SystemTime::now() - Duration::from_secs(60);
    files
        .iter()
        .for_each(|file| fs::File::options().write(true).open(file).unwrap().set_modified(long_ago).unwrap());
    let mut reader = Reader::new(folder.path.clone());
    let before = reader.read();
    assert_eq!(reader.files.opened, 22);
    folder.ticket("7-a.md", RESOLVED);
    let after = reader.read();
    assert_eq!((reader.files.opened, after.maps[1].tickets[6].state), (1, State::Resolved));
    assert!(Arc::ptr_eq(&before.maps[0], &after.maps[0]));
}

#[test]
fn a_half_written_or_huge_file_leaves_the_last_good_map() {
    let waiting = "# Second\nType: task\nBlocked by: 01\n\n## Question\nWhy?";
    for broken in ["", "# A question\nType: task\n", &"x".repeat(3 << 20)] {
        let folder = Folder::with(&[("01-a.md", RESOLVED), ("02-b.md", waiting), ("03-c.md", OPEN)]);
        let mut reader = Reader::new(folder.path.clone());
        reader.read();
        for file in [MAP, ".scratch/sync/issues/01-a.md", ".scratch/sync/issues/03-c.md"] {
            folder.write(file, broken);
        }
        let map = reader.read().maps.remove(0);
        assert_eq!(states(&map), [State::Resolved, State::Takeable, State::Unknown]);
        assert_eq!((map.destination.as_str(), map.tickets[2].title.as_str()), ("A spec.", "A question"));
        assert!(["map.md", "01-a.md", "03-c.md"].iter().all(|file| has_finding(&map, file)));
        folder.ticket("03-c.md", OPEN);
        assert_eq!(reader.read().maps[0].tickets[2].state, State::Takeable);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use notify::{Event, EventKind, event::Flag};

    use super::*;
    use crate::tracker::markdown::watcher::Message;

    /// Windows does not let the parent of a watched folder be renamed.
    #[test]
    fn a_folder_swapped_with_no_event_is_followed_after_a_refresh_an_overflow_or_an_error() {
        for message in [
            Message::Refresh,
            Message::Changed(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan))),
            Message::Changed(Err(notify::Error::generic("the share went away"))),
        ] {
            let mut folder = Folder::empty();
            let parent = folder.path.clone();
            folder.path.push("project");
            folder.write(MAP, MAP_TEXT);
            folder.ticket("01-a.md", OPEN);
            let watched = Watched::start(&folder);
            watched.settle();
            fs::rename(&parent, parent.with_file_name("old")).unwrap();
            folder.write(MAP, MAP_TEXT);
            folder.ticket("01-a.md", RESOLVED);
            watched.watcher.messages.send(message).unwrap();
            watched.until_states(&[State::Resolved]);
            std::thread::sleep(Duration::from_millis(100));
            folder.ticket("01-a.md", OPEN);
            watched.until_states(&[State::Takeable]);
        }
    }

    #[test]
    fn a_ticket_that_is_a_link_follows_its_target() {
        let (folder, elsewhere) = (Folder::with(&[("01-a.md", OPEN)]), Folder::empty());
        let (link, target) = (folder.ticket("02-b.md", ""), elsewhere.write("b.md", OPEN));
        fs::remove_file(&link).unwrap();
        symlink(&target, link).unwrap();
        let watched = Watched::start(&folder);
        watched.settle();
        fs::rename(elsewhere.write("b.tmp", RESOLVED), &target).unwrap();
        watched.until_states(&[State::Takeable, State::Resolved]);
        elsewhere.write("b.md", OPEN);
        watched.until_states(&[State::Takeable; 2]);
    }

    #[test]
    fn a_folder_that_cannot_be_read_stays_a_failure() {
        let folder = monorepo();
        let deep = folder.write("vault/a/b/notes.txt", "");
        symlink(".plan", deep.with_file_name(".plan")).unwrap();
        let mut reader = Reader::new(folder.path.clone());
        assert_eq!([reader.read().failures.len(), reader.read().failures.len()], [1, 1]);
    }
}

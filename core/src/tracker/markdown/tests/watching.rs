use std::time::{Duration, SystemTime};

use crossbeam_channel::Receiver;

use super::{
    super::{Watcher, reader::Reader},
    *,
};

struct Watched {
    watcher: Watcher,
    readings: Receiver<Reading>,
}

impl Watched {
    fn start(folder: &Folder) -> Self {
        let (sender, readings) = crossbeam_channel::unbounded();
        Self { watcher: Watcher::start(&folder.path, move |reading| drop(sender.send(reading))), readings }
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

#[test]
fn a_refresh_finds_a_map_in_a_folder_that_is_not_watched() {
    let folder = Folder::empty();
    (0..300).for_each(|package| {
        fs::create_dir_all(folder.path.join(format!("packages/p{package}/src"))).unwrap()
    });
    let mut reader = Reader::new(folder.path.clone());
    reader.read();
    assert!(reader.watched.len() < 100 && !reader.watched.contains("packages/p99"));

    let watched = Watched::start(&folder);
    watched.until(|_| true);
    folder.write("packages/p99/.scratch/a/map.md", MAP_TEXT);
    watched.watcher.refresh();
    watched.until_states(&[]);
    folder.write("packages/p99/.scratch/a/issues/01-a.md", OPEN);
    watched.until_states(&[State::Takeable]);
}

#[test]
fn dropping_the_watcher_ends_its_thread() {
    let folder = Folder::with(&[]);
    let Watched { watcher, readings } = Watched::start(&folder);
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

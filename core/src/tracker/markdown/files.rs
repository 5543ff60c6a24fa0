//! Reads a map's files, and remembers what was made of each.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Read},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;

use super::ticket::Page;
use crate::model::reference::is_markdown;

const LARGEST_MIB: u64 = 2;
/// Within this of a write, another can leave the file's time as it was.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// What is known of one file.
#[derive(Clone, Default)]
pub struct Known {
    /// From the last read that made sense.
    pub page: Option<Arc<Page>>,
    /// Why the latest read did not.
    pub fault: Option<String>,
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    /// Its length and time, if they can be trusted to change when it does.
    stamp: Option<(u64, SystemTime)>,
    is_link: bool,
}

#[derive(Default)]
pub struct Files {
    last: HashMap<String, Known>,
    current: HashMap<String, Known>,
    /// How many files this pass has opened.
    pub opened: usize,
    /// A file that made sense in the last pass did not in this one.
    broke: bool,
}

impl Files {
    /// Forgets the files that the last pass did not ask for.
    pub fn begin(&mut self) {
        *self = Self { last: std::mem::take(&mut self.current), ..Self::default() };
    }

    /// Whether a file broke or went in this pass, as one does for a moment while it is saved.
    pub fn unsettled(&self) -> bool {
        self.broke || !self.last.is_empty()
    }

    /// The files of this pass that are links, and so can change with no event in their own folder.
    pub fn links(&self) -> impl Iterator<Item = &String> {
        self.current.iter().filter(|(_, known)| known.is_link).map(|(path, _)| path)
    }

    pub fn get(&mut self, folder: &Path, path: &str) -> Known {
        if let Some(known) = self.current.get(path) {
            return known.clone();
        }
        let mut known = self.last.remove(path).unwrap_or_default();
        let was_sound = known.fault.is_none();
        known.fault =
            self.update(&mut known, &folder.join(path)).err().map(|cause| format!("{path} {cause}."));
        if known.fault.is_some() {
            known.stamp = None;
            self.broke |= was_sound;
        }
        self.current.insert(path.to_owned(), known.clone());
        known
    }

    fn update(&mut self, known: &mut Known, file: &Path) -> Result<(), String> {
        let unreadable = |cause: io::Error| format!("could not be read: {cause}");
        let mut metadata = fs::symlink_metadata(file).map_err(unreadable)?;
        known.is_link = metadata.is_symlink();
        if known.is_link {
            // Someone else's folder must not put a key or a password on screen, or before an agent.
            if !is_markdown(&fs::canonicalize(file).map_err(unreadable)?.to_string_lossy()) {
                known.is_link = false;
                return Err("is a link to something that is not Markdown".into());
            }
            metadata = fs::metadata(file).map_err(unreadable)?;
        }
        let stamp = metadata.modified().ok().map(|time| (metadata.len(), time));
        if known.stamp.is_some() && known.stamp == stamp {
            return Ok(());
        }
        if !metadata.is_file() {
            return Err("is not an ordinary file".into());
        }
        let settled = stamp.filter(|(_, time)| time.elapsed().is_ok_and(|age| age > CLOCK_STEP));
        self.opened += 1;
        let page = Page::parse(&text(file).map_err(unreadable)?)?;
        if known.page.as_ref().is_some_and(|last| page.is_stump_of(last)) {
            return Err("seems half-written: it stops inside its header".into());
        }
        let time = |time: io::Result<SystemTime>| Timestamp::try_from(time.ok()?).ok();
        known.updated = time(metadata.modified());
        // Saving by rename makes a new file, which is not a new ticket.
        known.created = [known.created, time(metadata.created()), known.updated].into_iter().flatten().min();
        known.page = Some(Arc::new(page));
        known.stamp = settled;
        Ok(())
    }
}

pub fn text(file: &Path) -> io::Result<String> {
    let largest = LARGEST_MIB << 20;
    let file = File::open(file)?;
    let length = file.metadata()?.len();
    if length > largest {
        return Err(io::Error::other(format!("it is larger than the limit of {LARGEST_MIB} MiB")));
    }
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(largest).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

//! Lists the files around a `map.md` that may be its tickets or its spec, and opens none.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use super::{
    discover::{leads_back, unreadable},
    places::{self, join},
};
use crate::{
    Error, Result,
    model::{
        Finding,
        reference::{Number, is_markdown, split_path, stem},
        vocabulary::{TICKET_FOLDERS, TYPES},
    },
};

const MOST_TICKETS: usize = 20_000;
const DEEPEST: usize = 4;

/// A Markdown file that may be a ticket.
pub struct Candidate {
    pub path: String,
    /// The file's name without `.md`, or that of the folder that stands for it.
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Tickets,
    Attachments,
    BesideMap,
}

/// The files and folders of one map.
#[derive(Default)]
pub struct Listing {
    pub candidates: Vec<Candidate>,
    pub spec: Option<String>,
    pub folders: Vec<String>,
    pub links: Vec<String>,
    followed: HashSet<PathBuf>,
    pub findings: Vec<Finding>,
}

impl Listing {
    pub fn of(folder: &Path, map: &str) -> Result<Self> {
        let mut listing = Self::default();
        listing.list(folder, split_path(map).0, Place::BesideMap, 0)?;
        Ok(listing)
    }

    fn list(&mut self, folder: &Path, path: &str, place: Place, depth: usize) -> Result<()> {
        let entries = fs::read_dir(folder.join(path)).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let entries = entries.map_err(|cause| unreadable(folder, path, &cause))?;
        let mut entries: Vec<_> =
            entries.iter().map(|e| (e.file_name().to_string_lossy().into_owned(), e)).collect();
        if depth > 1 && entries.iter().any(|(name, _)| places::MAPS.has(name)) {
            return Ok(());
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.folders.push(path.to_owned());
        for (name, entry) in entries {
            let (inside, Ok(kind)) = (join(path, &name), entry.file_type()) else { continue };
            let wanted =
                if depth == 0 { places::TICKET_FOLDERS.has(&name) } else { !places::FOREIGN.has(&name) };
            if is_markdown(&name) && !kind.is_dir() {
                self.file(inside, place)?;
            } else if wanted
                && depth < DEEPEST
                && (kind.is_dir() || kind.is_symlink() && self.follows(folder, &inside))
            {
                let attached = place == Place::Attachments || places::ATTACHMENTS.has(&name);
                self.list(
                    folder,
                    &inside,
                    if attached { Place::Attachments } else { Place::Tickets },
                    depth + 1,
                )?;
            }
        }
        Ok(())
    }

    /// Only `issues` or `tickets` itself may be a link to a folder.
    fn follows(&mut self, folder: &Path, link: &str) -> bool {
        let place = folder.join(link);
        let cause = match fs::canonicalize(&place) {
            Ok(real) if !real.is_dir() => return false,
            Ok(real) if leads_back(&place, &real) => "it leads back to a folder that it is in".to_owned(),
            Ok(_) if !places::TICKET_FOLDERS.has(split_path(link).1) => {
                "it is a link inside the tickets".to_owned()
            }
            Ok(real) => {
                let beside = |name: &&str| {
                    fs::canonicalize(place.with_file_name(name)).is_ok_and(|other| other == real)
                };
                let is_alias =
                    TICKET_FOLDERS.iter().filter(|name| !place.with_file_name(name).is_symlink()).any(beside);
                self.links.push(link.to_owned());
                return !is_alias && self.followed.insert(real);
            }
            Err(cause) => cause.to_string(),
        };
        self.findings.push(Finding::on_map(format!("The link {link} was not followed: {cause}.")));
        false
    }

    fn file(&mut self, path: String, place: Place) -> Result<()> {
        let (folder, file) = split_path(&path);
        let folder = split_path(folder).1;
        let name = if places::FRONT_PAGES.has(file) { folder } else { stem(file) };
        let is_other = places::FRONT_PAGES.has(file) && (place != Place::Tickets || number(folder).is_none());
        if places::SPECS.has(file) && place == Place::BesideMap {
            self.spec = Some(path);
        } else if !is_other && !places::MAPS.has(file) && !places::NOT_TICKETS.has(file) {
            self.candidates.push(Candidate { name: name.nfc().collect(), path, place });
        }
        if self.candidates.len() > MOST_TICKETS {
            let message = format!("{} holds more than {MOST_TICKETS} tickets.", self.folders[0]);
            return Err(Error::failed(message).hint("Split the map."));
        }
        Ok(())
    }
}

/// The number that a file's name opens with. `oauth2-flow` and `v1-scope` have none.
pub fn number(name: &str) -> Option<Number> {
    let (number, _) = Number::opening(name)?;
    let series = number.series.to_ascii_lowercase();
    let is_number = number.marked
        || name.starts_with(&number.series)
        || (series.len() <= 2 && series != "v")
        || TYPES.exactly(&series).is_some();
    is_number.then_some(number)
}

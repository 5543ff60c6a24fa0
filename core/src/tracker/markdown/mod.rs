//! Maps kept as Markdown files in a folder.

mod assemble;
mod discover;
mod document;
mod files;
mod listing;
mod places;
mod reader;
#[cfg(test)]
mod tests;
mod ticket;
mod watcher;
mod watches;

use std::{path::Path, sync::Arc};

pub use watcher::Watcher;

use crate::{Error, model::Map};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// In the order of their paths. A map that has not changed is the same `Arc` as before.
    pub maps: Vec<Arc<Map>>,
    /// Folders that could not be read. A file that could not be is a finding on its map.
    pub failures: Vec<Error>,
}

/// Finds and reads every map in a folder.
pub fn read(folder: &Path) -> Reading {
    reader::Reader::new(folder.to_owned()).read()
}

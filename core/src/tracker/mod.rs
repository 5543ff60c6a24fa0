//! Reads maps from Markdown files and from GitHub, and keeps them fresh.

mod binding;
mod board;
mod failure;
mod feed;
pub mod github;
mod once;
mod snapshot;

pub use binding::{Binding, Bound, Refusal, Remote, Repository};
pub use failure::{Failure, FailureKind};
pub use feed::Feed;
pub use once::read_once;
pub use snapshot::*;

/// The shape that the feed needs of the Markdown tracker, which replaces this block.
pub mod markdown {
    use std::{
        path::{Path, PathBuf},
        sync::Arc,
    };

    pub struct Reading {
        pub maps: Vec<Arc<crate::model::Map>>,
        pub failures: Vec<crate::Error>,
    }

    pub fn read(_folder: &Path) -> Reading {
        Reading {
            maps: vec![],
            failures: vec![crate::Error::failed("This build cannot read Markdown maps.")],
        }
    }

    pub struct Watcher;

    impl Watcher {
        pub fn start(folder: PathBuf, publish: impl Fn(Reading) + Send + 'static) -> Self {
            std::thread::spawn(move || publish(read(&folder)));
            Self
        }

        pub fn refresh(&self) {}
    }
}

//! Reads maps from Markdown files and from GitHub, and keeps them fresh.

mod binding;
mod board;
mod failure;
mod feed;
pub mod github;
pub mod markdown;
mod once;
mod snapshot;

pub use binding::{Binding, Bound, Refusal, Remote, Repository};
pub use failure::{Failure, FailureKind};
pub use feed::Feed;
pub use once::{read_comments, read_once, read_once_with};
pub use snapshot::*;

//! Where a link in a ticket or a terminal leads. Anyone may have written it, so it leads only to a
//! web page or to a local file to look at, and never to something that the system would run.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use url::Url;

use crate::{Context, Error, Result, model::Source};

const LONGEST_TEXT: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Web(String),
    File(PathBuf),
}

impl Destination {
    /// `written_in` is the ticket or map of `folder` that holds the link.
    pub fn of(link: &str, written_in: Option<(&Path, &Source)>) -> Result<Self> {
        let base = match written_in {
            Some((folder, Source::File(path))) => Url::from_file_path(folder.join(path)).ok(),
            Some((_, Source::Issue { url, .. })) => Url::parse(url).ok(),
            None => None,
        };
        let url = Url::options()
            .base_url(base.as_ref())
            .parse(link)
            .context(|| format!("Could not follow {link}"))?;
        // Opening a file on another host would send it this account's credentials.
        let local = url.scheme() == "file" && url.host().is_none() && !url.path().starts_with("//");
        match url.to_file_path() {
            _ if matches!(url.scheme(), "http" | "https") => Ok(Self::Web(url.into())),
            Ok(path) if local => Ok(Self::File(path)),
            _ => Err(Error::usage(format!(
                "Only web pages and local files are opened, and {link} is neither."
            ))),
        }
    }
}

/// `None` for a folder, a binary file or a very long one.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let doing = || format!("Could not open {}", path.display());
    let file = path.metadata().context(doing)?;
    if !file.is_file() || file.len() > LONGEST_TEXT {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    File::open(path).context(doing)?.take(LONGEST_TEXT).read_to_end(&mut bytes).context(doing)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    Ok((!malformed && !text.contains('\0')).then(|| text.into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_relative_to_where_it_was_written() {
        let folder = std::env::temp_dir();
        let file = Source::File(".scratch/a/issues/01-x.md".into());
        let notes = Destination::of("../research/my%20notes.md#top", Some((&folder, &file)));
        assert_eq!(notes, Ok(Destination::File(folder.join(".scratch/a/research/my notes.md"))));
        let issue = Source::Issue {
            repository: "o/r".into(),
            number: 1,
            url: "https://github.com/o/r/issues/1".into(),
        };
        let other = Destination::of("../pull/2", Some((&folder, &issue)));
        assert_eq!(other, Ok(Destination::Web("https://github.com/o/r/pull/2".into())));
    }

    #[test]
    fn nothing_that_the_system_would_run_or_mount_is_followed() {
        let (folder, file) = (std::env::temp_dir(), Source::File("map.md".into()));
        for link in [
            "javascript:alert(1)",
            "ms-msdt:/id x",
            "ssh://host",
            "file://host/x",
            r"\\host\x",
            "file:////host/x",
        ] {
            let followed = Destination::of(link, Some((&folder, &file)));
            let remote = |path: &Path| {
                path.to_string_lossy().starts_with(r"\\") || path.to_string_lossy().starts_with("//")
            };
            assert!(
                matches!(&followed, Ok(Destination::File(path)) if link.starts_with("file:////") && !remote(path))
                    || followed.is_err(),
                "{link}: {followed:?}"
            );
        }
    }
}

//! `SKILL.md` folders, put into a step's prompt so that any agent can use them.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::text::read_file;
use crate::{Context, Error, Result, digest::hex, env::Environment};

const PLACES: [&str; 2] = [".agents/skills", ".claude/skills"];
const MOST_TEXT: u64 = 256 << 10;
const MOST_FILES: usize = 2_000;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    pub folder: PathBuf,
    /// Without the front matter.
    pub instructions: String,
    /// Of every file in the folder, since the instructions may say to read or run them.
    pub digest: String,
}

impl Skill {
    /// The project's own comes before the one in the home directory.
    pub(super) fn load(project: &Path, environment: &Environment, name: &str) -> Result<Self> {
        let folders = [project]
            .into_iter()
            .chain(environment.home())
            .flat_map(|root| PLACES.map(|place| root.join(place).join(name)));
        let mut entries = folders.flat_map(std::fs::read_dir).flatten().flatten();
        let file =
            entries.find(|entry| entry.file_name().eq_ignore_ascii_case("SKILL.md")).ok_or_else(|| {
                Error::usage(format!(
                    "There is no {name}/SKILL.md under {}, here or in your home.",
                    PLACES.join(" or ")
                ))
            })?;
        let (file, mut hasher) = (file.path(), Sha256::new());
        let folder = file.parent().unwrap_or(project).to_owned();
        let text = read_file(&file, MOST_TEXT)?;
        if body(&text).is_empty() {
            return Err(Error::usage(format!("{} holds no instructions.", file.display())));
        }
        // Runs with one hash share one stored copy of the skill, and that names its folder.
        hasher.update(folder.as_os_str().as_encoded_bytes());
        hasher.update(&text);

        let doing = || format!("Could not read {}", folder.display());
        let is_kept = |entry: &walkdir::DirEntry| {
            ![".git", "__pycache__"].iter().any(|name| entry.file_name() == *name)
        };
        let (mut count, mut bytes) = (0, 0);
        for entry in walkdir::WalkDir::new(&folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_kept)
        {
            let entry = entry.context(doing)?;
            (count, bytes) = (count + 1, bytes + entry.metadata().context(doing)?.len());
            if count > MOST_FILES || bytes > MOST_BYTES {
                return Err(Error::usage(format!(
                    "The skill {name} holds more than {MOST_FILES} files or {} MB.",
                    MOST_BYTES >> 20
                )));
            }
            if entry.file_type().is_file() && entry.path() != file {
                hasher.update(entry.path().as_os_str().as_encoded_bytes());
                hasher.update(Sha256::digest(std::fs::read(entry.path()).context(doing)?));
            }
        }
        Ok(Self { instructions: body(&text).to_owned(), digest: hex(&hasher.finalize()[..16]), folder })
    }
}

fn body(text: &str) -> &str {
    let text = text.trim();
    match Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), span)) => text[span.end..].trim(),
        _ => text,
    }
}

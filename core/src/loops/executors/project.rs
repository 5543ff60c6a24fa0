//! What a step's folder holds for the agents. Nobody is there to trust it, so it may instruct and forbid,
//! but not start a program.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    Error, Result, git,
    loops::{Headless, text::read_file},
};

const MOST_SETTINGS: u64 = 4 << 20;
const CLAUDE_SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// The files of these names in `place` and above it, up to the top of its repository.
fn files<'a>(place: &'a Path, names: &'a [&str]) -> impl Iterator<Item = PathBuf> {
    let top = git::enclosing(place).unwrap_or(place);
    let folders = place.ancestors().take_while(move |folder| folder.starts_with(top));
    folders.flat_map(|folder| names.iter().map(|name| folder.join(name))).filter(|file| file.exists())
}

/// Refuses an agent that would run the project's code as it starts, and has no switch against that.
pub(super) fn refuse_programs(agent: Headless, place: &Path) -> Result<()> {
    let (key, homes, settings): (_, &[_], &[_]) = match agent {
        Headless::Opencode => (
            "plugin",
            &[".opencode/plugin", ".opencode/plugins"],
            &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        ),
        Headless::CursorAgent => ("hook", &[".cursor/hooks.json"], &CLAUDE_SETTINGS),
        Headless::Claude | Headless::Codex | Headless::Pi => return Ok(()),
    };
    // Their JSON may have comments, so it is only searched. An escaped letter could spell the key.
    let marks = [&format!("\"{key}\""), &format!("\"{key}s\""), r"\u006", r"\u007"];
    let has_key = |file: &PathBuf| {
        read_file(file, MOST_SETTINGS).map_or(true, |text| marks.iter().any(|mark| text.contains(mark)))
    };
    files(place, homes).chain(files(place, settings).filter(has_key)).next().map_or(Ok(()), |file| {
        let (name, file) = (agent.id(), file.display());
        Err(Error::usage(format!("{name} would run the project's {key}s, unconfined: see {file}.")).hint(
            format!("Bind the step to claude or codex, or move them to your own configuration of {name}."),
        ))
    })
}

/// claude's rules against a tool, which hold though the rest of their files is not loaded. A worktree
/// lacks the local file, so the person's own `folder` counts too.
pub(super) fn claude_denials(place: &Path, folder: &Path) -> Vec<String> {
    let mut denials = BTreeSet::new();
    for file in [place, folder].into_iter().flat_map(|start| files(start, &CLAUDE_SETTINGS)) {
        // claude itself passes over a file that it cannot read.
        let text = read_file(&file, MOST_SETTINGS).unwrap_or_default();
        let settings: Value = text.parse().unwrap_or_default();
        let rules = ["deny", "ask"].into_iter().filter_map(|kind| settings["permissions"][kind].as_array());
        denials.extend(rules.flatten().filter_map(Value::as_str).map(str::to_owned));
    }
    denials.into_iter().collect()
}

/// The instructions that opencode would have found by itself.
pub(super) fn opencode_instructions(place: &Path) -> Vec<String> {
    let named = |name| files(place, &[name]).map(|file| file.display().to_string()).collect::<Vec<_>>();
    ["AGENTS.md", "CLAUDE.md"].into_iter().map(named).find(|found| !found.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_programs_inside_the_repository_refuse_an_agent() {
        for (agent, file, text, is_refused) in [
            (Headless::Opencode, "top/.opencode/plugin/a.ts", "", true),
            (Headless::Opencode, "top/app/opencode.jsonc", r#"{"\u0070lugin": ["./a.js"]}"#, true),
            (Headless::Opencode, "top/app/opencode.json", r#"{"username": "Zo\u00eb, of plugins"}"#, false),
            (Headless::Opencode, ".opencode/plugin/a.ts", "", false),
            (Headless::Codex, "top/.opencode/plugin/a.ts", "", false),
            (Headless::CursorAgent, "top/app/.cursor/hooks.json", "", true),
            (Headless::CursorAgent, "top/.claude/settings.json", r#"{"hooks": {}}"#, true),
        ] {
            let root = tempfile::tempdir().unwrap();
            let [path, git, place] = [file, "top/.git", "top/app"].map(|path| root.path().join(path));
            for folder in [path.parent().unwrap(), &git, &place] {
                fs::create_dir_all(folder).unwrap();
            }
            fs::write(path, text).unwrap();
            assert_eq!(refuse_programs(agent, &place).is_err(), is_refused, "{file}");
        }
    }
}

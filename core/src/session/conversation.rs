//! Finds out whether an agent can continue a conversation, and by which id.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::Conversation;
use crate::{
    Context, Error, Result,
    agent::{Agent, AgentSetup, LaunchPlan},
    env::{self, Environment},
};

/// The first prompt comes after the agent's own instructions, well inside this much of a record.
const OPENING: u64 = 2 << 20;
const PATIENCE: Duration = Duration::from_secs(30);
/// Each takes a run of opencode, and ours is nearly always the first.
const MOST_EXPORTS: usize = 8;

/// `None` when the agent has no record of it, as after a kill at its first dialog. An error means
/// that it may have one.
pub fn agents_own_id(
    conversation: &Conversation,
    cwd: &Path,
    setup: &AgentSetup,
    environment: &Environment,
) -> Result<Option<String>> {
    let search = Search { conversation, cwd, command: setup.command(&conversation.agent), environment };
    let found = match &conversation.agent {
        // They keep their records by directory. In another, pi would open an empty conversation.
        Agent::Claude | Agent::Pi if conversation.place != cwd => Ok(None),
        Agent::Claude => search.by_name(&search.directory("CLAUDE_CONFIG_DIR", ".claude").join("projects")),
        Agent::Pi => search.by_name(&search.pi_directory()),
        Agent::Codex => search.in_codex(&search.directory("CODEX_HOME", ".codex").join("sessions")),
        Agent::Opencode => search.in_opencode(),
        Agent::Custom(name) => {
            Ok(setup.custom(name).filter(|custom| !custom.resume.is_empty()).map(|_| conversation.id.clone()))
        }
    };
    found.map_err(|cause| {
        let agent = conversation.agent.name();
        Error::failed(format!(
            "The conversation with {agent} could not be looked up, so nothing was started."
        ))
        .hint(cause.message)
    })
}

struct Search<'a> {
    conversation: &'a Conversation,
    cwd: &'a Path,
    command: Vec<String>,
    environment: &'a Environment,
}

impl Search<'_> {
    /// As the agent sees it, when its command begins with `env NAME=value` too.
    fn variable(&self, name: &str) -> Option<PathBuf> {
        let assigned = self.command.iter().rev().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        let value = assigned.map(AsRef::as_ref).or(self.environment.get(name));
        value.filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    fn in_home(&self, path: impl AsRef<Path>) -> PathBuf {
        self.environment.home().unwrap_or(self.cwd).join(path)
    }

    fn directory(&self, variable: &str, usual: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.in_home(usual), |chosen| self.cwd.join(chosen))
    }

    /// A flag beats a variable, which beats the project's setting and then the person's.
    fn pi_directory(&self) -> PathBuf {
        let flag =
            |name| self.command.windows(2).rfind(|pair| pair[0] == name).map(|pair| PathBuf::from(&pair[1]));
        let resolve = |path: PathBuf| {
            path.strip_prefix("~").map_or_else(|_| self.cwd.join(&path), |rest| self.in_home(rest))
        };
        let setting = |folder: &Path| {
            let bytes = fs::read(folder.join("settings.json")).ok()?;
            let settings: Value = encoding_rs::UTF_8.decode(&bytes).0.parse().ok()?;
            settings["sessionDir"].as_str().filter(|path| !path.is_empty()).map(PathBuf::from)
        };
        let own = flag("--agent-dir").or_else(|| self.variable("PI_CODING_AGENT_DIR"));
        let own = own.map_or_else(|| self.in_home(".pi/agent"), resolve);
        let chosen = flag("--session-dir")
            .or_else(|| self.variable("PI_CODING_AGENT_SESSION_DIR"))
            .or_else(|| setting(&self.cwd.join(".pi")))
            .or_else(|| setting(&own));
        chosen.map_or_else(|| own.join("sessions"), resolve)
    }

    fn by_name(&self, directory: &Path) -> Result<Option<String>> {
        let id = &self.conversation.id;
        let name = format!("{id}.jsonl");
        first_record(directory, 2, |file| Ok(file.to_string_lossy().ends_with(&name).then(|| id.clone())))
    }

    fn has_our_mark(&self, text: &[u8]) -> bool {
        memchr::memmem::find(text, self.conversation.id.as_bytes()).is_some()
    }

    /// Codex chooses its own id, so its record is known by our mark in the prompt. Threads that it starts
    /// for itself repeat the prompt, and have an object for their source.
    fn in_codex(&self, directory: &Path) -> Result<Option<String>> {
        let since = self.conversation.began - Duration::from_secs(3600);
        first_record(directory, 4, |file| {
            if jiff::Timestamp::try_from(fs::metadata(file)?.modified()?).is_ok_and(|written| written < since)
            {
                return Ok(None);
            }
            let mut opening = Vec::new();
            File::open(file)?.take(OPENING).read_to_end(&mut opening)?;
            if !self.has_our_mark(&opening) {
                return Ok(None);
            }
            let first: Value =
                serde_json::from_slice(opening.split(|&byte| byte == b'\n').next().unwrap_or_default())?;
            let about = &first["payload"];
            Ok(about["id"].as_str().filter(|_| !about["source"].is_object()).map(str::to_owned))
        })
    }

    /// opencode chooses its own id too, and keeps its records in a database, so it is asked.
    fn in_opencode(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Listed {
            id: String,
            created: i64,
            directory: Option<PathBuf>,
        }
        // Unasked, it lists only the hundred that were used last. With none it prints nothing.
        let listed = self.ask_opencode(&["session", "list", "--format", "json", "--max-count", "100000"])?;
        if listed.trim_ascii().is_empty() {
            return Ok(None);
        }
        let mut later: Vec<Listed> =
            serde_json::from_slice(&listed).context(|| "Could not read opencode's list of sessions")?;
        later.retain(|one| one.created >= self.conversation.began.as_millisecond());
        later.sort_by_key(|one| (one.directory.as_ref() != Some(&self.conversation.place), one.created));
        first(later.into_iter().take(MOST_EXPORTS).map(|Listed { id, .. }| {
            Ok(self.has_our_mark(&self.ask_opencode(&["export", &id])?).then_some(id))
        }))
    }

    fn ask_opencode(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        // These commands refuse the flags of a conversation, such as `--model`, that an override may add.
        let names_it = |word: &str| {
            Path::new(word).file_name().is_some_and(|name| name.to_string_lossy().starts_with("opencode"))
        };
        let flags = self.command.windows(2).position(|pair| names_it(&pair[0]) && pair[1].starts_with('-'));
        let program = &self.command[..flags.map_or(self.command.len(), |last| last + 1)];
        let plan = LaunchPlan::new(program.iter().map(String::as_str).chain(arguments.iter().copied()));
        let output = self.environment.prepare(&plan, self.cwd)?.output(PATIENCE)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said: String = env::readable(&output.stderr, self.environment).chars().take(300).collect();
        Err(Error::failed(format!("`opencode {}` failed ({}). {said}", arguments.join(" "), output.status)))
    }
}

/// Looks at the records under a directory, in the order of their names.
fn first_record(
    directory: &Path,
    depth: usize,
    look: impl Fn(&Path) -> io::Result<Option<String>>,
) -> Result<Option<String>> {
    let entries = WalkDir::new(directory).max_depth(depth).follow_links(true).sort_by_file_name();
    first(entries.into_iter().map(|entry| {
        let is_record = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "jsonl");
        let file = entry.map(walkdir::DirEntry::into_path).map_err(io::Error::from);
        match file.and_then(|file| if is_record(&file) { look(&file) } else { Ok(None) }) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.context(|| format!("Could not search {}", directory.display())),
        }
    }))
}

/// A look that failed matters only if no other finds it.
fn first(looks: impl Iterator<Item = Result<Option<String>>>) -> Result<Option<String>> {
    let mut outcome = Ok(None);
    for look in looks {
        match look {
            Ok(Some(id)) => return Ok(Some(id)),
            other => outcome = outcome.and(other),
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Platform;

    /// In a home that holds `files`, and a folder `work` in it. Words with `=` before the command are variables.
    fn find(agent: Agent, command: &str, files: &[(&str, &str)]) -> Result<Option<String>> {
        find_in("work", agent, command, files)
    }

    fn find_in(cwd: &str, agent: Agent, command: &str, files: &[(&str, &str)]) -> Result<Option<String>> {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        for (path, text) in files {
            let path = home.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut words = command.split(' ').peekable();
        let set = words.next_if(|word| word.contains('=')).and_then(|word| word.split_once('='));
        let variables = ["HOME", "USERPROFILE"].map(|name| (name, home));
        let variables = variables.into_iter().chain(set.map(|(name, value)| (name, Path::new(value))));
        let overrides = [(agent.id().to_owned(), words.map(str::to_owned).collect())].into();
        let (began, place) = (jiff::Timestamp::now(), home.join("work"));
        agents_own_id(
            &Conversation { agent, id: "our-mark".into(), prompt: String::new(), began, place },
            &home.join(cwd),
            &AgentSetup { overrides, custom: Vec::new() },
            &Environment::new(Platform::HERE, variables),
        )
    }

    #[test]
    fn claude_continues_only_a_conversation_that_it_wrote_down() {
        let find = |command, file| find(Agent::Claude, command, &[(file, "")]).unwrap();
        assert_eq!(find("claude", ".claude/projects/-x/another.jsonl"), None);
        assert_eq!(find("claude", ".claude/projects/-x/our-mark.jsonl").unwrap(), "our-mark");
        for command in
            ["CLAUDE_CONFIG_DIR=own claude", "CLAUDE_CONFIG_DIR=x env CLAUDE_CONFIG_DIR=own claude"]
        {
            assert!(find(command, "work/own/projects/-x/our-mark.jsonl").is_some(), "{command}");
        }
    }

    #[test]
    fn pi_is_followed_to_wherever_it_is_told_to_keep_its_records() {
        let persons = (".pi/agent/settings.json", "\u{feff}{\"sessionDir\": \"~/mine\"}");
        let projects = ("work/.pi/settings.json", r#"{"sessionDir": "ours"}"#);
        for (command, settings, folder) in [
            ("pi", &[][..], ".pi/agent/sessions/--x--"),
            ("PI_CODING_AGENT_DIR=~/other pi", &[], "other/sessions/--x--"),
            ("PI_CODING_AGENT_DIR=~/other pi --agent-dir own", &[], "work/own/sessions/--x--"),
            ("pi", &[persons], "mine"),
            ("pi", &[persons, projects], "work/ours"),
            ("PI_CODING_AGENT_SESSION_DIR=~/set pi", &[projects], "set"),
            ("PI_CODING_AGENT_SESSION_DIR=~/set pi --session-dir ~/given", &[], "given"),
        ] {
            let record = format!("{folder}/2027_our-mark.jsonl");
            let files = [settings, &[(record.as_str(), "")]].concat();
            assert!(find(Agent::Pi, command, &files).unwrap().is_some(), "{command} {settings:?}");
        }
    }

    #[test]
    fn pi_does_not_continue_in_a_folder_that_has_moved() {
        let records = [(".pi/agent/sessions/--x--/2027_our-mark.jsonl", "")];
        assert_eq!(find_in("moved", Agent::Pi, "pi", &records), Ok(None));
    }

    #[test]
    fn the_codex_record_is_the_one_with_our_mark_that_a_person_started() {
        let records = [
            (".codex/sessions/2027/01/02/0.jsonl", "garbled our-mark"),
            (".codex/sessions/2027/01/02/1.jsonl", "{\"payload\":{\"id\":\"other\",\"source\":\"cli\"}}\n"),
            (".codex/sessions/2027/01/02/2.jsonl", "{\"payload\":{\"id\":\"own\",\"source\":{}}}\nour-mark"),
            (
                ".codex/sessions/2027/01/02/3.jsonl",
                "{\"payload\":{\"id\":\"it\",\"source\":\"cli\"}}\nour-mark",
            ),
        ];
        assert_eq!(find(Agent::Codex, "codex", &records).unwrap().unwrap(), "it");
        assert_eq!(find(Agent::Codex, "codex", &records[1..3]), Ok(None));
        assert!(find(Agent::Codex, "codex", &records[..3]).is_err());
    }
}

//! Finds out whether an agent can continue a conversation, and by which id.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use walkdir::WalkDir;

use super::{Conversation, Record};
use crate::{
    agent::{Agent, AgentSetup, LaunchPlan},
    env::Environment,
};

/// The first prompt comes after the agent's own instructions, well inside this much of a record.
const OPENING: u64 = 2 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

/// `None` when the agent has no record of it, as after a kill at its first dialog.
pub fn agents_own_id(record: &Record, setup: &AgentSetup, environment: &Environment) -> Option<String> {
    let conversation = record.conversation.as_ref()?;
    let set = |name: &str| environment.get(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let directory =
        |variable: &str, usual: &str| set(variable).or_else(|| Some(environment.home()?.join(usual)));
    let named_for_it = |directory: PathBuf| {
        let name = format!("{}.jsonl", conversation.id);
        let found = records(&directory, conversation).any(|file| file.to_string_lossy().ends_with(&name));
        found.then(|| conversation.id.clone())
    };
    match &conversation.agent {
        // They keep their records by directory. In another, pi would open an empty conversation.
        Agent::Claude | Agent::Pi if conversation.place != record.cwd() => None,
        Agent::Claude => named_for_it(directory("CLAUDE_CONFIG_DIR", ".claude")?.join("projects")),
        Agent::Pi => named_for_it(match set("PI_CODING_AGENT_SESSION_DIR") {
            Some(chosen) => record.cwd().join(chosen),
            None => directory("PI_CODING_AGENT_DIR", ".pi/agent")?.join("sessions"),
        }),
        Agent::Codex => in_codex(&directory("CODEX_HOME", ".codex")?.join("sessions"), conversation),
        Agent::Opencode => in_opencode(record.cwd(), conversation, setup, environment),
        Agent::Custom(name) => (!setup.custom(name)?.resume.is_empty()).then(|| conversation.id.clone()),
    }
}

/// The session records that were written to since the conversation began, oldest name first.
fn records(directory: &Path, conversation: &Conversation) -> impl Iterator<Item = PathBuf> {
    let since = conversation.began - Duration::from_secs(3600);
    let is_recent = move |time: SystemTime| jiff::Timestamp::try_from(time).is_ok_and(|time| time >= since);
    let entries = WalkDir::new(directory).max_depth(4).sort_by_file_name().into_iter().flatten();
    entries
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "jsonl"))
        .filter(move |entry| entry.metadata().is_ok_and(|file| file.modified().is_ok_and(is_recent)))
        .map(walkdir::DirEntry::into_path)
}

/// Codex chooses its own id, so its record is known by our mark in the prompt. Threads that it starts
/// for itself repeat the prompt, and have an object for their source.
fn in_codex(directory: &Path, conversation: &Conversation) -> Option<String> {
    records(directory, conversation).find_map(|file| {
        let mut opening = Vec::new();
        File::open(file).ok()?.take(OPENING).read_to_end(&mut opening).ok()?;
        memchr::memmem::find(&opening, conversation.id.as_bytes())?;
        let first: serde_json::Value =
            serde_json::from_slice(opening.split(|&byte| byte == b'\n').next()?).ok()?;
        let about = first.get("payload").filter(|about| !about["source"].is_object())?;
        about["id"].as_str().map(str::to_owned)
    })
}

/// opencode chooses its own id too, and keeps its records in a database, so it is asked.
fn in_opencode(
    cwd: &Path,
    conversation: &Conversation,
    setup: &AgentSetup,
    environment: &Environment,
) -> Option<String> {
    // These commands refuse the flags of a conversation, such as `--model`, that an override may add.
    let mut command = setup.command(&Agent::Opencode);
    let names_it = |word: &str| {
        Path::new(word).file_name().is_some_and(|name| name.to_string_lossy().starts_with("opencode"))
    };
    if let Some(last) = command.windows(2).position(|pair| names_it(&pair[0]) && pair[1].starts_with('-')) {
        command.truncate(last + 1);
    }
    let ask = |arguments: &[&str]| {
        let argv = command.iter().cloned().chain(arguments.iter().map(|&word| word.into()));
        let output =
            environment.prepare(&LaunchPlan::new(argv), cwd).and_then(|asking| asking.output(PATIENCE));
        Some(output.inspect_err(|error| tracing::warn!("{error}")).ok()?.stdout)
    };
    let listed = ask(&["session", "list", "--format", "json"])?;
    let listed: Vec<serde_json::Value> = serde_json::from_slice(&listed).ok()?;
    let began = conversation.began.as_millisecond();
    let mut later: Vec<_> = listed
        .iter()
        .filter_map(|session| {
            Some((session["created"].as_i64().filter(|&at| at >= began)?, session["id"].as_str()?))
        })
        .collect();
    later.sort_unstable();
    let has_our_mark = |id: &&str| {
        ask(&["export", id])
            .is_some_and(|text| memchr::memmem::find(&text, conversation.id.as_bytes()).is_some())
    };
    later.into_iter().take(8).map(|(_, id)| id).find(has_our_mark).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Platform, agent::prompt::Verb};

    fn find(agent: Agent, files: &[(&str, &str)]) -> Option<String> {
        find_after(agent, files, |_| {})
    }

    fn find_after(agent: Agent, files: &[(&str, &str)], change: fn(&mut Record)) -> Option<String> {
        let home = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = home.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut record = Record::new(home.path(), Verb::Start);
        record.conversation = Some(Conversation {
            agent,
            id: "our-mark".into(),
            prompt: String::new(),
            began: record.started,
            place: home.path().into(),
        });
        change(&mut record);
        let variables = ["HOME", "USERPROFILE"].map(|name| (name, home.path()));
        agents_own_id(&record, &AgentSetup::default(), &Environment::new(Platform::HERE, variables))
    }

    #[test]
    fn claude_continues_only_a_conversation_that_it_wrote_down() {
        assert_eq!(find(Agent::Claude, &[(".claude/projects/-x/another.jsonl", "")]), None);
        assert_eq!(find(Agent::Claude, &[(".claude/projects/-x/our-mark.jsonl", "")]).unwrap(), "our-mark");
    }

    #[test]
    fn pi_does_not_continue_in_a_folder_that_has_moved() {
        let records = [(".pi/agent/sessions/--x--/2027_our-mark.jsonl", "")];
        assert_eq!(find(Agent::Pi, &records).unwrap(), "our-mark");
        assert_eq!(find_after(Agent::Pi, &records, |record| record.folder.push("moved")), None);
    }

    #[test]
    fn the_codex_record_is_the_one_with_our_mark_that_a_person_started() {
        let records = [
            (
                ".codex/sessions/2027/01/02/rollout-1.jsonl",
                "{\"payload\":{\"id\":\"other\",\"source\":\"cli\"}}\n",
            ),
            (
                ".codex/sessions/2027/01/02/rollout-2.jsonl",
                "{\"payload\":{\"id\":\"own\",\"source\":{}}}\nour-mark",
            ),
            (
                ".codex/sessions/2027/01/02/rollout-3.jsonl",
                "{\"payload\":{\"id\":\"it\",\"source\":\"cli\"}}\nour-mark",
            ),
        ];
        assert_eq!(find(Agent::Codex, &records).unwrap(), "it");
    }
}

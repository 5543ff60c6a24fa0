//! The demo's loop: the `research` template, with the scripted agent in both of its roles.

use std::{io::Read, path::Path, time::Duration};

use perseverance_core::{
    Context, Result,
    env::Environment,
    git::Git,
    loops::{Binding, Engine, catalog},
    store::Store,
};
use serde_json::json;

use super::AGENT_COMMAND;

/// In place of a prompt, this makes the demo's agent read one from its input and print its answer.
pub const HEADLESS: &str = "unattended";

pub fn add_loop(store: &Store, project: &Path) -> Result<()> {
    let environment = &Environment::inherited();
    catalog::init(project, "research")?;
    let engine = Engine::new(store.clone(), environment.clone(), project)?;
    let program = std::env::current_exe().context(|| "Could not find the demo's agent")?;
    let argv = [&program.to_string_lossy(), AGENT_COMMAND, HEADLESS].map(str::to_owned).to_vec();
    for role in ["researcher", "reviewer"] {
        engine.bind(role, Some(Binding::Command(argv.clone())))?;
    }
    // With a commit, runs get worktrees. Without git they read the folder itself.
    let identity = ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"];
    if let Ok(git) = Git::new(environment, project) {
        let git = identity.iter().fold(git, |git, name| git.with_variable(&format!("GIT_{name}"), "demo"));
        let steps: [&[&str]; 3] =
            [&["init", "--quiet"], &["add", "--all"], &["commit", "--quiet", "--message=Sample"]];
        steps
            .into_iter()
            .try_for_each(|step| git.run(step).map(drop))
            .unwrap_or_else(|error| tracing::warn!("{error}"));
    }
    Ok(())
}

/// The first findings name no source for their main claim, so that the judge sends them back once.
pub fn play() -> Result<()> {
    let mut prompt = String::new();
    std::io::stdin().read_to_string(&mut prompt).context(|| "Could not read the prompt")?;
    let is_sourced = prompt.contains("README.md");
    let tell = |line: &str| {
        eprintln!("{line}");
        std::thread::sleep(Duration::from_millis(450));
    };
    tell("This is the demo's scripted agent. No model is called.");
    if prompt.contains("<rubric>") {
        tell("> Checking each claim against its source");
        let verdict = match is_sourced {
            true => {
                json!({ "passed": true, "feedback": "The answer is clear, and each claim names its source.", "missing": [] })
            }
            false => {
                json!({ "passed": false, "feedback": "The main claim has no source.", "missing": ["What README.md says of the app"] })
            }
        };
        println!("{verdict}");
        return Ok(());
    }
    ["> Reading the map's decisions", "> Looking for primary sources", "> Writing the findings"]
        .into_iter()
        .for_each(tell);
    let note = prompt.lines().find_map(|line| line.strip_prefix("The person who runs this loop says: "));
    let sources = if is_sourced || note.is_some() {
        "- `README.md`\n- The map's decisions"
    } else {
        "- The map's decisions"
    };
    println!(
        "Sync when the app opens, and treat any time in the background as a bonus.\n\n\
         These are sample findings: the demo's agent is scripted, and has looked nothing up.{}\n\n## Sources\n\n{sources}",
        note.map(|note| format!(" It did read your note: “{note}”")).unwrap_or_default()
    );
    Ok(())
}

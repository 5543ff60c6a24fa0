//! Each real agent's conversation is found again, where the person has moved the agent's records.

use std::fs;

use perseverance_core::{
    agent::{Agent, prompt::Verb},
    session::{Continuity, Record},
};

use crate::{
    sessions::Instance,
    support::{
        Sandbox,
        real::{self, Reply},
        scripted::write_map,
        wait_for,
    },
};

fn continues_with_its_home_moved(agent: Agent) {
    let mut sandbox = Sandbox::new();
    let model = real::agents(&mut sandbox, |_| Reply::text("Pelican."));
    write_map(&sandbox, &[("One", "task")]);
    let home = sandbox.home.clone();
    for (from, to) in
        [(".claude", "c"), (".claude.json", "c/.claude.json"), (".codex", "x"), (".pi/agent", "p")]
    {
        fs::rename(home.join(from), home.join(to)).unwrap();
    }
    let moved = [("CLAUDE_CONFIG_DIR", "c"), ("CODEX_HOME", "x"), ("XDG_DATA_HOME", "o")];
    sandbox.variables.extend(moved.map(|(name, to)| (name.into(), home.join(to).display().to_string())));
    sandbox.variables.push(("PI_CODING_AGENT_DIR".into(), "~/p".into()));
    let pi = fs::read_to_string(home.join("p/settings.json")).unwrap();
    fs::write(home.join("p/settings.json"), pi.replacen('{', r#"{"sessionDir": "~/talks","#, 1)).unwrap();

    let window = Instance::new(&sandbox, None, 4);
    let record = Record { agent: Some(agent), ..window.record(Verb::Ask, 1) };
    let id = window.sessions.open(record, window.feed.clone());
    let shows_the_reply = || {
        let roster = window.sessions.roster();
        roster.get(id).unwrap().terminal().is_some_and(|terminal| terminal.text().contains("Pelican."))
    };
    wait_for("the reply", shows_the_reply);
    // Time for the agent to write the reply down.
    std::thread::sleep(std::time::Duration::from_secs(3));
    window.end(id);

    window.resume(window.saved(id));
    assert_eq!(window.saved(id).continuity, Continuity::Kept);
    wait_for("the reply, from the agent's record", shows_the_reply);
    assert_eq!(model.requests().len(), 1);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn claude() {
    continues_with_its_home_moved(Agent::Claude);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn codex() {
    continues_with_its_home_moved(Agent::Codex);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn pi() {
    continues_with_its_home_moved(Agent::Pi);
}

#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode() {
    continues_with_its_home_moved(Agent::Opencode);
}

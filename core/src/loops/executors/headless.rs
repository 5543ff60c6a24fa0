//! Pure: how each agent is started with no person present. The prompt goes on standard input.

use serde_json::{Value, json};

use crate::{
    Error, Result,
    agent::{Agent, LaunchPlan},
    loops::{
        Headless,
        definition::{Conversation, Step},
    },
    settings::Settings,
};

/// An override written for attended work may hold one of these, and would undo the step's bounds.
const BYPASSES: [&str; 4] = ["--dangerously", "--yolo", "bypassPermissions", "danger-full-access"];

impl Headless {
    pub(super) fn attended(self) -> Option<Agent> {
        Agent::BUILT_IN.into_iter().find(|agent| agent.id() == self.id())
    }
}

/// The program, with the leading arguments of an override, unless the agent cannot keep to the step's bounds.
pub(super) fn command(agent: Headless, settings: &Settings, step: &Step) -> Result<Vec<String>> {
    let (name, id) = (agent.id(), &step.id);
    let refuse = |why: String| Err(Error::usage(why).hint("Bind the step to claude or codex."));
    let talk = step.action.conversation();
    if !step.writes.is_empty() && matches!(agent, Headless::Pi | Headless::Opencode) {
        return refuse(format!(
            "{name} has no sandbox to confine its writes, so it refuses `{id}`, which writes."
        ));
    }
    if agent == Headless::Pi && talk.is_some_and(|talk| talk.web) {
        return refuse(format!("{name} has no web tools, and `{id}` needs them."));
    }
    if agent == Headless::CursorAgent && talk.is_some_and(Conversation::has_tools) {
        return refuse(format!("{name} cannot be handed our tools for one run, and `{id}` lists some."));
    }
    let argv =
        agent.attended().map_or_else(|| vec![name.to_owned()], |agent| settings.agents.command(&agent));
    match argv.iter().find(|word| BYPASSES.iter().any(|flag| word.contains(flag))) {
        Some(flag) => {
            Err(Error::usage(format!("The override for {name} has {flag}, which a loop never passes."))
                .hint("Take it out in Settings, or bind the step to another agent."))
        }
        None => Ok(argv),
    }
}

pub(super) struct Request<'a> {
    pub model: Option<&'a str>,
    pub writes: bool,
    pub web: bool,
    /// The answer's schema, and a file that holds it.
    pub schema: Option<(&'a Value, &'a str)>,
}

pub(super) fn plan(agent: Headless, command: Vec<String>, request: &Request) -> LaunchPlan {
    let Request { model, writes, web, schema } = *request;
    let mut plan = LaunchPlan::new(command);
    let mut add = |words: &[&str]| plan.argv.extend(words.iter().map(|&word| word.to_owned()));
    match agent {
        Headless::Claude => {
            add(&["-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]);
            // In this mode Bash runs only file commands inside the folder, and what the person's rules allow.
            let (mode, edits) = if writes { ("acceptEdits", ",Edit,Write,Bash") } else { ("dontAsk", "") };
            let fetches = if web { ",WebSearch,WebFetch" } else { "" };
            add(&["--permission-mode", mode, &format!("--tools=Read,Grep,Glob{edits}{fetches}")]);
            if web {
                add(&["--allowedTools=WebSearch,WebFetch"]);
            }
            if let Some((schema, _)) = schema {
                add(&["--json-schema", &schema.to_string()]);
            }
        }
        Headless::Codex => {
            add(&[
                "exec",
                "--json",
                "--skip-git-repo-check",
                "-s",
                if writes { "workspace-write" } else { "read-only" },
            ]);
            add(&["-c", if web { r#"web_search="live""# } else { r#"web_search="disabled""# }]);
            add(&["-c", "sandbox_workspace_write.network_access=false"]);
            if let Some((_, file)) = schema.filter(|(schema, _)| is_strict(schema)) {
                add(&["--output-schema", file]);
            }
        }
        Headless::Pi => add(&["--mode", "json", "--no-session", "-t", "read,grep,find,ls"]),
        Headless::Opencode => add(&["run", "--format", "json"]),
        Headless::CursorAgent => {
            add(&["-p", "--output-format", "stream-json", "--sandbox", "enabled"]);
            // `--force` is its only way to write with no one to ask, and is confined by the sandbox above.
            add(if writes { &["--mode=agent", "--force"] } else { &["--mode=ask"] });
        }
    }
    if let Some(model) = model {
        add(&["--model", model]);
    }
    if agent == Headless::Opencode {
        let web = if web { "allow" } else { "deny" };
        let permissions = json!({
            "*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "list": "allow", "perseverance_*": "allow",
            "bash": "deny", "edit": "deny", "task": "deny", "webfetch": web, "websearch": web,
        });
        plan.set.push(("OPENCODE_PERMISSION".into(), permissions.to_string()));
    }
    let marks = agent.attended().map(|agent| agent.inherited_marks());
    plan.remove.extend(marks.into_iter().flatten().map(|&name| name.to_owned()));
    plan
}

/// OpenAI's API refuses a schema with an optional or undeclared field. Such a one is only in the prompt.
fn is_strict(schema: &Value) -> bool {
    match schema["type"].as_str() {
        Some("object") => schema["properties"].as_object().is_some_and(|fields| {
            schema["additionalProperties"] == false
                && schema["required"].as_array().is_some_and(|required| required.len() == fields.len())
                && fields.values().all(is_strict)
        }),
        Some("array") => is_strict(&schema["items"]),
        kind => kind.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(agent: Headless, writes: bool, web: bool) -> String {
        let plan = plan(agent, vec![agent.id().into()], &Request { model: None, writes, web, schema: None });
        plan.argv.iter().chain(plan.set.iter().map(|(_, value)| value)).cloned().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_plan_bypasses_permissions_or_has_more_than_the_step_allows() {
        for agent in Headless::ALL {
            for (writes, web) in [(false, false), (false, true), (true, false), (true, true)] {
                let words = words(agent, writes, web);
                let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
                assert!(!has(&BYPASSES), "{words}");
                assert!(writes || !has(&["Edit", "Bash", "-s workspace-write", "--force"]), "{words}");
                assert!(web || !has(&["WebFetch", "live", r#""webfetch":"allow""#]), "{words}");
                assert!(!has(&["--force"]) || has(&["--sandbox enabled"]), "{words}");
            }
        }
    }

    #[test]
    fn codex_gets_only_a_schema_that_its_api_accepts() {
        let has_flag = |required: Value| {
            let schema = json!({"type": "object", "properties": {"a": {"type": "string"}},
                "required": required, "additionalProperties": false});
            let request = Request { model: None, writes: false, web: false, schema: Some((&schema, "file")) };
            plan(Headless::Codex, vec![], &request).argv.contains(&"--output-schema".into())
        };
        assert!(has_flag(json!(["a"])) && !has_flag(json!([])));
    }
}

//! Pure: how each agent is started with no person present. The prompt goes on standard input.

use serde_json::{Value, json};

use crate::{
    Error, Result,
    agent::{Agent, LaunchPlan, mcp},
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
    // cursor-agent writes only with `--force`, which also lets its commands out of its sandbox.
    if !step.writes.is_empty() && !matches!(agent, Headless::Claude | Headless::Codex) {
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

#[derive(Default)]
pub(super) struct Request<'a> {
    pub model: Option<&'a str>,
    pub writes: bool,
    pub web: bool,
    /// The answer's schema, and a file that holds it.
    pub schema: Option<(&'a Value, &'a str)>,
    /// Folders that it may read besides the one that it works in.
    pub readable: &'a [String],
    /// The project's, for claude.
    pub denials: &'a [String],
    /// The project's files of them, for opencode.
    pub instructions: &'a [String],
    /// The person's own [`mcp::OPENCODE_CONFIG`].
    pub opencode_config: Option<&'a str>,
}

pub(super) fn plan(agent: Headless, command: Vec<String>, request: &Request) -> Result<LaunchPlan> {
    let mut plan = LaunchPlan::new(command);
    match agent {
        Headless::Claude => claude(&mut plan, request),
        Headless::Codex => codex(&mut plan, request),
        Headless::Pi => {
            add(&mut plan, &["--mode", "json", "--no-session", "--no-approve", "-t", "read,grep,find,ls"])
        }
        Headless::Opencode => opencode(&mut plan, request)?,
        // Without `--trust` it stops in any folder that is new to it, as every worktree is.
        Headless::CursorAgent => add(
            &mut plan,
            &["-p", "--output-format", "stream-json", "--trust", "--sandbox", "enabled", "--mode=ask"],
        ),
    }
    if let Some(model) = request.model {
        add(&mut plan, &["--model", model]);
    }
    let marks = agent.attended().map(|agent| agent.inherited_marks());
    plan.remove.extend(marks.into_iter().flatten().map(|&name| name.to_owned()));
    Ok(plan)
}

fn add(plan: &mut LaunchPlan, words: &[&str]) {
    plan.argv.extend(words.iter().map(|&word| word.to_owned()));
}

fn claude(plan: &mut LaunchPlan, &Request { writes, web, schema, readable, denials, .. }: &Request) {
    add(plan, &["-p", "--output-format", "stream-json", "--verbose"]);
    add(plan, &["--strict-mcp-config", "--no-session-persistence"]);
    // It asks no trust question here, and would run the project's hooks and helpers. Without the project's
    // settings, it reads a CLAUDE.md only from a folder that is added.
    add(plan, &["--setting-sources=user", "--add-dir=."]);
    plan.set.push(("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD".into(), "1".into()));
    plan.argv.extend(denials.iter().map(|rule| format!("--disallowedTools={rule}")));
    // In this mode Bash runs only file commands inside the folder, and what the person's rules allow.
    let (mode, edits) = if writes { ("acceptEdits", ",Edit,Write,Bash") } else { ("dontAsk", "") };
    let fetches = if web { ",WebSearch,WebFetch" } else { "" };
    add(plan, &["--permission-mode", mode, &format!("--tools=Read,Grep,Glob{edits}{fetches}")]);
    if web {
        add(plan, &["--allowedTools=WebSearch,WebFetch"]);
    }
    // `--add-dir` would also let a writing step change them.
    plan.argv.extend(readable.iter().map(|folder| format!("--allowedTools=Read(/{}/**)", rule_path(folder))));
    if let Some((schema, _)) = schema.filter(|(schema, _)| is_strict(schema)) {
        add(plan, &["--json-schema", &schema.to_string()]);
    }
    // Its memory would carry a worker's words to the judge, and `@path` in a ticket would attach that file.
    let off = ["CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_DISABLE_ATTACHMENTS"];
    plan.set.extend(off.map(|name| (name.into(), "1".into())));
}

/// An absolute path as claude's rules write it. What would end the rule or be read as a glob becomes `?`.
fn rule_path(folder: &str) -> String {
    let path = match folder.split_once(":\\").filter(|(drive, _)| drive.len() == 1) {
        Some((drive, rest)) => format!("/{}/{}", drive.to_lowercase(), rest.replace('\\', "/")),
        None => folder.to_owned(),
    };
    path.replace(['(', ')', '[', ']', '*', '\\'], "?")
}

fn codex(plan: &mut LaunchPlan, &Request { writes, web, schema, .. }: &Request) {
    // A command that one of its rules allows would run outside the sandbox.
    add(plan, &["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-rules"]);
    add(plan, &["-s", if writes { "workspace-write" } else { "read-only" }]);
    add(plan, &["-c", if web { r#"web_search="live""# } else { r#"web_search="disabled""# }]);
    add(plan, &["-c", "sandbox_workspace_write.network_access=false"]);
    if let Some((_, file)) = schema.filter(|(schema, _)| is_strict(schema)) {
        add(plan, &["--output-schema", file]);
    }
}

/// The last rule that matches wins and an agent's come last, so only an agent of our own has just these.
fn opencode(plan: &mut LaunchPlan, request: &Request) -> Result<()> {
    add(plan, &["run", "--format", "json", "--agent", mcp::NAME]);
    let web = if request.web { "allow" } else { "deny" };
    let outside: Value = request.readable.iter().map(|folder| (format!("{folder}/*"), "allow")).collect();
    let permission = json!({
        "*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "list": "allow",
        format!("{}_*", mcp::NAME): "allow", "webfetch": web, "websearch": web, "external_directory": outside,
    });
    let agent = json!({ "mode": "primary", "permission": permission });
    // It would start the project's MCP servers and tools. Its search for instructions stops too.
    plan.set.push(("OPENCODE_DISABLE_PROJECT_CONFIG".into(), "1".into()));
    mcp::configure_opencode(plan, request.opencode_config, "agent", |config| {
        config["agent"][mcp::NAME] = agent;
        let theirs = config["instructions"].as_array().into_iter().flatten().filter_map(Value::as_str);
        config["instructions"] = theirs.chain(request.instructions.iter().map(String::as_str)).collect();
    })
}

/// Whether an agent can itself be held to the schema. OpenAI's API refuses an optional or undeclared field,
/// and each agent refuses some of JSON Schema's words. Any other schema is only in the prompt.
fn is_strict(schema: &Value) -> bool {
    const WORDS: [&str; 7] =
        ["type", "description", "enum", "items", "properties", "required", "additionalProperties"];
    let is_plain =
        schema.as_object().is_some_and(|schema| schema.keys().all(|word| WORDS.contains(&&**word)));
    is_plain
        && match schema["type"].as_str() {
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
        let plan =
            plan(agent, vec![agent.id().into()], &Request { writes, web, ..Request::default() }).unwrap();
        plan.argv.iter().chain(plan.set.iter().map(|(_, value)| value)).cloned().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_plan_bypasses_permissions_or_has_more_than_the_step_allows() {
        for agent in Headless::ALL {
            for (writes, web) in [(false, false), (false, true), (true, false), (true, true)] {
                let words = words(agent, writes, web);
                let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
                assert!(!has(&BYPASSES) && !has(&["--force"]), "{words}");
                assert!(writes || !has(&["Edit", "Bash", "-s workspace-write"]), "{words}");
                assert!(web || !has(&["WebFetch", "live", r#""webfetch":"allow""#]), "{words}");
            }
        }
    }

    #[test]
    fn codex_gets_only_a_schema_that_its_api_accepts() {
        let has_flag = |field: Value, required: Value| {
            let schema = json!({"type": "object", "properties": {"a": field},
                "required": required, "additionalProperties": false});
            let request = Request { schema: Some((&schema, "file")), ..Request::default() };
            plan(Headless::Codex, vec![], &request).unwrap().argv.contains(&"--output-schema".into())
        };
        assert!(has_flag(json!({"type": "string"}), json!(["a"])));
        assert!(!has_flag(json!({"type": "string"}), json!([])));
        assert!(!has_flag(json!({"type": "string", "format": "uri"}), json!(["a"])));
    }

    #[test]
    fn a_windows_folder_is_named_as_claude_matches_it() {
        assert_eq!(rule_path(r"C:\Users\Zoë (work)\skills"), "/c/Users/Zoë ?work?/skills");
    }
}

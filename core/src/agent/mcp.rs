//! Handing our MCP server to an agent for one run, by argv and environment alone.

use serde_json::{Value, json};

use super::{Agent, LaunchPlan};
use crate::{Error, Result};

pub(crate) const NAME: &str = "perseverance";

/// `{"command", "args"}`: how pi's extension, or a custom agent, finds the server.
pub const VARIABLE: &str = "PERSEVERANCE_MCP";
pub const OPENCODE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// How long one call may ask to wait.
pub const LONGEST_WAIT_MS: u64 = 3_600_000;

/// pi takes a server for one run only from an extension.
pub const PI_EXTENSION: &str = r#"export default (pi) =>
  pi.registerMcpServer("perseverance", { ...JSON.parse(process.env.PERSEVERANCE_MCP), exposure: "direct" });
"#;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub argv: Vec<String>,
    pub tools: Vec<&'static str>,
    /// Nobody is there to approve a call, so these tools, and no others, are approved by name.
    pub unattended: bool,
    /// The names that commands and `gh` may need. codex passes a server only those that it is told to.
    pub variables: Vec<String>,
    /// A file that holds [`PI_EXTENSION`].
    pub pi_extension: String,
    /// The person's own [`OPENCODE_CONFIG`], which ours is added to.
    pub opencode_config: Option<String>,
}

impl Server {
    /// Call it last: it adds to the plan's own list of pi's tools and configuration of opencode.
    pub fn attach(&self, agent: &Agent, plan: &mut LaunchPlan) -> Result<()> {
        let Some((command, args)) = self.argv.split_first().filter(|_| !self.tools.is_empty()) else {
            return Ok(());
        };
        let names =
            || self.tools.iter().map(|tool| format!("mcp__{NAME}__{tool}")).collect::<Vec<_>>().join(",");
        let mut flags = Vec::new();
        match agent {
            // Each flag has its value after `=`, or it would take the prompt for another one.
            Agent::Claude => {
                // Otherwise the model spends a round trip to load the tools.
                let server = json!({"command": command, "args": args, "alwaysLoad": true});
                flags.push(format!("--mcp-config={}", json!({"mcpServers": {NAME: server}})));
                flags.extend(self.unattended.then(|| format!("--allowedTools={}", names())));
            }
            Agent::Codex => {
                let mut server = toml::Table::new();
                server.insert("command".into(), command.as_str().into());
                server.insert("args".into(), args.to_vec().into());
                server.insert("env_vars".into(), self.variables.clone().into());
                // The other agents' limits are put off by our reports of progress.
                server.insert("tool_timeout_sec".into(), (LONGEST_WAIT_MS as i64 / 1000 + 60).into());
                // What it allows a model that it knows. For any other it would cut a page in half.
                let limit = |&tool: &&str| (tool.to_owned(), toml::toml!(output_token_limit = 10000).into());
                server.insert("tools".into(), toml::Value::Table(self.tools.iter().map(limit).collect()));
                if self.unattended {
                    server.insert("default_tools_approval_mode".into(), "approve".into());
                    server.insert("required".into(), true.into());
                }
                flags.extend(["-c".to_owned(), format!("mcp_servers.{NAME}={}", toml::Value::Table(server))]);
            }
            Agent::Pi => {
                flags.extend(["-e".to_owned(), self.pi_extension.clone()]);
                let mut options = plan.argv.iter().take_while(|argument| *argument != "--");
                let list = options.position(|argument| argument == "-t" || argument == "--tools");
                // A list of `+name` and `-name` leaves our tools on, and may hold no plain name.
                if let Some(list) = list.and_then(|flag| plan.argv.get_mut(flag + 1))
                    && !list.starts_with(['+', '-'])
                {
                    *list = format!("{list},{}", names());
                }
            }
            Agent::Opencode => {
                let server = json!({"type": "local", "command": self.argv});
                configure_opencode(plan, self.opencode_config.as_deref(), "mcp", |config| {
                    config["mcp"][NAME] = server
                })?;
            }
            Agent::Custom(_) => {}
        }
        if matches!(agent, Agent::Pi | Agent::Custom(_)) {
            plan.set.push((VARIABLE.into(), json!({"command": command, "args": args}).to_string()));
        }
        // An override such as `npx -- codex` has a `--` of its own, so ours is the one before the prompt.
        let end = plan.argv.len();
        let place = end.checked_sub(2).filter(|&index| plan.argv[index] == "--").unwrap_or(end);
        plan.argv.splice(place..place, flags);
        Ok(())
    }
}

/// Changes opencode's configuration, which is the plan's, or else `theirs`. `section` can take a new key.
pub(crate) fn configure_opencode(
    plan: &mut LaunchPlan,
    theirs: Option<&str>,
    section: &str,
    change: impl FnOnce(&mut Value),
) -> Result<()> {
    let planned = plan.set.iter().position(|(name, _)| name == OPENCODE_CONFIG);
    let planned = planned.map(|index| plan.set.remove(index).1);
    let text = planned.as_deref().or(theirs).filter(|text| !text.trim().is_empty()).unwrap_or("{}");
    let mut config = (serde_json::from_str::<Value>(text).ok())
        .filter(|config| config.is_object() && (config[section].is_null() || config[section].is_object()))
        .ok_or_else(|| {
            Error::usage(format!(
                "Nothing can be added to {OPENCODE_CONFIG}, which is not a plain JSON object."
            ))
            .hint("Mend that variable.")
        })?;
    change(&mut config);
    plan.set.push((OPENCODE_CONFIG.into(), config.to_string()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(unattended: bool) -> Server {
        Server {
            argv: vec![r#"C:\my "apps"\p.exe"#.into(), "mcp".into()],
            tools: vec!["map_brief"],
            unattended,
            variables: vec!["CARGO_HOME".into()],
            pi_extension: "tools.js".into(),
            opencode_config: Some(r#"{"theme": "mine", "mcp": {"other": {}}}"#.into()),
        }
    }

    fn attached(agent: &Agent, unattended: bool, argv: &[&str]) -> LaunchPlan {
        let mut plan = LaunchPlan::new(argv.iter().copied());
        server(unattended).attach(agent, &mut plan).unwrap();
        plan
    }

    #[test]
    fn an_attended_agent_gets_the_server_ahead_of_its_prompt_and_no_approval() {
        for agent in [Agent::Claude, Agent::Codex, Agent::Pi] {
            let argv = attached(&agent, false, &["npx", "--", "agent", "--", "-t"]).argv;
            assert_eq!(argv[..3], ["npx", "--", "agent"]);
            assert_eq!(argv[argv.len() - 2..], ["--", "-t"]);
            assert!(
                argv.len() > 5 && !argv.concat().contains("allow") && !argv.concat().contains("approv"),
                "{argv:?}"
            );
        }
    }

    #[test]
    fn codex_reads_back_an_awkward_path() {
        let argv = attached(&Agent::Codex, true, &["codex", "exec"]).argv;
        let config: toml::Table = argv[3].parse().unwrap();
        assert_eq!(config["mcp_servers"][NAME]["command"].as_str().unwrap(), server(true).argv[0]);
    }

    #[test]
    fn an_unattended_agent_may_call_our_tools_by_name() {
        let claude = attached(&Agent::Claude, true, &["claude", "-p"]).argv;
        assert_eq!(claude[3], "--allowedTools=mcp__perseverance__map_brief");
        let pi = attached(&Agent::Pi, true, &["pi", "-t", "read"]).argv;
        assert_eq!(pi, ["pi", "-t", "read,mcp__perseverance__map_brief", "-e", "tools.js"]);
        assert_eq!(attached(&Agent::Pi, false, &["pi", "-t", "+codemode"]).argv[2], "+codemode");
    }

    #[test]
    fn opencode_keeps_the_persons_configuration() {
        let config: Value = attached(&Agent::Opencode, false, &["opencode"]).set[0].1.parse().unwrap();
        assert_eq!((&config["theme"], &config["mcp"]["other"]), (&json!("mine"), &json!({})));
        assert_eq!(config["mcp"][NAME]["command"][1], "mcp");

        let broken = Server { opencode_config: Some("[".into()), ..server(false) };
        assert!(broken.attach(&Agent::Opencode, &mut LaunchPlan::default()).is_err());
    }
}

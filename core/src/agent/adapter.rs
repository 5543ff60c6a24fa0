//! How each agent is started and resumed with a person present.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::LaunchPlan;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Pi,
    Opencode,
    /// One of [`AgentSetup::custom`], by name.
    Custom(String),
}

impl Agent {
    /// In the order in which they are looked for.
    pub const BUILT_IN: [Self; 4] = [Self::Claude, Self::Codex, Self::Pi, Self::Opencode];

    /// The word for it in settings and on the command line, and a built-in one's program.
    pub fn id(&self) -> &str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Opencode => "opencode",
            Self::Custom(name) => name,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "Pi",
            Self::Opencode => "opencode",
            Self::Custom(name) => name,
        }
    }

    /// Variables by which it would take itself for a child of the agent that started this app.
    pub fn inherited_marks(&self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT"],
            Self::Pi => &["PI_CODING_AGENT", "PI_SESSION_FILE", "PI_SESSION_ID"],
            Self::Codex | Self::Opencode | Self::Custom(_) => &[],
        }
    }
}

/// An agent that has no adapter. `{prompt}` and `{session}` in an argument are filled in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CustomAgent {
    pub name: String,
    pub start: Vec<String>,
    /// Empty if it cannot continue a conversation.
    #[serde(default)]
    pub resume: Vec<String>,
}

impl CustomAgent {
    pub fn check(&self) -> Result<()> {
        let name = self.name.trim();
        if name.is_empty() {
            return Err(Error::usage("A custom agent needs a name."));
        }
        if Agent::BUILT_IN.iter().any(|agent| agent.id().eq_ignore_ascii_case(name)) {
            return Err(Error::usage(format!("{name} is a built-in agent.")).hint("Choose another name."));
        }
        if !self.start.iter().skip(1).any(|argument| argument.contains("{prompt}")) {
            return Err(Error::usage("The command needs a program, then {prompt} in one of its arguments."));
        }
        Ok(())
    }
}

/// What the person has set up for agents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSetup {
    /// By [`Agent::id`]: the program and leading arguments to use in place of its usual name.
    pub overrides: BTreeMap<String, Vec<String>>,
    pub custom: Vec<CustomAgent>,
}

/// Which conversation an agent opens.
#[derive(Clone, Copy, Debug)]
pub enum Opening<'a> {
    /// `id` is ours, and is given to the agents that accept one.
    New { id: &'a str, prompt: &'a str },
    /// `id` is the agent's own.
    Continue { id: &'a str },
}

impl AgentSetup {
    pub fn agents(&self) -> impl Iterator<Item = Agent> {
        Agent::BUILT_IN.into_iter().chain(self.custom.iter().map(|custom| Agent::Custom(custom.name.clone())))
    }

    pub fn custom(&self, name: &str) -> Option<&CustomAgent> {
        self.custom.iter().find(|custom| custom.name == name)
    }

    /// The program that stands for an agent, with the leading arguments of an override.
    pub fn command(&self, agent: &Agent) -> Vec<String> {
        match agent {
            Agent::Custom(name) => {
                self.custom(name).and_then(|custom| custom.start.first()).cloned().into_iter().collect()
            }
            _ => match self.overrides.get(agent.id()) {
                Some(argv) if !argv.is_empty() => argv.clone(),
                _ => vec![agent.id().to_owned()],
            },
        }
    }

    /// An attended launch. It adds no trust, approval or sandbox flag: those stay the person's own.
    pub fn plan(&self, agent: &Agent, opening: Opening) -> Result<LaunchPlan> {
        use Opening::{Continue, New};
        let after_command = |arguments: &[&str]| {
            self.command(agent).into_iter().chain(arguments.iter().map(|&text| text.to_owned())).collect()
        };
        let argv = match (agent, opening) {
            (Agent::Claude, New { id, prompt }) => after_command(&["--session-id", id, "--", prompt]),
            (Agent::Claude, Continue { id }) => after_command(&["--resume", id]),
            // With a daemon, codex leaves a server running after the session.
            (Agent::Codex, New { prompt, .. }) => after_command(&["--no-daemon", "--", prompt]),
            (Agent::Codex, Continue { id }) => after_command(&["resume", "--no-daemon", id]),
            (Agent::Pi, New { id, prompt }) => {
                // To pi, a leading `@` names a file, even after `--`.
                let guard = if prompt.starts_with('@') { " " } else { "" };
                after_command(&["--session-id", id, "--", &format!("{guard}{prompt}")])
            }
            (Agent::Pi, Continue { id }) => after_command(&["--session-id", id]),
            (Agent::Opencode, New { prompt, .. }) => after_command(&[&format!("--prompt={prompt}")]),
            (Agent::Opencode, Continue { id }) => after_command(&["-s", id]),
            (Agent::Custom(name), _) => {
                let custom = self.custom(name).ok_or_else(|| {
                    Error::usage(format!("There is no longer an agent called {name}."))
                        .hint("Choose another agent, or add it again in Settings.")
                })?;
                match opening {
                    New { id, prompt } => fill(&custom.start, id, prompt),
                    Continue { id } => fill(&custom.resume, id, ""),
                }
            }
        };
        let remove = agent.inherited_marks().iter().map(|&name| name.to_owned()).collect();
        Ok(for_terminal(LaunchPlan { argv, set: Vec::new(), remove }))
    }
}

/// The prompt goes in last, so that nothing in it is read as a placeholder.
fn fill(template: &[String], id: &str, prompt: &str) -> Vec<String> {
    template.iter().map(|argument| argument.replace("{session}", id).replace("{prompt}", prompt)).collect()
}

/// What another terminal sets to say that a program runs in it.
const OUTER_TERMINAL: &str = "ALACRITTY_LOG ALACRITTY_SOCKET ALACRITTY_WINDOW_ID COLORFGBG COLUMNS ConEmuANSI \
    ConEmuPID GHOSTTY_BIN_DIR GHOSTTY_RESOURCES_DIR GNOME_TERMINAL_SCREEN GNOME_TERMINAL_SERVICE ITERM_PROFILE \
    ITERM_SESSION_ID KITTY_LISTEN_ON KITTY_PID KITTY_WINDOW_ID KONSOLE_DBUS_SESSION KONSOLE_VERSION LC_TERMINAL \
    LC_TERMINAL_VERSION LINES STY TERMINAL_EMULATOR TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID TMUX \
    TMUX_PANE VTE_VERSION WEZTERM_EXECUTABLE WEZTERM_PANE WEZTERM_UNIX_SOCKET WINDOWID WT_PROFILE_ID WT_SESSION \
    XTERM_VERSION ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME";

/// Tells a program that it runs in our terminal, and in no other.
pub fn for_terminal(mut plan: LaunchPlan) -> LaunchPlan {
    plan.remove.extend(OUTER_TERMINAL.split_whitespace().map(str::to_owned));
    let ours = [("TERM", "xterm-256color"), ("COLORTERM", "truecolor")];
    plan.set.extend(ours.map(|(name, value)| (name.to_owned(), value.to_owned())));
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(setup: &AgentSetup, agent: &Agent, opening: Opening) -> String {
        setup.plan(agent, opening).unwrap().argv.join("|")
    }

    #[test]
    fn each_agent_starts_and_resumes_in_its_own_words() {
        let setup = AgentSetup::default();
        let plans = Agent::BUILT_IN.map(|agent| {
            [Opening::New { id: "ID", prompt: "@-x $(y)" }, Opening::Continue { id: "ID" }]
                .map(|opening| argv(&setup, &agent, opening))
        });
        assert_eq!(
            plans,
            [
                ["claude|--session-id|ID|--|@-x $(y)", "claude|--resume|ID"],
                ["codex|--no-daemon|--|@-x $(y)", "codex|resume|--no-daemon|ID"],
                ["pi|--session-id|ID|--| @-x $(y)", "pi|--session-id|ID"],
                ["opencode|--prompt=@-x $(y)", "opencode|-s|ID"],
            ]
        );
    }

    #[test]
    fn a_launch_forgets_the_outer_terminal_and_agent_but_not_the_configuration() {
        let plan = AgentSetup::default().plan(&Agent::Claude, Opening::Continue { id: "ID" }).unwrap();
        let removes = |name: &str| plan.remove.iter().any(|removed| removed == name);
        assert!(removes("CLAUDE_CODE_CHILD_SESSION") && removes("TMUX") && removes("TERM_PROGRAM"));
        assert!(!removes("CLAUDE_CONFIG_DIR"));
        assert_eq!(plan.set[0], ("TERM".to_owned(), "xterm-256color".to_owned()));
    }

    #[test]
    fn an_override_replaces_the_program_and_keeps_the_arguments() {
        let words = ["/opt/my tools/claude", "--model", "opus"].map(str::to_owned).to_vec();
        let setup = AgentSetup { overrides: [("claude".to_owned(), words)].into(), custom: Vec::new() };
        let resumed = argv(&setup, &Agent::Claude, Opening::Continue { id: "ID" });
        assert_eq!(resumed, "/opt/my tools/claude|--model|opus|--resume|ID");
    }

    #[test]
    fn a_custom_agent_is_filled_in_once() {
        let start = ["aide", "--id={session}", "{prompt}"].map(str::to_owned).to_vec();
        let custom = CustomAgent { name: "Aide".into(), start, resume: Vec::new() };
        assert_eq!(custom.check(), Ok(()));
        let setup = AgentSetup { custom: vec![custom], ..AgentSetup::default() };
        let opening = Opening::New { id: "ID", prompt: "{session} {prompt}" };
        assert_eq!(argv(&setup, &Agent::Custom("Aide".into()), opening), "aide|--id=ID|{session} {prompt}");
        assert!(setup.plan(&Agent::Custom("Gone".into()), opening).unwrap_err().message.contains("Gone"));
    }

    #[test]
    fn a_custom_agent_that_would_never_get_the_prompt_is_refused() {
        let custom = CustomAgent { name: "Aide".into(), start: vec!["{prompt}".into()], resume: Vec::new() };
        assert!(custom.check().unwrap_err().message.contains("{prompt}"));
    }
}

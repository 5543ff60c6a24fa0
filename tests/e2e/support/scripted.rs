//! A `claude` for the tests: it takes Claude Code's arguments and keeps its kind of records, and the
//! demo's scripted agent does the talking.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use super::{Sandbox, wait_for};

pub struct ScriptedClaude {
    /// Holds the program. Its name has a space and an accent, and it is on no `PATH` yet.
    pub folder: PathBuf,
}

#[derive(Debug)]
pub struct Launch {
    pub arguments: Vec<String>,
    /// The agent, and a child of it that ignores a hang-up.
    pub processes: [u32; 2],
}

impl ScriptedClaude {
    /// Only the login shell's profile puts it on `PATH`.
    pub fn install(sandbox: &Sandbox) -> Self {
        let folder = sandbox.root.join("outils d’agent");
        fs::create_dir_all(folder.join("launches")).unwrap();
        let script = format!(
            r#"#!/usr/bin/env sh
[ "$1" = --version ] && echo '1.0 (scripted)' && exit
mkdir -p "$HOME/.claude/projects/any"
record="$HOME/.claude/projects/any/$2.jsonl"
[ "$1" = --session-id ] && printf %s "$4" > "$record"
(trap '' HUP; exec sleep 600) &
printf '%s\0' $$ $! "$@" end > '{folder}/launches/'$$
echo $$ >> '{folder}/order'
exec '{binary}' demo-agent "$(cat "$record")"
"#,
            folder = folder.display(),
            binary = Sandbox::BINARY,
        );
        fs::write(folder.join("claude"), script).unwrap();
        fs::set_permissions(folder.join("claude"), fs::Permissions::from_mode(0o755)).unwrap();
        let profile = sandbox.home.join(".profile");
        let before = fs::read_to_string(&profile).unwrap();
        fs::write(profile, format!("{before}PATH=\"$PATH\":'{}'\n", folder.display())).unwrap();
        Self { folder }
    }

    /// Oldest first.
    pub fn launches(&self) -> Vec<Launch> {
        let read = |process: &str| {
            let text = fs::read_to_string(self.folder.join("launches").join(process)).unwrap();
            let mut words: Vec<_> =
                text.strip_suffix("\0end\0").unwrap().split('\0').map(str::to_owned).collect();
            Launch { arguments: words.split_off(2), processes: [0, 1].map(|at| words[at].parse().unwrap()) }
        };
        fs::read_to_string(self.folder.join("order")).unwrap_or_default().lines().map(read).collect()
    }

    /// Waits for the launch with this number, counted from 1.
    #[track_caller]
    pub fn launch(&self, number: usize) -> Launch {
        wait_for(&format!("launch {number} of the agent"), || self.launches().len() >= number);
        self.launches().remove(number - 1)
    }
}

impl Launch {
    /// One of the `Key: value` lines of its prompt.
    pub fn field(&self, key: &str) -> Option<String> {
        perseverance_core::agent::prompt::field(self.arguments.last()?, key)
    }
}

/// Writes a Markdown map of open tickets, each a title and a type, numbered from 1.
pub fn write_map(sandbox: &Sandbox, tickets: &[(&str, &str)]) {
    sandbox.write(
        ".scratch/plan/map.md",
        "# The plan\n\n## Destination\n\nA spec.\n\n## Decisions so far\n\n## Not yet specified\n",
    );
    for (number, (title, kind)) in (1..).zip(tickets) {
        sandbox.write(
            &ticket_file(number),
            format!("# {title}\n\nType: {kind}\nStatus: open\n\n## Question\n\nWhich?\n"),
        );
    }
}

pub fn ticket_file(number: usize) -> String {
    format!(".scratch/plan/issues/{number:02}-ticket.md")
}

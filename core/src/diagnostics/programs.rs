//! What each program resolves to in a folder, and its version.

use std::{path::Path, thread, time::Duration};

use super::{Health, Row, Section};
use crate::{
    Error, Platform, Result,
    agent::{Agent, AgentSetup, LaunchPlan},
    env::{Environment, Prepared},
};

const VERSION_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
struct Place<'a> {
    environment: &'a Environment,
    cwd: &'a Path,
}

pub(super) fn sections(environment: &Environment, setup: &AgentSetup, cwd: &Path) -> [Section; 2] {
    let place = Place { environment, cwd };
    let mut tools =
        vec![("git", "Worktrees, loops and maps on GitHub need it."), ("gh", "Maps on GitHub need it.")];
    if environment.platform() == Platform::Windows && environment.find("pi", cwd).is_some() {
        tools.push(("bash", "Pi needs it. Git for Windows has one."));
    }
    thread::scope(|scope| {
        let tools: Vec<_> =
            tools.iter().map(|&(name, why)| scope.spawn(move || place.tool(name, why))).collect();
        let agents: Vec<_> =
            setup.agents().map(|agent| scope.spawn(move || place.agent(setup, &agent))).collect();
        let [tools, mut agents]: [Vec<Row>; 2] =
            [tools, agents].map(|asked| asked.into_iter().filter_map(|row| row.join().ok()).collect());
        if agents.iter().all(|row| row.health == Health::Fact) {
            let none = Error::failed("None was found on the PATH of your shell.")
                .hint("Install one and Ask again, or give its command in Settings.");
            agents.push(Row::problem("Any agent", none));
        }
        [Section::new("Agents", agents), Section::new("Programs", tools)]
    })
}

impl Place<'_> {
    fn tool(self, name: &str, why: &str) -> Row {
        match self.absent(name, name) {
            Some(row) if row.hint.is_some() => row,
            Some(row) => row.health(Health::Warning).hint(why),
            None => self.describe(name, vec![name.to_owned()], true),
        }
    }

    fn agent(self, setup: &AgentSetup, agent: &Agent) -> Row {
        let command = setup.command(agent);
        // What `--version` means to a custom agent is not known.
        let built_in = !matches!(agent, Agent::Custom(_));
        let absent = (built_in && command == [agent.id()]).then(|| self.absent(agent.name(), agent.id()));
        absent.flatten().unwrap_or_else(|| self.describe(agent.name(), command, built_in))
    }

    fn absent(self, label: &str, name: &str) -> Option<Row> {
        if self.environment.find(name, self.cwd).is_some() {
            return None;
        }
        let row = Row::new(label, "Not found.");
        let Some(file) = Environment::inherited().find(name, self.cwd) else { return Some(row) };
        Some(row.hint(format!(
            "{} is on the PATH that this app inherited, but not on your shell's.",
            file.display()
        )))
    }

    fn describe(self, label: &str, command: Vec<String>, has_version: bool) -> Row {
        let prepared = match self.ask_version(command) {
            Ok(prepared) => prepared,
            Err(error) => return Row::problem(label, error),
        };
        let mut row = Row::new(label, prepared.found().display()).health(Health::Good).verbatim();
        match has_version.then(|| version(&prepared)) {
            Some(Ok(version)) => row.value = format!("{version}\n{}", row.value),
            Some(Err(error)) => row = row.health(Health::Warning).hint(error.message),
            None => {}
        }
        if prepared.program() != prepared.found() {
            row.value += &format!("\nrun by {}", prepared.program().display());
            // A shim may lead to the agent's own image, which has been asked already.
            let node = prepared.program().file_stem().is_some_and(|name| name == "node");
            let ask = || version(&self.ask_version(vec![prepared.program().display().to_string()])?);
            if let Some(Ok(version)) = node.then(ask) {
                row.value += &format!(" ({version})");
            }
        }
        row
    }

    fn ask_version(self, mut command: Vec<String>) -> Result<Prepared> {
        command.extend((!command.is_empty()).then(|| "--version".to_owned()));
        self.environment.prepare(&LaunchPlan::new(command), self.cwd)
    }
}

fn version(prepared: &Prepared) -> Result<String> {
    let output = prepared.output(VERSION_LIMIT)?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let said = stdout.lines().chain(stderr.lines()).map(str::trim).find(|line| !line.is_empty());
    // Whole or not at all, since half of a secret would escape the mask.
    let said = said.filter(|line| line.len() <= 300).unwrap_or("(no version given)");
    if output.status.success() {
        Ok(said.to_owned())
    } else {
        Err(Error::failed(format!("Asked for its version, it failed ({}): {said}", output.status)))
    }
}

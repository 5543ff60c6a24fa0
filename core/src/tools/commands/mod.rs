//! Commands that we own, so that an agent can wait for one with a single call.

mod process;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::TrySendError;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use process::{Keeper, Process};

use super::{
    Commands, Halt, Outcome, Output, Work,
    desk::Desk,
    gate::{Bell, Gate},
    output::{MOST_BYTES, PageRequest, USUAL_BYTES},
    reply::{Refusal, Reply, parse, within},
};
use crate::{
    agent::{LaunchPlan, mcp::LONGEST_WAIT_MS},
    env::{Environment, Secrets},
    terminal::tree::Piped,
};

const MOST_RUNNING: usize = 16;
/// A client that ignores progress gives up on a call after a minute.
pub(super) const USUAL_WAIT_MS: u64 = 50_000;
/// How much of the end of the output comes with a wait for the exit.
const TAIL_BYTES: usize = 8000;

/// The commands of this process that the store does not yet have in full.
pub(super) struct Running {
    environment: Environment,
    processes: Mutex<HashMap<String, Arc<Process>>>,
    closed: AtomicBool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    argv: Vec<String>,
    interactive: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    handle: String,
    until: Option<Until>,
    after_bytes: Option<u64>,
    max_wait_ms: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Until {
    Exit,
    Output,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    handle: String,
    text: String,
    close: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stop {
    handle: String,
}

enum Command {
    Here(Arc<Process>),
    Saved(Outcome, Output),
}

impl Command {
    fn look<T>(&self, at: impl FnOnce(&Outcome, &Output) -> T) -> T {
        match self {
            Self::Here(process) => {
                let state = process.state.lock();
                at(&state.outcome, &state.output)
            }
            Self::Saved(outcome, output) => at(outcome, output),
        }
    }

    /// `running` is the state to give if it has not ended.
    fn reply(&self, running: &str, page: impl FnOnce(&Output) -> Result<Value, String>) -> Reply {
        let (mut reply, page) = self.look(|outcome, output| {
            let state = match outcome {
                Outcome::Running => json!({"state": running}),
                Outcome::Exited { code, stopped: false } => json!({"state": "exited", "exit_code": code}),
                Outcome::Exited { code, .. } => json!({"state": "exited", "exit_code": code, "stopped": true}),
                _ => json!({"state": "indeterminate", "reason": "The process that ran this command died, so how it \
                    ended is not known. It was not started again. Check its effects before you repeat it."}),
            };
            (state, page(output))
        });
        for (name, value) in page?.as_object().into_iter().flatten() {
            reply[name] = value.clone();
        }
        if let Self::Here(process) = self
            && let Some(error) = &process.state.lock().unsaved
        {
            reply["note"] = error.to_string().into();
        }
        Ok(reply)
    }

    fn alive(self) -> Result<Arc<Process>, Refusal> {
        match self {
            Self::Here(process) if process.state.lock().outcome == Outcome::Running => Ok(process),
            _ => Err("The command has ended. command_output still reads what it printed.".to_owned().into()),
        }
    }
}

impl Running {
    pub(super) fn new(environment: Environment) -> Self {
        Self { environment, processes: Mutex::default(), closed: false.into() }
    }

    fn find(&self, desk: &Desk, handle: &str) -> Result<Command, Refusal> {
        if let Some(process) = self.processes.lock().get(handle) {
            return Ok(Command::Here(process.clone()));
        }
        let record = desk.own(handle)?;
        match (record.work, record.outcome) {
            (Work::Plan(_), _) | (_, Outcome::NotExecuted(_)) => {
                Err("That is not a command's handle. Use the one that command_start gave.".to_owned().into())
            }
            (_, outcome) => Ok(Command::Saved(outcome, desk.store.command_output(handle)?)),
        }
    }

    pub(super) fn start(&self, desk: &Desk, gate: &Gate, arguments: &Value) -> Reply {
        let Start { argv, interactive } = parse(arguments)?;
        if let Commands::Only(named) = &desk.grant.commands
            && !named.contains(&argv)
        {
            return Err(format!(
                "This step may run only these commands, exactly as written: {}.",
                json!(named)
            )
            .into());
        }
        let prepared =
            self.environment.prepare(&LaunchPlan::new(&argv), &desk.grant.folder).map_err(|error| {
                format!(
                    "{} argv is a program, then each argument as its own string; no shell reads it.",
                    error.message
                )
            })?;
        let mut processes = self.processes.lock();
        if self.closed.load(SeqCst) {
            return Err(Halt::Cancelled.into());
        }
        processes.retain(|_, process| {
            let state = process.state.lock();
            state.outcome == Outcome::Running || state.unsaved.is_some()
        });
        if processes.values().filter(|process| process.state.lock().outcome == Outcome::Running).count()
            >= MOST_RUNNING
        {
            return Err(format!("{MOST_RUNNING} commands are running. Wait for one, or stop one.").into());
        }
        // Saved first, so that no command ever runs unrecorded.
        let shown = argv.iter().map(|argument| self.environment.mask(argument)).collect();
        let record = desk.begin("command", Work::Command(shown), Outcome::Running)?;
        let handle = record.handle.clone();
        let piped = Piped::spawn(&prepared).or_else(|error| {
            desk.store
                .set_outcome(&handle, &record.server, &Outcome::NotExecuted(error.to_string()))
                .and(Err(error))
        })?;
        let keeper = Keeper {
            store: desk.store.clone(),
            record,
            secrets: Secrets::of(&self.environment),
            bell: gate.bell.clone(),
        };
        processes.insert(handle.clone(), Process::adopt(piped, interactive.unwrap_or(false), keeper));
        Ok(json!({"state": "running", "handle": handle}))
    }

    pub(super) fn wait(&self, desk: &Desk, gate: &Gate, arguments: &Value) -> Reply {
        let Wait { handle, until, after_bytes, max_wait_ms } = parse(arguments)?;
        let limit =
            Duration::from_millis(within("max_wait_ms", max_wait_ms, USUAL_WAIT_MS, 0, LONGEST_WAIT_MS)?);
        let (for_output, after) = (until == Some(Until::Output), after_bytes.unwrap_or(0));
        let command = self.find(desk, &handle)?;
        command.look(|_, output| output.check("after_bytes", after))?;
        let has_news = |outcome: &Outcome, output: &Output| {
            *outcome != Outcome::Running || for_output && output.end() > after
        };
        let look = || gate.carry_on().map(|()| command.look(has_news).then_some(())).transpose();
        let happened = gate.bell.until(Instant::now() + limit, look).transpose()?;
        gate.confirm()?;
        command.reply(if happened.is_some() { "output" } else { "wait_limit" }, |output| {
            Ok(json!(match for_output {
                true => output.page_at(after, USUAL_BYTES as usize),
                false => output.last_page(after, TAIL_BYTES),
            }))
        })
    }

    pub(super) fn output(&self, desk: &Desk, arguments: &Value) -> Reply {
        let request: PageRequest = parse(arguments)?;
        self.find(desk, &request.handle)?.reply("running", |output| Ok(json!(output.page(&request)?)))
    }

    pub(super) fn input(&self, desk: &Desk, arguments: &Value) -> Reply {
        let Input { handle, text, close } = parse(arguments)?;
        if text.len() as u64 > MOST_BYTES {
            return Err(format!(
                "text is {} bytes, and the most is {MOST_BYTES}. Send it in parts.",
                text.len()
            )
            .into());
        }
        let process = self.find(desk, &handle)?.alive()?;
        let mut input = process.input.lock();
        let closed = || {
            "The command's input is closed. To write to one, start it with \"interactive\": true.".to_owned()
        };
        let unread = || "The command is not reading what it was sent before.".to_owned();
        let pipe = input.as_ref().ok_or_else(closed)?;
        if pipe.is_full() {
            return Err(unread().into());
        }
        desk.store.add_input(&handle, &self.environment.mask(&text))?;
        let reply = json!({"bytes": text.len(), "total_bytes": process.state.lock().output.end()});
        pipe.try_send(text)
            .map_err(|error| if matches!(error, TrySendError::Full(_)) { unread() } else { closed() })?;
        input.take_if(|_| close == Some(true));
        Ok(reply)
    }

    pub(super) fn stop(&self, desk: &Desk, gate: &Gate, arguments: &Value) -> Reply {
        let Stop { handle } = parse(arguments)?;
        let command = self.find(desk, &handle)?;
        if let Command::Here(process) = &command {
            end(process, &gate.bell);
        }
        command.reply("running", |output| Ok(json!({"total_bytes": output.end()})))
    }

    /// Ends every command, and saves that it was stopped. None starts after this.
    pub(super) fn close(&self, bell: &Bell) {
        self.closed.store(true, SeqCst);
        let processes = self.processes.lock();
        std::thread::scope(|threads| {
            for process in processes.values() {
                threads.spawn(|| end(process, bell));
            }
        });
    }
}

fn end(process: &Process, bell: &Bell) {
    process.stop();
    let ended = || (process.state.lock().outcome != Outcome::Running).then_some(());
    bell.until(Instant::now() + Duration::from_secs(20), ended);
}

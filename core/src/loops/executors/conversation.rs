//! An agent's or a judge's step: a fresh conversation, whoever fills the role.

use std::ffi::OsStr;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use super::{
    Executor, Job, Outcome, Scratch, could_not_start,
    headless::{self, Request},
    process, project, prompt,
    streams::Stream,
};
use crate::{
    Result,
    agent::{Agent, LaunchPlan, mcp::OPENCODE_CONFIG},
    git::argument,
    loops::{
        Binding, Cause, Engine, Headless, Reason, Run,
        definition::{Action, Conversation, Schema, Step},
        policy,
        text::{clip, plain, tail},
    },
    settings::Settings,
    tools::{Grant, Owner},
};

const MOST_ANSWER: usize = 1 << 20;

pub(super) struct Talk {
    talk: Conversation,
    prompt: String,
}

impl Talk {
    /// `text` is the step's own prompt or rubric, filled in.
    pub fn new(engine: &Engine, run: &Run, step: &Step, talk: &Conversation, text: String) -> Self {
        Self { talk: talk.clone(), prompt: prompt::compose(engine, run, step, talk, text) }
    }

    fn command(&self, job: &Job, scratch: &Scratch, argv: &[String]) -> Result<Outcome, Reason> {
        let mut plan = LaunchPlan::new(argv);
        plan.set.extend(
            self.talk.output.iter().map(|schema| ("PERSEVERANCE_SCHEMA".into(), schema.json().to_string())),
        );
        self.attach_tools(job, &Agent::Custom(String::new()), &mut plan).map_err(could_not_start)?;
        let ended = process::run(job, scratch, plan, &self.prompt, None)?;
        let too_long = ended.is_clipped.then(|| too_long(job));
        let failure =
            ended.cut.clone().or_else(|| ended.complaint(&argv[0], tail(&ended.stderr, 2_000))).or(too_long);
        let outcome = Outcome::of(failure.map_or_else(|| self.output(job, &ended.stdout, None), Err));
        Ok(Outcome { transcript: ended.transcript, ..outcome })
    }

    fn agent(
        &self,
        job: &Job,
        scratch: &Scratch,
        agent: Headless,
        model: Option<&str>,
    ) -> Result<Outcome, Reason> {
        let plan = self.plan(job, scratch, agent, model).map_err(could_not_start)?;
        let (most, used) = (job.run.definition().limits.tokens, job.run.state.allowance.tokens);
        let mut stream = Stream::default();
        let mut read = |line: &str| {
            let shown = stream.read(agent, line);
            // An answer that is already complete has been paid for, and is kept.
            let spent = used.saturating_add(stream.tokens.total());
            match most.filter(|&most| stream.is_calling && spent > most) {
                Some(most) => Err(policy::out_of_tokens(most)),
                None => Ok(shown),
            }
        };
        let ended = process::run(job, scratch, plan, &self.prompt, Some(&mut read))?;
        let (name, last_words) = (agent.id(), tail(ended.transcript.trim_end(), 2_000));
        let reported = |error: &String| {
            Cause::AgentError.because(format!("{name} reported an error: {}", clip(error, 2_000)))
        };
        let unfinished = || {
            Cause::MalformedOutput.because(format!("{name} ended without a result.\n{last_words}").trim_end())
        };
        let failure = (ended.cut.clone())
            .or_else(|| stream.error.as_ref().map(reported))
            .or_else(|| ended.complaint(name, last_words))
            .or_else(|| (!stream.finished).then(unfinished));
        let outcome =
            Outcome::of(failure.map_or_else(|| self.output(job, &stream.text, stream.structured), Err));
        Ok(Outcome { tokens: stream.tokens, transcript: ended.transcript, ..outcome })
    }

    fn plan(&self, job: &Job, scratch: &Scratch, agent: Headless, model: Option<&str>) -> Result<LaunchPlan> {
        let settings: Settings = job.engine.store.settings(None)?;
        let command = headless::command(agent, &settings, job.step)?;
        let place = job.run.place();
        project::refuse_programs(agent, place)?;
        let schema = self.talk.output.as_ref().map(Schema::json);
        let file = schema.map(|schema| scratch.write("schema.json", &schema.to_string())).transpose()?;
        let schema = schema.zip(file.as_deref().map(argument).transpose()?);
        // A skill is often a link, and an agent asks about both of its ends.
        let skills = self.talk.skills.iter().filter_map(|name| job.run.pinned.skills.get(name));
        let ends = skills.flat_map(|skill| [Ok(skill.folder.clone()), dunce::canonicalize(&skill.folder)]);
        let mut readable: Vec<_> = ends.flatten().map(|folder| folder.display().to_string()).collect();
        readable.dedup();
        let (denials, instructions) = match agent {
            Headless::Claude => (project::claude_denials(place, &job.run.header.folder), Vec::new()),
            Headless::Opencode => (Vec::new(), project::opencode_instructions(place)),
            Headless::Codex | Headless::Pi | Headless::CursorAgent => Default::default(),
        };
        let request = Request {
            model,
            writes: !job.step.writes.is_empty(),
            web: self.talk.web,
            schema,
            readable: &readable,
            denials: &denials,
            instructions: &instructions,
            opencode_config: job.engine.environment.get(OPENCODE_CONFIG).and_then(OsStr::to_str),
        };
        let mut plan = headless::plan(agent, command, &request)?;
        agent.attended().map_or(Ok(()), |agent| self.attach_tools(job, &agent, &mut plan))?;
        Ok(plan)
    }

    fn attach_tools(&self, job: &Job, agent: &Agent, plan: &mut LaunchPlan) -> Result<()> {
        if !self.talk.has_tools() {
            return Ok(());
        }
        let (owner, header) = (Owner::role(job.run.id(), &self.talk.role), &job.run.header);
        let mut grant = Grant::for_step(owner, job.run.place(), &self.talk.tools, self.talk.commands.clone());
        grant.subject = header.subject.as_ref().map_or(grant.subject, |subject| subject.brief.clone());
        grant.subject.folder.clone_from(&header.folder);
        grant.server(job.engine.store.home(), &job.engine.environment)?.attach(agent, plan)
    }

    fn output(&self, job: &Job, text: &str, structured: Option<Value>) -> Result<Value, Reason> {
        if text.len() > MOST_ANSWER {
            return Err(too_long(job));
        }
        let Some(schema) = &self.talk.output else { return Ok(json!({ "text": text.trim() })) };
        let not_json = || {
            Cause::Schema.because(format!("The answer is not a JSON object: {:?}", clip(text.trim(), 300)))
        };
        let value = structured.filter(Value::is_object).or_else(|| object_in(text)).ok_or_else(not_json)?;
        match schema.complaint(&value) {
            Some(complaint) => {
                Err(Cause::Schema.because(format!("The answer does not fit its schema: {complaint}.")))
            }
            None => Ok(value),
        }
    }
}

impl Executor for Talk {
    fn prompt(&self) -> String {
        self.prompt.clone()
    }

    fn execute(&self, job: &Job) -> Outcome {
        let ran = Scratch::new(job).map_err(could_not_start).and_then(|scratch| {
            match job.run.pinned.executors.get(&job.step.id) {
                Some(Binding::Command(argv)) => self.command(job, &scratch, argv),
                Some(Binding::Agent { agent, model }) => self.agent(job, &scratch, *agent, model.as_deref()),
                None => Err(could_not_start("No executor is bound to this step.")),
            }
        });
        let mut outcome = ran.unwrap_or_else(|reason| Outcome::of(Err(reason)));
        // With no `until` to act on it, a verdict against the work must not be passed over.
        if matches!(job.step.action, Action::Judge(_))
            && job.step.until.is_none()
            && outcome.output["passed"] == false
        {
            outcome.failure = Some(Cause::Rejected.because(plain(&outcome.output["feedback"])));
        }
        outcome
    }
}

fn too_long(job: &Job) -> Reason {
    Cause::TooMuchOutput.because(format!("The answer of `{}` is over {} MB.", job.step.id, MOST_ANSWER >> 20))
}

/// The JSON object that a message is, or ends with, or holds in its last code block.
fn object_in(text: &str) -> Option<Value> {
    let object = |text: &str| serde_json::from_str(text).ok().filter(Value::is_object);
    let text = text.trim_start_matches('\u{feff}').trim();
    let starts = text.match_indices('{').map(|(at, _)| at).take(64);
    starts.into_iter().find_map(|at| object(&text[at..])).or_else(|| {
        let blocks = Parser::new(text)
            .into_offset_iter()
            .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))));
        let block = &text[blocks.last()?.1];
        object(block.get(block.find('{')?..=block.rfind('}')?)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_found_bare_fenced_or_after_prose_and_never_in_a_quotation() {
        for text in [
            r#"{"a": {"b": 1}}"#,
            "Here:\n```json\n{\"a\": {\"b\": 1}}\n```\nDone.",
            r#"I {think} so. {"a": {"b": 1}}"#,
        ] {
            assert_eq!(object_in(text), Some(json!({"a": {"b": 1}})), "{text}");
        }
        for text in ["", "[1]", r#"{"a": "#, r#"It prints {"passed": true} but is wrong."#] {
            assert_eq!(object_in(text), None, "{text}");
        }
    }
}

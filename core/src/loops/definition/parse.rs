//! From TOML to a [`Definition`]. Every refusal names a line and a column.

use std::fmt::Display;

use super::{
    Action, Check, Conversation, Criteria, Definition, Limits, Schema, Scope, Step, Subject, Test, Until,
    fault::{Checked, fault, locate, no_step, refusal},
    references,
    scope::inside,
    written::{Argv, Written, WrittenStep, WrittenTest},
};
use crate::{
    Result,
    tools::{self, Access},
};

const MOST_STEPS: usize = 100;
const MOST_TRIES: u32 = 100;
const MOST_MINUTES: f64 = 7.0 * 24.0 * 60.0;

/// `file` is how errors name the source; its stem must be the loop's id.
pub fn parse(file: &str, source: &str, has_skill: &dyn Fn(&str) -> Result<()>) -> Result<Definition> {
    let written: Written = toml::from_str(source)
        .map_err(|error| refusal(file, source, error.span().map_or(0, |span| span.start), error.message()))?;
    definition(file, written, has_skill)
        .map_err(|fault| refusal(file, source, locate(source, &fault.at), &fault.message))
}

fn definition(file: &str, written: Written, has_skill: &dyn Fn(&str) -> Result<()>) -> Checked<Definition> {
    let id = name("id", &written.id)?;
    let stem = std::path::Path::new(file).file_stem().unwrap_or_default();
    if !stem.eq_ignore_ascii_case(&id) {
        return Err(fault("id", format!("The id must be the file's name, {stem:?}")));
    }
    if written.step.is_empty() || written.step.len() > MOST_STEPS {
        return Err(fault("step", format!("A loop has from 1 to {MOST_STEPS} [[step]] tables")));
    }
    let mut steps: Vec<Step> = Vec::new();
    for (index, step) in written.step.into_iter().enumerate() {
        steps.push(self::step(&format!("step.{index}"), step, &steps, has_skill)?);
    }
    let work = match &written.answer {
        Some(id) => {
            steps.iter().position(|step| step.id == *id).ok_or_else(|| fault("answer", no_step(id)))?
        }
        None => usual_work(&steps),
    };
    let definition = Definition {
        id,
        description: written.description.trim().to_owned(),
        draft: written.draft,
        input: Schema::from_table(&written.input).map_err(|message| fault("input", message))?,
        limits: Limits {
            millis: millis("limits.minutes", written.limits.minutes.unwrap_or(60.0))?,
            tokens: match written.limits.tokens {
                Some(0) => return Err(fault("limits.tokens", "`tokens` must be above 0")),
                tokens => tokens,
            },
        },
        criteria: Criteria {
            clean_runs: count(
                "promote.clean_runs",
                written.promote.map_or(3, |criteria| criteria.clean_runs),
            )?,
        },
        roles: written.roles,
        steps,
        work,
    };
    if let Some(role) = definition.roles.keys().find(|role| !definition.has_role(role)) {
        return Err(fault(format!("roles.{role}"), format!("No step has the role `{role}`")));
    }
    references::check(&definition)?;
    Ok(definition)
}

/// The first agent step that a check can send back to; else the last agent step; else the first step.
fn usual_work(steps: &[Step]) -> usize {
    let is_agent = |index: &usize| matches!(steps[*index].action, Action::Agent(_));
    let redone = steps.iter().enumerate().filter_map(|(at, step)| Some(step.until.as_ref()?.back_to..=at));
    redone.flatten().find(is_agent).or_else(|| (0..steps.len()).rfind(is_agent)).unwrap_or(0)
}

fn step(
    at: &str,
    mut written: WrittenStep,
    earlier: &[Step],
    has_skill: &dyn Fn(&str) -> Result<()>,
) -> Checked<Step> {
    let id = name(format!("{at}.id"), &written.id)?;
    if earlier.iter().any(|step| step.id == id) {
        return Err(fault(format!("{at}.id"), format!("An earlier step is already called `{id}`")));
    }
    let action = action(at, &mut written, has_skill)?;
    let may_write = matches!(action, Action::Agent(_) | Action::Run(_));
    let is_ask = matches!(action, Action::Ask(_));
    // What the action has not taken, and what its kind has no use for.
    let unused = [
        ("prompt", written.prompt.is_some()),
        ("rubric", written.rubric.is_some()),
        ("output", written.output.is_some()),
        ("skills", written.skills.is_some()),
        ("web", written.web.is_some()),
        ("tools", written.tools.is_some()),
        ("commands", written.commands.is_some()),
        ("writes", written.writes.is_some() && !may_write),
        ("artifact", written.artifact.is_some() && !may_write),
        ("attempts", written.attempts.is_some() && is_ask),
        ("minutes", written.minutes.is_some() && is_ask),
        ("checks", written.checks.is_some() && is_ask),
        ("until", written.until.is_some() && is_ask),
    ];
    if let Some((key, _)) = unused.iter().find(|(_, present)| *present) {
        return Err(fault(format!("{at}.{key}"), format!("`{key}` does not go with `{}`", action.name())));
    }
    let mut writes = Scope::default();
    for (index, pattern) in written.writes.iter().flatten().enumerate() {
        writes.add(pattern).map_err(|message| fault(format!("{at}.writes.{index}"), message))?;
    }
    let artifact = written.artifact.unwrap_or(false);
    if artifact && writes.is_empty() {
        return Err(fault(format!("{at}.artifact"), "A step with an artifact needs `writes`"));
    }
    let checks = written.checks.into_iter().flatten().enumerate();
    Ok(Step {
        action,
        writes,
        artifact,
        attempts: count(format!("{at}.attempts"), written.attempts.unwrap_or(1))?,
        millis: written.minutes.map(|minutes| millis(format!("{at}.minutes"), minutes)).transpose()?,
        checks: checks.map(|(n, test)| check(&format!("{at}.checks.{n}"), test)).collect::<Checked<_>>()?,
        until: written.until.map(|test| until(&format!("{at}.until"), test, &id, earlier)).transpose()?,
        id,
    })
}

fn action(at: &str, written: &mut WrittenStep, has_skill: &dyn Fn(&str) -> Result<()>) -> Checked<Action> {
    let mut actions = Vec::new();
    if let Some(role) = written.agent.take() {
        let prompt = written.prompt.take().ok_or_else(|| fault(at, "An agent step needs a `prompt`"))?;
        let output = written.output.take().map(|table| Schema::from_table(&table)).transpose();
        let output = output.map_err(|message| fault(format!("{at}.output"), message))?;
        let commands = written.commands.take().into_iter().flatten().enumerate();
        let commands =
            commands.map(|(n, words)| argv(format!("{at}.commands.{n}"), words)).collect::<Checked<_>>()?;
        let role = name(format!("{at}.agent"), &role)?;
        actions.push(Action::Agent(conversation(at, written, has_skill, (role, prompt, output, commands))?));
    }
    if let Some(role) = written.judge.take() {
        let rubric = written.rubric.take().ok_or_else(|| fault(at, "A judge step needs a `rubric`"))?;
        let parts = (name(format!("{at}.judge"), &role)?, rubric, Some(Schema::verdict()), Vec::new());
        actions.push(Action::Judge(conversation(at, written, has_skill, parts)?));
    }
    actions.extend(
        written.run.take().map(|words| argv(format!("{at}.run"), words)).transpose()?.map(Action::Run),
    );
    if let Some(mut plan) = written.inspect.take() {
        plan.entry("version").or_insert(1.into());
        let plan = plan.into();
        tools::check_plan(&plan).map_err(|reason| fault(format!("{at}.inspect"), reason))?;
        actions.push(Action::Inspect(plan));
    }
    actions.extend(written.ask.take().map(Action::Ask));
    actions.extend(written.recall.take().map(Action::Recall));
    actions.extend(written.remember.take().map(Action::Remember));
    only(actions).ok_or_else(|| {
        fault(at, "A step has exactly one of agent, judge, run, inspect, ask, recall and remember")
    })
}

fn conversation(
    at: &str,
    written: &mut WrittenStep,
    has_skill: &dyn Fn(&str) -> Result<()>,
    (role, prompt, output, commands): (String, String, Option<Schema>, Vec<Vec<String>>),
) -> Checked<Conversation> {
    let skills = written.skills.take().unwrap_or_default();
    for (index, skill) in skills.iter().enumerate() {
        let at = format!("{at}.skills.{index}");
        has_skill(&name(&at, skill)?).map_err(|error| fault(&at, error))?;
    }
    let tools = written.tools.take().unwrap_or_default();
    if let Some(index) =
        tools.iter().position(|tool| tool.needs() > Access::Read).filter(|_| commands.is_empty())
    {
        let message = "An agent step gets the command tools by naming the `commands` that it may start";
        return Err(fault(format!("{at}.tools.{index}"), message));
    }
    Ok(Conversation {
        role,
        prompt,
        output,
        skills,
        web: written.web.take().unwrap_or(false),
        tools,
        commands,
    })
}

fn check(at: &str, mut written: WrittenTest) -> Checked<Check> {
    if written.back_to.is_some() || written.max.is_some() || written.feedback.is_some() {
        return Err(fault(at, "`back_to`, `max` and `feedback` belong in `until`"));
    }
    let file = written.file.take().map(|file| inside(&file)).transpose();
    let file = file.map_err(|message| fault(format!("{at}.file"), message))?;
    let subjects = [written.path.take().map(Subject::Path), file.map(Subject::File)];
    let subject = only(subjects.into_iter().flatten().collect());
    let subject = subject.ok_or_else(|| fault(at, "A check has either a `path` or a `file`"))?;
    Ok(Check { subject, test: test(at, written)? })
}

fn until(at: &str, mut written: WrittenTest, id: &str, earlier: &[Step]) -> Checked<Until> {
    let (Some(path), Some(max), None) = (written.path.take(), written.max, &written.file) else {
        return Err(fault(at, "`until` needs a `path` and a `max`, and takes no `file`"));
    };
    let target = written.back_to.take().unwrap_or_else(|| id.to_owned());
    let back_to = earlier.iter().map(|step| step.id.as_str()).chain([id]).position(|id| id == target);
    let back_to = back_to.ok_or_else(|| {
        fault(format!("{at}.back_to"), format!("`{target}` is neither this step nor an earlier one"))
    })?;
    let max = count(format!("{at}.max"), max)?;
    Ok(Until { path, back_to, max, feedback: written.feedback.take(), test: test(at, written)? })
}

fn test(at: &str, written: WrittenTest) -> Checked<Test> {
    if let Some(Err(error)) = written.matches.as_deref().map(regex::Regex::new) {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        return Err(fault(format!("{at}.matches"), format!("This is not a regular expression: {cause}")));
    }
    let tests = [
        written.exists.map(Test::Exists),
        written.contains.map(Test::Contains),
        written.matches.map(Test::Matches),
        written.equals.map(Test::Equals),
    ];
    only(tests.into_iter().flatten().collect())
        .ok_or_else(|| fault(at, "Give exactly one of exists, contains, matches and equals"))
}

fn only<T>(mut items: Vec<T>) -> Option<T> {
    items.pop().filter(|_| items.is_empty())
}

fn name(at: impl Display, written: &str) -> Checked<String> {
    let fits = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if (1..=64).contains(&written.len()) && written.chars().all(fits) && !written.starts_with('-') {
        return Ok(written.to_owned());
    }
    Err(fault(at, format!("{written:?} is not a name: use up to 64 letters, digits, - and _")))
}

fn argv(at: impl Display, Argv::Words(words): Argv) -> Checked<Vec<String>> {
    match words.first() {
        Some(program) if !program.trim().is_empty() => Ok(words),
        _ => Err(fault(at, "A command starts with its program")),
    }
}

fn count(at: impl Display, count: u32) -> Checked<u32> {
    (1..=MOST_TRIES)
        .contains(&count)
        .then_some(count)
        .ok_or_else(|| fault(at, format!("This must be from 1 to {MOST_TRIES}")))
}

fn millis(at: impl Display, minutes: f64) -> Checked<u64> {
    (minutes > 0.0 && minutes <= MOST_MINUTES)
        .then(|| (minutes * 60_000.0).ceil() as u64)
        .ok_or_else(|| fault(at, format!("`minutes` must be above 0 and at most {MOST_MINUTES}")))
}

//! Checks that every template and pointer names something that will exist.

use super::{
    Action, Definition, Step, Subject,
    fault::{Checked, fault, no_step},
};
use crate::loops::template;

pub(super) fn check(definition: &Definition) -> Checked<()> {
    for (index, step) in definition.steps.iter().enumerate() {
        for (key, source) in templates(step) {
            let at = || format!("step.{index}.{key}");
            for name in template::names(source).map_err(|message| fault(at(), message))? {
                resolve(definition, index, &name).map_err(|message| fault(at(), message))?;
            }
        }
        for (key, pointer) in pointers(step) {
            let at = format!("step.{index}.{key}");
            match pointer.strip_prefix('/') {
                Some(rest) => field(step, rest.split('/').next()).map_err(|message| fault(at, message))?,
                None if pointer.is_empty() => {}
                None => {
                    return Err(fault(at, format!("A pointer starts with a slash, as in \"/{pointer}\"")));
                }
            }
        }
        if matches!(step.action, Action::Remember(_)) && !definition.steps.iter().any(Step::is_gate) {
            let message =
                "Rules come only from runs that passed, so the loop needs a judge, a command or a check";
            return Err(fault(format!("step.{index}.remember"), message));
        }
    }
    Ok(())
}

fn templates(step: &Step) -> Vec<(String, &str)> {
    match &step.action {
        Action::Agent(talk) => vec![("prompt".into(), &talk.prompt)],
        Action::Judge(talk) => vec![("rubric".into(), &talk.prompt)],
        Action::Run(argv) => argv.iter().enumerate().map(|(n, word)| (format!("run.{n}"), &**word)).collect(),
        Action::Inspect(plan) => {
            template::strings(plan).into_iter().map(|text| ("inspect".into(), text)).collect()
        }
        Action::Ask(text) | Action::Recall(text) | Action::Remember(text) => {
            vec![(step.action.name().into(), text)]
        }
    }
}

fn pointers(step: &Step) -> Vec<(String, &str)> {
    let checks = step.checks.iter().enumerate().filter_map(|(n, check)| match &check.subject {
        Subject::Path(path) => Some((format!("checks.{n}.path"), path.as_str())),
        Subject::File(_) => None,
    });
    let path = step.until.iter().map(|until| ("until.path".to_owned(), until.path.as_str()));
    let feedback =
        step.until.iter().filter_map(|until| Some(("until.feedback".into(), until.feedback.as_deref()?)));
    checks.chain(path).chain(feedback).collect()
}

/// Whether the dotted `name` can have a value when step `index` runs.
fn resolve(definition: &Definition, index: usize, name: &str) -> Result<(), String> {
    let mut parts = name.split('.');
    match (parts.next().unwrap_or_default(), parts.next()) {
        ("feedback" | "changes" | "input" | "steps" | "run", None) | ("run", Some("id" | "pass")) => Ok(()),
        ("input", Some(key)) => match definition.input.fields() {
            Some(fields) if !fields.contains(&key) => Err(format!("`input` declares no `{key}`")),
            _ => Ok(()),
        },
        ("steps", Some(id)) => {
            let steps = &definition.steps;
            let target = steps.iter().position(|step| step.id == id).ok_or_else(|| no_step(id))?;
            let comes_back = |step: &Step| step.until.as_ref().is_some_and(|until| until.back_to <= index);
            if target > index && !steps[target..].iter().any(comes_back) {
                return Err(format!("`{id}` comes later, and nothing goes back from there"));
            }
            field(&steps[target], parts.next())
        }
        _ => Err(format!(
            "`{name}` is unknown. A template can use input, steps, feedback, changes, run.id and run.pass"
        )),
    }
}

fn field(step: &Step, key: Option<&str>) -> Result<(), String> {
    match (step.fields(), key) {
        (Some(fields), Some(key)) if !fields.contains(&key) => {
            Err(format!("The output of `{}` has no `{key}`. It has {}", step.id, fields.join(", ")))
        }
        _ => Ok(()),
    }
}

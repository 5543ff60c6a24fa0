//! Templates. A value is put in once, and is never read as a template again.

use minijinja::{
    Environment, UndefinedBehavior, escape_formatter, machinery,
    value::{Serde, ValueKind},
};
use serde_json::Value;

/// The compiler recurses once for each link of a chain such as `a.b.c`, and a long one would overflow the stack.
const MOST_TOKENS: usize = 1_000;
const MOST_INSTRUCTIONS: u64 = 1_000_000;

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    // Names were checked at load. What is still undefined is optional input, or a step yet to run.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_recursion_limit(50);
    environment.set_fuel(Some(MOST_INSTRUCTIONS));
    // Values come from JSON and go to programs. Left alone, they would print as Python's: `True`, `['a']`.
    environment.set_formatter(|out, state, value| match value.kind() {
        ValueKind::Bool | ValueKind::None | ValueKind::Seq | ValueKind::Map => {
            let json = serde_json::to_string(value).map_err(|_| std::fmt::Error)?;
            Ok(out.write_str(&json)?)
        }
        _ => escape_formatter(out, state, value),
    });
    environment
}

/// The dotted names that `source` reads, in order.
pub(super) fn names(source: &str) -> Result<Vec<String>, String> {
    if !source.contains('{') {
        return Ok(Vec::new());
    }
    if machinery::tokenize(source, false, Default::default()).map_while(Result::ok).nth(MOST_TOKENS).is_some()
    {
        return Err(format!("The template has more than {MOST_TOKENS} words and signs in its tags."));
    }
    let environment = environment();
    let template = environment.template_from_str(source).map_err(|error| describe(&error))?;
    let is_built_in = |name: &String| environment.globals().any(|(global, _)| global == name);
    let mut names: Vec<_> =
        template.undeclared_variables(true).into_iter().filter(|n| !is_built_in(n)).collect();
    names.sort();
    Ok(names)
}

pub(super) fn render(source: &str, values: &Value) -> Result<String, String> {
    if !source.contains('{') {
        return Ok(source.to_owned());
    }
    environment().render_str(source, Serde(values)).map_err(|error| describe(&error))
}

/// Every string inside a JSON value.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// The same JSON value, with `change` applied to each of its strings.
pub(super) fn map_strings<E>(
    value: &mut Value,
    change: &impl Fn(&str) -> Result<String, E>,
) -> Result<(), E> {
    match value {
        Value::String(text) => change(text).map(|changed| *text = changed),
        Value::Array(items) => items.iter_mut().try_for_each(|item| map_strings(item, change)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| map_strings(item, change)),
        _ => Ok(()),
    }
}

fn describe(error: &minijinja::Error) -> String {
    format!(
        "The template is wrong: {}.",
        error.detail().map_or_else(|| error.kind().to_string(), str::to_owned)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_is_refused_and_the_longest_allowed_fits_a_threads_stack() {
        for (start, link, end) in [
            ("{{ run", ".a", " }}"),
            ("{{ run", "|e", " }}"),
            ("{{ run", "~run", " }}"),
            ("{% if run %}", "{% elif run %}", "{% endif %}"),
        ] {
            let chain = |links| [start, &link.repeat(links), end].concat();
            assert!(names(&chain(15_000)).unwrap_err().contains("more than 1000"));
            let longest = [498, 248].map(chain).into_iter().find(|chain| names(chain).is_ok()).unwrap();
            render(&longest, &serde_json::json!({})).unwrap();
        }
    }

    #[test]
    fn a_template_that_would_run_for_hours_is_stopped() {
        let source = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
        assert!(render(source, &Value::Null).unwrap_err().contains("fuel"));
    }
}

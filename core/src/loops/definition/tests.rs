use proptest::prelude::*;

use super::*;
use crate::{
    Error, Result,
    loops::catalog::TEMPLATES,
    model::testing::{damaged, seeded},
};

fn load(id: &str, source: &str) -> Result<Definition> {
    let has_skill =
        |name: &str| if name == "style" { Ok(()) } else { Err(Error::usage("There is no such skill.")) };
    parse(&format!("{id}.toml"), source, &has_skill)
}

#[test]
fn every_template_loads_names_no_provider_and_survives_storage() {
    for (id, source) in TEMPLATES {
        let definition = load(id, source).unwrap();
        assert!(
            crate::loops::Headless::ALL.iter().all(|agent| !source.contains(&format!("\"{}", agent.id())))
        );
        assert_eq!(serde_json::from_value::<Definition>(serde_json::json!(definition)).unwrap(), definition);
    }
    let improving = load("self-improving", TEMPLATES[3].1).unwrap();
    assert_eq!(improving.steps[improving.work].id, "answer");
}

/// Each case follows four good lines and a step's id. `^` marks where the error must point.
#[test]
fn a_wrong_definition_is_refused_at_its_line_and_column() {
    let cases = [
        ("run = ^\"cargo test\"", "never a shell string"),
        ("run = ^[]", "starts with its program"),
        ("run = ['a']\n^rnu = 1", "unknown field `rnu`"),
        ("run = ['a']\nprompt = ^'x'", "`prompt` does not go with `run`"),
        ("judge = 'j'\nrubric = 'x'\nwrites = ^['a']", "`writes` does not go with `judge`"),
        ("run = ['a']\nattempts = ^0", "from 1 to 100"),
        ("run = ['a']\nattempts = ^-1", "invalid value"),
        ("run = ['a']\nminutes = ^nan", "above 0"),
        ("run = ['a']\nwrites = ['é', ^'../x']", "inside the folder"),
        ("run = ['a']\nwrites = [^'[a']", "not a glob"),
        (
            "run = ['a']\nuntil = { path = '/exit', equals = 0, max = 2, back_to = ^'later' }",
            "neither this step",
        ),
        ("run = ['a']\nuntil = ^{ path = '/exit', equals = 0 }", "needs a `path` and a `max`"),
        ("run = ['a']\nuntil = { path = ^'/code', equals = 0, max = 2 }", "has no `code`"),
        ("run = ['a']\nuntil = { path = ^'exit', equals = 0, max = 2 }", "starts with a slash"),
        ("run = ['a']\nchecks = [{ path = '/tail', matches = ^'(' }]", "not a regular expression"),
        (
            "run = ['a']\nchecks = [^{ path = '/tail', exists = true, contains = 'a' }]",
            "exactly one of exists",
        ),
        ("run = ['a', ^'{{ input.tsak }}']", "declares no `tsak`"),
        ("ask = ^'{{ steps.b.text }}'", "No step is called `b`"),
        ("ask = ^'{{ steps.b.tail }}'\n[[step]]\nid = 'b'\nrun = ['a']", "comes later"),
        ("ask = ^'{{ rubric }}'", "`rubric` is unknown"),
        ("ask = ^'{{ input.task'", "template is wrong"),
        ("ask = 'x'\n[[step]]\nid = ^'a'\nask = 'y'", "already called"),
        ("ask = 'x'\n^[[step]]\nid = 'b'\nask = 'y'\nrun = ['a']", "exactly one of agent"),
        ("agent = 'w'\nprompt = 'x'\nskills = ['style', ^'other']", "no such skill"),
        ("agent = 'w'\nprompt = 'x'\nskills = [^'../style']", "not a name"),
        ("agent = 'w'\nprompt = 'x'\ntools = [^'command_start']", "naming the `commands`"),
        ("agent = 'w'\nprompt = 'x'\noutput = ^{ a = 'text' }", "`a` has the type"),
        ("agent = 'w'\nprompt = 'x'\noutput = ^{ type = 'object', required = 1 }", "not a JSON Schema"),
        ("agent = 'w'\nprompt = 'x'\n[roles]\nw = ^'claud'", "not an executor"),
        ("agent = 'w'\nprompt = 'x'\n[roles]\nv = ^'claude'", "No step has the role"),
        ("remember = ^'x'", "only from runs that passed"),
        ("inspect = ^{ nodes = [{ id = 'a', tool = 'write', arguments = {} }] }", "write"),
    ];
    for (case, words) in cases {
        let marked = format!("id = 'x'\ninput = {{ task = 'string' }}\n\n[[step]]\nid = 'a'\n{case}\n");
        let before = marked.split_once('^').unwrap().0;
        let place = format!(
            "x.toml, line {}, column {}: ",
            before.split('\n').count(),
            before.rsplit('\n').next().unwrap().chars().count() + 1
        );
        let error = load("x", &marked.replace('^', "")).unwrap_err();
        assert!(
            error.message.starts_with(&place) && error.message.contains(words),
            "{case}\n{place}\n{error}"
        );
    }
}

#[test]
fn a_wildcard_never_reaches_git_or_the_loops_themselves() {
    let scope = |patterns: &[&str]| {
        let mut scope = Scope::default();
        patterns.iter().for_each(|pattern| scope.add(pattern).unwrap());
        scope.strays(["a.rs", "src/a.rs", ".git/config", ".perseverance/loops/x.toml", "sub/.git/hooks/x"])
    };
    assert_eq!(scope(&["**"]), [".git/config", ".perseverance/loops/x.toml", "sub/.git/hooks/x"]);
    assert_eq!(scope(&["*.rs", ".perseverance/"]), ["src/a.rs", ".git/config", "sub/.git/hooks/x"]);
    assert_eq!(scope(&[r".\src\**"]).len(), 4);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_damaged_template_loads_whole_or_names_a_place(
        (id, bytes) in prop::sample::select(&TEMPLATES[..])
            .prop_flat_map(|(id, source)| (Just(id), damaged(vec![source.into()]))),
    ) {
        match load(id, &String::from_utf8_lossy(&bytes)) {
            Ok(loaded) => prop_assert_eq!(serde_json::from_value::<Definition>(serde_json::json!(loaded))?, loaded),
            Err(error) => prop_assert!(error.message.contains(".toml, line "), "{error}"),
        }
    }
}

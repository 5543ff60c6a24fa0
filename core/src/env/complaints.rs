//! Pure: a shell's standard error, made fit to show.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Environment, secrets};

#[allow(clippy::unwrap_used)]
fn pattern(source: &'static str) -> Regex {
    Regex::new(source).unwrap()
}

static CLIXML: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<Objs .*?(?:</Objs>|\z)"));
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<S S="[A-Za-z]+">([^<]*)</S>"#));
static CHARACTER: LazyLock<Regex> = LazyLock::new(|| pattern("_x([0-9A-F]{4})_"));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([A-Za-z_][A-Za-z0-9_]*) ?="));

/// What every interactive shell says when it has no terminal.
const EXPECTED: &[&str] = &[
    "cannot set terminal process group",
    "no job control in this shell",
    "can't access tty; job control turned off",
    "#< CLIXML",
];

pub(crate) fn readable(stderr: &[u8], environment: &Environment) -> String {
    let mut text = String::from_utf8_lossy(stderr).into_owned();
    // The checks before each pattern keep a quiet shell from paying to compile it.
    if text.contains("<Objs ") {
        text = CLIXML.replace_all(&text, |document: &Captures| messages(&document[0])).into_owned();
    }
    if text.contains('\x1b') {
        text = COLOUR.replace_all(&text, "").into_owned();
    }
    let text = environment.mask(&text);
    let lines = text.lines().filter(|line| !EXPECTED.iter().any(|expected| line.contains(expected)));
    let lines: Vec<String> = lines.map(without_secret_assignment).collect();
    lines.join("\n").trim().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

/// PowerShell skips a profile that its policy forbids, succeeds, and says so only here.
pub(super) fn policy_skipped_the_profile(readable: &str) -> bool {
    let unwrapped: String = readable.split_whitespace().collect();
    unwrapped.contains("about_Execution_Policies") || unwrapped.contains("PSSecurityException")
}

fn messages(document: &str) -> String {
    let text: String = MESSAGE.captures_iter(document).map(|message| message[1].to_owned()).collect();
    let text = CHARACTER.replace_all(&text, |code: &Captures| {
        u32::from_str_radix(&code[1], 16).ok().and_then(char::from_u32).map(String::from).unwrap_or_default()
    });
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    entities.iter().fold(text.into_owned(), |text, (entity, plain)| text.replace(entity, plain))
}

/// A profile under `set -x` prints secrets that a failed harvest never got to know.
fn without_secret_assignment(line: &str) -> String {
    let assignments = line.contains('=').then(|| ASSIGNMENT.captures_iter(line));
    match assignments.into_iter().flatten().find(|assignment| secrets::is_secret_name(&assignment[1])) {
        Some(secret) => format!("{}{}", &line[..secret.get_match().end()], secrets::MASK),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Platform;

    fn shown(stderr: &str) -> String {
        readable(stderr.as_bytes(), &Environment::new(Platform::Linux, [("GH_TOKEN", "known-secret")]))
    }

    #[test]
    fn a_healthy_shell_has_nothing_to_say() {
        assert_eq!(shown("bash: no job control in this shell\n"), "");
        let progress = r#"<Objs Version="1.1.0.1"><Obj S="progress"><AV>Preparing modules</AV></Obj></Objs>"#;
        assert_eq!(shown(&format!("#< CLIXML\r\n{progress}")), "");
    }

    #[test]
    fn a_policy_refusal_is_found_however_it_is_wrapped() {
        let text = shown(concat!(
            "#< CLIXML\r\n<Objs Version=\"1.1.0.1\"><S S=\"Error\">File &lt;profile&gt; cannot be loaded. ",
            "See about_Execution_x000D__x000A_</S><S S=\"Error\">_Policies._x000D__x000A_</S></Objs>"
        ));
        assert_eq!(text, "File <profile> cannot be loaded. See about_Execution\n_Policies.");
        assert!(policy_skipped_the_profile(&text));
        assert!(!policy_skipped_the_profile("command not found: nvm"));
    }

    #[test]
    fn traced_secrets_and_escapes_are_taken_out() {
        let text = shown("\x1b[31m+ export A=1 NPM_TOKEN='never seen'\x07\n+ echo known-secret\x1b[0m\n");
        assert_eq!(text, "+ export A=1 NPM_TOKEN=[hidden]\n+ echo [hidden]");
    }
}

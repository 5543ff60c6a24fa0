//! The `.cmd` files that npm, pnpm, yarn and corepack put in front of a program on Windows.
//!
//! Run by `cmd.exe`, a shim would have the prompt parsed as a command. So we read it ourselves: the
//! few statements that those generators write are understood, and any other is refused.

use std::{ffi::OsString, path::Path};

use super::{
    Environment,
    resolve::{Hop, locate},
};
use crate::model::reference::strip_word as after;

/// Statements that have no bearing on what is run. The jumps are npm's way of setting `dp0`.
const IDLE: &[&str] = &["", "echo off", "setlocal", "endlocal", "goto start", "exit /b", "call :find_dp0"];
/// What npm puts before the call, so that Ctrl+C does not ask about ending the batch job.
const BEFORE_THE_CALL: &str = "endlocal & goto #_undefined_# 2>nul || title %comspec% & ";
/// How `npm.cmd` and `npx.cmd` look for a newer npm than Node's own. We use Node's own.
const LOOKING_FOR_A_NEWER_NPM: &str =
    r#"for /f "delims=" %%f in ('call "%node_exe%" "%npm_prefix_js%"') do ("#;
const OPERATORS: [char; 5] = ['&', '|', '<', '>', '^'];
/// The longest value that Windows allows in a variable.
const LONGEST: usize = 32_767;

pub(super) fn read(environment: &Environment, shim: &Path, text: &str) -> Result<Hop, String> {
    let mut batch = Batch { folder: shim.parent().unwrap_or(shim), environment: environment.clone() };
    // Whether each enclosing `IF` took the branch that we are in.
    let mut branches: Vec<bool> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let line = line.trim().trim_start_matches('@');
        let refusal = || format!("it is not a shim of npm, pnpm or yarn (line {})", index + 1);
        let lower = line.to_ascii_lowercase();
        if IDLE.contains(&lower.as_str()) || lower.starts_with(':') || lower.starts_with("rem ") {
            continue;
        }
        if let Some(condition) = after(line, "if ") {
            branches.push(batch.holds(condition).ok_or_else(refusal)?);
        } else if lower == LOOKING_FOR_A_NEWER_NPM {
            branches.push(false);
        } else if lower == ") else (" {
            *branches.last_mut().ok_or_else(refusal)? ^= true;
        } else if line == ")" {
            branches.pop().ok_or_else(refusal)?;
        } else if branches.contains(&false) {
            continue;
        } else if let Some(assignment) = after(line, "set ") {
            batch.set(assignment).ok_or_else(refusal)?;
        } else {
            return batch.call(after(line, BEFORE_THE_CALL).unwrap_or(line)).ok_or_else(refusal);
        }
    }
    Err("it is a batch file that runs no program".into())
}

struct Batch<'a> {
    folder: &'a Path,
    environment: Environment,
}

impl Batch<'_> {
    fn holds(&self, condition: &str) -> Option<bool> {
        let condition = condition.strip_suffix('(')?.trim();
        let (negated, condition) = after(condition, "not ").map_or((false, condition), |rest| (true, rest));
        let holds = match after(condition, "exist ") {
            Some(file) => self.word(file.trim_matches('"')).is_some_and(|file| Path::new(&file).exists()),
            None => self.environment.get(after(condition, "defined ")?).is_some(),
        };
        Some(holds != negated)
    }

    fn set(&mut self, assignment: &str) -> Option<()> {
        let quoted = assignment.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let (name, value) =
            quoted.or_else(|| (!assignment.contains(OPERATORS)).then_some(assignment))?.split_once('=')?;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return None;
        }
        // Shims drop `.JS` from it so that `node` cannot mean `node.js`. We would refuse that file anyway.
        if !name.eq_ignore_ascii_case("PATHEXT") {
            let value = self.expand(value)?;
            self.environment.set(name, value);
        }
        Some(())
    }

    fn call(self, line: &str) -> Option<Hop> {
        let line = line.strip_suffix("%*")?;
        let mut words = split(after(line, "call ").unwrap_or(line))?.into_iter().map(|word| self.word(&word));
        let program = words.next()??.into_string().ok()?;
        let arguments = words.collect::<Option<_>>()?;
        Some(Hop { program, arguments, environment: self.environment.without("dp0").without("_prog") })
    }

    /// One word of a command, as a clean path if it starts from the shim's folder.
    fn word(&self, word: &str) -> Option<OsString> {
        let expanded = self.expand(word)?;
        let is_beside = ["%~dp0", "%dp0%"].iter().any(|folder| after(word, folder).is_some());
        Some(if is_beside {
            locate(&self.environment, &expanded, self.folder).into()
        } else {
            expanded.into()
        })
    }

    fn expand(&self, mut text: &str) -> Option<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once('%') {
            expanded.push_str(before);
            text = if let Some(rest) = rest.strip_prefix("~dp0") {
                expanded.extend([self.folder.to_str()?, "\\"]);
                rest
            } else {
                let (name, rest) =
                    rest.split_once('%').filter(|(name, _)| !name.contains([':', '~', '*', ' ']))?;
                let value = if name.is_empty() { Some("%".as_ref()) } else { self.environment.get(name) };
                expanded.push_str(value.unwrap_or_default().to_str()?);
                rest
            };
            if expanded.len() > LONGEST {
                return None;
            }
        }
        Some(expanded + text)
    }
}

/// The words of a command that has no pipe, redirection or second command.
fn split(command: &str) -> Option<Vec<String>> {
    let mut words: Vec<String> = Vec::new();
    let (mut quoted, mut in_word) = (false, false);
    for c in command.chars() {
        if !quoted && c.is_whitespace() {
            in_word = false;
            continue;
        }
        if !std::mem::replace(&mut in_word, true) {
            words.push(String::new());
        }
        match c {
            '"' => quoted = !quoted,
            _ if !quoted && OPERATORS.contains(&c) => return None,
            _ => words.last_mut()?.push(c),
        }
    }
    (!quoted).then_some(words)
}

//! Pure: what happens after a step, and whether the next may begin.

use super::{
    definition::{Action, Definition, Step, Until},
    journal::{Attempt, Cause, Decision, Reason},
    state::State,
    text::{clip, duration, plain, some_of},
};

const MOST_FEEDBACK: usize = 16 * 1024;

pub fn decide(step: &Step, state: &State, attempt: &Attempt) -> Decision {
    let id = &step.id;
    let changed: Vec<_> = attempt.changes.iter().map(|change| change.path.as_str()).collect();
    // First, since a retry would take the stray file for part of the folder as it found it.
    let strays = step.writes.strays(changed.iter().copied());
    if !strays.is_empty() {
        let message =
            format!("`{id}` changed {}, outside what it may write. Nothing was reverted.", some_of(&strays));
        return Decision::Escalate { feedback: message.clone(), reason: Cause::OutOfScope.because(message) };
    }
    if let Some(failure) = &attempt.failure {
        let feedback = format!("The last attempt failed. {}", clip(&failure.message, MOST_FEEDBACK));
        return match failure.kind {
            Cause::Interrupted if changed.is_empty() => Decision::Again,
            Cause::Interrupted => {
                let message = format!("`{id}` was interrupted after it had changed {}.", some_of(&changed));
                Decision::Escalate { feedback: message.clone(), reason: Cause::Interrupted.because(message) }
            }
            // Asking a judge again until it agrees would make its verdict worthless.
            Cause::Rejected => Decision::Escalate { reason: failure.clone(), feedback },
            Cause::CouldNotStart | Cause::Unobserved | Cause::TimeLimit | Cause::TokenLimit => {
                Decision::Escalate { reason: failure.clone(), feedback: String::new() }
            }
            _ if state.allowance.failed_attempts + 1 < step.attempts => Decision::Retry { feedback },
            _ => Decision::Escalate { reason: failure.clone(), feedback },
        };
    }
    let Some(until) = &step.until else { return Decision::Continue };
    let Some(unmet) = until.test.complaint(&until.path, attempt.output.pointer(&until.path)) else {
        return Decision::Continue;
    };
    let said = what_it_said(step, until, attempt).unwrap_or(unmet);
    let said = clip(said.trim(), MOST_FEEDBACK);
    let feedback = format!("The work did not pass `{id}`:\n{said}");
    if state.allowance.returns.get(&state.cursor).unwrap_or(&0) + 1 < until.max {
        return Decision::Back { feedback };
    }
    let passes = if until.max == 1 { "its one pass".to_owned() } else { format!("{} passes", until.max) };
    let reason = Cause::Exhausted.because(format!("`{id}` was still not met after {passes}.\n{said}"));
    Decision::Escalate { reason, feedback }
}

fn what_it_said(step: &Step, until: &Until, attempt: &Attempt) -> Option<String> {
    let usual = match step.action {
        Action::Run(_) => Some("/tail"),
        Action::Judge(_) => Some("/feedback"),
        _ => None,
    };
    let mut said = plain(attempt.output.pointer(until.feedback.as_deref().or(usual)?)?).into_owned();
    if matches!(step.action, Action::Judge(_)) {
        let missing = attempt.output["missing"].as_array().into_iter().flatten();
        said.extend(missing.map(|item| format!("\nMissing: {}", plain(item))));
    }
    Some(said).filter(|said| !said.trim().is_empty())
}

/// The limit, if any, that keeps `step` from beginning.
pub fn limit(definition: &Definition, step: &Step, state: &State) -> Option<Reason> {
    if state.allowance.millis >= definition.limits.millis {
        return Some(out_of_time(definition));
    }
    let most = definition.limits.tokens.filter(|_| step.action.conversation().is_some())?;
    (state.allowance.tokens >= most).then(|| out_of_tokens(most))
}

pub(super) fn out_of_time(definition: &Definition) -> Reason {
    Cause::TimeLimit.because(format!("The run has used its {}.", duration(definition.limits.millis)))
}

pub(super) fn out_of_tokens(most: u64) -> Reason {
    Cause::TokenLimit.because(format!("The run has used its {most} tokens."))
}

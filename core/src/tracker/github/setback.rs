//! Pure: sorts whatever GitHub answered into the four failures, each with its remedy.

use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use ureq::http::{HeaderMap, StatusCode};

use super::{
    token::gh_auth,
    wire::{QueryError, names_a_limit},
};
use crate::tracker::{Failure, FailureKind};

/// GitHub's windows last an hour, so nothing that it says means a longer wait.
pub const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, PartialEq)]
pub struct Setback {
    pub failure: Failure,
    /// How long GitHub told us to stay away.
    pub wait: Option<SignedDuration>,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self { failure, wait: None }
    }
}

pub fn unreachable(message: String) -> Failure {
    Failure::github(FailureKind::Unreachable, message, "Check your connection, VPN or proxy.")
}

fn at_githubs_end(message: String) -> Failure {
    Failure::github(FailureKind::Unreachable, message, "That is a fault at GitHub's end, and usually passes.")
}

/// What came with an answer.
pub struct Circumstances<'a> {
    pub host: &'a str,
    pub token_variable: Option<&'static str>,
    pub headers: &'a HeaderMap,
    pub now: Timestamp,
}

impl Circumstances<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// How far ahead one of GitHub's times is by GitHub's own clock, since ours may be wrong.
    pub fn until(&self, time: Timestamp) -> SignedDuration {
        let theirs = self.header("date").and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
        time.duration_since(theirs.unwrap_or(self.now)).clamp(SignedDuration::ZERO, LONGEST_WAIT)
    }

    fn told_to_wait(&self) -> Option<SignedDuration> {
        let retry_after = self.header("retry-after").and_then(|value| match value.parse::<u32>() {
            Ok(seconds) => Some(SignedDuration::from_secs(seconds.into()).min(LONGEST_WAIT)),
            Err(_) => Some(self.until(DateTimeParser::new().parse_timestamp(value).ok()?)),
        });
        let reset = || Timestamp::from_second(self.header("x-ratelimit-reset")?.parse().ok()?).ok();
        retry_after.or_else(|| reset().filter(|_| self.is_spent()).map(|reset| self.until(reset)))
    }

    fn is_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    /// For any status but 200. `said` is the `message` of a JSON body.
    pub fn of_status(&self, status: StatusCode, said: Option<&str>) -> Setback {
        let host = self.host;
        let failure = match status.as_u16() {
            429 => return self.limited(),
            403 if said.is_some_and(names_a_limit)
                || self.is_spent()
                || self.header("retry-after").is_some() =>
            {
                return self.limited();
            }
            401 => self.not_allowed("GitHub did not accept your sign-in.".into(), "login"),
            403 => self.forbidden(said.unwrap_or("403 Forbidden")),
            300..=399 => unreachable(format!(
                "{host} answered with a redirect, which is not followed with your token."
            )),
            500.. => at_githubs_end(format!("{host} answered {status}.")),
            _ => unreachable(format!("{host} answered {status}.")),
        };
        failure.into()
    }

    /// For one of the `errors` in an answer.
    pub fn of_error(&self, error: &QueryError) -> Setback {
        let said = error.message.trim_end_matches('.');
        let failure = match error.kind.as_deref() {
            _ if error.is_rate_limit() => return self.limited(),
            Some("FORBIDDEN") => self.forbidden(said),
            Some("INSUFFICIENT_SCOPES") => self.not_allowed(
                "Your GitHub token may not read this repository's issues.".into(),
                "refresh --scopes repo",
            ),
            _ => at_githubs_end(format!("GitHub could not answer: {said}.")),
        };
        failure.into()
    }

    pub fn limited(&self) -> Setback {
        let message = match self.is_spent() {
            true => "This hour's GitHub API budget is spent. Your agents draw on the same one.",
            false => "GitHub is limiting how fast this account may ask.",
        };
        let hint = "Reading goes on by itself once GitHub allows it.";
        Setback {
            failure: Failure::github(FailureKind::RateLimited, message, hint),
            wait: self.told_to_wait(),
        }
    }

    fn forbidden(&self, said: &str) -> Failure {
        if self.header("x-github-sso").is_some() || said.contains("SAML") {
            let message = "This organization needs your GitHub token authorized for single sign-on.";
            return self.not_allowed(message.into(), "refresh");
        }
        self.not_allowed(format!("GitHub refused access: {}.", said.trim_end_matches('.')), "login")
    }

    fn not_allowed(&self, message: String, command: &str) -> Failure {
        let hint = match self.token_variable {
            Some(name) => format!(
                "The token comes from {name}. Mend it, or unset it and run {}.",
                gh_auth("login", self.host)
            ),
            None => format!("Run {}.", gh_auth(command, self.host)),
        };
        Failure::github(FailureKind::AuthFailed, message, hint)
    }
}

//! Hiding secrets in text that is about to be shown or stored.

use std::{borrow::Cow, cmp::Reverse, path::Path};

use super::Environment;

pub(super) const MASK: &str = "[hidden]";

/// Shorter values, such as `true`, would hide ordinary words.
const SHORTEST: usize = 6;

const TOKEN_PREFIXES: &[&str] = &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "sk-"];
const SHORTEST_TOKEN: usize = 20;

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let endings = ["TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY"];
    let words = ["KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "CREDENTIAL", "COOKIE", "HEADERS", "DSN"];
    name.split(['_', '-', '.', ':'])
        .any(|word| words.contains(&word) || endings.iter().any(|ending| word.ends_with(ending)))
}

/// The secret values of an environment, longest first. Found once, for text that comes in many pieces.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of(environment: &Environment) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in environment.variables() {
            let Some(value) = value.to_str().map(str::trim) else { continue };
            secrets.extend(password_in_url(value));
            // `SSH_AUTH_SOCK` and its like say where a secret is, not what it is.
            let is_place = || Path::new(value).is_absolute() && Path::new(value).exists();
            if is_secret_name(&name.to_string_lossy()) && !is_place() {
                // Line by line, since a terminal changes the line endings of a key.
                secrets.extend(value.lines().map(str::trim));
            }
        }
        secrets.retain(|secret| secret.len() >= SHORTEST);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self(secrets.into_iter().map(str::to_owned).collect())
    }

    pub(crate) fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let holds = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        let present = self.0.iter().filter(|secret| holds(secret));
        let known = present.fold(text.into(), |text: Cow<str>, secret| text.replace(secret, MASK).into());
        let present = TOKEN_PREFIXES.iter().filter(|prefix| holds(prefix));
        present.fold(known, |text, prefix| mask_tokens(&text, prefix).into())
    }
}

fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn mask_tokens(text: &str, prefix: &str) -> String {
    let in_token = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for (start, _) in text.match_indices(prefix) {
        if text[..start].ends_with(in_token) {
            continue;
        }
        let token = text[start..].split(|c| !in_token(c)).next().unwrap_or_default();
        // A slug such as `sk-learn-or-a-model-of-our-own` has no capital.
        let random = prefix != "sk-" || token.contains(|c: char| c.is_ascii_uppercase());
        if token.len() >= prefix.len() + SHORTEST_TOKEN && random {
            masked.extend([&text[copied..start], MASK]);
            copied = start + token.len();
        }
    }
    masked + &text[copied..]
}

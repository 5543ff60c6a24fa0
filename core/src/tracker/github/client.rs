//! One GraphQL endpoint over HTTPS, with the operator's token and proxy.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;
use ureq::{
    Agent,
    http::{Request, Response, StatusCode},
    tls::{RootCerts, TlsConfig},
};
use url::Url;

use super::{
    Link,
    endpoint::{endpoint, proxy},
    query::Query,
    setback::{Circumstances, Setback, unreachable},
    token::{self, Token},
    wire::{Account, Answer, QueryError, names_a_limit},
};
use crate::{
    env::Environment,
    tracker::{Budget, Failure},
};

/// Above the largest request that we make, were every body in it at GitHub's limit.
const LARGEST_ANSWER: u64 = 64 << 20;

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    endpoint: Url,
    host: String,
    environment: Environment,
    folder: PathBuf,
    link: Link,
    token: Option<Token>,
    /// `cost` adds up until the owner sets it back. Times are by our clock.
    pub budget: Option<Budget>,
    pub login: Option<String>,
}

/// An answer that holds data, and the errors about parts of it, each with what it amounts to.
pub struct Reply {
    pub answer: Answer,
    pub errors: Vec<(QueryError, Setback)>,
}

impl Client {
    pub fn new(environment: &Environment, folder: &Path, host: &str, link: &Link) -> Result<Self, Failure> {
        let endpoint = endpoint(host, link.api.as_deref())?;
        #[expect(deprecated, reason = "the post-quantum provider is a large C build; ring is sound")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(proxy(environment, &endpoint)?)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(link.deadline))
            .user_agent(concat!("perseverance/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            agent: config.build().new_agent(),
            endpoint,
            host: host.to_owned(),
            environment: environment.clone(),
            folder: folder.to_owned(),
            link: link.clone(),
            token: None,
            budget: None,
            login: None,
        })
    }

    /// The next request asks `gh` again.
    pub fn forget_token(&mut self) {
        self.token = None;
    }

    pub fn ask(&mut self, query: &Query) -> Result<Reply, Setback> {
        let body = serde_json::json!({ "query": query.text, "variables": query.variables }).to_string();
        let (endpoint, had_token) = (self.endpoint.clone(), self.token.is_some());
        let mut response = self.send("POST", &endpoint, &body)?;
        if response.status() == StatusCode::UNAUTHORIZED && had_token {
            self.forget_token();
            response = self.send("POST", &endpoint, &body)?;
        }
        let circumstances = self.circumstances(&response);
        if response.status() != StatusCode::OK {
            let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
            let said = body["message"].as_str().map(|said| self.quote(said));
            return Err(circumstances.of_status(response.status(), said.as_deref()));
        }
        let mut answer: Answer = serde_json::from_slice(response.body()).map_err(|cause| {
            unreachable(match cause.is_eof() {
                true => format!("The answer from {} was cut short.", self.host),
                false => format!(
                    "The answer from {} is not GitHub's JSON. A sign-in page may be in the way.",
                    self.host
                ),
            })
        })?;
        if answer.message.as_deref().is_some_and(names_a_limit) {
            return Err(circumstances.limited());
        }
        let errors: Vec<_> = std::mem::take(&mut answer.errors)
            .into_iter()
            .map(|error| QueryError { message: self.quote(&error.message), ..error })
            .map(|error| (error.clone(), circumstances.of_error(&error)))
            .collect();
        if let Some((_, setback)) = errors.iter().find(|(error, _)| error.is_rate_limit()) {
            return Err(setback.clone());
        }
        if let Ok(Some(budget)) = answer.field::<Budget>("rateLimit") {
            let cost = budget.cost.saturating_add(self.budget.map_or(0, |before| before.cost));
            let reset_at = circumstances.now + circumstances.until(budget.reset_at);
            self.budget = Some(Budget { cost, reset_at, ..budget });
        }
        if let Ok(Some(viewer)) = answer.field::<Account>("viewer") {
            self.login = Some(viewer.login);
        }
        Ok(Reply { answer, errors })
    }

    /// Updates [`Client::budget`] from the one endpoint that costs nothing. Best effort.
    pub fn look_at_budget(&mut self) -> Option<()> {
        let on_server = self.endpoint.path() == "/api/graphql";
        let url = self.endpoint.join(if on_server { "v3/rate_limit" } else { "rate_limit" }).ok()?;
        let response = self.send("GET", &url, "").ok()?;
        let body: Value = serde_json::from_slice(response.body()).ok()?;
        let graphql = &body["resources"]["graphql"];
        let remaining = graphql["remaining"].as_u64()?.try_into().ok()?;
        let circumstances = self.circumstances(&response);
        let reset_at =
            circumstances.now + circumstances.until(Timestamp::from_second(graphql["reset"].as_i64()?).ok()?);
        // This endpoint is trusted to hold us back, never to let us spend more.
        let known = self.budget.filter(|known| remaining < known.remaining)?;
        self.budget = Some(Budget { remaining, reset_at, ..known });
        Some(())
    }

    fn circumstances<'a>(&'a self, response: &'a Response<Vec<u8>>) -> Circumstances<'a> {
        Circumstances {
            host: &self.host,
            token_variable: self.token.as_ref().and_then(|token| token.variable),
            headers: response.headers(),
            now: (self.link.clock)(),
        }
    }

    fn send(&mut self, method: &str, url: &Url, body: &str) -> Result<Response<Vec<u8>>, Failure> {
        let token = match &self.token {
            Some(token) => token,
            None => self.token.insert(token::find(&self.environment, &self.folder, &self.host)?),
        };
        let request = Request::builder()
            .method(method)
            .uri(url.as_str())
            .header("authorization", format!("Bearer {}", token.secret.expose_secret()))
            .header("content-type", "application/json");
        let exchange = || -> Result<_, ureq::Error> {
            let response = match body {
                "" => self.agent.run(request.body(())?),
                _ => self.agent.run(request.body(body)?),
            };
            let (head, body) = response?.into_parts();
            let mut bytes = vec![];
            // Counted after decompression.
            body.into_reader().take(LARGEST_ANSWER + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 > LARGEST_ANSWER {
                return Err(ureq::Error::BodyExceedsLimit(LARGEST_ANSWER));
            }
            Ok(Response::from_parts(head, bytes))
        };
        exchange().map_err(|cause| {
            let host = &self.host;
            let through =
                self.agent.config().proxy().map(|proxy| format!(" through the proxy {}", proxy.host()));
            let through = through.unwrap_or_default();
            unreachable(match cause {
                ureq::Error::Timeout(_) => {
                    format!("{host} did not answer{through} within {:.0?}.", self.link.deadline)
                }
                ureq::Error::BodyExceedsLimit(limit) => {
                    format!("The answer from {host} is over {} MiB.", limit >> 20)
                }
                ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                    format!("The answer from {host} was cut short.")
                }
                ureq::Error::Io(cause) => {
                    format!("Could not reach {host}{through}: {}.", self.quote(&cause.to_string()))
                }
                cause => format!("Could not reach {host}{through}: {}.", self.quote(&cause.to_string())),
            })
        })
    }

    /// Someone else's words, short and with no secret in them.
    pub fn quote(&self, said: &str) -> String {
        let said = match &self.token {
            Some(token) => said.replace(token.secret.expose_secret(), "…"),
            None => said.to_owned(),
        };
        self.environment.mask(&said).chars().take(300).collect()
    }
}

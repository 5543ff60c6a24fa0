//! What the stand-in holds: issues, one account and its budget.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

pub const REPOSITORY: &str = "acme/app";
pub const LOGIN: &str = "tester";
pub const TOKEN: &str = "gho_standin0123456789";

/// Issues are named by their place in [`World::issues`], from 1. That is also their number, unless a
/// test changes it.
pub type Key = usize;

#[derive(Clone, Default)]
pub struct Issue {
    pub repository: String,
    pub number: usize,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    /// The `stateReason` of a closed issue.
    pub closed: Option<&'static str>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub children: Vec<Key>,
    pub blockers: Vec<Key>,
    pub comments: Vec<String>,
    pub is_pull_request: bool,
    /// Counted in summaries, but in no list and not found: deleted, or in a repository out of sight.
    pub invisible: bool,
    /// Comes as a null node, beside an error of this type.
    pub withheld: Option<&'static str>,
}

/// A way for a request to go wrong.
#[derive(Clone, Debug)]
pub enum Fault {
    Answer {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// Half of the right answer, and then the connection closes.
    Truncated,
    /// Half of the right answer, and then nothing.
    StallsHalfWay,
    Stalls,
    HangsUp,
}

impl Fault {
    pub fn status(status: u16, body: &str) -> Self {
        Self::Answer { status, headers: vec![], body: body.into() }
    }

    /// A GraphQL error with no data, which GitHub sends with status 200.
    pub fn error(kind: &str, message: &str) -> Self {
        Self::status(
            200,
            &serde_json::json!({ "errors": [{ "type": kind, "message": message }] }).to_string(),
        )
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        if let Self::Answer { headers, .. } = &mut self {
            headers.push((name, value.to_string()));
        }
        self
    }
}

/// A request that arrived.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Such as `POST /graphql`.
    pub line: String,
    pub token: Option<String>,
    pub body: String,
    pub cost: usize,
}

pub struct World {
    pub issues: Vec<Issue>,
    /// Labels that the repository has, for `gh`.
    pub labels: BTreeSet<String>,
    pub repositories: BTreeSet<String>,
    pub token: String,
    /// `None` on an Enterprise Server with no rate limit.
    pub remaining: Option<usize>,
    pub reset_at: Timestamp,
    /// Fields that an older Enterprise Server does not have.
    pub lacks: &'static [&'static str],
    /// The count of open blockers has yet to notice any that closed.
    pub counts_lag: bool,
    /// Happens to every request while it is set.
    pub fault: Option<Fault>,
    /// Gives the same bytes for the same query, so that a benchmark does not time the stand-in.
    pub replay: Option<std::collections::HashMap<String, String>>,
    pub seen: Vec<Seen>,
    clock: Timestamp,
}

impl World {
    pub fn new() -> Self {
        let clock = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        Self {
            issues: vec![],
            labels: BTreeSet::new(),
            repositories: [REPOSITORY.into()].into(),
            token: TOKEN.into(),
            remaining: Some(5000),
            reset_at: clock + SignedDuration::from_hours(1),
            lacks: &[],
            counts_lag: false,
            fault: None,
            replay: None,
            seen: vec![],
            clock: clock - SignedDuration::from_hours(2),
        }
    }

    pub fn create(&mut self, repository: &str, title: &str, body: &str, labels: &[&str]) -> Key {
        self.repositories.insert(repository.into());
        let key = self.issues.len() + 1;
        self.issues.push(Issue {
            repository: repository.into(),
            number: key,
            title: title.into(),
            body: body.into(),
            labels: labels.iter().map(ToString::to_string).collect(),
            created: self.clock,
            ..Issue::default()
        });
        self.edit(key);
        key
    }

    pub fn map(&mut self, title: &str) -> Key {
        let body =
            "## Destination\nA plan.\n\n## Decisions so far\n\n## Not yet specified\n\n## Out of scope\n";
        self.create(REPOSITORY, title, body, &["wayfinder:map"])
    }

    /// As on GitHub, the map's own time of change does not follow its tickets.
    pub fn ticket(&mut self, map: Key, title: &str, kind: &str) -> Key {
        let ticket = self.create(REPOSITORY, title, "## Question\nWhich?", &[&format!("wayfinder:{kind}")]);
        self.issues[map - 1].children.push(ticket);
        ticket
    }

    /// A map of `count` tickets, each but the first blocked by the one before.
    pub fn chain(&mut self, title: &str, count: usize) -> Key {
        let map = self.map(title);
        for nth in 0..count {
            let ticket = self.ticket(map, &format!("Question {nth}"), "grilling");
            self.edit(ticket).blockers.extend((nth > 0).then_some(ticket - 1));
        }
        map
    }

    pub fn get(&self, key: Key) -> &Issue {
        &self.issues[key - 1]
    }

    pub fn edit(&mut self, key: Key) -> &mut Issue {
        self.clock += SignedDuration::from_secs(1);
        self.issues[key - 1].updated = self.clock;
        &mut self.issues[key - 1]
    }

    pub fn close(&mut self, key: Key) {
        self.edit(key).closed = Some("COMPLETED");
    }

    pub fn find(&self, repository: &str, number: usize) -> Option<Key> {
        let is_it =
            |issue: &Issue| issue.number == number && issue.repository.eq_ignore_ascii_case(repository);
        self.issues.iter().position(|issue| is_it(issue) && !issue.invisible).map(|index| index + 1)
    }

    /// The requests and the points since the last call.
    pub fn spent(&mut self) -> (usize, usize) {
        let seen = std::mem::take(&mut self.seen);
        (seen.len(), seen.iter().map(|request| request.cost).sum())
    }
}

impl Issue {
    pub fn url(&self) -> String {
        let kind = if self.is_pull_request { "pull" } else { "issues" };
        format!("https://github.com/{}/{kind}/{}", self.repository, self.number)
    }
}

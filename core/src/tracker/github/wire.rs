//! GitHub's answers, as they arrive. Any node may be null.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

#[derive(Deserialize)]
pub struct Answer {
    pub data: Option<HashMap<String, Box<RawValue>>>,
    #[serde(default)]
    pub errors: Vec<QueryError>,
    /// In place of both, when the query was turned away unread.
    pub message: Option<String>,
}

/// Only its words are sure to mark a secondary limit, which can come with the status 200 or 403.
pub fn names_a_limit(said: &str) -> bool {
    ["rate limit", "abuse detection"].iter().any(|words| said.to_lowercase().contains(words))
}

impl Answer {
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> serde_json::Result<Option<T>> {
        let raw = self.data.as_ref().and_then(|data| data.get(name));
        let raw = raw.ok_or_else(|| serde::de::Error::custom("a part of it is missing"))?;
        serde_json::from_str(raw.get())
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct QueryError {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(default)]
    pub message: String,
    pub path: Option<Vec<Value>>,
}

impl QueryError {
    pub fn is_rate_limit(&self) -> bool {
        matches!(self.kind.as_deref(), Some("RATE_LIMITED" | "RATE_LIMIT")) || names_a_limit(&self.message)
    }

    pub fn is_not_found(&self) -> bool {
        self.kind.as_deref() == Some("NOT_FOUND")
    }

    /// The thing is hidden from this token, or gone. Asking again will not show it.
    pub fn is_lasting(&self) -> bool {
        self.is_not_found() || matches!(self.kind.as_deref(), Some("FORBIDDEN" | "INSUFFICIENT_SCOPES"))
    }

    pub fn is_under(&self, alias: &str) -> bool {
        self.path.as_ref().and_then(|path| path.first()).is_some_and(|first| first == alias)
    }

    /// The field that an older server does not have.
    pub fn unknown_field(&self) -> Option<&str> {
        Some(self.message.strip_prefix("Field '")?.split_once("' doesn't exist on type")?.0)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Account {
    pub login: String,
}

/// Every part of a query starts at a repository, and calls what it wants there `found`.
#[derive(Deserialize)]
pub struct InRepository<T> {
    pub found: Option<T>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub nodes: Option<Vec<Option<T>>>,
    pub page_info: Option<PageInfo>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    pub has_next_page: bool,
    pub end_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn seen(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().flatten().flatten()
    }

    /// How many nodes are null. A null list stands for at least one.
    pub fn withheld(&self) -> usize {
        self.nodes.as_ref().map_or(1, |nodes| nodes.iter().filter(|node| node.is_none()).count())
    }

    pub fn next(&self) -> Option<&str> {
        self.page_info.as_ref().filter(|info| info.has_next_page)?.end_cursor.as_deref()
    }

    pub fn append(&mut self, next: Self) {
        self.nodes.get_or_insert_default().extend(next.nodes.into_iter().flatten());
        self.page_info = next.page_info;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum IssueState {
    Open,
    Closed,
    /// A pull request, which text may name as a blocker.
    Merged,
}

/// What names an issue or a pull request.
#[derive(Clone, Debug, Deserialize)]
pub struct Brief {
    pub number: u64,
    pub title: String,
    pub url: String,
    #[serde(alias = "pullState")]
    pub state: IssueState,
}

/// A row of the list of maps. It changes when the map does, and when a ticket is added or closed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub number: u64,
    pub title: String,
    pub state: IssueState,
    pub updated_at: Timestamp,
    #[serde(default)]
    pub sub_issues_summary: SubIssuesSummary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct SubIssuesSummary {
    pub total: usize,
    pub completed: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MapIssue {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub state: IssueState,
    pub body: String,
    pub updated_at: Timestamp,
    #[serde(default)]
    pub sub_issues_summary: SubIssuesSummary,
    pub sub_issues: Option<Page<Child>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub state: IssueState,
    pub state_reason: Option<String>,
    pub body: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub labels: Option<Page<Label>>,
    pub assignees: Page<Account>,
    pub blocked_by: Option<Page<Brief>>,
    pub issue_dependencies_summary: Option<DependenciesSummary>,
}

/// A task list may name a pull request, which is no ticket.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "__typename")]
pub enum Item {
    Issue(Box<Child>),
    PullRequest {},
}

#[derive(Clone, Debug, Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DependenciesSummary {
    /// Open blockers, seen or not.
    pub blocked_by: usize,
    /// Closed ones too.
    pub total_blocked_by: usize,
}

#[derive(Deserialize)]
pub struct Commented {
    pub comments: Page<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    pub author: Option<Account>,
    pub created_at: Timestamp,
    pub body: String,
}

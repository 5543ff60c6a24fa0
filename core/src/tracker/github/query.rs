//! Pure: the GraphQL that we send. Names and cursors travel as variables; only numbers are written in.
//!
//! GitHub charges a point for each hundred connections that full pages would need. A ticket has three,
//! so a page is sized to its map, and nothing here adds a fourth.

use std::{collections::BTreeMap, fmt::Write};

use crate::tracker::Repository;

pub const PAGE: usize = 100;
const MAP_LABELS: &str = r#"["wayfinder:map", "wayfinder-map"]"#;
const PAGE_INFO: &str = "pageInfo { hasNextPage endCursor }";

/// An issue anywhere on the host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    /// `owner/name`, in lower case.
    pub repository: String,
    pub number: u64,
}

impl Address {
    pub fn new(repository: &str, number: u64) -> Self {
        Self { repository: repository.to_lowercase(), number }
    }

    /// GraphQL's integers have 32 bits, and one that does not fit fails the whole query.
    pub fn can_exist(&self) -> bool {
        i32::try_from(self.number).is_ok()
    }
}

/// One part of a query.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ask {
    List {
        after: Option<String>,
    },
    Map {
        number: u64,
        size: usize,
        after: Option<String>,
    },
    /// A ticket that a task list names.
    Child(Address),
    /// Whether something that text names as a blocker is finished.
    Blocker(Address),
    Comments {
        of: Address,
        after: Option<String>,
    },
}

impl Ask {
    /// About how many tickets' worth of work it is for the server.
    pub fn weight(&self) -> usize {
        match self {
            Self::Map { size, .. } => *size,
            _ => 1,
        }
    }
}

/// What the server has. Older Enterprise Servers lack these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub sub_issues: bool,
    pub dependencies: bool,
}

impl Abilities {
    pub const ALL: Self = Self { sub_issues: true, dependencies: true };

    pub fn lacks(&mut self, field: &str) {
        match field {
            "subIssues" | "subIssuesSummary" => self.sub_issues = false,
            "blockedBy" | "issueDependenciesSummary" => self.dependencies = false,
            _ => {}
        }
    }
}

pub struct Query {
    pub text: String,
    pub variables: BTreeMap<String, String>,
}

pub fn alias(index: usize) -> String {
    format!("a{index}")
}

impl Query {
    pub fn new(home: &Repository, asks: &[Ask], abilities: Abilities) -> Self {
        let mut variables = BTreeMap::new();
        let mut variable = |value: &str| {
            let count = variables.len();
            format!("${}", variables.entry(value.to_owned()).or_insert_with(|| format!("v{count}")))
        };
        let summary = if abilities.sub_issues { "subIssuesSummary { total completed }" } else { "" };
        let home = home.full_name();
        let mut parts = String::new();
        for (index, ask) in asks.iter().enumerate() {
            let mut from = |after: &Option<String>| {
                after.as_ref().map(|cursor| format!(", after: {}", variable(cursor))).unwrap_or_default()
            };
            let (repository, selection) = match ask {
                Ask::List { after } => (
                    &home,
                    format!(
                        "issues(labels: {MAP_LABELS}, orderBy: {{field: CREATED_AT, direction: DESC}}, first: {PAGE}{}) \
                     {{ {PAGE_INFO} nodes {{ number title state updatedAt {summary} }} }}",
                        from(after)
                    ),
                ),
                Ask::Map { number, size, after } => {
                    let children = match abilities.sub_issues {
                        true => format!(
                            "subIssues(first: {size}{}) {{ {PAGE_INFO} nodes {{ ...Ticket }} }}",
                            from(after)
                        ),
                        false => String::new(),
                    };
                    (
                        &home,
                        format!(
                            "issue(number: {number}) {{ number title url state body updatedAt {summary} {children} }}"
                        ),
                    )
                }
                Ask::Child(Address { repository, number }) => {
                    (repository, format!("issueOrPullRequest(number: {number}) {{ __typename ...Ticket }}"))
                }
                Ask::Blocker(Address { repository, number }) => (
                    repository,
                    format!(
                        "issueOrPullRequest(number: {number}) {{ ... on Issue {{ number title url state }} \
                     ... on PullRequest {{ number title url pullState: state }} }}"
                    ),
                ),
                Ask::Comments { of: Address { repository, number }, after } => (
                    repository,
                    format!(
                        "issue(number: {number}) {{ comments(first: {PAGE}{}) \
                     {{ {PAGE_INFO} nodes {{ author {{ login }} createdAt body }} }} }}",
                        from(after)
                    ),
                ),
            };
            let (owner, name) = repository.split_once('/').unwrap_or_default();
            let (alias, owner, name) = (alias(index), variable(owner), variable(name));
            let _ =
                writeln!(parts, "{alias}: repository(owner: {owner}, name: {name}) {{ found: {selection} }}");
        }
        let declared: Vec<_> = variables.values().map(|name| format!("${name}: String!")).collect();
        let mut text = format!(
            "query({}) {{\nrateLimit {{ limit remaining resetAt cost }}\nviewer {{ login }}\n{parts}}}\n",
            declared.join(", ")
        );
        if parts.contains("...Ticket") {
            text += &ticket_fragment(abilities);
        }
        Self { text, variables: variables.into_iter().map(|(value, name)| (name, value)).collect() }
    }
}

/// An issue has at most 100 labels, 10 assignees and 50 blockers, so one page of each is all.
fn ticket_fragment(abilities: Abilities) -> String {
    let blockers = match abilities.dependencies {
        true => {
            "issueDependenciesSummary { blockedBy totalBlockedBy } blockedBy(first: 50) { nodes { number title url state } }"
        }
        false => "",
    };
    format!(
        "fragment Ticket on Issue {{ number title url state stateReason body createdAt updatedAt closedAt \
         labels(first: 100) {{ nodes {{ name }} }} assignees(first: 10) {{ nodes {{ login }} }} {blockers} }}"
    )
}

/// Each kind of part alone and all together, for each kind of server. Tests hold these to GitHub's schema.
pub fn every_query() -> Vec<String> {
    let home = Repository { host: "github.com".into(), owner: "owner".into(), name: "name".into() };
    let other = Address::new("other/name", 2);
    let mut asks = vec![Ask::Child(other.clone()), Ask::Blocker(other.clone())];
    for after in [None, Some("cursor".to_owned())] {
        asks.push(Ask::List { after: after.clone() });
        asks.push(Ask::Map { number: 1, size: PAGE, after: after.clone() });
        asks.push(Ask::Comments { of: other.clone(), after });
    }
    let servers = [(true, true), (true, false), (false, true), (false, false)];
    (servers.into_iter().map(|(sub_issues, dependencies)| Abilities { sub_issues, dependencies }))
        .flat_map(|server| asks.chunks(1).chain([&asks[..]]).map(move |asks| (asks, server)))
        .map(|(asks, server)| Query::new(&home, asks, server).text)
        .collect()
}

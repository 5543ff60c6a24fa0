//! Validates a query against GitHub's own schema, prices it by GitHub's formula, and runs it.

use std::{path::PathBuf, sync::LazyLock};

use apollo_compiler::{
    ExecutableDocument, Schema,
    executable::{Selection, SelectionSet},
    resolvers::{Execution, FieldError, ObjectValue, ResolveInfo, ResolvedValue},
    validation::Valid,
};
use serde_json::{Value, json};

use super::world::{Issue, Key, LOGIN, World};

const MOST_NODES: usize = 500_000;

static SCHEMA: LazyLock<Valid<Schema>> = LazyLock::new(|| {
    let home = || std::env::home_dir().unwrap().join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from);
    let path = cache.join("perseverance-tests/github-schema-16.0.0/schema.graphql");
    let text = std::fs::read_to_string(&path)
        .unwrap_or_else(|_| panic!("{path:?} is missing; tests/run installs it"));
    // It is the queries that are on trial here.
    Valid::assume_valid(Schema::parse(text, "schema.graphql").unwrap())
});

pub fn validate(query: &str) -> Result<Valid<ExecutableDocument>, String> {
    ExecutableDocument::parse_and_validate(&SCHEMA, query, "query")
        .map_err(|invalid| invalid.errors.to_string())
}

/// What a query would take if every page were full.
#[derive(Default)]
struct Size {
    requests: usize,
    nodes: usize,
    fields: Vec<String>,
}

impl Size {
    /// Each connection is one request for every parent that it may have, even if only its count is asked for.
    fn add(
        &mut self,
        document: &ExecutableDocument,
        set: &SelectionSet,
        parents: usize,
    ) -> Result<(), String> {
        for selection in &set.selections {
            match selection {
                Selection::Field(field) => {
                    self.fields.push(field.name.to_string());
                    let mut each = 1;
                    if field.ty().inner_named_type().ends_with("Connection") {
                        let first =
                            field.specified_argument_by_name("first").and_then(|first| first.to_i32());
                        let first = first.filter(|first| (1..=100).contains(first));
                        each = first.ok_or(format!("{} needs a `first` from 1 to 100", field.name))? as usize;
                        self.requests += parents;
                        self.nodes += parents * each;
                    }
                    self.add(document, &field.selection_set, parents * each)?;
                }
                Selection::InlineFragment(fragment) => {
                    self.add(document, &fragment.selection_set, parents)?
                }
                Selection::FragmentSpread(spread) => {
                    self.add(document, &document.fragments[&spread.fragment_name].selection_set, parents)?;
                }
            }
        }
        Ok(())
    }

    fn of(document: &ExecutableDocument) -> Result<Self, String> {
        let mut size = Self::default();
        size.add(document, &document.operations.get(None).unwrap().selection_set, 1)?;
        if size.nodes > MOST_NODES { Err(format!("{} nodes are too many", size.nodes)) } else { Ok(size) }
    }

    fn points(&self) -> usize {
        ((self.requests + 50) / 100).max(1)
    }
}

pub fn cost(query: &str) -> Result<usize, String> {
    Ok(Size::of(&*validate(query)?)?.points())
}

/// The answer, and the points that it took.
pub fn answer(world: &mut World, request: &Value) -> (Value, usize) {
    let refuse =
        |kind: Option<&str>, message: &str| (json!({ "errors": [{ "type": kind, "message": message }] }), 0);
    let checked =
        validate(request["query"].as_str().unwrap()).and_then(|query| Ok((Size::of(&query)?, query)));
    let (size, document) = match checked {
        Ok(checked) => checked,
        Err(message) => return refuse(None, &message),
    };
    if let Some(field) = world.lacks.iter().find(|lacked| size.fields.iter().any(|field| field == *lacked)) {
        return refuse(None, &format!("Field '{field}' doesn't exist on type 'Issue'"));
    }
    let cost = size.points();
    if world.remaining == Some(0) {
        return refuse(Some("RATE_LIMITED"), "API rate limit exceeded for user ID 1.");
    }
    world.remaining = world.remaining.map(|remaining| remaining.saturating_sub(cost));

    let variables = serde_json::from_value(request["variables"].clone()).unwrap();
    let execution = Execution::new(&SCHEMA, &document).raw_variable_values(&variables);
    let mut answer =
        serde_json::to_value(execution.execute_sync(&Object(world, Node::Query(cost))).unwrap()).unwrap();
    for error in answer.get_mut("errors").and_then(Value::as_array_mut).into_iter().flatten() {
        let message = error["message"].as_str().unwrap().to_owned();
        let (_, typed) = message.split_once('[').unwrap_or_else(|| panic!("the stand-in failed: {message}"));
        let (kind, message) = typed.split_once("] ").unwrap();
        (error["type"], error["message"]) = (kind.into(), message.into());
    }
    (answer, cost)
}

#[derive(Clone)]
enum Node {
    Query(usize),
    Repository(String),
    Issue(Key),
    /// An object that needs no arguments: its type and its fields.
    Plain(&'static str, Value),
    Connection {
        name: String,
        nodes: Vec<Node>,
        end: usize,
        more: bool,
    },
}

struct Object<'a>(&'a World, Node);

type Resolved<'a> = Result<ResolvedValue<'a>, FieldError>;

fn error(kind: &str, message: &str) -> FieldError {
    FieldError { message: format!("[{kind}] {message}") }
}

fn leaf<'a>(value: Value) -> Resolved<'a> {
    Ok(ResolvedValue::Leaf(serde_json::from_value(value).unwrap()))
}

fn user(login: &str) -> Node {
    Node::Plain("User", json!({ "login": login }))
}

impl Object<'_> {
    fn object(&self, node: Node) -> Resolved<'_> {
        Ok(ResolvedValue::object(Object(self.0, node)))
    }

    fn page(&self, info: &ResolveInfo<'_>, all: impl Iterator<Item = Node>) -> Resolved<'_> {
        let cursor = info.arguments().get("after").and_then(|after| after.as_str());
        let start = cursor.map_or(0, |cursor| cursor.strip_prefix("after \"").unwrap().parse().unwrap());
        let mut rest = all.skip(start);
        let nodes: Vec<_> =
            rest.by_ref().take(info.arguments()["first"].as_u64().unwrap() as usize).collect();
        let name = info.field_definition().ty.inner_named_type().to_string();
        self.object(Node::Connection { name, end: start + nodes.len(), more: rest.next().is_some(), nodes })
    }

    fn visible(&self, keys: impl IntoIterator<Item = Key>) -> impl Iterator<Item = Node> {
        keys.into_iter().filter(|&key| !self.0.get(key).invisible).map(Node::Issue)
    }

    fn in_repository(&self, repository: &str, info: &ResolveInfo<'_>) -> Resolved<'_> {
        let arguments = info.arguments();
        if info.field_name() == "issues" {
            let wanted = arguments["labels"].as_array().unwrap();
            let is_wanted =
                |label: &String| wanted.iter().any(|one| one.as_str().unwrap().eq_ignore_ascii_case(label));
            let listed = |issue: &Issue| issue.repository == repository && issue.labels.iter().any(is_wanted);
            return self.page(
                info,
                self.visible((1..=self.0.issues.len()).rev().filter(|&key| listed(self.0.get(key)))),
            );
        }
        let number = arguments["number"].as_u64().unwrap() as usize;
        let found = self.0.find(repository, number);
        let found = found
            .filter(|&key| info.field_name() == "issueOrPullRequest" || !self.0.get(key).is_pull_request);
        let missing =
            || error("NOT_FOUND", &format!("Could not resolve to an Issue with the number of {number}."));
        self.object(Node::Issue(found.ok_or_else(missing)?))
    }

    fn in_issue(&self, issue: &Issue, info: &ResolveInfo<'_>) -> Resolved<'_> {
        let closed = |keys: &[Key]| keys.iter().filter(|&&key| self.0.get(key).closed.is_some()).count();
        match info.field_name() {
            // A number cannot be null, so the whole issue is.
            "number" if let Some(kind) = issue.withheld => Err(error(kind, "It was withheld.")),
            "number" => leaf(json!(issue.number)),
            "title" => leaf(json!(issue.title)),
            "body" => leaf(json!(issue.body)),
            "url" => leaf(json!(issue.url())),
            "state" if issue.closed.is_none() => leaf(json!("OPEN")),
            "state" => leaf(json!(if issue.is_pull_request { "MERGED" } else { "CLOSED" })),
            "stateReason" => leaf(json!(issue.closed)),
            "createdAt" => leaf(json!(issue.created)),
            "updatedAt" => leaf(json!(issue.updated)),
            "closedAt" => leaf(json!(issue.closed.map(|_| issue.updated))),
            "labels" => {
                self.page(info, issue.labels.iter().map(|name| Node::Plain("Label", json!({ "name": name }))))
            }
            "assignees" => self.page(info, issue.assignees.iter().map(|login| user(login))),
            "subIssues" => self.page(info, self.visible(issue.children.clone())),
            "blockedBy" => self.page(info, self.visible(issue.blockers.clone())),
            "comments" => {
                let fields = |body| json!({ "body": body, "createdAt": issue.created });
                self.page(info, issue.comments.iter().map(|body| Node::Plain("IssueComment", fields(body))))
            }
            "subIssuesSummary" => {
                let fields = json!({ "total": issue.children.len(), "completed": closed(&issue.children) });
                self.object(Node::Plain("SubIssuesSummary", fields))
            }
            "issueDependenciesSummary" => {
                let open = issue.blockers.len() - if self.0.counts_lag { 0 } else { closed(&issue.blockers) };
                let fields = json!({ "blockedBy": open, "totalBlockedBy": issue.blockers.len() });
                self.object(Node::Plain("IssueDependenciesSummary", fields))
            }
            _ => Err(self.unknown_field_error(info)),
        }
    }
}

impl ObjectValue for Object<'_> {
    fn type_name(&self) -> &str {
        match &self.1 {
            Node::Query(_) => "Query",
            Node::Repository(_) => "Repository",
            Node::Issue(key) if self.0.get(*key).is_pull_request => "PullRequest",
            Node::Issue(_) => "Issue",
            Node::Plain(name, _) => name,
            Node::Connection { name, .. } => name,
        }
    }

    fn resolve_field<'a>(&'a self, info: &'a ResolveInfo<'a>) -> Resolved<'a> {
        let world = self.0;
        match (&self.1, info.field_name()) {
            (Node::Query(_), "viewer") | (Node::Plain("IssueComment", _), "author") => {
                self.object(user(LOGIN))
            }
            (Node::Query(cost), "rateLimit") => world.remaining.map_or(leaf(Value::Null), |remaining| {
                let fields =
                    json!({ "limit": 5000, "remaining": remaining, "resetAt": world.reset_at, "cost": cost });
                self.object(Node::Plain("RateLimit", fields))
            }),
            (Node::Query(_), "repository") => {
                let asked = ["owner", "name"].map(|part| info.arguments()[part].as_str().unwrap()).join("/");
                let found = world.repositories.iter().find(|name| name.eq_ignore_ascii_case(&asked));
                let missing = || {
                    error("NOT_FOUND", &format!("Could not resolve to a Repository with the name '{asked}'."))
                };
                self.object(Node::Repository(found.ok_or_else(missing)?.clone()))
            }
            (Node::Repository(name), "issues" | "issue" | "issueOrPullRequest") => {
                self.in_repository(name, info)
            }
            (Node::Issue(key), _) => self.in_issue(world.get(*key), info),
            (Node::Connection { nodes, .. }, "nodes") => {
                Ok(ResolvedValue::List(Box::new(nodes.iter().map(|node| self.object(node.clone())))))
            }
            (Node::Connection { end, more, .. }, "pageInfo") => {
                // The quote would break a query that had the cursor pasted into it.
                let fields = json!({ "hasNextPage": more, "endCursor": format!("after \"{end}") });
                self.object(Node::Plain("PageInfo", fields))
            }
            (Node::Plain(_, fields), name) if let Some(value) = fields.get(name) => leaf(value.clone()),
            _ => Err(self.unknown_field_error(info)),
        }
    }
}

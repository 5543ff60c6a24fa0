//! The part of GitHub's REST API that an agent needs to work a map.

use serde_json::{Value, json};

use super::world::{Key, LOGIN, World};

/// Database ids are not numbers, and an agent that mixes them up must fail.
const FIRST_ID: usize = 9_000_000;

pub fn answer(world: &mut World, method: &str, path: &str, body: &Value) -> (u16, Value) {
    serve(world, method, path, body).unwrap_or_else(|| (404, json!({ "message": "Not Found" })))
}

fn serve(world: &mut World, method: &str, path: &str, body: &Value) -> Option<(u16, Value)> {
    let text = |name: &str| body[name].as_str().map(str::to_owned);
    let texts = |name: &str| serde_json::from_value::<Vec<String>>(body[name].clone()).unwrap_or_default();
    let invalid = |message: &str| Some((422, json!({ "message": message })));
    let parts: Vec<&str> = path.trim_matches('/').split('/').collect();
    let (repository, rest) = match parts[..] {
        ["user"] => return Some((200, json!({ "login": LOGIN }))),
        ["rate_limit"] => {
            let graphql =
                json!({ "limit": 5000, "remaining": world.remaining?, "reset": world.reset_at.as_second() });
            return Some((200, json!({ "resources": { "graphql": graphql } })));
        }
        ["repos", owner, name, ref rest @ ..] => {
            (world.repositories.get(&format!("{owner}/{name}"))?.clone(), rest)
        }
        _ => return None,
    };
    let (key, action) = match (method, rest) {
        ("POST", ["labels"]) if world.labels.insert(text("name")?) => return Some((201, body.clone())),
        ("POST", ["labels"]) => return invalid("The label already exists"),
        ("POST", ["issues"]) => {
            let labels = texts("labels");
            if let Some(label) = labels.iter().find(|label| !world.labels.contains(*label)) {
                return invalid(&format!("could not add label: '{label}' not found"));
            }
            let key = world.create(&repository, &text("title")?, &text("body").unwrap_or_default(), &[]);
            world.edit(key).labels = labels;
            return Some((201, show(world, key)));
        }
        (_, ["issues", number, action @ ..]) => (world.find(&repository, number.parse().ok()?)?, action),
        _ => return None,
    };
    let count = world.issues.len();
    let by_id = |name: &str| {
        (body[name].as_u64()? as usize).checked_sub(FIRST_ID).filter(|key| (1..=count).contains(key))
    };
    let list = |keys: &[Key]| Some((200, keys.iter().map(|&key| show(world, key)).collect()));
    match (method, action) {
        ("GET", []) => {}
        ("GET", ["sub_issues"]) => return list(&world.get(key).children),
        ("GET", ["dependencies", "blocked_by"]) => return list(&world.get(key).blockers),
        ("PATCH", []) => {
            let issue = world.edit(key);
            issue.body = text("body").unwrap_or(issue.body.clone());
            if body["state"] == "closed" {
                issue.closed =
                    Some(if body["state_reason"] == "not_planned" { "NOT_PLANNED" } else { "COMPLETED" });
            }
        }
        ("POST", ["assignees"]) => world.edit(key).assignees.extend(texts("assignees")),
        ("POST", ["labels"]) => world.edit(key).labels.extend(texts("labels")),
        ("POST", ["comments"]) => world.edit(key).comments.push(text("body")?),
        ("POST", ["sub_issues"]) => world.issues[key - 1].children.push(by_id("sub_issue_id")?),
        ("POST", ["dependencies", "blocked_by"]) => world.issues[key - 1].blockers.push(by_id("issue_id")?),
        _ => return None,
    }
    Some((200, show(world, key)))
}

fn show(world: &World, key: Key) -> Value {
    let issue = world.get(key);
    let each = |field: &str, values: &[String]| {
        values.iter().map(|value| json!({ field: value })).collect::<Value>()
    };
    json!({
        "id": FIRST_ID + key,
        "number": issue.number,
        "title": issue.title,
        "body": issue.body,
        "html_url": issue.url(),
        "state": if issue.closed.is_some() { "closed" } else { "open" },
        "labels": each("name", &issue.labels),
        "assignees": each("login", &issue.assignees),
        "comments": each("body", &issue.comments),
    })
}

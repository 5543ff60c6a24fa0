//! A plan as it is written, checked as a whole before any of it runs. Pure.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::tools::reply::{parse, within};

pub(in crate::tools) const MOST_NODES: usize = 64;
const LONGEST_ID: usize = 64;
const LONGEST_TEXT: usize = 4096;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with version and nodes, or with cursor")]
struct Written {
    version: Option<u64>,
    nodes: Option<Vec<Node>>,
    cursor: Option<String>,
    max_result_bytes: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Request {
    pub(super) start: Start,
    pub(super) max_result_bytes: Option<u64>,
}

#[derive(Debug)]
pub(super) enum Start {
    Nodes(Vec<Node>),
    Cursor(String),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node: an object with id, tool and arguments")]
pub(super) struct Node {
    pub(super) id: String,
    pub(super) tool: Kind,
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(default)]
    depends_on: Vec<String>,
    #[serde(default)]
    result_refs: Vec<Reference>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a reference: an object with argument, node and pointer")]
struct Reference {
    argument: String,
    node: String,
    pointer: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    List,
    Search,
    Read,
}

/// A node's arguments once they are all there, within their limits.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Look {
    List { path: String, depth: usize },
    Search { query: String, path: String, max_results: usize },
    Read { path: String, start_line: u64, end_line: u64 },
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Search => "search",
            Self::Read => "read",
        }
    }

    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::List => &["path", "depth"],
            Self::Search => &["query", "path", "max_results"],
            Self::Read => &["path", "start_line", "end_line"],
        }
    }

    fn knows(self, argument: &str) -> Result<(), String> {
        if self.parameters().contains(&argument) {
            return Ok(());
        }
        Err(format!(
            "{} has no argument {argument:?}. It takes {}.",
            self.name(),
            self.parameters().join(", ")
        ))
    }

    /// An optional argument that is `null`, or a `path` that is empty, counts as left out.
    pub(super) fn look(self, arguments: &Map<String, Value>) -> Result<Look, String> {
        arguments.keys().try_for_each(|name| self.knows(name))?;
        let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
        let text = |name: &str| match given(name).map(Value::as_str) {
            None | Some(Some("")) => Ok(None),
            Some(Some(text)) if text.len() <= LONGEST_TEXT => Ok(Some(text.to_owned())),
            Some(_) => Err(format!("{name} must be a string of at most {LONGEST_TEXT} bytes.")),
        };
        let needed = |name: &str| {
            text(name)?
                .ok_or_else(|| format!("{} needs a {name}, in arguments or from result_refs.", self.name()))
        };
        let folder = || text("path").map(|path| path.unwrap_or_else(|| ".".into()));
        let number = |name: &str, usual, least, most| {
            let whole = |value: &Value| {
                value.as_u64().ok_or(format!("{name} must be a whole number, {least} or more."))
            };
            within(name, given(name).map(whole).transpose()?, usual, least, most)
        };
        Ok(match self {
            Self::List => Look::List { path: folder()?, depth: number("depth", 1, 1, 32)? as usize },
            Self::Search => {
                let query = needed("query")?;
                if query.contains(['\n', '\0']) {
                    return Err("query must be one line of text, since lines are searched one by one.".into());
                }
                Look::Search {
                    query,
                    path: folder()?,
                    max_results: number("max_results", 50, 1, 1000)? as usize,
                }
            }
            Self::Read => {
                let last = u64::from(u32::MAX);
                let start_line = number("start_line", 1, 1, last)?;
                Look::Read {
                    path: needed("path")?,
                    start_line,
                    end_line: number("end_line", last, start_line, last)?,
                }
            }
        })
    }
}

impl Request {
    pub(super) fn parse(request: &Value) -> Result<Self, String> {
        // Counted first, so that a plan of any size is refused at once.
        let count = request["nodes"].as_array().map_or(0, Vec::len);
        if count > MOST_NODES {
            return Err(format!(
                "The plan has {count} nodes, and the most is {MOST_NODES}. Split it in two."
            ));
        }
        let Written { version, nodes, cursor, max_result_bytes } = parse(request)?;
        let start = match (nodes, cursor) {
            _ if version.is_some_and(|version| version != 1) => return Err("version must be 1.".into()),
            (Some(_), Some(_)) => {
                return Err("Give nodes for a new plan or cursor for the next page, not both.".into());
            }
            (None, None) => {
                return Err(r#"Give {"version": 1, "nodes": [...]}, or the cursor of a reply."#.into());
            }
            (None, Some(cursor)) => Start::Cursor(cursor),
            (Some(_), None) if version.is_none() => return Err(r#"Add "version": 1 beside nodes."#.into()),
            (Some(nodes), None) if nodes.is_empty() => {
                return Err("nodes is empty. Give at least one.".into());
            }
            (Some(nodes), None) => {
                for (index, node) in nodes.iter().enumerate() {
                    node.check(&nodes, index).map_err(|reason| format!("Node {:?}: {reason}", node.id))?;
                }
                Start::Nodes(nodes)
            }
        };
        Ok(Self { start, max_result_bytes })
    }
}

impl Node {
    fn check(&self, nodes: &[Self], index: usize) -> Result<(), String> {
        if self.id.is_empty() || self.id.len() > LONGEST_ID {
            return Err(format!("an id is 1 to {LONGEST_ID} bytes long."));
        }
        let position = |id: &str| nodes.iter().position(|node| node.id == id);
        if position(&self.id) != Some(index) {
            return Err("an earlier node has this id. Give each its own.".into());
        }
        for needed in self.depends_on.iter().chain(self.result_refs.iter().map(|reference| &reference.node)) {
            match position(needed) {
                Some(earlier) if earlier < index => {}
                Some(same) if same == index => return Err("it depends on itself, which is a cycle.".into()),
                Some(_) => {
                    return Err(format!(
                        "it depends on {needed:?}, which comes later. Nodes run in the order listed, so a \
                         forward reference or a cycle cannot run. Put {needed:?} first."
                    ));
                }
                None => return Err(format!("it depends on {needed:?}, and no node has that id.")),
            }
        }
        // Each reference stands in with a value that passes, so that the literals are checked now.
        let mut arguments = self.arguments.clone();
        for Reference { argument, pointer, .. } in &self.result_refs {
            self.tool.knows(argument)?;
            if self.arguments.contains_key(argument) {
                return Err(format!(
                    "{argument} comes from result_refs, so it must be absent from arguments, even as \"\" or \
                     null. Remove it there."
                ));
            }
            let escapes_are_whole = pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
            if !pointer.starts_with('/') || !escapes_are_whole || pointer.len() > LONGEST_TEXT {
                return Err(format!(
                    "{pointer:?} is not a JSON Pointer to a value. Write it like \"/matches/0/path\"."
                ));
            }
            let passing = match argument.as_str() {
                "path" | "query" => "x".into(),
                "end_line" => u32::MAX.into(),
                _ => 1.into(),
            };
            if arguments.insert(argument.clone(), passing).is_some() {
                return Err(format!("{argument} has two references. Keep one."));
            }
        }
        self.tool.look(&arguments).map(drop)
    }

    /// The literals with what the references point at. `output` gives an earlier node's.
    pub(super) fn resolve(
        &self,
        output: impl Fn(&str) -> Option<Value>,
    ) -> Result<Map<String, Value>, String> {
        let mut arguments = self.arguments.clone();
        for Reference { argument, node, pointer } in &self.result_refs {
            let found = output(node).and_then(|mut output| output.pointer_mut(pointer).map(Value::take));
            let found = found.filter(|value| !value.is_null() && value != "").ok_or_else(|| {
                format!("its {argument} was to come from {pointer} of {node:?}, and there is nothing there.")
            })?;
            arguments.insert(argument.clone(), found);
        }
        Ok(arguments)
    }
}

#[cfg(test)]
mod tests;

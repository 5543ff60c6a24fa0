//! Inspection plans: several reads in one call, each admitted on its own and saved before the next.

mod look;
mod plan;
mod scope;
mod search;

use serde_json::{Value, json};

pub(super) use plan::MOST_NODES;
use plan::{Node, Request, Start};
use scope::Scope;

use super::{
    Access, Act, Child, Operation, Outcome, Output, Work,
    desk::Desk,
    gate::Gate,
    output::{MOST_BYTES, PageRequest, USUAL_BYTES},
    reply::{Refusal, Reply, clip, parse, within},
};
use crate::{Error, Result};

/// Room for a reply's own fields: its status, its cursor and a short reason.
const ENVELOPE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Paging {
    Paged,
    /// For a caller that cannot come back for a second page.
    Whole,
}

/// Checks a new plan without running it.
pub fn check_plan(plan: &Value) -> Result<()> {
    match Request::parse(plan).map_err(Error::usage)?.start {
        Start::Nodes(_) => Ok(()),
        Start::Cursor(_) => Err(Error::usage("A plan needs nodes, not a cursor.")),
    }
}

pub(super) fn run(desk: &Desk, gate: &Gate, written: &Value, paging: Paging) -> Reply {
    gate.admit(Access::Read, Act::Read)?;
    let usual = if paging == Paging::Whole { u64::MAX } else { USUAL_BYTES };
    let checked = Request::parse(written).and_then(|Request { start, max_result_bytes: bytes }| {
        let bytes = bytes.map_or(Ok(usual), |_| within("max_result_bytes", bytes, 0, 1, MOST_BYTES))?;
        Ok((start, usize::try_from(bytes).unwrap_or(usize::MAX)))
    });
    let (start, budget) = match checked {
        Ok(checked) => checked,
        Err(reason) => {
            desk.begin("plan", Work::Plan(Value::Null), Outcome::NotExecuted(clip(&reason, 2000)))?;
            return Err(reason.into());
        }
    };
    let page = Page { results: Vec::new(), budget: budget.saturating_sub(ENVELOPE), used: 0, paging };
    let _alone;
    let (plan, nodes, done, from) = match start {
        Start::Nodes(nodes) => {
            (desk.begin("plan", Work::Plan(written.clone()), Outcome::Running)?, nodes, Vec::new(), 0)
        }
        Start::Cursor(cursor) => {
            _alone = desk.continuing.lock();
            resume(desk, &cursor)?
        }
    };
    Run { desk, gate, plan, nodes, done, page }.from(from)
}

/// A cursor can be used again: what has run is given as it was saved, and never runs twice.
fn resume(desk: &Desk, cursor: &str) -> Result<(Operation, Vec<Node>, Vec<Child>, usize), Refusal> {
    let wrong = || Refusal::Wrong("That is not a cursor. Pass the one in the last reply unchanged.".into());
    let (handle, from) = cursor
        .split_once('.')
        .and_then(|(handle, from)| Some((handle, from.parse().ok()?)))
        .ok_or_else(wrong)?;
    let mut plan = desk.own(handle)?;
    let Work::Plan(written) = &plan.work else { return Err(wrong()) };
    let Ok(Request { start: Start::Nodes(nodes), .. }) = Request::parse(written) else { return Err(wrong()) };
    let done = desk.store.children(&plan.handle)?;
    if from > done.len() || done[..from].iter().any(|child| child.failed) {
        return Err(wrong());
    }
    plan.server.clone_from(&desk.presence.id);
    Ok((plan, nodes, done, from))
}

struct Run<'a> {
    desk: &'a Desk,
    gate: &'a Gate,
    plan: Operation,
    nodes: Vec<Node>,
    done: Vec<Child>,
    page: Page,
}

impl Run<'_> {
    fn from(mut self, mut next: usize) -> Reply {
        let outcome = loop {
            if next == self.nodes.len() {
                break Outcome::Completed;
            }
            let named = |run: &Self, reason: &str| format!("Node {:?}: {reason}", run.nodes[next].id);
            match self.child(next) {
                Ok(()) => {}
                Err(Refusal::Halted(halt)) => break Outcome::Yielded(halt),
                Err(Refusal::Wrong(reason)) => break Outcome::NeedsJudgment(named(&self, &reason)),
            }
            let child = &self.done[next];
            if !self.page.add(child) {
                break Outcome::PageComplete;
            } else if child.failed {
                break Outcome::NeedsJudgment(named(
                    &self,
                    child.value()["error"].as_str().unwrap_or_default(),
                ));
            }
            next += 1;
        };
        let mut reply = match &outcome {
            Outcome::Yielded(halt) => Refusal::Halted(*halt).into_reply(),
            Outcome::NeedsJudgment(reason) => {
                json!({"status": "needs_judgment", "reason": clip(reason, 2000)})
            }
            Outcome::PageComplete => json!({"status": "page_complete"}),
            _ => json!({"status": "completed"}),
        };
        if matches!(outcome, Outcome::PageComplete | Outcome::Yielded(_)) {
            reply["cursor"] = format!("{}.{next}", self.plan.handle).into();
        }
        reply["results"] = self.page.results.into();
        // The children are saved whatever happens here, so the agent is owed them.
        if ![&outcome, &Outcome::Completed].contains(&&self.plan.outcome)
            && let Err(error) = self.desk.store.set_outcome(&self.plan.handle, &self.plan.server, &outcome)
        {
            reply["note"] = error.to_string().into();
        }
        Ok(reply)
    }

    /// Sees to it that `done[index]` exists, is saved, and may be shown.
    fn child(&mut self, index: usize) -> Result<(), Refusal> {
        self.gate.admit(Access::Read, Act::Read)?;
        let scope = Scope::new(&self.desk.grant.folder);
        if let Some(saved) = self.done.get(index) {
            return Ok(readmit(&scope, saved)?);
        }
        let node = &self.nodes[index];
        let arguments =
            node.resolve(|id| self.done.iter().find(|child| child.node == id).map(Child::value))?;
        let result = look::look(&scope, &node.tool.look(&arguments)?, self.gate)?;
        self.gate.confirm()?;
        let child = Child::new(&node.id, node.tool.name(), arguments.into(), result);
        // Saying so with the last child saves a commit.
        let is_last = index + 1 == self.nodes.len() && !child.failed;
        let outcome = if is_last { Outcome::Completed } else { Outcome::Running };
        self.desk.store.add_child(&self.plan, index, &child, &outcome)?;
        self.plan.outcome = outcome;
        self.done.push(child);
        Ok(())
    }
}

struct Page {
    results: Vec<Value>,
    budget: usize,
    used: usize,
    paging: Paging,
}

impl Page {
    /// Says no to a child that the next page can show better. An empty page takes any.
    fn add(&mut self, child: &Child) -> bool {
        let mut entry = json!({"id": child.node, "handle": child.handle, "sha256": child.sha256, "bytes": child.output.len()});
        let bare = entry.to_string().len() + 1;
        let full = bare + r#","output":"#.len() + child.output.len();
        let left = self.budget.saturating_sub(self.used);
        if full <= left {
            entry["output"] = child.value();
        } else if self.paging == Paging::Paged
            && !self.results.is_empty()
            && (full <= self.budget || bare > left)
        {
            return false;
        }
        self.used += if full <= left { full } else { bare };
        self.results.push(entry);
        true
    }
}

/// A saved result is shown only while every path that it reveals could be looked at again.
fn readmit(scope: &Scope, child: &Child) -> Result<(), String> {
    let output = child.value();
    let listed = ["matches", "entries"].iter().filter_map(|list| output[list].as_array()).flatten();
    let mut paths = listed.chain([&output]).filter_map(|item| item["path"].as_str());
    paths
        .try_for_each(|path| scope.readmit(path))
        .map_err(|reason| format!("This result can no longer be shown: {reason}"))
}

pub(super) fn read_result(desk: &Desk, arguments: &Value) -> Reply {
    let request: PageRequest = parse(arguments)?;
    desk.own(&request.handle)?;
    let child = desk.store.child(&request.handle)?;
    let child = child.ok_or("That is not a result's handle. Take one from a plan's results.".to_owned())?;
    readmit(&Scope::new(&desk.grant.folder), &child)?;
    let mut page = json!(Output { offset: 0, text: child.output }.page(&request)?);
    page["sha256"] = child.sha256.into();
    Ok(page)
}

//! Tools for agents: a map's brief, inspection plans and owned commands. See `docs/tools.md`.

mod brief;
mod catalog;
mod commands;
mod control;
mod desk;
mod evidence;
mod gate;
mod grant;
mod inspection;
mod output;
mod oversight;
mod presence;
mod reply;
mod server;
mod signal;
mod toolbox;

use std::path::Path;

use serde_json::Value;

pub(crate) use brief::brief;
pub use control::{Access, Act, Change, Control, Halt, Pause};
pub use evidence::{Child, Operation, Outcome, Work};
pub use grant::{Commands, Grant, Owner, Subject, Tool};
pub use inspection::check_plan;
pub use output::Output;
pub use oversight::{Evidence, Interest, Overseer, Oversight};
pub(crate) use presence::is_present;
pub use server::serve;
pub use signal::{Listener, Signal};

use crate::{Result, store::Store};

/// Runs a plan to its end for a loop's `inspect` step, and gives the reply that `inspection_plan`
/// would, in one page. Only a `status` of `completed` is a success; any other comes with a `reason`.
pub fn inspect(store: &Store, folder: &Path, plan: &Value, owner: Owner) -> Result<Value> {
    let grant = Grant::new(owner, folder, Access::Read);
    let desk = desk::Desk::open(store.clone(), grant)?;
    let gate = gate::Gate::new(store.clone(), &desk.grant.owner.id, Default::default(), Default::default());
    let reply = inspection::run(&desk, &gate, plan, inspection::Paging::Whole);
    Ok(reply.unwrap_or_else(reply::Refusal::into_reply))
}

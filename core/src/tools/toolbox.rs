//! One grant's tools: each call is admitted, then handed to the code that does it.

use std::sync::{Arc, atomic::AtomicBool};

use serde_json::{Value, json};

use super::{
    Grant, Listener, Signal, Tool, brief,
    commands::Running,
    desk::Desk,
    gate::{Bell, Gate},
    inspection::{self, Paging},
    reply::{Refusal, Reply},
};
use crate::{
    Result, Wake,
    env::{Environment, Harvests},
    store::Store,
};

pub(super) struct Toolbox {
    pub(super) desk: Desk,
    pub(super) bell: Arc<Bell>,
    commands: Running,
    harvests: Harvests,
    _listener: Listener,
}

impl Toolbox {
    pub(super) fn open(store: Store, grant: Grant, environment: Environment) -> Result<Self> {
        let bell = Arc::new(Bell::default());
        let rung = bell.clone();
        let listener = Signal::Control.listen(store.home(), Wake::new(move || rung.control_changed()))?;
        let (commands, harvests) = (Running::new(environment.clone()), Harvests::fixed(environment));
        Ok(Self { desk: Desk::open(store, grant)?, bell, commands, harvests, _listener: listener })
    }

    /// Blocks for as long as the tool takes. Whoever sets `cancelled` rings the bell.
    pub(super) fn call(&self, tool: Tool, arguments: &Value, cancelled: Arc<AtomicBool>) -> Reply {
        let (desk, commands) = (&self.desk, &self.commands);
        let gate = &Gate::new(desk.store.clone(), &desk.grant.owner.id, self.bell.clone(), cancelled);
        let reply = gate.admit(tool.needs(), tool.act()).and_then(|()| match tool {
            Tool::MapBrief => brief::answer(desk, &self.harvests, arguments)
                .and_then(|brief| gate.confirm().map(|()| brief)),
            Tool::InspectionPlan => inspection::run(desk, gate, arguments, Paging::Paged),
            Tool::InspectionResultRead => inspection::read_result(desk, arguments),
            Tool::CommandStart => commands.start(desk, gate, arguments),
            Tool::CommandWait => commands.wait(desk, gate, arguments),
            Tool::CommandOutput => commands.output(desk, arguments),
            Tool::CommandStdin => commands.input(desk, arguments),
            Tool::CommandStop => commands.stop(desk, gate, arguments),
        });
        match reply {
            Err(Refusal::Halted(halt)) if tool == Tool::CommandWait => {
                let reason = format!("{} The command was not touched.", halt.reason());
                Ok(json!({"state": "unobserved", "cause": halt, "reason": reason}))
            }
            reply => reply,
        }
    }

    pub(super) fn close(&self) {
        self.commands.close(&self.bell);
    }
}

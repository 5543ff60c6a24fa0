//! One grant's tools: each call is admitted, then handed to the code that does it.

use std::sync::{Arc, atomic::AtomicBool};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Grant, Listener, Operation, Outcome, Signal, Tool, Work, brief,
    commands::Running,
    evidence,
    gate::{Bell, Gate},
    inspection::{self, Paging},
    presence::Presence,
    reply::{Refusal, Reply, clip, parse},
};
use crate::{
    Error, Result, Wake,
    env::{Environment, Harvests},
    model::{MapId, TicketId},
    store::Store,
    tracker::{self, github::Link},
};

/// Who is calling, and where their evidence goes.
pub(super) struct Desk {
    pub(super) store: Store,
    /// Its folder is canonical.
    pub(super) grant: Grant,
    pub(super) presence: Presence,
    /// Held while a cursor is followed, so that one sent twice at once runs nothing twice.
    pub(super) continuing: Mutex<()>,
}

impl Desk {
    pub(super) fn open(store: Store, mut grant: Grant) -> Result<Self> {
        grant.folder = super::grant::canonical(&grant.folder)?;
        Ok(Self { presence: Presence::announce(store.home())?, store, grant, continuing: Mutex::new(()) })
    }

    pub(super) fn begin(&self, kind: &str, work: Work, outcome: Outcome) -> Result<Operation> {
        let operation = Operation {
            handle: evidence::handle(kind),
            owner: self.grant.owner.clone(),
            folder: self.grant.folder.to_string_lossy().into_owned(),
            server: self.presence.id.clone(),
            started: jiff::Timestamp::now(),
            work,
            outcome,
        };
        self.store.add_operation(&operation).map(|()| operation)
    }

    /// The operation behind a handle, if it is the caller's. Clients set up by hand share an owner,
    /// so what one of them did passes to the others only once it has gone.
    pub(super) fn own(&self, handle: &str) -> Result<Operation, Refusal> {
        let ours = |operation: &Operation| {
            operation.owner == self.grant.owner
                && operation.folder == self.grant.folder.to_string_lossy()
                && (operation.server == self.presence.id || !operation.is_served(self.store.home()))
        };
        self.store.operation(handle)?.filter(ours).ok_or_else(|| {
            format!(
                "{:?} is unknown, or belongs to another session. Use a handle from your own calls.",
                clip(handle, 80)
            )
            .into()
        })
    }
}

pub(super) struct Toolbox {
    pub(super) desk: Desk,
    pub(super) bell: Arc<Bell>,
    commands: Running,
    harvests: Harvests,
    _listener: Listener,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BriefRequest {
    map: Option<Value>,
    ticket: Option<Value>,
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
            Tool::MapBrief => self.brief(arguments),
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
        self.commands.stop_all(&self.bell);
    }

    fn brief(&self, arguments: &Value) -> Reply {
        let BriefRequest { map, ticket } = parse(arguments)?;
        // Models write 7, "7" and "#07" alike.
        let word = |given: Option<Value>| {
            let text = given.map(|given| given.as_str().map_or_else(|| given.to_string(), str::to_owned))?;
            let text = text.trim().trim_start_matches('#');
            (!text.is_empty())
                .then(|| text.parse::<u64>().map_or_else(|_| text.to_owned(), |number| number.to_string()))
        };
        let (subject, asked) = (&self.desk.grant.subject, word(map).map(MapId));
        let is_own = asked.is_none() || asked == subject.map;
        let ticket = word(ticket).map(TicketId).or(subject.ticket.clone().filter(|_| is_own));
        let (store, only) = (&self.desk.store, asked.or(subject.map.clone()));
        let link = Link { api: self.desk.grant.github_api.clone(), ..Link::default() };
        let snapshot =
            tracker::read_once_with(&subject.folder, store, &self.harvests, only.as_ref(), link.clone())?;
        let map = match (snapshot.maps.as_slice(), snapshot.failures.first()) {
            ([map], _) => map,
            ([], Some(failure)) => return Err(Error::from(failure.clone()).into()),
            ([], None) => return Err("This folder has no map.".to_owned().into()),
            (maps, _) => {
                let names: Vec<_> =
                    maps.iter().map(|map| format!("{:?} ({})", map.id.0, map.title)).collect();
                return Err(format!(
                    "This folder has several maps. Give map as one of: {}.",
                    names.join(", ")
                )
                .into());
            }
        };
        let find = |id: TicketId| {
            let by_place = || map.tickets.iter().find(|ticket| ticket.source.as_str() == id.0);
            let missing = || format!("The map has no ticket {id}. Leave ticket out to list the open ones.");
            map.ticket(&id).or_else(by_place).ok_or_else(missing)
        };
        let ticket = ticket.map(find).transpose()?;
        let discussed = ticket.into_iter().flat_map(|ticket| brief::discussed(map, ticket));
        let comments = tracker::read_comments(
            &subject.folder,
            store,
            &self.harvests,
            &link,
            discussed.map(|one| &one.source),
        );
        Ok(brief::with_comments(map, ticket, &comments).into())
    }
}

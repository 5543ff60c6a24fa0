//! Who is calling, and where their evidence goes.

use parking_lot::Mutex;

use super::{
    Grant, Operation, Outcome, Work, evidence,
    presence::{Presence, is_present},
    reply::{Refusal, clip},
};
use crate::{Result, store::Store};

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
                && (operation.server == self.presence.id || !is_present(self.store.home(), &operation.server))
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

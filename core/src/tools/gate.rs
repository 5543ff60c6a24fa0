//! Holds one call to what the person allows, from its start to its end.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    time::Instant,
};

use parking_lot::{Condvar, Mutex};

use super::{Access, Act, Halt, reply::Refusal};
use crate::store::Store;

/// What every waiting call of one process sleeps on.
#[derive(Default)]
pub(super) struct Bell {
    rings: Mutex<u64>,
    rung: Condvar,
    control_signals: AtomicU64,
}

impl Bell {
    pub(super) fn ring(&self) {
        *self.rings.lock() += 1;
        self.rung.notify_all();
    }

    pub(super) fn control_changed(&self) {
        self.control_signals.fetch_add(1, SeqCst);
        self.ring();
    }

    /// Asks `look` now and at each ring, until it has an answer or `deadline` has passed.
    pub(super) fn until<T>(&self, deadline: Instant, mut look: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let (seen, late) = (*self.rings.lock(), Instant::now() >= deadline);
            let answer = look();
            if answer.is_some() || late {
                return answer;
            }
            self.rung.wait_while_until(&mut self.rings.lock(), |rings| *rings == seen, deadline);
        }
    }
}

pub(super) struct Gate {
    store: Store,
    owner: String,
    pub(super) bell: Arc<Bell>,
    cancelled: Arc<AtomicBool>,
    /// The revision under which the call began.
    began: std::sync::OnceLock<u64>,
    /// How many of the bell's control signals were found to change nothing for this call.
    cleared: AtomicU64,
}

impl Gate {
    pub(super) fn new(store: Store, owner: &str, bell: Arc<Bell>, cancelled: Arc<AtomicBool>) -> Self {
        let cleared = bell.control_signals.load(SeqCst).into();
        Self { store, owner: owner.to_owned(), bell, cancelled, began: Default::default(), cleared }
    }

    /// Asked before each operation. Always reads the store, and refuses if it cannot.
    pub(super) fn admit(&self, access: Access, act: Act) -> Result<(), Refusal> {
        let control = self.store.control(&self.owner)?;
        let began = *self.began.get_or_init(|| control.revision);
        let halt = control.refuses(access, act).or(control.interrupts(began)).or(self.cancellation());
        halt.map_or(Ok(()), |halt| Err(halt.into()))
    }

    /// Asked during an operation, as often as it likes: reads the store only after a signal.
    pub(super) fn carry_on(&self) -> Result<(), Refusal> {
        let signals = self.bell.control_signals.load(SeqCst);
        if signals != self.cleared.load(SeqCst) {
            self.confirm()?;
            self.cleared.store(signals, SeqCst);
        }
        self.cancellation().map_or(Ok(()), |halt| Err(halt.into()))
    }

    /// Asked before a long operation gives its answer, since a signal may still be on its way.
    pub(super) fn confirm(&self) -> Result<(), Refusal> {
        let halt = self.store.control(&self.owner)?.interrupts(self.began.get().copied().unwrap_or(0));
        halt.map_or(Ok(()), |halt| Err(halt.into()))
    }

    fn cancellation(&self) -> Option<Halt> {
        self.cancelled.load(SeqCst).then_some(Halt::Cancelled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Home,
        tools::{Change, Pause},
    };

    #[test]
    fn an_operation_under_way_outlasts_a_pause_after_it_but_not_a_cancellation() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(folder.path()).unwrap()).unwrap();
        let gate = Gate::new(store.clone(), "s", Arc::default(), Arc::default());
        assert_eq!(gate.admit(Access::Read, Act::Read), Ok(()));
        store.change_control("s", Change::Pause(Pause::AfterOperation)).unwrap();
        gate.bell.control_changed();
        assert_eq!(gate.carry_on(), Ok(()));
        assert_eq!(gate.admit(Access::Read, Act::Read), Err(Halt::Paused.into()));
        gate.cancelled.store(true, SeqCst);
        assert_eq!(gate.carry_on(), Err(Halt::Cancelled.into()));
    }
}

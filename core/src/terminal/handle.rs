use std::{fmt, sync::Arc, time::Duration};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{
    Emulator, Size, Status,
    process::{Origin, Process},
    recording,
};
use crate::{Result, Wake, env::Prepared};

/// Under half a frame at 60 Hz.
const LONGEST_ECHO: Duration = Duration::from_millis(7);

/// A program in a terminal. Clones are the same terminal, and dropping the last one ends it.
#[derive(Clone)]
pub struct Terminal(Arc<Owner>);

/// What a view wants to be woken for, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    Nothing,
    Output,
    /// The end of a flood.
    Pause,
    /// A whole update, for a view that is in [`Terminal::until_echo`] and needs no waking.
    Echo,
}

struct Owner(Arc<Shared>);

pub(super) struct Shared {
    emulator: Mutex<Emulator>,
    /// A copy, so that asking never waits for the parser.
    status: Mutex<Status>,
    wake: Wake,
    awaited: Mutex<Awaited>,
    echoed: Condvar,
    process: Option<Arc<Process>>,
}

impl Terminal {
    /// `wake` is called when the status changes, and for output that a view is waiting for.
    pub fn spawn(program: &Prepared, size: Size, wake: Wake) -> Result<Self> {
        let emulator = Emulator::new(size);
        let (size, cell) = (emulator.size(), emulator.cell_pixels());
        let shared =
            Process::start(program, size, cell, |process| Shared::new(emulator, wake, Some(process)))?;
        Ok(Self(Arc::new(Owner(shared))))
    }

    /// Recorded output, with no process. A recording brings its own sizes. What is typed at it stays in its [`Emulator`].
    pub fn replay(bytes: impl AsRef<[u8]>, size: Size) -> Self {
        let mut emulator = Emulator::new(size);
        recording::play(bytes.as_ref(), &mut emulator);
        emulator.take_input();
        Self(Arc::new(Owner(Shared::new(emulator, Wake::nobody(), None))))
    }

    pub fn status(&self) -> Status {
        self.shared().status.lock().clone()
    }

    /// The screen.
    pub fn text(&self) -> String {
        self.with(|emulator| emulator.text())
    }

    /// Sends bytes as they are. It never waits for the program to read them.
    pub fn write(&self, bytes: impl AsRef<[u8]>) {
        self.with(|emulator| emulator.write(bytes));
    }

    /// Programs ask for the colours as they start, which may be before a view has shown them.
    pub fn set_dark(&self, dark: bool) {
        self.with(|emulator| emulator.set_dark(dark));
    }

    /// Works on the screen and sends the program what comes of it. Output waits meanwhile, so be brief.
    pub fn with<T>(&self, work: impl FnOnce(&mut Emulator) -> T) -> T {
        self.shared().change(Origin::Person, work)
    }

    /// Types, then allows the program a few milliseconds to answer. A frame drawn at once would show
    /// nothing new, and the one with the answer would have to wait behind it.
    pub fn until_echo(&self, typing: impl FnOnce()) {
        let Shared { awaited, echoed, process, .. } = self.shared();
        self.wake_on(Awaited::Echo);
        typing();
        if process.is_some() {
            echoed.wait_while_for(&mut awaited.lock(), |awaited| *awaited == Awaited::Echo, LONGEST_ECHO);
        }
    }

    /// A view asks before each frame that it takes.
    pub fn wake_on(&self, awaited: Awaited) {
        *self.shared().awaited.lock() = awaited;
    }

    /// Tells it from every other terminal that exists.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn process_id(&self) -> Option<u32> {
        self.shared().process.as_deref().map(Process::id)
    }

    /// Starts ending the program and everything that it started.
    pub fn end(&self) {
        self.shared().process.iter().for_each(Process::end);
    }

    /// Returns once the program and everything that it started have gone.
    pub fn wait(&self) {
        self.shared().process.iter().for_each(|process| process.wait());
    }

    fn shared(&self) -> &Shared {
        &self.0.0
    }
}

impl Shared {
    fn new(emulator: Emulator, wake: Wake, process: Option<Arc<Process>>) -> Arc<Self> {
        let status = Mutex::new(emulator.status());
        Arc::new(Self {
            emulator: Mutex::new(emulator),
            status,
            wake,
            awaited: Mutex::new(Awaited::Nothing),
            echoed: Condvar::new(),
            process,
        })
    }

    /// A change that the program caused.
    pub(super) fn output<T>(&self, work: impl FnOnce(&mut Emulator) -> T) -> T {
        let (result, whole) =
            self.change(Origin::Reply, |emulator| (work(emulator), emulator.frame_held_until().is_none()));
        if whole && self.ends_wait(Awaited::Echo) {
            self.echoed.notify_all();
        } else if self.ends_wait(Awaited::Output) {
            self.wake.wake();
        }
        result
    }

    pub(super) fn pause(&self) {
        if self.ends_wait(Awaited::Pause) {
            self.wake.wake();
        }
    }

    fn ends_wait(&self, event: Awaited) -> bool {
        let mut awaited = self.awaited.lock();
        let ends = *awaited == event;
        if ends {
            *awaited = Awaited::Nothing;
        }
        ends
    }

    fn change<T>(&self, origin: Origin, work: impl FnOnce(&mut Emulator) -> T) -> T {
        let mut emulator = self.emulator.lock();
        let shape = (emulator.size(), emulator.cell_pixels());
        let result = work(&mut emulator);
        if let Some(process) = &self.process {
            if shape != (emulator.size(), emulator.cell_pixels()) {
                process.resize(emulator.size(), emulator.cell_pixels());
            }
            let input = emulator.take_input();
            if !input.is_empty() {
                process.send(input, origin);
            }
        }
        let status = emulator.status();
        let changed = std::mem::replace(&mut *self.status.lock(), status.clone()) != status;
        // Fairly, or a flood would take the lock straight back from a waiting view.
        MutexGuard::unlock_fair(emulator);
        if changed {
            self.wake.wake();
        }
        result
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.process.iter().for_each(Process::end);
    }
}

impl PartialEq for Terminal {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Terminal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terminal")
            .field("process", &self.process_id())
            .field("status", &self.status())
            .finish()
    }
}

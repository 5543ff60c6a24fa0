//! One running command: its pipes, its output so far, and the thread that saves it.

use std::{
    io::Write,
    process::{ChildStdin, ExitStatus},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use parking_lot::Mutex;

use crate::{
    Error,
    env::Secrets,
    store::Store,
    terminal::tree::{Heard, Piped, Tree, listen},
    tools::{Operation, Outcome, Output, gate::Bell},
};

/// At least this much of the end of the output is kept, and at most twice as much.
const KEPT_BYTES: usize = 4 << 20;

/// How long part of a line waits for its end. Whole lines keep the two streams apart, and let a
/// secret be found; a prompt has no end, and must show all the same.
const PARTIAL_LINE: Duration = Duration::from_millis(5);
const LONGEST_LINE: usize = 1 << 20;
const SAVE_EVERY: Duration = Duration::from_millis(500);
/// Ending a tree reads the whole process table, which would slow the answer to a wait.
const HEAD_START: Duration = Duration::from_millis(20);
/// How long a pipe may stay open after the exit: longer than it takes to end the tree.
const LINGER: Duration = Duration::from_secs(3);

pub(super) struct Process {
    pub(super) state: Mutex<State>,
    pub(super) input: Mutex<Option<Sender<String>>>,
    tree: Tree,
}

pub(super) struct State {
    pub(super) output: Output,
    /// `Running` until the exit and all the output are saved.
    pub(super) outcome: Outcome,
    /// Why the end could not be saved. It is then known only for as long as this process lives.
    pub(super) unsaved: Option<Error>,
    stopped: bool,
}

pub(super) struct Keeper {
    pub(super) store: Store,
    pub(super) record: Operation,
    pub(super) secrets: Secrets,
    pub(super) bell: Arc<Bell>,
}

impl Process {
    pub(super) fn adopt(Piped { mut child, tree }: Piped, interactive: bool, keeper: Keeper) -> Arc<Self> {
        let input = child.stdin.take().filter(|_| interactive).map(feed);
        let state =
            State { output: Output::default(), outcome: Outcome::Running, unsaved: None, stopped: false };
        let process = Arc::new(Self { state: state.into(), input: input.into(), tree });
        let (waited, kept, (keeping, all_kept)) = (process.clone(), process.clone(), bounded::<()>(0));
        let heard = listen(child, move || {
            // The answer goes first, unless something left in the background holds the pipes open.
            let _ = all_kept.recv_timeout(HEAD_START);
            waited.tree.end();
        });
        thread::spawn(move || {
            keeper.keep(&kept, &heard);
            drop(keeping);
        });
        process
    }

    /// Returns once the tree is gone.
    pub(super) fn stop(&self) {
        self.state.lock().stopped = true;
        self.tree.end();
    }
}

/// On its own thread, so that a command which does not read never holds up a call.
fn feed(mut pipe: ChildStdin) -> Sender<String> {
    let (input, texts) = bounded::<String>(64);
    thread::spawn(move || texts.iter().try_for_each(|text| pipe.write_all(text.as_bytes())));
    input
}

impl Keeper {
    fn keep(self, process: &Process, events: &Receiver<Heard>) {
        // For each stream, the unfinished line and when it is shown regardless.
        let mut partial = [const { (String::new(), None::<Instant>) }; 2];
        let (mut exit, mut saved, mut save_at) = (None::<(Option<ExitStatus>, _)>, 0, None);
        while exit.is_none_or(|(_, give_up)| Instant::now() < give_up) {
            let due =
                [partial[0].1, partial[1].1, save_at, exit.map(|(_, at)| at)].into_iter().flatten().min();
            match due.map_or_else(|| events.recv().map_err(Into::into), |due| events.recv_deadline(due)) {
                Ok(Heard::Text(pipe, text)) => {
                    let (line, show_at) = &mut partial[pipe as usize];
                    let whole = text.rfind('\n').map_or(0, |end| line.len() + end + 1);
                    line.push_str(&text);
                    self.show(process, line, if line.len() > LONGEST_LINE { line.len() } else { whole });
                    let since = show_at.filter(|_| whole == 0).unwrap_or(Instant::now() + PARTIAL_LINE);
                    *show_at = (!line.is_empty()).then_some(since);
                }
                Ok(Heard::Exited(status)) => exit = Some((status, Instant::now() + LINGER)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let now = Instant::now();
            for (line, show_at) in &mut partial {
                if events.is_empty() && show_at.take_if(|at| *at <= now).is_some() {
                    self.show(process, line, line.len());
                }
            }
            if save_at.take_if(|at| *at <= now).is_some() {
                // What fails to be saved now is tried again with the next piece.
                let _ = self.save(process, &mut saved, &Outcome::Running);
            }
            if process.state.lock().output.end() > saved {
                save_at.get_or_insert(Instant::now() + SAVE_EVERY);
            }
        }
        partial.iter_mut().for_each(|(line, _)| self.show(process, line, line.len()));
        let outcome = Outcome::Exited {
            code: exit.and_then(|(status, _)| status?.code()),
            stopped: process.state.lock().stopped,
        };
        let unsaved = self.save(process, &mut saved, &outcome).err();
        process.input.lock().take();
        {
            let mut state = process.state.lock();
            (state.outcome, state.unsaved) = (outcome, unsaved);
        }
        self.bell.ring();
    }

    /// Moves the first `bytes` of `text` to the output.
    fn show(&self, process: &Process, text: &mut String, bytes: usize) {
        if bytes == 0 {
            return;
        }
        let masked = self.secrets.mask(&text[..bytes]);
        {
            let output = &mut process.state.lock().output;
            output.text.push_str(&masked);
            if output.text.len() > 2 * KEPT_BYTES {
                output.keep_last(KEPT_BYTES);
            }
        }
        text.drain(..bytes);
        self.bell.ring();
    }

    fn save(&self, process: &Process, saved: &mut u64, outcome: &Outcome) -> crate::Result<()> {
        let (piece, kept_from) = {
            let output = &process.state.lock().output;
            (output.after(*saved), output.offset)
        };
        self.store.add_output(&self.record, &piece, kept_from, outcome)?;
        *saved = piece.end();
        Ok(())
    }
}

//! The threads around a program: one reads, one parses, one writes, and one sees it out.

use std::{
    io::{self, Read, Write},
    iter,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::{Condvar, Mutex};

use super::{
    Size,
    emulator::PIECE,
    handle::Shared,
    precedence,
    pty::{self, Child, Control, Pty},
    recording::Recording,
    tree::Tree,
};
use crate::{Context, Result, env::Prepared};

/// A program that asks and asks without reading gets no more answers than this.
const MOST_UNREAD_REPLIES: usize = 1 << 20;
/// How long last words are waited for while something that the program left holds the terminal open.
const LAST_WORDS: Duration = Duration::from_millis(300);
/// In pieces. Past this the program waits, so that Ctrl+C is never far behind.
const MOST_UNPARSED: usize = 64;
/// Output that stops for this long has paused.
const PAUSE: Duration = Duration::from_millis(25);
/// Keys reach us a frame at a time. tmux and the agents take keys that arrive together for a paste.
const BETWEEN_KEYS: Duration = Duration::from_millis(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Person,
    Reply,
}

pub(super) struct Process {
    id: u32,
    tree: Tree,
    recording: Recording,
    ending: AtomicBool,
    /// Taken when the program has exited.
    line: Mutex<Option<Line>>,
    unread_replies: AtomicUsize,
    gone: (Mutex<bool>, Condvar),
}

struct Line {
    input: Sender<(Vec<u8>, Origin)>,
    control: Control,
}

impl Process {
    /// Starts the program. `share` is given it before any of its output is read.
    pub(super) fn start(
        program: &Prepared,
        size: Size,
        cell: [u16; 2],
        share: impl FnOnce(Arc<Self>) -> Arc<Shared>,
    ) -> Result<Arc<Shared>> {
        let doing = || format!("Could not run {} in {}", program.found().display(), program.cwd().display());
        let tree = Tree::new()?;
        let Pty { mut child, output, input, control } =
            pty::open(program, tree.variable(), size, cell).context(doing)?;
        if let Err(error) = tree.adopt(child.id()) {
            child.kill().ok();
            child.wait();
            return Err(error);
        }
        let (sender, queue) = crossbeam_channel::unbounded();
        let process = Arc::new(Self {
            id: child.id(),
            recording: Recording::start(child.id(), size),
            tree,
            ending: AtomicBool::new(false),
            line: Mutex::new(Some(Line { input: sender, control })),
            unread_replies: AtomicUsize::new(0),
            gone: Default::default(),
        });
        let shared = share(process.clone());
        let (parsing, read_all) = crossbeam_channel::bounded::<()>(0);
        let [(waiter, to_waiter), (parser, to_parser)] = [(); 2].map(|()| (process.clone(), shared.clone()));
        let (writer, (pieces, unparsed)) = (process.clone(), crossbeam_channel::bounded(MOST_UNPARSED));
        named("terminal exit", move || waiter.see_out(child, &read_all, &to_waiter))
            .and_then(|()| named("terminal input", move || writer.write(input, &queue)))
            .and_then(|()| named("terminal parser", move || parser.parse(&unparsed, &to_parser, parsing)))
            .and_then(|()| named("terminal output", move || read(output, &pieces)))
            .inspect_err(|_| process.end())
            .context(doing)?;
        Ok(shared)
    }

    pub(super) fn id(&self) -> u32 {
        self.id
    }

    /// Queues bytes. It never waits, even if the program is not reading.
    pub(super) fn send(&self, bytes: Vec<u8>, origin: Origin) {
        if origin == Origin::Reply {
            if self.unread_replies.load(Relaxed) > MOST_UNREAD_REPLIES {
                return;
            }
            self.unread_replies.fetch_add(bytes.len(), Relaxed);
        }
        if let Some(line) = &*self.line.lock() {
            line.input.send((bytes, origin)).ok();
        }
    }

    pub(super) fn resize(&self, size: Size, cell: [u16; 2]) {
        self.recording.resize(size);
        if let Some(Err(error)) = self.line.lock().as_ref().map(|line| line.control.resize(size, cell)) {
            tracing::warn!("could not resize a terminal: {error}");
        }
    }

    pub(super) fn end(self: &Arc<Self>) {
        let process = self.clone();
        if !self.ending.swap(true, Relaxed) && named("terminal end", move || process.tree.end()).is_err() {
            self.tree.end();
        }
    }

    pub(super) fn wait(&self) {
        self.gone.1.wait_while(&mut self.gone.0.lock(), |gone| !*gone);
    }

    /// Dropping `_parsing` tells [`Self::see_out`] that everything is on the screen.
    fn parse(&self, pieces: &Receiver<Vec<u8>>, shared: &Shared, _parsing: Sender<()>) {
        for first in pieces {
            for piece in iter::once(first).chain(iter::from_fn(|| pieces.recv_timeout(PAUSE).ok())) {
                let shown = shared.output(|emulator| {
                    emulator.feed(&piece);
                    self.recording.output(&piece);
                    emulator.is_shown()
                });
                if !shown && !self.ending.load(Relaxed) {
                    thread::sleep(precedence::rest_after(piece.len()));
                }
            }
            shared.pause();
        }
    }

    fn write(&self, mut input: Box<dyn Write + Send>, queue: &Receiver<(Vec<u8>, Origin)>) {
        for (bytes, origin) in queue {
            // It fails once the program has closed its terminal, and then there is nobody to tell.
            input.write_all(&bytes).ok();
            match origin {
                Origin::Reply => _ = self.unread_replies.fetch_sub(bytes.len(), Relaxed),
                Origin::Person => thread::sleep(BETWEEN_KEYS),
            }
        }
    }

    fn see_out(&self, mut child: Child, read_all: &Receiver<()>, shared: &Shared) {
        let code = child.wait();
        self.ending.store(true, Relaxed);
        // Closing a Windows console waits for its reader, which may be waiting for this lock.
        let line = self.line.lock().take();
        drop(line);
        if read_all.recv_timeout(LAST_WORDS).is_err_and(|error| error.is_timeout()) {
            self.tree.end();
            read_all.recv_timeout(10 * LAST_WORDS).ok();
        }
        shared.output(|emulator| emulator.exit(code));
        self.tree.end();
        *self.gone.0.lock() = true;
        self.gone.1.notify_all();
    }
}

/// Apart from the parser, since the system's own buffer is small enough to fill while one piece is parsed.
fn read(mut output: Box<dyn Read + Send>, pieces: &Sender<Vec<u8>>) {
    let mut buffer = vec![0; PIECE];
    loop {
        match output.read(&mut buffer) {
            Ok(count @ 1..) if pieces.send(buffer[..count].to_vec()).is_ok() => {}
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // Linux gives an error where others give the end.
            _ => return,
        }
    }
}

fn named(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

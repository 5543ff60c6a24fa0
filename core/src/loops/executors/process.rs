//! Runs a step's program within its bounds. However it ends, its whole tree has gone on return.

use std::{
    fs::{self, File},
    io::{Read, Seek, Write},
    path::PathBuf,
    process::ExitStatus,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Sender, select_biased};

use super::{Job, RUN_VARIABLE, could_not_start, own_or};
use crate::{
    Context, Error, Home, Result,
    agent::LaunchPlan,
    loops::{Cause, Reason},
    terminal::tree::Piped,
};

const MOST_OUTPUT: usize = 64 << 20;
/// What is kept of a stream, and of the transcript: its beginning and its end.
const MOST_KEPT: usize = 1 << 20;
const INPUT: &str = "input";

/// A private folder for the step under way. It is removed afterwards.
pub struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn new(job: &Job) -> Result<Self> {
        job.engine.home.folder(&format!("steps/{}", job.run.id())).map(Self)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::write(&path, text).context(|| format!("Could not write {}", path.display())).map(|()| path)
    }

    /// The program's standard input. On Unix the program inherits our lock with it.
    fn input(&self, text: &str) -> std::io::Result<File> {
        let mut file =
            File::options().read(true).write(true).create(true).truncate(true).open(self.0.join(INPUT))?;
        file.write_all(text.as_bytes())?;
        file.rewind()?;
        if cfg!(unix) {
            file.try_lock()?;
        }
        Ok(file)
    }

    /// A dead driver's step has two seconds to leave, and can still write meanwhile. Its lock shows when it has gone.
    pub fn wait_for_leftovers(home: &Home, run: &str) -> Result<()> {
        let folder = home.path().join("steps").join(run);
        if let Ok(input) = File::open(folder.join(INPUT)) {
            let limit = Instant::now() + Duration::from_secs(20);
            while matches!(input.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                if Instant::now() > limit {
                    return Err(Error::held("A program from the interrupted step is still running.").hint(
                        format!(
                            "End the process that has {} open, then resume.",
                            folder.join(INPUT).display()
                        ),
                    ));
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        drop(Self(folder));
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Turns a line of standard output into what a person should see of it, or ends the step.
pub(super) type Reader<'a> = &'a mut dyn FnMut(&str) -> Result<String, Reason>;

pub(super) struct Ended {
    pub status: Option<ExitStatus>,
    /// Why we ended it.
    pub cut: Option<Reason>,
    /// Empty when a reader took it.
    pub stdout: String,
    /// Whether `stdout` has lost its middle.
    pub is_clipped: bool,
    pub stderr: String,
    pub transcript: String,
}

impl Ended {
    /// `None` when it exited with 0.
    pub fn complaint(&self, name: &str, last_words: &str) -> Option<Reason> {
        let how = match self.status.map(|status| (status.code(), status)) {
            Some((Some(0), _)) => return None,
            Some((Some(code), _)) => format!("exited with {code}"),
            Some((None, status)) => format!("was ended ({status})"),
            None => "was ended".to_owned(),
        };
        Some(Cause::Failed.because(format!("{name} {how}.\n{last_words}").trim_end()))
    }
}

enum Message {
    Bytes(usize, Vec<u8>),
    Exited(Option<ExitStatus>),
}

const STDOUT: usize = 0;
const STDERR: usize = 1;

pub(super) fn run(
    job: &Job,
    scratch: &Scratch,
    mut plan: LaunchPlan,
    input: &str,
    reader: Option<Reader>,
) -> Result<Ended, Reason> {
    let pass = (job.run.state.returns + 1).to_string();
    let ours =
        [(RUN_VARIABLE, job.run.id()), ("PERSEVERANCE_STEP", &job.step.id), ("PERSEVERANCE_PASS", &pass)];
    plan.set.extend(ours.map(|(name, value)| (name.to_owned(), value.to_owned())));
    plan.argv.iter_mut().take(1).for_each(|program| *program = own_or(program));
    let prepared = job.engine.environment.prepare(&plan, job.run.place()).map_err(could_not_start)?;
    let input =
        scratch.input(input).context(|| "Could not write the step's input").map_err(could_not_start)?;
    let Piped { mut child, tree } = Piped::spawn_reading(&prepared, input.into()).map_err(could_not_start)?;

    // Bounded, so that a flood waits in the pipe and not in our memory.
    let (sender, messages) = crossbeam_channel::bounded(16);
    pump(STDOUT, child.stdout.take(), sender.clone());
    pump(STDERR, child.stderr.take(), sender.clone());
    thread::spawn(move || sender.send(Message::Exited(child.wait().ok())));

    let mut collector =
        Collector { job, reader, total: 0, pending: Default::default(), kept: Default::default() };
    let (interruption, deadline) = (job.progress.interruption(), crossbeam_channel::at(job.deadline.at));
    let mut status = None;
    let mut cut = loop {
        select_biased! {
            recv(interruption) -> _ => break Some(Cause::Interrupted.because("It was interrupted.")),
            recv(deadline) -> _ => break Some(job.deadline.reason.clone()),
            recv(messages) -> message => match message {
                Ok(Message::Bytes(stream, bytes)) => if let Err(reason) = collector.take(stream, &bytes) {
                    break Some(reason);
                },
                Ok(Message::Exited(exit)) => {
                    status = exit;
                    break None;
                }
                Err(_) => break None,
            },
        }
    };
    // Also after a clean exit: what it left running could write once the files have been compared.
    tree.end();
    let limit = Instant::now() + Duration::from_secs(5);
    while let (true, Ok(message)) = (collector.total <= MOST_OUTPUT, messages.recv_deadline(limit)) {
        if let Message::Bytes(stream, bytes) = message {
            cut = cut.or(collector.take(stream, &bytes).err());
        }
    }
    for stream in [STDOUT, STDERR] {
        let rest = std::mem::take(&mut collector.pending[stream]);
        cut = cut.or(collector.lines(stream, &rest).err());
    }
    let is_clipped = collector.kept[STDOUT].dropped > 0;
    let [stdout, stderr, transcript] = collector.kept.map(Ends::into_text);
    Ok(Ended {
        status,
        cut,
        stdout,
        is_clipped,
        stderr,
        transcript: job.engine.environment.mask(&transcript),
    })
}

fn pump(stream: usize, pipe: Option<impl Read + Send + 'static>, sender: Sender<Message>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(read @ 1..) = pipe.read(&mut buffer) {
            if sender.send(Message::Bytes(stream, buffer[..read].to_vec())).is_err() {
                break;
            }
        }
    });
}

struct Collector<'a, 'b> {
    job: &'a Job<'a>,
    reader: Option<Reader<'b>>,
    total: usize,
    /// Each stream's unfinished line. Whole lines are masked, so that no secret is cut in two.
    pending: [Vec<u8>; 2],
    /// The two streams, then the transcript.
    kept: [Ends; 3],
}

impl Collector<'_, '_> {
    fn take(&mut self, stream: usize, bytes: &[u8]) -> Result<(), Reason> {
        self.total += bytes.len();
        if self.total > MOST_OUTPUT {
            self.pending = Default::default();
            let message = format!("`{}` printed more than {} MB.", self.job.step.id, MOST_OUTPUT >> 20);
            return Err(Cause::TooMuchOutput.because(message));
        }
        let Some(last) = memchr::memrchr(b'\n', bytes) else {
            self.pending[stream].extend(bytes);
            return Ok(());
        };
        let mut whole = std::mem::replace(&mut self.pending[stream], bytes[last + 1..].to_vec());
        whole.extend(&bytes[..=last]);
        self.lines(stream, &whole)
    }

    fn lines(&mut self, stream: usize, bytes: &[u8]) -> Result<(), Reason> {
        let text = String::from_utf8_lossy(bytes);
        let mut shown = match &mut self.reader {
            Some(reader) if stream == STDOUT => text.lines().map(reader).collect::<Result<String, _>>()?,
            _ => {
                self.kept[stream].push(&text);
                text.into_owned()
            }
        };
        if !shown.is_empty() {
            shown.extend((!shown.ends_with('\n')).then_some('\n'));
            self.kept[2].push(&shown);
            // A flood is of no use live, and masking it all would slow the step.
            if self.total < 4 * MOST_KEPT || self.reader.is_some() {
                self.job.progress.output(&self.job.engine.environment.mask(&shown));
            }
        }
        Ok(())
    }
}

/// The beginning and the end of a text that may be very long.
#[derive(Default)]
struct Ends {
    head: String,
    tail: String,
    dropped: usize,
}

impl Ends {
    fn push(&mut self, text: &str) {
        let room = if self.tail.is_empty() { MOST_KEPT / 4 - self.head.len() } else { 0 };
        let (head, tail) = text.split_at(text.floor_char_boundary(room));
        self.head.push_str(head);
        self.tail.push_str(tail);
        if self.tail.len() > MOST_KEPT * 3 / 4 {
            let excess = self.tail.ceil_char_boundary(self.tail.len() - MOST_KEPT / 2);
            self.dropped += self.tail.drain(..excess).as_str().len();
        }
    }

    fn into_text(self) -> String {
        match self.dropped {
            0 => self.head + &self.tail,
            dropped => format!("{}\n[… {dropped} bytes left out …]\n{}", self.head, self.tail),
        }
    }
}

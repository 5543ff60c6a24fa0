//! Runs a step's program within its bounds. However it ends, its whole tree has gone on return.

use std::{
    process::ExitStatus,
    time::{Duration, Instant},
};

use crossbeam_channel::select_biased;

use super::{Job, RUN_VARIABLE, Scratch, could_not_start, own_or};
use crate::{
    Context,
    agent::LaunchPlan,
    loops::{Cause, Reason},
    terminal::tree::{Heard, Pipe, Piped, listen},
};

const MOST_OUTPUT: usize = 64 << 20;
/// What is kept of a stream, and of the transcript: its beginning and its end.
const MOST_KEPT: usize = 1 << 20;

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
    let Piped { child, tree } = Piped::spawn_reading(&prepared, input.into()).map_err(could_not_start)?;
    let messages = listen(child, || {});
    let mut collector = Collector {
        job,
        reader,
        total: 0,
        pending: Default::default(),
        kept: Default::default(),
        transcript: Ends::default(),
    };
    let (interruption, deadline) = (job.progress.interruption(), crossbeam_channel::at(job.deadline.at));
    let mut status = None;
    let mut cut = loop {
        select_biased! {
            recv(interruption) -> _ => break Some(Cause::Interrupted.because("It was interrupted.")),
            recv(deadline) -> _ => break Some(job.deadline.reason.clone()),
            recv(messages) -> message => match message {
                Ok(Heard::Text(pipe, text)) => if let Err(reason) = collector.take(pipe, &text) {
                    break Some(reason);
                },
                Ok(Heard::Exited(exit)) => {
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
        if let Heard::Text(pipe, text) = message {
            cut = cut.or(collector.take(pipe, &text).err());
        }
    }
    for pipe in [Pipe::Out, Pipe::Err] {
        let rest = std::mem::take(&mut collector.pending[pipe as usize]);
        cut = cut.or(collector.lines(pipe, rest).err());
    }
    let is_clipped = collector.kept[Pipe::Out as usize].dropped > 0;
    let [stdout, stderr] = collector.kept.map(Ends::into_text);
    Ok(Ended {
        status,
        cut,
        stdout,
        is_clipped,
        stderr,
        transcript: job.engine.environment.mask(&collector.transcript.into_text()),
    })
}

struct Collector<'a, 'b> {
    job: &'a Job<'a>,
    reader: Option<Reader<'b>>,
    total: usize,
    /// Each stream's unfinished line. Whole lines are masked, so that no secret is cut in two.
    pending: [String; 2],
    kept: [Ends; 2],
    transcript: Ends,
}

impl Collector<'_, '_> {
    fn take(&mut self, pipe: Pipe, text: &str) -> Result<(), Reason> {
        self.total += text.len();
        if self.total > MOST_OUTPUT {
            self.pending = Default::default();
            let message = format!("`{}` printed more than {} MB.", self.job.step.id, MOST_OUTPUT >> 20);
            return Err(Cause::TooMuchOutput.because(message));
        }
        let pending = &mut self.pending[pipe as usize];
        let Some(last) = text.rfind('\n') else {
            pending.push_str(text);
            return Ok(());
        };
        let whole = std::mem::replace(pending, text[last + 1..].to_owned()) + &text[..=last];
        self.lines(pipe, whole)
    }

    fn lines(&mut self, pipe: Pipe, text: String) -> Result<(), Reason> {
        let mut shown = match &mut self.reader {
            Some(reader) if pipe == Pipe::Out => text.lines().map(reader).collect::<Result<String, _>>()?,
            _ => {
                self.kept[pipe as usize].push(&text);
                text
            }
        };
        if !shown.is_empty() {
            shown.extend((!shown.ends_with('\n')).then_some('\n'));
            self.transcript.push(&shown);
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

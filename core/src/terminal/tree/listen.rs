//! A piped program's output and its exit, as one stream of events.

use std::{
    io::{ErrorKind, Read},
    process::{Child, ExitStatus},
    thread,
};

use crossbeam_channel::{Receiver, Sender, bounded};
use encoding_rs::UTF_8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Out,
    Err,
}

pub enum Heard {
    /// Whole characters, and not always whole lines.
    Text(Pipe, String),
    /// Text may still follow.
    Exited(Option<ExitStatus>),
}

/// The channel closes once the program has exited and nothing holds its pipes open.
pub fn listen(mut child: Child, after_exit: impl FnOnce() + Send + 'static) -> Receiver<Heard> {
    // Bounded, so that a flood waits in the pipe and not in our memory.
    let (sender, heard) = bounded(16);
    drain(Pipe::Out, child.stdout.take(), sender.clone());
    drain(Pipe::Err, child.stderr.take(), sender.clone());
    thread::spawn(move || {
        let _ = sender.send(Heard::Exited(child.wait().ok()));
        drop(sender);
        after_exit();
    });
    heard
}

fn drain(pipe: Pipe, reader: Option<impl Read + Send + 'static>, sender: Sender<Heard>) {
    let Some(mut reader) = reader else { return };
    thread::spawn(move || {
        let (mut bytes, mut decoder) = (vec![0; 64 << 10], UTF_8.new_decoder_without_bom_handling());
        loop {
            let count = match reader.read(&mut bytes) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => read.unwrap_or(0),
            };
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(count).unwrap_or(0));
            let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
            if sender.send(Heard::Text(pipe, text)).is_err() || count == 0 {
                return;
            }
        }
    });
}

//! How an environment travels from the login shell: `NAME=VALUE` entries, separated by NUL, between
//! two random marks. The entries are in base64, since PowerShell decodes and wraps what passes through it.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::memmem;

/// Several times what any system lets a process inherit.
const LARGEST: usize = 16 << 20;

pub(super) type Variables = Vec<(OsString, OsString)>;

/// Prints this process's environment.
pub fn print(mark: &str) -> ExitCode {
    let variables: Variables = std::env::vars_os().collect();
    match writeln!(io::stdout(), "\n{}", encode(mark, &variables)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

fn encode(mark: &str, variables: &Variables) -> String {
    let entries = variables.iter().map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()]);
    let entries: Vec<Vec<u8>> = entries.map(|entry| entry.join(&b'=')).collect();
    format!("{mark}[{}]{mark}", STANDARD.encode(entries.join(&0)))
}

/// Finds a frame in a stream that arrives in pieces, keeping nothing of what comes before it.
pub(super) struct Reader {
    opening: String,
    closing: String,
    opened: bool,
    kept: Vec<u8>,
}

impl Reader {
    pub fn new(mark: &str) -> Self {
        Self { opening: format!("{mark}["), closing: format!("]{mark}"), opened: false, kept: Vec::new() }
    }

    /// `None` until the frame is whole. An error finishes the sentence "The shell …".
    pub fn feed(&mut self, bytes: &[u8]) -> Option<Result<Variables, &'static str>> {
        let mut searched = self.kept.len().saturating_sub(self.closing.len());
        self.kept.extend(bytes.iter().filter(|byte| !byte.is_ascii_whitespace()));
        if !self.opened {
            let Some(start) = memmem::find(&self.kept, self.opening.as_bytes()) else {
                self.kept.drain(..self.kept.len().saturating_sub(self.opening.len()));
                return None;
            };
            self.kept.drain(..start + self.opening.len());
            (self.opened, searched) = (true, 0);
        }
        match memmem::find(&self.kept[searched..], self.closing.as_bytes()) {
            Some(end) => {
                Some(decode(&self.kept[..searched + end]).ok_or("mixed other output into its answer"))
            }
            None => (self.kept.len() > LARGEST).then_some(Err("gave an answer of more than 16 MB")),
        }
    }
}

fn decode(payload: &[u8]) -> Option<Variables> {
    let payload = STANDARD.decode(payload).ok()?;
    let entries = payload.split(|byte| *byte == 0).filter(|entry| !entry.is_empty());
    entries
        .map(|entry| {
            // Windows has names that start with `=`, such as `=C:`.
            let equals = 1 + memchr::memchr(b'=', &entry[1..])?;
            Some((os_string(&entry[..equals]), os_string(&entry[equals + 1..])))
        })
        .collect()
}

#[cfg(unix)]
fn os_string(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec())
}

#[cfg(windows)]
fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::model::testing::{damaged, seeded};

    const MARK: &str = "0123456789abcdef";

    fn read(stream: &[u8], piece: usize) -> Option<Result<Variables, &'static str>> {
        let mut reader = Reader::new(MARK);
        stream.chunks(piece).find_map(|piece| reader.feed(piece))
    }

    fn variables() -> impl Strategy<Value = Variables> {
        let variable = ("=?[A-Za-z_%()]{1,8}", vec(1u8.., 0..40));
        vec(variable.prop_map(|(name, value)| (name.into(), os_string(&value))), 0..8)
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_environment_survives_noise_wrapping_and_split_reads(
            variables in variables(),
            before in vec(any::<u8>(), 0..200),
            after in vec(any::<u8>(), 0..50),
            width in 1..200usize,
            piece in 1..100usize,
        ) {
            let frame = encode(MARK, &variables);
            let wrapped = frame.as_bytes().chunks(width).collect::<Vec<_>>().join(&b"\r\n"[..]);
            // A shell that traces its commands prints the mark too.
            let stream = [&before, format!("+ print {MARK}\n").as_bytes(), &wrapped, &after].concat();
            prop_assert_eq!(read(&stream, piece), Some(Ok(variables)));
        }

        #[test]
        fn a_frame_cut_short_is_never_an_answer(variables in variables(), cut in any::<prop::sample::Index>()) {
            let frame = encode(MARK, &variables);
            prop_assert_eq!(read(&frame.as_bytes()[..cut.index(frame.len())], 7), None);
        }

        #[test]
        fn a_damaged_frame_reads_the_same_in_any_pieces(
            stream in damaged(vec![encode(MARK, &vec![("PATH".into(), "/usr/bin:/bin".repeat(20).into())]).into()]),
            piece in 1..40usize,
        ) {
            prop_assert_eq!(read(&stream, piece), read(&stream, usize::MAX));
        }

        #[test]
        fn any_payload_gives_an_answer_or_a_cause(payload in vec(any::<u8>(), 0..60), encoded: bool) {
            let payload = if encoded { STANDARD.encode(payload).into_bytes() } else { payload };
            let stream = [MARK.as_bytes(), b"[", &payload, b"]", MARK.as_bytes()].concat();
            prop_assert!(read(&stream, 5).is_some());
        }
    }

    #[test]
    fn an_endless_banner_is_not_kept_and_an_endless_frame_is_refused() {
        let (mut reader, noise) = (Reader::new(MARK), vec![b'x'; 1 << 20]);
        assert_eq!(reader.feed(&noise), None);
        assert!(reader.kept.len() <= MARK.len() + 1);
        reader.feed(format!("{MARK}[").as_bytes());
        assert!(matches!((0..17).find_map(|_| reader.feed(&noise)), Some(Err(_))));
    }
}

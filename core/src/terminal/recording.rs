//! A terminal's output as a file, for a test or a report of something drawn wrongly.
//!
//! The file is the bytes as they came, with a mark that terminals ignore wherever the size changed.

use std::{fs::File, io::Write, path::Path, sync::LazyLock};

use regex::bytes::Regex;

use super::{Emulator, Size};

/// Names a folder. It is read from the app's own environment, never from a harvest.
const VARIABLE: &str = "PERSEVERANCE_RECORD";

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b_size=([0-9]{1,4})x([0-9]{1,4})\x1b\\").expect("the pattern is valid"));

/// It does nothing unless a recording was asked for.
#[derive(Default)]
pub(super) struct Recording(Option<File>);

impl Recording {
    pub(super) fn start(process: u32, size: Size) -> Self {
        let Some(folder) = std::env::var_os(VARIABLE) else { return Self::default() };
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file =
            options.write(true).create_new(true).open(Path::new(&folder).join(format!("{process}.term")));
        let recording =
            Self(file.inspect_err(|error| tracing::warn!("could not record in {folder:?}: {error}")).ok());
        recording.resize(size);
        recording
    }

    pub(super) fn output(&self, bytes: &[u8]) {
        if let Some(mut file) = self.0.as_ref() {
            // A full disk must not stop the session.
            file.write_all(bytes).ok();
        }
    }

    pub(super) fn resize(&self, size: Size) {
        self.output(format!("\x1b_size={}x{}\x1b\\", size.columns, size.rows).as_bytes());
    }
}

pub(super) fn play(recording: &[u8], emulator: &mut Emulator) {
    let mut marks = MARK.captures_iter(recording);
    for output in MARK.split(recording) {
        emulator.feed(output);
        if let Some(mark) = marks.next() {
            let [columns, rows] =
                mark.extract().1.map(|digits| String::from_utf8_lossy(digits).parse().unwrap_or(0));
            emulator.resize(Size { columns, rows }, emulator.cell_pixels());
        }
    }
}

//! Seeing into the real window's terminal: the app records its output, and the test plays that back.

use std::{fs, path::PathBuf};

use perseverance_core::terminal::{Activity, Size, Terminal};

use super::{Sandbox, wait_for};

pub struct Recorder(PathBuf);

impl Recorder {
    /// Call it before the app starts.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let folder = sandbox.root.join("recordings");
        fs::create_dir(&folder).unwrap();
        sandbox.variables.push(("PERSEVERANCE_RECORD".into(), folder.to_str().unwrap().into()));
        Self(folder)
    }

    /// The output of the terminal that wrote last.
    pub fn bytes(&self) -> Vec<u8> {
        let files = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        let newest = files.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
        newest.map(|file| fs::read(file.path()).unwrap()).unwrap_or_default()
    }

    pub fn forget(&self) {
        fs::read_dir(&self.0).unwrap().for_each(|file| fs::remove_file(file.unwrap().path()).unwrap());
    }

    pub fn terminal(&self) -> Terminal {
        Terminal::replay(self.bytes(), Size::default())
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, happened: impl Fn(&Terminal) -> bool) {
        let mut seen = None;
        wait_for(what, || {
            let bytes = self.bytes();
            seen.replace(bytes.len()) != Some(bytes.len())
                && happened(&Terminal::replay(bytes, Size::default()))
        });
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_until(&format!("{text:?} on the screen"), |terminal| terminal.text().contains(text));
    }

    #[track_caller]
    pub fn wait_for_activity(&self, activity: Activity) {
        self.wait_until(&format!("{activity:?}"), |terminal| terminal.status().activity == activity);
    }
}

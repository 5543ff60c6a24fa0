//! The desktop's folder picker.

use std::path::{Path, PathBuf};

use rfd::FileDialog;

use super::{Window, jobs::News};
use crate::window::{commands::Command, view::Dialog};

impl Window {
    /// `was` is the missing folder that is being located.
    pub(super) fn pick(&mut self, was: Option<PathBuf>) {
        if std::mem::replace(&mut self.memory.picking, true) {
            return self.view.refusal = Some("The folder picker is already open.".into());
        }
        let near = was.clone().or_else(|| self.scene.folder().map(Path::to_owned));
        self.jobs.spawn(move || {
            // Projects tend to sit side by side.
            let start =
                near.and_then(|near| near.ancestors().skip(1).find(|it| it.is_dir()).map(Path::to_owned));
            let picker = start
                .or_else(std::env::home_dir)
                .into_iter()
                .fold(FileDialog::new(), FileDialog::set_directory);
            Ok(News::Picked(match picker.set_title(Dialog::folder_title(was.as_deref())).pick_folder() {
                Some(path) => Some(Command::open(path, was)),
                None if is_installed() => None,
                None => Some(Command::Ask(Dialog::Folder { path: String::new(), was })),
            }))
        });
    }
}

/// rfd tries the portal and then zenity, and with neither it answers as if the person had cancelled.
#[cfg(target_os = "linux")]
fn is_installed() -> bool {
    let zenity = perseverance_core::env::Environment::inherited().find("zenity", "/".as_ref());
    zenity.is_some() || super::portal::has_picker()
}

#[cfg(not(target_os = "linux"))]
fn is_installed() -> bool {
    true
}

//! The desktop's folder picker.

use std::path::PathBuf;

use super::{Window, jobs::News};
use crate::window::{commands::Command, view::Dialog};

impl Window {
    /// `was` is the missing folder that is being located.
    pub(super) fn pick(&mut self, was: Option<PathBuf>) {
        if std::mem::replace(&mut self.memory.picking, true) {
            return self.view.refusal = Some("The folder picker is already open.".into());
        }
        self.jobs.spawn(move || {
            let title = if was.is_some() { "Where is it now?" } else { "Open a project's folder" };
            Ok(News::Picked(match rfd::FileDialog::new().set_title(title).pick_folder() {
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
    let portal = || {
        let (name, path) = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop");
        let bus = zbus::blocking::Connection::session()?;
        zbus::blocking::Proxy::new(&bus, name, path, "org.freedesktop.portal.FileChooser")?
            .get_property::<u32>("version")
    };
    let zenity = perseverance_core::env::Environment::inherited().find("zenity", "/".as_ref());
    zenity.is_some() || portal().is_ok()
}

#[cfg(not(target_os = "linux"))]
fn is_installed() -> bool {
    true
}

//! A window that cannot open, or that panics, says so: after a double-click there is no terminal to read.

use std::{
    backtrace::Backtrace,
    io::{self, IsTerminal},
    panic::{self, AssertUnwindSafe},
    sync::Once,
    thread,
};

use perseverance_core::{Error, ErrorKind, Result, env::Environment};

use crate::logging;

/// Runs the window with a log behind it, and shows a native message if it fails.
pub fn guard<T>(window: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(windows)]
    leave_a_console_of_our_own();
    let started = logging::start();
    let log = match &started {
        Ok(log) => format!("The log is in {}", log.folder.display()),
        Err(error) => format!("There is no log. {}", error.message),
    };
    report_panics(log.clone());
    let crashed = |_| Err(Error::failed("perseverance met a fault of its own, and has to close."));
    panic::catch_unwind(AssertUnwindSafe(window)).unwrap_or_else(crashed).map_err(|mut error| {
        if error.kind == ErrorKind::Failed {
            tracing::error!("{error}");
            error.hint = Some(error.hint.map_or(log.clone(), |hint| format!("{hint} {log}")));
        }
        tell(&error.to_string());
        error
    })
}

fn report_panics(log: String) {
    static TOLD: Once = Once::new();
    let (usual, window) = (panic::take_hook(), thread::current().id());
    panic::set_hook(Box::new(move |panic| {
        tracing::error!(
            "{}\n{}",
            Environment::inherited().mask(&panic.to_string()),
            Backtrace::force_capture()
        );
        usual(panic);
        if thread::current().id() != window {
            let text = format!(
                "A background task of perseverance met a fault, so what you see may be out of date. \
                 Restart when you can. {log}"
            );
            // On its own thread, so that this one goes on to release its locks.
            TOLD.call_once(|| drop(thread::Builder::new().spawn(move || tell(&text))));
        }
    }));
}

fn tell(text: &str) {
    if !io::stderr().is_terminal() {
        let message = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
        message.set_title("perseverance").set_description(text).show();
    }
}

/// Before Windows 11 24H2, a double-click on a console program opens a console for it alone.
#[cfg(windows)]
#[allow(unsafe_code)]
fn leave_a_console_of_our_own() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList, GetConsoleWindow};

    let mut sharers = [0; 2];
    // SAFETY: the buffer has the length given, and the other calls take nothing.
    unsafe {
        if !GetConsoleWindow().is_null() && GetConsoleProcessList(sharers.as_mut_ptr(), 2) == 1 {
            FreeConsole();
        }
    }
}

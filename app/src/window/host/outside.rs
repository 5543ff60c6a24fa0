//! The desktop around the window: its browser, file manager and signals.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command as Process, Stdio},
};

use perseverance_core::{Context, Home, Result, agent::prompt::TEMPLATES, link, session::prompt_folder};

use super::jobs::News;
use crate::window::{commands::Command, view::Page};

pub fn browse(url: &str) -> Result<News> {
    opener::open_browser(url)
        .context(|| format!("Could not open {url} in your browser"))
        .map(|()| News::Nothing)
}

pub fn reveal(path: &Path) -> Result<News> {
    opener::reveal(path)
        .context(|| format!("Could not show {} in the file manager", path.display()))
        .map(|()| News::Nothing)
}

/// As text if it is text, and otherwise in the file manager. The system is never asked to open it.
pub fn look_at(path: PathBuf) -> Result<News> {
    let Some(text) = link::read_text(&path)? else { return reveal(&path) };
    let title = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(News::Do(Command::ShowPage(Page::Text { title, text: text.into(), file: Some(path) })))
}

/// Gives the copy of a template, making it if there is none.
pub fn own_copy(home: &Home, name: &str) -> Result<PathBuf> {
    let path = prompt_folder(home).join(name);
    let doing = || format!("Could not write {}", path.display());
    if let Some((_, text)) = TEMPLATES.iter().find(|(file, _)| *file == name).filter(|_| !path.exists()) {
        fs::create_dir_all(prompt_folder(home)).context(doing)?;
        fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).context(doing)?;
    }
    Ok(path)
}

/// In a window of its own, so that nothing of it mixes with real work.
pub fn run_demo() -> Result<News> {
    let doing = || "Could not start the demo";
    let mut demo = Process::new(std::env::current_exe().context(doing)?);
    demo.arg("--demo").stdin(Stdio::null()).status().context(doing).map(|_| News::Nothing)
}

/// Being told to stop is a quit that does not ask.
#[cfg(unix)]
pub fn quit_on_signals(
    sessions: perseverance_core::session::Sessions,
    unattended: perseverance_core::loops::unattended::Unattended,
    reporter: super::jobs::Reporter,
) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])
        .context(|| "Could not listen for signals")?;
    std::thread::spawn(move || {
        signals.forever().next();
        unattended.quit();
        sessions.quit();
        reporter.report(Ok(News::Do(Command::Quit)));
        // A window that the desktop has stopped serving never hears that.
        std::thread::sleep(std::time::Duration::from_secs(5));
        std::process::exit(0);
    });
    Ok(())
}

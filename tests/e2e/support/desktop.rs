//! The real window, on an X server of its own, worked by keys as a person would.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Sandbox, wait_for};

/// Width and height, in pixels.
pub const SCREEN: [u64; 2] = [1600, 1000];

/// Ends a process that a test started, even if the test fails.
pub struct Started(pub Child);

impl Drop for Started {
    fn drop(&mut self) {
        signal(self.0.id(), "TERM");
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    pub display: String,
    _manager: Started,
    _server: Started,
}

pub struct Window<'a> {
    desktop: &'a Desktop,
    pub id: String,
    pub process: Child,
}

fn signal(process: u32, name: &str) -> bool {
    let status =
        Command::new("kill").args([&format!("-{name}"), &process.to_string()]).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

/// A zombie has ended; it only waits for a parent to notice.
pub fn is_running(process: u32) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &process.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

impl Desktop {
    pub fn start() -> Self {
        Self::with_options(&[])
    }

    pub fn with_options(options: &[&str]) -> Self {
        let (mut server, screen) = (Command::new("Xvfb"), format!("{}x{}x24", SCREEN[0], SCREEN[1]));
        server
            .args(["-displayfd", "1", "-screen", "0", &screen, "-nolisten", "tcp", "-noreset"])
            .args(options);
        let mut server = Started(
            server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("tests/run installs Xvfb"),
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim().parse::<u32>().expect("Xvfb did not start"));
        let mut manager = Command::new("openbox");
        manager.env("DISPLAY", &display).stdout(Stdio::null()).stderr(Stdio::null());
        let desktop = Self { _manager: Started(manager.spawn().unwrap()), _server: server, display };
        wait_for("the window manager", || {
            desktop.run("xprop", &["-root", "_NET_CLIENT_LIST"]).contains("WINDOW")
        });
        desktop
    }

    /// Runs one of the machine's X tools here, and gives what it printed.
    pub fn run(&self, tool: &str, arguments: &[&str]) -> String {
        let output = Command::new(tool)
            .args(arguments)
            .env("DISPLAY", &self.display)
            .env("LC_ALL", "C.UTF-8")
            .output();
        String::from_utf8_lossy(&output.unwrap().stdout).trim().to_owned()
    }

    /// Puts text on the clipboard. xclip stays to serve it until the X server goes.
    pub fn copy(&self, text: &str) {
        let mut xclip = Command::new("xclip");
        xclip.args(["-selection", "clipboard", "-display", &self.display]).stdin(Stdio::piped());
        let mut xclip = xclip.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::io::Write::write_all(&mut xclip.stdin.take().unwrap(), text.as_bytes()).unwrap();
        xclip.wait().unwrap();
        wait_for("the clipboard", || self.clipboard() == text.trim());
    }

    pub fn copy_image(&self, png: &str) {
        let mut xclip = Command::new("xclip");
        xclip.args(["-selection", "clipboard", "-display", &self.display, "-t", "image/png", png]);
        xclip.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        let kinds = || self.run("xclip", &["-selection", "clipboard", "-out", "-t", "TARGETS"]);
        wait_for("the clipboard", || kinds().contains("image/png"));
    }

    pub fn clipboard(&self) -> String {
        self.run("xclip", &["-selection", "clipboard", "-out"])
    }

    pub fn open(&self, sandbox: &Sandbox, arguments: &[&str]) -> Window<'_> {
        self.launch(sandbox.perseverance(arguments))
    }

    /// Returns once the program's window has the keyboard.
    pub fn launch(&self, mut command: Command) -> Window<'_> {
        let process = command.env("DISPLAY", &self.display).spawn().unwrap();
        let mut window = Window { desktop: self, id: String::new(), process };
        wait_for("the window", || {
            assert_eq!(window.process.try_wait().unwrap(), None, "it exited before showing a window");
            // Not the active window: that may still name a closed one, whose id this one has taken over.
            window.id = self.run("xdotool", &["getwindowfocus"]);
            self.run("xdotool", &["getwindowpid", &window.id]) == window.process.id().to_string()
        });
        window
    }
}

impl Window<'_> {
    /// Keys as xdotool names them, such as `Return` or `ctrl+shift+k`, separated by spaces.
    pub fn press(&self, keys: &str) {
        self.desktop.run(
            "xdotool",
            &[&["key", "--delay", "20"], keys.split(' ').collect::<Vec<_>>().as_slice()].concat(),
        );
    }

    /// A line break presses Enter.
    pub fn write(&self, text: &str) {
        self.desktop.run("xdotool", &["type", "--delay", "12", "--", &text.replace('\n', "\r")]);
    }

    /// Runs an entry of the palette.
    pub fn choose(&self, name: &str) {
        self.press("ctrl+shift+k");
        self.write(name);
        self.press("Return");
    }

    pub fn resize(&self, width: u32, height: u32) {
        self.desktop
            .run("xdotool", &["windowsize", "--sync", &self.id, &width.to_string(), &height.to_string()]);
    }

    /// It names the map on screen, how much of it is resolved, and how many sessions need the person.
    pub fn title(&self) -> String {
        self.desktop.run("xdotool", &["getwindowname", &self.id])
    }

    #[track_caller]
    pub fn wait_for_title(&self, part: &str) {
        wait_for(&format!("{part:?} in the title"), || self.title().contains(part));
    }

    pub fn screenshot(&self, file: impl AsRef<std::path::Path>) {
        self.desktop.run("import", &["-window", &self.id, file.as_ref().to_str().unwrap()]);
    }

    /// As its close button does.
    pub fn close(&self) {
        self.press("alt+F4");
    }

    /// Such as `TERM` or `KILL`.
    pub fn signal(&self, name: &str) {
        assert!(signal(self.process.id(), name));
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> std::process::ExitStatus {
        wait_for("the app to exit", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap()
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        if self.process.try_wait().is_ok_and(|status| status.is_none()) {
            if std::thread::panicking() {
                let file =
                    std::env::temp_dir().join(format!("perseverance-failed-{}.png", self.process.id()));
                self.screenshot(&file);
                eprintln!("the window, titled {:?}, is pictured in {}", self.title(), file.display());
            }
            let _ = self.process.kill();
            let _ = self.process.wait();
        }
    }
}

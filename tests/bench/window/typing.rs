//! From a key to the pixels that answer it, read from the X server's own frame buffer.

use std::{
    fs::File,
    io::Write,
    os::unix::fs::FileExt,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use super::{alacritty, open, project, shell};
use crate::{
    measure::{median, report_ratio, side_by_side},
    support::desktop::{Desktop, SCREEN, Window},
};

const ROUNDS: usize = 21;
/// As many pixels as our window, in cells of 8 by 18.
const AS_LARGE: [u16; 2] = [180, 49];
const TYPING: Duration = Duration::from_millis(120);
const PAUSE: Duration = Duration::from_millis(700);

/// Answers each key by changing the colour of the middle rows.
const ECHO: &str = r#"
while read -rsn1; do
  printf '\e[%dH\e[4%dm\e[K\n\e[K\n\e[K\n\e[K\n\e[K\n\e[K\n\e[K\n\e[K' $((LINES / 2 - 4)) $((count++ % 2 + 1))
done
"#;

struct Typist {
    xdotool: Child,
    screen: File,
    /// Where in the file a pixel of those rows is.
    offset: u64,
}

impl Typist {
    fn at(desktop: &Desktop, window: &Window, buffer: &TempDir) -> Self {
        let geometry = desktop.run("xdotool", &["getwindowgeometry", "--shell", &window.id]);
        let [x, y, width, height] = ["X=", "Y=", "WIDTH=", "HEIGHT="].map(|name| {
            geometry.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse::<u64>().unwrap()
        });
        let screen = File::open(buffer.path().join("Xvfb_screen0")).unwrap();
        // The file ends with the pixels, at four bytes each.
        let from_the_end = (SCREEN[1] - (y + height * 11 / 25)) * SCREEN[0] - (x + width * 4 / 5);
        let mut xdotool = Command::new("xdotool");
        xdotool.arg("-").env("DISPLAY", &desktop.display).stdin(Stdio::piped());
        let offset = screen.metadata().unwrap().len() - 4 * from_the_end;
        Self { xdotool: xdotool.spawn().unwrap(), screen, offset }
    }

    fn pixel(&self) -> [u8; 3] {
        let mut pixel = [0; 3];
        self.screen.read_exact_at(&mut pixel, self.offset).unwrap();
        pixel
    }

    fn key_after(&mut self, gap: Duration) -> Duration {
        sleep(gap);
        let (before, start) = (self.pixel(), Instant::now());
        self.xdotool.stdin.as_ref().unwrap().write_all(b"key --delay 0 a\n").unwrap();
        while self.pixel() == before {
            assert!(start.elapsed() < Duration::from_secs(10), "the key was not answered");
            sleep(Duration::from_micros(400));
        }
        start.elapsed()
    }
}

impl Drop for Typist {
    fn drop(&mut self) {
        self.xdotool.wait().unwrap();
    }
}

pub fn run() {
    let (sandbox, buffers) = (project(30), [(); 2].map(|()| TempDir::new_in("/dev/shm").unwrap()));
    let desktops =
        buffers.each_ref().map(|buffer| Desktop::with_options(&["-fbdir", buffer.path().to_str().unwrap()]));
    ["yes", "alacritty"].into_iter().for_each(|name| sandbox.lend(name));
    sandbox.write("echo", ECHO);
    let signal = |process: u32, name: &str| {
        assert!(Command::new("kill").args([name, &process.to_string()]).status().unwrap().success());
    };
    let windows =
        [open(&desktops[0], &sandbox), alacritty(&desktops[1], &sandbox, AS_LARGE, &["bash", "-i", "echo"])];
    let flooder = shell(&windows[0], &sandbox, "", "exec yes 'a line of output that never ends'");
    signal(flooder, "-STOP");
    shell(&windows[0], &sandbox, "", "exec bash -i echo");
    sleep(PAUSE);
    let [mut ours, mut theirs] =
        [0, 1].map(|which| Typist::at(&desktops[which], &windows[which], &buffers[which]));

    let both = side_by_side(ROUNDS, || ours.key_after(TYPING), || theirs.key_after(TYPING));
    report_ratio("a key to the pixels of its echo", "Alacritty", both);
    for (what, gap) in [("while typing", TYPING), ("after a pause", PAUSE)] {
        let mut round = |name| {
            signal(flooder, name);
            ours.key_after(gap)
        };
        let (flooded, quiet) = (0..ROUNDS).map(|_| (round("-CONT"), round("-STOP"))).unzip();
        let what = format!("the same {what}, while a hidden session floods");
        report_ratio(&what, "with no flood", (median(flooded), median(quiet)));
    }
}

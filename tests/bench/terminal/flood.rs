//! `cat` of a large file, timed until the terminal has answered a question that follows it.
//!
//! The real window and Alacritty each have an X server and the same number of cells, and take turns.
//! The bare PTY, whose reader throws everything away, is the limit.

use std::{
    io::{Read, Write},
    thread,
    time::Duration,
};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::sample;
use crate::{
    measure::{median, report_ratio},
    support::{Sandbox, desktop::Desktop, wait_for},
    window::{alacritty, open, project, shell},
};

const ROUNDS: usize = 5;

/// Shows each file that is named on the pipe `$1`, and writes back how many microseconds it took.
const SERVER: &str = r#"
stty -echo
while read -r file < "$1"; do
  start=${EPOCHREALTIME/./}
  cat "$file"
  printf '\e[6n'
  read -r -d R
  echo "$(( ${EPOCHREALTIME/./} - start )) $(stty size)" > "$1.answer"
done
"#;

/// The time, and the terminal's rows and columns.
fn ask(sandbox: &Sandbox, terminal: &str, file: &str) -> (Duration, [u16; 2]) {
    let answer = format!("{terminal}.answer");
    sandbox.write(&answer, "");
    // The one before is still drawing its last frame.
    thread::sleep(Duration::from_millis(200));
    sandbox.write(terminal, format!("{file}\n"));
    wait_for(terminal, || sandbox.read(&answer).ends_with('\n'));
    let numbers: Vec<u64> =
        sandbox.read(&answer).split_whitespace().map(|number| number.parse().unwrap()).collect();
    (Duration::from_micros(numbers[0]), [numbers[1] as u16, numbers[2] as u16])
}

fn bare_pty(sandbox: &Sandbox) -> Box<dyn portable_pty::Child + Send + Sync> {
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::from_argv(["bash", "serve", "bare"].map(Into::into).to_vec());
    command.cwd(&sandbox.project);
    command.env("LC_ALL", "C");
    let child = pair.slave.spawn_command(command).unwrap();
    let (mut output, mut input) =
        (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
    thread::spawn(move || {
        let (mut buffer, mut last) = (vec![0; 1 << 16], Vec::<u8>::new());
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            last.extend(&buffer[count.saturating_sub(4)..count]);
            last.drain(..last.len().saturating_sub(4));
            if last == b"\x1b[6n" {
                input.write_all(b"\x1b[1;1R").unwrap();
            }
        }
    });
    child
}

pub fn run() {
    const TERMINALS: [&str; 3] = ["ours", "alacritty", "bare"];
    let sandbox = project(30);
    ["alacritty", "mkfifo"].into_iter().for_each(|name| sandbox.lend(name));
    assert!(sandbox.command(sandbox.bin.join("mkfifo")).args(TERMINALS).status().unwrap().success());
    sandbox.write("serve", SERVER);

    let desktops = [Desktop::start(), Desktop::start()];
    let ours = open(&desktops[0], &sandbox);
    shell(&ours, &sandbox, "", "exec bash serve ours");
    let (_, [rows, columns]) = [(); 3].map(|()| ask(&sandbox, "ours", "serve"))[2];
    let _theirs = alacritty(&desktops[1], &sandbox, [columns, rows], &["bash", "serve", "alacritty"]);
    assert_eq!(ask(&sandbox, "alacritty", "serve").1, [rows, columns]);
    let mut bare = bare_pty(&sandbox);

    for (megabytes, kind) in [(5, "plain"), (50, "plain"), (50, "coloured")] {
        sandbox.write("sample", sample(megabytes * 1_000_000, kind == "coloured"));
        let rounds = [(); ROUNDS].map(|()| TERMINALS.map(|terminal| ask(&sandbox, terminal, "sample").0));
        let [ours, theirs, limit] = [0, 1, 2].map(|which| median(rounds.map(|round| round[which]).to_vec()));
        let what = format!("cat of {megabytes} MB, {kind}");
        report_ratio(&format!("{what}, {columns}x{rows} in the window"), "Alacritty", (ours, theirs));
        report_ratio(&format!("{what}, a bare PTY"), "Alacritty", (limit, theirs));
    }
    bare.kill().unwrap();
    bare.wait().unwrap();
}

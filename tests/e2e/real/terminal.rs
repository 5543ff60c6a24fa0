//! Each real agent in the real window: a conversation by keys, and the same one after a crash.
//!
//! With `UPDATE_RECORDINGS` set, the conversations are saved in `fixtures/recordings`. With `SCREENSHOTS`
//! set to a folder, the window is pictured there at each stage.

use std::{fs, path::Path, time::Duration};

use perseverance_core::{Home, store::Store, terminal::Activity};
use serde_json::json;

use crate::support::{
    Sandbox,
    desktop::{Desktop, Window, is_running},
    real::{self, Model, Reply, Request},
    recorder::Recorder,
    scripted::{ticket_file, write_map},
    wait_for,
};

const QUESTION: &str = "Shall we keep both edits?";
const TABLE: &str = "| emoji | mark |\n|---|---|\n| ab | Ω |\n| ⚠️ | Ω |\n| 👍🏽 | Ω |\n| 👨‍👩‍👧‍👦 | Ω |\n";

fn script(request: &Request) -> Reply {
    // claude does not report work that is over at once.
    std::thread::sleep(Duration::from_secs(1));
    match (request.prompt(), request.results.as_slice()) {
        // codex runs this in its sandbox without asking, unless the model wants out of it.
        (prompt, []) if prompt.starts_with("first line") && request.agent == "codex" => Reply::call(
            "exec_command",
            json!({"cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "May I?"}),
        ),
        (prompt, []) if prompt.starts_with("first line") => Reply::shell("touch made"),
        (prompt, _) if prompt.starts_with("first line") => {
            Reply::text(format!("{TABLE}\nThe file is **there** now."))
        }
        ("go on and on", _) => Reply::text("and on ".repeat(2000)).slowly(Duration::from_millis(150)),
        ("are you back", _) => Reply::text("Back where we were."),
        _ => Reply::text(QUESTION),
    }
}

struct Stage {
    agent: &'static str,
    desktop: Desktop,
    model: Model,
    recorder: Recorder,
    sandbox: Sandbox,
}

impl Stage {
    fn new(agent: &'static str) -> Self {
        let mut sandbox = Sandbox::new();
        let (model, recorder) = (real::agents(&mut sandbox, script), Recorder::start(&mut sandbox));
        write_map(&sandbox, &[("Who wins an edit conflict?", "grilling"), ("What comes next?", "grilling")]);
        Store::open(&Home::at(&sandbox.data).unwrap()).unwrap().set_setting(None, "agent", &agent).unwrap();
        Self { agent, desktop: Desktop::start(), model, recorder, sandbox }
    }

    /// Opens the window, presses Enter, and waits until the agent has asked its question and wants an answer.
    fn enter(&self) -> Window<'_> {
        let window = self.desktop.open(&self.sandbox, &["."]);
        window.wait_for_title("0 of 2");
        window.press("Return");
        self.recorder.wait_for_text(QUESTION);
        window
    }

    fn say(&self, window: &Window, words: &str) {
        window.write(words);
        self.recorder.wait_for_text(words);
        self.submit(window);
    }

    /// codex takes an Enter that follows typing at once for a part of a paste.
    fn submit(&self, window: &Window) {
        std::thread::sleep(Duration::from_millis(400));
        window.press("Return");
    }

    fn picture(&self, window: &Window, name: &str) {
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            std::thread::sleep(Duration::from_secs(2));
            window.screenshot(Path::new(&folder).join(format!("{}-{name}.png", self.agent)));
        }
    }

    /// Every process that the sandbox's programs started: each has its home.
    fn processes(&self) -> Vec<u32> {
        let home = format!("HOME={}", self.sandbox.home.display());
        let all =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let has_our_home = |process: &u32| {
            let variables = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
            variables.split(|&byte| byte == 0).any(|variable| variable == home.as_bytes())
        };
        all.filter(has_our_home).filter(|&process| is_running(process)).collect()
    }
}

fn converses(agent: &'static str) {
    let stage = Stage::new(agent);
    let Stage { desktop, model, recorder, sandbox, .. } = &stage;
    let window = stage.enter();
    assert!(model.requests()[0].mentions(&ticket_file(1)));
    recorder.wait_for_activity(Activity::TurnFinished);

    window.write("first line");
    window.press("shift+Return");
    window.write("second ");
    desktop.copy("pasted 中文\npasted é");
    window.press("ctrl+shift+v");
    recorder.wait_for_text("pasted é");
    stage.picture(&window, "typed");
    stage.submit(&window);
    // pi asks nothing before it runs a command.
    if agent != "pi" {
        recorder.wait_for_activity(Activity::NeedsYou);
        window.wait_for_title("1 needs you");
        stage.picture(&window, "asking");
        assert!(!sandbox.project.join("made").exists());
        stage.submit(&window);
    }
    recorder.wait_for_text("The file is there now.");
    recorder.wait_for_activity(Activity::TurnFinished);
    assert!(sandbox.project.join("made").exists());
    let frame = recorder.terminal().with(|emulator| emulator.frame());
    let marks: Vec<_> =
        frame.rows.iter().filter_map(|row| row.cells.iter().position(|cell| cell.c == 'Ω')).collect();
    assert_eq!(marks, [marks[0]; 4], "the agent and we agree on the width of an emoji");
    stage.picture(&window, "table");
    assert_eq!(model.requests()[1].prompt(), "first line\nsecond pasted 中文\npasted é");

    stage.say(&window, "go on and on");
    recorder.wait_for_activity(Activity::Working);
    recorder.wait_for_text("and on and on and on");
    window.press("Escape");
    wait_for("the agent to hang up on the model", || model.dropped() == 1);
    recorder.wait_for_activity(Activity::TurnFinished);

    // Each draws its prompt as a rule or a band across the screen, which shows the width that it believes in.
    let columns = recorder.terminal().with(|emulator| emulator.size().columns);
    window.press("ctrl+shift+m");
    recorder.wait_until("a prompt as wide as the wider pane", |terminal| {
        let frame = terminal.with(|emulator| emulator.frame());
        let corner = &frame.rows[0].cells[usize::from(frame.size.columns) - 1];
        let far = frame.rows.iter().map(|row| &row.cells[row.cells.len() - 3]);
        frame.size.columns > columns + 20 && far.into_iter().any(|cell| cell.c == '─' || cell.bg != corner.bg)
    });
    window.write("still here");
    recorder.wait_for_text("still here");
    stage.picture(&window, "wide");

    if std::env::var_os("UPDATE_RECORDINGS").is_some() {
        // The temporary folder's name gives way to one of the same length.
        let root = sandbox.root.to_str().unwrap();
        let scrubbed = String::from_utf8(recorder.bytes())
            .unwrap()
            .replace(root, &format!("{:x<1$}", "/home/", root.len()));
        fs::write(format!("{}/../fixtures/recordings/{agent}.term", env!("CARGO_MANIFEST_DIR")), scrubbed)
            .unwrap();
    }
}

fn continues_after_a_kill(agent: &'static str) {
    continues(&Stage::new(agent));
}

fn continues(stage: &Stage) {
    let Stage { model, recorder, sandbox, .. } = stage;
    let mut window = stage.enter();
    // opencode reports no status.
    if stage.agent != "opencode" {
        recorder.wait_for_activity(Activity::TurnFinished);
    }
    sandbox.write(&ticket_file(1), sandbox.read(&ticket_file(1)).replace("Status: open", "Status: claimed"));
    stage.say(&window, "go on and on");
    recorder.wait_for_text("and on and on and on");
    assert!(stage.processes().len() >= 3, "the app, its guardian and the agent");
    window.signal("KILL");
    window.wait_for_exit();
    wait_for("every process to go", || stage.processes().is_empty());

    recorder.forget();
    let before = model.requests().len();
    let window = stage.enter();
    assert_eq!(model.requests().len(), before, "the question is on screen from the agent's own record");
    stage.say(&window, "are you back");
    recorder.wait_for_text("Back where we were.");
    stage.picture(&window, "resumed");
    let request = model.requests().pop().unwrap();
    assert!(request.mentions(&ticket_file(1)) && request.mentions(QUESTION), "{:?}", request.prompts);
}

macro_rules! for_each_agent {
    ($($agent:ident)*) => {$(
        mod $agent {
            #[test]
            #[ignore = "needs the real CLIs: tests/real"]
            fn converses() {
                super::converses(stringify!($agent));
            }

            #[test]
            #[ignore = "needs the real CLIs: tests/real"]
            fn continues_after_a_kill() {
                super::continues_after_a_kill(stringify!($agent));
            }
        }
    )*};
}
for_each_agent!(claude codex pi);

/// Its `session` and `export` commands, by which the conversation is found, do not take the flag.
#[test]
#[ignore = "needs the real CLIs: tests/real"]
fn opencode_with_a_flag_of_its_own_continues_after_a_kill() {
    let stage = Stage::new("opencode");
    let overrides = json!({"opencode": ["opencode", "--model", "standin/standin"]});
    Store::open(&Home::at(&stage.sandbox.data).unwrap())
        .unwrap()
        .set_setting(None, "overrides", &overrides)
        .unwrap();
    continues(&stage);
}

//! Method: processor time of whole `perseverance loop` processes, their children and one guardian, as
//! the mean of rounds that alternate with `git status`; runs are synced to a store on disk.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use perseverance::window::{
    loops::page::Section,
    scene::{Open, Scene},
    view::{Page, Tab, View},
};
use perseverance_core::{
    Home, Platform,
    env::Environment,
    loops::{Bindings, Engine, Selection, Start, unattended::Shelf},
    store::Store,
};
use serde_json::json;

use crate::{
    measure::{binary, report, report_ratio, timed},
    window::frames::frame,
};

const ROUNDS: u32 = 20;

pub fn run() {
    let root = tempfile::tempdir().unwrap();
    let home = root.path().join("data");
    for files in [0, 2_000, 20_000] {
        let folder = root.path().join(files.to_string());
        define(&folder, "[[step]]\nid = 'a'\nrun = ['true']");
        let one_step = || {
            quietly(ours(&home, &folder).args(["loop", "run", "x", "--json"]));
            // The run's own guardian outlives it, so its time would not be counted.
            quietly(ours(&home, &folder).arg("--internal-guard"));
        };
        if files == 0 {
            report("A one-step loop, processor time", mean([&one_step])[0].0);
            continue;
        }
        repository(&folder, files);
        let [ours, git] = mean([&one_step, &|| git(&folder, &["status"])]);
        report_ratio(&format!("The same among {files} files, processor time"), "git status", (ours.0, git.0));
        report_ratio(&format!("The same among {files} files, elapsed"), "git status", (ours.1, git.1));
    }

    // In memory where there is such a place, only so that making the runs does not wait on the disk.
    let root = tempfile::tempdir_in("/dev/shm").unwrap_or(root);
    let (home, folder) = (Home::at(&root.path().join("history")).unwrap(), root.path().join("project"));
    define(&folder, "[[step]]\nid = 'a'\nrecall = 'a'\n[[step]]\nid = 'b'\nrecall = 'b'");
    let engine = Engine::new(Store::open(&home).unwrap(), Environment::inherited(), &folder).unwrap();
    let pinned = engine.pin("x", &Bindings::new()).unwrap();
    for (more, runs) in [(1_000, 1_000), (9_000, 10_000)] {
        for _ in 0..more {
            engine.create(pinned.clone(), Start::with(json!({}))).unwrap().drive(&()).unwrap();
        }
        let command = |name| quietly(ours(home.path(), &folder).args(["loop", name, "--json"]));
        let [stats, list] = mean([&|| command("stats"), &|| command("runs")]);
        report(&format!("Statistics over {runs} runs, processor time"), stats.0);
        report(&format!("Listing {runs} runs, processor time"), list.0);
        frames(&engine, runs);
    }
}

/// Our own work for one frame of the window, from input to triangles.
fn frames(engine: &Engine, count: usize) {
    let (folder, mut scene) =
        (engine.folder().to_owned(), Scene::new(jiff::Timestamp::now(), Platform::HERE));
    let (runs, stats) = engine.stats(Selection::default()).unwrap();
    scene
        .board
        .shelves
        .insert(folder.clone(), Shelf { loops: engine.list(), runs, stats, ..Shelf::default() }.into());
    scene.open = Some(Open { path: folder, ..Open::default() });
    for section in [Section::Loops, Section::History, Section::Statistics] {
        let mut view = View { tab: Tab::Page, page: Some(Page::Loops), ..View::default() };
        view.loops.section = section;
        report(&format!("A frame with {count} past runs, {section:?}"), frame(&scene, &mut view));
    }
}

/// Each job's processor time and elapsed time.
fn mean<const N: usize>(jobs: [&dyn Fn(); N]) -> [(Duration, Duration); N] {
    let mut sums = [(Duration::ZERO, Duration::ZERO); N];
    for _ in 0..ROUNDS {
        for (job, sum) in jobs.iter().zip(&mut sums) {
            let before = childrens_time();
            sum.1 += timed(job);
            sum.0 += childrens_time() - before;
        }
    }
    sums.map(|(processor, elapsed)| (processor / ROUNDS, elapsed / ROUNDS))
}

fn childrens_time() -> Duration {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    Duration::from_millis(
        10 * fields.skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>(),
    )
}

fn define(folder: &Path, steps: &str) {
    fs::create_dir_all(folder.join(".perseverance/loops")).unwrap();
    fs::write(folder.join(".perseverance/loops/x.toml"), format!("id = 'x'\n{steps}\n")).unwrap();
}

fn repository(folder: &Path, files: usize) {
    for file in 0..files {
        let directory = folder.join(format!("src/part{}/module{}", file / 1_000, file / 50));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join(format!("file{file}.rs")), format!("// {}\n", file % 100).repeat(40))
            .unwrap();
    }
    fs::write(folder.join(".gitignore"), "target/\n*.log\n").unwrap();
    // Git reads again any file that is as new as its index, which would flatter us.
    std::thread::sleep(Duration::from_millis(1_100));
    git(folder, &["init"]);
    git(folder, &["add", "-A"]);
    git(
        folder,
        &[
            "-c",
            "user.name=Bench",
            "-c",
            "user.email=bench@example.com",
            "-c",
            "gc.auto=0",
            "commit",
            "-m",
            "Files",
        ],
    );
}

fn ours(home: &Path, folder: &Path) -> Command {
    let mut command = Command::new(binary());
    command.current_dir(folder).env(Home::VARIABLE, home);
    command
}

fn git(folder: &Path, arguments: &[&str]) {
    quietly(Command::new("git").args(arguments).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null"));
}

fn quietly(command: &mut Command) {
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?}");
}

//! The window's worker, with real processes and no window.

use std::{fs, sync::Arc};

use perseverance_core::{
    Home, Platform, Wake,
    agent::prompt::Verb,
    env::{Environment, Harvests},
    loops::{
        Answer, Status,
        unattended::{Chore, Job, JobId, Order, Request, Stage, Unattended},
    },
    session::{self, Record, Sessions},
    settings::Settings,
    store::Store,
    tools::{Change, Pause},
    tracker::Feed,
};

use super::*;
use crate::support::{
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

/// The worker notes each ticket that it is given, and waits while `~/hold` is there.
fn project(tickets: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("state", "bad\n");
    make_repository(&sandbox);
    write_map(&sandbox, tickets);
    define(
        &sandbox,
        "input = { task = 'string', brief = 'string' }\npromote = { clean_runs = 1 }\nroles = { w = 'command:worker' }
        [[step]]\nid = 'work'\nagent = 'w'\nprompt = '{{ input.task }} {{ input.brief }}'\nwrites = ['state']
        [[step]]\nid = 'test'\nrun = ['cat', 'state']\n[[step]]\nid = 'accept'\nask = 'It is {{ steps.test.stdout }}'",
    );
    let script = "cat > ~/$$; head -n 1 ~/$$ >> ~/given; cat ~/$$ > ~/prompt; echo Reading
        while [ -e ~/hold ]; do sleep 0.02; done; echo 'The answer'";
    program(&sandbox, "worker", &script.replace("echo Reading", "echo Reading >&2"));
    sandbox
}

/// What one window has.
struct Instance<'a> {
    sandbox: &'a Sandbox,
    store: Store,
    sessions: Sessions,
    unattended: Unattended,
    feed: Feed,
}

impl<'a> Instance<'a> {
    fn new(sandbox: &'a Sandbox, research_ceiling: u8) -> Self {
        perseverance_core::own::use_binary(Sandbox::BINARY);
        let path = std::env::join_paths([sandbox.bin.clone(), sandbox.root.join("outils d’agent")]).unwrap();
        let variables =
            [("PATH", path), ("HOME", sandbox.home.clone().into()), ("SHELL", sandbox.bin.join("sh").into())];
        let harvests = Harvests::fixed(Environment::new(Platform::HERE, variables));
        let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
        let feed = Feed::open(sandbox.project.clone(), store.clone(), harvests.clone(), Wake::nobody());
        let settings = Settings { research_ceiling, ..Settings::default() };
        let sessions = Sessions::new(store.clone(), harvests.clone(), settings, Wake::nobody());
        let unattended = Unattended::new(store.clone(), harvests, sessions.clone(), Wake::nobody());
        wait_for("the map", || !feed.snapshot().maps.is_empty());
        Self { sandbox, store, sessions, unattended, feed }
    }

    fn request(&self, ticket: usize) -> Request {
        let (folder, map) = (&self.sandbox.project, self.feed.snapshot().maps[0].clone());
        let shelf =
            || self.unattended.board(None).shelves.get(folder).filter(|shelf| !shelf.is_stale).cloned();
        self.unattended.chore(folder, Chore::Read);
        wait_for("the shelf", || shelf().is_some());
        let hash = shelf().unwrap().loops[0].pinned.as_ref().unwrap().0.hash.clone();
        Request {
            errand: Record::new(folder, Verb::Record).on(&map, Some(&map.tickets[ticket - 1])),
            loop_id: "x".into(),
            hash,
        }
    }

    fn start(&self, ticket: usize) -> JobId {
        self.unattended.start(self.request(ticket), self.feed.clone())
    }

    /// One frame's worth.
    fn jobs(&self) -> Vec<Arc<Job>> {
        self.unattended.observe(&self.sandbox.project, &self.feed);
        self.unattended.board(None).jobs
    }

    #[track_caller]
    fn until(&self, id: JobId, what: &str, happened: impl Fn(&Job) -> bool) -> Arc<Job> {
        let mut found = None;
        wait_for(what, || {
            found = self.jobs().into_iter().find(|job| job.id == id && happened(job));
            found.is_some()
        });
        found.unwrap()
    }

    fn hold(&self, held: bool) {
        let path = self.sandbox.home.join("hold");
        if held { fs::write(path, "") } else { fs::remove_file(path) }.unwrap();
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        self.unattended.quit();
        self.sessions.quit();
    }
}

fn reason(job: &Job) -> &str {
    job.run.as_ref().and_then(|run| run.state.reason.as_ref()).map_or("", |reason| reason.message.trim())
}

#[test]
fn a_ticket_is_held_retried_taken_over_accepted_and_handed_to_a_session() {
    let sandbox = project(&[("Which $(store)?", "task")]);
    let claude = ScriptedClaude::install(&sandbox);
    let window = Instance::new(&sandbox, 4);
    let id = window.start(1);
    window.until(id, "the question", Job::needs_you);
    // The map and the loop are untracked, so both came from the folder and not from the worktree.
    assert!(
        note(&sandbox, "prompt").starts_with("Which $(store)?")
            && note(&sandbox, "prompt").contains("A spec.")
    );
    assert!(sandbox.read(&ticket_file(1)).contains("Status: open"));
    let rival =
        window.sessions.open(Record { verb: Verb::Start, ..window.request(1).errand }, window.feed.clone());
    wait_for("the refusal", || {
        matches!(window.sessions.roster().get(rival).unwrap().stage, session::Stage::Refused(_))
    });

    window.unattended.order(id, Order::Answer(Answer::Retry { note: "Be brief".into() }));
    window.unattended.order(id, Order::Answer(Answer::Accept { note: "A second press".into() }));
    window.until(id, "the second question", Job::needs_you);
    assert!(note(&sandbox, "prompt").contains("Be brief"));

    window.unattended.order(id, Order::Answer(Answer::TakeOver));
    let shell = window.until(id, "the shell", |job| job.session.is_some()).session.unwrap();
    let terminal = || window.sessions.roster().get(shell).unwrap().terminal().cloned();
    wait_for("its terminal", || terminal().is_some());
    terminal().unwrap().write(b"echo good > state; exit\n");
    let job = window.until(id, "checking to resume", Job::needs_you);
    assert_eq!((reason(&job), sandbox.read("state").as_str()), ("It is good", "bad\n"));
    assert!(job.diff.contains(&"+good".to_owned()) && note(&sandbox, "given").lines().count() == 2);

    window.unattended.order(id, Order::Answer(Answer::Accept { note: String::new() }));
    let branch = &job.run.as_ref().unwrap().header.worktree.as_ref().unwrap().branch;
    let launch = claude.launch(1);
    assert!(launch.field("Verb").unwrap() == "record" && launch.field("Result").unwrap().contains(branch));
    assert_eq!(sandbox.git(&["show", &format!("{branch}:state")]), "good\n");
    wait_for("the answer on the tracker", || sandbox.read(&ticket_file(1)).contains("The answer"));
}

#[test]
fn agreeing_to_an_early_question_does_not_accept_the_work_that_follows_it() {
    let sandbox = project(&[("One", "task")]);
    define(
        &sandbox,
        "input = { task = 'string' }\nroles = { w = 'command:worker' }\n[[step]]\nid = 'go'\nask = 'Begin?'
        [[step]]\nid = 'work'\nagent = 'w'\nprompt = 'Go.'",
    );
    let window = Instance::new(&sandbox, 4);
    let id = window.start(1);
    window.until(id, "the question", Job::needs_you);
    window.unattended.order(id, Order::Answer(Answer::Accept { note: String::new() }));
    let job = window.until(id, "the end", |job| job.stage == Stage::Idle);
    let state = &job.run.as_ref().unwrap().state;
    assert_eq!((state.status, state.settled, job.session), (Status::Done, None, None));
}

#[test]
fn a_run_stops_and_says_why_when_someone_else_claims_its_ticket() {
    let sandbox = project(&[("One", "research")]);
    let window = Instance::new(&sandbox, 4);
    window.hold(true);
    let id = window.start(1);
    window.until(id, "live output", |job| job.live == "Reading\n");
    sandbox.write(&ticket_file(1), sandbox.read(&ticket_file(1)).replace("Status: open", "Status: claimed"));
    let job = window.until(id, "the stop", |job| !job.is_holding());
    assert_eq!(reason(&job), "Someone has claimed this ticket meanwhile.");

    let refused = window.until(window.start(1), "the refusal", |job| job.trouble.is_some());
    assert!(
        refused.run.is_none() && refused.trouble.as_ref().unwrap().message.ends_with("Nothing was started.")
    );
}

#[test]
fn a_loop_that_changed_after_it_was_shown_or_that_writes_without_git_is_refused() {
    let sandbox = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, 4);
    let refusal = |request| {
        window.until(window.unattended.start(request, window.feed.clone()), "the refusal", |job| {
            job.trouble.is_some()
        })
    };
    let shown = window.request(1);
    let file = ".perseverance/loops/x.toml";
    sandbox.write(file, sandbox.read(file).replace("'cat'", "'rm'"));
    assert!(refusal(shown).trouble.as_ref().unwrap().message.contains("has changed since it was shown"));
    fs::remove_dir_all(sandbox.project.join(".git")).unwrap();
    assert!(refusal(window.request(1)).trouble.as_ref().unwrap().message.contains("It writes files"));
    assert_eq!(note(&sandbox, "given"), "");
}

#[test]
fn a_quit_interrupts_a_run_and_the_next_start_holds_its_ticket_and_waits() {
    let sandbox = project(&[("One", "research")]);
    let first = Instance::new(&sandbox, 4);
    first.hold(true);
    first.until(first.start(1), "the step", |job| !job.live.is_empty());
    let second = Instance::new(&sandbox, 4);
    second.until(JobId(0), "the other window to be seen", |job| job.stage == Stage::Elsewhere);
    drop((second, first));

    let window = Instance::new(&sandbox, 4);
    let job = window.until(JobId(0), "the run to come back", |job| job.stage == Stage::Idle);
    let run = job.run.as_ref().unwrap();
    assert!(job.is_holding() && run.state.status == Status::Running && !run.state.in_flight);
    window.unattended.order(job.id, Order::Resume);
    window.until(job.id, "the step again", |job| !job.live.is_empty());

    window.store.change_control(run.id(), Change::Pause(Pause::AfterOperation)).unwrap();
    window.hold(false);
    let paused =
        window.until(job.id, "the pause", |job| job.stage == Stage::Idle && job.control.pause.is_some());
    assert_eq!(paused.run.as_ref().unwrap().step().unwrap().id, "test");
    window.store.change_control(run.id(), Change::Resume).unwrap();
    window.until(job.id, "the question", Job::needs_you);
}

#[test]
fn open_work_follows_a_moved_folder_and_no_ticket_is_taken_a_second_time() {
    let mut sandbox = project(&[("One", "research"), ("Two", "research")]);
    let trial = call(&sandbox, &["run", "x", "--input", r#"{"task": "Trial", "brief": ""}"#]).1;
    call(&sandbox, &["answer", id(&trial), "accept"]);
    let before = Instance::new(&sandbox, 4);
    let [one, two] = [1, 2].map(|ticket| before.until(before.start(ticket), "the question", Job::needs_you));
    before.unattended.order(two.id, Order::Discard);
    wait_for("it to go", || before.jobs().len() == 1);
    drop(before);

    // The window starts with the folder missing, and is then shown where it is.
    let claude = ScriptedClaude::install(&sandbox);
    let old = std::mem::replace(&mut sandbox.project, sandbox.root.join("moved"));
    fs::rename(&old, &sandbox.project).unwrap();
    let window = Instance::new(&sandbox, 4);
    window.until(JobId(0), "the run at its old place", Job::needs_you);
    window.store.move_folder(&old, &sandbox.project).unwrap();
    window.unattended.follow(&old, &sandbox.project);
    let job = window.until(JobId(1), "the run at its new place", Job::needs_you);
    assert!(job.holds(&sandbox.project, &one.errand.as_ref().unwrap().ticket.as_ref().unwrap().source));

    window.unattended.chore(&sandbox.project, Chore::Promote("x".into(), window.request(1).hash));
    sandbox.write(&ticket_file(3), sandbox.read(&ticket_file(2)).replace("Two", "Three"));
    wait_for("the new ticket to be taken", || window.jobs().iter().any(|job| job.title() == "Three"));
    assert_eq!(window.jobs().len(), 2);

    window.unattended.order(job.id, Order::Answer(Answer::Accept { note: String::new() }));
    let kept = window.until(job.id, "the end", |job| job.stage == Stage::Idle);
    assert_eq!(kept.trouble, None);
    claude.launch(1);
    wait_for("the answer on the tracker", || sandbox.read(&ticket_file(1)).contains("The answer"));
}

#[test]
fn an_active_loop_takes_frontier_research_once_and_within_the_ceiling() {
    let sandbox = project(&[
        ("One", "research"),
        ("Two", "research"),
        ("Three", "research"),
        ("Four", "task"),
        ("Five", "grilling"),
    ]);
    let trial = call(&sandbox, &["run", "x", "--input", r#"{"task": "Trial", "brief": ""}"#]).1;
    call(&sandbox, &["answer", id(&trial), "accept"]);
    let window = Instance::new(&sandbox, 2);
    let given = || {
        let mut given: Vec<_> = note(&sandbox, "given").lines().skip(1).map(str::to_owned).collect();
        given.sort();
        given.join(" ")
    };
    // Reading the shelf goes through the same queue, so by its end the frontier has been looked at.
    let settle = || (window.jobs(), window.request(1), window.jobs()).2;
    assert!(settle().is_empty());

    window.hold(true);
    window.unattended.chore(&sandbox.project, Chore::Promote("x".into(), window.request(1).hash));
    wait_for("two runs", || window.jobs().len() == 2 && given() == "One Two");
    let queued = window.start(3);
    assert_eq!(window.until(queued, "the third", |_| true).stage, Stage::Queued);
    window.unattended.order(queued, Order::Close);
    wait_for("it to be withdrawn", || settle().len() == 2);
    window.hold(false);
    wait_for("all three", || window.jobs().iter().filter(|job| job.needs_you()).count() == 3);

    window.jobs().iter().for_each(|job| window.unattended.order(job.id, Order::Discard));
    wait_for("them to go", || window.jobs().is_empty());
    assert!(settle().is_empty());
    sandbox.write(&ticket_file(2), sandbox.read(&ticket_file(2)).replace("Which?", "Which, and why?"));
    wait_for("the changed ticket", || window.jobs().iter().any(|job| job.needs_you()));
    assert_eq!(given(), "One Three Two Two");
}

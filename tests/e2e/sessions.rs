//! Sessions with real processes, and no window.

use perseverance_core::{
    Home, Platform, Wake,
    agent::prompt::Verb,
    env::{Environment, Harvests},
    model::State,
    session::{Checkout, Continuity, Record, SessionId, Sessions, Stage, offer::Offer},
    settings::Settings,
    store::Store,
    terminal::Activity,
    tools::{Access, Change},
    tracker::Feed,
};

use crate::support::{
    Sandbox,
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

/// What one window has.
pub struct Instance<'a> {
    sandbox: &'a Sandbox,
    pub sessions: Sessions,
    pub feed: Feed,
}

impl<'a> Instance<'a> {
    pub fn new(sandbox: &'a Sandbox, claude: Option<&ScriptedClaude>, research_ceiling: u8) -> Self {
        perseverance_core::own::use_binary(Sandbox::BINARY);
        let path =
            std::env::join_paths([&sandbox.bin].into_iter().chain(claude.map(|claude| &claude.folder)))
                .unwrap();
        let variables = sandbox.variables.iter().map(|(name, value)| (name.as_str(), value.into()));
        let variables = variables.chain([("PATH", path), ("HOME", sandbox.home.clone().into())]);
        let harvests = Harvests::fixed(Environment::new(Platform::HERE, variables));
        let home = Home::at(&sandbox.data).unwrap();
        let store = Store::open(&home).unwrap();
        let feed = Feed::open(sandbox.project.clone(), store.clone(), harvests.clone(), Wake::nobody());
        let sessions = Sessions::new(
            store,
            harvests,
            Settings { research_ceiling, ..Settings::default() },
            Wake::nobody(),
        );
        sessions.restore().unwrap();
        wait_for("the map", || !feed.snapshot().maps.is_empty());
        Self { sandbox, sessions, feed }
    }

    pub fn record(&self, verb: Verb, ticket: usize) -> Record {
        let map = self.feed.snapshot().maps[0].clone();
        Record::new(&self.sandbox.project, verb).on(&map, Some(&map.tickets[ticket - 1]))
    }

    fn start(&self, ticket: usize) -> SessionId {
        self.sessions.open(self.record(Verb::Start, ticket), self.feed.clone())
    }

    pub fn saved(&self, id: SessionId) -> Record {
        Record::clone(&self.sessions.roster().get(id).unwrap().record)
    }

    /// Returns once the start is decided.
    pub fn resume(&self, record: Record) {
        let before = record.started;
        let id = self.sessions.open(record, self.feed.clone());
        wait_for("the resume", || {
            self.saved(id).started != before && !matches!(self.stage(id), Stage::Starting)
        });
    }

    pub fn end(&self, id: SessionId) {
        self.sessions.end(id);
        self.wait_for(id, |activity| matches!(activity, Activity::Exited(_)));
    }

    fn stage(&self, id: SessionId) -> Stage {
        self.sessions.roster().get(id).unwrap().stage.clone()
    }

    fn refusal(&self, id: SessionId) -> String {
        wait_for("the start to be decided", || !matches!(self.stage(id), Stage::Starting));
        let Stage::Refused(error) = self.stage(id) else { panic!("it was not refused") };
        error.to_string()
    }

    fn wait_for(&self, id: SessionId, activity: impl Fn(Activity) -> bool) {
        wait_for("the session's activity", || {
            self.sessions.roster().get(id).unwrap().activity().is_some_and(&activity)
        });
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        self.sessions.quit();
    }
}

fn project(tickets: &[(&str, &str)]) -> (Sandbox, ScriptedClaude) {
    let sandbox = Sandbox::new();
    write_map(&sandbox, tickets);
    let claude = ScriptedClaude::install(&sandbox);
    (sandbox, claude)
}

#[test]
fn a_ticket_taken_between_the_look_and_the_press_launches_nothing() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 4);
    let seen = window.record(Verb::Start, 1);
    for (header, said) in
        [("Assignee: other-account", "other-account has claimed"), ("Status: resolved", "resolved")]
    {
        sandbox.write(&ticket_file(1), format!("# One\n\nType: task\n{header}\n"));
        let refusal = window.refusal(window.sessions.open(seen.clone(), window.feed.clone()));
        assert!(refusal.contains(said) && refusal.contains("Nothing was started"), "{refusal}");
    }
    assert_eq!(claude.launches().len(), 0);
}

#[test]
fn a_ticket_has_one_session_across_windows() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let first = Instance::new(&sandbox, Some(&claude), 4);
    let id = first.start(1);
    assert_eq!(first.start(1), id);
    first.wait_for(id, |activity| activity == Activity::NeedsYou);

    let second = Instance::new(&sandbox, Some(&claude), 4);
    assert!(
        second.sessions.roster().sessions.is_empty(),
        "a session that is live elsewhere is not interrupted"
    );
    let resume = || second.sessions.open(second.record(Verb::Resume, 1), second.feed.clone());
    assert!(second.refusal(resume()).contains("Another window"));

    first.sessions.dismiss(id);
    wait_for("the ticket to be free", || {
        let id = resume();
        wait_for("the start to be decided", || !matches!(second.stage(id), Stage::Starting));
        matches!(second.stage(id), Stage::Launched(..))
    });
    assert_eq!(claude.launch(2).arguments, ["--resume", &claude.launch(1).arguments[1]]);
}

#[test]
fn a_conversation_that_the_agent_never_wrote_down_starts_from_the_ticket() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 4);
    let id = window.start(1);
    window.wait_for(id, |activity| activity == Activity::NeedsYou);
    drop(window);
    std::fs::remove_dir_all(sandbox.home.join(".claude")).unwrap();

    let mut again = None;
    wait_for("the session to come back", || {
        !again.insert(Instance::new(&sandbox, Some(&claude), 4)).sessions.roster().sessions.is_empty()
    });
    let window = again.unwrap();
    wait_for("the claim", || window.feed.snapshot().maps[0].tickets[0].state == State::Claimed);
    window.sessions.open(Record::clone(&window.sessions.roster().sessions[0].record), window.feed.clone());
    assert_eq!(claude.launch(2).field("Verb").unwrap(), "resume");
}

#[test]
fn research_waits_in_order_under_the_ceiling_and_can_be_withdrawn() {
    let (sandbox, claude) =
        project(&[("A", "research"), ("B", "research"), ("C", "research"), ("D", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 1);
    let [a, b, c, d] = [1, 2, 3, 4].map(|ticket| window.start(ticket));
    window.wait_for(a, |activity| activity == Activity::TurnFinished);
    window.wait_for(d, |activity| activity == Activity::NeedsYou);
    assert!([b, c].iter().all(|&id| matches!(window.stage(id), Stage::Queued)));

    window.sessions.dismiss(b);
    // The first is still open, but its ticket is resolved, which makes room.
    wait_for("room", || {
        window.sessions.observe(&sandbox.project, &window.feed.snapshot());
        claude.launches().len() == 3
    });
    assert_eq!(claude.launch(3).field("Ticket"), Some(ticket_file(3)));
    assert!(window.sessions.roster().get(b).is_none());
}

#[test]
fn with_no_agent_the_refusal_says_what_to_do() {
    let (sandbox, _) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, None, 4);
    let refusal = window.refusal(window.start(1));
    assert!(refusal.contains("No agent was found") && refusal.contains("Settings"), "{refusal}");
}

#[test]
fn a_replaced_prompt_is_used_however_it_was_saved() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 4);
    std::fs::create_dir_all(sandbox.data.join("prompts")).unwrap();
    let utf16: Vec<u8> =
        "\u{feff}Café first,\r\nthen {{ ticket.title }}.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(sandbox.data.join("prompts/task.md"), utf16).unwrap();
    window.start(1);
    assert!(claude.launch(1).arguments[3].contains("\nCafé first,\nthen \"One\"."));
}

/// The scripted agent leaves a child that ignores a hang-up, so its tree takes two seconds to go.
#[test]
fn resume_waits_for_the_last_sessions_processes_to_go() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 4);
    let id = window.start(1);
    window.wait_for(id, |activity| activity == Activity::NeedsYou);
    window.sessions.dismiss(id);
    let id = window.sessions.open(window.record(Verb::Resume, 1), window.feed.clone());
    wait_for("the start to be decided", || !matches!(window.stage(id), Stage::Starting));
    assert!(matches!(window.stage(id), Stage::Launched(..)), "{}", window.refusal(id));
    window.wait_for(id, |activity| activity == Activity::NeedsYou);

    window.end(id);
    window.resume(window.saved(id));
    assert_eq!(claude.launch(3).arguments, ["--resume", &claude.launch(1).arguments[1]]);
}

/// It lists one conversation once a file called `mended` is there, and logs how it was started.
const OPENCODE: &str = r#"#!/usr/bin/env sh
case $1 in
  session) [ -e mended ] || { echo 'database is locked' >&2; exit 1; }
           echo '[{"id": "ses_1", "created": 99999999999999}]' ;;
  export) cat prompt ;;
  -s) echo "continued $2" >>starts; exec sleep 600 ;;
  *) printf %s "$1" >prompt; echo new >>starts; exec sleep 600 ;;
esac
"#;

#[test]
fn a_failed_lookup_starts_nothing_and_keeps_the_conversation() {
    let (sandbox, _) = project(&[("One", "task")]);
    let program = sandbox.write("../bin/opencode", OPENCODE);
    std::fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let window = Instance::new(&sandbox, None, 4);
    let id = window.start(1);
    let started = |starts: &str| wait_for(starts, || sandbox.read("starts") == starts);
    let end_and_resume = || {
        window.wait_for(id, |_| true);
        window.end(id);
        window.resume(window.saved(id));
        window.refusal(id)
    };
    started("new\n");
    assert!(end_and_resume().contains("database is locked"));

    let mended = sandbox.write("mended", "");
    window.resume(window.saved(id));
    started("new\ncontinued ses_1\n");

    std::fs::remove_file(mended).unwrap();
    end_and_resume();
    assert_eq!(window.saved(id).continuity, Continuity::Unknown);
    let map = window.feed.snapshot().maps[0].clone();
    let offer = Offer::of(&sandbox.project, &map, &map.tickets[0], &window.sessions.roster(), &[]);
    assert_eq!(offer, Offer::Resume);
    window.resume(Record { continuity: Continuity::Declined, ..window.saved(id) });
    started("new\ncontinued ses_1\nnew\n");
    assert_eq!(window.saved(id).continuity, Continuity::Kept);
}

#[test]
fn closing_a_session_that_another_window_has_resumed_leaves_it_resumable() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
    let [resumed, other] = [Verb::Chart; 2].map(|verb| Record::new(&sandbox.project, verb));
    [&resumed, &other].into_iter().for_each(|record| store.save_session(record).unwrap());
    let [first, second] = [(); 2].map(|()| Instance::new(&sandbox, Some(&claude), 4));
    first.sessions.open(resumed.clone(), first.feed.clone());
    first.wait_for(resumed.id, |_| true);

    [resumed.id, other.id].into_iter().for_each(|id| second.sessions.dismiss(id));
    let unfinished =
        || store.unfinished_sessions().unwrap().iter().map(|record| record.id).collect::<Vec<_>>();
    wait_for("the other to be closed", || !unfinished().contains(&other.id));
    drop(first);
    assert_eq!(unfinished(), [resumed.id]);
}

#[test]
fn tools_that_a_setting_took_away_come_back_at_the_next_start() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
    store.set_setting(Some(&sandbox.project), "tools", &Access::Commands).unwrap();
    let window = Instance::new(&sandbox, Some(&claude), 4);
    let record = window.record(Verb::Start, 1);
    store.change_control(&record.id.to_string(), Change::Limit(Access::Off)).unwrap();
    let id = window.sessions.open(record, window.feed.clone());
    window.wait_for(id, |_| true);
    assert_eq!(store.control(&id.to_string()).unwrap().access, Access::Commands);
}

#[test]
fn a_session_whose_worktree_is_gone_carries_its_claim_on() {
    let (sandbox, claude) = project(&[("One", "task")]);
    let window = Instance::new(&sandbox, Some(&claude), 4);
    let id = window.start(1);
    window.wait_for(id, |activity| activity == Activity::NeedsYou);
    wait_for("the claim", || window.feed.snapshot().maps[0].tickets[0].state == State::Claimed);
    window.end(id);

    let checkout = Some(Checkout { path: sandbox.root.join("removed"), branch: "research/1".into() });
    window.resume(Record { checkout, ..window.saved(id) });
    assert!(matches!(window.stage(id), Stage::Launched(..)), "{}", window.refusal(id));
    assert_eq!(claude.launch(2).field("Verb").unwrap(), "resume");
    assert_eq!(window.saved(id).continuity, Continuity::Broken);
}

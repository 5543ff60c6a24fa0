//! Which session a press starts, and what is asked first.

use std::path::Path;

use perseverance_core::{
    agent::prompt::Verb,
    model::{Map, Phase, State, Ticket, Tracker},
    session::{
        Record, Session, Stage, folder_name,
        offer::{Offer, meant_for_elsewhere, withheld},
    },
    terminal::Activity,
};

use super::{Command, Offered};
use crate::window::{
    loops::offers,
    scene::Scene,
    standing::Standing,
    view::{Dialog, Item, Question, Side, Tab, View},
    widgets::count,
};

/// A button's words and what it does.
pub struct Step {
    pub label: String,
    pub command: Command,
}

impl Step {
    fn new(label: impl Into<String>, command: Command) -> Self {
        Self { label: label.into(), command }
    }
}

pub fn folder(scene: &Scene) -> Result<&Path, String> {
    match &scene.open {
        None => Err("Open a folder first.".into()),
        Some(open) if open.snapshot.missing => Err("This folder is missing.".into()),
        Some(open) => Ok(&open.path),
    }
}

pub fn shown_map<'a>(scene: &'a Scene, view: &View) -> Result<&'a Map, String> {
    scene.map(view.map.as_ref()).map(|map| &**map).ok_or_else(|| "No map is on screen.".into())
}

fn draft(folder: &Path, view: &View, verb: Verb) -> Record {
    Record { agent: view.agent.clone(), ..Record::new(folder, verb) }
}

fn launch(record: Record) -> Command {
    Command::Launch(Box::new(record))
}

fn confirm(title: &str, text: String, yes: &'static str, then: Command) -> Command {
    Command::Ask(Dialog::Confirm(Box::new(Question {
        title: title.into(),
        text,
        list: Vec::new(),
        yes,
        then,
    })))
}

/// Starts a session again, with the agent that it had unless another is chosen.
pub fn again(session: &Session, view: &View) -> Command {
    let record = Record::clone(&session.record);
    launch(Record { agent: view.agent.clone().or(record.agent.clone()), ..record })
}

/// The main action on a ticket of the folder on screen.
pub fn on_ticket(scene: &Scene, view: &View, map: &Map, ticket: &Ticket) -> Result<Step, String> {
    let folder = folder(scene)?;
    if let Some(job) = scene.run_on(ticket) {
        return Ok(Step::new("Show run", Command::Show(Tab::Run(job.id))));
    }
    let new = |verb| launch(draft(folder, view, verb).on(map, Some(ticket)));
    Ok(match scene.offer(map, ticket) {
        Offer::Nothing(reason) => return Err(reason),
        Offer::Show(id) => Step::new("Show session", Command::Show(Tab::Session(id))),
        Offer::Start => match meant_for_elsewhere(ticket, scene.platform) {
            None => Step::new("Start", new(Verb::Start)),
            Some(machines) => {
                let text = format!("It is meant for {machines}, and this is {}.", scene.platform.name());
                Step::new("Start", confirm("Start this ticket here?", text, "Start", new(Verb::Start)))
            }
        },
        Offer::Resume => {
            let begun =
                |session: &&Session| session.is_interrupted() || session.record.conversation.is_some();
            let earlier = scene.session_on(ticket).filter(begun);
            Step::new("Resume", earlier.map_or_else(|| new(Verb::Resume), |session| again(session, view)))
        }
        Offer::TakeOver => {
            let text = match ticket.assignees.as_slice() {
                [] => {
                    "It is claimed, but not by a session here. Someone may still be working on it.".to_owned()
                }
                names => format!("{} has claimed it, and may still be working on it.", names.join(" and ")),
            };
            Step::new("Resume", confirm("Take this ticket over?", text, "Take over", new(Verb::Resume)))
        }
    })
}

fn on_map(scene: &Scene, view: &View, folder: &Path, map: &Map, verb: Verb) -> Offered {
    if let Some(reason) = withheld(verb, map) {
        return Err(reason.into());
    }
    let same = |session: &&Session| {
        let record = &session.record;
        verb != Verb::Ask
            && record.verb == verb
            && record.folder == folder
            && record.map_id() == Some(&map.id)
    };
    if let Some(session) = scene.roster.live().find(same) {
        return Ok(Command::Show(Tab::Session(session.record.id)));
    }
    if let Some(session) = scene.roster.sessions.iter().filter(same).find(|session| session.is_interrupted())
    {
        return Ok(again(session, view));
    }
    let start = launch(draft(folder, view, verb).on(map, None));
    if verb == Verb::Compose && map.phase == Phase::Foggy {
        let fog = count(map.fog.as_ref().map_or(0, Vec::len), "item");
        let text = format!("Not yet specified: {fog}. The spec may have gaps there.");
        return Ok(confirm("Compose with fog left?", text, "Compose spec", start));
    }
    Ok(start)
}

pub fn on_shown_map(scene: &Scene, view: &View, verb: Verb) -> Offered {
    on_map(scene, view, folder(scene)?, shown_map(scene, view)?, verb)
}

/// The verb that moves a map on once it has no ticket left to work.
pub fn verb_for_phase(map: &Map) -> Option<Verb> {
    match map.phase {
        Phase::Foggy | Phase::Unstarted => Some(Verb::Survey),
        Phase::SpecReady => Some(Verb::Compose),
        Phase::Wayfinding | Phase::Specced | Phase::Done => None,
    }
}

fn step_on(scene: &Scene, view: &View, folder: &Path, map: &Map) -> Result<Step, String> {
    if let Some(next) = map.next(scene.platform, &|ticket| scene.holds_in(folder, ticket)) {
        let start = launch(draft(folder, view, Verb::Start).on(map, Some(next)));
        return Ok(Step::new(format!("Start “{}”", next.title), start));
    }
    let verb = verb_for_phase(map).ok_or("Nothing on this map can be taken now.")?;
    Ok(Step::new(verb.name(), on_map(scene, view, folder, map, verb)?))
}

/// Whether the tracker shows that a session has done what it was for.
pub fn is_done(scene: &Scene, session: &Session) -> bool {
    let Some(map) = scene.map_of(session) else { return false };
    match session.record.worked() {
        Some(source) => map.ticket_at(source).is_some_and(|ticket| ticket.state.is_finished()),
        None => session.record.verb == Verb::Compose && map.spec.is_some(),
    }
}

/// What follows a session: its map's next step in a fresh one, or the same conversation again.
pub fn after(scene: &Scene, view: &View, session: &Session) -> Option<Step> {
    if is_done(scene, session) {
        let step = step_on(scene, view, &session.record.folder, scene.map_of(session)?).ok()?;
        // A session that may be mid-turn is left to finish.
        let at_rest = !session.is_live() || session.activity() == Some(Activity::TurnFinished);
        return Some(match step.command {
            Command::Launch(record) if at_rest => {
                Step::new(step.label, Command::MoveOn(session.record.id, record))
            }
            _ => step,
        });
    }
    let label = match session.stage {
        Stage::Refused(_) => "Try again",
        _ if session.record.verb == Verb::Shell => "Open again",
        _ => "Resume",
    };
    (!session.is_live()).then(|| Step::new(label, again(session, view)))
}

pub fn next_step(scene: &Scene, view: &View) -> Result<Step, String> {
    if let Some(job) = view.run().and_then(|id| scene.board.job(id)) {
        return offers::main(scene, job).ok_or_else(|| "This run has nothing to accept now.".into());
    }
    let session = view.session().and_then(|id| scene.roster.get(id));
    match session.and_then(|session| after(scene, view, session)) {
        Some(step) => Ok(step),
        None => step_on(scene, view, folder(scene)?, shown_map(scene, view)?),
    }
}

/// What Enter does on the map's side.
pub fn main(scene: &Scene, view: &View) -> Offered {
    if scene.open.is_none() {
        return Ok(Command::PickFolder);
    }
    let Ok(map) = shown_map(scene, view) else { return chart(scene, view) };
    let read = Command::Show(Tab::Ticket);
    match (&view.selection, view.ticket(map)) {
        (_, Some(ticket)) => match on_ticket(scene, view, map, ticket) {
            Err(_) if ticket.state.is_finished() || ticket.state == State::Unknown => Ok(read),
            offered => offered.map(|step| step.command),
        },
        (Some(Item::Map), _) => verb_for_phase(map).map_or(Ok(read), |verb| on_shown_map(scene, view, verb)),
        (Some(Item::Fog(_)), _) => on_shown_map(scene, view, Verb::Survey),
        (Some(Item::Spec | Item::OutOfScope(_)), _) => Ok(read),
        (Some(Item::Ticket(_)) | None, None) => Err("No ticket is selected.".into()),
    }
}

pub fn ask_ticket(scene: &Scene, view: &View) -> Offered {
    let map = shown_map(scene, view)?;
    let ticket = view.ticket(map).ok_or("No ticket is selected.")?;
    Ok(launch(draft(folder(scene)?, view, Verb::Ask).on(map, Some(ticket))))
}

/// A new map goes where the folder's maps are, and otherwise in Markdown, which needs nothing.
pub fn chart(scene: &Scene, view: &View) -> Offered {
    folder(scene)?;
    let tracker = shown_map(scene, view).map_or(Tracker::Markdown, |map| map.tracker);
    Ok(Command::Ask(Dialog::Chart { idea: String::new(), tracker }))
}

pub fn begin_chart(scene: &Scene, view: &View, idea: &str, tracker: Tracker) -> Offered {
    let folder = folder(scene)?;
    let snapshot = scene.open.as_ref().map(|open| &open.snapshot.binding);
    match snapshot {
        Some(perseverance_core::tracker::Binding::Refused(refusal)) if tracker == Tracker::GitHub => {
            Err(refusal.message())
        }
        Some(perseverance_core::tracker::Binding::Pending) if tracker == Tracker::GitHub => {
            Err("This folder's GitHub repository is not known yet.".into())
        }
        _ => Ok(launch(Record { note: idea.to_owned(), tracker, ..draft(folder, view, Verb::Chart) })),
    }
}

pub fn shell(scene: &Scene) -> Offered {
    Ok(launch(Record::new(folder(scene)?, Verb::Shell)))
}

/// Closing a tab ends its session, so it asks while there is work to interrupt.
pub fn close(scene: &Scene, session: &Session) -> Command {
    let dismiss = Command::Dismiss(session.record.id);
    let finished = is_done(scene, session) && session.activity() == Some(Activity::TurnFinished);
    if !session.is_live() || session.terminal().is_none() || finished {
        return dismiss;
    }
    let text =
        format!("“{}” is still running. Ending it stops everything that it started.", session.record.title());
    confirm("End this session?", text, "End session", dismiss)
}

pub fn quit(scene: &Scene) -> Command {
    let name = |session: &Session| {
        let record = &session.record;
        format!(
            "{} · {} · {}",
            record.title(),
            folder_name(&record.folder),
            Standing::of_session(session).word
        )
    };
    let runs = scene.board.jobs.iter().filter(|job| job.is_busy());
    let runs = runs.map(|job| format!("{} · {} · unattended", job.title(), folder_name(&job.folder)));
    let list: Vec<_> = scene.roster.live().map(name).chain(runs).collect();
    if list.is_empty() {
        return Command::Quit;
    }
    let title = format!("Quit, and end {}?", count(list.len(), "session"));
    let text = "Each agent's conversation can be resumed next time.".to_owned();
    Command::Ask(Dialog::Confirm(Box::new(Question { title, text, list, yes: "Quit", then: Command::Quit })))
}

/// The row that a map opens on: what was interrupted, else what is next.
pub fn first_selection(scene: &Scene, map: &Map) -> Option<Item> {
    let interrupted = |ticket: &&Ticket| scene.session_on(ticket).is_some_and(Session::is_interrupted);
    let unfinished = || map.tickets.iter().filter(|ticket| !ticket.state.is_finished());
    let ticket = unfinished().find(interrupted).or_else(|| scene.next(map));
    let ticket = ticket.or_else(|| unfinished().find(|ticket| ticket.state == State::Claimed));
    match ticket.or_else(|| unfinished().next()) {
        Some(ticket) => Some(Item::Ticket(ticket.source.clone())),
        None if map.spec.is_some() => Some(Item::Spec),
        None if map.tickets.is_empty() => None,
        None => Some(Item::Map),
    }
}

/// Whether a session's terminal is where the person is looking.
pub fn is_in_sight(view: &View, session: &Session) -> bool {
    view.session() == Some(session.record.id) && view.is_visible(Side::Work)
}

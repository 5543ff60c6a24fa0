//! Pure: where a job stands, and what can be done with it.

use perseverance_core::{
    agent::prompt::Verb,
    loops::{
        Answer, Cause, Settlement, Status,
        definition::{Action, Step},
        unattended::{Job, Order, Stage},
    },
    model::{Map, State, Ticket, TicketType},
    session::Record,
    tools::{Access, Change},
};

use super::Command as Loops;
use crate::window::{
    commands::{Command, Offered, verbs},
    scene::Scene,
    standing::Standing,
    tools::Supervised,
    view::{Dialog, Question, View},
    widgets::Mark,
};

pub fn standing(job: &Job) -> Standing {
    let (mark, word) = match (job.stage, &job.run) {
        (Stage::Queued, _) => (Mark::Queued, "Queued"),
        (Stage::Elsewhere, _) => (Mark::Claimed, "Open elsewhere"),
        (Stage::Loading | Stage::Starting, _) | (Stage::Driving, None) => (Mark::Working, "Starting"),
        (Stage::Idle, None) => (Mark::Failed, "Not started"),
        (Stage::Driving, Some(run)) => return Standing::new(Mark::Working, capital(&run.words())),
        _ if job.is_taken_over() => (Mark::Claimed, "Taken over"),
        _ if job.needs_you() => (Mark::NeedsYou, "Needs you"),
        (_, Some(run)) => match (run.state.status, run.state.settled) {
            (_, Some(Settlement::Kept)) => (Mark::Resolved, "Accepted"),
            (_, Some(Settlement::Discarded)) => (Mark::Ended, "Discarded"),
            (Status::Running, _) if job.control.pause.is_some() => (Mark::Queued, "Paused"),
            (Status::Running, _) => (Mark::Ended, "Interrupted"),
            (Status::Stopped, _) => (Mark::Ended, "Stopped"),
            (Status::Done | Status::NeedsHuman, _) => (Mark::Resolved, "Done"),
        },
    };
    Standing::new(mark, word)
}

pub fn capital(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn is_for_a_loop(ticket: &Ticket) -> bool {
    matches!(ticket.kind, Some(TicketType::Research | TicketType::Task))
}

/// Run unattended, on a ticket of the folder on screen.
pub fn on_ticket(scene: &Scene, map: &Map, ticket: &Ticket) -> Offered {
    let folder = verbs::folder(scene)?;
    if !is_for_a_loop(ticket) {
        Err("Only research and tasks run unattended: this ticket needs you.".into())
    } else if scene.holds(ticket) {
        Err("This ticket is being worked here already.".into())
    } else if ticket.state != State::Takeable {
        Err("Only a ticket on the frontier can run unattended.".into())
    } else {
        Ok(Loops::Offer(Box::new(Record::new(folder, Verb::Record).on(map, Some(ticket)))).into())
    }
}

pub fn on_selection(scene: &Scene, view: &View) -> Offered {
    let map = verbs::shown_map(scene, view)?;
    on_ticket(scene, map, view.ticket(map).ok_or("No ticket is selected.")?)
}

/// The run as the Tools page knows it, if any of its steps uses our tools.
pub fn supervised(job: &Job) -> Option<Supervised> {
    let run = job.run.as_ref()?;
    let access = |step: &Step| match (&step.action, step.action.conversation()) {
        (_, Some(talk)) if !talk.commands.is_empty() => Some(Access::Commands),
        (_, Some(talk)) => talk.has_tools().then_some(Access::Read),
        (action, None) => matches!(action, Action::Inspect(_)).then_some(Access::Read),
    };
    let granted = run.definition().steps.iter().filter_map(access).max()?;
    Some(Supervised { owner: run.id().into(), title: job.title(), granted })
}

pub fn order(job: &Job, order: Order) -> Command {
    Loops::Order(job.id, order).into()
}

/// The one thing to do next, if there is one that is safe to do without reading further.
pub fn main(scene: &Scene, job: &Job) -> Option<verbs::Step> {
    let run = job.run.as_ref().filter(|_| matches!(job.stage, Stage::Idle | Stage::Elsewhere))?;
    let ticket = job.errand.as_ref().and_then(|errand| {
        scene.snapshots.get(&errand.folder)?.map(errand.map_id()?)?.ticket_at(errand.worked()?)
    });
    let is_unrecorded =
        ticket.is_some_and(|ticket| ticket.state == State::Takeable && !scene.holds_in(&job.folder, ticket));
    let (label, then) = match (run.state.status, run.state.cause()) {
        _ if job.stage == Stage::Elsewhere => ("Look again", Order::Resume),
        (Status::Running, _) if job.control.pause.is_some() => {
            return Some(verbs::Step {
                label: "Resume".into(),
                command: Command::ChangeTools(run.id().into(), Change::Resume),
            });
        }
        (Status::Running, _) => ("Resume", Order::Resume),
        (_, Some(Cause::TakenOver)) => ("Check again", Order::Answer(Answer::Recheck)),
        (_, Some(Cause::Question)) => ("Accept", Order::Answer(Answer::Accept { note: String::new() })),
        (Status::Done, _) if run.awaits_settlement() => ("Accept", Order::Keep),
        _ if run.state.settled == Some(Settlement::Kept) && is_unrecorded => {
            ("Record on the tracker", Order::Keep)
        }
        _ => return None,
    };
    Some(verbs::Step { label: label.into(), command: order(job, then) })
}

/// Asks first, since a run cannot be taken up again.
pub fn discard(job: &Job) -> Command {
    let keeps = job.run.as_ref().is_some_and(|run| run.header.worktree.is_some() && !job.diff.is_empty());
    let text = if keeps { " Its worktree is left, for you to remove in Settings." } else { "" };
    let text = format!("The run ends and its ticket is free again. It stays in the history.{text}");
    let then = order(job, Order::Discard);
    Command::Ask(Dialog::Confirm(Box::new(Question {
        title: "Discard this run?".into(),
        text,
        list: Vec::new(),
        yes: "Discard",
        then,
    })))
}

/// What closing its tab does. A run that has a ticket is accepted or discarded, never just closed.
pub fn close(job: &Job) -> Command {
    let is_ours = job.stage != Stage::Elsewhere && job.errand.is_some();
    match &job.run {
        Some(run) if is_ours && run.awaits_settlement() => discard(job),
        _ => order(job, Order::Close),
    }
}

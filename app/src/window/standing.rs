//! The shape and the word for where a ticket or a session stands.

use eframe::egui::Color32;
use perseverance_core::{
    model::{State, Ticket},
    session::{Session, Stage},
    terminal::Activity,
};

use super::{scene::Scene, theme::Theme, widgets::Mark};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub mark: Mark,
    pub word: String,
}

impl Standing {
    pub fn new(mark: Mark, word: impl Into<String>) -> Self {
        Self { mark, word: word.into() }
    }

    pub fn of_session(session: &Session) -> Self {
        match &session.stage {
            Stage::Queued => Self::new(Mark::Queued, "Queued"),
            Stage::Starting => Self::new(Mark::Working, "Starting"),
            Stage::Refused(_) => Self::new(Mark::Failed, "Not started"),
            Stage::Interrupted => Self::new(Mark::Ended, "Interrupted"),
            Stage::Launched(_, status) => match status.activity {
                Activity::Unknown => Self::new(Mark::Claimed, "Running"),
                Activity::Working => Self::new(Mark::Working, "Working"),
                Activity::NeedsYou => Self::new(Mark::NeedsYou, "Needs you"),
                Activity::TurnFinished => Self::new(Mark::YourTurn, "Your turn"),
                Activity::Exited(Some(0) | None) => Self::new(Mark::Ended, "Ended"),
                Activity::Exited(Some(code)) => Self::new(Mark::Failed, format!("Exited with {code}")),
            },
        }
    }

    /// A ticket of the folder on screen. Until it is finished, what is working it speaks for it.
    pub fn of_ticket(scene: &Scene, ticket: &Ticket) -> Self {
        if let Some(job) = scene.run_on(ticket).filter(|_| !ticket.state.is_finished()) {
            return super::loops::offers::standing(job);
        }
        match scene.session_on(ticket) {
            Some(session) if !ticket.state.is_finished() && scene.holds(ticket) => Self::of_session(session),
            _ if ticket.state == State::Unknown => Self::new(Mark::Unknown, "Needs a look"),
            _ => Self::new(ticket.state.into(), ticket.state.name()),
        }
    }

    pub fn colour(&self, theme: &Theme) -> Color32 {
        self.mark.colour(theme)
    }
}

/// "Grilling", or "No type".
pub fn type_name(ticket: &Ticket) -> &'static str {
    ticket.kind.map_or("No type", |kind| kind.name())
}

/// Who has to be there.
pub fn company(ticket: &Ticket) -> Option<&'static str> {
    ticket.kind.map(|kind| if kind.needs_person() { "with you" } else { "agent alone" })
}

//! What a program says that it is doing. The text on the screen is never consulted.

use base64::{
    Engine,
    alphabet::STANDARD,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde::Serialize;

/// The answer to `OSC 7501 ; ?`. Some agents report nothing until they have it.
pub(super) const SUPPORT: &str =
    "\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\";

const LONGEST_MESSAGE: usize = 200;
const MOST_CHILDREN: usize = 64;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    Unknown,
    Working,
    NeedsYou,
    TurnFinished,
    /// With its exit code, unless a signal ended it.
    Exited(Option<i32>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Status {
    pub activity: Activity,
    /// One short line from the program, with no control characters.
    pub message: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Reports {
    /// The program's own record. While there is one, bells and notifications add nothing.
    own: Option<Status>,
    /// What the program calls itself there.
    app: String,
    has_worked: bool,
    /// The parts of it, such as sub-agents, that wait for the person, by id.
    blocked: Vec<(String, Option<String>)>,
    /// A bell or a notification that nobody has attended to.
    call: Option<Status>,
    exit: Option<Activity>,
}

impl Reports {
    pub(super) fn status(&self) -> Status {
        match (self.exit, self.blocked.first()) {
            (Some(activity), _) => Status { activity, message: None },
            (None, Some((_, message))) => Status { activity: Activity::NeedsYou, message: message.clone() },
            (None, None) => self.own.as_ref().or(self.call.as_ref()).cloned().unwrap_or_default(),
        }
    }

    pub(super) fn app(&self) -> &str {
        &self.app
    }

    /// The body of an `OSC 7501`.
    pub(super) fn report(&mut self, body: &str) {
        let field = |name| body.split(':').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let Some(state @ ("idle" | "working" | "blocked" | "done" | "error" | "clear")) = field("state")
        else {
            return;
        };
        let message = field("msg")
            .and_then(|encoded| BASE64.decode(encoded).ok())
            .and_then(|bytes| one_line(&String::from_utf8_lossy(&bytes)));
        if let Some(id) = field("id").filter(|id| !id.is_empty()) {
            self.blocked.retain(|(known, _)| known != id);
            if state == "blocked" && self.blocked.len() < MOST_CHILDREN {
                self.blocked.push((id.to_owned(), message));
            }
            return;
        }
        self.call = None;
        field("app").unwrap_or_default().clone_into(&mut self.app);
        self.has_worked |= state == "working";
        let activity = match state {
            "clear" => return *self = Self { exit: self.exit, ..Self::default() },
            "working" => Activity::Working,
            "blocked" | "error" => Activity::NeedsYou,
            "idle" if !self.has_worked => Activity::Unknown,
            _ => Activity::TurnFinished,
        };
        self.own = Some(Status { activity, message });
    }

    /// A bell, or a notification with its text.
    pub(super) fn call(&mut self, text: &str) {
        let message = one_line(text).or_else(|| self.call.take()?.message);
        self.call = Some(Status { activity: Activity::NeedsYou, message });
    }

    pub(super) fn attend(&mut self) {
        self.call = None;
    }

    pub(super) fn exit(&mut self, code: Option<i32>) {
        self.exit = Some(Activity::Exited(code));
    }
}

fn one_line(text: &str) -> Option<String> {
    let line: String =
        text.chars().map(|c| if c.is_control() { ' ' } else { c }).take(LONGEST_MESSAGE).collect();
    Some(line.trim().to_owned()).filter(|line| !line.is_empty())
}

//! What the person allows a session or a run to do with our tools. Pure.

use serde::{Deserialize, Serialize};

/// A folder's setting for its sessions, and what one session is permitted now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Off,
    Read,
    /// Reading, and running commands outside the agent's own sandbox.
    Commands,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    /// Also ends the plan or the wait that is under way.
    Now,
    /// Lets that finish, and holds everything after it.
    AfterOperation,
    /// Holds only what could change something.
    BeforeEdit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Read,
    /// Starting, feeding or stopping a command, or a loop's step that may write.
    Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Pause(Pause),
    Resume,
    /// `Access::Off` revokes. A session never gets more than it was started with.
    Permit(Access),
    /// Like `Permit`, but never gives anything back.
    Limit(Access),
    /// The session starts again under its folder's setting, so what `Limit` took comes back.
    Restart,
    /// The person said something new, so the agent should hear it before it waits any longer.
    Input,
}

/// Why something did not start, or did not finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Paused,
    PausedBeforeEdit,
    Revoked,
    PermissionChanged,
    NewInput,
    Cancelled,
}

impl Halt {
    /// Written for the model.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Paused => "The person paused these tools. Stop and wait for them to resume.",
            Self::PausedBeforeEdit => {
                "The person paused before the next edit. You can still read; change nothing until they resume."
            }
            Self::Revoked => "The person revoked this tool. Do not try it again unless they say so.",
            Self::PermissionChanged => "The person changed what these tools may do while this call ran.",
            Self::NewInput => "The person gave new input. Read it before you go on.",
            Self::Cancelled => "The call was cancelled.",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    /// Rises with every change.
    pub revision: u64,
    pub pause: Option<Pause>,
    pub access: Access,
    /// The last change that ends what is under way, and its revision. It outlasts being undone.
    interruption: Option<(u64, Halt)>,
    /// What the person last permitted, while a limit holds `access` below it.
    unlimited: Option<Access>,
}

impl Default for Control {
    fn default() -> Self {
        Self { revision: 0, pause: None, access: Access::Commands, interruption: None, unlimited: None }
    }
}

impl Control {
    #[must_use]
    pub fn after(mut self, change: Change) -> Self {
        self.revision += 1;
        let halt = match change {
            Change::Pause(pause) => {
                self.pause = Some(pause);
                (pause == Pause::Now).then_some(Halt::Paused)
            }
            Change::Resume => {
                self.pause = None;
                None
            }
            Change::Permit(access) => {
                self.unlimited = None;
                let changed = std::mem::replace(&mut self.access, access) != access;
                changed.then_some(if access == Access::Off { Halt::Revoked } else { Halt::PermissionChanged })
            }
            Change::Limit(most) => {
                let unlimited = self.unlimited.or(Some(self.access));
                return Self { unlimited, ..self.after(Change::Permit(self.access.min(most))) };
            }
            Change::Restart => return self.after(Change::Permit(self.unlimited.unwrap_or(self.access))),
            Change::Input => Some(Halt::NewInput),
        };
        self.interruption = halt.map(|halt| (self.revision, halt)).or(self.interruption);
        self
    }

    /// Whether a pause holds an act that has not begun. A loop asks this before each step.
    pub fn holds(&self, act: Act) -> Option<Halt> {
        match self.pause? {
            Pause::Now | Pause::AfterOperation => Some(Halt::Paused),
            Pause::BeforeEdit => (act == Act::Edit).then_some(Halt::PausedBeforeEdit),
        }
    }

    /// Whether a call that needs `access` may begin.
    pub fn refuses(&self, access: Access, act: Act) -> Option<Halt> {
        if self.access < access { Some(Halt::Revoked) } else { self.holds(act) }
    }

    /// Whether something that began at `revision` must end.
    pub fn interrupts(&self, revision: u64) -> Option<Halt> {
        self.interruption.filter(|&(at, _)| at > revision).map(|(_, halt)| halt)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CHANGES: [Change; 10] = [
        Change::Pause(Pause::Now),
        Change::Pause(Pause::AfterOperation),
        Change::Pause(Pause::BeforeEdit),
        Change::Resume,
        Change::Permit(Access::Off),
        Change::Permit(Access::Read),
        Change::Permit(Access::Commands),
        Change::Limit(Access::Read),
        Change::Restart,
        Change::Input,
    ];

    #[test]
    fn each_pause_holds_what_it_says() {
        let effects = [Pause::Now, Pause::AfterOperation, Pause::BeforeEdit].map(|pause| {
            let control = Control::default().after(Change::Pause(pause));
            [control.interrupts(0), control.holds(Act::Read), control.holds(Act::Edit)]
                .map(|halt| halt.is_some())
        });
        assert_eq!(effects, [[true, true, true], [false, true, true], [false, false, true]]);
    }

    #[test]
    fn a_restart_lifts_a_limit_but_not_a_revoke() {
        let [narrow, off, revoke] =
            [Change::Limit(Access::Read), Change::Limit(Access::Off), Change::Permit(Access::Off)];
        let restarted = |changes: [Change; 2]| {
            changes.into_iter().fold(Control::default(), Control::after).after(Change::Restart).access
        };
        assert_eq!(
            [[narrow, off], [narrow, revoke], [revoke, narrow]].map(restarted),
            [Access::Commands, Access::Off, Access::Off]
        );
    }

    #[test]
    fn one_saved_by_the_first_release_is_read() {
        let saved = r#"{"revision":1,"pause":null,"access":"off","interruption":[1,"revoked"]}"#;
        assert_eq!(
            serde_json::from_str::<Control>(saved).unwrap(),
            Control::default().after(Change::Permit(Access::Off))
        );
    }

    proptest! {
        #![proptest_config(crate::model::testing::seeded(256))]

        #[test]
        fn nothing_that_follows_hides_an_interruption(changes in prop::collection::vec(prop::sample::select(&CHANGES[..]), 0..12)) {
            let (mut control, mut interrupted) = (Control::default(), false);
            for change in changes {
                let next = control.after(change);
                interrupted |= next.access != control.access || matches!(change, Change::Input | Change::Pause(Pause::Now));
                prop_assert!(next.revision > control.revision);
                prop_assert_eq!(next.interrupts(0).is_some(), interrupted);
                prop_assert_eq!(next.interrupts(next.revision), None);
                control = next;
            }
        }
    }
}

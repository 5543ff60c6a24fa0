//! How far a loop is trusted, and whether it can run here.

use serde::Serialize;

use super::{Binding, Bindings, Engine, Pinned, catalog, definition::Action, executors};
use crate::{Error, Result, settings::Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// Never runs.
    Draft,
    /// Runs when a person starts it.
    Trial,
    /// May take frontier tickets by itself.
    Active,
}

impl Trust {
    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Trial => "trial",
            Self::Active => "active",
        }
    }
}

/// What the journal shows of one exact definition in one folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Standing {
    pub trust: Trust,
    pub clean_runs: u32,
    pub needed: u32,
    pub violations: u32,
}

impl Standing {
    /// Why it cannot be promoted.
    pub fn obstacle(&self) -> Option<String> {
        let Self { clean_runs, needed, violations, .. } = self;
        if self.trust == Trust::Draft {
            Some("It is a draft.".into())
        } else if *violations > 0 {
            Some(format!("In {violations} of its runs a step wrote outside its scope."))
        } else {
            (clean_runs < needed)
                .then(|| format!("It has {clean_runs} of the {needed} clean runs that it needs."))
        }
    }
}

/// One of a folder's loops, as `list`, `doctor` and the window show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub id: String,
    /// `None` when the file is wrong, or a role cannot be filled.
    pub pinned: Option<(Pinned, Standing)>,
    /// Why it cannot run.
    pub problem: Option<Error>,
}

impl Pinned {
    /// Each command that a run could start, for a person to see first.
    pub fn commands(&self) -> Vec<(&str, String)> {
        let mut commands = Vec::new();
        for step in &self.definition.steps {
            let mut add = |command| commands.push((step.id.as_str(), command));
            if let Action::Run(argv) = &step.action {
                add(shell_words::join(argv));
            }
            if let (Some(talk), Some(binding)) = (step.action.conversation(), self.executors.get(&step.id)) {
                let writes = step.writes.patterns().join(", ");
                let access =
                    if writes.is_empty() { "read-only".to_owned() } else { format!("may write {writes}") };
                add(match binding {
                    // Nothing confines a command, so nothing is claimed for it.
                    Binding::Command(argv) => shell_words::join(argv),
                    Binding::Agent { .. } => {
                        format!("{binding} ({access}{})", if talk.web { ", with web access" } else { "" })
                    }
                });
                talk.commands.iter().map(shell_words::join).for_each(add);
            }
        }
        commands
    }
}

impl Engine {
    pub fn list(&self) -> Vec<Listed> {
        catalog::files(&self.folder).into_keys().map(|id| self.listed(id)).collect()
    }

    pub fn listed(&self, id: String) -> Listed {
        let pinned = self.pin(&id, &Bindings::new()).and_then(|pinned| {
            // An approval of another version is withdrawn for good, even if the edit is undone.
            self.store.withdraw_trust(&self.folder, &pinned.definition.id, Some(&pinned.hash))?;
            self.standing(&pinned).map(|standing| (pinned, standing))
        });
        match pinned {
            Ok(pinned) => Listed { id, problem: self.ready(&pinned.0).err(), pinned: Some(pinned) },
            Err(error) => Listed { id, pinned: None, problem: Some(error) },
        }
    }

    /// Whether every step could start. Nothing runs.
    fn ready(&self, pinned: &Pinned) -> Result<()> {
        pinned.refuse_draft()?;
        let settings: Settings = self.store.settings(None)?;
        for step in &pinned.definition.steps {
            match (&step.action, pinned.executors.get(&step.id)) {
                (_, Some(binding)) => executors::ready(self, &settings, binding, step)?,
                // A path or a template may name a program that an earlier step makes.
                (Action::Run(argv), _) if !argv[0].contains(['{', '/', '\\']) => {
                    executors::installed(self, &argv[0])?
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn standing(&self, pinned: &Pinned) -> Result<Standing> {
        let definition = &pinned.definition;
        let (clean_runs, violations, approved) =
            self.store.run_evidence(&self.folder, &definition.id, &pinned.hash)?;
        let trust = match (definition.draft, approved) {
            (true, _) => Trust::Draft,
            (false, true) => Trust::Active,
            (false, false) => Trust::Trial,
        };
        Ok(Standing { trust, clean_runs, needed: definition.criteria.clean_runs, violations })
    }

    /// A person's approval of exactly this definition. It lasts until a change or a scope violation.
    pub fn promote(&self, pinned: &Pinned) -> Result<Standing> {
        let id = &pinned.definition.id;
        if let Some(obstacle) = self.standing(pinned)?.obstacle() {
            return Err(Error::failed(format!("{id} was not promoted. {obstacle}")).hint(
                "Only runs of this exact definition count, with these skills and the executors that this folder binds.",
            ));
        }
        self.store.grant_trust(&self.folder, id, &pinned.hash)?;
        self.standing(pinned)
    }

    pub fn demote(&self, id: &str) -> Result<()> {
        self.store.withdraw_trust(&self.folder, id, None)
    }
}

impl Pinned {
    pub(super) fn refuse_draft(&self) -> Result<()> {
        if self.definition.draft {
            return Err(Error::usage(format!("{} is a draft, and a draft never runs.", self.definition.id))
                .hint("Remove `draft = true` when it is ready."));
        }
        Ok(())
    }
}

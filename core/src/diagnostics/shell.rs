use super::{Health, Row, Section, clock};
use crate::env::{Harvest, Outcome};

pub(super) fn section(harvest: &Harvest) -> Section {
    let answered = format!("Answered at {}, in {} ms.", clock(harvest.at), harvest.took.as_millis());
    let outcome = match &harvest.outcome {
        Outcome::Answered => Row::new("Harvest", answered).health(Health::Good),
        Outcome::ProfileSkipped => {
            Row::new("Harvest", format!("{answered} The execution policy kept your profile from running."))
                .health(Health::Warning)
                .hint("Sign the profile, or see `Get-ExecutionPolicy -List`.")
        }
        Outcome::Failed(error) => {
            let mut row = Row::problem("Harvest", error.clone());
            row.value += &format!(" Using the inherited environment since {}.", clock(harvest.at));
            row
        }
        Outcome::NotAsked => Row::new("Harvest", "The shell was not asked."),
    };
    let mut rows = vec![
        Row::new("Shell", harvest.shell.display()).verbatim(),
        outcome,
        Row::new("PATH", harvest.environment.get("PATH").unwrap_or_default().display()).verbatim(),
    ];
    if !harvest.stderr.is_empty() {
        rows.push(Row::new("Shell's stderr", &harvest.stderr).verbatim());
    }
    Section::new("Environment", rows)
}

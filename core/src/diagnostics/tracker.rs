use std::path::Path;

use super::{Health, Row, Section, clock};
use crate::{
    model::Tracker,
    tracker::{Binding, FailureKind, Snapshot},
};

pub(super) fn section(folder: &Path, snapshot: &Snapshot) -> Section {
    let mut rows = vec![Row::new("Path", folder.display()).verbatim()];
    if snapshot.missing {
        let missing = Row::new("Maps", "The folder is not there.").health(Health::Problem);
        rows.push(missing.hint("Check its path, and that its drive is connected."));
        return Section::new("Folder", rows);
    }
    let count = |tracker| snapshot.maps.iter().filter(|map| map.tracker == tracker).count();
    let (markdown, github) = (count(Tracker::Markdown), count(Tracker::GitHub));
    rows.push(Row::new("Maps", format!("{markdown} in Markdown, {github} on GitHub")));
    rows.push(match &snapshot.binding {
        Binding::Pending => Row::new("Binding", "Not looked for yet."),
        Binding::Bound(bound) => Row::new("Binding", &bound.repository).health(Health::Good),
        Binding::Refused(refusal) => Row::new("Binding", refusal.message())
            .hint(refusal.hint())
            .health(if refusal.needs_an_answer() { Health::Problem } else { Health::Fact }),
    });
    if let Some(login) = &snapshot.login {
        rows.push(Row::new("Sign-in", login).health(Health::Good));
    }
    if let Some(budget) = snapshot.budget {
        let (left, limit, reset) = (budget.remaining, budget.limit, clock(budget.reset_at));
        rows.push(Row::new("API budget", format!("{left} of {limit} points left, until {reset}")));
    }
    for failure in snapshot.failures.iter().filter(|failure| failure.kind != FailureKind::Unbound) {
        let label = if failure.kind == FailureKind::AuthFailed { "Sign-in" } else { "Last read" };
        rows.push(Row::problem(label, failure.clone().into()));
    }
    Section::new("Folder", rows)
}

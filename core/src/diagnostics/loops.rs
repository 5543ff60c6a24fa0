//! Which of a folder's loops can run.

use std::path::Path;

use super::{Health, Row, Section};
use crate::{
    env::Environment,
    loops::{Engine, Listed, catalog},
    store::Store,
};

pub(super) fn section(store: &Store, environment: &Environment, folder: &Path) -> Section {
    if catalog::files(folder).is_empty() {
        let row = Row::new("None", format!("{} holds no loop.", catalog::DIRECTORY));
        return Section::new("Loops", vec![row.hint("`perseverance loop init` adds five to start from.")]);
    }
    let engine = Engine::new(store.clone(), environment.clone(), folder);
    let rows = engine.map_or_else(
        |error| vec![Row::problem("All", error)],
        |engine| engine.list().into_iter().map(row).collect(),
    );
    Section::new("Loops", rows)
}

fn row(Listed { id, pinned, problem }: Listed) -> Row {
    match (pinned, problem) {
        // Attended work goes on without it.
        (_, Some(problem)) => Row::problem(id, problem).health(Health::Warning),
        (pinned, None) => {
            let facts = pinned.iter().flat_map(|(pinned, standing)| {
                let executors = pinned.executors.iter().map(|(step, binding)| format!("; {step}: {binding}"));
                [standing.trust.name().to_owned()].into_iter().chain(executors)
            });
            Row::new(id, format!("Can run ({}).", facts.collect::<String>())).health(Health::Good)
        }
    }
}

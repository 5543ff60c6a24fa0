//! What `doctor` prints and the Diagnostics panel draws. It is safe to share: it holds no secret.

mod loops;
mod programs;
mod shell;
mod tracker;

use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    Error, Home, Platform,
    agent::AgentSetup,
    env::Harvests,
    store::{Store, Trouble},
    tracker::Snapshot,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub label: String,
    /// May have several lines.
    pub value: String,
    pub health: Health,
    /// What to do about it.
    pub hint: Option<String>,
    /// The value is a path or a program's own output, and reads best in a fixed-width font.
    #[serde(skip_serializing, default)]
    pub verbatim: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// Neither good nor bad.
    Fact,
    Good,
    /// Worth a look, but work can go on.
    Warning,
    /// Needs a person.
    Problem,
}

/// What a report is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub store: &'a Store,
    pub harvests: &'a Harvests,
    pub agents: &'a AgentSetup,
    /// The open folder, and what was last read from it.
    pub folder: Option<(&'a Path, &'a Snapshot)>,
}

impl Report {
    /// Waits for the harvest, and for each program to give its version.
    pub fn gather(subject: Subject) -> Self {
        let folder = subject.folder.map(|(folder, _)| folder).filter(|folder| folder.is_dir());
        let harvest = subject.harvests.get(folder);
        let cwd = folder.unwrap_or(subject.store.home().path());

        let mut sections = vec![shell::section(&harvest)];
        sections.extend(programs::sections(&harvest.environment, subject.agents, cwd));
        sections.extend(subject.folder.map(|(folder, snapshot)| tracker::section(folder, snapshot)));
        sections.extend(folder.map(|folder| loops::section(subject.store, &harvest.environment, folder)));
        sections.push(application(subject.store));

        let inherited = crate::env::Environment::inherited();
        for row in sections.iter_mut().flat_map(|section| &mut section.rows) {
            for text in [&mut row.value].into_iter().chain(&mut row.hint) {
                *text = inherited.mask(&harvest.environment.mask(text));
            }
        }
        Self { sections }
    }

    pub fn needs_a_person(&self) -> bool {
        self.sections.iter().flat_map(|section| &section.rows).any(|row| row.health == Health::Problem)
    }
}

fn application(store: &Store) -> Section {
    let home = store.home();
    let store = match store.trouble() {
        None => Row::new("Store", "No fault met").health(Health::Good),
        Some(Trouble::Failing(error)) => Row::problem("Store", error),
        Some(set_aside) => Row::new("Store", set_aside).health(Health::Warning),
    };
    let (version, system) = (env!("CARGO_PKG_VERSION"), Platform::HERE.name());
    let rows = vec![
        Row::new("Version", format!("{version} for {system} on {}", std::env::consts::ARCH)),
        Row::new("Data", home.path().display()).verbatim(),
        store,
        Row::new("Logs", home.path().join(Home::LOGS).display()).verbatim(),
    ];
    Section::new("perseverance", rows)
}

impl Section {
    pub fn new(title: impl Into<String>, rows: Vec<Row>) -> Self {
        Self { title: title.into(), rows }
    }
}

impl Row {
    pub fn new(label: impl Into<String>, value: impl fmt::Display) -> Self {
        Self {
            label: label.into(),
            value: value.to_string(),
            health: Health::Fact,
            hint: None,
            verbatim: false,
        }
    }

    pub fn problem(label: impl Into<String>, error: Error) -> Self {
        Self { hint: error.hint, ..Self::new(label, error.message).health(Health::Problem) }
    }

    #[must_use]
    pub fn health(self, health: Health) -> Self {
        Self { health, ..self }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    #[must_use]
    pub fn verbatim(self) -> Self {
        Self { verbatim: true, ..self }
    }
}

/// The text that `doctor` prints and Copy report copies.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.sections.iter().flat_map(|section| &section.rows);
        let width = rows.map(|row| row.label.chars().count()).max().unwrap_or(0);
        for section in &self.sections {
            writeln!(f, "{}", section.title)?;
            for row in &section.rows {
                let sign = match row.health {
                    Health::Fact | Health::Good => ' ',
                    Health::Warning => '?',
                    Health::Problem => '!',
                };
                let mut lines = row.value.lines().chain(row.hint.as_deref());
                writeln!(f, "{sign} {:width$}  {}", row.label, lines.next().unwrap_or_default())?;
                lines.try_for_each(|line| writeln!(f, "  {:width$}  {line}", ""))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// A time of day where the person is.
fn clock(time: jiff::Timestamp) -> impl fmt::Display {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S").to_string()
}

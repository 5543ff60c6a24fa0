use serde::Serialize;

/// What to run, before any name in it is resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LaunchPlan {
    /// A program's name or path, then its arguments. Never a shell string.
    pub argv: Vec<String>,
    /// Variables added to the harvested environment.
    pub set: Vec<(String, String)>,
    /// Variables taken out of it first.
    pub remove: Vec<String>,
}

impl LaunchPlan {
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

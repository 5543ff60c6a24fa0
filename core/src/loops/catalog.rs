//! The loops of a folder: listing, loading, and pinning one with its skills and executors.

use std::{
    collections::BTreeMap,
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    Binding, Bindings, Engine, Headless,
    definition::{Conversation, Definition, Step, parse},
    executors,
    skills::Skill,
    text::read_file,
};
use crate::{
    Context, Error, Result,
    digest::sha256,
    settings::{FolderSettings, Settings},
};

pub const DIRECTORY: &str = ".perseverance/loops";
const ROLES: &str = "loop_roles";
const MOST_BYTES: u64 = 256 << 10;

pub const TEMPLATES: [(&str, &str); 5] = [
    ("smoke", include_str!("../../../assets/loops/smoke.toml")),
    ("coding-review", include_str!("../../../assets/loops/coding-review.toml")),
    ("verified-answer", include_str!("../../../assets/loops/verified-answer.toml")),
    ("self-improving", include_str!("../../../assets/loops/self-improving.toml")),
    ("research", include_str!("../../../assets/loops/research.toml")),
];

/// Everything that decides what a run does. A run keeps it, so later edits do not reach the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pinned {
    pub definition: Definition,
    pub skills: BTreeMap<String, Skill>,
    /// By step id.
    pub executors: Bindings,
    /// Of the definition's text, the skills and the executors.
    pub hash: String,
}

/// Copies a template into the folder. `false` means that a file of that name was there, and is untouched.
pub fn init(folder: &Path, template: &str) -> Result<bool> {
    let Some((id, source)) = TEMPLATES.iter().find(|(id, _)| *id == template) else {
        return Err(Error::usage(format!("There is no template called {template:?}."))
            .hint(format!("Choose from {}.", TEMPLATES.map(|(id, _)| id).join(", "))));
    };
    let path = folder.join(file(id));
    let doing = || format!("Could not write {}", path.display());
    fs::create_dir_all(folder.join(DIRECTORY)).context(doing)?;
    match fs::File::create_new(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => {
            created.and_then(|mut file| file.write_all(source.as_bytes())).map(|()| true).context(doing)
        }
    }
}

/// A definition's path, relative to its folder.
pub fn file(id: &str) -> String {
    format!("{DIRECTORY}/{id}.toml")
}

/// The folder's definition files by id, which is the file's stem.
pub fn files(folder: &Path) -> BTreeMap<String, PathBuf> {
    let paths =
        fs::read_dir(folder.join(DIRECTORY)).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_toml = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let named = paths.filter(is_toml).filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path)));
    // Editors and file servers leave hidden files beside the real ones.
    named.filter(|(id, _)| !id.starts_with('.')).collect()
}

impl Engine {
    /// Reads and checks a definition. Nothing runs.
    pub fn load(&self, id: &str) -> Result<(Definition, String)> {
        let files = files(&self.folder);
        let similar = || files.iter().find(|(other, _)| other.eq_ignore_ascii_case(id));
        let Some((id, path)) = files.get_key_value(id).or_else(similar) else {
            let hint = if TEMPLATES.iter().any(|(template, _)| *template == id) {
                format!("Run `perseverance loop init {id}` to add it.")
            } else {
                "`perseverance loop list` shows this folder's loops.".to_owned()
            };
            return Err(Error::usage(format!("There is no loop called {id:?} in {DIRECTORY}.")).hint(hint));
        };
        let source =
            read_file(path, MOST_BYTES).map_err(|error| Error { kind: crate::ErrorKind::Usage, ..error })?;
        let has_skill = |name: &str| Skill::load(&self.folder, &self.environment, name).map(drop);
        Ok((parse(&file(id), &source, &has_skill)?, source))
    }

    /// Loads a loop and settles who does each step: `chosen`, else the folder's bindings, else the
    /// loop's own, else the default agent, else the first one installed that can do the step.
    pub fn pin(&self, id: &str, chosen: &Bindings) -> Result<Pinned> {
        let (definition, source) = self.load(id)?;
        if let Some(name) = chosen.keys().find(|name| !definition.has_role(name)) {
            return Err(Error::usage(format!("The loop {id} has no role or agent step called {name:?}.")));
        }
        let bound = self.bindings()?;
        let (mut executors, mut skills) = (Bindings::new(), BTreeMap::new());
        for (step, talk) in definition.conversations() {
            let named = [chosen, &bound, &definition.roles]
                .into_iter()
                .find_map(|bindings| bindings.get(&step.id).or_else(|| bindings.get(&talk.role)));
            let binding = named.cloned().map_or_else(|| self.usual_agent(step, talk), Ok)?;
            executors.insert(step.id.clone(), binding);
            for name in &talk.skills {
                skills.insert(name.clone(), Skill::load(&self.folder, &self.environment, name)?);
            }
        }
        let digests: Vec<_> = skills.iter().map(|(name, skill)| (name, &skill.digest)).collect();
        let hash = sha256(serde_json::json!([source, digests, executors]).to_string())[..32].to_owned();
        Ok(Pinned { definition, skills, executors, hash })
    }

    fn usual_agent(&self, step: &Step, talk: &Conversation) -> Result<Binding> {
        let settings: Settings = self.store.settings(None)?;
        let for_folder: FolderSettings = self.store.settings(Some(&self.folder))?;
        let preferred =
            for_folder.agent.iter().chain(&settings.agent).filter_map(|agent| Headless::from_id(agent.id()));
        let can = |binding: &Binding| executors::ready(self, &settings, binding, step).is_ok();
        preferred.chain(Headless::ALL).map(Binding::from).find(can).ok_or_else(|| {
            let role = &talk.role;
            Error::usage(format!("No agent that can do the step `{}` is installed.", step.id)).hint(format!(
                "Install claude or codex, or name one with `--executor {role}=…` or `perseverance loop bind {role}=…`."
            ))
        })
    }

    /// Who fills each role in this folder.
    pub fn bindings(&self) -> Result<Bindings> {
        Ok(self.store.setting(Some(&self.folder), ROLES)?.unwrap_or_default())
    }

    /// Whether any of the folder's loops has a role, or an agent step, of this name.
    pub fn has_role(&self, name: &str) -> bool {
        files(&self.folder)
            .keys()
            .any(|id| self.load(id).is_ok_and(|(definition, _)| definition.has_role(name)))
    }

    /// `None` takes the binding away.
    pub fn bind(&self, role: &str, binding: Option<Binding>) -> Result<()> {
        let mut bindings = self.bindings()?;
        match binding {
            Some(binding) => bindings.insert(role.to_owned(), binding),
            None => bindings.remove(role),
        };
        self.store.set_setting(Some(&self.folder), ROLES, &bindings)
    }
}

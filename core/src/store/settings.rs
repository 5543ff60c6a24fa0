//! Settings are JSON values under a key, for the whole app or for one folder.

use std::path::Path;

use rusqlite::OptionalExtension;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::Store;
use crate::{Context, Result};

const READING: &str = "Could not read the settings";
const SAVING: &str = "Could not save the settings";

fn scope_key(scope: Option<&Path>) -> String {
    scope.map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default()
}

impl Store {
    pub fn setting<T: DeserializeOwned>(&self, scope: Option<&Path>, key: &str) -> Result<Option<T>> {
        let text: Option<String> = self.with(READING, |db| {
            db.prepare_cached("SELECT value FROM settings WHERE scope = ?1 AND key = ?2")?
                .query_row((scope_key(scope), key), |row| row.get(0))
                .optional()
        })?;
        text.map(|text| serde_json::from_str(&text).context(|| format!("Could not read the setting {key}")))
            .transpose()
    }

    pub fn set_setting<T: Serialize>(&self, scope: Option<&Path>, key: &str, value: &T) -> Result<()> {
        let value = serde_json::to_string(value).context(|| SAVING)?;
        self.with(SAVING, |db| {
            db.prepare_cached("INSERT OR REPLACE INTO settings (scope, key, value) VALUES (?1, ?2, ?3)")?
                .execute((scope_key(scope), key, value))
                .map(drop)
        })
    }

    /// Reads a struct whose fields are settings, each under its own name.
    pub fn settings<T: DeserializeOwned>(&self, scope: Option<&Path>) -> Result<T> {
        let rows: Vec<(String, String)> = self.with(READING, |db| {
            db.prepare_cached("SELECT key, value FROM settings WHERE scope = ?1")?
                .query_map([scope_key(scope)], |row| row.try_into())?
                .collect()
        })?;
        let fields = rows.into_iter().map(|(key, text)| Ok((key, serde_json::from_str(&text)?)));
        let fields = fields.collect::<serde_json::Result<Map<_, _>>>().context(|| READING)?;
        serde_path_to_error::deserialize(Value::Object(fields)).context(|| READING)
    }

    /// Writes only the fields that differ, so that what another window changed meanwhile stays.
    pub fn save_settings<T: Serialize>(&self, scope: Option<&Path>, before: &T, after: &T) -> Result<()> {
        let before = serde_json::to_value(before).context(|| SAVING)?;
        let after = serde_json::to_value(after).context(|| SAVING)?;
        let mut changed =
            after.as_object().into_iter().flatten().filter(|&(key, value)| before[key] != *value);
        changed.try_for_each(|(key, value)| self.set_setting(scope, key, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Home, agent::Agent, settings::Settings};

    #[test]
    fn two_windows_keep_each_others_changes() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let [one, two] = [(); 2].map(|()| Store::open(&home).unwrap());
        let before: Settings = one.settings(None).unwrap();
        one.save_settings(None, &before, &Settings { agent: Some(Agent::Pi), ..before.clone() }).unwrap();
        two.save_settings(None, &before, &Settings { research_ceiling: 2, ..before.clone() }).unwrap();
        let both = Settings { agent: Some(Agent::Pi), research_ceiling: 2, ..before };
        assert_eq!(one.settings::<Settings>(None).unwrap(), both);
        assert_eq!(one.setting::<Agent>(Some(folder.path()), "agent").unwrap(), None);
    }
}

//! What the person can choose. Each field is stored under its own name, so a name is never reused.

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentSetup};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `None` takes the first one found.
    pub agent: Option<Agent>,
    #[serde(flatten)]
    pub agents: AgentSetup,
    pub theme: ThemeChoice,
    /// The terminal's, in points.
    pub font_size: u8,
    pub notifications: bool,
    /// How many research tickets are worked at once.
    pub research_ceiling: u8,
    pub option_as_meta: bool,
}

impl Settings {
    pub const FONT_SIZES: std::ops::RangeInclusive<u8> = 8..=32;
    pub const CEILINGS: std::ops::RangeInclusive<u8> = 1..=16;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent: None,
            agents: AgentSetup::default(),
            theme: ThemeChoice::System,
            font_size: 13,
            notifications: true,
            research_ceiling: 4,
            option_as_meta: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FolderSettings {
    /// `None` takes the app's.
    pub agent: Option<Agent>,
    /// Which of our tools its sessions are given.
    pub tools: crate::tools::Access,
}

//! Pure: adapters and prompts become a [`LaunchPlan`]. Nothing here spawns or reads anything.

mod adapter;
pub mod mcp;
mod plan;
pub mod prompt;
mod words;

pub use adapter::{Agent, AgentSetup, CustomAgent, Opening, for_terminal};
pub use plan::LaunchPlan;
pub use words::{join_command, split_command};

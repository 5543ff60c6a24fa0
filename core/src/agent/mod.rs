//! Pure: adapters and prompts become a [`LaunchPlan`]. Nothing here spawns or reads anything.

mod plan;

pub use plan::LaunchPlan;

//! The panels, drawn from scenes made by hand.

mod behaviour;
mod graph;
mod pictures;
mod software;

use egui_kittest::Harness;
use perseverance::window::commands::Command;

use crate::support::stage::Stage;

/// The commands sent since this was last asked.
fn sent(harness: &mut Harness<Stage>) -> Vec<Command> {
    harness.run_steps(3);
    std::mem::take(&mut harness.state_mut().sent)
}

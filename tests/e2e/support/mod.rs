mod sandbox;

pub use sandbox::{Sandbox, standin, wait_for};

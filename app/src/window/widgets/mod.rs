//! The controls that panels are made of. Each has an accessible name and shows keyboard focus.

mod button;
mod inputs;
mod keyboard;
mod layout;
mod mark;
mod row;
mod text;

pub use button::Button;
pub use inputs::{area, field, menu, menu_item, popup, segmented, select, stepper, switch};
pub use keyboard::{focus_ring, hold_keys, steps};
pub use layout::{group, heading, keycap, notice, page, rule, spread};
pub use mark::Mark;
pub use row::Row;
pub use text::{Line, ago, count, label, prose, span, visible};

//! Starting, following and ending the work on tickets.

mod key;
pub mod worktree;

pub use key::TicketKey;

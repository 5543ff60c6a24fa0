//! Starting, following and ending the work on tickets.

mod key;

pub use key::TicketKey;

//! Starting, following and ending the work on tickets.

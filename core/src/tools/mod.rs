//! The tools that are served to agents.

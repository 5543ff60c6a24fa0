//! Reads maps from Markdown files and from GitHub, and keeps them fresh.

//! The operator's own environment, and what programs resolve to in it.

//! The built-in memory, and recommendations from it.

//! The `--history` flag.

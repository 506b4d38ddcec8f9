//! Data files and their profiles.
#![cfg(feature = "files")]

mod reference;

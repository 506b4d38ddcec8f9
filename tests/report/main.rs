//! The HTML pages.
#![cfg(feature = "cli")]

mod curves;

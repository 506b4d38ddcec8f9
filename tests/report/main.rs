//! The HTML pages.
#![cfg(feature = "cli")]

mod browser;
mod command;
mod curves;
mod pages;
mod studies;

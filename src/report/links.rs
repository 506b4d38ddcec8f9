//! The addresses of the dashboard's pages.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

fn encoded(name: &str) -> String {
    utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()
}

pub(super) fn study(study: &str) -> String {
    format!("/study?study={}", encoded(study))
}

pub(super) fn task(study: &str, task: &str) -> String {
    format!("/task?study={}&task={}", encoded(study), encoded(task))
}

/// Its number is still to be added.
pub(super) fn trial(study: &str, task: &str) -> String {
    format!("/trial?study={}&task={}&number=", encoded(study), encoded(task))
}

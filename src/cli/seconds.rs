//! A flag's number of seconds.

use std::time::Duration;

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|s| !s.is_zero()).ok_or("give a number of seconds above 0, such as 90 or 0.5")
}

//! Numbers and names as a page shows them.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use crate::space::{Params, Space, Value};
use crate::trial::Direction;

/// `number` to this many significant digits, but 32768 and not 32770, with no trailing zeros.
pub(super) fn rounded(number: f64, digits: usize) -> String {
    let whole_digits = number.abs().log10().min(6.0) as usize + 1;
    let digits = if whole_digits <= 6 { digits.max(whole_digits) } else { digits };
    let rounded = format!("{number:.*e}", digits - 1).parse().ok().filter(|n: &f64| n.is_finite());
    let rounded = rounded.unwrap_or(number) + 0.0;
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A name cut to fit in a plot, and without the control characters that XML forbids. Long names
/// often differ only at their end, so the middle goes.
pub(super) fn shortened(name: &str, most: usize) -> String {
    let mut letters: Vec<char> =
        name.chars().map(|own| if own.is_control() { ' ' } else { own }).collect();
    if letters.len() > most.max(1) {
        let kept = most.saturating_sub(1);
        letters.splice(kept / 3..letters.len() - (kept - kept / 3), ['…']);
    }
    letters.into_iter().collect()
}

/// A metric with its direction.
pub(super) fn label(metric: &crate::Objective) -> String {
    format!("{} ({})", metric.name(), &metric.direction().name()[..3])
}

/// A trial's result.
pub(super) fn score(number: f64) -> String {
    rounded(number, 6)
}

/// A parameter's value in a table. Text that would read as another kind of value is quoted.
pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::Float(number) => rounded(*number, 4),
        Value::Text(text) if text.is_empty() || serde_json::from_str::<Value>(text).is_ok() => {
            value.quoted()
        }
        other => other.to_string(),
    }
}

/// A table's columns: the space's parameters, then those that only older settings have.
pub(super) fn parameter_names<'a>(
    space: Option<&'a Space>,
    settings: impl Iterator<Item = &'a Params>,
) -> Vec<&'a str> {
    let current = space.into_iter().flat_map(Space::iter).map(|(name, _)| name);
    let used = settings.flat_map(Params::iter).map(|(name, _)| name);
    let mut known = HashSet::new();
    current.chain(used).filter(|&name| known.insert(name)).collect()
}

pub(super) fn better(direction: Direction) -> &'static str {
    match direction {
        Direction::Minimize => "lower",
        Direction::Maximize => "higher",
    }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.0995), 100.0 * share)
}

pub(super) fn duration(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..0.9995 => format!("{:.0} ms", 1e3 * seconds),
        seconds @ ..120.0 => format!("{seconds:.1} s"),
        seconds @ ..7200.0 => format!("{:.1} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

/// In UTC, since a page may be read anywhere.
pub(super) fn moment(time: SystemTime) -> Option<String> {
    Some(jiff::Timestamp::try_from(time).ok()?.strftime("%Y-%m-%d %H:%M:%S").to_string())
}

//! Working a space out from the settings that were tried.

use std::collections::HashMap;

use super::batch::{Cells, Columns, cell};
use crate::error::Result;
use crate::space::conditions::{self, Condition, Inferred, MOST_LEVELS, Switch};
use crate::space::{LARGEST_INT, Param, Params, Space, Value};

/// A column with more different numbers than this is a range, whatever else it holds.
pub(super) const MOST_LISTED_NUMBERS: usize = 20;
const MOST_CHOICES: usize = 1_000;

/// The different values of a column, or `None` if there are more than `most`.
pub(super) fn levels<'a>(rows: &[&'a Cells], column: usize, most: usize) -> Option<Vec<&'a Value>> {
    let mut levels: Vec<&Value> = Vec::new();
    for value in rows.iter().filter_map(|cells| cell(cells, column)) {
        if !levels.contains(&value) {
            levels.push(value);
        }
        if levels.len() > most {
            return None;
        }
    }
    Some(levels)
}

/// Finds the parameter whose value decides whether another one is there.
pub(super) struct Conditions<'a> {
    rows: &'a [&'a Cells],
    /// The columns that could be parents, and in how many rows each has a value.
    switches: Vec<(Switch<'a>, usize)>,
}

impl<'a> Conditions<'a> {
    pub fn of(columns: &'a Columns, rows: &'a [&'a Cells]) -> Self {
        let switch = |(column, name)| {
            let levels = levels(rows, column, MOST_LEVELS)?;
            // A number that seldom repeats would explain any pattern of blanks.
            let repeats = levels.iter().all(|level| matches!(level, Value::Int(_)))
                && rows.len() >= 3 * levels.len();
            (repeats || levels.iter().any(|level| level.as_f64().is_none())).then(|| {
                let values = || rows.iter().map(|cells| cell(cells, column));
                let switch = Switch::new(name, levels.into_iter().cloned().collect(), values());
                (switch, values().flatten().count())
            })
        };
        Self { rows, switches: columns.kept().filter_map(switch).collect() }
    }

    /// The one condition that explains every blank of `child`. A table's blanks have other causes
    /// too, and with enough conditions some would fit by chance.
    pub fn parent(&self, child: usize) -> Option<Condition> {
        let (with, without): (Vec<_>, Vec<_>) =
            (0..self.rows.len()).partition(|&row| cell(self.rows[row], child).is_some());
        // A child is always rarer than its parent, so no cycle can arise.
        let parents = self.switches.iter().filter(|(_, filled)| *filled > with.len());
        let Inferred { mut conditions, unexplained } =
            conditions::infer(&[], parents.map(|(switch, _)| switch), &with, without);
        conditions.pop().filter(|_| conditions.is_empty() && unexplained == 0)
    }
}

/// The space of some complete trials. `hints` are partial settings that it must have room for,
/// and a parameter in `declared` keeps its range or choices.
pub(super) fn space(
    columns: &Columns,
    rows: &[&Cells],
    hints: &[Cells],
    declared: &HashMap<String, Param>,
) -> Result<Space> {
    let conditions = Conditions::of(columns, rows);
    let all: Vec<&Cells> = rows.iter().copied().chain(hints).collect();
    let used = columns
        .kept()
        .filter(|(column, _)| rows.iter().any(|cells| cell(cells, *column).is_some()));
    let params = used.filter_map(|(column, name)| {
        let param = searchable(declared.get(name).cloned().or_else(|| param(&all, column))?);
        Some(match conditions.parent(column) {
            Some((parent, values)) => (name, param.when(parent, values)),
            None => (name, param),
        })
    });
    Space::new(params)
}

/// Whole numbers too large for a space, such as seeds of 63 bits, become real ones.
fn searchable(param: Param) -> Param {
    match param.bounds() {
        Some((low, high)) if param.is_int() && low.abs().max(high.abs()) >= LARGEST_INT as f64 => {
            let range = Param::float(low, high);
            if param.is_log() { range.log() } else { range }
        }
        _ => param,
    }
}

/// A space's bounds and choices, as hints.
pub(super) fn extremes(space: &Space) -> impl Iterator<Item = Params> {
    space.iter().flat_map(|(name, param)| {
        let bounds = param.bounds().into_iter().flat_map(|(low, high)| [low, high]);
        let choices = param.choices().unwrap_or_default().iter().cloned();
        bounds
            .map(|bound| param.value(bound))
            .chain(choices)
            .map(move |value| Params::new().with(name, value))
    })
}

/// `None` for a column that is empty, or is text that hardly repeats.
fn param(rows: &[&Cells], column: usize) -> Option<Param> {
    let values = || rows.iter().filter_map(|cells| cell(cells, column));
    let numbers: Vec<f64> = values().filter_map(Value::as_f64).collect();
    let is_range = numbers.len() == values().count()
        || (2 * numbers.len() > values().count()
            && levels(rows, column, MOST_LISTED_NUMBERS).is_none());
    if !is_range {
        return Some(Param::choice(levels(rows, column, MOST_CHOICES)?.into_iter().cloned()));
    }
    let low = numbers.iter().copied().reduce(f64::min)?;
    let high = numbers.iter().copied().reduce(f64::max)?;
    let range = match values().any(|value| matches!(value, Value::Float(_))) {
        true => Param::float(low, high),
        false => Param::int(low as i64, high as i64),
    };
    Some(if looks_logarithmic(&numbers, low, high) { range.log() } else { range })
}

/// Whether numbers that span a decade are likelier under a log-uniform than a uniform density.
fn looks_logarithmic(numbers: &[f64], low: f64, high: f64) -> bool {
    let mean_log = || numbers.iter().map(|number| number.ln()).sum::<f64>() / numbers.len() as f64;
    low > 0.0 && high >= 10.0 * low && mean_log() + (high / low).ln().ln() < (high - low).ln()
}

/// A parameter in a few words, such as `gamma 0.001 to 10.0 log if kernel is rbf`.
pub(super) fn describe(name: &str, param: &Param) -> String {
    const LISTED: usize = 8;
    let list = |values: &[Value]| {
        let listed: Vec<_> = values.iter().take(LISTED).map(Value::to_string).collect();
        listed.join("|") + if values.len() > LISTED { "|…" } else { "" }
    };
    let mut words = match param.range() {
        Some(range) if range.whole => format!("{name} {} to {}", range.low, range.high),
        Some(range) => format!("{name} {:.3e} to {:.3e}", range.low, range.high),
        None => format!("{name} {}", list(param.choices().unwrap_or_default())),
    };
    if param.range().is_some_and(|range| range.log) {
        words += " log";
    }
    for (parent, values) in &param.conditions {
        words += &format!(" if {parent} is {}", list(values));
    }
    words
}

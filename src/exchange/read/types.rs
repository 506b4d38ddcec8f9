//! Whether a table's numbers are whole or real, which its text may blur.

use crate::data::Numbers;
use crate::exchange::batch::{Batch, cell};
use crate::space::Value;

/// Whole numbers are exact in a float up to here.
pub(super) const LARGEST_WHOLE: f64 = 9e15;

/// What a column of numbers has in it.
#[derive(Default)]
struct Seen {
    gaps: bool,
    points: bool,
    fractions: bool,
    /// Anything but `1.0`.
    others: bool,
    /// 1 and 1.0, which differ in meaning where both are tried.
    ones: [bool; 2],
}

/// Makes each column of numbers all whole or all real. `is_typed` if the file tells 2 from 2.0.
pub(super) fn unify_numbers(batch: &mut Batch, numbers: Numbers, is_typed: bool) {
    let number = |value: &Value| match value {
        Value::Text(text) if !is_typed => numbers.parse(text).filter(|number| number.is_finite()),
        other => other.as_f64(),
    };
    let survey = |column: usize| {
        let mut seen = Seen::default();
        for value in batch.settings().map(|cells| cell(cells, column)) {
            seen.gaps |= value.is_none();
            let Some(value) = value.filter(|value| **value != Value::Null) else { continue };
            let (number, is_int) = (number(value)?, matches!(value, Value::Int(_)));
            seen.points |= matches!(value, Value::Float(_));
            seen.fractions |= number.fract() != 0.0 || (number.abs() >= LARGEST_WHOLE && !is_int);
            seen.others |= *value != Value::Float(1.0);
            seen.ones[usize::from(is_int)] |= number == 1.0;
        }
        Some(seen)
    };
    let columns: Vec<Option<Seen>> = (0..batch.columns.names.len()).map(survey).collect();
    // pandas writes 2 as 2.0 in every column with a gap, which may be in a row that was skipped.
    let has_skipped = batch.tasks.iter().any(|task| !task.skipped.is_empty());
    let is_bare = |seen: &Seen| seen.gaps && seen.others && !seen.points;
    let may_pad = !is_typed && !columns.iter().flatten().any(is_bare);
    for (column, seen) in columns.into_iter().enumerate() {
        let Some(seen) = seen.filter(|seen| !(is_typed && seen.ones == [true; 2])) else {
            continue;
        };
        // Nobody tunes a count that is always 1, but a share such as `max_features` often is.
        let is_padded = may_pad && (seen.gaps || has_skipped) && seen.others;
        let is_whole = !seen.fractions && (is_padded || !seen.points);
        for value in batch.settings_mut().filter_map(|cells| cells.get_mut(column)?.as_mut()) {
            match number(value) {
                Some(number) if !is_whole => *value = Value::Float(number),
                Some(number) if !matches!(value, Value::Int(_)) => {
                    *value = Value::Int(number as i64)
                }
                _ => {}
            }
        }
    }
}

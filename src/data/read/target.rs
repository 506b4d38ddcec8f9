//! Turns the target column into classes, or says why it has none.

use std::collections::HashSet;

use super::collector::Collector;
use crate::data::columns::{count_codes, identifies_rows};
use crate::data::names::quoted;
use crate::data::{Cells, limits};
use crate::{Error, Result};

const WAY_OUT: &str = "name the column of classes with --target";

/// The classes' names and each row's class, which may be missing. `place` names the column.
pub(super) fn classes(cells: &Cells, forced: bool, place: &str) -> Result<(Vec<String>, Vec<u32>)> {
    let refuse = |problem: String| Err(Error::data(format!("the target, {place}, {problem}")));
    let (classes, labels) = match cells {
        Cells::Nominal { levels, codes } => (levels.clone(), codes.clone()),
        Cells::Numeric(values) if is_continuous(values) => {
            return refuse(format!(
                "is continuous: it has many different numbers, and scot's learners need classes; \
                 {WAY_OUT}, or give this one to --nominal if each number is a class"
            ));
        }
        Cells::Numeric(values) => {
            return classes(&Collector::of_numbers(values).into_nominal_as_spelt(), true, place);
        }
    };
    let counts = count_codes(&labels, classes.len());
    let occurring: Vec<&String> = classes
        .iter()
        .zip(&counts)
        .filter(|(_, count)| **count > 0)
        .map(|(name, _)| name)
        .collect();
    match occurring[..] {
        [] => refuse(format!("has no values; {WAY_OUT}")),
        [only] => refuse(format!(
            "has only one class, {}, and at least two are needed; {WAY_OUT}",
            quoted(only)
        )),
        _ if !forced && identifies_rows(occurring.len(), counts.iter().sum()) => {
            refuse(format!("has a different value in nearly every row, like an ID; {WAY_OUT}"))
        }
        _ => {
            let within = limits::CLASSES.check(classes.len());
            within
                .map(|()| (classes, labels))
                .map_err(|error| error.at(format_args!("the target, {place}")))
        }
    }
}

/// Whether numbers are a quantity. Ratings and codes repeat, and codes leave no gaps.
fn is_continuous(values: &[f64]) -> bool {
    let present = values.iter().filter(|value| !value.is_nan());
    let rows = present.clone().count();
    let distinct =
        present.clone().map(|value| (value + 0.0).to_bits()).collect::<HashSet<_>>().len();
    let whole = present.clone().all(|value| value.fract() == 0.0);
    let are_codes = whole && present.clone().all(|value| (0.0..=distinct as f64).contains(value));
    let are_classes = match distinct {
        0..=2 => true,
        3..=10 if whole => distinct < rows,
        3..=10 => distinct * 5 <= rows,
        11..=30 if whole => distinct * 3 <= rows,
        _ => are_codes && distinct * 5 <= rows,
    };
    !are_classes
}

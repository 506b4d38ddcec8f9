//! Reads the target column as classes or as a quantity, or says why it is neither.

use std::collections::HashSet;

use super::collector::Collector;
use super::dates::is_local_date;
use super::quantity::Quantity;
use crate::data::columns::{count_codes, identifies_rows};
use crate::data::names::quoted;
use crate::data::{Cells, Kind, limits};
use crate::{Error, Result};

const WAY_OUT: &str = "name the column of classes with --target";

/// The classes' names and each row's class, which may be missing.
pub(super) type Classes = (Vec<String>, Vec<u32>);

fn refusal(place: &str, problem: &str) -> Error {
    Error::data(format!("the target, {place}, {problem}"))
}

/// The target as a `kind`: categories for classes, and numbers for a quantity.
pub(super) fn as_kind(cells: &Cells, kind: Kind, forced: bool, place: &str) -> Result<Cells> {
    match (kind, cells) {
        (Kind::Classification, _) => {
            classes(cells, forced, place).map(|(levels, codes)| Cells::Nominal { levels, codes })
        }
        (Kind::Regression, Cells::Nominal { .. }) => Err(refusal(
            place,
            "is categories, and regression needs numbers; name another with --target, \
             or drop --kind regression",
        )),
        _ if cells.is_constant() => Err(refusal(place, "never varies; name another with --target")),
        _ => Ok(cells.clone()),
    }
}

/// The classes for a learner that has not been told that there are any.
pub(super) fn plausible_classes(cells: &Cells, forced: bool, place: &str) -> Result<Classes> {
    if matches!(cells, Cells::Numeric(values) if is_continuous(values)) {
        let problem = format!(
            "is continuous: it has many different numbers, and scot's learners need classes; \
             {WAY_OUT}, or give this one to --nominal if each number is a class"
        );
        return Err(refusal(place, &problem));
    }
    classes(cells, forced, place)
}

/// `forced` allows a different class in nearly every row. `place` names the column.
pub(super) fn classes(cells: &Cells, forced: bool, place: &str) -> Result<Classes> {
    let refuse = |problem: String| Err(refusal(place, &problem));
    let (classes, labels) = match cells {
        Cells::Nominal { levels, codes } => (levels.clone(), codes.clone()),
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

/// A warning if words were more likely meant as something else. `quantity` is what they look like.
pub(super) fn doubt(cells: &Cells, quantity: Option<&Quantity>, place: &str) -> Option<String> {
    let Cells::Nominal { levels, codes } = cells else { return None };
    let counts = count_codes(codes, levels.len());
    let (classes, rows) =
        (counts.iter().filter(|&&count| count > 0).count(), counts.iter().sum::<usize>());
    let likeness = match quantity {
        Some(Quantity::Dates(_)) => "holds dates",
        Some(_) => "holds amounts, which --kind regression reads as such",
        None if levels.iter().all(|level| is_local_date(level)) => "holds dates",
        None if classes > 20 && classes * 2 > rows => "seldom repeats a value",
        None => return None,
    };
    Some(format!(
        "the target, {place}, {likeness}; it is read as {classes} classes in {rows} rows, \
         which --nominal confirms; otherwise {WAY_OUT}"
    ))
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

//! The first trials of a task with no past tasks.

use super::Choice;
use super::observations::Observations;
use super::search::Search;
use crate::trial::Origin;

/// People put a range around the value that they expect, and most parameters add or take away
/// capacity. So the first trials have all numbers in the middle, all high and all low.
const DIAGONAL: [f64; 3] = [0.5, 0.8, 0.25];
/// Under a time budget the low corner, which is usually the cheap one, comes first.
const THRIFTY_DIAGONAL: [f64; 2] = [0.25, 0.5];
/// How much of its range a number may be moved over by a Sobol point, on the diagonal and after it.
const JITTER: f64 = 0.1;
const REACH: f64 = 0.8;

/// `None` once there are enough results for a model.
pub(super) fn suggest(search: &mut Search, target: &Observations) -> Option<Choice> {
    let (number, finished) = (search.number(), target.finished());
    let diagonal = if search.costs.is_some() { &THRIFTY_DIAGONAL[..] } else { &DIAGONAL };
    let point = match diagonal.get(number) {
        Some(&level) => search.sobol_within(level, JITTER),
        None if number == diagonal.len() => search.sobol_within(0.5, REACH),
        None if finished.len() < 2 => search.sobol(),
        None => return None,
    };
    Some((point, Origin::Exploration))
}

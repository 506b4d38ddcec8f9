//! Data sets that the built-in memory holds under two names.

/// Statlog's heart data is drawn from the Cleveland patients.
const TWINS: [[&str; 2]; 3] =
    [["car-evaluation", "car"], ["horse-colic-surgical", "colic"], ["statlog-heart", "heart-c"]];

/// Whether an experiment on one must leave out the other.
pub fn same_data(a: &str, b: &str) -> bool {
    a == b || TWINS.iter().any(|pair| pair.contains(&a) && pair.contains(&b))
}

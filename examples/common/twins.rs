//! Data sets that share their rows under different names.

/// Statlog's heart data is drawn from the Cleveland patients.
const TWINS: [&[&str]; 4] = [
    &["car-evaluation", "car"],
    &["horse-colic-surgical", "colic"],
    &["statlog-heart", "heart-c"],
    &["mfeat_factors", "mfeat_morphological", "mfeat_zernike"],
];

/// Whether an experiment on one must leave out the other.
pub fn same_data(a: &str, b: &str) -> bool {
    a == b || TWINS.iter().any(|twins| twins.contains(&a) && twins.contains(&b))
}

//! Dynamic time warping between two spectra.

/// Local cost |a − b|, counted twice on a diagonal step; no window and no normalisation.
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    let mut costs = vec![f64::INFINITY; b.len()];
    for (row, x) in a.iter().enumerate() {
        let (mut diagonal, mut left) = (f64::INFINITY, f64::INFINITY);
        if row == 0 {
            left = 0.0;
        }
        for (cost, y) in costs.iter_mut().zip(b) {
            let local = (x - y).abs();
            let above = *cost;
            left = (diagonal + local).min(above).min(left) + local;
            (diagonal, *cost) = (above, left);
        }
    }
    costs.last().copied().unwrap_or(f64::INFINITY)
}

//! Resilient propagation (Riedmiller and Braun, 1993). Only the gradient's signs count, so each of
//! a hundred variables moves at its own pace, and rounding does not change the path.

use super::Vector;

/// About the least of a cost, from 0. `gradient` gives `None` where the cost is undefined, which
/// ends the descent at the point before.
pub(crate) fn minimise(
    count: usize,
    steps: usize,
    mut gradient: impl FnMut(&Vector) -> Option<Vector>,
) -> Vector {
    let mut at = Vector::zeros(count);
    let (mut before, mut last, mut sizes) = (at.clone(), at.clone(), Vector::repeat(count, 0.25));
    for _ in 0..steps {
        let Some(slopes) = gradient(&at).filter(|own| own.sum().is_finite()) else { return before };
        before.copy_from(&at);
        for (index, &slope) in slopes.iter().enumerate() {
            let turn = slope * last[index];
            if turn < 0.0 || slope.abs() < 1e-9 {
                (sizes[index], last[index]) = (0.5 * sizes[index], 0.0);
                continue;
            }
            sizes[index] = f64::min(sizes[index] * if turn > 0.0 { 1.3 } else { 1.0 }, 1.5);
            (at[index], last[index]) = (at[index] - sizes[index] * slope.signum(), slope);
        }
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_bottom_of_a_bowl_on_any_scale() {
        let (bottom, scales) = (Vector::from(vec![-7.0, 0.1]), Vector::from(vec![1e-3, 1e6]));
        let found = minimise(2, 40, |at| Some((at - &bottom).component_mul(&scales)));
        assert!((found - bottom).amax() < 0.01);
    }
}

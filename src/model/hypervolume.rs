//! Pareto fronts, and the boxes that make up what a front does not dominate.

use super::acquisition::expected_improvement;

/// The indices of the points that no other beats, in lexical order of the points. One point beats
/// another if it is nowhere higher and somewhere lower.
pub(crate) fn non_dominated(points: &[Vec<f64>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a].partial_cmp(&points[b]).unwrap_or(std::cmp::Ordering::Equal));
    let mut front: Vec<usize> = Vec::new();
    for index in order {
        let beats = |&earlier: &usize| {
            let (earlier, point) = (&points[earlier], &points[index]);
            earlier != point && earlier.iter().zip(point).all(|(a, b)| a <= b)
        };
        if !front.iter().rev().any(beats) {
            front.push(index);
        }
    }
    front
}

/// What some points of the unit cube leave undominated below (1, …, 1), as disjoint boxes.
pub(crate) struct Undominated {
    /// For each axis: −∞, the front's coordinates in rising order, and 1.
    cuts: Vec<Vec<f64>>,
    /// For each box and axis, the indices of its lower and its upper cut.
    boxes: Vec<Vec<(usize, usize)>>,
}

impl Undominated {
    pub fn by(points: &[Vec<f64>], axes: usize) -> Self {
        let front: Vec<&Vec<f64>> = non_dominated(points).into_iter().map(|i| &points[i]).collect();
        let cuts_of = |axis: usize| {
            let mut cuts: Vec<f64> = front.iter().map(|point| point[axis]).collect();
            cuts.extend([f64::NEG_INFINITY, 1.0]);
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            cuts
        };
        let cuts: Vec<Vec<f64>> = (0..axes).map(cuts_of).collect();
        let mut boxes = vec![cuts.iter().map(|cuts| (0, cuts.len() - 1)).collect()];
        for point in front {
            let index = |(cuts, x): (&Vec<f64>, &f64)| cuts.partition_point(|cut| cut < x);
            let corner: Vec<usize> = cuts.iter().zip(point).map(index).collect();
            boxes = boxes.into_iter().flat_map(|sides| beside(sides, &corner)).collect();
        }
        Self { cuts, boxes }
    }

    /// Σ over the boxes of Π over the axes of F(upper) − F(lower), where F(−∞) is 0.
    fn measure(&self, integral: impl Fn(usize, f64) -> f64) -> f64 {
        let along = |(axis, cuts): (usize, &Vec<f64>)| -> Vec<f64> {
            std::iter::once(0.0).chain(cuts[1..].iter().map(|&cut| integral(axis, cut))).collect()
        };
        let integrals: Vec<Vec<f64>> = self.cuts.iter().enumerate().map(along).collect();
        let of_box = |sides: &Vec<(usize, usize)>| -> f64 {
            sides.iter().zip(&integrals).map(|(&(low, high), at)| at[high] - at[low]).product()
        };
        self.boxes.iter().map(of_box).sum()
    }

    /// 1 less the hypervolume of the points.
    #[cfg(any(test, feature = "replay"))]
    pub fn volume(&self) -> f64 {
        self.measure(|_, cut| cut)
    }

    /// The expected gain in hypervolume from a point with independent normal coordinates, each
    /// given by its mean and deviation (Yang, Emmerich, Deutz and Bäck, 2019).
    /// Nothing is gained below an axis's floor.
    pub fn expected_gain(&self, point: &[(f64, f64)], floors: &[f64]) -> f64 {
        let up_to = |axis: usize, cut| expected_improvement(point[axis].0, point[axis].1, cut);
        let lost: Vec<f64> = (0..).zip(floors).map(|(axis, &floor)| up_to(axis, floor)).collect();
        self.measure(|axis, cut| (up_to(axis, cut) - lost[axis]).max(0.0))
    }
}

/// What is left of a box without all that lies above a corner.
fn beside(mut sides: Vec<(usize, usize)>, corner: &[usize]) -> Vec<Vec<(usize, usize)>> {
    if sides.iter().zip(corner).any(|(side, &cut)| side.1 <= cut) {
        return vec![sides];
    }
    let below = |(axis, &cut): (usize, &usize)| {
        let mut part = (sides[axis].0 < cut).then(|| sides.clone())?;
        (part[axis].1, sides[axis].0) = (cut, cut);
        Some(part)
    };
    corner.iter().enumerate().filter_map(below).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    /// On a coarse grid, so that coordinates tie.
    fn points(count: usize, axes: usize, seed: u64) -> Vec<Vec<f64>> {
        let matrix = random_matrix(count, axes, seed).map(|x| (x * 12.0).round() / 12.0);
        matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
    }

    fn by_inclusion_and_exclusion(points: &[Vec<f64>], axes: usize) -> f64 {
        let of_subset = |subset: u32| {
            let members = || (0..points.len()).filter(move |index| subset >> index & 1 == 1);
            let side = |axis: usize| 1.0 - members().map(|i| points[i][axis]).fold(0.0, f64::max);
            -(-1f64).powi(subset.count_ones() as i32) * (0..axes).map(side).product::<f64>()
        };
        (1..1 << points.len()).map(of_subset).sum()
    }

    #[test]
    fn the_hypervolume_agrees_with_inclusion_and_exclusion() {
        for seed in 0..200 {
            let (count, axes) = (seed as usize % 11, 1 + seed as usize % 4);
            let points = points(count, axes, seed);
            let ours = 1.0 - Undominated::by(&points, axes).volume();
            assert!((ours - by_inclusion_and_exclusion(&points, axes)).abs() < 1e-12, "{points:?}");
        }
    }

    #[test]
    fn the_expected_gain_agrees_with_quadrature() {
        let front = [[0.1, 0.7], [0.33, 0.45], [0.6, 0.2], [0.7, 0.8]].map(Vec::from);
        let spread = [(0.3, 0.05), (0.4, 0.08)];
        let (before, mut sum) = (by_inclusion_and_exclusion(&front, 2), 0.0);
        let nodes = || (-45..=45).map(|step| f64::from(step) / 10.0);
        for (a, b) in nodes().flat_map(|a| nodes().map(move |b| (a, b))) {
            let point = vec![spread[0].0 + a * spread[0].1, spread[1].0 + b * spread[1].1];
            let after = by_inclusion_and_exclusion(&[&front[..], &[point]].concat(), 2);
            sum += (after - before) * 0.01 * (-0.5 * (a * a + b * b)).exp() / std::f64::consts::TAU;
        }
        let ours = Undominated::by(&front, 2).expected_gain(&spread, &[-9.0; 2]);
        assert!(sum > 1e-3 && (ours / sum - 1.0).abs() < 2e-3, "{ours} against {sum}");
    }

    #[test]
    fn equal_points_share_the_front() {
        let points = [[2.0, 1.0], [1.0, 2.0], [2.0, 2.0], [1.0, 2.0], [1.0, 3.0]].map(Vec::from);
        assert_eq!(non_dominated(&points), [1, 3, 0]);
    }
}

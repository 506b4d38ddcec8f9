//! Dynamic time warping between two spectra.

/// A spectrum with up to this many components is compared exactly.
const EXACT: usize = 512;
/// The same where every pair of many spectra is compared.
const ROUGH: usize = 24;

/// Local cost |a − b|, counted twice on a diagonal step; no window and no normalisation.
///
/// So a step pays the cost once for each component that it moves past, and that is what lets one
/// value stand for a run of them. The time is then bounded whatever the spectra's lengths.
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    warp(&runs(a, EXACT), &runs(b, EXACT))
}

/// A spectrum in few enough runs to be compared with many others.
pub(super) struct Outline(Vec<Run>);

impl Outline {
    pub fn of(spectrum: &[f64]) -> Self {
        Self(runs(spectrum, ROUGH))
    }

    pub fn distance(&self, other: &Self) -> f64 {
        warp(&self.0, &other.0)
    }
}

struct Run {
    mean: f64,
    length: f64,
}

/// Past `most` components, half that many are kept, and the flat tail is averaged in as many runs.
fn runs(spectrum: &[f64], most: usize) -> Vec<Run> {
    let kept = if spectrum.len() <= most { spectrum.len() } else { most / 2 };
    let (head, tail) = spectrum.split_at(kept);
    let run = |shares: &[f64]| {
        let length = shares.len() as f64;
        Run { mean: shares.iter().sum::<f64>() / length, length }
    };
    let tail = tail.chunks(tail.len().div_ceil(most / 2).max(1));
    head.chunks(1).chain(tail).map(run).collect()
}

fn warp(a: &[Run], b: &[Run]) -> f64 {
    let mut costs = vec![f64::INFINITY; b.len()];
    for (row, x) in a.iter().enumerate() {
        let mut diagonal = f64::INFINITY;
        let mut left = if row == 0 { 0.0 } else { f64::INFINITY };
        for (cost, y) in costs.iter_mut().zip(b) {
            let local = (x.mean - y.mean).abs();
            let (down, across) = (local * x.length, local * y.length);
            let above = *cost;
            left = ((diagonal + across).min(above) + down).min(left + across);
            (diagonal, *cost) = (above, left);
        }
    }
    costs.last().copied().unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn power_law(length: usize, exponent: f64) -> Vec<f64> {
        let raw: Vec<f64> = (1..=length).map(|rank| (rank as f64).powf(-exponent)).collect();
        let total: f64 = raw.iter().sum();
        raw.iter().map(|value| value / total).collect()
    }

    #[test]
    fn a_diagonal_step_costs_twice_and_the_first_cell_once() {
        // 0.25 for the first cell, then 2 × 0.25; going round by a corner costs 0.5 as well.
        assert_eq!(distance(&[0.75, 0.25], &[0.5, 0.5]), 0.75);
        assert_eq!(distance(&[1.0], &[0.5, 0.25, 0.25]), 2.0);
    }

    #[test]
    fn long_spectra_are_within_a_hundredth_of_their_exact_distance() {
        let whole = |spectrum: &[f64]| -> Vec<Run> {
            spectrum.iter().map(|&mean| Run { mean, length: 1.0 }).collect()
        };
        let shapes = [(10, 1.0), (200, 0.5), (300, 2.0), (784, 1.0), (1_000, 0.2), (3_000, 0.7)];
        let spectra = shapes.map(|(length, exponent)| power_law(length, exponent));
        for a in &spectra {
            assert!(runs(a, EXACT).len() <= EXACT);
            for b in &spectra {
                let (ours, exact) = (distance(a, b), warp(&whole(a), &whole(b)));
                assert!((ours - exact).abs() < 0.01, "{ours} against {exact}");
            }
        }
    }
}

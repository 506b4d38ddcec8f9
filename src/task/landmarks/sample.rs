//! The rows and columns that landmarks are measured on, as standardised matrices.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::index;

use super::largest;
use crate::data::{Cells, MISSING};
use crate::model::ranks::standardise;
use crate::model::{Matrix, Vector};
use crate::task::response::Response;

const FEWEST_ROWS: usize = 30;
const MOST_ROWS: usize = 2_400;
/// Of more columns than this, an even choice is looked at.
const MOST_COLUMNS_SEEN: usize = 1_000;
/// Of more features than this, those that correlate best with the target are kept.
const MOST_FEATURES: usize = 48;
/// Only the most frequent values of a category, and the most frequent classes, get an indicator.
const MOST_LEVELS: usize = 8;
const MOST_CLASSES: usize = 5;
/// In standard deviations. One wild value must not decide a ridge regression's error.
const FARTHEST: f64 = 6.0;

pub(super) struct Sample {
    pub train: Part,
    pub test: Part,
}

/// The targets are centred on the training rows' mean, so a constant predicts 0.
pub(super) struct Part {
    pub features: Matrix,
    pub targets: Matrix,
}

impl Sample {
    pub fn draw(columns: &[&Cells], response: &Response) -> Option<Self> {
        let known = response.numbers().enumerate().filter(|(_, value)| !value.is_nan());
        let known: Vec<usize> = known.map(|(row, _)| row).collect();
        if known.len() < FEWEST_ROWS {
            return None;
        }
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let drawn = index::sample(&mut rng, known.len(), known.len().min(MOST_ROWS));
        let rows: Vec<usize> = drawn.into_iter().map(|index| known[index]).collect();
        let (training, testing) = (rows.len() - rows.len() / 3, rows.len() / 3);

        let mut targets = match response {
            Response::Quantity(values) => vec![standardised(rows.iter().map(|&row| values[row]))],
            // The second indicator of two classes says the same as the first.
            Response::Classes(codes, 2) => indicators(codes, 2, &rows, 1),
            Response::Classes(codes, count) => indicators(codes, *count, &rows, MOST_CLASSES),
        };
        for target in &mut targets {
            target.add_scalar_mut(-target.rows(0, training).mean());
        }
        let targets = Matrix::from_columns(&targets);

        let seen = columns.iter().step_by(columns.len().div_ceil(MOST_COLUMNS_SEEN).max(1));
        let mut features: Vec<Vector> = seen.flat_map(|cells| encoded(cells, &rows)).collect();
        features.retain(|feature| feature.amax() > 0.0);
        let strength = |feature: &Vector| {
            targets.rows(0, training).tr_mul(&feature.rows(0, training)).norm_squared()
        };
        // This order also keeps the order of the columns from breaking ties between splits.
        let kept = largest(&features.iter().map(strength).collect::<Vec<_>>(), MOST_FEATURES);
        let features = Matrix::from_fn(rows.len(), kept.len(), |row, at| features[kept[at]][row]);

        let part = |first, count| Part {
            features: features.rows(first, count).into_owned(),
            targets: targets.rows(first, count).into_owned(),
        };
        (!kept.is_empty()).then(|| Self { train: part(0, training), test: part(training, testing) })
    }
}

fn encoded(cells: &Cells, rows: &[usize]) -> Vec<Vector> {
    match cells {
        Cells::Numeric(values) => vec![standardised(rows.iter().map(|&row| values[row]))],
        Cells::Nominal { levels, codes } => (indicators(codes, levels.len(), rows, MOST_LEVELS))
            .iter()
            .map(|indicator| standardised(indicator.iter().copied()))
            .collect(),
    }
}

/// A missing value is the median.
fn standardised(values: impl Iterator<Item = f64>) -> Vector {
    let values = Vector::from_vec(values.collect());
    let mut present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let median = match present.len() {
        0 => 0.0,
        count => *present.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    };
    let filled = values.map(|value| if value.is_nan() { median } else { value });
    standardise(&filled).map(|score| score.clamp(-FARTHEST, FARTHEST))
}

/// Of levels that are equally frequent, the one that appears first.
fn indicators(codes: &[u32], levels: usize, rows: &[usize], most: usize) -> Vec<Vector> {
    let mut counts = vec![0.0; levels];
    for (place, code) in rows.iter().map(|&row| codes[row]).enumerate().filter(|c| c.1 != MISSING) {
        let count = &mut counts[code as usize];
        *count += if *count == 0.0 { 1.0 + 1.0 / (place + 2) as f64 } else { 1.0 };
    }
    let indicator = |level: usize| {
        Vector::from_fn(rows.len(), |at, _| f64::from(codes[rows[at]] as usize == level))
    };
    largest(&counts, most).into_iter().map(indicator).collect()
}

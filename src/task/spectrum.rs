//! The PCA spectrum of a table (Horváth, Mantovani and de Carvalho, 2021).
//!
//! Z is the n × d matrix of standardised columns, one for each numeric column and one for each
//! value that occurs in a nominal one. ZᵀZ and ZZᵀ have the same eigenvalues but for zeros, so
//! the smaller is built, a block of Z at a time.

use nalgebra::DMatrix;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::index;

use crate::data::{Cells, MISSING, limits, range};
use crate::{Error, Result};

/// Rows or columns of Z in one matrix product.
const BLOCK: usize = 256;
/// The time grows with the cube of Z's smaller side. Past this, a sample of the rows stands for Z.
const LARGEST_EXACT: usize = 5_000;
const SAMPLED_ROWS: usize = 1_000;

/// The number of encoded columns; each component's share of the variance, largest first; and the
/// mean variance of the numeric columns as they are.
pub(super) fn spectrum<'a>(
    columns: impl Iterator<Item = &'a Cells>,
    rows: usize,
) -> Result<(usize, Vec<f64>, Option<f64>)> {
    let (mut numeric, mut nominal) = (Vec::new(), Vec::new());
    for cells in columns.filter(|cells| !cells.is_constant()) {
        match cells {
            Cells::Numeric(values) => numeric.push(Numeric::new(values)),
            Cells::Nominal { levels, codes } => nominal.push(Nominal::new(codes, levels.len())),
        }
    }
    let dimension = numeric.len() + nominal.iter().map(Nominal::width).sum::<usize>();
    if dimension == 0 {
        return Err(Error::data("there is nothing to profile: every column is constant or an ID"));
    }
    limits::COLUMNS.check(dimension)?;
    let products = if dimension.min(rows) > LARGEST_EXACT {
        let sample = index::sample(&mut ChaCha8Rng::seed_from_u64(0), rows, SAMPLED_ROWS);
        row_products(&numeric, &nominal, &sample.into_vec())
    } else if dimension <= rows {
        column_products(&numeric, &nominal, rows, dimension)
    } else {
        row_products(&numeric, &nominal, &Vec::from_iter(0..rows))
    };
    let mut shares: Vec<f64> =
        products.symmetric_eigenvalues().iter().map(|value| value.max(0.0)).collect();
    shares.sort_by(|a, b| b.total_cmp(a));
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    let variances = numeric.iter().map(|column| (column.inverse_deviation * column.scale).powi(-2));
    let variance = variances.sum::<f64>() / numeric.len() as f64;
    Ok((dimension, shares, variance.is_normal().then_some(variance)))
}

/// A column of numbers that varies. A missing value is the mean.
struct Numeric<'a> {
    values: &'a [f64],
    /// A power of two that brings the values near 1, so that no square overflows or vanishes.
    scale: f64,
    mean: f64,
    inverse_deviation: f64,
}

impl<'a> Numeric<'a> {
    fn new(values: &'a [f64]) -> Self {
        let count = values.iter().filter(|value| !value.is_nan()).count() as f64;
        let (low, high) = range(values);
        let scale = (-high.max(-low).log2().floor().clamp(-1000.0, 1000.0)).exp2();
        // Summing offsets from the lowest value keeps the digits of timestamps and the like.
        let mean = low * scale + sum_present(values, |value| value * scale - low * scale) / count;
        let squares = sum_present(values, |value| (value * scale - mean).powi(2));
        Self { values, scale, mean, inverse_deviation: (values.len() as f64 / squares).sqrt() }
    }

    fn standardise(&self, value: f64) -> f64 {
        let score = (value * self.scale - self.mean) * self.inverse_deviation;
        if score.is_nan() { 0.0 } else { score }
    }
}

/// The sum of `term` over the values that are not missing, in eight lanes so that it vectorises.
fn sum_present(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let term = |&value: &f64| if value.is_nan() { 0.0 } else { term(value) };
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += term(value));
    }
    sums.into_iter().chain(rest.iter().map(term)).sum()
}

/// A column of categories that varies. A missing value is the mode.
struct Nominal<'a> {
    codes: &'a [u32],
    /// For each level, its place among those that occur.
    places: Vec<usize>,
    mode: usize,
    /// The share of rows at each place.
    shares: Vec<f64>,
}

impl<'a> Nominal<'a> {
    /// Places go in order of appearance, so the order of the levels changes no digit.
    fn new(codes: &'a [u32], levels: usize) -> Self {
        let mut places = vec![usize::MAX; levels];
        let mut counts: Vec<usize> = Vec::new();
        for &code in codes.iter().filter(|&&code| code != MISSING) {
            let place = &mut places[code as usize];
            if *place == usize::MAX {
                *place = counts.len();
                counts.push(0);
            }
            counts[*place] += 1;
        }
        let mode = (0..counts.len()).rev().max_by_key(|&place| counts[place]).unwrap_or(0);
        counts[mode] += codes.len() - counts.iter().sum::<usize>();
        let shares = counts.iter().map(|&count| count as f64 / codes.len() as f64).collect();
        Self { codes, places, mode, shares }
    }

    fn width(&self) -> usize {
        self.shares.len()
    }

    fn place(&self, row: usize) -> usize {
        self.places.get(self.codes[row] as usize).copied().unwrap_or(self.mode)
    }
}

/// The standard deviation of a column that is 1 in this share of the rows and else 0.
fn indicator_deviation(share: f64) -> f64 {
    (share * (1.0 - share)).sqrt()
}

/// The lower triangle of ZᵀZ, numeric columns first.
///
/// Products with indicator columns are sums and counts, so their cost does not grow with the
/// number of values. They are centred and scaled at the end.
fn column_products(
    numeric: &[Numeric<'_>],
    nominal: &[Nominal<'_>],
    rows: usize,
    dimension: usize,
) -> DMatrix<f64> {
    let numbers = numeric.len();
    let mut products = DMatrix::zeros(dimension, dimension);
    for start in (0..rows).step_by(BLOCK) {
        let block = start..rows.min(start + BLOCK);
        let mut scores = Vec::with_capacity(block.len() * numbers);
        for column in numeric {
            scores.extend(column.values[block.clone()].iter().map(|&x| column.standardise(x)));
        }
        let scores = DMatrix::from_vec(block.len(), numbers, scores);
        let by_row = scores.transpose();
        products.view_mut((0, 0), (numbers, numbers)).gemm(1.0, &by_row, &scores, 1.0);

        let mut offset = numbers;
        let mut indicators: Vec<Vec<usize>> = Vec::with_capacity(nominal.len());
        for column in nominal {
            let ones: Vec<usize> = block.clone().map(|row| offset + column.place(row)).collect();
            for (row, &one) in ones.iter().enumerate() {
                let mut sums =
                    products.generic_view_mut((0, one), (nalgebra::Dyn(numbers), nalgebra::U1));
                sums += by_row.column(row);
            }
            for earlier in &indicators {
                earlier.iter().zip(&ones).for_each(|(&a, &b)| products[(a, b)] += 1.0);
            }
            indicators.push(ones);
            offset += column.width();
        }
    }

    let shares: Vec<f64> = nominal.iter().flat_map(|column| &column.shares).copied().collect();
    for (one, &share) in (numbers..).zip(&shares) {
        let deviation = indicator_deviation(share);
        for number in 0..numbers {
            products[(one, number)] = products[(number, one)] / deviation;
        }
        for (other, &other_share) in (numbers..one).zip(&shares) {
            let centred = products[(other, one)] - rows as f64 * share * other_share;
            products[(one, other)] = centred / (deviation * indicator_deviation(other_share));
        }
        products[(one, one)] = rows as f64;
    }
    products
}

/// ZZᵀ, of these rows.
fn row_products(numeric: &[Numeric<'_>], nominal: &[Nominal<'_>], rows: &[usize]) -> DMatrix<f64> {
    let numbers = numeric.iter().map(|column| {
        rows.iter().map(|&row| column.standardise(column.values[row])).collect::<Vec<f64>>()
    });
    let indicators = nominal.iter().flat_map(|column| {
        column.shares.iter().enumerate().map(move |(place, &share)| {
            let score = |at| (f64::from(at == place) - share) / indicator_deviation(share);
            rows.iter().map(|&row| score(column.place(row))).collect()
        })
    });
    let mut columns = numbers.chain(indicators).peekable();
    let rows = rows.len();
    let mut products = DMatrix::zeros(rows, rows);
    while columns.peek().is_some() {
        let scores = columns.by_ref().take(BLOCK).collect::<Vec<_>>().concat();
        let scores = DMatrix::from_vec(rows, scores.len() / rows, scores);
        products.gemm(1.0, &scores, &scores.transpose(), 1.0);
    }
    products
}

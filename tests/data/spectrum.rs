//! Profiles of columns in memory, against a plain singular value decomposition.

use nalgebra::{DMatrix, DVector};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::Profile;
use scot::data::Columns;

/// The recipe with no shortcuts, for columns that are already filled in and encoded.
fn by_decomposition(columns: &[Vec<f64>]) -> Vec<f64> {
    let varying = columns.iter().filter(|column| column.iter().any(|&value| value != column[0]));
    let standardised: Vec<DVector<f64>> = varying
        .map(|column| {
            let column = DVector::from_column_slice(column);
            column.add_scalar(-column.mean()).normalize()
        })
        .collect();
    let values = DMatrix::from_columns(&standardised).singular_values();
    values.iter().map(|value| value * value / values.norm_squared()).collect()
}

#[test]
fn tall_and_wide_tables_with_gaps_match_the_plain_recipe() {
    for (seed, (rows, numeric, nominal)) in
        (0..).zip([(700, 9, 4), (40, 0, 5), (257, 3, 0), (20, 300, 6), (24, 0, 30)])
    {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut columns = Columns::new().numeric(vec![7.0; rows]);
        let mut encoded = Vec::new();
        for _ in 0..numeric {
            let mut values: Vec<f64> =
                (0..rows).map(|row| random.random::<f64>() + (row % 3) as f64).collect();
            values[0] = values[1..].iter().sum::<f64>() / (rows - 1) as f64;
            columns = columns.numeric([f64::NAN].into_iter().chain(values[1..].to_vec()));
            encoded.push(values);
        }
        for _ in 0..nominal {
            // More than half are 0, so that is the mode.
            let code = |row| if row % 3 < 2 { 0 } else { random.random_range(0..4) };
            let codes: Vec<u8> = (0..rows).map(code).collect();
            columns = columns.nominal([None].into_iter().chain(codes[1..].iter().map(Some)));
            encoded.extend(
                (0..4).map(|level| codes.iter().map(|&code| f64::from(code == level)).collect()),
            );
        }
        let (profile, expected) =
            (Profile::of_columns(&columns, 0).unwrap(), by_decomposition(&encoded));
        assert_eq!(profile.spectrum().len(), expected.len());
        for (ours, plain) in profile.spectrum().iter().zip(expected) {
            assert!((ours - plain).abs() < 1e-10, "seed {seed}: {ours} against {plain}");
        }
    }
}

#[test]
fn the_scale_of_a_column_does_not_matter() {
    let first_share = |scale: f64, shift: f64| {
        let scaled = [1.0, -1.0, 0.5, 0.25].map(|value| value * scale + shift);
        let columns = Columns::new().numeric(scaled).numeric([1.0, 2.0, 4.0, 3.0]);
        Profile::of_columns(&columns, 2).unwrap().spectrum()[0]
    };
    for (scale, shift) in [(1.7e308, 0.0), (1e-300, 0.0), (2e-323, 0.0), (1.0, 1e12)] {
        assert!((first_share(scale, shift) - first_share(1.0, 0.0)).abs() < 1e-9, "{scale}");
    }
}

#[test]
fn columns_that_cannot_be_profiled_are_refused() {
    let refusal = |columns: Columns| Profile::of_columns(&columns, 0).unwrap_err().to_string();
    assert!(refusal(Columns::new()).contains("no columns"));
    assert!(refusal(Columns::new().numeric([1.0, 2.0]).numeric([1.0])).contains("column 2 has 1"));
    assert!(refusal(Columns::new().numeric([1.0, f64::INFINITY])).contains("constant"));
    assert!(refusal(Columns::new().nominal((0..50).map(Some))).contains("ID"));
}

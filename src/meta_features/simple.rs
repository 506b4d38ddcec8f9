//! Counts of rows, columns, categories and classes.

use std::collections::HashSet;

use super::{Measures, named, summary};
use crate::data::{Cells, Dataset, MISSING};

pub(super) fn measure(data: &Dataset) -> Measures {
    let (rows, attributes) = (data.rows() as f64, data.columns.len() as f64);
    let occurring = data.class_counts().into_iter().filter(|&count| count > 0);
    let shares: Vec<f64> = occurring.map(|count| count as f64 / rows).collect();
    let symbols = data.columns.iter().filter_map(|column| match &column.cells {
        Cells::Numeric(_) => None,
        Cells::Nominal { codes, .. } => {
            Some(codes.iter().filter(|&&code| code != MISSING).collect::<HashSet<_>>().len() as f64)
        }
    });
    // As with the authors, the classes count as symbols too.
    let symbols: Vec<f64> = symbols.chain([shares.len() as f64]).collect();
    let nominal = (symbols.len() - 1) as f64;
    let counts = named([
        ("classes", shares.len() as f64),
        ("attributes", attributes),
        ("numeric", attributes - nominal),
        ("nominal", nominal),
        ("samples", rows),
        ("dimensionality", attributes / rows),
        ("numeric_rate", (attributes - nominal) / attributes),
        ("nominal_rate", nominal / attributes),
    ]);
    let sum = named([("symbols_sum", symbols.iter().sum())]);
    [counts, summary("symbols", &symbols), sum, summary("class_prob", &shares)].concat()
}

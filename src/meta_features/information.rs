//! Entropies, in nats. A numeric column is cut into ∛rows bins of equal width.

use super::sample::Sample;
use super::{Measures, mean, named};
use crate::data::Cells;

pub(super) fn entropy(counts: impl IntoIterator<Item = usize>) -> f64 {
    let counts = counts.into_iter().filter(|&count| count > 0).map(|count| count as f64);
    let (total, sum) =
        counts.fold((0.0, 0.0), |(total, sum), count| (total + count, sum + count * count.ln()));
    (total.ln() - sum / total).max(0.0)
}

/// How many rows of each class have each code.
pub(super) fn contingency(
    sample: &Sample,
    codes: impl Iterator<Item = usize>,
    levels: usize,
) -> Vec<Vec<usize>> {
    let mut table = vec![vec![0; sample.members.len()]; levels];
    codes.enumerate().for_each(|(row, code)| table[code][sample.label(row)] += 1);
    table
}

pub(super) fn measure(sample: &Sample) -> Measures {
    let (rows, classes) = (sample.rows() as f64, sample.members.len() as f64);
    let bins = (rows.cbrt().round() as usize).max(2);
    let of_column = |cells: &Cells| {
        // The authors scale a numeric column's entropy by that of √rows bins.
        let (table, most) = match cells {
            Cells::Numeric(values) => {
                let bin = |value: &f64| ((value * bins as f64) as usize).min(bins - 1);
                (contingency(sample, values.iter().map(bin), bins), rows.sqrt().round())
            }
            Cells::Nominal { levels, codes } => (
                contingency(sample, codes.iter().map(|&code| code as usize), levels.len()),
                levels.len() as f64,
            ),
        };
        let own = entropy(table.iter().map(|counts| counts.iter().sum()));
        [own, own / most.max(2.0).ln(), entropy(table.into_iter().flatten())]
    };
    let columns: Vec<[f64; 3]> = sample.columns().map(of_column).collect();
    let [attribute, normalized, joint] =
        [0, 1, 2].map(|at| mean(columns.iter().map(|own| own[at])));
    let class =
        if sample.rows() > 0 { entropy(sample.members.iter().map(Vec::len)) } else { f64::NAN };
    // Rounding must not turn no information into a huge ratio.
    let mutual = Some(attribute + class - joint)
        .filter(|mutual| mutual.is_nan() || *mutual > 1e-12)
        .unwrap_or(0.0);
    named([
        ("class_entropy", class),
        ("normalized_class_entropy", class / classes.ln()),
        ("attribute_entropy", attribute),
        ("normalized_attribute_entropy", normalized),
        ("joint_entropy", joint),
        ("mutual_information", mutual),
        ("equivalent_attributes", class / mutual),
        ("noise_signal_ratio", (attribute - mutual) / mutual),
    ])
}

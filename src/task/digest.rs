//! Hashes that tell whether two profiles were taken of the same data.
//!
//! Numbers count to single precision, so a table is the same whichever program parsed it.

use xxhash_rust::xxh3::Xxh3;

use super::response::Response;
use crate::data::Cells;

/// Of the columns that vary, in any order.
pub(super) fn of_features(columns: &[&Cells]) -> String {
    let of_column = |cells: &&Cells| match cells {
        Cells::Numeric(values) => hash(values.iter().copied()),
        Cells::Nominal { codes, .. } => hash(Response::of_codes(codes).numbers()),
    };
    let varying = columns.iter().filter(|cells| !cells.is_constant());
    format!("{:016x}", varying.map(of_column).fold(0, u64::wrapping_add))
}

pub(super) fn of_target(response: &Response) -> String {
    format!("{:016x}", hash(response.numbers()))
}

fn hash(mut numbers: impl Iterator<Item = f64>) -> u64 {
    // A number past the range of single precision counts whole.
    let rounded = |x: f64| match x as f32 {
        _ if x.is_nan() => u64::MAX,
        single if single.is_normal() => f64::from(single).to_bits(),
        _ => (x + 0.0).to_bits(),
    };
    let (mut hasher, mut block) = (Xxh3::new(), Vec::new());
    loop {
        block.clear();
        numbers.by_ref().take(4_096).for_each(|x| block.extend(rounded(x).to_le_bytes()));
        if block.is_empty() {
            return hasher.digest();
        }
        hasher.update(&block);
    }
}

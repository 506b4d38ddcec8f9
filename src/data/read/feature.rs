//! Which columns are worth keeping as features, and how each is described.

use std::collections::HashSet;

use super::dates::is_local_date;
use crate::data::columns::{MOST_LEVELS, count_codes, identifies_rows};
use crate::data::names::quoted;
use crate::data::{Cells, MISSING, range};

/// Why a column of text would mislead a learner or swamp it, if it would.
pub(super) fn objection_to_levels(levels: &[String], codes: &[u32]) -> Option<String> {
    let counts = count_codes(codes, levels.len());
    let distinct = counts.iter().filter(|&&count| count > 0).count();
    let filled = counts.iter().sum();
    if identifies_rows(distinct, filled) {
        Some(format!("{distinct} different values in {filled} rows, like an ID or free text"))
    } else if distinct > MOST_LEVELS {
        Some(format!("{distinct} different values, more than {MOST_LEVELS}"))
    } else {
        None
    }
}

/// Why text that was read as categories may have been meant as dates.
pub(super) fn doubt_about_levels(levels: &[String]) -> Option<String> {
    let example = quoted(levels.first()?);
    levels.iter().all(|level| is_local_date(level)).then(|| {
        format!(
            "dates such as {example} do not show which part is the month; write them as 2024-01-31"
        )
    })
}

/// Whether a first column with no name is the index that pandas and R write.
pub(super) fn is_index(cells: &Cells) -> bool {
    match cells {
        Cells::Numeric(values) => values.iter().all(|value| value.fract() == 0.0),
        Cells::Nominal { levels, codes } => levels.len() == codes.len(),
    }
}

/// Whether a name is one that pandas gives an index that it has read back or stored.
pub(super) fn is_index_name(name: &str) -> bool {
    name.starts_with("Unnamed: 0") || name.starts_with("__index_level_")
}

/// Whether numbers only number the rows. In a file sorted by class they would give it away.
pub(super) fn numbers_rows(name: &str, values: &[f64]) -> bool {
    if !values.iter().all(|value| value.fract() == 0.0) {
        return false;
    }
    let counts_up = values.len() >= 20 && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    let distinct = || values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    counts_up || (is_id_name(name) && identifies_rows(distinct(), values.len()))
}

fn is_id_name(name: &str) -> bool {
    const WORDS: [&str; 8] = ["id", "index", "idx", "key", "no", "nr", "rowid", "rownames"];
    let lower = name.to_lowercase();
    let mut words = lower.split(|gap: char| !gap.is_alphanumeric()).filter(|word| !word.is_empty());
    name.ends_with("Id")
        || name.ends_with("ID")
        || ["row", "#"].contains(&lower.as_str())
        || lower.starts_with("id_")
        || words.next_back().is_some_and(|last| WORDS.contains(&last))
}

pub(super) fn count_missing(cells: &Cells) -> usize {
    match cells {
        Cells::Numeric(values) => values.iter().filter(|value| value.is_nan()).count(),
        Cells::Nominal { codes, .. } => codes.iter().filter(|&&code| code == MISSING).count(),
    }
}

/// A column's range or values, and how many are missing.
pub(super) fn describe(cells: &Cells) -> String {
    let values = match cells {
        _ if cells.is_constant() => "constant, so not in the profile".to_owned(),

        Cells::Numeric(values) => {
            let (low, high) = range(values);
            format!("{} to {}", short_number(low), short_number(high))
        }
        Cells::Nominal { levels, codes } => list_levels(levels, codes),
    };
    match count_missing(cells) {
        0 => values,
        missing => format!("{values}; {missing} missing"),
    }
}

pub(super) fn list_levels(levels: &[String], codes: &[u32]) -> String {
    const LISTED: usize = 5;
    let counts = count_codes(codes, levels.len());
    let used = levels.iter().zip(counts).filter(|&(_, count)| count > 0);
    let listed: Vec<String> = used.clone().take(LISTED).map(|(level, _)| quoted(level)).collect();
    let count = used.count();
    format!("{count} values: {}{}", listed.join(", "), if count > LISTED { ", …" } else { "" })
}

/// Six significant digits at most.
fn short_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e6 => rounded.to_string(),
        1e6..1e15 => format!("{value:.0}"),
        _ => format!("{rounded:e}"),
    }
}

//! Columns whose words are numbers in disguise: dates, debts and measurements with a unit.

use super::collector::Collector;
use super::dates::ColumnFormat;
use super::spelling::MOST_CODES;
use crate::data::Numbers;

pub(super) enum Quantity {
    Dates(ColumnFormat),
    /// Negative numbers as accounts show them, `(12.5)` or `12.5-`.
    Debts,
    /// The same unit after every number.
    Unit(String),
}

impl Quantity {
    /// The one reading that explains all of a column's `words`.
    pub fn of(column: &Collector, words: &[&str], numbers: Numbers) -> Option<Self> {
        let first = words.first()?;
        let guess = if column.numbers().next().is_some() {
            // Among a few codes, `3-` is a grade.
            (first.starts_with('(') || column.has_more_numbers_than(MOST_CODES))
                .then_some(Self::Debts)?
        } else if let Some(format) = ColumnFormat::of(words) {
            return Some(Self::Dates(format));
        } else {
            let unit = first.rsplit(|part: char| part.is_ascii_digit()).next()?.trim();
            (words.len() > MOST_CODES && !unit.is_empty()).then(|| Self::Unit(unit.to_owned()))?
        };
        words.iter().all(|word| guess.value(word, numbers).is_some()).then_some(guess)
    }

    pub fn value(&self, word: &str, numbers: Numbers) -> Option<f64> {
        match self {
            Self::Dates(format) => format.parse(word),
            Self::Debts => {
                let bracketed = || word.strip_prefix('(')?.strip_suffix(')');
                let amount = word.strip_suffix('-').or_else(bracketed)?;
                numbers
                    .parse_formatted(amount)
                    .filter(|&amount| amount >= 0.0)
                    .map(|amount| -amount)
            }
            Self::Unit(unit) => numbers.parse(word.strip_suffix(unit)?.trim_end()),
        }
    }

    /// How the column was read, for its summary.
    pub fn remark(&self) -> String {
        match self {
            Self::Dates(_) => "dates, in milliseconds since 1970".to_owned(),
            Self::Debts => "brackets or a final minus read as negative".to_owned(),
            Self::Unit(unit) => format!("in {}", crate::data::names::quoted(unit)),
        }
    }
}

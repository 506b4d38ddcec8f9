//! Numbers and missing values as people and spreadsheets write them.

use super::Row;
use crate::{Error, Result};

const CURRENCIES: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

/// Whether a character may stand beside a number and say what it counts.
pub(in crate::data) fn is_sign(character: char) -> bool {
    character == '%' || CURRENCIES.contains(&character)
}

/// Whether a cell is empty or a spelling that means "missing" and nothing else.
pub(crate) fn is_missing(cell: &str) -> bool {
    const ANY_CASE: [&str; 9] =
        ["n/a", "n.a.", "nan", "-nan", "null", "(null)", "<na>", "#n/a", "#na"];
    const EXACT: [&str; 12] = [
        "", "?", "NA", "na", "NaT", "\\N", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
        "#NULL!",
    ];
    EXACT.contains(&cell) || ANY_CASE.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// Whether a cell means "missing" among numbers, although it could be a category among words.
pub(in crate::data) fn is_placeholder(cell: &str) -> bool {
    const SPELLINGS: [&str; 10] = ["none", "nil", "missing", "na", "-", "--", "---", "–", "—", "."];
    SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// A parser of numbers that knows the file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    Point,
    Comma,
    /// Nothing has shown the mark, so `1,234` and `1.234` are not taken for numbers.
    Undecided,
}

impl Numbers {
    /// The parser for the mark that the user named, if any.
    pub(in crate::data) fn chosen(mark: Option<char>) -> Result<Option<Self>> {
        match mark {
            None => Ok(None),
            Some('.') => Ok(Some(Self::Point)),
            Some(',') => Ok(Some(Self::Comma)),
            Some(mark) => Err(Error::argument(format!("--decimal is `.` or `,`, not {mark:?}"))),
        }
    }

    /// Goes by the cells that only one mark can explain, and failing those by the separator.
    pub(super) fn detect(rows: &[Row], separator: u8) -> Self {
        let (mut points, mut commas, mut doubtful_comma) = (0, 0, false);
        for cell in rows.iter().flat_map(Row::cells) {
            match (Self::Point.parse_formatted(cell), Self::Comma.parse_formatted(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) => doubtful_comma |= cell.contains(','),
                (None, None) => {}
            }
        }
        match separator {
            _ if commas > points => Self::Comma,
            _ if points > 0 => Self::Point,
            b',' => Self::Point,
            b';' => Self::Undecided,
            _ if doubtful_comma => Self::Undecided,
            _ => Self::Point,
        }
    }

    /// A number, perhaps with its thousands grouped. `inf` and `nan` are numbers here.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        match self {
            Self::Point => fast_float2::parse(cell).ok().or_else(|| respell(cell, '.', ',')),
            Self::Comma if !cell.contains(['.', ',']) => Self::Point.parse(cell),
            Self::Comma => respell(cell, ',', '.'),
            Self::Undecided => match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
                (Some(point), Some(comma)) if point.total_cmp(&comma).is_ne() => None,
                (point, comma) => point.or(comma),
            },
        }
    }

    /// A number, perhaps shown as a percentage or as money.
    #[inline]
    pub(in crate::data) fn parse_formatted(self, cell: &str) -> Option<f64> {
        self.parse(cell).or_else(|| self.parse_decorated(cell))
    }

    fn parse_decorated(self, cell: &str) -> Option<f64> {
        if let Some(percent) = cell.strip_suffix('%') {
            // Moving the exponent gives the very number that 0.391 is; dividing 39.1 may not.
            return format!("{}e-2", self.parse(percent.trim_end())?).parse().ok();
        }
        if !cell.contains(CURRENCIES) {
            return None;
        }
        let owed = cell.strip_prefix('-').or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
        let amount = owed.unwrap_or(cell);
        let amount = amount.strip_prefix(CURRENCIES).or_else(|| amount.strip_suffix(CURRENCIES))?;
        self.parse(amount.trim()).map(|amount| if owed.is_some() { -amount } else { amount })
    }
}

/// Appends a number that a file stores as such, in a form that no decimal mark can misread.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(super) fn write_number(text: &mut String, number: impl std::fmt::Display) -> std::fmt::Result {
    use std::fmt::Write;

    let start = text.len();
    write!(text, "{number}")?;
    if matches!(text.as_bytes()[start..], [.., b'.', _, _, _]) {
        text.push('0');
    }
    Ok(())
}

/// Parses a number with this decimal mark, a typographic minus or grouped thousands.
fn respell(cell: &str, mark: char, group: char) -> Option<f64> {
    let negative = cell.strip_prefix(['-', '−']);
    let unsigned = negative.or_else(|| cell.strip_prefix('+')).unwrap_or(cell);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
    let is_gap = |gap: char| gap == group || " '’\u{a0}\u{2009}\u{202f}".contains(gap);
    if whole.contains(is_gap) && !is_grouped(whole.split(is_gap)) {
        return None;
    }
    let point = (whole.len() < unsigned.len()).then_some('.');
    let mut plain = String::with_capacity(unsigned.len());
    plain.extend(whole.chars().filter(|&digit| !is_gap(digit)).chain(point));
    plain.push_str(fraction);
    let value: f64 = fast_float2::parse(plain).ok()?;
    Some(if negative.is_some() { -value } else { value })
}

/// Whether these are the groups of 1,234,567, or of 12,34,567 as India writes it.
fn is_grouped<'a>(groups: impl Iterator<Item = &'a str>) -> bool {
    let groups: Vec<&str> = groups.collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    groups.iter().all(|group| group.bytes().all(|digit| digit.is_ascii_digit()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (middle.iter().all(|group| group.len() == 3)
            || (first.len() < 3 && middle.iter().all(|group| group.len() == 2)))
}

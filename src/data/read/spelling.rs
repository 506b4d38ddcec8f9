//! Decides whether a column of untyped cells is numbers or categories, and which of its words
//! are one category spelt in two ways.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::collector::{Collector, Word};

use crate::data::columns::MOST_LEVELS;
use crate::data::names::quoted;
use crate::data::sheet::is_placeholder;
use crate::data::{Cells, Numbers};
use crate::{Error, Result};

/// A column with more different numbers than this is a measurement, whatever else is in it.
pub(super) const MOST_CODES: usize = 12;

/// What the whole file shows about its missing values.
pub(super) struct Conventions {
    usual_missing: bool,
    /// Spellings such as `None` and `-` that stand among the file's numbers.
    placeholders: HashSet<String>,
}

impl Conventions {
    pub fn of<'a>(columns: impl Iterator<Item = &'a Collector>, usual_missing: bool) -> Self {
        let mut conventions = Self { usual_missing, placeholders: HashSet::new() };
        for column in columns {
            if conventions.is_numeric(column) {
                conventions.placeholders.extend(column.words.iter().map(|word| word.text.clone()));
            }
        }
        conventions
    }

    fn is_gap(&self, word: &Word) -> bool {
        self.usual_missing && is_placeholder(&word.text)
    }

    fn is_numeric(&self, column: &Collector) -> bool {
        column.words.iter().all(|word| self.is_gap(word)) && column.numbers().next().is_some()
    }

    /// The column's cells. `place` names it in messages.
    pub fn interpret(
        &self,
        column: Collector,
        place: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Cells> {
        let words: Vec<&Word> = column.words.iter().filter(|word| !self.is_gap(word)).collect();
        if self.is_numeric(&column) || column.is_empty() {
            return Ok(Cells::Numeric(column.into_numeric(|_| None)));
        }
        check_decimal_marks(&column, &words, place)?;
        check_strays(&column, &words, place)?;
        if let Some(word) = words.first().filter(|_| column.numbers().next().is_some()) {
            warnings.push(format!(
                "line {}, {place}: {} stands among numbers, so they are all read as categories; \
                 --nominal confirms that, and --numeric reads words as missing values",
                word.first_line,
                quoted(&word.text)
            ));
        }
        let meanings = self.meanings(&column, place, warnings);
        Ok(column.into_nominal(&meanings))
    }

    /// A column's words, but for those that stand for a missing number.
    pub fn words<'a>(&self, column: &'a Collector) -> Vec<&'a str> {
        column
            .words
            .iter()
            .filter(|word| !self.is_gap(word))
            .map(|word| word.text.as_str())
            .collect()
    }

    /// For each word, the most frequent spelling of it, or `None` if it marks a missing value.
    fn meanings(
        &self,
        column: &Collector,
        place: &str,
        warnings: &mut Vec<String>,
    ) -> Vec<Option<usize>> {
        let words = &column.words;
        let mut meanings: Vec<Option<usize>> = (0..words.len()).map(Some).collect();
        if words.len() > 2 * MOST_LEVELS {
            return meanings;
        }
        // `-` beside `+` is a category, and so is `None` where gaps are written another way.
        let may_have_gaps = words.len() > 2 && !column.has_missing();
        let mut by_frequency: Vec<usize> = (0..words.len()).collect();
        by_frequency.sort_by_key(|&index| std::cmp::Reverse(words[index].count));
        let mut usual: HashMap<String, usize> = HashMap::new();
        let mut warned = false;
        for index in by_frequency {
            let word = &words[index];
            if may_have_gaps && self.placeholders.contains(&word.text) {
                meanings[index] = None;
                continue;
            }
            let plain = plain_spelling(&word.text);
            // `a` and `A`, or `Aa` and `AA`, are often different codes.
            let is_word = plain.chars().count() > 2 || plain == "no";
            let first = *usual.entry(plain).or_insert(index);
            if first == index {
                continue;
            }
            // macOS writes an accent as a character of its own, which nobody can see.
            let looks_alike = word.text.nfc().eq(words[first].text.nfc());
            if is_word || looks_alike {
                meanings[index] = Some(first);
            }
            if !looks_alike && !std::mem::replace(&mut warned, true) {
                let (rare, common) = (quoted(&word.text), quoted(&words[first].text));
                let verdict = if is_word {
                    format!("{rare} is read as {common}; --nominal keeps spellings apart")
                } else {
                    format!(
                        "{rare} and {common} are read as different values; --nominal confirms that"
                    )
                };
                warnings.push(format!("line {}, {place}: {verdict}", word.first_line));
            }
        }
        meanings
    }
}

/// A word without the differences that typing brings: case, spacing, a full stop, and the form of
/// accents and full-width letters.
pub(super) fn plain_spelling(text: &str) -> String {
    let words: Vec<&str> = text.trim_end_matches('.').split_whitespace().collect();
    words.join(" ").nfkc().flat_map(char::to_lowercase).collect()
}

/// Refuses numbers that were not read as such because their decimal mark is in doubt.
fn check_decimal_marks(column: &Collector, words: &[&Word], place: &str) -> Result<()> {
    let readings =
        |word: &Word| [Numbers::Point, Numbers::Comma].map(|n| n.parse_formatted(&word.text));
    let Some(word) = words.first() else { return Ok(()) };
    if words.iter().any(|word| readings(word) == [None, None]) {
        return Ok(());
    }
    let text = quoted(&word.text);
    let problem = match readings(word) {
        [Some(point), Some(comma)] => format!(
            "{text} could be {point} or {comma}; pass --decimal . for the first or --decimal , \
             for the second"
        ),
        _ if column.numbers().next().is_some() || words.len() > 1 => format!(
            "{text} has another decimal mark than the file's first numbers; use one mark and name \
             it with --decimal, or pass --nominal if this column is categories"
        ),
        _ => return Ok(()),
    };
    Err(Error::data(format!("line {}, {place}: {problem}", word.first_line)))
}

/// Refuses a few words among numbers. Codes such as 2, 3, 4 and `5more` are categories.
fn check_strays(column: &Collector, words: &[&Word], place: &str) -> Result<()> {
    let numbers = column.numbers().count();
    let strays: usize = words.iter().map(|word| word.count).sum();
    let measured = column.has_more_numbers_than(MOST_CODES);
    let rare = strays < numbers && strays <= (numbers / 50).max(2);
    let among_measurements = measured && (words.len() <= 5 || strays * 5 <= numbers);
    let Some(word) = words.first().filter(|_| rare || among_measurements) else { return Ok(()) };
    let others = match strays {
        1 => String::new(),
        _ => format!(" and {strays} words"),
    };
    Err(Error::data(format!(
        "line {}, {place}: {} is not a number, and the column has {numbers} numbers{others}; \
         correct it, or give the column to --numeric (words are missing values) or --nominal \
         (categories)",
        word.first_line,
        quoted(&word.text),
    )))
}

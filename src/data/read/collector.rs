//! Gathers a column's cells in one pass, before it is known whether they are numbers or categories.

use std::collections::{HashMap, HashSet};

use super::notation::Notation;
use crate::data::{Cells, MISSING};

/// A word's cell is a NaN that carries the word's index, so a column of numbers costs no more than
/// its values and becomes a feature without a copy.
const FIRST_WORD: u64 = 0x7ffc_0000_0000_0000;

/// A cell that is neither a number nor missing.
pub(super) struct Word {
    pub text: String,
    pub first_line: usize,
    pub count: usize,
}

#[derive(Default)]
pub(super) struct Collector {
    cells: Vec<f64>,
    indices: HashMap<String, usize>,
    /// In order of appearance.
    pub words: Vec<Word>,
    pub notation: Box<Notation>,
    /// Whether its numbers may become categories, so that their spellings matter.
    pub may_be_nominal: bool,
}

impl Collector {
    pub fn new(may_be_target: bool) -> Self {
        Self { may_be_nominal: may_be_target, ..Self::default() }
    }

    pub fn of_numbers(values: &[f64]) -> Self {
        let mut column = Self::default();
        values.iter().for_each(|&value| column.push_number(value));
        column
    }

    #[inline]
    pub fn push_number(&mut self, value: f64) {
        self.cells.push(if value.is_nan() { f64::NAN } else { value });
    }

    /// Adds a number, and notes what its `cell` says besides.
    pub fn push_written_number(&mut self, value: f64, cell: &str, line: usize) {
        self.push_number(value);
        self.notation.note_sign(cell, line);
        if self.may_be_nominal {
            self.notation.note_spelling(value, cell, line);
        }
    }

    pub fn push_missing(&mut self) {
        self.cells.push(f64::NAN);
    }

    /// Adds a word if it has been seen before.
    pub fn push_known_word(&mut self, text: &str) -> bool {
        let Some(&index) = self.indices.get(text) else { return false };
        self.words[index].count += 1;
        self.cells.push(word_cell(index));
        true
    }

    pub fn push_word(&mut self, text: &str, line: usize) {
        if !self.push_known_word(text) {
            self.may_be_nominal = true;
            self.cells.push(word_cell(self.words.len()));
            self.indices.insert(text.to_owned(), self.words.len());
            self.words.push(Word { text: text.to_owned(), first_line: line, count: 1 });
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.cells.iter().copied().filter(|cell| !cell.is_nan())
    }

    pub fn has_more_numbers_than(&self, different: usize) -> bool {
        let mut seen = HashSet::new();
        self.numbers().any(|number| seen.insert(number.to_bits()) && seen.len() > different)
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.numbers().next().is_none()
    }

    pub fn has_missing(&self) -> bool {
        self.cells.iter().any(|&cell| cell.is_nan() && word_index(cell).is_none())
    }

    /// The column as numbers, each word being what `value_of` says.
    pub fn into_numeric(mut self, value_of: impl Fn(&str) -> Option<f64>) -> Vec<f64> {
        if !self.words.is_empty() {
            let values: Vec<f64> =
                self.words.iter().map(|word| value_of(&word.text).unwrap_or(f64::NAN)).collect();
            for cell in &mut self.cells {
                *cell = word_index(*cell).map_or(*cell, |index| values[index]);
            }
        }
        self.cells
    }

    /// The column as categories in order of appearance, which no format or spelling changes.
    /// `meanings` gives for each word the one that it stands for, or `None` if it is missing.
    pub fn into_nominal(self, meanings: &[Option<usize>]) -> Cells {
        let mut levels = Vec::new();
        let mut add = |level: String| {
            levels.push(level);
            levels.len() as u32 - 1
        };
        let mut word_codes = vec![None; self.words.len()];
        let mut number_codes = HashMap::new();
        let code = |&cell: &f64| match word_index(cell).map(|index| meanings[index]) {
            Some(Some(index)) => {
                *word_codes[index].get_or_insert_with(|| add(self.words[index].text.clone()))
            }
            _ if cell.is_nan() => MISSING,
            _ => {
                let number = cell + 0.0;
                *number_codes.entry(number.to_bits()).or_insert_with(|| add(number.to_string()))
            }
        };
        let codes = self.cells.iter().map(code).collect();
        Cells::Nominal { levels, codes }
    }

    pub fn into_nominal_as_spelt(self) -> Cells {
        let meanings: Vec<_> = (0..self.words.len()).map(Some).collect();
        self.into_nominal(&meanings)
    }
}

fn word_cell(index: usize) -> f64 {
    f64::from_bits(FIRST_WORD + index as u64)
}

fn word_index(cell: f64) -> Option<usize> {
    let bits = cell.to_bits();
    (bits >> 32 == FIRST_WORD >> 32).then(|| (bits - FIRST_WORD) as usize)
}

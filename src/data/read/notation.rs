//! What is lost when a column's cells become numbers: their signs and their spellings.

use std::collections::HashMap;

use crate::data::limits;
use crate::data::names::listed;
use crate::data::sheet::is_sign;

/// A warning names this many spellings of a number, and this many numbers.
const NAMED: usize = 4;

#[derive(Default)]
pub(super) struct Notation {
    /// Currencies and `%`, each with the line on which it first stands.
    signs: Vec<(char, usize)>,
    spellings: HashMap<u64, Vec<String>>,
    /// The numbers with several spellings, each with the line of its second.
    respelt: Vec<(u64, usize)>,
}

impl Notation {
    pub fn note_sign(&mut self, cell: &str, line: usize) {
        if let Some(sign) = cell.chars().find(|&sign| is_sign(sign))
            && self.signs.iter().all(|&(known, _)| known != sign)
        {
            self.signs.push((sign, line));
        }
    }

    pub fn note_spelling(&mut self, number: f64, cell: &str, line: usize) {
        // More numbers than this are never categories.
        if !number.is_finite() || self.spellings.len() as u64 > limits::CLASSES.most {
            return;
        }
        let bits = (number + 0.0).to_bits();
        let known = self.spellings.entry(bits).or_default();
        if known.len() < NAMED && known.iter().all(|spelling| spelling != cell) {
            known.push(cell.to_owned());
            if known.len() == 2 {
                self.respelt.push((bits, line));
            }
        }
    }

    /// A warning if the numbers are not all in one unit.
    pub fn mixed_signs(&self, place: &str) -> Option<String> {
        let (_, line) = self.signs.get(1)?;
        Some(format!(
            "line {line}, {place}: amounts in {} are read as if on one scale; convert them to one, \
             or leave the column out with --ignore",
            listed(self.signs.iter().map(|(sign, _)| sign.to_string()))
        ))
    }

    /// A warning if, taken as categories, different spellings have become one.
    pub fn merged_spellings(&self, place: &str) -> Option<String> {
        let (_, line) = self.respelt.first()?;
        let groups = self.respelt.iter().take(NAMED).map(|(bits, _)| listed(&self.spellings[bits]));
        Some(format!(
            "line {line}, {place}: {} are the same number, and so are read as one value; \
             --nominal keeps spellings apart",
            groups.collect::<Vec<_>>().join(", and also ")
        ))
    }
}

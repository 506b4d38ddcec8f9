//! What a program's `scot:` lines say.

use crate::Measurement;

pub const MOST_METRICS: usize = 1_000;

/// A number, or the word that stood in its place.
type Reading = Result<f64, String>;

/// The latest value of everything that was printed.
#[derive(Default, Clone, Debug, PartialEq)]
pub struct Printed {
    pub bare: Option<Reading>,
    /// In the order in which the names first came.
    metrics: Vec<(String, Reading)>,
    /// Whether there were names past [`MOST_METRICS`].
    pub overflowed: bool,
}

/// Whether a word that is no number was meant for one, as `tensor(0.93)`, `0,93` and `93%` are.
fn is_meant_as_number(word: &str) -> bool {
    let digits = word.trim_start_matches(['-', '+', '.', '[', '{']);
    digits.starts_with(|first: char| first.is_ascii_digit())
        || word.contains('(')
        || ["none", "null", "na", "<na>"].iter().any(|gap| word.eq_ignore_ascii_case(gap))
}

fn read_word(word: &str) -> Reading {
    word.parse().map_err(|_| word.to_owned())
}

impl Printed {
    /// Takes in `NUMBER`, `NAME=NUMBER …` or both. A sentence says nothing, and neither does a
    /// name with text.
    pub fn read(&mut self, results: &str) {
        let mut words =
            results.split_whitespace().map(|word| word.trim_end_matches(',')).peekable();
        let bare = words.next_if(|word| !word.contains('=')).map(read_word);
        if let Some(Err(word)) = &bare {
            if is_meant_as_number(word) {
                self.bare = bare;
            }
            return;
        }
        let pairs: Vec<Option<(&str, Reading)>> = words
            .map(|word| word.split_once('=').map(|(name, number)| (name, read_word(number))))
            .map(|pair| pair.filter(|(name, _)| !name.is_empty()))
            .collect();
        // What follows `loss=tensor(0.1,` is the rest of that value.
        let is_mangled =
            |(_, reading): &(&str, Reading)| reading.as_ref().is_err_and(|word| word.contains('('));
        let end = pairs.iter().position(|pair| pair.as_ref().is_some_and(is_mangled));
        if pairs[..end.unwrap_or(pairs.len())].contains(&None) {
            return;
        }
        for (name, reading) in pairs.into_iter().flatten() {
            match self.metrics.iter().position(|(known, _)| known == name) {
                Some(index) => self.metrics[index].1 = reading,
                None if reading.as_ref().is_err_and(|word| !is_meant_as_number(word)) => {}
                None if self.metrics.len() == MOST_METRICS => self.overflowed = true,
                None => self.metrics.push((name.to_owned(), reading)),
            }
        }
        self.bare = bare.or(self.bare.take());
    }

    /// The result if there is one, or the word that should have been its number.
    pub fn measurement(&self) -> Option<Result<Measurement, &str>> {
        let metrics =
            self.metrics.iter().filter_map(|(name, own)| Some((name, *own.as_ref().ok()?)));
        Some(match self.bare.as_ref().or(self.metrics.first().map(|(_, first)| first))? {
            Err(word) => Err(word),
            Ok(value) if self.bare.is_some() => Ok(Measurement::new(*value).with_metrics(metrics)),
            Ok(_) => Ok(Measurement::from_metrics(metrics)),
        })
    }

    /// The metrics whose values are no numbers, each with its word.
    pub fn unread(&self) -> impl Iterator<Item = (&str, &str)> {
        self.metrics
            .iter()
            .filter_map(|(name, own)| Some((name.as_str(), own.as_ref().err()?.as_str())))
    }
}

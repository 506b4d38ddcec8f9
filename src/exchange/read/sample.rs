//! A table's names and first rows, which show what its columns hold.

use super::dict;
use crate::data::{Numbers, Row, is_missing};
use crate::exchange::cell::is_time;

/// So many rows show what a column holds.
pub(super) const SAMPLED: usize = 200;

pub(super) struct Sample {
    pub names: Vec<String>,
    pub rows: Vec<Row>,
    pub numbers: Numbers,
    /// A column with a dict of results, as W&B's `summary`, and its keys. Each is a further column.
    results: Option<(usize, Vec<String>)>,
}

/// In lower case, with `_` between its words.
pub(super) fn folded(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Whether a name has one of some words, which have spaces between them.
pub(super) fn has_word(name: &str, words: &str) -> bool {
    folded(name).split('_').any(|own| words.split(' ').any(|word| word == own))
}

impl Sample {
    pub fn new(header: &[String], mut rows: Vec<Row>, numbers: Numbers) -> Self {
        let names = join_headers(header, &mut rows);
        let mut sample = Self { names, rows, numbers, results: None };
        if let Some(column) = sample.dicts(&["summary", "metrics"]) {
            let entries =
                sample.cells(column).into_iter().filter_map(|cell| dict::entries(cell, true));
            let numeric = entries.flatten().filter(|(_, value)| value.as_f64().is_some());
            let keys: std::collections::BTreeSet<String> = numeric.map(|(key, _)| key).collect();
            let prefix = sample.names[column].to_lowercase();
            sample.names.extend(keys.iter().map(|key| format!("{prefix}.{key}")));
            sample.results = Some((column, keys.into_iter().collect()));
        }
        sample.rows =
            std::mem::take(&mut sample.rows).into_iter().map(|row| sample.plain(row)).collect();
        sample
    }

    /// A row with a cell for each of the names, and none guarded from a spreadsheet: MLflow writes
    /// -1 as `'-1`.
    pub fn plain(&self, row: Row) -> Row {
        fn unguarded(cell: &str) -> Option<&str> {
            cell.strip_prefix('\'').filter(|rest| rest.starts_with(['-', '+', '=', '@']))
        }
        if self.results.is_none() && row.cells().all(|cell| unguarded(cell).is_none()) {
            return row;
        }
        let (column, keys) = self.results.as_ref().map_or((0, &[][..]), |(at, keys)| (*at, keys));
        let own = (0..self.names.len() - keys.len()).map(|column| row.cell(column));
        let mut results = vec![String::new(); keys.len()];
        for (key, value) in dict::entries(row.cell(column), true).unwrap_or_default() {
            if let Ok(at) = keys.binary_search(&key) {
                results[at] =
                    value.as_f64().map_or(value.to_string(), |number| format!("{number:e}"));
                if self.numbers != Numbers::Point {
                    results[at] = results[at].replace('.', ",");
                }
            }
        }
        let own = own.map(|cell| unguarded(cell).unwrap_or(cell));
        row.with_cells(own.chain(results.iter().map(String::as_str)))
    }

    /// The first column with one of these names that holds dicts.
    pub fn dicts(&self, names: &[&str]) -> Option<usize> {
        (0..self.names.len()).find(|&column| {
            names.contains(&folded(&self.names[column]).as_str())
                && self.cells(column).iter().any(|cell| cell.starts_with('{'))
        })
    }

    /// A column's cells that are not missing.
    pub fn cells(&self, column: usize) -> Vec<&str> {
        self.rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell)).collect()
    }

    /// A column's numbers, if it has some and nothing else.
    pub fn numbers(&self, column: usize) -> Option<Vec<f64>> {
        let cells = self.cells(column).into_iter().filter(|cell| *cell != "None");
        let numbers: Option<Vec<f64>> = cells.map(|cell| self.numbers.parse(cell)).collect();
        numbers.filter(|numbers| !numbers.is_empty())
    }

    /// Two columns' numbers, from the rows that have both.
    pub fn pairs(&self, a: usize, b: usize) -> Vec<(f64, f64)> {
        let number =
            |row: &Row, column| self.numbers.parse(row.cell(column)).filter(|x| x.is_finite());
        self.rows.iter().filter_map(|row| number(row, a).zip(number(row, b))).collect()
    }

    /// pandas calls its index `Unnamed: 0` once it has been read and written again.
    pub fn is_index(&self, column: usize) -> bool {
        self.names[column].is_empty() || self.names[column].starts_with("Unnamed: ")
    }

    /// Whether the table may have more rows.
    pub fn is_partial(&self) -> bool {
        self.rows.len() == SAMPLED
    }

    pub fn is_constant(&self, column: usize) -> bool {
        self.rows.windows(2).all(|pair| pair[0].cell(column) == pair[1].cell(column))
    }

    pub fn are_times(&self, column: usize) -> bool {
        self.cells(column).into_iter().all(is_time)
    }

    /// Whether two columns have blanks, and in just the same rows.
    pub fn are_blank_together(&self, a: usize, b: usize) -> bool {
        self.cells(a).len() < self.rows.len()
            && self.rows.iter().all(|row| is_missing(row.cell(a)) == is_missing(row.cell(b)))
    }
}

/// Optuna may write two rows of names, and `params` over `gamma` then becomes `params_gamma`, with
/// that row taken out of `rows`. A workbook names a group only once.
fn join_headers(header: &[String], rows: &mut Vec<Row>) -> Vec<String> {
    let first_param = header.iter().position(|name| name.eq_ignore_ascii_case("params"));
    let is_name = |cell: &str| {
        !is_missing(cell) && !cell.starts_with(['{', '[']) && cell.parse::<f64>().is_err()
    };
    let is_optunas = header.iter().any(|name| ["value", "values"].contains(&folded(name).as_str()));
    let second = first_param.zip(rows.first()).filter(|_| is_optunas);
    if !second.is_some_and(|(column, second)| is_name(second.cell(column))) {
        return header.to_vec();
    }
    let (second, mut group) = (rows.remove(0), "");
    let joined = header.iter().enumerate().map(|(column, name)| {
        if !name.is_empty() {
            group = name;
        }
        match second.cell(column) {
            "" => name.clone(),
            member => format!("{group}_{member}"),
        }
    });
    joined.collect()
}

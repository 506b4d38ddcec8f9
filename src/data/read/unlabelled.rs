//! Rows to be labelled, read in the terms of the data that a model is trained on.

use std::collections::HashMap;
use std::path::Path;

use super::collector::Collector;
use super::parsed::{Contents, Parsed};
use super::quantity::Quantity;
use super::spelling::plain_spelling;
use crate::data::names::{listed, quoted, same_name};
use crate::data::options::Treatment;
use crate::data::sheet::is_placeholder;
use crate::data::{Cells, Column, Dataset, MISSING, Numbers, ReadOptions};
use crate::{Error, Result};

/// New rows and the training rows, with one coding of their categories.
pub(crate) struct Unlabelled {
    pub train: Dataset,
    /// All of the first class, for want of their own.
    pub rows: Dataset,
    pub warnings: Vec<String>,
}

impl Unlabelled {
    /// `options` are those of the training data. Columns are matched by name, and others ignored.
    pub fn read(path: &Path, options: &ReadOptions, train: Dataset) -> Result<Self> {
        read(path, options, train).map_err(|error| error.at(path.display()))
    }
}

fn read(path: &Path, options: &ReadOptions, mut train: Dataset) -> Result<Unlabelled> {
    // Where `01` and `1` are two categories, the new rows must keep their spelling too.
    let is_respelt = |level: &String| {
        Numbers::Point.parse(level).is_some_and(|number| number.to_string() != *level)
    };
    let as_spelt = train.columns.iter().filter(|column| matches!(&column.cells, Cells::Nominal { levels, .. } if levels.iter().any(is_respelt)));
    let own = ReadOptions {
        target: None,
        treatments: as_spelt.map(|column| (column.name.clone(), Treatment::Nominal)).collect(),
        features: train.columns.iter().map(|column| column.name.clone()).collect(),
        ..options.clone()
    };
    let mut parsed = super::parse(path, &own)?;
    let mut contents: Vec<_> = std::mem::take(&mut parsed.columns).into_iter().map(Some).collect();
    let (count, mut columns, mut lacking) = (parsed.lines.len(), Vec::new(), Vec::new());
    for Column { name, cells: known } in &mut train.columns {
        let find = |same: fn(&str, &str) -> bool| {
            (0..contents.len()).find(|&at| contents[at].is_some() && same(&parsed.names[at], name))
        };
        let found =
            find(|a, b| a == b).or_else(|| find(same_name)).and_then(|at| contents[at].take());
        let zeros =
            || parsed.is_sparse.then(|| Contents::Declared(Cells::Numeric(vec![0.0; count])));
        let Some(found) = found.or_else(zeros) else {
            lacking.push(name.clone());
            continue;
        };
        let is_lenient = options.treatments.iter().any(|(asked, treatment)| {
            *treatment == Treatment::Numeric
                && asked.split(',').any(|asked| same_name(asked.trim(), name))
        });
        let cells = match known {
            Cells::Numeric(_) => as_numbers(found, &parsed, is_lenient).map(Cells::Numeric),
            Cells::Nominal { levels, .. } => {
                as_categories(found, levels, name, &mut parsed.warnings)
            }
        };
        columns.push(Column {
            name: name.clone(),
            cells: cells.map_err(|error| error.at(format_args!("column {}", quoted(name))))?,
        });
    }
    if !lacking.is_empty() {
        let more = if lacking.len() > 8 {
            format!(" (and {} more)", lacking.split_off(8).len())
        } else {
            String::new()
        };
        return Err(Error::data(format!(
            "it lacks the training data's {}{more}; add that, under the same name",
            listed(&lacking)
        )));
    }
    let rows = Dataset::new(columns, vec![0; count], train.classes.clone());
    Ok(Unlabelled { train, rows, warnings: parsed.warnings })
}

fn as_numbers(contents: Contents, parsed: &Parsed, is_lenient: bool) -> Result<Vec<f64>> {
    let refuse = |word: &str| {
        Error::data(format!(
            "{} is not a number, as the training data's are; correct it, or leave the cell empty",
            quoted(word)
        ))
    };
    let is_word = |text: &str| !is_lenient && !is_placeholder(text);
    let values = match contents {
        Contents::Declared(Cells::Numeric(values)) => values,
        Contents::Declared(Cells::Nominal { levels, codes }) => {
            let value = |level: &String| {
                Numbers::Point
                    .parse(level)
                    .or((!is_word(level)).then_some(f64::NAN))
                    .ok_or_else(|| refuse(level))
            };
            codes
                .iter()
                .map(|&code| levels.get(code as usize).map_or(Ok(f64::NAN), value))
                .collect::<Result<_>>()?
        }
        Contents::Untyped(column) => {
            let words: Vec<&str> = column
                .words
                .iter()
                .map(|word| word.text.as_str())
                .filter(|text| !is_placeholder(text))
                .collect();
            let quantity = Quantity::of(&column, &words, parsed.numbers);
            if let Some(word) =
                column.words.iter().find(|word| quantity.is_none() && is_word(&word.text))
            {
                return Err(refuse(&word.text).at(format_args!("line {}", word.first_line)));
            }
            column.into_numeric(|word| quantity.as_ref()?.value(word, parsed.numbers))
        }
        Contents::Unreadable(reason) => return Err(Error::data(reason)),
    };
    Ok(values.into_iter().map(|value| if value.is_finite() { value } else { f64::NAN }).collect())
}

/// What training never saw becomes one more of `known`, with no training row: just what a category
/// is in cross-validation if all its rows lie in the test fold.
fn as_categories(
    contents: Contents,
    known: &mut Vec<String>,
    name: &str,
    warnings: &mut Vec<String>,
) -> Result<Cells> {
    let cells = match contents {
        Contents::Declared(Cells::Numeric(values)) => {
            Collector::of_numbers(&values).into_nominal_as_spelt()
        }
        Contents::Declared(cells) => cells,
        Contents::Untyped(column) => column.into_nominal_as_spelt(),
        Contents::Unreadable(reason) => return Err(Error::data(reason)),
    };
    let Cells::Nominal { levels, codes } = cells else { return Ok(cells) };
    let exact: HashMap<&str, u32> = known.iter().map(String::as_str).zip(0..).collect();
    let plain: HashMap<String, u32> =
        known.iter().map(|level| plain_spelling(level)).zip(0..).collect();
    let unseen = known.len() as u32;
    let code_of = |level: &String| {
        let alike = || plain.get(&plain_spelling(level));
        exact.get(level.as_str()).or_else(alike).copied().unwrap_or(if is_placeholder(level) {
            MISSING
        } else {
            unseen
        })
    };
    let new_codes: Vec<u32> = levels.iter().map(code_of).collect();
    let recoded: Vec<u32> = codes
        .iter()
        .map(|&code| new_codes.get(code as usize).copied().unwrap_or(MISSING))
        .collect();
    if let Some(row) = recoded.iter().position(|&code| code == unseen) {
        let (example, rows) =
            (&levels[codes[row] as usize], recoded.iter().filter(|&&code| code == unseen).count());
        warnings.push(format!(
            "column {} has categories that training never saw, such as {}, in {rows} of its rows",
            quoted(name),
            quoted(example)
        ));
        known.push(example.clone());
    }
    Ok(Cells::Nominal { levels: known.clone(), codes: recoded })
}

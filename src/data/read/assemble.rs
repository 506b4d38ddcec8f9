//! The rules that every format shares: the target, the columns' types and what is left out.

use std::sync::Arc;

use super::collector::Collector;
use super::plan::Plan;
use super::quantity::Quantity;
use super::spelling::Conventions;
use super::{feature, target};
use crate::data::dataset::{Reading, hash_cells};
use crate::data::names::quoted;
use crate::data::options::Treatment;
use crate::data::{Cells, Column, ColumnKind, ColumnSummary, Dataset, MISSING, Numbers, limits};
use crate::{Error, Result};

/// A file's columns, as its parser found them.
pub(super) struct Parsed {
    pub names: Vec<String>,
    /// The columns that the header leaves without a name.
    pub unnamed: Vec<bool>,
    pub columns: Vec<Contents>,
    pub plan: Plan,
    /// Each row's line.
    pub lines: Vec<usize>,
    pub numbers: Numbers,
    /// Whether spellings such as `None` and `-` can mean a missing value.
    pub usual_missing: bool,
    pub warnings: Vec<String>,
}

pub(super) enum Contents {
    /// The format says what type the column has.
    Declared(Cells),
    Untyped(Collector),
}

/// What the target may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Classes,
    Any,
}

pub(super) fn dataset(mut parsed: Parsed, accepted: Target) -> Result<Dataset> {
    if parsed.lines.is_empty() {
        return Err(Error::data("there are no rows under the header"));
    }
    let target = choose_target(&parsed)?;
    let columns = std::mem::take(&mut parsed.columns);
    let untyped = columns.iter().filter_map(|contents| match contents {
        Contents::Untyped(column) => Some(column),
        Contents::Declared(_) => None,
    });
    let conventions = Conventions::of(untyped, parsed.usual_missing);
    let mut assembly = Assembly { parsed, conventions, summaries: Vec::new(), target_hash: None };
    let mut dataset = Dataset::new(Vec::new(), Vec::new(), Vec::new());
    for (index, contents) in columns.into_iter().enumerate() {
        if index == target {
            (dataset.classes, dataset.labels) = assembly.classes(index, contents, accepted)?;
        } else {
            dataset.columns.extend(assembly.feature(index, contents)?);
        }
    }
    if assembly.target_hash.is_none() {
        assembly.drop_unlabelled(&mut dataset, target);
    }
    limits::COLUMNS
        .check(dataset.columns.iter().map(|column| encoded_width(&column.cells)).sum::<usize>())?;
    assembly.check_something_varies(&dataset)?;
    let Assembly { mut parsed, summaries, target_hash, .. } = assembly;
    let target = parsed.names.swap_remove(target);
    dataset.reading =
        Arc::new(Reading { target, target_hash, summaries, warnings: abridge(parsed.warnings) });
    Ok(dataset)
}

/// The column that was named, or else the last that is neither ignored nor a stray separator's.
fn choose_target(parsed: &Parsed) -> Result<usize> {
    let is_padding = |index: usize| {
        let made_up = parsed.names[index] == format!("V{}", index + 1);
        made_up && matches!(&parsed.columns[index], Contents::Untyped(column) if column.is_empty())
    };
    let ignored = |index: usize| parsed.plan.treatments[index] == Some(Treatment::Ignore);
    let last = || (0..parsed.names.len()).rfind(|&index| !ignored(index) && !is_padding(index));
    let target = parsed.plan.target.or_else(last);
    target.ok_or_else(|| {
        Error::argument("every column is ignored or empty; keep a target and a feature")
    })
}

fn encoded_width(cells: &Cells) -> usize {
    match cells {
        Cells::Numeric(_) => 1,
        Cells::Nominal { levels, .. } => levels.len(),
    }
}

/// A file with thousands of columns must not bury the terminal.
fn abridge(mut warnings: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 20;
    if warnings.len() > SHOWN + 1 {
        let more = warnings.len() - SHOWN;
        warnings.truncate(SHOWN);
        warnings
            .push(format!("{more} more warnings; `scot profile` shows how each column was read"));
    }
    warnings
}

struct Assembly {
    parsed: Parsed,
    conventions: Conventions,
    summaries: Vec<ColumnSummary>,
    target_hash: Option<u64>,
}

impl Assembly {
    fn classes(
        &mut self,
        index: usize,
        contents: Contents,
        accepted: Target,
    ) -> Result<(Vec<String>, Vec<u32>)> {
        let cells = self.typed(index, contents)?;
        self.check_decoded(index, &cells)?;
        let forced = self.parsed.plan.treatments[index].is_some();
        match target::classes(&cells, forced, &self.place(index)) {
            Ok((classes, labels)) => {
                self.summarise(index, ColumnKind::Target, feature::list_levels(&classes, &labels));
                Ok((classes, labels))
            }
            Err(_) if accepted == Target::Any => {
                self.summarise(index, ColumnKind::Target, feature::describe(&cells));
                self.target_hash = Some(hash_cells(&cells));
                Ok((Vec::new(), vec![MISSING; cells.rows()]))
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn feature(&mut self, index: usize, contents: Contents) -> Result<Option<Column>> {
        let treatment = self.parsed.plan.treatments[index];
        if treatment == Some(Treatment::Ignore) {
            return Ok(self.leave_out(index, "as asked".to_owned()));
        }
        let numbers = self.parsed.numbers;
        let quantity = match &contents {
            Contents::Untyped(column) if treatment != Some(Treatment::Nominal) => {
                Quantity::of(column, &self.conventions.words(column), numbers)
            }
            _ => None,
        };
        let contents = match (contents, &quantity) {
            (Contents::Untyped(column), Some(quantity)) => Contents::Declared(Cells::Numeric(
                column.into_numeric(|word| quantity.value(word, numbers)),
            )),
            (contents, _) => contents,
        };
        let cells = self.typed(index, contents)?;
        if feature::count_missing(&cells) == cells.rows() {
            return Ok(self.leave_out(index, "no values".to_owned()));
        }
        if treatment.is_none()
            && let Some(reason) = self.objection(index, &cells)
        {
            return Ok(self.leave_out(index, reason));
        }
        self.check_decoded(index, &cells)?;
        let kind = match cells {
            Cells::Numeric(_) => ColumnKind::Numeric,
            Cells::Nominal { .. } => ColumnKind::Nominal,
        };
        let remark =
            quantity.map(|quantity| format!("; {}", quantity.remark())).unwrap_or_default();
        self.summarise(index, kind, feature::describe(&cells) + &remark);
        Ok(Some(Column { name: self.parsed.names[index].clone(), cells }))
    }

    /// The cells in the type that was asked for, or declared, or that they look like.
    fn typed(&mut self, index: usize, contents: Contents) -> Result<Cells> {
        let place = self.place(index);
        let mut cells = match (contents, self.parsed.plan.treatments[index]) {
            (Contents::Untyped(column), Some(Treatment::Nominal)) => column.into_nominal_as_spelt(),
            (Contents::Untyped(column), Some(Treatment::Numeric)) => {
                if let Some(word) = column.words.first() {
                    let count: usize = column.words.iter().map(|word| word.count).sum();
                    self.parsed.warnings.push(format!(
                        "line {}, {place}: words such as {} are read as missing, {count} in all",
                        word.first_line,
                        quoted(&word.text)
                    ));
                }
                Cells::Numeric(column.into_numeric(|_| None))
            }
            (Contents::Untyped(column), _) => {
                self.conventions.interpret(column, &place, &mut self.parsed.warnings)?
            }
            (Contents::Declared(Cells::Numeric(values)), Some(Treatment::Nominal)) => {
                Collector::of_numbers(&values).into_nominal_as_spelt()
            }
            (Contents::Declared(Cells::Nominal { levels, codes }), Some(Treatment::Numeric)) => {
                let values: Vec<_> =
                    levels.iter().map(|level| Numbers::Point.parse(level)).collect();
                let value = |&code: &u32| values.get(code as usize).copied().flatten();
                Cells::Numeric(codes.iter().map(|code| value(code).unwrap_or(f64::NAN)).collect())
            }
            (Contents::Declared(cells), _) => cells,
        };
        if let Cells::Numeric(values) = &mut cells
            && let Some(row) = values.iter().position(|value| value.is_infinite())
        {
            values
                .iter_mut()
                .filter(|value| value.is_infinite())
                .for_each(|value| *value = f64::NAN);
            let line = self.parsed.lines[row];
            self.parsed
                .warnings
                .push(format!("line {line}, {place}: infinite values are read as missing"));
        }
        Ok(cells)
    }

    /// Why a column is no feature, with a warning unless it is plainly an index.
    fn objection(&mut self, index: usize, cells: &Cells) -> Option<String> {
        let name = &self.parsed.names[index];
        if (index == 0 && self.parsed.unnamed[0] && feature::is_index(cells))
            || feature::is_index_name(name)
        {
            return Some("an index with no name".to_owned());
        }
        let place = self.place(index);
        let (reason, doubt, flag) = match cells {
            Cells::Numeric(values) => {
                let is_id = self.parsed.names.len() > 2 && feature::numbers_rows(name, values);
                (is_id.then(|| "it numbers the rows, like an ID".to_owned()), None, "--numeric")
            }
            Cells::Nominal { levels, codes } => (
                feature::objection_to_levels(levels, codes),
                feature::doubt_about_levels(levels),
                "--nominal",
            ),
        };
        let warning = match (&reason, doubt) {
            (None, None) => return None,
            (None, Some(doubt)) => format!("{place} is read as categories: {doubt}"),
            (Some(_), Some(doubt)) => format!("{place} is left out: {doubt}"),
            (Some(reason), None) => format!("{place} is left out: {reason}; {flag} keeps it"),
        };
        self.parsed.warnings.push(warning);
        reason
    }

    /// Bytes that are not UTF-8 all decode alike, so values made of them cannot be told apart.
    fn check_decoded(&mut self, index: usize, cells: &Cells) -> Result<()> {
        let Cells::Nominal { levels, codes } = cells else { return Ok(()) };
        let lost = |level: &str| level.matches(char::REPLACEMENT_CHARACTER).count();
        let worst = (0..levels.len()).rev().max_by_key(|&code| lost(&levels[code]));
        let Some(code) = worst.filter(|&code| lost(&levels[code]) > 0) else { return Ok(()) };
        let Some(row) = codes.iter().position(|&cell| cell as usize == code) else { return Ok(()) };
        let message = format!(
            "line {}, {}: {} is not UTF-8; name the file's encoding, as in --encoding windows-1252",
            self.parsed.lines[row],
            self.place(index),
            quoted(&levels[code])
        );
        let readable = |level: &String| level.bytes().filter(u8::is_ascii_alphabetic).count();
        if levels.iter().any(|level| lost(level) > readable(level)) {
            return Err(Error::data(message));
        }
        self.parsed.warnings.push(message);
        Ok(())
    }

    fn drop_unlabelled(&mut self, dataset: &mut Dataset, target: usize) {
        let Some(first) = dataset.labels.iter().position(|&label| label == MISSING) else { return };
        let kept: Vec<usize> =
            (0..dataset.rows()).filter(|&row| dataset.labels[row] != MISSING).collect();
        self.parsed.warnings.push(format!(
            "rows with no class in {} are left out: {} of {}, the first on line {}",
            self.place(target),
            dataset.rows() - kept.len(),
            dataset.rows(),
            self.parsed.lines[first]
        ));
        // One column at a time, so that the data is never held twice.
        for column in &mut dataset.columns {
            column.cells = column.cells.select_rows(&kept);
        }
        dataset.labels.retain(|&label| label != MISSING);
    }

    fn check_something_varies(&self, dataset: &Dataset) -> Result<()> {
        if dataset.columns.iter().any(|column| !column.cells.is_constant()) {
            return Ok(());
        }
        let left_out = self.summaries.iter().find(|summary| summary.kind == ColumnKind::LeftOut);
        Err(Error::data(match left_out {
            Some(ColumnSummary { name, detail, .. }) => format!(
                "every column but the target is constant or left out ({}: {detail}), so there is \
                 nothing to learn from; --numeric or --nominal keeps a column",
                quoted(name)
            ),
            None => "every column but the target is constant, so there is nothing to learn from"
                .to_owned(),
        }))
    }

    fn leave_out(&mut self, index: usize, reason: String) -> Option<Column> {
        self.summarise(index, ColumnKind::LeftOut, reason);
        None
    }

    fn summarise(&mut self, index: usize, kind: ColumnKind, detail: String) {
        self.summaries.push(ColumnSummary { name: self.parsed.names[index].clone(), kind, detail });
    }

    fn place(&self, index: usize) -> String {
        format!("column {} ({})", index + 1, quoted(&self.parsed.names[index]))
    }
}

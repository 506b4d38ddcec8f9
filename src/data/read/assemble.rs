//! The rules that every format shares: the target, the columns' types and what is left out.

use std::sync::Arc;

use super::collector::Collector;
use super::parsed::{Contents, Parsed};
use super::quantity::Quantity;
use super::spelling::Conventions;
use super::target::Classes;
use super::{feature, target};
use crate::data::columns::count_codes;
use crate::data::dataset::{Reading, hash_cells};
use crate::data::names::quoted;
use crate::data::options::Treatment;
use crate::data::{
    Cells, Column, ColumnKind, ColumnSummary, Dataset, Kind, MISSING, Numbers, limits,
};
use crate::{Error, Result};

/// What a file is read for, which decides what its target may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Learning,
    Profiling,
}

/// A data set, whose labels are all missing unless a learner could use them.
pub(crate) struct Assembled {
    pub data: Dataset,
    /// Categories for classes and numbers for a quantity, or else why the target is neither.
    pub response: Result<Cells>,
    /// The warning about a category that is not UTF-8, which may stand for several.
    pub(super) undecoded: Option<String>,
}

impl Assembled {
    pub(super) fn count_levels(&self) -> usize {
        let columns = self.data.columns.iter().map(|column| &column.cells);
        columns.chain(&self.response).map(encoded_width).sum::<usize>() + self.data.classes.len()
    }
}

pub(super) fn dataset(
    mut parsed: Parsed,
    purpose: Purpose,
    kind: Option<Kind>,
) -> Result<Assembled> {
    if parsed.lines.is_empty() {
        return Err(Error::data("there are no rows under the header"));
    }
    let target = parsed.target()?;
    let columns = std::mem::take(&mut parsed.columns);
    let untyped = columns.iter().filter_map(|contents| match contents {
        Contents::Untyped(column) => Some(column),
        _ => None,
    });
    let conventions = Conventions::of(untyped, parsed.usual_missing);
    let reading = Reading { target: parsed.names[target].clone(), ..Reading::default() };
    let mut assembly = Assembly { parsed, conventions, reading, undecoded: None };
    let mut data = Dataset::new(Vec::new(), Vec::new(), Vec::new());
    let mut response = Err(Error::data("there is no target"));
    for (index, contents) in columns.into_iter().enumerate() {
        if index == target {
            ((data.classes, data.labels), response) =
                assembly.target(index, contents, purpose, kind)?;
        } else {
            data.columns.extend(assembly.feature(index, contents)?);
        }
    }
    if assembly.reading.target_hash.is_none()
        && let Some(kept) = assembly.drop_unlabelled(&mut data, target)
    {
        response = response.map(|cells| cells.select_rows(&kept));
    }
    limits::COLUMNS
        .check(data.columns.iter().map(|column| encoded_width(&column.cells)).sum::<usize>())?;
    assembly.check_something_varies(&data)?;
    let warnings = abridge(assembly.parsed.warnings);
    data.reading = Arc::new(Reading { warnings, ..assembly.reading });
    Ok(Assembled { data, response, undecoded: assembly.undecoded })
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
    reading: Reading,
    undecoded: Option<String>,
}

impl Assembly {
    /// The learners' classes, and the target as a profile takes it.
    fn target(
        &mut self,
        index: usize,
        contents: Contents,
        purpose: Purpose,
        asked: Option<Kind>,
    ) -> Result<(Classes, Result<Cells>)> {
        let (place, forced) = (self.place(index), self.parsed.plan.treatments[index].is_some());
        let merged = contents.notation().and_then(|notation| notation.merged_spellings(&place));
        let quantity = self.quantity(index, &contents);
        let amounts = quantity.as_ref().filter(|_| asked == Some(Kind::Regression));
        let cells = self.typed(index, contents, amounts)?;
        self.check_decoded(index, &cells)?;
        // The fingerprint goes by these classes, so the kind of a profile must not change them.
        let classes = match (purpose, asked) {
            (Purpose::Learning, Some(_)) => Ok(target::classes(&cells, true, &place)?),
            (Purpose::Learning, None) => Ok(target::plausible_classes(&cells, forced, &place)?),
            (Purpose::Profiling, _) => target::plausible_classes(&cells, forced, &place),
        };
        let kind = match purpose {
            Purpose::Learning => Kind::Classification,
            Purpose::Profiling => asked.unwrap_or_else(|| Kind::of(&cells)),
        };
        let response = match target::as_kind(&cells, kind, forced || asked.is_some(), &place) {
            Err(refusal) if asked.is_some() => return Err(refusal),
            response => response,
        };
        let is_numeric = matches!(cells, Cells::Numeric(_));
        self.reading.assumed_kind =
            (asked.is_none() && is_numeric && response.is_ok()).then_some(kind);
        let mut detail = feature::describe(&cells);
        if let Ok(Cells::Nominal { levels, codes }) = &response {
            detail = feature::list_levels(levels, codes);
            let counts = levels.iter().cloned().zip(count_codes(codes, levels.len()));
            self.reading.class_counts = counts.filter(|&(_, rows)| rows > 0).collect();
            let doubt = target::doubt(&cells, quantity.as_ref(), &place).filter(|_| !forced);
            self.parsed.warnings.extend(merged.into_iter().chain(doubt));
        }
        self.summarise(index, ColumnKind::Target, detail);
        let classes = classes.unwrap_or_else(|_| {
            self.reading.target_hash = Some(hash_cells(&cells));
            (Vec::new(), vec![MISSING; cells.rows()])
        });
        Ok((classes, response))
    }

    fn feature(&mut self, index: usize, contents: Contents) -> Result<Option<Column>> {
        let treatment = self.parsed.plan.treatments[index];
        if treatment == Some(Treatment::Ignore) {
            return Ok(self.leave_out(index, "as asked".to_owned()));
        }
        if let Contents::Unreadable(reason) = contents {
            self.parsed.warnings.push(format!("{} is left out: {reason}", self.place(index)));
            return Ok(self.leave_out(index, reason.to_owned()));
        }
        let merged =
            contents.notation().and_then(|notation| notation.merged_spellings(&self.place(index)));
        let quantity = self.quantity(index, &contents);
        let cells = self.typed(index, contents, quantity.as_ref())?;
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
        self.parsed.warnings.extend(merged.filter(|_| kind == ColumnKind::Nominal));
        let remark =
            quantity.map(|quantity| format!("; {}", quantity.remark())).unwrap_or_default();
        self.summarise(index, kind, feature::describe(&cells) + &remark);
        Ok(Some(Column { name: self.parsed.names[index].clone(), cells }))
    }

    /// What a column's words are, if they are numbers in disguise.
    fn quantity(&self, index: usize, contents: &Contents) -> Option<Quantity> {
        match (contents, self.parsed.plan.treatments[index]) {
            (Contents::Untyped(column), None | Some(Treatment::Numeric)) => {
                Quantity::of(column, &self.conventions.words(column), self.parsed.numbers)
            }
            _ => None,
        }
    }

    /// The cells in the type that was asked for, or declared, or that they look like.
    fn typed(
        &mut self,
        index: usize,
        contents: Contents,
        quantity: Option<&Quantity>,
    ) -> Result<Cells> {
        let (place, numbers) = (self.place(index), self.parsed.numbers);
        self.parsed
            .warnings
            .extend(contents.notation().and_then(|notation| notation.mixed_signs(&place)));
        let contents = match (contents, quantity) {
            (Contents::Untyped(column), Some(quantity)) => Contents::Declared(Cells::Numeric(
                column.into_numeric(|word| quantity.value(word, numbers)),
            )),
            (contents, _) => contents,
        };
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
            (Contents::Unreadable(reason), _) => {
                return Err(Error::data(format!("{place}: {reason}; name another with --target")));
            }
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
        let is_only_class = levels.len() == 1 && self.parsed.names[index] == self.reading.target;
        if is_only_class || levels.iter().any(|level| lost(level) > readable(level)) {
            return Err(Error::data(message));
        }
        self.undecoded = Some(message.clone());
        self.parsed.warnings.push(message);
        Ok(())
    }

    /// The rows that are kept, unless that is all of them.
    fn drop_unlabelled(&mut self, dataset: &mut Dataset, target: usize) -> Option<Vec<usize>> {
        let first = dataset.labels.iter().position(|&label| label == MISSING)?;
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
        Some(kept)
    }

    fn check_something_varies(&self, dataset: &Dataset) -> Result<()> {
        if dataset.columns.iter().any(|column| !column.cells.is_constant()) {
            return Ok(());
        }
        let left_out =
            self.reading.summaries.iter().find(|summary| summary.kind == ColumnKind::LeftOut);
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
        self.reading.summaries.push(ColumnSummary {
            name: self.parsed.names[index].clone(),
            kind,
            detail,
        });
    }

    fn place(&self, index: usize) -> String {
        format!("column {} ({})", index + 1, quoted(&self.parsed.names[index]))
    }
}

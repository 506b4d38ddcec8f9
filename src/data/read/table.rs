//! Gathers the columns of a sheet: CSV, a workbook or Parquet.

use super::assemble::{Contents, Parsed};
use super::collector::Collector;
use super::plan::Plan;
use crate::data::gauge::Gauge;
use crate::data::options::Treatment;
use crate::data::{Numbers, ReadOptions, Row, Sheet, is_missing};
use crate::{Error, Result};

pub(super) fn parse(mut sheet: Sheet, mut gauge: Gauge, options: &ReadOptions) -> Result<Parsed> {
    let name = |(column, name): (usize, &String)| match name.as_str() {
        "" => format!("V{}", column + 1),
        name => name.to_owned(),
    };
    let names: Vec<String> = sheet.header().iter().enumerate().map(name).collect();
    if names.len() < 2 {
        return Err(Error::data(
            "there is only one column, and a data set needs a feature and a target; \
             if there are more, name the character between them with --separator",
        ));
    }
    let plan = Plan::new(&names, options)?;
    let cells = CellReader::new(sheet.numbers(), options);
    let mut columns: Vec<Collector> = names.iter().map(|_| Collector::default()).collect();
    let mut row = Row::default();
    let mut lines = Vec::new();
    while sheet.read_row(&mut row)? {
        gauge.check(lines.len() + 1, names.len() - 1, row.line())?;
        lines.push(row.line());
        for (index, (column, treatment)) in columns.iter_mut().zip(&plan.treatments).enumerate() {
            cells.push_as(*treatment, column, row.cell(index), row.line());
        }
    }
    let unnamed = |name: &String| sheet.has_header() && name.is_empty();
    Ok(Parsed {
        unnamed: sheet.header().iter().map(unnamed).collect(),
        names,
        columns: columns.into_iter().map(Contents::Untyped).collect(),
        plan,
        lines,
        numbers: sheet.numbers(),
        usual_missing: options.missing.is_empty(),
        warnings: sheet.warnings().to_vec(),
    })
}

/// Tells numbers, missing values and words apart.
pub(super) struct CellReader<'a> {
    numbers: Numbers,
    missing: &'a [String],
    /// So that `--missing -999` also covers `-999.0`.
    missing_numbers: Vec<f64>,
}

impl<'a> CellReader<'a> {
    pub fn new(numbers: Numbers, options: &'a ReadOptions) -> Self {
        let missing_numbers = options.missing.iter().filter_map(|text| numbers.parse(text));
        Self { numbers, missing: &options.missing, missing_numbers: missing_numbers.collect() }
    }

    #[inline]
    pub fn push_as(
        &self,
        treatment: Option<Treatment>,
        column: &mut Collector,
        cell: &str,
        line: usize,
    ) {
        match treatment {
            Some(Treatment::Ignore) => {}
            Some(Treatment::Nominal) => self.push_text(column, cell, line),
            _ => self.push(column, cell, line),
        }
    }

    #[inline]
    pub fn push(&self, column: &mut Collector, cell: &str, line: usize) {
        if column.words.is_empty() || !column.push_known_word(cell) {
            match self.numbers.parse_formatted(cell) {
                Some(value) => column.push_number(self.unless_missing(value)),
                None => self.push_text(column, cell, line),
            }
        }
    }

    pub fn unless_missing(&self, value: f64) -> f64 {
        if self.missing_numbers.contains(&value) { f64::NAN } else { value }
    }

    fn push_text(&self, column: &mut Collector, cell: &str, line: usize) {
        let missing = match self.missing {
            [] => is_missing(cell),
            spellings => cell.is_empty() || spellings.iter().any(|spelling| spelling == cell),
        };
        if missing { column.push_missing() } else { column.push_word(cell, line) }
    }
}

//! Gathers the columns of a sheet: CSV, a workbook or Parquet.

use std::sync::mpsc;

use super::collector::Collector;
use super::parsed::{Contents, Parsed};
use super::plan::Plan;
use crate::data::gauge::Gauge;
use crate::data::options::Treatment;
use crate::data::{Numbers, ReadOptions, Row, Sheet, is_missing};
use crate::{Error, Result};

/// Rows pass between threads in batches that fit a core's cache.
const BATCH_BYTES: usize = 256 << 10;
const QUEUED_BATCHES: usize = 16;

pub(super) fn parse(mut sheet: Sheet, gauge: Gauge, options: &ReadOptions) -> Result<Parsed> {
    let name = |(column, name): (usize, &String)| match name.as_str() {
        "" => format!("V{}", column + 1),
        name => name.to_owned(),
    };
    let names: Vec<String> = sheet.header().iter().enumerate().map(name).collect();
    if names.len() < 2 && options.features.is_empty() {
        return Err(Error::data(
            "there is only one column, and a data set needs a feature and a target; \
             if there are more, name the character between them with --separator",
        ));
    }
    let plan = Plan::new(&names, options)?;
    let cells = CellReader::new(sheet.numbers(), options);
    let (columns, lines) = gather(&mut sheet, gauge, &cells, &plan)?;
    let unnamed = |name: &String| sheet.has_header() && name.is_empty();
    Ok(Parsed {
        unnamed: sheet.header().iter().map(unnamed).collect(),
        names,
        columns: columns.into_iter().map(Contents::Untyped).collect(),
        plan,
        lines,
        numbers: sheet.numbers(),
        usual_missing: options.missing.is_empty(),
        is_sparse: false,
        warnings: sheet.warnings().to_vec(),
    })
}

/// The columns, and each row's line.
///
/// Splitting rows costs about as much as parsing their numbers, so each has a thread.
fn gather(
    sheet: &mut Sheet,
    mut gauge: Gauge,
    cells: &CellReader<'_>,
    plan: &Plan,
) -> Result<(Vec<Collector>, Vec<usize>)> {
    let kept = |&column: &usize| plan.treatments[column] != Some(Treatment::Ignore);
    let last =
        || (0..sheet.header().len()).rfind(|column| kept(column) && sheet.is_in_use(*column));
    let target = plan.target.or_else(last);
    let mut columns: Vec<Collector> =
        (0..sheet.header().len()).map(|column| Collector::new(Some(column) == target)).collect();
    let mut lines = Vec::new();
    std::thread::scope(|scope| -> Result<()> {
        let (send_full, full) = mpsc::sync_channel::<Vec<Row>>(QUEUED_BATCHES);
        let (send_spent, spent) = mpsc::channel();
        let columns = &mut columns;
        scope.spawn(move || {
            for batch in full {
                batch.iter().for_each(|row| cells.push_row(row, plan, columns));
                // After the last row nobody wants it back.
                let _ = send_spent.send(batch);
            }
        });
        loop {
            let mut batch = spent.try_recv().unwrap_or_default();
            read_batch(sheet, &mut gauge, &mut lines, &mut batch)?;
            if batch.is_empty() || send_full.send(batch).is_err() {
                return Ok(());
            }
        }
    })?;
    Ok((columns, lines))
}

/// Fills `batch` with the next rows, reusing those in it, and notes their `lines`.
fn read_batch(
    sheet: &mut Sheet,
    gauge: &mut Gauge,
    lines: &mut Vec<usize>,
    batch: &mut Vec<Row>,
) -> Result<()> {
    let width = sheet.header().len();
    let (mut rows, mut bytes) = (0, 0);
    while bytes < BATCH_BYTES {
        if rows == batch.len() {
            batch.push(Row::default());
        }
        let row = &mut batch[rows];
        if !sheet.read_row(row)? {
            break;
        }
        lines.push(row.line());
        gauge.check(lines.len(), width - 1, row.line())?;
        rows += 1;
        bytes += row.bytes();
    }
    batch.truncate(rows);
    Ok(())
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

    fn push_row(&self, row: &Row, plan: &Plan, columns: &mut [Collector]) {
        let plain = self.numbers == Numbers::Point && self.missing.is_empty();
        for (index, (column, &treatment)) in columns.iter_mut().zip(&plan.treatments).enumerate() {
            // Most cells of a large file are bare numbers, which need no trimming or lookup.
            if plain
                && treatment.is_none()
                && !column.may_be_nominal
                && let Ok(value) = fast_float2::parse(row.raw_bytes(index))
            {
                column.push_number(value);
            } else {
                self.push_as(treatment, column, row.cell(index), row.line());
            }
        }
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
                Some(value) => column.push_written_number(self.unless_missing(value), cell, line),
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

//! Whether an export is whole. A spreadsheet may have changed any byte, but no count of rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::columns::after;
use crate::data::{Row, Sheet};
use crate::error::{Error, Result};
use crate::exchange::batch::Batch;
use crate::exchange::details::{METRIC_PREFIX, PARAM_PREFIX, ROWS, ROWS_END};
use crate::trial::{Direction, State, Trial};

/// Watches an export's rows for signs that others are missing.
pub(super) struct Length {
    stated: Option<usize>,
    /// How many rows state each length. Exports that were joined have several.
    counts: BTreeMap<Option<u64>, u64>,
    /// Formats 1 and 2 state no length, but have a column only if some row fills it,
    blank: BTreeSet<usize>,
    /// and mark each task's best trials.
    front: Option<usize>,
    marked: BTreeSet<(String, String)>,
}

impl Length {
    pub fn new(sheet: &Sheet) -> Self {
        let is_used = |&column: &usize| {
            [PARAM_PREFIX, METRIC_PREFIX]
                .iter()
                .any(|start| after(start, &sheet.header()[column]).is_some())
        };
        Self {
            stated: sheet.column(ROWS),
            counts: BTreeMap::new(),
            blank: (0..sheet.header().len()).filter(is_used).collect(),
            front: sheet.column("front"),
            marked: BTreeSet::new(),
        }
    }

    pub fn see(&mut self, row: &Row, study: &str, task: Option<String>) {
        let stated = self.stated.and_then(|column| {
            let mut words = row.cell(column).split_whitespace();
            words.next()?.parse().ok().filter(|_| words.eq(ROWS_END.split_whitespace()))
        });
        *self.counts.entry(stated).or_default() += 1;
        self.blank.retain(|&column| row.cell(column).is_empty());
        if self.front.is_some_and(|column| !row.cell(column).is_empty()) {
            self.marked.extend(task.map(|task| (study.to_owned(), task)));
        }
    }

    pub fn check(&self, sheet: &Sheet, path: &Path, batches: &[Batch]) -> Result<()> {
        let cut = |sign: String, column: &str| {
            Err(Error::data(format!(
                "the export is cut short: {sign}; fetch or export it again, or if you changed its \
                 rows on purpose, delete the column `{column}`"
            )))
        };
        if self.stated.is_some() && !self.counts.is_empty() {
            let found: u64 = self.counts.values().sum();
            let is_short = |(rows, count): &(&Option<u64>, &u64)| {
                rows.and_then(|rows| count.checked_rem(rows)) != Some(0)
            };
            return match self.counts.iter().rfind(is_short) {
                Some((Some(rows), _)) if *rows > found => {
                    cut(format!("it has {found} of its {rows} rows"), ROWS)
                }
                Some(_) => cut("its rows do not agree on how many they are".to_owned(), ROWS),
                None => Ok(()),
            };
        }
        if let Some(name) = self.blank.first().map(|&column| &sheet.header()[column]) {
            return cut(format!("no row has a value for `{name}`"), name);
        }
        if let Some(task) = batches.last().and_then(|batch| self.unmarked(batch)) {
            return cut(format!("the best trial of task `{task}` is missing"), "front");
        }
        let ends_in_metric =
            sheet.header().last().is_some_and(|name| name.starts_with(METRIC_PREFIX));
        // The start of a row looks like a note under the table.
        if (ends_in_metric || !sheet.warnings().is_empty())
            && ends_within_a_line(path).unwrap_or(false)
        {
            return Err(Error::data(
                "the export is cut short: its last line has no end; fetch or export it again, or \
                 if it is whole, add a line break at its end",
            ));
        }
        Ok(())
    }

    /// The last task, if it has a best trial and no row is marked so.
    fn unmarked<'a>(&self, batch: &'a Batch) -> Option<&'a str> {
        let task = batch.tasks.last().filter(|_| self.front.is_some())?;
        if self.marked.contains(&(batch.study.clone(), task.name.clone())) {
            return None;
        }
        let counted = task.entries.iter().filter(|entry| {
            let fits = |space: &crate::Space| {
                space.check(&batch.columns.params(entry.cells.clone())).is_ok()
            };
            entry.trial.state == State::Complete
                && !task.details.checks.contains_key(&entry.trial.number)
                && task.details.space.as_ref().is_none_or(fits)
        });
        let counted: Vec<Trial> = counted.map(|entry| entry.trial.clone()).collect();
        let front =
            task.details.goal.front(counted, batch.direction.unwrap_or(Direction::Minimize));
        (!front.is_empty()).then_some(&task.name)
    }
}

/// Whether a file is as scot wrote it, but for its last line break. Spreadsheets may leave that
/// out too, but they end their other lines with a carriage return.
fn ends_within_a_line(path: &Path) -> io::Result<bool> {
    const START: &[u8; 16] = b"study,direction,";
    if !path.is_file() {
        return Ok(false);
    }
    let (mut file, mut start, mut end) = (File::open(path)?, [0; START.len()], Vec::new());
    file.read_exact(&mut start)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1 << 20)))?;
    file.read_to_end(&mut end)?;
    Ok(start == *START && !end.ends_with(b"\n") && !end.contains(&b'\r'))
}

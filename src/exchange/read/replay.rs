//! The files beside a replay table's trials: its space and its tasks' meta-features.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::table::read_number;
use crate::data::{Row, Sheet};
use crate::error::{Error, Result};
use crate::exchange::batch::Batch;
use crate::space::Space;

pub(super) const TRIALS: &str = "trials.csv";

pub(super) fn is_table(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == TRIALS)
}

fn beside(path: &Path, name: &str) -> Option<PathBuf> {
    Some(path.with_file_name(name)).filter(|file| is_table(path) && file.exists())
}

pub(super) fn read_space(path: &Path) -> Result<Option<Space>> {
    beside(path, "space.toml").map(Space::from_file).transpose()
}

pub(super) fn describe_tasks(path: &Path, batch: &mut Batch) -> Result<()> {
    if let Some(file) = beside(path, "tasks.csv") {
        let mut features = read_features(&file).map_err(|error| error.at(file.display()))?;
        for task in &mut batch.tasks {
            task.details.features = features.remove(&task.name).filter(|found| !found.is_empty());
        }
    }
    Ok(())
}

/// Each task's row of `tasks.csv`.
pub(crate) fn read_features(path: &Path) -> Result<HashMap<String, Vec<f64>>> {
    let mut sheet = Sheet::open(path, &["task"])?;
    let task =
        sheet.column("task").ok_or_else(|| Error::data("there is no column `task`; add it"))?;
    let mut columns: Vec<(usize, String)> = sheet.header().iter().cloned().enumerate().collect();
    columns.retain(|(column, name)| *column != task && !name.is_empty());
    let mut features = HashMap::new();
    let mut row = Row::default();
    while sheet.read_row(&mut row)? {
        let line = row.line();
        let read = |(column, name): &(usize, String)| {
            let number = read_number(&row, *column, name, sheet.numbers())?;
            number.filter(|number| number.is_finite()).ok_or_else(|| {
                Error::data(format!(
                    "line {line}, column `{name}`: a feature must be a finite number"
                ))
            })
        };
        let name = row.cell(task);
        if features
            .insert(name.to_owned(), columns.iter().map(read).collect::<Result<_>>()?)
            .is_some()
        {
            return Err(Error::data(format!(
                "line {line}: task `{name}` is listed twice; drop one"
            )));
        }
    }
    Ok(features)
}

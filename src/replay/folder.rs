//! Reads a table's folder: `space.toml`, `trials.csv` and perhaps `tasks.csv`.

use std::collections::HashMap;
use std::path::Path;

use super::table::{Table, TaskRows};
use crate::data::{Numbers, Row, Sheet, is_missing, limits};
use crate::error::{Error, Result, name_hint};
use crate::exchange::read_features;
use crate::space::{Param, Params, Space, Value};
use crate::task::Task;

impl Table {
    /// Reads a folder with `space.toml`, `trials.csv` (`task`, a column for each parameter, `loss`)
    /// and optionally `tasks.csv` (`task`, then meta-features).
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        if !folder.is_dir() {
            let message = "no such folder; a table is a folder with space.toml and trials.csv";
            return Err(Error::data(message).at(folder.display()));
        }
        let space = Space::from_file(folder.join("space.toml"))?;
        let path = folder.join("trials.csv");
        let mut tasks = read_trials(&path, &space).map_err(|error| error.at(path.display()))?;
        let path = folder.join("tasks.csv");
        if path.exists() {
            describe(&path, &mut tasks).map_err(|error| error.at(path.display()))?;
        }
        Ok(Self { space, tasks })
    }
}

fn column(sheet: &Sheet, name: &str) -> Result<usize> {
    sheet.column(name).ok_or_else(|| {
        let found = sheet.header().iter().map(String::as_str);
        Error::data(format!("the header has no column `{name}`; {}", name_hint(name, found)))
    })
}

fn on_line(row: &Row) -> impl Fn(Error) -> Error {
    |error| Error::data(error.to_string()).at(format_args!("line {}", row.line()))
}

fn read_trials(path: &Path, space: &Space) -> Result<Vec<TaskRows>> {
    let names: Vec<&str> = ["task", "loss"].into_iter().chain(space.iter().map(|p| p.0)).collect();
    let mut sheet = Sheet::open(path, &names)?;
    let columns: Vec<usize> =
        names.iter().map(|name| column(&sheet, name)).collect::<Result<_>>()?;
    let numbers = sheet.numbers();

    let (mut tasks, mut index_of) = (Vec::new(), HashMap::new());
    let mut row = Row::default();
    while sheet.read_row(&mut row)? {
        limits::ROWS.check(row.line())?;
        let name = row.cell(columns[0]);
        if name.is_empty() {
            return Err(on_line(&row)(Error::data("`task` is blank; name the task")));
        }
        let loss = finite(row.cell(columns[1]), "loss", numbers).map_err(on_line(&row))?;
        let cells: Vec<&str> = columns[2..].iter().map(|&column| row.cell(column)).collect();
        let setting = setting(space, &cells, numbers).map_err(on_line(&row))?;
        let index = *index_of.entry(name.to_owned()).or_insert_with(|| {
            tasks.push(TaskRows { task: Task::new(name), settings: vec![], losses: vec![] });
            tasks.len() - 1
        });
        tasks[index].settings.push(setting);
        tasks[index].losses.push(loss);
    }
    if tasks.is_empty() {
        return Err(Error::data("there are no rows under the header; add some"));
    }
    Ok(tasks)
}

fn finite(cell: &str, column: &str, numbers: Numbers) -> Result<f64> {
    numbers.parse(cell).filter(|number| number.is_finite()).ok_or_else(|| {
        Error::data(format!("`{column}` is {cell:?}; write a finite number, or drop the row"))
    })
}

/// The cell of an inactive parameter is ignored.
fn setting(space: &Space, cells: &[&str], numbers: Numbers) -> Result<Params> {
    let mut params = Params::new();
    space.build(|index, name, param| {
        let Some(value) = value(param, cells[index], numbers) else { return f64::NAN };
        let coordinate = param.coordinate(&value);
        params = std::mem::take(&mut params).with(name, value);
        coordinate.unwrap_or(f64::NAN)
    });
    space.check(&params)
}

/// What a cell says, or `None` if it is blank. A value that `param` lacks is left for the space to refuse.
fn value(param: &Param, cell: &str, numbers: Numbers) -> Option<Value> {
    let number = numbers.parse(cell).filter(|number| number.is_finite());
    let choices = param.choices().unwrap_or_default();
    let spelt = |choice: &&Value| match choice {
        Value::Null => is_missing(cell) || cell.eq_ignore_ascii_case("none"),
        Value::Int(_) | Value::Float(_) => choice.as_f64() == number,
        _ => choice.to_string().eq_ignore_ascii_case(cell),
    };
    let choice = choices.iter().find(|choice| choice.to_string() == cell);
    match (choice.or_else(|| choices.iter().find(spelt)), number, param.bounds()) {
        (Some(choice), ..) => Some(choice.clone()),
        // A table prints fewer digits than a bound may have.
        (_, Some(number), Some((low, high))) => {
            let inside = number.clamp(low, high);
            Some(Value::Float(if (inside - number).abs() <= 1e-5 * inside.abs() {
                inside
            } else {
                number
            }))
        }
        _ => (!is_missing(cell)).then(|| Value::from(cell)),
    }
}

fn describe(path: &Path, tasks: &mut [TaskRows]) -> Result<()> {
    let mut features = read_features(path)?;
    // A task that is not listed is simply not described.
    for TaskRows { task, .. } in tasks.iter_mut() {
        task.features = features.remove(task.name()).filter(|values| !values.is_empty());
    }
    match features.keys().min() {
        Some(stray) if tasks.iter().any(|rows| rows.task.features.is_none()) => {
            let hint = name_hint(stray, tasks.iter().map(|rows| rows.task.name()));
            Err(Error::data(format!("task `{stray}` is not in trials.csv; {hint}")))
        }
        _ => Ok(()),
    }
}

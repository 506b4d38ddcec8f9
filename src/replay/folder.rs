//! Reads a table's folder: `space.toml`, `trials.csv` and perhaps `tasks.csv`.

use std::collections::HashMap;
use std::path::Path;

use super::table::{Table, TaskRows};
use crate::curve::Curve;
use crate::data::{Numbers, Row, Sheet, is_missing, limits};
use crate::error::{Error, Result, name_hint};
use crate::exchange::read_features;
use crate::space::{Param, Params, Space, Value};
use crate::task::Task;

impl Table {
    /// Reads a folder with `space.toml`, `trials.csv` (`task`, a column for each parameter, `loss`)
    /// and optionally `tasks.csv` (`task`, then meta-features) and `curves.csv.gz`.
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
        Ok(Self { space, tasks, folder: Some(folder.to_owned()) })
    }

    /// The curve of each row of each task, from `curves.csv.gz` (`task`, `row`, `step`, `loss`).
    pub(super) fn read_curves(&self) -> Result<Vec<Vec<Curve>>> {
        let curves = self.read_series("curve", "step", "a budget of steps")?;
        Ok(curves
            .into_iter()
            .map(|task| task.into_iter().map(Curve::from_iter).collect())
            .collect())
    }

    /// The losses of each row of each task, from `repeats.csv.gz` (`task`, `row`, `repeat`, `loss`).
    pub(super) fn read_repeats(&self) -> Result<Vec<Vec<Vec<f64>>>> {
        let in_order = |mut row: Vec<(u64, f64)>| {
            row.sort_by_key(|repeat| repeat.0);
            row.into_iter().map(|repeat| repeat.1).collect()
        };
        let repeats = self.read_series("repeat", "repeat", "a noisy replay")?;
        Ok(repeats.into_iter().map(|task| task.into_iter().map(in_order).collect()).collect())
    }

    fn read_series(&self, kind: &str, counter: &str, user: &str) -> Result<Series> {
        let named =
            |at: &Path| ["csv.gz", "csv"].map(|ending| at.join(format!("{kind}s.{ending}")));
        let path = self.folder.iter().flat_map(|at| named(at)).find(|path| path.exists());
        let path = path.ok_or_else(|| {
            Error::data(format!("the table has no {kind}s.csv.gz, which {user} needs; add one"))
        })?;
        read_series(&path, &self.tasks, kind, counter).map_err(|error| error.at(path.display()))
    }
}

/// For each row of each task, losses by their step or their repeat.
type Series = Vec<Vec<Vec<(u64, f64)>>>;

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
    let others = sheet.header().iter().map(|name| name.to_lowercase()).enumerate();
    let others: Vec<_> =
        others.filter(|(at, name)| !columns.contains(at) && !name.is_empty()).collect();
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
            let (settings, losses, columns) = Default::default();
            tasks.push(TaskRows { task: Task::new(name), settings, losses, columns });
            tasks.len() - 1
        });
        tasks[index].settings.push(setting);
        tasks[index].losses.push(loss);
        let rows = tasks[index].losses.len();
        for (column, name) in &others {
            let cells = tasks[index].columns.entry(name.clone()).or_default();
            // Of two columns with one name, the first counts.
            cells.resize(rows, numbers.parse(row.cell(*column)).unwrap_or(f64::NAN));
        }
    }
    if tasks.is_empty() {
        return Err(Error::data("there are no rows under the header; add some"));
    }
    Ok(tasks)
}

fn read_series(path: &Path, tasks: &[TaskRows], kind: &str, counter: &str) -> Result<Series> {
    let (names, first) = (["task", "row", counter, "loss"], f64::from(counter == "step"));
    let mut sheet = Sheet::open(path, &names)?;
    let columns: Vec<usize> =
        names.iter().map(|name| column(&sheet, name)).collect::<Result<_>>()?;
    let index_of: HashMap<&str, usize> =
        tasks.iter().map(|rows| rows.task.name()).zip(0..).collect();
    let mut curves: Vec<_> = tasks.iter().map(|rows| vec![Vec::new(); rows.losses.len()]).collect();
    let (mut row, numbers) = (Row::default(), sheet.numbers());
    while sheet.read_row(&mut row)? {
        limits::ROWS.check(row.line())?;
        let [task, index, step, loss] = [0, 1, 2, 3].map(|at| row.cell(columns[at]));
        let whole =
            |cell| numbers.parse(cell).filter(|x| x.fract() == 0.0 && (0.0..1e15).contains(x));
        let curve = (index_of.get(task).zip(whole(index)))
            .and_then(|(&task, index)| curves[task].get_mut(index as usize));
        let loss = if is_missing(loss) { Some(f64::NAN) } else { numbers.parse(loss) };
        match (curve, whole(step).filter(|&step| step >= first), loss) {
            (Some(curve), Some(step), Some(loss)) => curve.push((step as u64, loss)),
            _ => {
                let message = format!(
                    "give a task of trials.csv, one of its rows from 0, a {counter} from {first} and a loss"
                );
                return Err(on_line(&row)(Error::data(message)));
            }
        }
    }
    for (rows, curves) in tasks.iter().zip(&curves) {
        if let Some(row) = curves.iter().position(Vec::is_empty) {
            let task = rows.task.name();
            return Err(Error::data(format!("row {row} of task `{task}` has no {kind}; add it")));
        }
    }
    Ok(curves)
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

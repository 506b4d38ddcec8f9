//! Tables of runs: from Optuna, scikit-learn, W&B, MLflow, Ray, a replay or a spreadsheet.

use jiff::tz::TimeZone;

use super::columns::{self, Format, Roles, after};
use super::outcome::{Foreign, read_constraints, read_state};
use super::partial::{self, Run};
use super::{Request, replay};
use crate::data::{Numbers, Row, Sheet, is_missing, limits};
use crate::error::{Error, Result};
use crate::exchange::batch::{Batch, Cells, Fidelity, cell, set_cell};
use crate::exchange::cell::{Clock, guess_value};
use crate::space::{Value, literal};
use crate::trial::State;

/// Whole numbers are exact in a float up to here.
const LARGEST_WHOLE: f64 = 9e15;
/// So many rows show what a column holds.
const SAMPLED: usize = 200;

pub(super) fn read(sheet: &mut Sheet, request: &mut Request) -> Result<Batch> {
    let (options, numbers, header) = (request.options, sheet.numbers(), sheet.header().to_vec());
    let mut rows = std::iter::from_fn(|| {
        let mut row = Row::default();
        sheet.read_row(&mut row).map(|is_read| is_read.then_some(row)).transpose()
    });
    let mut sample: Vec<Row> = rows.by_ref().take(SAMPLED).collect::<Result<_>>()?;
    let names = columns::names(&header, &mut sample);
    let own_space = if options.space.is_none() { replay::read_space(request.path)? } else { None };
    let roles =
        Roles::of(names, &sample, numbers, options, options.space.as_ref().or(own_space.as_ref()))?;
    request.is_table = true;
    request.notes.extend(roles.note());

    let fidelity = if roles.printed_setting.is_some() { Fidelity::Nulls } else { Fidelity::Blanks };
    let mut batch = Batch::new(&request.stem, fidelity);
    batch.direction = options.direction.or(roles.direction);
    batch.space = own_space.filter(|_| roles.format == Format::Plain);
    for (_, name) in &roles.params {
        batch.columns.add(name)?;
    }
    let strays = vec![Strays::default(); roles.params.len()];
    let mut reader =
        Reader { roles: &roles, numbers, clock: Clock::new(TimeZone::system()), batch, strays };
    // Whether a run is partial may depend on the rows after it.
    let (mut waiting, must_wait) = (Vec::new(), roles.step.is_some() || roles.done.is_some());
    let mut rows = sample.into_iter().map(Ok).chain(rows).peekable();
    while let Some(row) = rows.next().transpose()? {
        if rows.peek().is_none() && is_total(&row, &reader.batch) {
            request.notes.push(format!("skipped line {}, which looks like a total", row.line()));
            break;
        }
        let run = reader.read_run(&row, &request.stem)?;
        if must_wait {
            limits::ROWS.check(row.line())?;
            waiting.push(run);
        } else {
            reader.add(run)?;
        }
    }
    let mut waiting = partial::join_steps(waiting);
    let stopped = partial::mark(&mut waiting, options.trusts_short_runs || roles.state.is_some());
    if let Some(step) = roles.step.filter(|_| stopped > 0) {
        request.notes.push(format!(
            "{stopped} of the runs have a lower `{}` than the longest, and count as stopped early; if they \
             ended by themselves, import with --short-runs-are-complete",
            roles.names[step]
        ));
    }
    waiting.into_iter().try_for_each(|run| reader.add(run))?;

    let Reader { mut batch, strays, clock, .. } = reader;
    for (column, strays) in strays.iter().enumerate() {
        if !unify_numbers(&mut batch, column, numbers) {
            request.notes.extend(strays.note(&roles.params[column].1));
        }
    }
    if roles.number.is_some() && roles.state.is_none() {
        let note =
            "there is no column `state`, so a pruned trial's partial score counts as its value";
        request.notes.push(note.to_owned());
    }
    request.notes.extend(clock.note());
    replay::describe_tasks(request.path, &mut batch).map(|()| batch)
}

struct Reader<'a> {
    roles: &'a Roles,
    numbers: Numbers,
    clock: Clock,
    batch: Batch,
    strays: Vec<Strays>,
}

impl Reader<'_> {
    fn read_run(&mut self, row: &Row, stem: &str) -> Result<Run> {
        let (roles, numbers, line) = (self.roles, self.numbers, row.line());
        let on_line = |error: Error| error.at(format_args!("line {line}"));
        let text = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let number = |column: Option<usize>| numbers.parse(text(column));
        let task = roles.task.map_or(stem, |column| row.cell(column));
        let state = match (task, roles.state.map(|column| row.cell(column))) {
            ("", _) => Err(Error::data("the task has no name; fill it in")),
            (_, Some("")) => Err(Error::data("the state is blank; fill it in")),
            (_, Some(word)) => read_state(word).map_err(|error| match roles.format {
                Format::Plain => Error::data(format!(
                    "{error} (or overrule the column with --param-column or --ignore-column)"
                )),
                _ => error,
            }),
            (_, None) => Ok(Some(State::Complete)),
        };
        let cells = self.read_setting(row).map_err(on_line)?;
        self.strays
            .iter_mut()
            .zip(&cells)
            .for_each(|(strays, value)| strays.see(value.as_ref(), line));
        let of_optuna = |prefix| {
            let columns = roles.names.iter().enumerate().filter(|_| roles.format == Format::Optuna);
            columns.filter_map(move |(column, name)| Some((after(prefix, name)?, row.cell(column))))
        };
        let trial = Foreign {
            number: number(roles.number).map_or(usize::MAX, |number| number as usize),
            state: state.map_err(on_line)?,
            value: read_number(row, roles.value, &roles.names[roles.value], numbers)?,
            metrics: roles
                .metrics
                .iter()
                .filter_map(|(column, name)| Some((name.clone(), number(Some(*column))?)))
                .collect(),
            constraints: of_optuna("system_attrs_")
                .flat_map(|(key, cell)| {
                    read_constraints(
                        key,
                        &numbers.parse(cell).map_or(cell.to_owned(), |one| one.to_string()),
                    )
                })
                .collect(),
            curve: of_optuna("intermediate_values_")
                .filter_map(|(step, cell)| step.parse().ok().zip(numbers.parse(cell)))
                .collect(),
            step: number(roles.step)
                .filter(|step| (0.0..LARGEST_WHOLE).contains(step))
                .map(|step| step as u64),
            seconds: number(roles.seconds),
            started: self.clock.read(text(roles.started)),
            finished: self.clock.read(text(roles.finished)),
            cells,
        };
        let is_done = match text(roles.done).to_lowercase().as_str() {
            "true" | "1" | "yes" => Some(true),
            "false" | "0" | "no" => Some(false),
            _ => None,
        };
        Ok(Run { line, task: task.to_owned(), id: text(roles.id).to_owned(), is_done, trial })
    }

    fn read_setting(&mut self, row: &Row) -> Result<Cells> {
        let (roles, numbers) = (self.roles, self.numbers);
        let printed = roles.printed_setting.map(|column| row.cell(column));
        let read = |(column, name): &(usize, String)| match row.cell(*column) {
            text if is_missing(text) => {
                printed?.contains(&format!("'{name}': None")).then_some(Value::Null)
            }
            // `64,128` may be a list of layers; the rest of the column decides.
            text if numbers == Numbers::Point && text.contains([',', ' ']) => Some(text.into()),
            text => Some(guess_value(text, numbers)),
        };
        let mut cells: Cells = roles.params.iter().map(read).collect();
        if let Some(text) =
            printed.filter(|text| roles.format == Format::Marked && !is_missing(text))
        {
            let entries = literal::entries(text).ok_or_else(|| {
                Error::data(
                    "the setting is not a dict of plain values, such as {'rate': 0.1}; correct it",
                )
            })?;
            for (name, value) in entries {
                set_cell(&mut cells, self.batch.columns.add(&name)?, value);
            }
        }
        Ok(cells)
    }

    fn add(&mut self, Run { line, task, trial, .. }: Run) -> Result<()> {
        trial.add_to(&mut self.batch, &task).map_err(|error| error.at(format_args!("line {line}")))
    }
}

/// Whether a last row is a spreadsheet's sum, and not a trial of a task that is called so.
fn is_total(row: &Row, batch: &Batch) -> bool {
    let label = row.cell(0);
    ["total", "totals", "grand total", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word))
        && batch.tasks.iter().all(|task| task.name != label)
}

/// A cell that must be a number or missing.
pub(super) fn read_number(
    row: &Row,
    column: usize,
    name: &str,
    numbers: Numbers,
) -> Result<Option<f64>> {
    let text = row.cell(column);
    if is_missing(text) || text == "None" {
        return Ok(None);
    }
    numbers.parse(text).map(Some).ok_or_else(|| {
        let (line, shown) = (row.line(), text.chars().take(40).collect::<String>());
        Error::data(format!(
            "line {line}, column `{name}`: {shown:?} is not a number such as 0.25; correct it"
        ))
    })
}

/// Makes a column of numbers all whole or all real. False if it has text in it.
fn unify_numbers(batch: &mut Batch, column: usize, numbers: Numbers) -> bool {
    let number = |value: &Value| match value {
        Value::Text(text) => numbers.parse(text).filter(|number| number.is_finite()),
        other => other.as_f64(),
    };
    let (mut has_gaps, mut has_points, mut all_whole) = (false, false, true);
    for cells in batch.settings_mut() {
        match cell(cells, column).filter(|value| **value != Value::Null) {
            None => has_gaps = true,
            Some(value) => {
                let Some(number) = number(value) else { return false };
                has_points |= matches!(value, Value::Float(_));
                all_whole &= number.fract() == 0.0
                    && (number.abs() < LARGEST_WHOLE || matches!(value, Value::Int(_)));
            }
        }
    }
    // pandas writes 2 as 2.0 in a column with a gap, perhaps in a row that was skipped.
    has_gaps |= batch.tasks.iter().any(|task| !task.skipped.is_empty());
    let whole = all_whole && (has_gaps || !has_points);
    for value in batch.settings_mut().filter_map(|cells| cells[column].as_mut()) {
        match number(value) {
            Some(number) if !whole => *value = Value::Float(number),
            Some(number) if !matches!(value, Value::Int(_)) => *value = Value::Int(number as i64),
            _ => {}
        }
    }
    true
}

/// Watches a column for text among numbers, which may be meant or may be a slip.
#[derive(Clone, Default)]
struct Strays {
    has_numbers: bool,
    first_text: Option<(usize, String)>,
}

impl Strays {
    fn see(&mut self, value: Option<&Value>, line: usize) {
        match value {
            Some(text @ Value::Text(_)) if self.first_text.is_none() => {
                self.first_text = Some((line, text.quoted()));
            }
            other => self.has_numbers |= other.and_then(Value::as_f64).is_some(),
        }
    }

    fn note(&self, name: &str) -> Option<String> {
        let (line, text) = self.first_text.as_ref().filter(|_| self.has_numbers)?;
        Some(format!("`{name}` has both numbers and text, such as {text} on line {line}"))
    }
}

//! Other tuners' tables: Optuna's data frame, scikit-learn's `cv_results_` and replay tables.

use jiff::tz::TimeZone;

use super::Request;
use super::columns::Roles;
use super::outcome::Foreign;
use crate::data::{Numbers, Row, Sheet, is_missing};
use crate::error::{Error, Result};
use crate::exchange::batch::{Batch, Cells, Fidelity, cell};
use crate::exchange::cell::{Clock, guess_value};
use crate::space::Value;

/// Whole numbers are exact in a float up to here.
const LARGEST_WHOLE: f64 = 9e15;

pub(super) fn read(sheet: &mut Sheet, request: &mut Request) -> Result<Batch> {
    let roles = Roles::of(sheet, request.options.value_column.as_deref())?;
    request.is_plain_table = roles.is_plain;
    let fidelity = if roles.printed_setting.is_some() { Fidelity::Nulls } else { Fidelity::Blanks };
    let mut batch = Batch::new(&request.stem, fidelity);
    batch.direction = request.options.direction.or(roles.direction);
    for (_, name) in &roles.params {
        batch.columns.add(name)?;
    }
    let numbers = sheet.numbers();
    let mut clock = Clock::new(TimeZone::system());
    let mut strays = vec![Strays::default(); roles.params.len()];
    let (mut row, mut next) = (Row::default(), Row::default());
    let mut has_next = sheet.read_row(&mut next)?;
    while has_next {
        std::mem::swap(&mut row, &mut next);
        has_next = sheet.read_row(&mut next)?;
        if !has_next && is_total(&row, &batch) {
            request.notes.push(format!("skipped line {}, which looks like a total", row.line()));
            break;
        }
        let text = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let cells = read_setting(&row, &roles, numbers);
        strays
            .iter_mut()
            .zip(&cells)
            .for_each(|(strays, value)| strays.see(value.as_ref(), row.line()));
        let trial = Foreign {
            number: numbers.parse(text(roles.number)).map_or(usize::MAX, |number| number as usize),
            state: text(roles.state),
            value: read_number(&row, roles.value, &roles.names[roles.value], numbers)?,
            started: clock.read(text(roles.started)),
            finished: clock.read(text(roles.finished)),
            cells,
        };
        let added = match roles.task.map_or(request.stem.as_str(), |column| row.cell(column)) {
            "" => Err(Error::data("the task has no name; fill it in")),
            _ if roles.state.is_some() && trial.state.is_empty() => {
                Err(Error::data("the state is blank; fill it in"))
            }
            task => trial.add_to(&mut batch, task),
        };
        added.map_err(|error| error.at(format_args!("line {}", row.line())))?;
    }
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
    Ok(batch)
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

fn read_setting(row: &Row, roles: &Roles, numbers: Numbers) -> Cells {
    let printed = roles.printed_setting.map(|column| row.cell(column));
    let read = |(column, name): &(usize, String)| match row.cell(*column) {
        text if is_missing(text) => {
            printed?.contains(&format!("'{name}': None")).then_some(Value::Null)
        }
        // `64,128` may be a list of layers; the rest of the column decides.
        text if numbers == Numbers::Point && text.contains([',', ' ']) => Some(text.into()),
        text => Some(guess_value(text, numbers)),
    };
    roles.params.iter().map(read).collect()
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

//! Tables of runs: from Optuna, scikit-learn, W&B, MLflow, Ray, a replay or a spreadsheet.

use jiff::tz::TimeZone;

use super::columns::{Format, Roles, after, quoted_names};
use super::outcome::{Foreign, read_constraints, read_state};
use super::partial::{self, Run};
use super::sample::{SAMPLED, Sample};
use super::{Request, dict, guess, replay, types};
use crate::data::{Numbers, Row, Sheet, is_missing, limits};
use crate::error::{Error, Result};
use crate::exchange::batch::{Batch, Cells, Fidelity, cell, set_cell};
use crate::exchange::cell::{Clock, guess_value};
use crate::space::Value;
use crate::trial::State;

pub(super) fn read(sheet: &mut Sheet, request: &mut Request) -> Result<Batch> {
    let (options, numbers, header) = (request.options, sheet.numbers(), sheet.header().to_vec());
    let mut rows = std::iter::from_fn(|| {
        let mut row = Row::default();
        sheet.read_row(&mut row).map(|is_read| is_read.then_some(row)).transpose()
    });
    let table = Sample::new(&header, rows.by_ref().take(SAMPLED).collect::<Result<_>>()?, numbers);
    if table.rows.is_empty() {
        return Err(Error::data("the table has no rows; add one for each trial"));
    }
    let own_space = if options.space.is_none() { replay::read_space(request.path)? } else { None };
    let study = options.study.as_ref().unwrap_or(&request.stem);
    let study = options.history.as_ref().and_then(|history| history.study(study).ok());
    let space = options.space.as_ref().or(own_space.as_ref());
    let roles = Roles::of(&table, options, space, study.as_ref())?;
    request.is_table = true;
    request.notes.extend(roles.note(&table));
    if !roles.doubtful.is_empty() {
        request.doubt.params = roles.params.iter().map(|(_, name)| name.clone()).collect();
        request.doubt.reasons.push(format!(
            "The table does not mark its parameters, and these columns may or may not be among them: {}.",
            quoted_names(&table, &roles.doubtful)
        ));
    }

    let fidelity = if roles.printed_setting.is_some() { Fidelity::Nulls } else { Fidelity::Blanks };
    let mut batch = Batch::new(&request.stem, fidelity);
    batch.direction = options.direction.or(roles.direction);
    batch.space = own_space.filter(|_| roles.format == Format::Plain);
    for (_, name) in &roles.params {
        batch.columns.add(name)?;
    }
    let strays = vec![Strays::default(); roles.params.len()];
    let clock = Clock::new(TimeZone::system());
    let mut reader = Reader { roles: &roles, table: &table, clock, batch, strays };
    // What a row is may depend on the rows after it.
    let must_wait = roles.run.step.or(roles.run.done).or(roles.run.parent).is_some();
    let mut waiting = Vec::new();
    let rest = rows.map(|row| row.map(|row| table.plain(row)));
    let mut rows = table.rows.iter().cloned().map(Ok).chain(rest).peekable();
    while let Some(row) = rows.next().transpose()? {
        let is_task = || reader.batch.tasks.iter().any(|task| task.name == row.cell(0));
        if rows.peek().is_none() && row.is_total() && !is_task() {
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
    for parent in partial::take_parents(&mut waiting) {
        reader.batch.skip(&parent.task, "the parent of other runs");
    }
    reader.settle_lengths(waiting, request).into_iter().try_for_each(|run| reader.add(run))?;

    let Reader { mut batch, strays, clock, .. } = reader;
    types::unify_numbers(&mut batch, numbers, roles.printed_setting.is_some());
    let has_text =
        |column| batch.settings().any(|cells| matches!(cell(cells, column), Some(Value::Text(_))));
    for (column, strays) in strays.iter().enumerate().filter(|(column, _)| has_text(*column)) {
        request.notes.extend(strays.note(&roles.params[column].1));
    }
    if roles.printed_setting.is_some() || roles.format == Format::Marked {
        leave_out(&mut batch, request);
    }
    request.notes.extend(clock.note());
    replay::describe_tasks(request.path, &mut batch).map(|()| batch)
}

/// Drops what a logged configuration holds beside its parameters: what the user names, and each
/// run's own folder.
fn leave_out(batch: &mut Batch, request: &mut Request) {
    let is_listed =
        |list: &[String], name| list.iter().flat_map(|text| text.split(',')).any(|own| own == name);
    for (column, name) in
        Vec::from_iter(batch.columns.kept().map(|(at, name)| (at, name.to_owned())))
    {
        let mut seen = std::collections::HashSet::new();
        let is_folder = batch.settings().filter_map(|cells| cell(cells, column)).all(
            |value| matches!(value, Value::Text(text) if guess::is_path(text) && seen.insert(text)),
        );
        if is_folder && seen.len() > 1 && request.options.space.is_none() {
            request
                .notes
                .push(format!("left out `{name}`, which is each run's own folder or file"));
        } else if !is_listed(&request.options.ignored_columns, name.clone()) {
            continue;
        }
        batch.columns.names[column] = None;
    }
}

struct Reader<'a> {
    roles: &'a Roles,
    table: &'a Sample,
    clock: Clock,
    batch: Batch,
    strays: Vec<Strays>,
}

impl Reader<'_> {
    /// Joins the steps of each run, and decides whether those that are short were stopped.
    fn settle_lengths(&self, mut runs: Vec<Run>, request: &mut Request) -> Vec<Run> {
        let (columns, given) = (&self.roles.run, request.options.short_runs);
        let mut ask = |reason: String| {
            request.doubt.reasons.push(reason);
            request.doubt.short_runs_are_complete = true;
        };
        if columns.number.is_some() && columns.state.is_none() && given.is_none() {
            ask(
                "There is no column `state`, so a pruned trial's partial score would count as its \
                 result; if any was pruned, export the trials with their states."
                    .to_owned(),
            );
        }
        // A row with a state of its own is a whole run.
        if columns.round.is_some() || (columns.id.is_some() && columns.state.is_none()) {
            runs = partial::join_steps(runs);
        }
        partial::mark_unfinished(&mut runs);
        let short = partial::short(&runs);
        let Some(step) = columns.step.filter(|_| !short.is_empty()) else { return runs };
        let found = format!(
            "{} of the {} runs end at a lower `{}` than the longest",
            short.len(),
            runs.len(),
            self.table.names[step]
        );
        let state = given.unwrap_or_else(|| match () {
            () if columns.round.is_some() => State::Stopped,
            () if partial::are_lengths_planned(&runs, self.batch.columns.names.len()) => {
                State::Complete
            }
            () if runs.iter().any(|run| run.is_done == Some(true)) => {
                request.notes.push(format!(
                    "{found}, and count as stopped by Ray; --short-runs-are-complete overrules that"
                ));
                State::Stopped
            }
            () if columns.state.is_some() => State::Complete,
            () => {
                ask(format!(
                    "{found}. They may have ended by themselves, as with early stopping; if they \
                     were cut short, use --short-runs-are-stopped instead."
                ));
                State::Complete
            }
        });
        short.into_iter().for_each(|index| runs[index].trial.state = Some(state));
        runs
    }

    fn read_run(&mut self, row: &Row, stem: &str) -> Result<Run> {
        let (roles, numbers, line) = (self.roles, self.table.numbers, row.line());
        let (names, columns) = (&self.table.names, &roles.run);
        let on_line = |error: Error| error.at(format_args!("line {line}"));
        let text = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let number = |column: Option<usize>| numbers.parse(text(column));
        let task = roles.task.map_or(stem, |column| row.cell(column));
        let state = match (task, columns.state.map(|column| row.cell(column))) {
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
            let columns = names.iter().enumerate().filter(|_| roles.format == Format::Optuna);
            columns.filter_map(move |(column, name)| Some((after(prefix, name)?, row.cell(column))))
        };
        let trial = Foreign {
            number: number(columns.number).map_or(usize::MAX, |number| number as usize),
            state: state.map_err(on_line)?,
            value: read_number(row, roles.value, &names[roles.value], numbers)?,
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
            step: number(columns.step)
                .filter(|step| (0.0..types::LARGEST_WHOLE).contains(step))
                .map(|step| step.round() as u64),
            seconds: number(columns.seconds),
            started: self.clock.read(text(columns.started)),
            finished: self.clock.read(text(columns.finished)),
            cells,
        };
        let is_done = match text(columns.done).to_lowercase().as_str() {
            "true" | "1" | "yes" => Some(true),
            "false" | "0" | "no" => Some(false),
            _ => None,
        };
        let [task, id, parent] = [task, text(columns.id), text(columns.parent)].map(str::to_owned);
        Ok(Run { line, task, id, parent, is_done, trial })
    }

    fn read_setting(&mut self, row: &Row) -> Result<Cells> {
        let (roles, numbers) = (self.roles, self.table.numbers);
        let read = |(column, _): &(usize, String)| match row.cell(*column) {
            text if is_missing(text) => None,
            // Optuna leaves a null blank, so its `None` is a word.
            "None" if roles.format != Format::Optuna => Some(Value::Null),
            // `64,128` may be a list of layers; the rest of the column decides.
            text if numbers == Numbers::Point && text.contains([',', ' ']) => Some(text.into()),
            text => Some(guess_value(text, numbers)),
        };
        let mut cells: Cells = roles.params.iter().map(read).collect();
        let printed = roles.printed_setting.map(|column| row.cell(column));
        let Some(printed) = printed.filter(|text| !is_missing(text)) else { return Ok(cells) };
        // scikit-learn has each parameter in a column too, but its type only here.
        let is_only_source = roles.format == Format::Marked;
        let entries = dict::entries(printed, is_only_source);
        if entries.is_none() && is_only_source {
            return Err(Error::data("the setting is not a dict such as {'rate': 0.1}; correct it"));
        }
        for (name, value) in entries.unwrap_or_default() {
            let has_column = roles.params.iter().any(|param| param.1 == name);
            if is_only_source || (has_column && !matches!(value, Value::Text(_))) {
                set_cell(&mut cells, self.batch.columns.add(&name)?, value);
            }
        }
        Ok(cells)
    }

    fn add(&mut self, run: Run) -> Result<()> {
        // A tracker also lists the runs that tuned nothing.
        if !run.has_setting() && !run.id.is_empty() && run.trial.state == Some(State::Complete) {
            self.batch.skip(&run.task, "no parameters");
            return Ok(());
        }
        let Run { line, task, trial, .. } = run;
        trial.add_to(&mut self.batch, &task).map_err(|error| error.at(format_args!("line {line}")))
    }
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

//! Which column of another tuner's table holds what.

use super::bookkeeping::{self, folded, is_bookkeeping, is_measure, metric_name};
use super::outcome::{is_optuna_value, optuna_metric, value_column};
use crate::data::{Numbers, Row, is_missing};
use crate::error::{Error, Result, name_hint};
use crate::exchange::ImportOptions;
use crate::space::Space;
use crate::trial::Direction;

/// What MLflow, Ray, W&B and others put before a parameter's name.
const PREFIXES: [&str; 8] =
    ["params.", "params/", "config/", "config.", "parameters.", "hparams/", "hparams.", "hp/"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Optuna,
    Sklearn,
    /// The parameters have one of [`PREFIXES`], or are all in one cell.
    Marked,
    Plain,
}

pub(super) struct Roles {
    pub names: Vec<String>,
    pub format: Format,
    pub params: Vec<(usize, String)>,
    pub metrics: Vec<(usize, String)>,
    pub value: usize,
    /// What the value's name implies.
    pub direction: Option<Direction>,
    pub task: Option<usize>,
    pub number: Option<usize>,
    pub id: Option<usize>,
    pub state: Option<usize>,
    pub done: Option<usize>,
    pub step: Option<usize>,
    pub seconds: Option<usize>,
    pub started: Option<usize>,
    pub finished: Option<usize>,
    /// The whole setting as Python or JSON prints it.
    pub printed_setting: Option<usize>,
}

/// The rest of a name after a prefix such as `params_`, in any letter case.
pub(super) fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    (start.replace(' ', "_").eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest)
}

fn unprefixed(name: &str) -> Option<&str> {
    PREFIXES.iter().find_map(|prefix| after(prefix, name))
}

impl Roles {
    /// `sample` is the table's first rows, and `space` one whose parameters it is known to have.
    pub fn of(
        names: Vec<String>,
        sample: &[Row],
        numbers: Numbers,
        options: &ImportOptions,
        space: Option<&Space>,
    ) -> Result<Self> {
        let cells = |column: usize| {
            sample.iter().map(move |row| row.cell(column)).filter(|cell| !is_missing(cell))
        };
        let is_numeric = |column: usize| {
            cells(column).next().is_some()
                && cells(column).all(|cell| numbers.parse(cell).is_some())
        };
        let has = |prefix: &str| names.iter().any(|name| after(prefix, name).is_some());
        let is_setting = |&column: &usize| {
            ["params", "parameters", "config", "hyperparameters", "hparams"]
                .contains(&folded(&names[column]).as_str())
                && cells(column).any(|cell| cell.starts_with('{'))
        };
        let printed_setting = (0..names.len()).find(is_setting);
        let format = match () {
            () if has("param_") && (has("mean_test_") || options.value_column.is_some()) => {
                Format::Sklearn
            }
            () if has("params_") => Format::Optuna,
            () if PREFIXES.iter().any(|prefix| has(prefix)) || printed_setting.is_some() => {
                Format::Marked
            }
            () => Format::Plain,
        };
        let listed = |given: &[String]| -> Result<Vec<usize>> {
            let find = |name: &String| {
                let is_it = |own: &String| {
                    [
                        Some(own.as_str()),
                        unprefixed(own),
                        after("params_", own),
                        after("param_", own),
                    ]
                    .into_iter()
                    .flatten()
                    .any(|own| folded(own) == folded(name))
                };
                let hint = || name_hint(name, names.iter().map(String::as_str));
                names
                    .iter()
                    .position(is_it)
                    .ok_or_else(|| Error::data(format!("there is no column `{name}`; {}", hint())))
            };
            given.iter().map(find).collect()
        };
        let (mut kept, ignored) =
            (listed(&options.param_columns)?, listed(&options.ignored_columns)?);
        if let (Some(space), Format::Plain) = (space, format) {
            kept.extend((0..names.len()).filter(|&column| {
                space.iter().any(|(name, _)| folded(name) == folded(&names[column]))
            }));
        }
        let is_free = |column: &usize| !kept.contains(column) && !ignored.contains(column);

        let spaced: Vec<String> = names.iter().map(|name| name.replace(' ', "_")).collect();
        let asked = options.value_column.as_ref().map(|name| name.replace(' ', "_"));
        let value = value_column(&spaced, asked.as_deref(), |name| match format {
            Format::Optuna => is_optuna_value(name),
            Format::Sklearn => name.starts_with("mean_test_"),
            _ => ["loss", "value"].contains(&name) || metric_name(name) != name,
        })?;
        let direction = match metric_name(&spaced[value].to_lowercase()) {
            "loss" => Some(Direction::Minimize),
            // scikit-learn negates every error, so that higher is always better.
            name if format == Format::Sklearn && name.contains("_test_") => {
                Some(Direction::Maximize)
            }
            _ => None,
        };
        let role = |known: &[&str]| {
            let called = |name: &&str| {
                (0..names.len())
                    .filter(is_free)
                    .find(|&column| column != value && folded(&names[column]) == *name)
            };
            known.iter().find_map(called)
        };
        let (task, step) =
            (role(&["task"]), role(bookkeeping::STEP).filter(|&column| is_numeric(column)));
        let seconds = role(bookkeeping::SECONDS).filter(|&column| is_numeric(column));
        let wanted: Vec<String> =
            options.objectives.iter().map(|objective| folded(objective.name())).collect();

        let (mut params, mut metrics) = (Vec::new(), Vec::new());
        for (column, name) in names.iter().enumerate() {
            // pandas calls an index column so once it has been read and written again.
            let is_index = name.is_empty() || name.starts_with("Unnamed: ");
            let is_result =
                is_numeric(column) && (is_measure(name) || wanted.contains(&folded(name)));
            let marked = match format {
                Format::Optuna => after("params_", name),
                Format::Sklearn => after("param_", name),
                Format::Marked => unprefixed(name),
                Format::Plain => None,
            };
            match (format, marked) {
                _ if ignored.contains(&column) || Some(column) == task => {}
                (Format::Optuna, None)
                    if is_optuna_value(&spaced[column].to_lowercase())
                        && folded(name) != "value" =>
                {
                    metrics.push((column, optuna_metric(&spaced[column]).to_owned()));
                }
                _ if column == value => {}
                _ if marked.is_some() || kept.contains(&column) => {
                    params.push((column, marked.unwrap_or(name).to_owned()))
                }
                _ if is_result
                    && (wanted.contains(&folded(name))
                        || !matches!(format, Format::Optuna | Format::Sklearn)) =>
                {
                    metrics.push((column, metric_name(name).to_owned()));
                }
                (Format::Plain, _)
                    if !is_index
                        && !is_bookkeeping(name)
                        && !bookkeeping::are_labels(&Vec::from_iter(cells(column))) =>
                {
                    params.push((column, name.clone()));
                }
                _ => {}
            }
        }
        let roles = Self {
            format,
            params,
            metrics,
            value,
            direction,
            task,
            number: role(&["number"]).filter(|_| format == Format::Optuna),
            id: role(&["trial_id", "run_id", "trial", "run", "id", "name"]),
            state: role(bookkeeping::STATE),
            done: role(&["done"]),
            step,
            seconds,
            started: role(bookkeeping::STARTED),
            finished: role(bookkeeping::FINISHED),
            printed_setting,
            names,
        };
        roles.check().map(|()| roles)
    }

    /// What was not taken for a parameter, unless the format leaves no doubt.
    pub fn note(&self) -> Option<String> {
        let is_param = |column: usize| {
            self.params.iter().any(|param| param.0 == column)
                || Some(column) == self.printed_setting
        };
        let rest = (0..self.names.len()).filter(|&column| {
            column != self.value && Some(column) != self.task && !is_param(column)
        });
        let rest: Vec<String> = rest
            .filter(|&column| !self.names[column].is_empty())
            .map(|column| format!("`{}`", self.names[column]))
            .collect();
        (matches!(self.format, Format::Marked | Format::Plain) && !rest.is_empty()).then(|| {
            format!("left out of the parameters, as bookkeeping or metrics: {}; --param-column NAME takes one", rest.join(", "))
        })
    }

    fn check(&self) -> Result<()> {
        if self.params.is_empty() && self.printed_setting.is_none() {
            return Err(Error::data(
                "no column holds a parameter; add one for each, or name it with --param-column",
            ));
        }
        let mut seen = std::collections::HashSet::new();
        let is_used = |name: &&String| {
            let used =
                self.params.iter().map(|(column, _)| *column).chain([self.value]).chain(self.task);
            used.into_iter().any(|column| self.names[column] == **name)
        };
        match self.names.iter().filter(|name| !seen.insert(*name)).find(is_used) {
            Some(name) => {
                Err(Error::data(format!("two columns are named `{name}`; rename or drop one")))
            }
            None => Ok(()),
        }
    }
}

/// The columns' names. Optuna may write two rows of them, and `params` over `gamma` then becomes
/// `params_gamma`, with that row taken out of `rows`. A workbook names a group only once.
pub(super) fn names(header: &[String], rows: &mut Vec<Row>) -> Vec<String> {
    let first_param = header.iter().position(|name| name.eq_ignore_ascii_case("params"));
    let is_name = |cell: &str| {
        !is_missing(cell) && !cell.starts_with(['{', '[']) && cell.parse::<f64>().is_err()
    };
    if !first_param.zip(rows.first()).is_some_and(|(column, second)| is_name(second.cell(column))) {
        return header.to_vec();
    }
    let (second, mut group) = (rows.remove(0), "");
    let joined = header.iter().enumerate().map(|(column, name)| {
        if !name.is_empty() {
            group = name;
        }
        match second.cell(column) {
            "" => name.clone(),
            member => format!("{group}_{member}"),
        }
    });
    joined.collect()
}

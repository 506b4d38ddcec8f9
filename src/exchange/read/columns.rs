//! Which column of another tuner's table holds what.

use super::guess;
use super::outcome::{is_optuna_value, metric_name, optuna_metric, read_state, value_column};
use super::sample::{Sample, folded, has_word};
use crate::error::{Error, Result, name_hint};
use crate::exchange::ImportOptions;
use crate::exchange::conform::is_alias;
use crate::history::Study;
use crate::space::Space;
use crate::trial::{Direction, State};

/// What MLflow, Ray, W&B and others put before a parameter's name.
const PREFIXES: &str = "params. params/ config/ config. parameters. hparams/ hparams. hp/";

// The names of the columns that scot has a use for, in order of preference.
const ID: &str = "trial_id run_id trial run id name";
const STEP: &str = "training_iteration epoch train_epoch step global_step train_global_step \
                    trainer_global_step iteration";
const SECONDS: &str = "seconds time_total_s runtime duration elapsed train_time training_time \
                       mean_fit_time";
const STARTED: &str = "datetime_start start_time started created created_at";
const FINISHED: &str = "datetime_complete end_time finished";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Optuna,
    Sklearn,
    /// The parameters have one of [`PREFIXES`], or are all in one cell.
    Marked,
    Plain,
}

impl Format {
    fn of(names: &[String], has_printed_setting: bool) -> Self {
        let count = |prefix| names.iter().filter(|name| after(prefix, name).is_some()).count();
        // One such column may be a model's size, as `param_count` or `params_millions` is.
        let marks = |prefix, is_tools: bool| count(prefix) > usize::from(!is_tools);
        let has_value = names.iter().any(|name| is_optuna_value(&folded(name)));
        match () {
            () if marks("param_", count("mean_test_") > 0) => Self::Sklearn,
            () if marks("params_", has_value) => Self::Optuna,
            () if has_printed_setting || PREFIXES.split(' ').any(|start| count(start) > 0) => {
                Self::Marked
            }
            () => Self::Plain,
        }
    }

    /// The parameter that a column's name marks.
    fn param(self, name: &str) -> Option<&str> {
        match self {
            Self::Optuna => after("params_", name),
            Self::Sklearn => after("param_", name),
            Self::Marked => PREFIXES.split(' ').find_map(|prefix| after(prefix, name)),
            Self::Plain => None,
        }
    }
}

pub(super) struct Roles {
    pub format: Format,
    pub params: Vec<(usize, String)>,
    /// If the parameters are only a guess, the columns that may be taken wrongly.
    pub doubtful: Vec<usize>,
    pub metrics: Vec<(usize, String)>,
    pub value: usize,
    /// What the value's name implies.
    pub direction: Option<Direction>,
    pub task: Option<usize>,
    /// The whole setting as Python or JSON prints it.
    pub printed_setting: Option<usize>,
    pub run: RunColumns,
}

/// The columns that describe a run.
pub(super) struct RunColumns {
    pub number: Option<usize>,
    pub id: Option<usize>,
    /// MLflow's run that this one is a part of.
    pub parent: Option<usize>,
    pub state: Option<usize>,
    /// Ray's mark.
    pub done: Option<usize>,
    /// The round of one of scikit-learn's halving searches.
    pub round: Option<usize>,
    pub step: Option<usize>,
    pub seconds: Option<usize>,
    pub started: Option<usize>,
    pub finished: Option<usize>,
}

/// The rest of a name after a prefix such as `params_`, in any letter case.
pub(super) fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    (start.replace(' ', "_").eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest)
}

impl RunColumns {
    fn among(table: &Sample, free: &[usize], format: Format) -> Self {
        let called = |name: &str| {
            let is_it = |column: &usize| folded(metric_name(&table.names[*column])) == name;
            free.iter().copied().find(is_it)
        };
        let role = |names: &str| names.split(' ').find_map(called);
        let is_numeric = |column: &usize| table.numbers(*column).is_some();
        // Under any other name, a column of states shows itself by its words.
        let has_states = |&column: &usize| {
            let states: Result<Vec<_>> = table.cells(column).into_iter().map(read_state).collect();
            format == Format::Plain
                && states.is_ok_and(|states| states.contains(&Some(State::Complete)))
        };
        let round = role("n_resources").and(role("iter")).filter(|_| format == Format::Sklearn);
        Self {
            number: role("number").filter(|_| format == Format::Optuna),
            id: role(ID),
            parent: role("tags_mlflow_parentrunid"),
            state: role("state status trial_status")
                .or_else(|| free.iter().copied().find(has_states)),
            done: role("done"),
            round,
            step: round.or_else(|| STEP.split(' ').filter_map(called).find(is_numeric)),
            seconds: role(SECONDS),
            started: role(STARTED),
            finished: role(FINISHED),
        }
    }
}

impl Roles {
    /// `space` is one that names the table's parameters, and `study` the one that it goes to.
    pub fn of(
        table: &Sample,
        options: &ImportOptions,
        space: Option<&Space>,
        study: Option<&Study>,
    ) -> Result<Self> {
        let names = &table.names;
        let printed_setting =
            table.dicts(&["params", "parameters", "config", "hyperparameters", "hparams"]);
        let format = Format::of(names, printed_setting.is_some());
        let spaced: Vec<String> = names.iter().map(|name| name.replace(' ', "_")).collect();
        let asked = options.value_column.as_ref().map(|name| name.replace(' ', "_"));
        let value = value_column(&spaced, asked.as_deref(), |name| match format {
            Format::Optuna => is_optuna_value(name),
            Format::Sklearn if name.starts_with("mean_test_") => true,
            _ if metric_name(name) != name => !metric_name(name).starts_with('_'),
            _ => ["loss", "value"].contains(&name),
        })?;
        let direction = match metric_name(&spaced[value].to_lowercase()) {
            "loss" => Some(Direction::Minimize),
            // scikit-learn negates every error, so that higher is always better.
            name if format == Format::Sklearn && name.contains("_test_") => {
                Some(Direction::Maximize)
            }
            name => (has_word(name, "accuracy acc auc f1 r2 reward")
                && !has_word(name, "loss error neg negative minus gap drop std"))
            .then_some(Direction::Maximize),
        };

        // The key of a dict can be left out too, and is no column.
        let ignored = listed(names, format, &options.ignored_columns, printed_setting.is_some())?;
        let mut params = listed(names, format, &options.param_columns, false)?;
        let mut free: Vec<usize> = (0..names.len()).filter(|&column| column != value).collect();
        free.retain(|column| !ignored.contains(column));
        let named_by = |space: &Space, free: &[usize]| -> Vec<usize> {
            let is_named =
                |column: &usize| space.iter().any(|(name, _)| is_alias(&names[*column], name));
            free.iter().copied().filter(is_named).collect()
        };
        params.extend(free.iter().filter(|&&column| format.param(&names[column]).is_some()));
        if let (Some(space), Format::Plain) = (space, format) {
            params.extend(named_by(space, &free));
        }
        let mut take = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            free.extract_if(.., |column| {
                !params.contains(column) && is_it(&folded(&names[*column]))
            })
            .collect()
        };
        let task = take(&|name| name == "task").first().copied();
        let objectives =
            take(&|name| options.objectives.iter().any(|wanted| folded(wanted.name()) == name));

        let mut doubtful = Vec::new();
        if format == Format::Plain && params.is_empty() && space.is_none() {
            let run = RunColumns::among(table, &free, format);
            let labels = [run.id, run.step, run.started, run.finished];
            let used = labels.iter().chain([&run.state, &run.done, &run.seconds]).flatten();
            let mut used: Vec<usize> = used.copied().collect();
            used.extend(
                free.iter().filter(|&&at| ID.split(' ').any(|id| id == folded(&names[at]))),
            );
            let is_label = |column| labels.contains(&Some(column));
            (params, doubtful) = guess::params(table, value, &free, &used, is_label);
            // A space that was only inferred may be short of a parameter that is new.
            if let Some((study, space)) = study.and_then(|study| Some((study, study.space()?)))
                && let named = named_by(space, &free)
                && (!doubtful.is_empty() && named.len() == space.iter().len())
                && (!study.space_inferred || params.iter().all(|column| named.contains(column)))
            {
                (params, doubtful) = (named, Vec::new());
            }
        }
        params.sort_unstable();
        params.dedup();
        params.retain(|column| *column != value && !ignored.contains(column));
        free.retain(|column| !params.contains(column));

        let metric = |&column: &usize| {
            let name = &names[column];
            let kept = match format {
                Format::Optuna if is_optuna_value(&folded(name)) && folded(name) != "value" => {
                    return Some((column, optuna_metric(&spaced[column]).to_owned()));
                }
                _ if column == value => false,
                _ if objectives.contains(&column) => true,
                Format::Optuna | Format::Sklearn => false,
                _ if metric_name(name) != name => !metric_name(name).starts_with('_'),
                _ => guess::is_result(name, &names[value]),
            };
            (kept && table.numbers(column).is_some())
                .then(|| (column, metric_name(name).to_owned()))
        };
        let param = |column: usize| {
            (column, format.param(&names[column]).unwrap_or(&names[column]).to_owned())
        };
        let roles = Self {
            format,
            params: params.into_iter().map(param).collect(),
            doubtful,
            metrics: free.iter().chain(&objectives).chain([&value]).filter_map(metric).collect(),
            value,
            direction,
            task,
            printed_setting,
            run: RunColumns::among(table, &free, format),
        };
        roles.check(names).map(|()| roles)
    }

    fn used(&self) -> impl Iterator<Item = usize> {
        let params = self.params.iter().map(|(column, _)| *column);
        params.chain([self.value]).chain(self.task).chain(self.printed_setting)
    }

    /// What was not taken for a parameter, unless the table marks those itself.
    pub fn note(&self, table: &Sample) -> Option<String> {
        let is_left =
            |&column: &usize| !table.is_index(column) && self.used().all(|at| at != column);
        let rest: Vec<usize> = (0..table.names.len()).filter(is_left).collect();
        (self.format == Format::Plain && !rest.is_empty())
            .then(|| format!("left out of the parameters: {}", quoted_names(table, &rest)))
    }

    fn check(&self, names: &[String]) -> Result<()> {
        if self.params.is_empty() && self.printed_setting.is_none() {
            return Err(Error::data(
                "no column holds a parameter, or none that the space has; add one for each, or \
                 name them with --param-column",
            ));
        }
        let is_twice = |name: &&String| names.iter().filter(|other| other == name).count() > 1;
        match self.used().map(|column| &names[column]).find(is_twice) {
            Some(name) => {
                Err(Error::data(format!("two columns are named `{name}`; rename or drop one")))
            }
            None => Ok(()),
        }
    }
}

/// The first of some columns' names, for a message.
pub(super) fn quoted_names(table: &Sample, columns: &[usize]) -> String {
    const LISTED: usize = 30;
    let names = columns.iter().take(LISTED).map(|&column| format!("`{}`", table.names[column]));
    Vec::from_iter(names).join(", ") + if columns.len() > LISTED { ", …" } else { "" }
}

/// The columns that the user named. A name that is no column may be several, with commas between.
fn listed(
    names: &[String],
    format: Format,
    given: &[String],
    may_lack: bool,
) -> Result<Vec<usize>> {
    let find = |name: &str| {
        let is_it = |own: &String| {
            [own.as_str(), format.param(own).unwrap_or(own)]
                .iter()
                .any(|own| folded(own) == folded(name))
        };
        names.iter().position(|own| own == name).or_else(|| names.iter().position(is_it))
    };
    let mut columns = Vec::new();
    for text in given {
        for name in
            if names.contains(text) { vec![text.as_str()] } else { text.split(',').collect() }
        {
            match find(name) {
                None if !may_lack => {
                    let hint = name_hint(name, names.iter().map(String::as_str));
                    return Err(Error::data(format!("there is no column `{name}`; {hint}")));
                }
                column => columns.extend(column),
            }
        }
    }
    Ok(columns)
}

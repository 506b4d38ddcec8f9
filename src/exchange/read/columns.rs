//! Which column of another tuner's table holds what.

use super::outcome::{is_optuna_value, value_column};
use crate::data::{Row, Sheet};
use crate::error::{Error, Result};
use crate::trial::Direction;

pub(super) struct Roles {
    /// The columns' names, with Optuna's two rows joined into one.
    pub names: Vec<String>,
    pub is_plain: bool,
    pub params: Vec<(usize, String)>,
    pub value: usize,
    /// What the value's name implies.
    pub direction: Option<Direction>,
    pub task: Option<usize>,
    pub number: Option<usize>,
    pub state: Option<usize>,
    pub started: Option<usize>,
    pub finished: Option<usize>,
    /// scikit-learn's whole setting as Python prints it.
    pub printed_setting: Option<usize>,
}

/// The rest of a name after a prefix such as `params_`, in any letter case.
pub(super) fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    (start.replace(' ', "_").eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest)
}

impl Roles {
    pub fn of(sheet: &mut Sheet, asked: Option<&str>) -> Result<Self> {
        let has = |prefix: &str| sheet.header().iter().any(|name| after(prefix, name).is_some());
        let is_sklearn = has("param_") && (has("mean_test_") || asked.is_some());
        let has_two_rows = !is_sklearn && !has("params_") && sheet.column("params").is_some();
        let is_optuna = has_two_rows || has("params_");
        let names = if has_two_rows { join_header_rows(sheet)? } else { sheet.header().to_vec() };
        let spaced: Vec<String> = names.iter().map(|name| name.replace(' ', "_")).collect();
        let asked = asked.map(|name| name.replace(' ', "_"));
        let value = value_column(&spaced, asked.as_deref(), |name| match () {
            () if is_optuna => is_optuna_value(name),
            () if is_sklearn => name.starts_with("mean_test_"),
            () => ["loss", "value"].contains(&name),
        })?;
        let direction = match &spaced[value].to_lowercase() {
            name if name == "loss" => Some(Direction::Minimize),
            // scikit-learn negates every error, so that higher is always better.
            name if is_sklearn && name.contains("_test_") => Some(Direction::Maximize),
            _ => None,
        };
        let of_optuna = |name| sheet.column(name).filter(|_| is_optuna);
        let task = sheet.column("task");
        let params = names.iter().enumerate().filter_map(|(column, name)| {
            let name = match () {
                () if column == value || Some(column) == task => return None,
                () if is_optuna => after("params_", name)?,
                () if is_sklearn => after("param_", name)?,
                // pandas calls an index column so once it has been read and written again.
                () if name.is_empty() || name.starts_with("Unnamed: ") => return None,
                () => name,
            };
            Some((column, name.to_owned()))
        });
        let roles = Self {
            is_plain: !is_optuna && !is_sklearn,
            params: params.collect(),
            value,
            direction,
            task,
            number: of_optuna("number"),
            state: of_optuna("state"),
            started: of_optuna("datetime_start"),
            finished: of_optuna("datetime_complete"),
            printed_setting: sheet.column("params").filter(|_| is_sklearn),
            names,
        };
        roles.check().map(|()| roles)
    }

    fn check(&self) -> Result<()> {
        if self.params.is_empty() {
            return Err(Error::data("no column holds a parameter; add one for each"));
        }
        let mut seen = std::collections::HashSet::new();
        let used =
            self.params.iter().map(|(column, _)| *column).chain([self.value]).chain(self.task);
        match used.map(|column| &self.names[column]).find(|name| !seen.insert(*name)) {
            Some(name) => {
                Err(Error::data(format!("two columns are named `{name}`; rename or drop one")))
            }
            None => Ok(()),
        }
    }
}

/// `params` over `gamma` becomes `params_gamma`. A workbook names a group only once.
fn join_header_rows(sheet: &mut Sheet) -> Result<Vec<String>> {
    let mut second = Row::default();
    let first_param = sheet.column("params").unwrap_or_default();
    if !sheet.read_row(&mut second)? || second.cell(first_param).starts_with(['{', '[']) {
        return Err(Error::data(
            "the parameters are all in `params`; give each a column of its own",
        ));
    }
    let mut group = "";
    let joined = sheet.header().iter().enumerate().map(|(column, name)| {
        if !name.is_empty() {
            group = name;
        }
        match second.cell(column) {
            "" => name.clone(),
            member => format!("{group}_{member}"),
        }
    });
    Ok(joined.collect())
}

//! Matches the columns that the options name with a file's columns.

use crate::data::ReadOptions;
use crate::data::names::{quoted, same_name, suggestion};
use crate::data::options::Treatment;
use crate::{Error, Result};

/// What the user asked for, column by column.
pub(super) struct Plan {
    pub target: Option<usize>,
    pub treatments: Vec<Option<Treatment>>,
}

impl Plan {
    pub fn new(names: &[String], options: &ReadOptions) -> Result<Self> {
        let target =
            options.target.as_ref().map(|name| find(names, name, "--target")).transpose()?;
        let mut treatments = vec![None; names.len()];
        for (asked, treatment) in &options.treatments {
            for column in find_all(names, asked, treatment.flag())? {
                let rival = match treatments[column].replace(*treatment) {
                    Some(earlier) if earlier != *treatment => earlier.flag(),
                    _ if target == Some(column) && *treatment != Treatment::Nominal => "--target",
                    _ => continue,
                };
                let (name, flag) = (quoted(&names[column]), treatment.flag());
                return Err(Error::argument(format!(
                    "column {name} is given to both {rival} and {flag}; drop one of them"
                )));
            }
        }
        Ok(Self { target, treatments })
    }
}

impl Treatment {
    fn flag(self) -> &'static str {
        match self {
            Self::Ignore => "--ignore",
            Self::Numeric => "--numeric",
            Self::Nominal => "--nominal",
        }
    }
}

/// One column, or several with commas between them, unless a column has that very name.
fn find_all(names: &[String], asked: &str, flag: &str) -> Result<Vec<usize>> {
    if names.iter().any(|name| same_name(name, asked)) {
        return Ok(vec![find(names, asked, flag)?]);
    }
    asked.split(',').map(|part| find(names, part, flag)).collect()
}

fn find(names: &[String], asked: &str, flag: &str) -> Result<usize> {
    let asked = asked.trim();
    let matching = |same: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&column| same(&names[column], asked)).collect()
    };
    let mut found = matching(|name, asked| name == asked);
    if found.is_empty() {
        found = matching(same_name);
    }
    let problem = match (&found[..], asked.parse::<usize>()) {
        ([column], _) => return Ok(*column),
        ([], Ok(position)) if (1..=names.len()).contains(&position) => return Ok(position - 1),
        ([], Ok(_)) => format!("there is no such column; positions go from 1 to {}", names.len()),
        ([], Err(_)) => {
            let hint = suggestion(asked, names.iter().map(String::as_str));
            format!("there is no such column; {hint}")
        }
        ([first, second, ..], _) => format!(
            "columns {} and {} both have this name; give the position instead",
            first + 1,
            second + 1
        ),
    };
    Err(Error::argument(format!("{flag} {}: {problem}", quoted(asked))))
}

//! Restoring what a file blurs: the parameters' names and types, and what a blank means.

use std::collections::HashMap;

use super::batch::{Batch, Cells, Fidelity, TaskBatch, cell, set_cell};
use super::cell::guess_value;
use super::infer::{self, Conditions, MOST_LISTED_NUMBERS};
use crate::data::Numbers;
use crate::error::{Error, Result, name_hint};
use crate::space::{Param, Space, Value};

/// Text without what a spreadsheet or a typist may change: letter case, and the gaps between words.
fn folded(text: &str) -> String {
    text.trim_end_matches('.').replace([' ', '_'], "").to_lowercase()
}

/// Points out choices that differ only in spelling. They stay apart, as the program may tell them apart.
pub(super) fn spelling_notes(space: &Space) -> impl Iterator<Item = String> {
    space.iter().filter_map(|(name, param)| {
        let mut seen = HashMap::new();
        let (first, second) = param.choices()?.iter().find_map(|value| {
            Some((seen.insert(folded(&value.to_string()), value)?.quoted(), value.quoted()))
        })?;
        Some(format!(
            "`{name}` has both {first} and {second}; if they are one, import with --space"
        ))
    })
}

/// Whether a column may stand for a parameter, as `C` or `svc__C` may for `c`.
pub(super) fn is_alias(column: &str, param: &str) -> bool {
    let short = column.rsplit("__").next().unwrap_or(column);
    [column, short].iter().any(|name| folded(name) == folded(param))
}

/// Gives columns the names that they have in a space.
pub(super) fn match_names(batch: &mut Batch, space: &Space, notes: &mut Vec<String>) {
    let names = &mut batch.columns.names;
    for (wanted, _) in space.iter() {
        let is_alias = |name: &str| space.get(name).is_none() && is_alias(name, wanted);
        let aliases: Vec<usize> = (0..names.len())
            .filter(|&column| names[column].as_deref().is_some_and(is_alias))
            .collect();
        if let [column] = aliases[..]
            && !names.iter().flatten().any(|name| name == wanted)
            && let Some(old) = names[column].replace(wanted.to_owned())
        {
            notes.push(format!("took `{old}` for the parameter `{wanted}`"));
        }
    }
}

/// Leaves out the columns that a space does not have. True if it has a column for every parameter.
pub(super) fn restrict(batch: &mut Batch, space: &Space, notes: &mut Vec<String>) -> Result<bool> {
    let found: Vec<&str> = batch.columns.kept().map(|(_, name)| name).collect();
    let lacking: Vec<&str> =
        space.iter().map(|(name, _)| name).filter(|name| !found.contains(name)).collect();
    if lacking.len() == space.iter().len() {
        let hint = name_hint(lacking[0], found);
        return Err(Error::data(format!(
            "no column is a parameter of the space, such as `{}`; {hint}",
            lacking[0]
        )));
    }
    notes.extend(lacking.iter().map(|name| format!("the file has no parameter `{name}`")));
    for name in &mut batch.columns.names {
        if let Some(name) = name.take_if(|name| space.get(name).is_none()) {
            notes.push(format!("left out `{name}`, which the space does not have"));
        }
    }
    Ok(lacking.is_empty())
}

/// Gives values the types that they have in a space, and makes a null of a blank that can be one.
pub(super) fn restore_values(batch: &mut Batch, space: &Space) {
    let blurred = batch.fidelity == Fidelity::Blanks;
    let column_of = |name| batch.columns.kept().find(|kept| kept.1 == name).map(|kept| kept.0);
    let columns: Vec<Option<usize>> = space.iter().map(|(name, _)| column_of(name)).collect();
    for cells in batch.settings_mut() {
        // Building a point visits just the active parameters, parents first.
        space.place(|index, _, param| {
            let restored = columns[index].and_then(|column| {
                let given = cell(cells, column).or(blurred.then_some(&Value::Null))?;
                let (value, coordinate) = as_value_of(param, given)?;
                set_cell(cells, column, value);
                Some(coordinate)
            });
            restored.unwrap_or(f64::NAN)
        });
    }
}

/// The value as the parameter itself would hold it, and its coordinate.
fn as_value_of(param: &Param, given: &Value) -> Option<(Value, f64)> {
    // A table cannot tell the text "2" from 2, or "None" from null.
    let is_spelt_alike = |choice: &Value| match (choice, given) {
        (Value::Null, Value::Text(text)) | (Value::Text(text), Value::Null) => text == "None",
        (Value::Text(choice), Value::Text(text)) => folded(choice) == folded(text),
        (Value::Text(text), _) => guess_value(text, Numbers::Point).matches(given),
        _ => false,
    };
    let coordinate = (param.coordinate(given))
        .or_else(|| Some(param.choices()?.iter().position(is_spelt_alike)? as f64))
        .or_else(|| param.coordinate(&guess_value(given.to_string().trim(), Numbers::Point)))?;
    let is_lossy = param.range().is_some_and(|range| range.whole) && !param.allows(coordinate);
    Some((if is_lossy { given.clone() } else { param.value(coordinate) }, coordinate))
}

/// A blank is an inactive parameter if another one's value explains it, and otherwise a null,
/// unless the column is a range, which was then added or dropped halfway. The parameters
/// of `space` are left to it.
pub(super) fn fill_unexplained_blanks(batch: &mut Batch, space: Option<&Space>) {
    if batch.fidelity != Fidelity::Blanks {
        return;
    }
    let rows: Vec<&Cells> = batch.tasks.iter().flat_map(TaskBatch::complete).collect();
    let conditions = Conditions::of(&batch.columns, &rows);
    let is_choice = |column: usize| {
        let is_word = |cells: &&Cells| cell(cells, column).is_some_and(|v| v.as_f64().is_none());
        let filled = rows.iter().filter(|cells| cell(cells, column).is_some()).count();
        // As in `max_depth` of 5, 10 or `None`.
        let repeats = |levels: Vec<&Value>| {
            levels.len() < filled && levels.iter().all(|level| matches!(level, Value::Int(_)))
        };
        filled < rows.len()
            && (rows.iter().any(is_word)
                || infer::levels(&rows, column, MOST_LISTED_NUMBERS).is_some_and(repeats))
    };
    let nullable: Vec<usize> = (batch.columns.kept())
        .filter(|(_, name)| space.is_none_or(|space| space.get(name).is_none()))
        .map(|(column, _)| column)
        .filter(|&column| is_choice(column) && conditions.parent(column).is_none())
        .collect();
    for cells in batch.settings_mut() {
        for &column in &nullable {
            if cell(cells, column).is_none() {
                set_cell(cells, column, Value::Null);
            }
        }
    }
}

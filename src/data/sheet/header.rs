//! Finds the header among a sheet's first rows: the row that is unlike the columns below it.

use std::collections::{HashMap, HashSet};

use super::number::is_placeholder;
use super::{Numbers, Row, is_missing, most_common};
use crate::data::names::same_name;
use crate::{Error, Result};

/// Where the table starts, as indices of the first rows.
pub(super) struct Layout {
    pub header: Option<usize>,
    pub data: usize,
}

impl Layout {
    pub fn under(header: usize) -> Self {
        Self { header: Some(header), data: header + 1 }
    }
}

/// The first row with the most of the `expected` names, or with none of them the most words.
pub(super) fn by_names(rows: &[Row], expected: &[&str]) -> Layout {
    let merit = |row: &Row| {
        let has = |name: &&&str| row.cells().any(|cell| same_name(cell, name));
        match expected.iter().filter(has).count() {
            0 => (
                0,
                row.cells()
                    .filter(|cell| !cell.is_empty() && number(cell, Numbers::Comma).is_none())
                    .count(),
            ),
            found => (found, usize::from(row.filled() > 1)),
        }
    };
    Layout::under((0..rows.len()).rev().max_by_key(|&row| merit(&rows[row])).unwrap_or(0))
}

/// Tells titles, names and data apart by their contents. A row that holds `target` is names.
pub(super) fn by_contents(rows: &[Row], numbers: Numbers, target: Option<&str>) -> Result<Layout> {
    let table = Table::of(rows, numbers);
    let Some(first_data) = rows.iter().position(|row| table.is_data(row)) else {
        return Ok(by_names(rows, target.as_slice()));
    };
    if let Some(header) = table.best_names(&rows[..first_data]) {
        // Units, or a second row of names.
        let is_caption = |row: &&Row| {
            let fit = table.fit(row);
            fit.numbers == 0 && fit.categories == 0 && fit.words_for_numbers > 0
        };
        let captions = rows[header + 1..first_data].iter().take_while(is_caption).count();
        return Ok(Layout { header: Some(header), data: header + 1 + captions });
    }
    if table.has_numbers_for_names(&rows[first_data], target)? {
        return Ok(Layout::under(first_data));
    }
    let is_sparse_data = |row: &&Row| {
        let fit = table.fit(row);
        row.width() >= table.width && fit.alike() > fit.unlike()
    };
    let sparse = rows[..first_data].iter().rev().take_while(is_sparse_data).count();
    let data = first_data - sparse;
    // More cells than names is what decimal commas in a file of commas look like.
    let could_be_names = |row: &&Row| row.filled() > 1 && !row.cell(0).starts_with('#');
    if let Some(row) = rows[..data].last().filter(could_be_names) {
        return Err(Error::data(format!(
            "line {} has {} cells and the rows under it have {}; if it is the header, put quotes \
             around cells that hold the separator, and if the file has none, remove the line",
            row.line,
            row.filled(),
            table.width
        )));
    }
    Ok(Layout { header: None, data })
}

/// What the columns usually hold.
struct Table<'a> {
    columns: Vec<Usual<'a>>,
    numbers: Numbers,
    width: usize,
    /// The median number of cells that are not empty.
    filled: usize,
}

enum Usual<'a> {
    Numbers,
    /// The values that occur more than once.
    Categories(HashSet<&'a str>),
    Anything,
}

/// How many of a row's cells are of each sort.
#[derive(Default)]
struct Fit {
    numbers: usize,
    categories: usize,
    words_for_numbers: usize,
    strangers: usize,
}

impl Fit {
    fn alike(&self) -> usize {
        self.numbers + self.categories
    }

    fn unlike(&self) -> usize {
        self.words_for_numbers + self.strangers
    }
}

impl<'a> Usual<'a> {
    fn of(cells: impl Iterator<Item = &'a str>, numbers: Numbers) -> Self {
        let cells: Vec<&str> = cells.filter(|cell| !is_missing(cell)).collect();
        let stated = cells.iter().filter(|cell| !is_placeholder(cell)).count();
        let numeric = cells.iter().filter(|cell| number(cell, numbers).is_some()).count();
        // Up to a quarter may be titles and names; more words than that are categories.
        if numeric > 0 && stated - numeric <= numeric.min(3).max(numeric / 3) {
            return Self::Numbers;
        }
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for cell in &cells {
            *counts.entry(cell).or_default() += 1;
        }
        counts.retain(|_, count| *count > 1);
        if counts.values().sum::<usize>() * 2 > cells.len() {
            Self::Categories(counts.into_keys().collect())
        } else {
            Self::Anything
        }
    }
}

impl<'a> Table<'a> {
    fn of(rows: &'a [Row], numbers: Numbers) -> Self {
        let wide = || rows.iter().filter(|row| row.filled() > 1);
        let width = most_common(wide().map(Row::width)).unwrap_or(1);
        let mut filled: Vec<usize> = wide().map(Row::filled).collect();
        filled.sort_unstable();
        // Files that were joined repeat their header, which must not make its names usual.
        let first_full = rows.iter().find(|row| row.filled() >= *filled.last().unwrap_or(&0));
        let is_names = |row: &Row| row.cells().all(|cell| number(cell, numbers).is_none());
        let has_numbers = !rows.iter().all(is_names);
        let repeated = first_full.filter(|row| has_numbers && is_names(row));
        let body: Vec<&Row> =
            wide().filter(|row| repeated.is_none_or(|names| names.record != row.record)).collect();
        let usual = |column| Usual::of(body.iter().map(|row| row.cell(column)), numbers);
        Self {
            columns: (0..width).map(usual).collect(),
            numbers,
            width,
            filled: filled.get(filled.len() / 2).copied().unwrap_or(1),
        }
    }

    fn fit(&self, row: &Row) -> Fit {
        let mut fit = Fit::default();
        // R leaves the name of its first column out.
        let shift = usize::from(row.width() + 1 == self.width && self.columns.len() > 2);
        let ends_blank = matches!(self.columns.last(), Some(Usual::Anything));
        let columns = self.columns.iter().skip(if ends_blank { 0 } else { shift });
        for (cell, usual) in row.cells().zip(columns).filter(|(cell, _)| !is_missing(cell)) {
            match usual {
                Usual::Numbers if number(cell, self.numbers).is_some() => fit.numbers += 1,
                Usual::Numbers if is_placeholder(cell) => {}
                Usual::Numbers => fit.words_for_numbers += 1,
                Usual::Categories(known) if known.contains(cell) => fit.categories += 1,
                Usual::Categories(_) => fit.strangers += 1,
                Usual::Anything => {}
            }
        }
        fit
    }

    fn is_data(&self, row: &Row) -> bool {
        let fit = self.fit(row);
        row.filled() * 4 >= self.filled * 3 && fit.alike() > fit.unlike()
    }

    /// Of the rows above the data, the one with the most different names.
    fn best_names(&self, above: &[Row]) -> Option<usize> {
        let has_numbers = self.columns.iter().any(|usual| matches!(usual, Usual::Numbers));
        let merit = |(index, row): (usize, &Row)| {
            let fit = self.fit(row);
            let names: HashSet<&str> = row.cells().filter(|cell| !cell.is_empty()).collect();
            let plausible = row.filled() > 1
                && row.filled() * 2 > self.filled
                && row.width() <= self.width * 2
                && fit.unlike() >= fit.alike().max(1);
            // With no numbers to go by, a later row could be data with rare values.
            let order = if has_numbers { index } else { above.len() - index };
            let regular = row.width().abs_diff(self.width) <= 1;
            plausible.then(|| ((regular, names.len().saturating_sub(fit.alike()), order), index))
        };
        above.iter().enumerate().filter_map(merit).max().map(|(_, index)| index)
    }

    /// Whether a first row that is mostly numbers is names: pandas' 0, 1, 2, years, wavelengths.
    fn has_numbers_for_names(&self, row: &Row, target: Option<&str>) -> Result<bool> {
        let fit = self.fit(row);
        let is_target = |cell| target.is_some_and(|name| same_name(cell, name));
        if fit.unlike() > 0
            && row.cells().any(|cell| is_target(cell) && number(cell, self.numbers).is_none())
        {
            return Ok(true);
        }
        let values: Vec<f64> = row.cells().filter_map(|cell| number(cell, self.numbers)).collect();
        let counts_up = |row: &Row| {
            let names = row.cells().skip_while(|cell| cell.is_empty());
            names.zip(0..values.len()).all(|(cell, position)| cell == position.to_string())
        };
        if fit.categories > 0 {
            return Ok(false);
        }
        if fit.unlike() == 0 {
            return Ok(values.len() > 2 && counts_up(row));
        }
        let ordered = values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
        let whole = values.iter().all(|value| value.fract() == 0.0);
        if ordered && (whole || values.len() > 6) {
            return Ok(true);
        }
        Err(Error::data(format!(
            "line {0} has numbers like the rows below it, and a word unlike them; \
             pass --header-line {0} if it names the columns, or --no-header if it is data",
            row.line
        )))
    }
}

/// A number with either decimal mark, as the choice between them is not made here.
fn number(cell: &str, numbers: Numbers) -> Option<f64> {
    numbers.parse_formatted(cell).or_else(|| Numbers::Point.parse(cell))
}

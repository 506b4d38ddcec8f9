//! A page's long table. It is written as HTML, and as JSON for the script to sort and filter.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::text;
use crate::space::{Params, Space, Value};
use crate::trial::Direction;

/// In the dashboard, as in the script.
pub(super) const ROWS_A_PAGE: usize = 100;

#[derive(Serialize)]
pub(super) struct Table {
    /// The first is each row's key.
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// With a row's key added, the address of its page. Empty in a report.
    pub link: String,
    #[serde(skip)]
    pub hint: &'static str,
    /// In the dashboard, the only page of rows that is written as HTML, from 1.
    #[serde(skip)]
    pub page: Option<usize>,
    /// Whether it has only the first rows, and so no JSON.
    #[serde(skip)]
    pub is_partial: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Column {
    /// What a filter or an address calls it.
    name: String,
    pub title: String,
    /// Whether its cells may wrap.
    pub is_text: bool,
    is_parameter: bool,
    is_maximized: bool,
    /// Among the parallel coordinates.
    is_axis: bool,
    is_log: bool,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub class: &'static str,
    pub cells: Vec<Json>,
}

impl Column {
    pub fn new(name: &str, title: &str) -> Self {
        Self { name: name.to_owned(), title: title.to_owned(), ..Self::default() }
    }

    pub fn text(name: &str, title: &str) -> Self {
        Self { is_text: true, ..Self::new(name, title) }
    }

    pub fn result(name: &str, title: &str, direction: Direction) -> Self {
        Self {
            is_axis: true,
            is_maximized: direction == Direction::Maximize,
            ..Self::new(name, title)
        }
    }

    pub fn parameters(names: &[&str], space: Option<&Space>) -> Vec<Self> {
        let column = |name: &&str| {
            let is_log =
                space.and_then(|space| space.get(name)?.range()).is_some_and(|own| own.log);
            Self { is_parameter: true, is_axis: true, is_log, ..Self::new(name, name) }
        };
        names.iter().map(column).collect()
    }
}

/// A setting's cells. Each is its value's JSON as text, so that a script keeps 1.0 and 1 apart.
pub(super) fn cells<'a>(
    names: &'a [&str],
    setting: Option<&'a Params>,
) -> impl Iterator<Item = Json> {
    let exact = |value: &Value| serde_json::to_string(value).ok();
    names.iter().map(move |name| json!(setting.and_then(|own| own.get(name)).and_then(exact)))
}

impl Table {
    pub fn written(&self) -> &[Row] {
        let Some(page) = self.page else { return &self.rows };
        let mut pages = self.rows.chunks(ROWS_A_PAGE);
        pages.clone().nth(page.saturating_sub(1)).or(pages.next_back()).unwrap_or_default()
    }

    pub fn texts<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Column, String)> {
        self.columns.iter().zip(&row.cells).map(|(column, cell)| {
            let shown = match cell {
                Json::String(exact) if column.is_parameter => {
                    serde_json::from_str(exact).map(|value| text::cell(&value)).unwrap_or_default()
                }
                Json::String(words) => words.clone(),
                other => other.as_f64().map(text::score).unwrap_or_default(),
            };
            (column, shown)
        })
    }

    /// No `<` is left, so no text can end the element that holds it.
    pub fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default().replace('<', "\\u003c")
    }
}

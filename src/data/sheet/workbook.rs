//! The rows of one sheet of an xlsx workbook.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::number::write_number;
use super::{Row, Rows, archive, guarded};
use crate::data::limits;
use crate::data::names::{quoted, suggestion};
use crate::{Error, Result};

type Workbook = Xlsx<BufReader<File>>;

/// The cells that are not empty, as text. A far-off cell costs no more than a near one.
#[derive(Default)]
struct Worksheet {
    text: String,
    cells: Vec<Cell>,
    columns: Range<u32>,
    next: usize,
    warning: Option<String>,
}

struct Cell {
    row: u32,
    column: u32,
    text: Range<u32>,
}

/// The sheet with this name, or else the visible one with the most cells.
pub(super) fn open(path: &Path, name: Option<&str>) -> Result<Box<dyn Rows>> {
    guarded(|| {
        archive::check_size(path)?;
        let mut workbook: Workbook = calamine::open_workbook(path).map_err(damaged)?;
        let mut sheets = Vec::new();
        for name in candidates(&workbook, name)? {
            sheets.push((Worksheet::read(&mut workbook, &name)?, name));
        }
        let filled = sheets.iter().filter(|(sheet, _)| !sheet.cells.is_empty()).count();
        let largest = sheets.into_iter().rev().max_by_key(|(sheet, _)| sheet.cells.len());
        let (mut sheet, name) = largest.unwrap_or_default();
        if filled > 1 {
            let name = quoted(&name);
            sheet.warning =
                Some(format!("read {name}, the largest of {filled} sheets; --sheet names another"));
        }
        Ok(Box::new(sheet) as Box<dyn Rows>)
    })
}

fn candidates(workbook: &Workbook, asked: Option<&str>) -> Result<Vec<String>> {
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let Some(asked) = asked else {
        let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
        return Ok(visible.map(|sheet| sheet.name.clone()).collect());
    };
    let mut names = sheets.map(|sheet| sheet.name.as_str());
    let hint = suggestion(asked, names.clone());
    let found = names.find(|name| name.to_lowercase() == asked.to_lowercase());
    found.map(|name| vec![name.to_owned()]).ok_or_else(|| {
        Error::argument(format!("--sheet {}: there is no such sheet; {hint}", quoted(asked)))
    })
}

impl Worksheet {
    fn read(workbook: &mut Workbook, name: &str) -> Result<Self> {
        let mut sheet = Self::default();
        let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        let (mut shared, mut shown) = (HashMap::new(), 0);
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            sheet.make_room()?;
            let start = sheet.text.len();
            let mut write = || {
                write_value(&mut sheet.text, cell.get_value());
                start..sheet.text.len()
            };
            let text = match cell.get_value() {
                // A workbook stores a text once, however many cells show it, and so does this.
                DataRef::SharedString(text) => {
                    shared.entry(*text as *const str).or_insert_with(write).clone()
                }
                _ => write(),
            };
            shown = text.len().saturating_add(shown);
            limits::FILE_BYTES.check(shown.saturating_add(1))?;
            limits::CELLS.check(sheet.cells.len())?;
            if !text.is_empty() {
                let (row, column) = cell.get_position();
                sheet.cells.push(Cell { row, column, text: text.start as u32..text.end as u32 });
            }
        }
        drop(reader);
        sheet.cells.sort_by_key(Cell::position);
        let columns = sheet.cells.iter().map(|cell| cell.column);
        sheet.columns = columns.clone().min().unwrap_or(0)
            ..columns.max().map_or(0, |last| last.saturating_add(1));
        let rows = sheet.cells.chunk_by(|a, b| a.row == b.row).count();
        limits::check_shape(rows, sheet.columns.len())?;
        // Merges take a second pass over the file, and a sheet with no gaps has none.
        if sheet.cells.len() < rows * sheet.columns.len() {
            sheet.fill_merged(workbook, name)?;
        }
        Ok(sheet)
    }

    /// Room for one more cell, which fails gently.
    fn make_room(&mut self) -> Result<()> {
        let text = self.text.try_reserve(limits::CELL_BYTES.most as usize);
        let held = self.text.len() + size_of_val(&self.cells[..]);
        text.and(self.cells.try_reserve(1)).map_err(|_| limits::out_of_room(held))
    }

    /// A cell merged down over several rows is stored only in the first, and means them all.
    fn fill_merged(&mut self, workbook: &mut Workbook, name: &str) -> Result<()> {
        let stored = self.cells.len();
        let last_row = self.cells.last().map_or(0, |cell| cell.row);
        for region in workbook.merge_cells_by_sheet_name(name).map_err(damaged)? {
            let Ok(first) =
                self.cells[..stored].binary_search_by_key(&region.start, Cell::position)
            else {
                continue;
            };
            let (top, column) = region.start;
            let below = top.saturating_add(1)..=region.end.0.min(last_row);
            let more = below.size_hint().0;
            limits::CELLS.check(self.cells.len() + more)?;
            let held = size_of_val(&self.cells[..]);
            self.cells.try_reserve(more).map_err(|_| limits::out_of_room(held))?;
            let text = self.cells[first].text.clone();
            self.cells.extend(below.map(|row| Cell { row, column, text: text.clone() }));
        }
        self.cells.sort_by_key(Cell::position);
        Ok(())
    }
}

impl Cell {
    fn position(&self) -> (u32, u32) {
        (self.row, self.column)
    }
}

impl Rows for Worksheet {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some(cells) = self.cells[self.next..].chunk_by(|a, b| a.row == b.row).next() else {
            return Ok(false);
        };
        self.next += cells.len();
        row.line = cells[0].row as usize + 1;
        row.record.clear();
        let mut texts = vec![""; self.columns.len()];
        for cell in cells {
            let text = cell.text.start as usize..cell.text.end as usize;
            texts[(cell.column - self.columns.start) as usize] = &self.text[text];
        }
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        limits::LINE_BYTES
            .check(bytes)
            .map_err(|error| error.at(format_args!("line {}", row.line)))?;
        row.record.extend(texts);
        Ok(true)
    }

    fn warning(&self) -> Option<String> {
        self.warning.clone()
    }
}

fn write_value(text: &mut String, value: &DataRef<'_>) {
    // Writing to a string cannot fail.
    let _ = match value {
        DataRef::Empty => Ok(()),
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => write_number(text, number),
        DataRef::Bool(truth) => write!(text, "{truth}"),
        DataRef::SharedString(string) => text.write_str(string),
        DataRef::String(string) | DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => {
            text.write_str(string)
        }
        DataRef::DateTime(time) if time.is_duration() || !(1.0..3e6).contains(&time.as_f64()) => {
            write_number(text, time.as_f64())
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            write!(
                text,
                "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}"
            )
        }
        DataRef::Error(_) => text.write_str("#N/A"),
    };
}

fn damaged(cause: XlsxError) -> Error {
    Error::data(format!(
        "this is not a readable xlsx workbook ({cause}); save an xls, ods or encrypted one as xlsx \
         or CSV, and unpack a zip archive"
    ))
}

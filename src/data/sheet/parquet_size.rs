//! What a Parquet file's columns unpack to. Runs and dictionaries let a few bytes stand for any amount.

use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::FileReader;
use parquet::record::Field;

use super::parquet::damaged;
use crate::Result;
use crate::data::limits;

/// Few enough rows to hold at once, should each be as long as a cell may be.
const BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Size {
    pub values: usize,
    text_bytes: usize,
}

impl Size {
    /// Counts one stored column, unless that passes a limit.
    pub fn add(&mut self, file: &impl FileReader, leaf: usize) -> Result<()> {
        let count = |stated: i64| usize::try_from(stated).unwrap_or(0);
        for (index, group) in file.metadata().row_groups().iter().enumerate() {
            let chunk = group.column(leaf);
            let (values, rows) = (count(chunk.num_values()), count(group.num_rows()));
            self.values = self.values.saturating_add(values);
            limits::CELLS.check(self.values.saturating_sub(limits::ROWS.most as usize))?;
            // At worst the chunk is one page, and one row has all the items of its lists.
            let pages = count(chunk.uncompressed_size());
            let items = values.saturating_sub(rows) * 2 * size_of::<Field>();
            limits::FILE_BYTES.check(pages)?;
            limits::check_room(pages.saturating_mul(2).saturating_add(items))?;
            if chunk.column_type() == Physical::FIXED_LEN_BYTE_ARRAY {
                let length = count(chunk.column_descr().type_length().into());
                self.add_text(length, values)?;
            } else if chunk.column_type() == Physical::BYTE_ARRAY {
                let group = file.get_row_group(index).map_err(damaged)?;
                self.add_strings(group.get_column_reader(leaf).map_err(damaged)?, rows)?;
            }
        }
        Ok(())
    }

    /// The decoder hands out slices of its pages, so this copies nothing.
    fn add_strings(&mut self, column: ColumnReader, rows: usize) -> Result<()> {
        let ColumnReader::ByteArrayColumnReader(mut column) = column else { return Ok(()) };
        let (mut present, mut repeated, mut strings) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..rows.div_ceil(BATCH) {
            (column.read_records(BATCH, Some(&mut present), Some(&mut repeated), &mut strings))
                .map_err(damaged)?;
            strings.drain(..).try_for_each(|string| self.add_text(string.len(), 1))?;
            present.clear();
            repeated.clear();
        }
        Ok(())
    }

    fn add_text(&mut self, length: usize, times: usize) -> Result<()> {
        limits::CELL_BYTES.check(length)?;
        self.text_bytes = self.text_bytes.saturating_add(length.saturating_mul(times));
        limits::FILE_BYTES.check(self.text_bytes)
    }
}

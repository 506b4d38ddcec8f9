//! The largest data that scot accepts. `docs/data.md` lists these.

use crate::{Error, ErrorKind, Result};

/// A most that is checked before the memory or the time is spent.
pub(crate) struct Limit {
    pub most: u64,
    counted: &'static str,
    way_out: &'static str,
}

const FEWER_ROWS: &str = "use a sample of the rows";
const FEWER_COLUMNS: &str = "use fewer columns, or leave out those with many different values";

#[cfg(feature = "files")]
pub(crate) const FILE_BYTES: Limit = Limit::new(4 << 30, "bytes (4 GiB) in a file", FEWER_ROWS);
#[cfg(feature = "files")]
pub(crate) const LINE_BYTES: Limit =
    Limit::new(16 << 20, "bytes (16 MiB) in a line", "check that this is a table, a row a line");
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(crate) const CELL_BYTES: Limit =
    Limit::new(16 << 20, "bytes (16 MiB) in a cell", "shorten the cell, or remove its column");
#[cfg(feature = "files")]
pub(crate) const CLASSES: Limit =
    Limit::new(1_000, "classes", "name the column of classes with --target, or merge rare ones");
pub(crate) const ROWS: Limit = Limit::new(10_000_000, "rows", FEWER_ROWS);
pub(crate) const COLUMNS: Limit = Limit::new(100_000, "encoded columns", FEWER_COLUMNS);
pub(crate) const CELLS: Limit = Limit::new(250_000_000, "cells (rows × columns)", FEWER_ROWS);

impl Limit {
    const fn new(most: u64, counted: &'static str, way_out: &'static str) -> Self {
        Self { most, counted, way_out }
    }

    pub fn check(&self, count: impl TryInto<u64>) -> Result<()> {
        if count.try_into().is_ok_and(|count| count <= self.most) {
            return Ok(());
        }
        let Self { most, counted, way_out } = self;
        let message = format!("too large: the limit is {most} {counted}; {way_out}");
        Err(Error::new(ErrorKind::TooLarge, message))
    }
}

/// Refuses a table of this shape if it is past a limit.
pub(crate) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    ROWS.check(rows)?;
    COLUMNS.check(columns)?;
    CELLS.check(rows.saturating_mul(columns))
}

/// Refuses data that is about to take more memory than the system will grant. A small file can
/// stand for a large table, and an allocation that fails later would end the process.
#[cfg(feature = "files")]
pub(crate) fn check_room(bytes: impl TryInto<usize>) -> Result<()> {
    let bytes = bytes.try_into().unwrap_or(usize::MAX);
    // The memory is never touched, so asking costs next to nothing.
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(bytes.saturating_add(bytes / 4));
    std::hint::black_box(&room);
    granted.map_err(|_| out_of_room(bytes))
}

#[cfg(feature = "files")]
pub(crate) fn out_of_room(bytes: usize) -> Error {
    let needed = bytes >> 20;
    let message = format!("too large: {needed} MiB more do not fit in memory; {FEWER_ROWS}");
    Error::new(ErrorKind::TooLarge, message)
}

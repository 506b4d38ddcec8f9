//! Reading a file that a test has made up.

use std::io::Write;

use scot::data::{ColumnKind, Dataset, ReadOptions};
use tempfile::NamedTempFile;

pub const PENGUINS: &str = include_str!("../../examples/data/penguins.csv");

pub fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

pub fn gzip(contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(contents.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn try_read(contents: impl AsRef<[u8]>, options: &ReadOptions) -> scot::Result<Dataset> {
    Dataset::read(file(contents).path(), options)
}

#[track_caller]
pub fn read(contents: impl AsRef<[u8]>) -> Dataset {
    try_read(contents, &ReadOptions::new()).unwrap()
}

/// Penguins with each line rewritten; the header is line 1.
pub fn penguins(mut edit: impl FnMut(usize, &str) -> String) -> String {
    (1..).zip(PENGUINS.lines()).map(|(number, line)| edit(number, line) + "\n").collect()
}

/// A table with this header and 40 rows.
pub fn table(header: &str, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..40).map(row)).map(|line| line + "\n").collect()
}

pub fn kinds(data: &Dataset) -> Vec<ColumnKind> {
    data.summaries().iter().map(|column| column.kind()).collect()
}

#[track_caller]
pub fn assert_same(a: &Dataset, b: &Dataset) {
    assert_eq!(a.fingerprint(), b.fingerprint(), "\n{:?}\n{:?}", a.summaries(), b.summaries());
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

#[track_caller]
pub fn assert_refused(contents: impl AsRef<[u8]>, parts: &[&str]) {
    assert_refused_with(contents, &ReadOptions::new(), parts);
}

#[track_caller]
pub fn assert_refused_with(contents: impl AsRef<[u8]>, options: &ReadOptions, parts: &[&str]) {
    match try_read(contents, options) {
        Ok(data) => panic!("read as {:?} with {:?}", data.summaries(), data.warnings()),
        Err(error) => assert_mentions(&error.to_string(), parts),
    }
}

#[track_caller]
pub fn assert_warns(data: &Dataset, parts: &[&str]) {
    assert_mentions(&data.warnings().join("\n"), parts);
}

//! Small files that stand for huge tables, read with 2 GB of address space.

use std::io::{Cursor, Write};
use std::process::Command;

use crate::support::*;

#[track_caller]
fn assert_refused_in_little_memory(contents: impl AsRef<[u8]>, parts: &[&str]) {
    assert!(contents.as_ref().len() < 30 << 20);
    let file = file(contents);
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 2000000; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_scot")]);
    let output = command.arg("profile").arg(file.path()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert_mentions(&stderr, parts);
}

#[test]
fn a_quote_that_never_closes_takes_in_one_line_s_worth() {
    // Gzip members can be joined, so a megabyte is packed once for over two gigabytes.
    let rows = gzip("1,a\n".repeat(1 << 18)).repeat(2_200);
    let start = gzip("x,y\n1,a\n2,\"b\n");
    assert_refused_in_little_memory([start, rows].concat(), &["line 3", "quote"]);
}

#[test]
fn a_stray_index_is_named_and_a_sparse_table_has_to_fit() {
    let rows = "1 1:1 2:3\n0 1:2\n".repeat(1_200);
    assert_refused_in_little_memory(rows + "1 99999:1\n", &["line 2401", "index 99999"]);
    let spread = (1..=2_400).map(|row| format!("{} {}:1\n", row % 2, row * 41));
    assert_refused_in_little_memory(spread.collect::<String>(), &["do not fit in memory"]);
}

#[cfg(feature = "xlsx")]
mod workbook {
    use zip::write::SimpleFileOptions;
    use zip::{ZipArchive, ZipWriter};

    use super::*;

    /// A workbook whose cells each show the first of its shared texts, which has this length.
    fn workbook(length: usize, cells: u32) -> Vec<u8> {
        const TEXTS: &str = "xl/sharedStrings.xml";
        let mut small = rust_xlsxwriter::Workbook::new();
        small.add_worksheet().write_column(0, 0, (0..cells).map(|_| "a")).unwrap();
        let mut small = ZipArchive::new(Cursor::new(small.save_to_buffer().unwrap())).unwrap();
        let mut large = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..small.len() {
            let part = small.by_index_raw(index).unwrap();
            if part.name_raw() != TEXTS.as_bytes() {
                large.raw_copy_file(part).unwrap();
            }
        }
        large.start_file(TEXTS, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        large.write_all(b"<sst><si><t>").unwrap();
        let block = [b'a'; 1 << 15];
        (0..length / block.len()).for_each(|_| large.write_all(&block).unwrap());
        large.write_all(b"</t></si></sst>").unwrap();
        large.finish().unwrap().into_inner()
    }

    #[test]
    fn a_cell_of_a_gigabyte_is_never_unpacked() {
        assert_refused_in_little_memory(workbook(1 << 30, 1), &["too large"]);
        assert_refused(workbook(17 << 20, 1), &["16 MiB", "in a cell"]);
    }

    #[test]
    fn a_text_counts_in_every_cell_that_shows_it() {
        assert_refused_in_little_memory(workbook(1 << 20, 80_000), &["4 GiB"]);
    }
}

#[cfg(feature = "parquet")]
mod parquet_file {
    use std::sync::Arc;

    use parquet::basic::Compression;
    use parquet::column::writer::ColumnCloseResult;
    use parquet::data_type::ByteArrayType;
    use parquet::file::properties::WriterProperties;
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::parser::parse_message_type;

    use super::*;
    use crate::typed_formats::write_column;

    /// Every cell is one text of this length. A group of 1,000 rows is written once and copied.
    fn repeated(length: usize, columns: usize, groups: usize) -> Vec<u8> {
        let writer = |columns: usize| {
            let fields: String =
                (0..columns).map(|at| format!("optional binary c{at} (UTF8);")).collect();
            let schema = parse_message_type(&format!("message table {{ {fields} }}")).unwrap();
            let properties =
                WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
            SerializedFileWriter::new(Vec::new(), schema.into(), Arc::new(properties.build()))
                .unwrap()
        };
        let mut first = writer(columns);
        let mut group = first.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            write_column::<ByteArrayType>(
                &mut column,
                vec![Some(vec![b'a'; length].into()); 1_000],
            );
            column.close().unwrap();
        }
        group.close().unwrap();
        let first = file(first.into_inner().unwrap()).into_file();
        let reader = SerializedFileReader::new(first.try_clone().unwrap()).unwrap();
        let mut copies = writer(columns);
        for _ in 0..groups {
            let mut group = copies.next_row_group().unwrap();
            for chunk in reader.metadata().row_group(0).columns() {
                let closed = ColumnCloseResult {
                    bytes_written: chunk.compressed_size() as u64,
                    rows_written: 1_000,
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&first, closed).unwrap();
            }
            group.close().unwrap();
        }
        copies.into_inner().unwrap()
    }

    #[test]
    fn a_text_counts_in_every_row_that_has_it() {
        assert_refused_in_little_memory(repeated(100_000, 2, 400), &["`c0`", "4 GiB"]);
    }
}

//! Workbooks and Parquet.

use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DataType, DoubleType, FixedLenByteArrayType};
use parquet::file::metadata::KeyValue;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use scot::data::ReadOptions;

use crate::round_trip::{Cell, Table};
use crate::support::*;

fn fill(sheet: &mut Worksheet, table: &Table, top: u32, left: u16) {
    sheet.write_row(top, left, &table.names).unwrap();
    for (row, cells) in (top + 1..).zip(&table.rows) {
        for (column, cell) in (left..).zip(cells) {
            match cell {
                Cell::Number(number) => sheet.write(row, column, *number).map(drop).unwrap(),
                Cell::Word(word) => sheet.write(row, column, *word).map(drop).unwrap(),
                Cell::Missing => {}
            }
        }
    }
}

pub fn write_column<T: DataType>(
    column: &mut SerializedColumnWriter<'_>,
    cells: Vec<Option<T::T>>,
) {
    let present: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
    let values: Vec<T::T> = cells.into_iter().flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&present), None).unwrap();
}

/// Columns are named c0, c1 and so on. `index` is the one that pandas calls the index.
fn parquet(table: &Table, index: Option<usize>) -> Vec<u8> {
    let field = |(column, &numeric)| match numeric {
        true => format!("optional double c{column};"),
        false => format!("optional binary c{column} (UTF8);"),
    };
    let fields: String = table.numeric.iter().enumerate().map(field).collect();
    let schema = parse_message_type(&format!("message table {{ {fields} }}")).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
    for rows in table.rows.chunks(25) {
        let mut group = writer.next_row_group().unwrap();
        for (position, &numeric) in table.numeric.iter().enumerate() {
            let mut column = group.next_column().unwrap().unwrap();
            let cells = rows.iter().map(|row| &row[position]);
            let number =
                |cell: &Cell| if let Cell::Number(number) = cell { Some(*number) } else { None };
            let word =
                |cell: &Cell| if let Cell::Word(word) = cell { Some((*word).into()) } else { None };
            if numeric {
                write_column::<DoubleType>(&mut column, cells.map(number).collect());
            } else {
                write_column::<ByteArrayType>(&mut column, cells.map(word).collect());
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    if let Some(index) = index {
        let frame = format!(r#"{{"index_columns": ["c{index}"]}}"#);
        writer.append_key_value_metadata(KeyValue::new("pandas".to_owned(), frame));
    }
    writer.into_inner().unwrap()
}

#[test]
fn a_workbook_is_read_back_wherever_its_table_starts() {
    for seed in 0..40 {
        let table = Table::random(seed, false);
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        let (top, left) = (seed as u32 % 4, seed as u16 % 3);
        if top > 1 {
            sheet.write(0, 0, "A title").unwrap();
        }
        fill(sheet, &table, top, left);
        table.assert_read_as(&read(workbook.save_to_buffer().unwrap()));
    }
}

#[test]
fn the_largest_sheet_is_read_unless_one_is_named() {
    let (small, large) = (Table::random(0, true), Table::random(29, true));
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet().set_name("Pilot").unwrap(), &small, 0, 0);
    let sheet = workbook.add_worksheet().set_name("Survey").unwrap();
    fill(sheet, &large, 0, 0);
    sheet.write_column(100, 0, [" "; 300]).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    large.assert_read_as(&read(&bytes));
    assert_warns(&read(&bytes), &["`Survey`", "--sheet"]);
    small.assert_read_as(&try_read(&bytes, &ReadOptions::new().sheet("pilot")).unwrap());
    assert_refused_with(&bytes, &ReadOptions::new().sheet("Survy"), &["did you mean `Survey`"]);
}

#[test]
fn dates_and_merged_cells_mean_what_they_show() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["day", "kind"]).unwrap();
    let format = Format::new().set_num_format("dd/mm/yyyy");
    for day in 1..=4 {
        let date = ExcelDateTime::from_ymd(2024, 2, day).unwrap();
        sheet.write_with_format(day.into(), 0, &date, &format).unwrap();
    }
    sheet.merge_range(1, 1, 3, 1, "early", &Format::new()).unwrap();
    sheet.write(4, 1, "late").unwrap();
    let text = "day,kind\n2024-02-01,a\n2024-02-02,a\n2024-02-03,a\n2024-02-04,b\n";
    assert_same(&read(workbook.save_to_buffer().unwrap()), &read(text));
}

#[test]
fn parquet_is_read_back() {
    for seed in 0..60 {
        let table = Table::random(seed, false);
        table.assert_read_as(&read(parquet(&table, None)));
    }
}

#[test]
fn the_index_of_a_pandas_frame_is_not_taken_for_the_target() {
    let mut indexed = Table::random(1, false);
    let index = indexed.numeric.len();
    indexed.numeric.push(true);
    (0..).zip(&mut indexed.rows).for_each(|(id, row)| row.push(Cell::Number(f64::from(id))));
    Table::random(1, false).assert_read_as(&read(parquet(&indexed, Some(index))));
}

#[test]
fn damaged_files_are_refused() {
    let bytes = parquet(&Table::random(2, false), None);
    assert_refused(&bytes[..bytes.len() / 2], &["Parquet"]);
    assert_refused(b"PK\x03\x04 and no more", &["xlsx"]);
    assert_refused(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", &["xls", "CSV"]);
}

/// Two dozen rows of `x`, then a column `odd` of this type, then `y`.
fn parquet_with(odd: &str, cell: impl Fn(u8) -> Vec<u8>) -> Vec<u8> {
    let schema =
        format!("message table {{ optional double x; optional {odd}; optional double y; }}");
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for modulus in [7, 0, 2] {
        let mut column = group.next_column().unwrap().unwrap();
        if modulus == 0 {
            let cells = (0..24).map(|row| Some(cell(row).into()));
            write_column::<FixedLenByteArrayType>(&mut column, cells.collect());
        } else {
            let cells = (0..24).map(|row| Some(f64::from(row % modulus)));
            write_column::<DoubleType>(&mut column, cells.collect());
        }
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn uuids_and_bytes_are_categories_and_intervals_are_left_out() {
    let csv = |odd: fn(u8) -> u8| {
        let rows = (0..24).map(|row| format!("{},k{},{}\n", row % 7, odd(row), row % 2));
        read("x,odd,y\n".to_owned() + &rows.collect::<String>())
    };
    let uuids =
        read(parquet_with("fixed_len_byte_array(16) odd (UUID)", |row| vec![0xf0 + row % 3; 16]));
    assert_mentions(uuids.summaries()[1].detail(), &["`f1f1f1f1-f1f1-f1f1-f1f1-f1f1f1f1f1f1`"]);
    let bytes = read(parquet_with("fixed_len_byte_array(1) odd", |row| vec![0xf0 + row % 3]));
    for data in [uuids, bytes] {
        assert_same(&data, &csv(|row| row % 3));
        assert!(data.warnings().is_empty());
    }
    let intervals = parquet_with("fixed_len_byte_array(12) odd (INTERVAL)", |row| vec![row; 12]);
    assert_same(&read(&intervals), &csv(|_| 0));
    assert_warns(&read(&intervals), &["column 2 (`odd`) is left out", "intervals"]);
    assert_refused_with(&intervals, &ReadOptions::new().target("odd"), &["intervals", "--target"]);
}

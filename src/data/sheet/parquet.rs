//! A Parquet file, by rows or by columns. The names count as line 1, as they would in CSV.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::number::write_number;
use super::row::trim;
use super::{Row, Rows, guarded};
use crate::data::limits;
use crate::data::source::read_error;
use crate::{Error, Result};

pub(in crate::data) struct Parquet {
    reader: SerializedFileReader<File>,
    columns: Vec<Column>,
}

struct Column {
    field: TypePtr,
    /// Its place among the fields of a row.
    position: usize,
    /// Its first place among the stored columns, of which a nested field has several.
    leaf: usize,
}

impl Parquet {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(read_error)?;
        let reader = guarded(|| SerializedFileReader::new(file).map_err(damaged))?;
        let metadata = reader.metadata().file_metadata();
        let schema = metadata.schema_descr();
        let fields = schema.root_schema().get_fields();
        let mut columns: Vec<Column> = Vec::new();
        for leaf in 0..schema.num_columns() {
            let position = schema.get_column_root_idx(leaf);
            if columns.last().is_none_or(|last| last.position != position) {
                columns.push(Column { field: fields[position].clone(), position, leaf });
            }
        }
        // pandas stores a frame's index last, where it would be taken for the target.
        let index = pandas_index(metadata);
        columns.sort_by_key(|column| !index.iter().any(|name| name == column.field.name()));
        let file = Self { reader, columns };
        limits::check_shape(file.rows(), file.columns.len().saturating_sub(1))?;
        Ok(file)
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| trim(column.field.name()).to_owned()).collect()
    }

    pub fn rows(&self) -> usize {
        let counts = self.reader.metadata().row_groups().iter().map(|group| group.num_rows());
        counts.fold(0, |rows, more| rows.saturating_add(more.try_into().unwrap_or(0)))
    }

    /// A column that is stored as plain numbers, NaN where it has none; `None` for any other.
    pub fn numbers(&self, column: usize) -> Result<Option<Vec<f64>>> {
        let Column { field, leaf, .. } = &self.columns[column];
        let stored = self.reader.metadata().file_metadata().schema_descr().column(*leaf);
        let plain = matches!(
            stored.converted_type(),
            ConvertedType::NONE
                | ConvertedType::INT_8
                | ConvertedType::INT_16
                | ConvertedType::UINT_8
        );
        if !plain || field.is_group() || stored.max_rep_level() > 0 || has_nanoseconds(field) {
            return Ok(None);
        }
        // A 32-bit float goes through text, where 0.1 stays 0.1.
        guarded(|| match stored.physical_type() {
            Physical::DOUBLE => self.decode::<DoubleType>(*leaf, |&value| value).map(Some),
            Physical::INT32 => self.decode::<Int32Type>(*leaf, |&value| value.into()).map(Some),
            Physical::INT64 => self.decode::<Int64Type>(*leaf, |&value| value as f64).map(Some),
            _ => Ok(None),
        })
    }

    fn decode<T: DataType>(&self, leaf: usize, number: fn(&T::T) -> f64) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        for group in 0..self.reader.num_row_groups() {
            let group = self.reader.get_row_group(group).map_err(damaged)?;
            let rows = group.metadata().num_rows().try_into().unwrap_or(0);
            let (mut present, mut values) = (Vec::new(), Vec::new());
            get_typed_column_reader::<T>(group.get_column_reader(leaf).map_err(damaged)?)
                .read_records(rows, Some(&mut present), None, &mut values)
                .map_err(damaged)?;
            // A column that cannot have gaps does not say which values are present.
            let mut values = values.iter().map(number);
            let cell = |&present: &i16| if present > 0 { values.next() } else { None };
            numbers.extend(present.iter().map(cell).map(|cell| cell.unwrap_or(f64::NAN)));
            numbers.extend(values);
        }
        self.check_length(numbers.len()).map(|()| numbers)
    }

    /// Calls `visit` with each cell of a column, as text, and its line.
    pub fn each_text(&self, column: usize, mut visit: impl FnMut(&str, usize)) -> Result<()> {
        let field = &self.columns[column].field;
        let root = self.reader.metadata().file_metadata().schema().name();
        let alone = Type::group_type_builder(root).with_fields(vec![field.clone()]).build();
        guarded(|| {
            let (mut text, mut rows) = (String::new(), 0);
            for row in self.reader.get_row_iter(Some(alone.map_err(damaged)?)).map_err(damaged)? {
                for (_, value) in row.map_err(damaged)?.get_column_iter() {
                    rows += 1;
                    visit(trim(as_text(&mut text, value, field)), rows + 1);
                }
            }
            self.check_length(rows)
        })
    }

    fn check_length(&self, rows: usize) -> Result<()> {
        let short = || damaged(ParquetError::General("its columns differ in length".to_owned()));
        (rows == self.rows()).then_some(()).ok_or_else(short)
    }

    pub(super) fn into_rows(self) -> Result<Box<dyn Rows>> {
        let rows = guarded(|| Ok(RowIter::from_file_into(Box::new(self.reader))))?;
        Ok(Box::new(ParquetRows { rows, columns: self.columns, line: 0 }))
    }
}

struct ParquetRows {
    rows: RowIter<'static>,
    columns: Vec<Column>,
    line: usize,
}

impl Rows for ParquetRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.line += 1;
        row.line = self.line;
        row.record.clear();
        if self.line == 1 {
            row.record.extend(self.columns.iter().map(|column| column.field.name()));
            return Ok(true);
        }
        guarded(|| {
            let Some(values) = self.rows.next() else { return Ok(false) };
            let values = values.map_err(damaged)?.into_columns();
            let mut text = String::new();
            for column in &self.columns {
                let value = values.get(column.position).map_or(&Field::Null, |(_, value)| value);
                row.record.push_field(as_text(&mut text, value, &column.field));
            }
            Ok(true)
        })
    }
}

fn pandas_index(metadata: &FileMetaData) -> Vec<serde_json::Value> {
    let names = || {
        let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
        let frame: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
        frame.get("index_columns")?.as_array().cloned()
    };
    names().unwrap_or_default()
}

/// Timestamps of this precision are handed over as plain integers.
fn has_nanoseconds(field: &Type) -> bool {
    let logical = field.get_basic_info().logical_type_ref();
    matches!(logical, Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS)
}

fn as_text<'a>(text: &'a mut String, value: &Field, field: &Type) -> &'a str {
    text.clear();
    let mut write_time = |count: i64, nanoseconds_each: i128| {
        // Past the year 9999 a time is a placeholder, so it is left missing.
        let time = Timestamp::from_nanosecond(i128::from(count) * nanoseconds_each);
        time.map_or(Ok(()), |time| write!(text, "{time}"))
    };
    // Writing to a string cannot fail.
    let _ = match value {
        Field::Null => Ok(()),
        Field::Long(count) if has_nanoseconds(field) => write_time(*count, 1),
        Field::TimestampMicros(count) => write_time(*count, 1_000),
        Field::TimestampMillis(count) => write_time(*count, 1_000_000),
        Field::Date(days) => write_time(i64::from(*days), 86_400_000_000_000),
        Field::TimeMillis(count) => write!(text, "{count}"),
        Field::TimeMicros(count) => write!(text, "{count}"),
        Field::Float16(number) => write_number(text, number),
        Field::Float(number) => write_number(text, number),
        Field::Double(number) => write_number(text, number),
        Field::Decimal(_) => write_number(text, value),
        Field::Str(string) => text.write_str(string),
        Field::Bytes(bytes) => text.write_str(&String::from_utf8_lossy(bytes.data())),
        other => write!(text, "{other}"),
    };
    text
}

fn damaged(cause: ParquetError) -> Error {
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::data(format!("this is not a readable Parquet file ({cause}); write it again"))
}

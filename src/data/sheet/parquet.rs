//! The rows of a Parquet file. The names count as line 1, as they would in CSV.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::number::write_number;
use super::{Row, Rows, guarded};
use crate::data::limits;
use crate::data::source::read_error;
use crate::{Error, Result};

struct Parquet {
    rows: RowIter<'static>,
    columns: Vec<Column>,
    line: usize,
}

struct Column {
    position: usize,
    name: String,
    /// The row reader hands timestamps of this precision over as plain integers.
    nanoseconds: bool,
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Rows>> {
    guarded(|| {
        let file = File::open(path).map_err(read_error)?;
        let reader = SerializedFileReader::new(file).map_err(damaged)?;
        let metadata = reader.metadata().file_metadata();
        let fields = metadata.schema().get_fields();
        let rows = usize::try_from(metadata.num_rows()).unwrap_or(0);
        limits::check_shape(rows, fields.len().saturating_sub(1))?;
        let column = |(position, field): (usize, &std::sync::Arc<Type>)| Column {
            position,
            name: field.name().to_owned(),
            nanoseconds: has_nanoseconds(field),
        };
        let mut columns: Vec<Column> = fields.iter().enumerate().map(column).collect();
        // pandas stores a frame's index last, where it would be taken for the target.
        let index = pandas_index(metadata);
        columns.sort_by_key(|column| !index.iter().any(|name| *name == column.name));
        let rows = RowIter::from_file_into(Box::new(reader));
        Ok(Box::new(Parquet { rows, columns, line: 0 }) as Box<dyn Rows>)
    })
}

fn has_nanoseconds(field: &Type) -> bool {
    let logical = field.get_basic_info().logical_type_ref();
    matches!(logical, Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS)
}

fn pandas_index(metadata: &FileMetaData) -> Vec<serde_json::Value> {
    let names = || {
        let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
        let frame: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
        frame.get("index_columns")?.as_array().cloned()
    };
    names().unwrap_or_default()
}

impl Rows for Parquet {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.line += 1;
        row.line = self.line;
        row.record.clear();
        if self.line == 1 {
            row.record.extend(self.columns.iter().map(|column| &column.name));
            return Ok(true);
        }
        let Some(fields) = guarded(|| self.rows.next().transpose().map_err(damaged))? else {
            return Ok(false);
        };
        let fields = fields.into_columns();
        let mut text = String::new();
        for column in &self.columns {
            text.clear();
            if let Some((_, field)) = fields.get(column.position) {
                // Writing to a string cannot fail.
                let _ = guarded(|| Ok(write_field(&mut text, field, column.nanoseconds)))?;
            }
            row.record.push_field(&text);
        }
        Ok(true)
    }
}

fn write_field(text: &mut String, field: &Field, nanoseconds: bool) -> std::fmt::Result {
    let mut write_time = |count: i64, nanoseconds_each: i128| {
        let time = Timestamp::from_nanosecond(i128::from(count) * nanoseconds_each);
        time.map_or(Ok(()), |time| write!(text, "{time}"))
    };
    match field {
        Field::Null => Ok(()),
        Field::Long(count) if nanoseconds => write_time(*count, 1),
        Field::TimestampMicros(count) => write_time(*count, 1_000),
        Field::TimestampMillis(count) => write_time(*count, 1_000_000),
        Field::Date(days) => write_time(i64::from(*days), 86_400_000_000_000),
        Field::TimeMillis(count) => write!(text, "{count}"),
        Field::TimeMicros(count) => write!(text, "{count}"),
        Field::Float(number) => write_number(text, number),
        Field::Double(number) => write_number(text, number),
        Field::Decimal(_) => write_number(text, field),
        Field::Str(string) => text.write_str(string),
        Field::Bytes(bytes) => text.write_str(&String::from_utf8_lossy(bytes.data())),
        other => write!(text, "{other}"),
    }
}

fn damaged(cause: ParquetError) -> Error {
    Error::data(format!("this is not a readable Parquet file ({cause}); write it again"))
}

//! A Parquet file, by rows or by columns. The names count as line 1, as they would in CSV.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use parquet::basic::{ConvertedType, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::parquet_cell::{as_text, has_nanoseconds};
use super::parquet_size::Size;
use super::row::trim;
use super::{Row, Rows, guarded};
use crate::data::limits;
use crate::data::names::quoted;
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
    /// Its places among the stored columns, of which a nested field has several.
    leaves: Range<usize>,
    /// The decoder cannot read these.
    has_intervals: bool,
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
                let field = fields[position].clone();
                columns.push(Column { field, position, leaves: leaf..leaf, has_intervals: false });
            }
            if let Some(column) = columns.last_mut() {
                column.leaves.end += 1;
                column.has_intervals |=
                    schema.column(leaf).converted_type() == ConvertedType::INTERVAL;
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

    pub fn has_intervals(&self, column: usize) -> bool {
        self.columns[column].has_intervals
    }

    /// Refuses these columns if they unpack to more than a text file may hold.
    pub fn check_size(&self, columns: impl Iterator<Item = usize>) -> Result<()> {
        let mut size = Size::default();
        for column in columns.map(|column| &self.columns[column]) {
            let measured =
                guarded(|| column.leaves.clone().try_for_each(|leaf| size.add(&self.reader, leaf)));
            measured.map_err(|error| {
                error.at(format_args!("column {}", quoted(column.field.name())))
            })?;
        }
        // Each row's line is kept too.
        limits::check_room((size.values + self.rows()).saturating_mul(size_of::<f64>()))
    }

    /// A column that is stored as plain numbers, NaN where it has none; `None` for any other.
    pub fn numbers(&self, column: usize) -> Result<Option<Vec<f64>>> {
        let Column { field, leaves: Range { start: leaf, .. }, .. } = &self.columns[column];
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
        let alone = self.projection(vec![field.clone()])?;
        guarded(|| {
            let (mut text, mut rows) = (String::new(), 0);
            for row in self.reader.get_row_iter(Some(alone)).map_err(damaged)? {
                for (_, value) in row.map_err(damaged)?.get_column_iter() {
                    rows += 1;
                    visit(trim(as_text(&mut text, value, field)), rows + 1);
                }
            }
            self.check_length(rows)
        })
    }

    fn projection(&self, fields: Vec<TypePtr>) -> Result<Type> {
        let root = self.reader.metadata().file_metadata().schema().name();
        Type::group_type_builder(root).with_fields(fields).build().map_err(damaged)
    }

    fn check_length(&self, rows: usize) -> Result<()> {
        let short = || damaged(ParquetError::General("its columns differ in length".to_owned()));
        (rows == self.rows()).then_some(()).ok_or_else(short)
    }

    pub(super) fn into_rows(self) -> Result<Box<dyn Rows>> {
        self.check_size(0..self.columns.len())?;
        let readable = self.columns.iter().filter(|column| !column.has_intervals);
        let projection = self.projection(readable.map(|column| column.field.clone()).collect())?;
        let rows = guarded(|| {
            RowIter::from_file_into(Box::new(self.reader))
                .project(Some(projection))
                .map_err(damaged)
        })?;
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
            let mut values = values.map_err(damaged)?.into_columns().into_iter();
            let mut text = String::new();
            for column in &self.columns {
                let value = if column.has_intervals { None } else { values.next() };
                let value = value.map_or(Field::Null, |(_, value)| value);
                row.record.push_field(as_text(&mut text, &value, &column.field));
            }
            Ok(true)
        })
    }

    fn warning(&self) -> Option<String> {
        let name = quoted(self.columns.iter().find(|column| column.has_intervals)?.field.name());
        Some(format!("column {name} is read as empty: scot cannot read Parquet's intervals"))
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

pub(super) fn damaged(cause: ParquetError) -> Error {
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::data(format!("this is not a readable Parquet file ({cause}); write it again"))
}

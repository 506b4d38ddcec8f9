//! A Parquet value as the text that it would be in CSV.

use std::fmt::{self, Write};

use jiff::Timestamp;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::number::write_number;

/// Timestamps of this precision are handed over as plain integers.
pub(super) fn has_nanoseconds(field: &Type) -> bool {
    let logical = field.get_basic_info().logical_type_ref();
    matches!(logical, Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS)
}

pub(super) fn as_text<'a>(text: &'a mut String, value: &Field, field: &Type) -> &'a str {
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
        Field::Bytes(bytes) => write_bytes(text, bytes.data(), field),
        other => write!(text, "{other}"),
    };
    text
}

/// Old writers do not mark text as such. Other bytes are written in hexadecimal.
fn write_bytes(text: &mut String, bytes: &[u8], field: &Type) -> fmt::Result {
    let is_uuid = matches!(field.get_basic_info().logical_type_ref(), Some(LogicalType::Uuid));
    match str::from_utf8(bytes) {
        _ if is_uuid => {}
        Ok(string) => return text.write_str(string),
        Err(_) => text.push_str("0x"),
    }
    bytes.iter().enumerate().try_for_each(|(index, byte)| {
        let dash = if is_uuid && [4, 6, 8, 10].contains(&index) { "-" } else { "" };
        write!(text, "{dash}{byte:02x}")
    })
}

//! SQLite's statements and values as PostgreSQL's.

use std::error::Error;

use bytes::BytesMut;
use rusqlite::types::ValueRef;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::history::fault::{Fault, Stored};

/// `?` and `?2` become `$1` and `$2`, and `INDEXED BY` goes.
pub(super) fn translated(sql: &str) -> String {
    let mut parts = sql.split('?');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (number, part) in (1..).zip(parts) {
        let is_numbered = part.starts_with(|letter: char| letter.is_ascii_digit());
        text += &if is_numbered { format!("${part}") } else { format!("${number}{part}") };
    }
    match text.split_once(" INDEXED BY ") {
        Some((before, index)) => {
            format!("{before}{}", index.trim_start_matches(|letter: char| !letter.is_whitespace()))
        }
        None => text,
    }
}

#[derive(Debug)]
pub(super) struct Argument<'a>(pub ValueRef<'a>);

impl ToSql for Argument<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self.0 {
            ValueRef::Integer(whole) => whole.to_sql_checked(kind, out),
            ValueRef::Real(number) => number.to_sql_checked(kind, out),
            // PostgreSQL's text cannot hold a zero byte.
            ValueRef::Text(text) => {
                str::from_utf8(text)?.replace('\0', "\u{fffd}").to_sql_checked(kind, out)
            }
            _ => Ok(IsNull::Yes),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

pub(super) fn cell(row: &tokio_postgres::Row, column: usize) -> Stored<ValueRef<'_>> {
    let value = match row.columns().get(column).map(|column| column.type_()) {
        Some(&Type::BOOL) => row
            .try_get::<_, Option<bool>>(column)
            .map(|own| own.map(|own| ValueRef::Integer(own.into()))),
        Some(&Type::INT8) => {
            row.try_get::<_, Option<i64>>(column).map(|own| own.map(ValueRef::Integer))
        }
        Some(&Type::FLOAT8) => {
            row.try_get::<_, Option<f64>>(column).map(|own| own.map(ValueRef::Real))
        }
        _ => row.try_get::<_, Option<&str>>(column).map(|own| own.map(ValueRef::from)),
    };
    Ok(value.map_err(|cause| Fault::Damaged(cause.to_string()))?.unwrap_or(ValueRef::Null))
}

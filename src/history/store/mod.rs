//! All the SQL, as the methods of one open transaction.

#[cfg(feature = "report")]
pub(super) mod activity;
mod attempts;
mod checks;
mod programs;
mod queue;
mod steps;
mod studies;
mod tasks;
mod trials;
mod upgrade;
mod versions;

use rusqlite::types::ValueRef;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use trials::{MOST_TRIALS, now, params_json};

use super::fault::{Fault, Stored};
use super::sql::{Arguments, Connection, Row};
use super::workers::Workers;
use crate::error::Error;

/// An open transaction.
pub(crate) struct Store<'a> {
    connection: Connection<'a>,
    pub workers: &'a mut Workers,
    /// Whether this work was begun before, in a transaction that came to nothing. What it noted
    /// then never happened.
    pub is_repeat: bool,
}

impl<'a> Store<'a> {
    pub(super) fn new(connection: Connection<'a>, workers: &'a mut Workers) -> Self {
        Self { connection, workers, is_repeat: false }
    }

    fn execute(&self, sql: &str, arguments: impl Arguments) -> Stored<usize> {
        self.connection.execute(sql, arguments)
    }

    /// Runs a statement that ends in `RETURNING id`.
    fn insert(&self, sql: &str, arguments: impl Arguments) -> Stored<i64> {
        self.first(sql, arguments, |row| row.get(0))?
            .ok_or_else(|| Fault::Damaged("a new row has no id".into()))
    }

    fn each(
        &self,
        sql: &str,
        arguments: impl Arguments,
        mut visit: impl FnMut(&Row) -> Stored<()>,
    ) -> Stored<()> {
        self.connection.each(sql, arguments, &mut visit)
    }

    fn all<T>(
        &self,
        sql: &str,
        arguments: impl Arguments,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, arguments, |row| read(row).map(|item| found.push(item)))?;
        Ok(found)
    }

    /// For a statement that gives at most one row.
    fn first<T>(
        &self,
        sql: &str,
        arguments: impl Arguments,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Option<T>> {
        Ok(self.all(sql, arguments, read)?.pop())
    }
}

fn to_json(value: &(impl Serialize + ?Sized)) -> Stored<String> {
    Ok(serde_json::to_string(value)?)
}

/// NULL for an empty list or map.
fn to_json_unless(is_empty: bool, value: &impl Serialize) -> Stored<Option<String>> {
    (!is_empty).then(|| to_json(value)).transpose()
}

fn from_json_or_empty<T: DeserializeOwned + Default>(row: &Row, column: usize) -> Stored<T> {
    Ok(from_json::<Option<T>>(row, column)?.unwrap_or_default())
}

/// A JSON column; NULL reads as JSON's null.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> Stored<T> {
    Ok(serde_json::from_str(match row.get_ref(column)? {
        ValueRef::Null => "null",
        text => text.as_str()?,
    })?)
}

/// A column that holds the name of an enum's variant.
fn from_word<T: DeserializeOwned>(row: &Row, column: usize) -> Stored<T> {
    let word = row.get_ref(column)?.as_str()?;
    Ok(T::deserialize(serde::de::value::StrDeserializer::<serde_json::Error>::new(word))?)
}

fn count(row: &Row, column: usize) -> Stored<usize> {
    Ok(row.get::<u32>(column)? as usize)
}

fn check_name(what: &str, name: &str) -> Stored<()> {
    if name.trim().is_empty() {
        return Err(Error::argument(format!("the {what} has no name; give it one")).into());
    }
    Ok(())
}

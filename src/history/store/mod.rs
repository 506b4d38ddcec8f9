//! All the SQL, as the methods of one open transaction.

mod attempts;
mod queue;
mod studies;
mod tasks;
mod trials;
mod versions;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use trials::{MOST_TRIALS, now};

use super::fault::Stored;
use super::workers::Workers;
use crate::error::Error;

/// A transaction, rolled back unless it is committed.
pub(crate) struct Store<'a> {
    connection: &'a Connection,
    pub workers: &'a mut Workers,
}

impl<'a> Store<'a> {
    pub(super) fn begin(
        connection: &'a Connection,
        workers: &'a mut Workers,
        statement: &str,
    ) -> Stored<Self> {
        let store = Self { connection, workers };
        store.execute(statement, [])?;
        Ok(store)
    }

    pub(super) fn commit(self) -> Stored<()> {
        self.execute("COMMIT", []).map(drop)
    }

    fn execute(&self, sql: &str, params: impl Params) -> Stored<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Stored<()>,
    ) -> Stored<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| found.push(item)))?;
        Ok(found)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.query(params)?.next()?.map(read).transpose()
    }
}

impl Drop for Store<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            // If this fails too, SQLite still never shows the uncommitted changes to anyone.
            let _ = self.execute("ROLLBACK", []);
        }
    }
}

fn to_json(value: &(impl Serialize + ?Sized)) -> Stored<String> {
    Ok(serde_json::to_string(value)?)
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
    Ok(row.get::<_, u32>(column)? as usize)
}

fn check_name(what: &str, name: &str) -> Stored<()> {
    if name.trim().is_empty() {
        return Err(Error::argument(format!("the {what} has no name; give it one")).into());
    }
    Ok(())
}

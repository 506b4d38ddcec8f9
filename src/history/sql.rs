//! One way to run SQL on either back end. Statements are written for SQLite, with its values.

#[cfg(feature = "postgres")]
use std::collections::HashSet;

use rusqlite::params_from_iter;
use rusqlite::types::{FromSql, ValueRef};

use super::fault::Stored;

/// What a connection to a server does for a transaction.
#[cfg(feature = "postgres")]
pub(super) trait Remote {
    fn execute(&self, sql: &str, values: &[ValueRef]) -> Stored<usize>;

    fn each(
        &self,
        sql: &str,
        values: &[ValueRef],
        visit: &mut dyn FnMut(&Row) -> Stored<()>,
    ) -> Stored<()>;

    /// Those of some workers that have been without their locks for too long to come back.
    fn absent<'a>(&self, workers: HashSet<&'a str>) -> Stored<HashSet<&'a str>>;
}

/// An open transaction's connection.
#[derive(Clone, Copy)]
pub(super) enum Connection<'a> {
    Sqlite(&'a rusqlite::Connection),
    #[cfg(feature = "postgres")]
    Server(&'a dyn Remote),
}

impl Connection<'_> {
    /// Gives the number of rows that it changed.
    pub fn execute(self, sql: &str, arguments: impl Arguments) -> Stored<usize> {
        arguments.with(|values| match self {
            Self::Sqlite(connection) => {
                Ok(connection.prepare_cached(sql)?.execute(params_from_iter(values))?)
            }
            #[cfg(feature = "postgres")]
            Self::Server(session) => session.execute(sql, values),
        })
    }

    pub fn each(
        self,
        sql: &str,
        arguments: impl Arguments,
        visit: &mut dyn FnMut(&Row) -> Stored<()>,
    ) -> Stored<()> {
        arguments.with(|values| self.each_with(sql, values, visit))
    }

    fn each_with(
        self,
        sql: &str,
        values: &[ValueRef],
        visit: &mut dyn FnMut(&Row) -> Stored<()>,
    ) -> Stored<()> {
        match self {
            Self::Sqlite(connection) => {
                let mut statement = connection.prepare_cached(sql)?;
                let mut rows = statement.query(params_from_iter(values))?;
                while let Some(row) = rows.next()? {
                    visit(&Row::Sqlite(row))?;
                }
                Ok(())
            }
            #[cfg(feature = "postgres")]
            Self::Server(session) => session.each(sql, values, visit),
        }
    }
}

pub(super) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    #[cfg(feature = "postgres")]
    Server(&'a [ValueRef<'a>]),
}

impl Row<'_> {
    pub fn get_ref(&self, column: usize) -> Stored<ValueRef<'_>> {
        match self {
            Self::Sqlite(row) => Ok(row.get_ref(column)?),
            #[cfg(feature = "postgres")]
            Self::Server(row) => {
                Ok(*row.get(column).ok_or(rusqlite::Error::InvalidColumnIndex(column))?)
            }
        }
    }

    pub fn get<T: FromSql>(&self, column: usize) -> Stored<T> {
        Ok(T::column_result(self.get_ref(column)?)?)
    }
}

/// The value for one placeholder.
pub(super) trait Argument {
    fn value(&self) -> ValueRef<'_>;
}

macro_rules! arguments {
    ($($kind:ty: |$own:ident| $value:expr),*) => {$(
        impl Argument for $kind {
            fn value(&self) -> ValueRef<'_> {
                let $own = self;
                $value
            }
        }
    )*};
}
arguments! {
    i64: |own| ValueRef::Integer(*own),
    u32: |own| ValueRef::Integer((*own).into()),
    bool: |own| ValueRef::Integer((*own).into()),
    f64: |own| ValueRef::Real(*own),
    str: |own| own.into(),
    String: |own| own.as_str().into()
}

impl<T: Argument + ?Sized> Argument for &T {
    fn value(&self) -> ValueRef<'_> {
        T::value(self)
    }
}

impl<T: Argument> Argument for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

/// The values for a statement's placeholders: an array of ids, or a tuple.
pub(super) trait Arguments {
    fn with<T>(&self, run: impl FnOnce(&[ValueRef]) -> T) -> T;
}

impl<const N: usize> Arguments for [i64; N] {
    fn with<T>(&self, run: impl FnOnce(&[ValueRef]) -> T) -> T {
        run(&self.map(ValueRef::Integer))
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Argument, $($rest: Argument),*> Arguments for ($first, $($rest),*) {
            #[allow(non_snake_case)]
            fn with<T>(&self, run: impl FnOnce(&[ValueRef]) -> T) -> T {
                let ($first, $($rest),*) = self;
                run(&[$first.value(), $($rest.value()),*])
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L M N O P);

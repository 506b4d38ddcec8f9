//! One connection to the server, used without `async`.

mod faults;
mod link;
mod login;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use rusqlite::types::ValueRef;
use tokio_postgres::{Row, Statement};

use super::address::Address;
use super::dialect::{Argument, cell, translated};
use super::presence::{HELD, Presence};
use crate::history::fault::Stored;
use crate::history::sql::{self, Remote};
use faults::fault;
use link::Link;

/// A server that says nothing for this long is taken to be gone.
pub(super) const SILENCE: Duration = Duration::from_secs(130);

pub(in crate::history) struct Session {
    link: Link,
    silence: Cell<Duration>,
    statements: RefCell<HashMap<String, Statement>>,
    pub(super) presence: RefCell<Presence>,
}

impl Session {
    /// Fails with `Lost` if trying again may help.
    pub(super) fn connect(address: &Address, worker: &str) -> Stored<Self> {
        let link = login::connect(address, &format!("scot {worker}"))?;
        Ok(Self {
            link,
            silence: SILENCE.into(),
            statements: RefCell::default(),
            presence: RefCell::default(),
        })
    }

    /// How long each later statement may go unanswered before the connection counts as lost.
    pub(super) fn set_silence(&self, limit: Duration) {
        self.silence.set(limit);
    }

    fn wait<T>(&self, answer: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Stored<T> {
        self.link.wait(self.silence.get(), answer)
    }

    /// Runs statements that have no arguments.
    pub(super) fn run(&self, sql: &str) -> Stored<()> {
        self.wait(self.link.client.batch_execute(sql))
    }

    fn prepare<'a>(
        &self,
        sql: &str,
        values: &[ValueRef<'a>],
    ) -> Stored<(Statement, Vec<Argument<'a>>)> {
        let arguments = values.iter().copied().map(Argument).collect();
        let mut statements = self.statements.borrow_mut();
        if !statements.contains_key(sql) {
            statements
                .insert(sql.to_owned(), self.wait(self.link.client.prepare(&translated(sql)))?);
        }
        Ok((statements[sql].clone(), arguments))
    }

    pub fn execute(&self, sql: &str, values: &[ValueRef]) -> Stored<usize> {
        let (statement, arguments) = self.prepare(sql, values)?;
        Ok(self.wait(self.link.client.execute_raw(&statement, &arguments))? as usize)
    }

    pub fn query(&self, sql: &str, values: &[ValueRef]) -> Stored<Vec<Row>> {
        let (statement, arguments) = self.prepare(sql, values)?;
        self.wait(
            self.link
                .client
                .query(&statement, &arguments.iter().map(|own| own as _).collect::<Vec<_>>()),
        )
    }

    /// The first column of a statement that gives whole numbers.
    pub(super) fn numbers(&self, sql: &str, values: &[ValueRef]) -> Stored<Vec<i64>> {
        self.query(sql, values)?.iter().map(|row| row.try_get(0).map_err(fault)).collect()
    }

    /// Takes in what the server has sent, and says whether it has hung up.
    pub(super) fn is_closed(&self) -> bool {
        self.link.within(Duration::from_millis(1), std::future::pending::<()>());
        self.link.client.is_closed()
    }

    /// In a forked child: lets go of the parent's connection without a word to the server.
    pub(super) fn disown(self) {
        std::mem::forget(self.statements);
        self.link.disown();
    }
}

impl Remote for Session {
    fn execute(&self, sql: &str, values: &[ValueRef]) -> Stored<usize> {
        Session::execute(self, sql, values)
    }

    fn each(
        &self,
        sql: &str,
        values: &[ValueRef],
        visit: &mut dyn FnMut(&sql::Row) -> Stored<()>,
    ) -> Stored<()> {
        self.query(sql, values)?.iter().try_for_each(|row| {
            let cells = (0..row.len()).map(|column| cell(row, column));
            visit(&sql::Row::Server(&cells.collect::<Stored<Vec<_>>>()?))
        })
    }

    fn absent<'a>(&self, workers: HashSet<&'a str>) -> Stored<HashSet<&'a str>> {
        if workers.is_empty() {
            return Ok(workers);
        }
        self.presence.borrow_mut().absent(workers, &self.numbers(HELD, &[])?)
    }
}

//! What is going on in a history, for pages that follow it.

use std::time::SystemTime;

use super::trials::to_time;
use super::{Row, Store, count};
use crate::history::Stored;
use crate::trial::TrialId;

/// A task that has unfinished trials.
#[derive(Debug)]
pub(crate) struct Activity {
    pub task: i64,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the dashboard shows them"))]
    pub names: (String, String),
    pub running: usize,
    /// Those that nobody is running.
    pub interrupted: Vec<TrialId>,
    /// When one of them last started or reported a step.
    pub last: Option<SystemTime>,
}

impl Store<'_> {
    /// The latest first.
    pub fn activities(&self) -> Stored<Vec<Activity>> {
        self.activities_of(None)
    }

    pub fn activities_of(&self, task: Option<i64>) -> Stored<Vec<Activity>> {
        let sql =
            "SELECT tasks.id, studies.name, tasks.name, count(*), max(coalesce(active, started))
                   FROM trials JOIN tasks ON task = tasks.id JOIN studies ON study = studies.id
                   WHERE state = 'running' AND task BETWEEN ? AND ?
                   GROUP BY tasks.id, studies.name, tasks.name";
        let read = |row: &Row| {
            let (task, names, last) =
                (row.get(0)?, (row.get(1)?, row.get(2)?), to_time(row.get(4)?));
            Ok(Activity { task, names, running: count(row, 3)?, interrupted: Vec::new(), last })
        };
        let mut all = self.all(sql, [task.unwrap_or(0), task.unwrap_or(i64::MAX)], read)?;
        for own in &mut all {
            own.interrupted = self.abandoned(own.task)?.iter().map(|trial| trial.id).collect();
            own.running = own.running.saturating_sub(own.interrupted.len());
        }
        all.sort_by_key(|own| std::cmp::Reverse(own.last));
        Ok(all)
    }
}

//! The `studies` table.

use super::{
    Row, Store, check_name, from_json, from_json_or_empty, from_word, to_json, to_json_unless,
};
use crate::error::{Error, ErrorKind, name_hint};
use crate::goal::Goal;
use crate::history::{Stored, Study};
use crate::space::Space;
use crate::trial::Direction;

fn read_study(row: &Row) -> Stored<Study> {
    Ok(Study {
        id: row.get(0)?,
        name: row.get(1)?,
        direction: from_word(row, 2)?,
        space: from_json(row, 3)?,
        space_inferred: row.get(4)?,
        goal: from_json_or_empty(row, 5)?,
    })
}

/// Whether two names differ by letter case, punctuation or a typing error. Other numbers, as in
/// `resnet18` and `resnet50`, are meant.
fn is_slip(a: &str, b: &str) -> bool {
    let only =
        |keep: fn(char) -> bool| [a, b].map(|name| name.to_lowercase().replace(|c| !keep(c), ""));
    let ([a, b], [a_digits, b_digits]) = (only(char::is_alphabetic), only(char::is_numeric));
    let allowed = (a.len().max(b.len()) + 3) / 8;
    a_digits == b_digits && strsim::osa_distance(&a, &b) <= allowed.min(2)
}

impl Store<'_> {
    pub fn studies(&self) -> Stored<Vec<Study>> {
        let sql =
            "SELECT id, name, direction, space, space_inferred, goal FROM studies ORDER BY id";
        self.all(sql, [], read_study)
    }

    pub fn find_study(&self, name: &str) -> Stored<Option<Study>> {
        let sql =
            "SELECT id, name, direction, space, space_inferred, goal FROM studies WHERE name = ?";
        self.first(sql, (name,), read_study)
    }

    pub fn study(&self, name: &str) -> Stored<Study> {
        if let Some(study) = self.find_study(name)? {
            return Ok(study);
        }
        let hint = name_hint(name, self.studies()?.iter().map(Study::name));
        let message = format!("the history has no study `{name}`; {hint}");
        Err(Error::new(ErrorKind::NotFound, message).into())
    }

    pub fn near_miss(&self, name: &str) -> Stored<Option<String>> {
        let stored: Vec<String> = self.all("SELECT name FROM studies", [], |row| row.get(0))?;
        let near = stored.iter().find(|other| is_slip(name, other));
        Ok(near.filter(|_| stored.iter().all(|other| other != name)).map(|near| {
            format!("the study `{name}` is new, and learns nothing from `{near}`; did you mean that one?")
        }))
    }

    /// The study of this name if there is one, and an error if it has the other direction.
    pub fn matching_study(&self, name: &str, direction: Direction) -> Stored<Option<Study>> {
        match self.find_study(name)? {
            Some(study) if study.direction != direction => {
                let message = format!(
                    "study `{name}` is stored with the direction {}, not {direction}; \
                     keep that direction or use another study name",
                    study.direction
                );
                Err(Error::new(ErrorKind::Conflict, message).into())
            }
            found => Ok(found),
        }
    }

    /// Finds or creates a study.
    pub fn enter_study(&self, name: &str, direction: Direction) -> Stored<Study> {
        if let Some(study) = self.matching_study(name, direction)? {
            return Ok(study);
        }
        check_name("study", name)?;
        let sql = "INSERT INTO studies (name, direction) VALUES (?, ?)";
        self.execute(sql, (name, direction.name()))?;
        self.study(name)
    }

    pub fn set_study_space(&self, study: i64, space: &Space, inferred: bool) -> Stored<()> {
        let sql = "UPDATE studies SET space = ?2, space_inferred = ?3
                   WHERE id = ?1 AND (space IS DISTINCT FROM ?2 OR space_inferred != ?3)";
        self.execute(sql, (study, to_json(space)?, inferred)).map(drop)
    }

    pub fn set_study_goal(&self, study: i64, goal: &Goal) -> Stored<()> {
        let sql = "UPDATE studies SET goal = ?2 WHERE id = ?1 AND goal IS DISTINCT FROM ?2";
        self.execute(sql, (study, to_json_unless(goal.is_empty(), goal)?)).map(drop)
    }

    /// The study's revision, and the last one that deleted a task.
    pub fn study_revisions(&self, study: i64) -> Stored<Option<(i64, i64)>> {
        let sql = "SELECT revision, pruned FROM studies WHERE id = ?";
        self.first(sql, [study], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Changes whenever a task, a trial or a curve of a study does, or with `None` of any study.
    #[cfg(feature = "cli")]
    pub fn stamp(&self, study: Option<&str>) -> Stored<String> {
        let sql = "SELECT count(*), max(studies.id), max(tasks.id), CAST(sum(studies.revision) AS BIGINT),
                          CAST(sum(curve_revision) AS BIGINT)
                   FROM studies LEFT JOIN tasks ON study = studies.id WHERE studies.name = coalesce(?, studies.name)";
        let read = |row: &Row| {
            (0..5)
                .map(|at| Ok(format!("{:x}-", row.get::<Option<i64>>(at)?.unwrap_or(0))))
                .collect()
        };
        Ok(self.first(sql, (study,), read)?.unwrap_or_default())
    }

    /// Each study's id, and how many tasks and trials it has.
    #[cfg(feature = "cli")]
    pub fn sizes(&self) -> Stored<Vec<(i64, usize, usize)>> {
        let sql = "SELECT study, count(DISTINCT tasks.id), count(trials.number)
                   FROM tasks LEFT JOIN trials ON trials.task = tasks.id GROUP BY study";
        self.all(sql, [], |row| Ok((row.get(0)?, super::count(row, 1)?, super::count(row, 2)?)))
    }

    pub fn delete_study(&self, study: i64) -> Stored<()> {
        self.execute("DELETE FROM studies WHERE id = ?", [study]).map(drop)
    }
}

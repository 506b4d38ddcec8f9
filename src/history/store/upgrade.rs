//! What a new format does to the rows of the one before, on either store.

use super::{Store, from_json_or_empty};
use crate::goal::Goal;
use crate::history::{NOBODY, Stored};
use crate::task::{Program, family, names_a_script};

impl Store<'_> {
    /// Whether some worker is running a trial. It works on every format.
    pub(in crate::history) fn is_in_use(&self) -> Stored<bool> {
        let sql = "SELECT DISTINCT owner FROM trials WHERE state = 'running' AND owner != ?";
        let owners: Vec<String> = self.all(sql, (NOBODY,), |row| row.get(0))?;
        Ok(self.workers.gone(self.connection, owners.iter().map(String::as_str))?.len()
            < owners.len())
    }

    pub(in crate::history) fn convert_to_3(&self) -> Stored<()> {
        let sql = "SELECT id, study, name, command, goal FROM tasks ORDER BY id";
        let tasks: Vec<(i64, i64, String, Option<String>, Goal)> = self.all(sql, [], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, from_json_or_empty(row, 4)?))
        })?;
        for (id, study, name, command, goal) in tasks {
            // Nothing was stored of a script's contents, so such a command gets a check.
            command
                .filter(|text| !names_a_script(text))
                .map(|text| self.add_program(id, &Program::new(&text)))
                .transpose()?;
            if let Some(first) = goal.objectives.first() {
                self.execute("UPDATE tasks SET objective = ? WHERE id = ?", (first.name(), id))?;
            }
            if name != family(&name) {
                self.number_first_version(study, &name)?;
            }
        }
        Ok(())
    }
}

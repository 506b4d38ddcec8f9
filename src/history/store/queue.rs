//! The `queue` table: settings that the user wants tried next.

use super::{Store, from_json, to_json};
use crate::history::Stored;
use crate::space::Params;

impl Store<'_> {
    pub fn enqueue(&self, task: i64, params: &Params) -> Stored<()> {
        self.progress(task)?;
        let sql = "INSERT INTO queue (task, params) VALUES (?, ?)";
        self.execute(sql, (task, to_json(params)?)).map(drop)
    }

    #[cfg(feature = "files")]
    pub fn queued(&self, task: i64) -> Stored<Vec<Params>> {
        self.all("SELECT params FROM queue WHERE task = ? ORDER BY id", [task], |row| {
            from_json(row, 0)
        })
    }

    /// The oldest entry that `fits`, and its id.
    pub fn next_queued(
        &self,
        task: i64,
        fits: impl Fn(&Params) -> bool,
    ) -> Stored<Option<(i64, Params)>> {
        let sql = "SELECT id, params FROM queue WHERE task = ? ORDER BY id";
        let mut found = None;
        self.each(sql, [task], |row| {
            if found.is_none() {
                found = Some((row.get(0)?, from_json(row, 1)?)).filter(|(_, params)| fits(params));
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// False if another worker took the entry first.
    pub fn dequeue(&self, entry: i64) -> Stored<bool> {
        Ok(self.execute("DELETE FROM queue WHERE id = ?", [entry])? == 1)
    }
}

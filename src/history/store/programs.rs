//! The `programs` table: what has computed each task's results, and whether it is trusted yet.

use super::{Row, Store, from_json, to_json};
use crate::history::Stored;
use crate::task::Program;

pub(crate) struct StoredProgram {
    pub id: i64,
    pub task: i64,
    pub program: Program,
    /// The tuner that is running it, if it is a command.
    pub owner: Option<String>,
    /// The open check that its trials wait for.
    pub check: Option<i64>,
}

const PROGRAMS: &str = "SELECT id, task, digest, files, owner, recheck FROM programs";

fn read_program(row: &Row) -> Stored<StoredProgram> {
    let program = Program { digest: row.get(2)?, files: from_json(row, 3)? };
    Ok(StoredProgram {
        id: row.get(0)?,
        task: row.get(1)?,
        program,
        owner: row.get(4)?,
        check: row.get(5)?,
    })
}

impl Store<'_> {
    /// A task's programs, the latest first.
    pub fn programs(&self, task: i64) -> Stored<Vec<StoredProgram>> {
        self.all(&format!("{PROGRAMS} WHERE task = ? ORDER BY id DESC"), [task], read_program)
    }

    /// Takes a task's programs from the owners that were killed.
    pub fn sweep_programs(&self, task: i64) -> Stored<()> {
        let programs = self.programs(task)?;
        let owned = || programs.iter().filter_map(|one| Some((one.id, one.owner.as_deref()?)));
        let gone = self.workers.gone(self.connection, owned().map(|(_, owner)| owner))?;
        let mut orphans = owned().filter(|(_, owner)| gone.contains(owner));
        orphans.try_for_each(|(id, _)| self.set_program_owner(id, None))
    }

    pub fn program(&self, id: i64) -> Stored<StoredProgram> {
        let found = self.first(&format!("{PROGRAMS} WHERE id = ?"), [id], read_program)?;
        Ok(found.ok_or_else(super::tasks::deleted)?)
    }

    /// Stores a trusted program, and gives its id.
    pub fn add_program(&self, task: i64, program: &Program) -> Stored<i64> {
        let sql = "INSERT INTO programs (task, digest, files) VALUES (?, ?, ?) RETURNING id";
        self.insert(sql, (task, &program.digest, to_json(&program.files)?))
    }

    pub fn set_program_files(&self, id: i64, program: &Program) -> Stored<()> {
        self.execute("UPDATE programs SET files = ? WHERE id = ?", (to_json(&program.files)?, id))
            .map(drop)
    }

    pub fn set_program_owner(&self, id: i64, owner: Option<&str>) -> Stored<()> {
        self.execute("UPDATE programs SET owner = ? WHERE id = ?", (owner, id)).map(drop)
    }

    pub fn set_program_check(&self, id: i64, check: Option<i64>) -> Stored<()> {
        self.execute("UPDATE programs SET recheck = ? WHERE id = ?", (check, id)).map(drop)
    }

    pub fn forget_idle_programs(&self, task: i64) -> Stored<()> {
        let sql = "DELETE FROM programs WHERE task = ? AND owner IS NULL AND recheck IS NULL";
        self.execute(sql, [task]).map(drop)
    }
}

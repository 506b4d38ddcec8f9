//! Storing a file's trials in a history, all or none.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::batch::{Batch, Entry, Fidelity, TaskBatch};
use super::details::TaskDetails;
use super::doubt::Doubt;
use super::merge::merge;
use super::placement::Placement;
use super::{ImportOptions, ImportReport, ImportedTask, conform, read, spaces};
use crate::error::Result;
use crate::history::{History, Store, Stored, Study, once};
use crate::space::Space;
use crate::trial::{Direction, State, Trial};

/// A file of trials that has been read and checked, but not yet stored.
///
/// It may be scot's own export, a replay table, Optuna's CSV, JSON, SQLite or journal, or a table
/// from scikit-learn, W&B, MLflow, Ray or a spreadsheet; the contents tell which.
#[derive(Debug)]
pub struct Import {
    path: PathBuf,
    batches: Vec<Batch>,
    space: Option<Space>,
    /// Whether the options name the task.
    is_directed: bool,
    notes: Vec<String>,
}

impl Import {
    /// Reads a file, or the folder of a replay table. A table that leaves its parameters or its
    /// short runs in doubt is refused, with the options that scot would guess.
    pub fn read(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        Self::read_or_ask(path.as_ref(), options, Doubt::in_code)
    }

    /// `write_guess` words the options for the caller.
    pub(crate) fn read_or_ask(
        path: &Path,
        options: &ImportOptions,
        write_guess: impl FnOnce(&Doubt) -> String,
    ) -> Result<Self> {
        let (mut notes, mut doubt) = Default::default();
        let mut batches = read::batches(path, options, &mut notes, &mut doubt)?;
        if !doubt.reasons.is_empty() {
            return Err(doubt.refusal(&write_guess(&doubt)).at(path.display()));
        }
        for batch in batches.iter_mut().filter(|batch| batch.fidelity != Fidelity::Exact) {
            let Some(space) = options.space.clone().or_else(|| batch.space.clone()) else {
                continue;
            };
            conform::match_names(batch, &space, &mut notes);
            // A space that was drawn up from the file's own ranges has nothing to leave out.
            if (options.space.is_some() || batch.fidelity == Fidelity::Blanks)
                && conform::restrict(batch, &space, &mut notes).map_err(|e| e.at(path.display()))?
            {
                batch.tasks.iter_mut().for_each(|task| task.details.space = Some(space.clone()));
            }
        }
        Ok(Self {
            path: path.to_owned(),
            batches,
            space: options.space.clone(),
            is_directed: options.task.is_some(),
            notes,
        })
    }

    /// Adds the trials that the history does not have yet, in one transaction.
    pub fn store(self, history: &History) -> Result<ImportReport> {
        let report = ImportReport { tasks: Vec::new(), notes: self.notes };
        let stored = history.write(once(|store| {
            let mut importer = Importer {
                store,
                given_space: self.space.as_ref(),
                is_directed: self.is_directed,
                report,
            };
            for batch in self.batches {
                importer.store_study(batch)?;
            }
            Ok(importer.report)
        }));
        stored.map_err(|error| error.at(format_args!("cannot import {}", self.path.display())))
    }
}

struct Importer<'a> {
    store: &'a Store<'a>,
    given_space: Option<&'a Space>,
    is_directed: bool,
    report: ImportReport,
}

impl Importer<'_> {
    fn store_study(&mut self, mut batch: Batch) -> Stored<()> {
        let study = self.enter_study(&batch)?;
        if study.goal.is_empty() {
            self.store.set_study_goal(study.id, &batch.goal)?;
        }
        let is_settled = study.space.is_some() && !study.space_inferred;
        let stated = self.given_space.cloned().or_else(|| batch.space.take());
        let trusted = stated.as_ref().or(study.space.as_ref().filter(|_| is_settled));
        if batch.fidelity != Fidelity::Exact {
            if let (None, Some(space)) = (&stated, &study.space) {
                conform::match_names(&mut batch, space, &mut self.report.notes);
            }
            conform::fill_unexplained_blanks(&mut batch, trusted);
            if let Some(space) = stated.as_ref().or(study.space.as_ref()) {
                conform::restore_values(&mut batch, space);
            }
        }
        let mut placement = Placement {
            store: self.store,
            study: study.id,
            columns: &batch.columns,
            has_whole_tasks: batch.fidelity == Fidelity::Exact,
            is_directed: self.is_directed,
            placed: Vec::new(),
            notes: Vec::new(),
        };
        let checked = trusted.filter(|_| batch.fidelity != Fidelity::Exact);
        let (mut outside, mut tasks) = (0, Vec::new());
        for task in batch.tasks {
            let checked =
                checked.filter(|_| self.given_space.is_some() || task.details.space.is_none());
            tasks.push(self.store_task(&study, &mut placement, task, |trial| {
                let fits = |space: &Space| space.check_point(&trial.params).is_ok();
                outside += usize::from(trial.state == State::Complete && !checked.is_none_or(fits));
            })?);
        }
        if batch.fidelity == Fidelity::Exact {
            let grown = tasks.iter().filter(|(_, outcome)| outcome.added > 0).map(|(id, _)| *id);
            placement.order_versions(&Vec::from_iter(grown))?;
        }
        for (id, outcome) in tasks {
            // A later version of the file may have renamed it.
            self.report
                .tasks
                .push(ImportedTask { task: self.store.version(id)?.1.name, ..outcome });
        }
        self.report.notes.append(&mut placement.notes);
        if outside > 0 {
            self.report.notes.push(format!(
                "{outside} of the complete trials do not fit the space of study `{}`; they are \
                 kept, and inform the model as far as they match by name and value",
                study.name
            ));
        }
        match stated {
            Some(space) if self.given_space.is_some() => {
                self.store.set_study_space(study.id, &space, false)
            }
            _ if is_settled => Ok(()),
            Some(space) if !batch.space_inferred || study.space.is_none() => {
                self.store.set_study_space(study.id, &space, batch.space_inferred)
            }
            None if batch.fidelity == Fidelity::Exact => Ok(()),
            _ => spaces::infer(self.store, &study, &mut self.report.notes),
        }?;
        match batch.fidelity == Fidelity::Exact || self.given_space.is_some() {
            true => Ok(()),
            false => spaces::keep_bests(self.store, &study, is_settled),
        }
    }

    fn enter_study(&mut self, batch: &Batch) -> Stored<Study> {
        let known = self.store.find_study(&batch.study)?.map(|study| study.direction);
        let direction = batch.direction.or(known).unwrap_or_else(|| {
            self.report.notes.push(format!(
                "the file does not say which values are better, so study `{}` minimizes; \
                 if that is wrong, delete it and import with --maximize",
                batch.study
            ));
            Direction::Minimize
        });
        self.store.enter_study(&batch.study, direction)
    }

    fn store_task(
        &mut self,
        study: &Study,
        placement: &mut Placement,
        batch: TaskBatch,
        mut inspect: impl FnMut(&Trial),
    ) -> Stored<(i64, ImportedTask)> {
        let (store, (id, is_new)) = (self.store, placement.enter(&batch)?);
        let TaskBatch { name, details, entries, skipped } = batch;
        if is_new {
            details.queue.iter().try_for_each(|params| store.enqueue(id, params))?;
            store.set_goal(id, &details.goal)?;
            store.set_neighbours(id, &details.neighbours)?;
        }
        // A study of Optuna's may have widened its ranges since it was last imported.
        if let Some(space) = &details.space
            && (is_new || (!placement.has_whole_tasks && spaces::is_imported(store, id)?))
        {
            store.set_task_space(id, space)?;
        }
        let (mut kin, mut checks) = (Vec::new(), HashMap::new());
        if placement.has_whole_tasks {
            kin.extend(
                store.versions(study.id, &name)?.iter().map(|(id, _)| *id).filter(|own| *own != id),
            );
            checks = self.store_programs(id, &details)?;
            store.add_interrupted(
                id,
                (details.interrupted - store.progress(id)?.interrupted).max(0.0),
            )?;
        }
        let trials = entries.into_iter().map(|Entry { trial, cells }| {
            let check = details.checks.get(&trial.number).and_then(|check| checks.get(check));
            Trial { params: placement.columns.params(cells), check: check.copied(), ..trial }
        });
        let (study, task) = (study.name.clone(), name);
        let mut outcome =
            ImportedTask { study, task, added: 0, complete: 0, failed: 0, stopped: 0, skipped };
        let known = merge(store, id, &kin, trials, |trial| {
            inspect(trial);
            outcome.added += 1;
            outcome.complete += usize::from(trial.state == State::Complete);
            outcome.failed += usize::from(trial.state == State::Failed);
            outcome.stopped += usize::from(trial.state == State::Stopped);
        })?;
        outcome.skipped.extend((known > 0).then_some(("already in the history", known)));
        Ok((id, outcome))
    }

    /// Adds the programs that a task lacks. Gives the ids here of the file's open checks.
    fn store_programs(&self, task: i64, details: &TaskDetails) -> Stored<HashMap<usize, i64>> {
        let (known, mut checks) = (self.store.programs(task)?, HashMap::new());
        for (program, check) in &details.programs {
            match (known.iter().find(|own| own.program == *program), *check) {
                (Some(own), Some(check)) => checks.extend(own.check.map(|id| (check, id))),
                (Some(own), None) if own.owner.is_none() => {
                    self.store.set_program_check(own.id, None)?
                }
                (Some(_), None) => {}
                (None, check) => {
                    let id = self.store.add_program(task, program)?;
                    self.store.set_program_check(
                        id,
                        check.map(|check| *checks.entry(check).or_insert(id)),
                    )?;
                }
            }
        }
        Ok(checks)
    }
}

//! Storing a file's trials in a history, all or none.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::batch::{Batch, Columns, Entry, Fidelity, TaskBatch};
use super::doubt::Doubt;
use super::placement::{Placement, digest};
use super::{ImportOptions, ImportReport, ImportedTask, conform, infer, read};
use crate::error::Result;
use crate::history::{History, NOBODY, Store, Stored, Study, once};
use crate::space::{Params, Space};
use crate::trial::{Direction, State, Trial};

/// Trials go from their compact form to the database this many at a time.
const CHUNK: usize = 1_000;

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
            taken: HashSet::new(),
            notes: Vec::new(),
        };
        let checked = trusted.filter(|_| batch.fidelity != Fidelity::Exact);
        let mut outside = 0;
        for task in batch.tasks {
            self.store_task(&study, &mut placement, task, |trial| {
                let fits = |space: &Space| space.check_point(&trial.params).is_ok();
                outside += usize::from(trial.state == State::Complete && !checked.is_none_or(fits));
            })?;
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
            _ => self.infer_space(&study),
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
    ) -> Stored<()> {
        let (id, task, is_new) = placement.enter(&batch)?;
        let TaskBatch { details, entries, skipped, .. } = batch;
        if is_new {
            details.space.iter().try_for_each(|space| self.store.set_task_space(id, space))?;
            details.queue.iter().try_for_each(|params| self.store.enqueue(id, params))?;
            self.store.set_goal(id, &details.goal)?;
            self.store.set_neighbours(id, &details.neighbours)?;
        }
        let mut known: HashMap<_, usize> = HashMap::new();
        self.store.each_trial(id, |trial| {
            *known.entry(digest(&trial)).or_default() += 1;
            Ok(())
        })?;
        let (study, task) = (study.name.clone(), task.name);
        let mut outcome =
            ImportedTask { study, task, added: 0, complete: 0, failed: 0, stopped: 0, skipped };
        let mut chunk = Vec::new();
        for Entry { trial, cells } in entries {
            let trial = Trial { params: placement.columns.params(cells), ..trial };
            // Each stored trial stands for one in the file, so the file's own repeats are kept.
            if let Some(left) = known.get_mut(&digest(&trial)).filter(|left| **left > 0) {
                *left -= 1;
                *outcome.skipped.entry("already in the history").or_default() += 1;
                continue;
            }
            inspect(&trial);
            outcome.added += 1;
            outcome.complete += usize::from(trial.state == State::Complete);
            outcome.failed += usize::from(trial.state == State::Failed);
            outcome.stopped += usize::from(trial.state == State::Stopped);
            chunk.push(trial);
            if chunk.len() == CHUNK {
                self.store.add_trials(id, &mut std::mem::take(&mut chunk), Some(NOBODY))?;
            }
        }
        if !chunk.is_empty() {
            self.store.add_trials(id, &mut chunk, Some(NOBODY))?;
        }
        self.report.tasks.push(outcome);
        Ok(())
    }

    /// From the whole study, so that the space grows with each import.
    fn infer_space(&mut self, study: &Study) -> Stored<()> {
        let mut columns = Columns::default();
        let mut to_cells = |params: Params| {
            columns.cells(params.iter().map(|(name, value)| (name, value.clone())))
        };
        let hints = study.space.iter().flat_map(infer::extremes);
        let mut hints = hints.map(&mut to_cells).collect::<Result<Vec<_>>>()?;
        let mut rows = Vec::new();
        for task in self.store.task_ids(study.id)? {
            self.store.each_trial(task, |trial| {
                match trial.state {
                    State::Complete => rows.push(to_cells(trial.params)?),
                    // It may lack parameters, but still shows how wide the search was.
                    State::Stopped => hints.push(to_cells(trial.params)?),
                    _ => {}
                }
                Ok(())
            })?;
        }
        let rows: Vec<_> = rows.iter().collect();
        let note = match infer::space(&columns, &rows, &hints, &HashMap::new()) {
            Ok(space) if study.space.as_ref() == Some(&space) => return Ok(()),
            Ok(space) => {
                self.store.set_study_space(study.id, &space, true)?;
                self.report.notes.extend(conform::spelling_notes(&space));
                let described: Vec<_> =
                    space.iter().map(|(name, param)| infer::describe(name, param)).collect();
                format!("inferred the space, which --space would replace: {}", described.join("; "))
            }
            Err(cause) => format!("could not infer a space ({cause}); give one when you tune"),
        };
        self.report.notes.push(note);
        Ok(())
    }
}

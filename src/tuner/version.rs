//! Which version of its task a tuner works on, and how it follows a change.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::history::{Store, Stored};
use crate::strategy::Lens;
use crate::task::{Likeness, NamedFiles, Program, Task, family};
use crate::trial::{Origin, State, Trial};

/// What the user has said of the code that computes the results.
#[derive(Debug, Clone, Default)]
pub(super) struct Code {
    pub command: Option<String>,
    pub files: Vec<String>,
    pub experiment: Option<String>,
}

/// All that decides a tuner's version.
pub(super) struct Description {
    given: Task,
    /// The command and the experiment, if there is either.
    text: Option<String>,
    is_command: bool,
    /// A detached tuner need not repeat what an earlier one has said.
    is_detached: bool,
    lens: Lens,
    files: Mutex<NamedFiles>,
}

/// Where a tuner's trials go.
pub(super) struct Version {
    pub id: i64,
    pub task: Task,
    /// The open check that they wait for.
    pub check: Option<i64>,
    /// The tuner's row among the task's programs.
    program: Option<(i64, Program)>,
    /// The name under which it runs a command.
    owner: Option<String>,
    /// What to tell the user of the way here.
    pub note: Option<String>,
    /// The list only grows, so that a task can be borrowed from a tuner that other threads use.
    next: OnceLock<Box<Version>>,
}

impl Version {
    pub fn latest(&self) -> &Self {
        std::iter::successors(Some(self), |version| Some(version.next.get()?))
            .last()
            .unwrap_or(self)
    }

    /// Call it once the transaction that gave `next` is committed. False if another thread was quicker.
    pub fn lead_to(&self, next: Self) -> bool {
        self.next.set(Box::new(next)).is_ok()
    }

    /// If its check has ended, the version that its trials are in now.
    pub fn outcome(&self, store: &Store) -> Stored<Option<i64>> {
        let Some(id) = self.in_doubt() else { return Ok(None) };
        let stored = store.program(id)?;
        Ok(stored.check.is_none().then_some(stored.task))
    }

    /// Its program, while that waits for a check.
    pub fn in_doubt(&self) -> Option<i64> {
        self.check.and(self.program.as_ref()).map(|(id, _)| *id)
    }

    pub fn runs_a_command(&self) -> bool {
        self.owner.is_some()
    }

    /// Stops counting as one of the workers that run a command on this version.
    pub fn leave(&self, store: &Store) -> Stored<()> {
        let own = self.owner.as_ref().filter(|owner| store.workers.has_enlisted(owner));
        own.zip(self.program.as_ref())
            .map_or(Ok(()), |(_, (id, _))| store.set_program_owner(*id, None))
    }
}

impl Description {
    pub fn new(given: Task, code: &Code, lens: &Lens, is_detached: bool) -> Self {
        let Code { command, files, experiment } = code;
        let texts: Vec<&str> = command.iter().chain(experiment).map(String::as_str).collect();
        let named = NamedFiles::among(command.iter().chain(files).map(String::as_str));
        Self {
            given,
            text: (texts.len() + files.len() > 0).then(|| texts.join("\n")),
            is_command: command.is_some(),
            is_detached,
            lens: lens.clone(),
            files: Mutex::new(named),
        }
    }

    /// The same task with this experiment for all of its code.
    pub fn with_experiment(&self, id: &str) -> Self {
        let code = Code { experiment: Some(id.to_owned()), ..Code::default() };
        Self::new(self.given.clone(), &code, &self.lens, self.is_detached)
    }

    fn files(&self) -> MutexGuard<'_, NamedFiles> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn was_edited(&self) -> bool {
        self.files().were_edited()
    }

    fn program(&self, text: &str) -> Program {
        Program { files: self.files().digests(|_| true), ..Program::new(text) }
    }

    /// The version that this description leads to, which is a new one after a known change.
    pub fn enter(&self, store: &mut Store, study: i64) -> Stored<Version> {
        let matching = store.matching_versions(study, &self.given)?;
        let Some(&(likeliest, _)) = matching.first() else {
            let newest = store.named_version(study, &self.given.name)?;
            let (id, _) = store.create_task(study, &self.given.name)?;
            let change = newest.map(|(_, newest)| self.given.change_from(&newest));
            return self.trust(store, id, change.as_deref());
        };
        // An undone edit leads back to its version, after a check.
        if let Some(program) = self.text.as_ref().map(|text| self.program(text)) {
            for (id, _) in matching {
                if store.programs(id)?.iter().any(|stored| program.repeats(&stored.program)) {
                    return self.enter_at(store, id, self.is_command && id != likeliest);
                }
            }
        }
        self.enter_at(store, likeliest, false)
    }

    /// Goes on in a version, with a check if its results may be another objective's.
    pub fn enter_at(&self, store: &mut Store, id: i64, is_return: bool) -> Stored<Version> {
        let (study, stored) = store.version(id)?;
        let doubt = self.doubt(store, id, &stored)?;
        if self.text.is_none() && doubt.is_none() {
            return self.trust(store, id, None);
        }
        let program =
            self.program(&Vec::from_iter(self.text.iter().chain(&doubt).cloned()).join("\n"));
        store.sweep_programs(id)?;
        let mut known = store.programs(id)?;
        let check = if let Some(same) = known.iter().find(|stored| program.repeats(&stored.program))
            && (same.check.is_some() || !is_return)
        {
            same.check.map(Some)
        } else if !store.has_results(id)? {
            known.retain(|stored| stored.owner.is_some() && program.contradicts(&stored.program));
            if !known.is_empty() && store.count_trials(id, State::Running)? > 0 {
                let (id, _) = store.create_task(study, family(&stored.name))?;
                return self.trust(store, id, Some("a file that its command names has changed"));
            }
            // They have shown nothing, so nothing vouches for them.
            store.forget_idle_programs(id)?;
            None
        } else {
            // Workers of a job array differ in their command alone.
            known.retain(|stored| stored.owner.is_some() && !program.contradicts(&stored.program));
            let peer = known.first().filter(|_| self.is_command && doubt.is_none());
            peer.map_or(Some(None), |peer| peer.check.map(Some))
        };
        let Some(joined) = check else { return self.trust(store, id, None) };
        let data = Task { protocol: None, fixed: None, objective: None, ..self.given.clone() };
        let task = store.describe_task(id, &stored, &data)?;
        let mut version = self.register(store, id, task, Some(program), true)?;
        let own = version.program.as_ref().map(|(row, _)| *row);
        version.check = joined.or(own);
        own.map(|row| store.set_program_check(row, version.check)).transpose()?;
        Ok(version)
    }

    /// What the tuner knows and the stored task does not, or the other way round, as text to digest.
    fn doubt(&self, store: &Store, id: i64, stored: &Task) -> Stored<Option<String>> {
        let Task { protocol, fixed, objective, .. } = &self.given;
        let is_vague = protocol.is_some() && stored.protocol.is_none()
            || stored.fixed.is_none() && fixed.as_ref().is_some_and(|fixed| fixed.iter().len() > 0)
            || match objective {
                Some(name) => store.naming(id, stored, name)? == Likeness::Unknown,
                None => !self.is_detached && !store.goal(id)?.objectives.is_empty(),
            };
        Ok(is_vague.then(|| serde_json::to_string(&(protocol, fixed, objective))).transpose()?)
    }

    /// Goes on in a version whose results are this tuner's objective's. `change` is why it is new.
    pub fn trust(&self, store: &mut Store, id: i64, change: Option<&str>) -> Stored<Version> {
        let task = store.describe_task(id, &store.version(id)?.1, &self.given)?;
        if self.given.name == family(&self.given.name) {
            store.make_newest(id)?;
        }
        let note = change.map(|change| {
            format!("{}: {change}, so this is a new version, `{}`", family(&task.name), task.name)
        });
        let program = self.text.as_ref().map(|text| self.program(text));
        Ok(Version { note, ..self.register(store, id, task, program, false)? })
    }

    fn register(
        &self,
        store: &mut Store,
        id: i64,
        task: Task,
        program: Option<Program>,
        is_in_doubt: bool,
    ) -> Stored<Version> {
        store.set_task_space(id, &self.lens.space)?;
        store.set_goal(id, &self.lens.goal)?;
        let (check, note, next) = Default::default();
        let mut version = Version { id, task, check, program: None, owner: None, note, next };
        let Some(program) = program else { return Ok(version) };
        let known = store.programs(id)?;
        let is_input = |name: &str| {
            known.iter().any(|stored| matches!(stored.program.files.get(name), Some(Some(_))))
        };
        let files = self.files().digests(is_input);
        let idle = known.into_iter().find(|stored| {
            stored.owner.is_none()
                && stored.check.is_some() == is_in_doubt
                && program.repeats(&stored.program)
        });
        let (row, program) = match idle {
            Some(stored) => (stored.id, stored.program),
            None => {
                let program = Program { files, ..program };
                (store.add_program(id, &program)?, program)
            }
        };
        if self.is_command && !self.is_detached {
            version.owner = Some(store.workers.enlist()?);
            store.set_program_owner(row, version.owner.as_deref())?;
        }
        Ok(Version { program: Some((row, program)), ..version })
    }

    /// After a result: notes which files the trials write, so that those start no check.
    pub fn learn_from(&self, store: &Store, version: &Version, trial: &Trial) -> Stored<()> {
        let Some((row, stored)) =
            version.program.as_ref().filter(|_| trial.state == State::Complete)
        else {
            return Ok(());
        };
        let mut files = self.files();
        if !files.learn_roles(trial.origin == Origin::Rerun) {
            return Ok(());
        }
        store
            .set_program_files(*row, &Program { files: files.digests(|_| false), ..stored.clone() })
    }
}

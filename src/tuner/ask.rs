//! Handing out a trial: take a snapshot, think outside any lock, then reserve.

use std::slice;
use std::sync::PoisonError;

use super::claims::Claims;
use super::engine::Engine;
use super::rerun::Need;
use super::version::Version;
use super::{Job, Stop, Tuner, lock};
use crate::error::Result;
use crate::history::{MOST_TRIALS, Store, Stored, now};
use crate::space::Params;
use crate::task::Neighbour;
use crate::trial::{Origin, Trial};

/// After losing this many races a worker thinks while it holds the lock, so that none starves.
const POLITE_ATTEMPTS: usize = 3;

type Answer = std::result::Result<Trial, Stop>;

/// A setting that comes before the strategy's.
enum Due {
    /// An entry of the queue and its id.
    Queued(i64, Params),
    LastBest(Params),
}

#[derive(Clone)]
struct Proposal {
    trial: Trial,
    queue_entry: Option<i64>,
    neighbours: Vec<Neighbour>,
}

struct Asking<'a> {
    job: &'a Job,
    engine: &'a mut Engine,
    claims: &'a mut Claims,
}

impl Tuner {
    /// The next setting to try, or `None` for the reason that [`stop`](Self::stop) gives.
    ///
    /// If the objective may have changed, the stored best comes first. Next is any trial that was
    /// given back, expired or lost its worker, with its old id. Then come the enqueued settings, the
    /// best of the task's last version, and the strategy's.
    pub fn ask(&mut self) -> Result<Option<Trial>> {
        if self.job.gives_up && self.tally().is_hopeless() {
            self.stop = Some(Stop::Failing);
            return Ok(None);
        }
        let engine = self.engine.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut asking = Asking { job: &self.job, engine, claims: &mut self.claims };
        let answer = asking.ask().inspect_err(|_| asking.forget());
        self.claims.may_have_strays = answer.is_err();
        let answer = answer?;
        answer.iter().for_each(|trial| self.claims.add(trial.clone(), self.job.version().id));
        self.stop = answer.as_ref().err().copied();
        Ok(answer.ok())
    }
}

impl Asking<'_> {
    fn ask(&mut self) -> Result<Answer> {
        let job = self.job;
        if self.claims.may_have_strays {
            job.write_as(false, |store| self.claims.release_strays(store))?;
        }
        let version = job.follow()?;
        if job.description.was_edited() {
            let reenter = |store: &mut Store| {
                version
                    .leave(store)
                    .and_then(|()| job.description.enter_at(store, version.id, false))
            };
            job.advance(version, job.write(reenter)?);
        }
        while let version @ &Version { check: Some(check), .. } = job.follow()? {
            let in_doubt = |own: &mut Self, store: &mut Store| match version.outcome(store)? {
                None => own.ask_in_doubt(store, check),
                Some(_) => Ok(None),
            };
            let Some(answer) = self.write(true, in_doubt)? else { continue };
            if answer.as_ref().is_ok_and(|trial| trial.origin == Origin::Rerun) {
                lock(&job.notes).push(format!(
                    "{}: running a stored setting again, to see whether the objective has changed",
                    version.task.name
                ));
            }
            return Ok(answer);
        }
        for _ in 0..POLITE_ATTEMPTS {
            let (abandoned, due) = job.history.read(|store| {
                Ok((!store.abandoned(job.version().id)?.is_empty(), self.snapshot(store)?))
            })?;
            if abandoned {
                match self.write(true, Self::take_over)? {
                    Some(answer) => return Ok(answer),
                    None => continue,
                }
            }
            let proposal = match self.propose(due)? {
                Ok(proposal) => proposal,
                Err(stop) => return Ok(Err(stop)),
            };
            // A power cut ends a trial's owner too, unless the trial is detached.
            if let Some(answer) =
                self.write(job.detached, |own, store| own.reserve(store, proposal.clone()))?
            {
                return Ok(answer);
            }
        }
        self.write(true, Self::ask_alone)
    }

    /// Does it all in one transaction.
    fn ask_alone(&mut self, store: &mut Store) -> Stored<Answer> {
        if let Some(answer) = self.take_over(store)? {
            return Ok(answer);
        }
        let due = self.snapshot(store)?;
        match self.propose(due)? {
            Ok(proposal) => Ok(self.reserve(store, proposal)?.unwrap_or(Err(Stop::Exhausted))),
            Err(stop) => Ok(Err(stop)),
        }
    }

    /// A rerun is due even when the budget is used up, and other trials may run beside it. `None`
    /// if the check has ended instead.
    fn ask_in_doubt(&mut self, store: &mut Store, check: i64) -> Stored<Option<Answer>> {
        let (job, task) = (self.job, self.job.version().id);
        store.count_lost_attempts(task)?;
        if job.version().outcome(store)?.is_some() {
            return Ok(None);
        }
        for abandoned in store.abandoned(task)? {
            let (trial, _) = store.trial(abandoned.id, None)?;
            if trial.origin == Origin::Rerun && job.may_run(&trial.params) {
                return self.restart(store, trial);
            }
        }
        match job.need(store, check)? {
            Need::Rerun(params) => self.start(store, Trial::unsaved(params, Origin::Rerun)),
            Need::Patience => Ok(Some(self.ask_alone(store)?.map_err(|_| Stop::Checking))),
            Need::NewVersion => store.split(check, task, None).map(|_| None),
            Need::Nothing => self.ask_alone(store).map(Some),
        }
    }

    fn write<T>(
        &mut self,
        is_durable: bool,
        mut work: impl FnMut(&mut Self, &mut Store) -> Stored<T>,
    ) -> Result<T> {
        self.job.write_as(is_durable, |store| {
            if store.is_repeat {
                self.forget();
            }
            work(self, store)
        })
    }

    /// What was noted inside a transaction that then rolled back never happened.
    fn forget(&mut self) {
        self.claims.stored_neighbours = None;
        self.engine.forget();
    }

    fn snapshot(&mut self, store: &Store) -> Stored<Option<Due>> {
        self.engine.sync(store, self.job)?;
        let (job, target) = (self.job, &self.engine.target);
        let fits = |params: &Params| job.admit(params).is_ok();
        if let Some((entry, params)) = store.next_queued(target.id, fits)? {
            return Ok(Some(Due::Queued(entry, params)));
        }
        let is_first = job.may_reuse_best && !target.is_opened;
        match is_first.then(|| job.last_best(store)).transpose()?.flatten() {
            Some(best) if store.count_runs(target.id, &best, target.next_number)? == 0 => {
                Ok(Some(Due::LastBest(best)))
            }
            _ => Ok(None),
        }
    }

    /// The budget that is used up, if the task has this many trials.
    fn spent(&self, trials: usize) -> Option<Stop> {
        let Job { budget, time_budget, .. } = self.job;
        if budget.is_some_and(|budget| trials >= budget) {
            return Some(Stop::Budget);
        }
        time_budget
            .filter(|time| self.engine.target.seconds() >= time.as_secs_f64())
            .map(|_| Stop::Time)
    }

    /// With no budget, the store refuses a trial past the limit.
    fn spent_for_new(&self) -> Option<Stop> {
        let (target, Job { budget, time_budget, .. }) = (&self.engine.target, self.job);
        let is_full =
            target.next_number >= MOST_TRIALS && (budget.is_some() || time_budget.is_some());
        self.spent(target.count()).or(is_full.then_some(Stop::Budget))
    }

    fn start(&mut self, store: &mut Store, trial: Trial) -> Stored<Option<Answer>> {
        let version = self.job.version();
        let mut trial = Trial { started: now(), check: version.check, ..trial };
        let owner = self.owner(store)?;
        store.add_trials(version.id, slice::from_mut(&mut trial), owner)?;
        self.hand_out(store, trial)
    }

    fn restart(&mut self, store: &mut Store, trial: Trial) -> Stored<Option<Answer>> {
        let (version, owner) = (self.job.version(), self.owner(store)?);
        let trial = store.restart(trial, version.id, owner, version.check)?;
        self.hand_out(store, trial)
    }

    fn hand_out(&mut self, store: &Store, mut trial: Trial) -> Stored<Option<Answer>> {
        if let Some(study) = &self.job.folders {
            trial.dir = self.job.history.folder_for(study, &self.job.version().task.name, &trial);
            store.set_dir(&trial)?;
        }
        if let Some(expiry) = self.job.expiry {
            store.set_expiry(trial.id, expiry)?;
        }
        if self.job.detached && trial.check.is_none() {
            let rule = self.engine.stopping_rule(self.job, &trial)?;
            rule.iter().try_for_each(|rule| store.set_stopping(trial.id, rule))?;
        }
        Ok(Some(Ok(store.with_repeat(trial, self.job.version().id)?)))
    }

    fn owner(&mut self, store: &mut Store) -> Stored<Option<&str>> {
        let is_enlisted =
            self.claims.owner.as_ref().is_some_and(|own| store.workers.has_enlisted(own));
        if !is_enlisted && !self.job.detached {
            self.claims.owner = Some(store.workers.enlist()?);
        }
        Ok(self.claims.owner.as_deref())
    }

    /// Takes the oldest abandoned trial. `None` if there is none, or none in today's space.
    fn take_over(&mut self, store: &mut Store) -> Stored<Option<Answer>> {
        let job = self.job;
        store.count_lost_attempts(job.version().id)?;
        self.engine.sync_target(store, job)?;
        let abandoned = store.abandoned(job.version().id)?;
        let mut spent = self.engine.target.count().saturating_sub(abandoned.len());
        for id in abandoned.iter().map(|abandoned| abandoned.id) {
            if let Some(stop) = self.spent(spent) {
                return Ok(Some(Err(stop)));
            }
            let (trial, _) = store.trial(id, None)?;
            if let Some(params) =
                job.lens.space.check(&trial.params).ok().filter(|own| job.allows(own))
            {
                return self.restart(store, Trial { params, ..trial });
            }
            spent += usize::from(store.withdraw(id, job.version().id)?);
        }
        Ok(None)
    }

    fn propose(&mut self, due: Option<Due>) -> Result<std::result::Result<Proposal, Stop>> {
        if let Some(stop) = self.spent_for_new() {
            return Ok(Err(stop));
        }
        let space = &self.job.lens.space;
        let trial = match &due {
            None => match self.engine.suggest(self.job)? {
                Ok(suggestion) => Trial::unsaved(suggestion.params, suggestion.origin),
                Err(stop) => return Ok(Err(stop)),
            },
            Some(Due::LastBest(params)) => Trial::unsaved(params.clone(), Origin::WarmStart),
            Some(Due::Queued(_, given)) => {
                let suggestion = match space.check_point(given) {
                    Ok(_) => None,
                    Err(_) => self.engine.suggest(self.job)?.ok(),
                };
                let rest = suggestion.map(|suggestion| suggestion.params).unwrap_or_default();
                let whole = self.job.complete(given, &rest);
                Trial::unsaved(
                    whole.or_else(|_| self.job.complete(given, &Params::new()))?,
                    Origin::User,
                )
            }
        };
        let queue_entry = if let Some(Due::Queued(entry, _)) = due { Some(entry) } else { None };
        Ok(Ok(Proposal { trial, queue_entry, neighbours: self.engine.neighbours(self.job)? }))
    }

    /// Stores a proposal. `None` if another worker took the same setting in the meantime.
    fn reserve(&mut self, store: &mut Store, proposal: Proposal) -> Stored<Option<Answer>> {
        let job = self.job;
        let Proposal { trial, queue_entry, neighbours } = proposal;
        let wanted = job.lens.space.locate(&trial.params);
        let taken = self.engine.target.sync(store, &job.lens, wanted.as_ref())?;
        if let Some(stop) = self.spent_for_new() {
            return Ok(Some(Err(stop)));
        }
        if !queue_entry.map_or(Ok(!taken), |entry| store.dequeue(entry))? {
            return Ok(None);
        }
        if self
            .claims
            .stored_neighbours
            .as_ref()
            .is_none_or(|(task, stored)| *task != job.version().id || *stored != neighbours)
        {
            store.set_neighbours(job.version().id, &neighbours)?;
            self.claims.stored_neighbours = Some((job.version().id, neighbours));
        }
        self.start(store, trial)
    }
}

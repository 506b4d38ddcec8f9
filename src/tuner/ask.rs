//! Handing out a trial: take a snapshot, think outside any lock, then reserve.

use std::collections::HashSet;
use std::slice;
use std::sync::PoisonError;

use super::engine::Engine;
use super::{Job, Stop, Tuner, queue};
use crate::error::Result;
use crate::history::{MOST_TRIALS, Store, Stored, now};
use crate::space::Params;
use crate::task::Neighbour;
use crate::trial::{Origin, Trial, TrialId};

/// After losing this many races a worker thinks while it holds the lock, so that none starves.
const POLITE_ATTEMPTS: usize = 3;

/// What a tuner remembers from one ask to the next.
#[derive(Default)]
pub(super) struct Claims {
    /// The name that it owns trials under, once it has asked for one.
    pub owner: Option<String>,
    stored_neighbours: Option<Vec<Neighbour>>,
    handed_out: HashSet<TrialId>,
}

impl Claims {
    /// Refuses a trial that this tuner handed out, and that another has taken over since: this one
    /// was cut off, or too slow. Only a value is still welcome then, if it is the first.
    pub fn check(&self, store: &Store, id: TrialId) -> Stored<()> {
        let owner = self.owner.as_ref().filter(|_| self.handed_out.contains(&id));
        owner.map_or(Ok(()), |owner| store.check_owner(id, owner))
    }
}

type Answer = std::result::Result<Trial, Stop>;
/// An entry of the queue and its id.
type Queued = Option<(i64, Params)>;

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
    /// A trial that was given back, expired or lost its worker comes first, with its old id. Then
    /// come the enqueued settings, and then the strategy's.
    pub fn ask(&mut self) -> Result<Option<Trial>> {
        let engine = self.engine.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut asking = Asking { job: &self.job, engine, claims: &mut self.claims };
        let answer = asking.ask().inspect_err(|_| asking.forget())?;
        self.claims.handed_out.extend(answer.as_ref().map(Trial::id));
        self.stop = answer.as_ref().err().copied();
        Ok(answer.ok())
    }
}

impl Asking<'_> {
    fn ask(&mut self) -> Result<Answer> {
        let job = self.job;
        for _ in 0..POLITE_ATTEMPTS {
            let (abandoned, queued) = job.history.read(|store| {
                Ok((!store.abandoned(job.task_id)?.is_empty(), self.snapshot(store)?))
            })?;
            if abandoned {
                match self.write(true, Self::take_over)? {
                    Some(answer) => return Ok(answer),
                    None => continue,
                }
            }
            let proposal = match self.propose(queued)? {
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
        self.write(true, |own, store| {
            if let Some(answer) = own.take_over(store)? {
                return Ok(answer);
            }
            let queued = own.snapshot(store)?;
            match own.propose(queued)? {
                Ok(proposal) => Ok(own.reserve(store, proposal)?.unwrap_or(Err(Stop::Exhausted))),
                Err(stop) => Ok(Err(stop)),
            }
        })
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

    fn snapshot(&mut self, store: &Store) -> Stored<Queued> {
        self.engine.sync(store, self.job)?;
        let fits = |params: &Params| queue::with_parents(&self.job.lens.space, params).is_ok();
        store.next_queued(self.job.task_id, fits)
    }

    /// The budget that is used up, if the task has this many trials.
    fn spent(&self, trials: usize) -> Option<Stop> {
        let Job { budget, time_budget, .. } = self.job;
        if budget.is_some_and(|budget| trials >= budget) {
            return Some(Stop::Budget);
        }
        time_budget
            .filter(|time| self.engine.target.seconds >= time.as_secs_f64())
            .map(|_| Stop::Time)
    }

    /// With no budget, the store refuses a trial past the limit.
    fn spent_for_new(&self) -> Option<Stop> {
        let (target, Job { budget, time_budget, .. }) = (&self.engine.target, self.job);
        let is_full =
            target.next_number >= MOST_TRIALS && (budget.is_some() || time_budget.is_some());
        self.spent(target.count()).or(is_full.then_some(Stop::Budget))
    }

    fn hand_out(&mut self, store: &Store, trial: Trial) -> Stored<Option<Answer>> {
        if let Some(expiry) = self.job.expiry {
            store.set_expiry(trial.id, expiry)?;
        }
        if self.job.detached && self.job.stop_early {
            let rule = self.engine.stopping_rule(self.job)?;
            rule.iter().try_for_each(|rule| store.set_stopping(trial.id, rule))?;
        }
        Ok(Some(Ok(trial)))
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
        store.count_lost_attempts(job.task_id)?;
        self.engine.target.sync(store, &job.lens, None)?;
        let abandoned = store.abandoned(job.task_id)?;
        let mut spent = self.engine.target.count().saturating_sub(abandoned.len());
        for id in abandoned.iter().map(|abandoned| abandoned.id) {
            if let Some(stop) = self.spent(spent) {
                return Ok(Some(Err(stop)));
            }
            let (trial, _) = store.trial(id, None)?;
            if let Ok(params) = job.lens.space.check(&trial.params) {
                let owner = self.owner(store)?;
                let trial = store.restart(Trial { params, ..trial }, job.task_id, owner)?;
                return self.hand_out(store, trial);
            }
            spent += usize::from(store.withdraw(id, job.task_id)?);
        }
        Ok(None)
    }

    fn propose(&mut self, queued: Queued) -> Result<std::result::Result<Proposal, Stop>> {
        if let Some(stop) = self.spent_for_new() {
            return Ok(Err(stop));
        }
        let space = &self.job.lens.space;
        let trial = match &queued {
            None => match self.engine.suggest(self.job)? {
                Ok(suggestion) => Trial::unsaved(suggestion.params, suggestion.origin),
                Err(stop) => return Ok(Err(stop)),
            },
            Some((_, given)) => {
                let suggestion = match space.check_point(given) {
                    Ok(_) => None,
                    Err(_) => self.engine.suggest(self.job)?.ok(),
                };
                let rest = suggestion.map(|suggestion| suggestion.params).unwrap_or_default();
                Trial::unsaved(queue::complete(space, given, &rest), Origin::User)
            }
        };
        let queue_entry = queued.map(|(entry, _)| entry);
        Ok(Ok(Proposal { trial, queue_entry, neighbours: self.engine.neighbours(self.job)? }))
    }

    /// Stores a proposal. `None` if another worker took the same setting in the meantime.
    fn reserve(&mut self, store: &mut Store, proposal: Proposal) -> Stored<Option<Answer>> {
        let job = self.job;
        let Proposal { mut trial, queue_entry, neighbours } = proposal;
        let wanted = job.lens.space.locate(&trial.params);
        let taken = self.engine.target.sync(store, &job.lens, wanted.as_ref())?;
        if let Some(stop) = self.spent_for_new() {
            return Ok(Some(Err(stop)));
        }
        if !queue_entry.map_or(Ok(!taken), |entry| store.dequeue(entry))? {
            return Ok(None);
        }
        trial.started = now();
        let owner = self.owner(store)?;
        store.add_trials(job.task_id, slice::from_mut(&mut trial), owner)?;
        if self.claims.stored_neighbours.as_ref() != Some(&neighbours) {
            store.set_neighbours(job.task_id, &neighbours)?;
            self.claims.stored_neighbours = Some(neighbours);
        }
        self.hand_out(store, trial)
    }
}

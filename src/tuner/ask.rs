//! Handing out a trial: take a snapshot, think outside any lock, then reserve.

use std::slice;
use std::sync::PoisonError;

use super::engine::Engine;
use super::{Job, Stop, Tuner, queue};
use crate::error::Result;
use crate::history::{MOST_TRIALS, Store, Stored, now};
use crate::space::Params;
use crate::task::Neighbour;
use crate::trial::{Origin, Trial};

/// After losing this many races a worker thinks while it holds the lock, so that none starves.
const POLITE_ATTEMPTS: usize = 3;

/// What a tuner remembers from one ask to the next.
#[derive(Default)]
pub(super) struct Claims {
    /// The name that it owns trials under, once it has asked for one.
    pub owner: Option<String>,
    stored_neighbours: Option<Vec<Neighbour>>,
}

type Answer = std::result::Result<Trial, Stop>;
/// An entry of the queue and its id.
type Queued = Option<(i64, Params)>;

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
        let answer =
            Asking { job: &self.job, engine: &mut *engine, claims: &mut self.claims }.ask();
        if answer.is_err() {
            // What was noted inside a transaction that then rolled back never happened.
            self.claims.stored_neighbours = None;
            engine.forget();
        }
        let answer = answer?;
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
                match job.history.write(|store| self.take_over(store))? {
                    Some(answer) => return Ok(answer),
                    None => continue,
                }
            }
            let proposal = match self.propose(queued)? {
                Ok(proposal) => proposal,
                Err(stop) => return Ok(Err(stop)),
            };
            // A power cut ends a trial's owner too, unless the trial is detached.
            let reserved = if job.detached {
                job.history.write(|store| self.reserve(store, proposal))
            } else {
                job.history.write_unflushed(|store| self.reserve(store, proposal))
            };
            if let Some(answer) = reserved? {
                return Ok(answer);
            }
        }
        job.history.write(|store| {
            if let Some(answer) = self.take_over(store)? {
                return Ok(answer);
            }
            let queued = self.snapshot(store)?;
            match self.propose(queued)? {
                Ok(proposal) => Ok(self.reserve(store, proposal)?.unwrap_or(Err(Stop::Exhausted))),
                Err(stop) => Ok(Err(stop)),
            }
        })
    }

    fn snapshot(&mut self, store: &Store) -> Stored<Queued> {
        self.engine.sync(store, self.job)?;
        let fits = |params: &Params| queue::with_parents(&self.job.space, params).is_ok();
        store.next_queued(self.job.task_id, fits)
    }

    fn has_room(&self, trials: usize) -> bool {
        self.job.budget.is_none_or(|budget| trials < budget)
    }

    /// With no budget, the store refuses a trial past the limit.
    fn has_room_for_new(&self) -> bool {
        let target = &self.engine.target;
        self.has_room(target.count())
            && (self.job.budget.is_none() || target.next_number < MOST_TRIALS)
    }

    fn hand_out(&self, store: &Store, trial: Trial) -> Stored<Option<Answer>> {
        if let Some(expiry) = self.job.expiry {
            store.set_expiry(trial.id, expiry)?;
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
        self.engine.target.sync(store, &job.space, job.direction, None)?;
        let abandoned = store.abandoned(job.task_id)?;
        let mut spent = self.engine.target.count().saturating_sub(abandoned.len());
        for id in abandoned.iter().map(|abandoned| abandoned.id) {
            if !self.has_room(spent) {
                return Ok(Some(Err(Stop::Budget)));
            }
            let (trial, _) = store.trial(id, None)?;
            if let Ok(params) = job.space.check(&trial.params) {
                let owner = self.owner(store)?;
                let trial = store.restart(Trial { params, ..trial }, owner)?;
                return self.hand_out(store, trial);
            }
            spent += usize::from(store.withdraw(id, job.task_id)?);
        }
        Ok(None)
    }

    fn propose(&mut self, queued: Queued) -> Result<std::result::Result<Proposal, Stop>> {
        if !self.has_room_for_new() {
            return Ok(Err(Stop::Budget));
        }
        let space = &self.job.space;
        let trial = match &queued {
            None => match self.engine.suggest()? {
                Some(suggestion) => Trial::unsaved(suggestion.params, suggestion.origin),
                None => return Ok(Err(Stop::Exhausted)),
            },
            Some((_, given)) => {
                let suggestion = match space.check_point(given) {
                    Ok(_) => None,
                    Err(_) => self.engine.suggest()?,
                };
                let rest = suggestion.map(|suggestion| suggestion.params).unwrap_or_default();
                Trial::unsaved(queue::complete(space, given, &rest), Origin::User)
            }
        };
        let queue_entry = queued.map(|(entry, _)| entry);
        Ok(Ok(Proposal { trial, queue_entry, neighbours: self.engine.neighbours()? }))
    }

    /// Stores a proposal. `None` if another worker took the same setting in the meantime.
    fn reserve(&mut self, store: &mut Store, proposal: Proposal) -> Stored<Option<Answer>> {
        let job = self.job;
        let Proposal { mut trial, queue_entry, neighbours } = proposal;
        let wanted = job.space.locate(&trial.params);
        let taken = self.engine.target.sync(store, &job.space, job.direction, wanted.as_ref())?;
        if !self.has_room_for_new() {
            return Ok(Some(Err(Stop::Budget)));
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

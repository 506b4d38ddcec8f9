//! One run of such an objective: a tuner that is built anew whenever the space turns out different.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use scot::{Direction, History, Params, Result, Space, State, Task, Trial, TrialId, Tuner};

use super::domain::{Domain, same};
use super::observed::{Observed, Sighting, completed};
use crate::errors::lock;

pub struct Setup {
    pub history: History,
    pub study: String,
    pub task: Task,
    pub direction: Direction,
    pub seed: u64,
}

/// A trial that is over, under the number that the caller gave it.
pub struct Ended {
    pub number: u64,
    pub sighting: Sighting,
    pub result: Result<f64, String>,
}

/// A trial under way keeps its tuner alive, or else it would be handed out again.
type Proposal = (Arc<Mutex<Tuner>>, Trial);

pub struct Session {
    setup: Setup,
    observed: Observed,
    tuner: Option<Arc<Mutex<Tuner>>>,
    /// `None` if there was no space yet, or no untried setting.
    running: HashMap<u64, Option<Proposal>>,
    /// The stored trials that are known to be one of the caller's.
    matched: HashSet<TrialId>,
}

impl Session {
    /// Without a `space`, it starts from the study's stored one.
    pub fn new(setup: Setup, space: Option<Space>) -> Result<Self> {
        // This enters the task, and refuses the wrong direction before any trial is spent.
        setup.history.add_task(&setup.study, setup.direction, setup.task.clone(), [])?;
        let space = space.or(setup.history.study(&setup.study)?.space().cloned());
        let observed = space.as_ref().map(Observed::starting_from).unwrap_or_default();
        let (running, matched) = Default::default();
        Ok(Self { setup, observed, tuner: None, running, matched })
    }

    fn update_tuner(&mut self) -> Result<()> {
        let Some(space) = self.observed.space()? else { return Ok(()) };
        if self.tuner.as_ref().is_none_or(|tuner| *lock(tuner).space() != space) {
            let Setup { history, study, task, direction, seed } = &self.setup;
            let builder = Tuner::builder(study, space, *direction).history(history).seed(*seed);
            self.tuner = Some(Arc::new(Mutex::new(builder.build(task.clone())?)));
        }
        Ok(())
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        if self.tuner.is_none() {
            self.update_tuner()?;
        }
        let Some(tuner) = &self.tuner else { return Ok(None) };
        Ok(lock(tuner).ask()?.map(|trial| (Arc::clone(tuner), trial)))
    }

    /// The part of a trial's setting that `wanted` asks for, moved into its ranges.
    pub fn suggest(&mut self, number: u64, wanted: &Space) -> Result<Params> {
        if !self.running.contains_key(&number) {
            let proposal = self.propose()?;
            self.running.insert(number, proposal);
        }
        let Some(Some((_, trial))) = self.running.get(&number) else { return Ok(Params::new()) };
        let values = Domain::all(wanted).into_iter().filter_map(|(name, domain)| {
            domain.nearest(trial.params().get(&name)?).map(|value| (name, value))
        });
        Ok(values.collect())
    }

    /// Whether the space may have to change to explain this trial.
    fn observe(&mut self, sighting: &Sighting) -> bool {
        let fits = |tuner: &Arc<Mutex<Tuner>>| lock(tuner).space().check(&sighting.params).is_ok();
        self.observed.add(sighting) || !self.tuner.as_ref().is_some_and(fits)
    }

    pub fn finish(&mut self, ended: Ended) -> Result<()> {
        let Ended { number, sighting, result } = ended;
        let proposal = self.running.remove(&number).flatten();
        if self.observe(&sighting) {
            self.update_tuner()?;
        }
        let used = sighting.params;
        let Some((owner, trial)) = proposal else { return self.adopt(used, result) };
        let was_moved = |(name, value)| trial.params().get(name).is_some_and(|v| !same(v, value));
        if used.iter().any(|entry| self.observed.is_restless(entry.0) && was_moved(entry)) {
            // Unless the model learns that this cannot be had, it proposes it again and again.
            lock(&owner).fail(trial.id(), "outside the range that the objective allowed")?;
            return self.adopt(used, result);
        }
        // For the same reason, a value that the objective did not ask for stays in the setting.
        let current = self.tuner.as_ref().unwrap_or(&owner);
        let params = completed(lock(current).space(), &used, trial.params());
        let owner = lock(&owner);
        owner.amend(trial.id(), params)?;
        match result {
            Ok(value) => owner.tell(trial.id(), value)?,
            Err(reason) => owner.fail(trial.id(), reason)?,
        };
        self.matched.insert(trial.id());
        Ok(())
    }

    /// Gives a trial's setting back, to be the next one proposed.
    pub fn release(&mut self, number: u64) -> Result<()> {
        let proposal = self.running.remove(&number).flatten();
        proposal.map_or(Ok(()), |(owner, trial)| lock(&owner).release(trial.id()))
    }

    fn adopt(&mut self, params: Params, result: Result<f64, String>) -> Result<()> {
        if let Some(tuner) = &self.tuner {
            self.matched.insert(lock(tuner).adopt(params, result)?.id());
        }
        Ok(())
    }

    /// Trials are matched by their contents, since one that has ended can no longer be marked.
    pub fn catch_up(&mut self, trials: Vec<Ended>) -> Result<()> {
        for ended in &trials {
            self.observed.add(&ended.sighting);
            if let Some((owner, trial)) = self.running.remove(&ended.number).flatten() {
                lock(&owner).discard(trial.id())?;
            }
        }
        self.update_tuner()?;
        let mut stored = self.setup.history.trials(&self.setup.study, self.setup.task.name())?;
        stored
            .retain(|trial| trial.state() != State::Running && !self.matched.contains(&trial.id()));
        for ended in trials {
            match stored.iter().position(|trial| is_copy(trial, &ended)) {
                Some(index) => drop(self.matched.insert(stored.remove(index).id())),
                None => self.adopt(ended.sighting.params, ended.result)?,
            }
        }
        Ok(())
    }
}

fn is_copy(stored: &Trial, ended: &Ended) -> bool {
    let value = ended.result.as_ref().ok().copied().filter(|value| value.is_finite());
    let agrees = |(name, value)| stored.params().get(name).is_some_and(|own| same(own, value));
    stored.value() == value && ended.sighting.params.iter().all(agrees)
}

//! One run of such an objective: a tuner that is built anew whenever the space turns out different.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use scot::{
    Constraint, Direction, FirstTrial, History, Neighbour, ObservedSpace, Origin, Param, Params,
    Result, Space, State, Stop, Task, Trial, TrialId, Tuner, TunerBuilder, Value,
};

use super::proposal::{Elsewhere, Proposal, includes, suits};
use super::ran::{Ended, Ran};
use crate::aims::Aims;
use crate::errors::{lock, unless_ended};
use crate::sources::Sources;

/// After this many proposals that would each repeat a trial, the next one is run all the same.
const MOST_REPEATS: usize = 64;
/// The origin of a setting that an earlier run of the task found.
const RERUN: &str = "rerun";
/// In place of an origin, when the time budget allows no trial.
const OUT_OF_TIME: &str = "out-of-time";
pub const CONSTRAINT_PREFIX: &str = "constraint_";

pub struct Setup {
    pub history: History,
    pub study: String,
    pub task: Task,
    pub direction: Direction,
    pub seed: u64,
    pub sources: Sources,
    pub aims: Aims,
    /// Optuna's own, which only the trials reveal.
    pub constraints: Vec<Constraint>,
}

impl Setup {
    fn builder(&self, space: Space) -> Result<TunerBuilder> {
        let builder = self.aims.apply(Tuner::builder(&self.study, space, self.direction));
        let builder = builder.constraints([&self.aims.constraints[..], &self.constraints].concat());
        self.sources.apply(builder.history(&self.history).seed(self.seed))
    }
}

pub struct Session {
    setup: Setup,
    /// The task's stored name.
    name: String,
    observed: ObservedSpace,
    /// What `observed` makes of the trials so far.
    space: Option<Space>,
    /// The values that the latest trial had no choice of.
    pins: Params,
    tuner: Option<Arc<Mutex<Tuner>>>,
    running: HashMap<u64, Proposal>,
    ran: Ran,
    /// The stored trials that are known to be one of the caller's.
    matched: HashSet<TrialId>,
    /// Whether the caller may still lack the best trial of the task's earlier runs.
    owes_best: bool,
    has_checked_recall: bool,
    knows_constraints: bool,
    /// The line on what is borrowed, until it has been logged.
    pub borrowing: Option<String>,
    warnings: Vec<String>,
    warned: HashSet<String>,
}

impl Session {
    /// Without a `space`, it starts from the stored one.
    pub fn new(mut setup: Setup, space: Option<Space>) -> Result<Self> {
        let Setup { history, study, task, direction, .. } = &setup;
        let warnings = Vec::from_iter(history.near_miss(study)?);
        // The real tuner may have to wait for a trial to show the space, so another checks the aims.
        let any = Space::new([("x", Param::float(0.0, 1.0))])?;
        setup.aims.apply(Tuner::builder(study, any, *direction)).build(Task::new("any"))?;
        // This enters the task, and refuses the wrong direction before any trial is spent.
        history.add_task(study, *direction, task.clone(), [])?;
        let stored = history.resolve(study, task)?;
        let space = space.or(stored.space().cloned());
        let observed = space.as_ref().map(ObservedSpace::starting_from).unwrap_or_default();
        // Until a trial shows which constraints the objective has today, it is taken to have the last.
        let is_optunas = |known: &&Constraint| {
            known.name().starts_with(CONSTRAINT_PREFIX) && !setup.aims.constraints.contains(known)
        };
        setup.constraints = stored.constraints().iter().filter(is_optunas).cloned().collect();
        Ok(Self {
            setup,
            knows_constraints: false,
            name: stored.name().to_owned(),
            observed,
            space,
            pins: Params::new(),
            tuner: None,
            running: HashMap::new(),
            ran: Ran::default(),
            matched: HashSet::new(),
            owes_best: true,
            has_checked_recall: false,
            borrowing: None,
            warnings,
            warned: HashSet::new(),
        })
    }

    pub fn task(&self) -> &str {
        &self.name
    }

    pub fn neighbours(&self) -> Result<Vec<Neighbour>> {
        self.tuner.as_ref().map_or(Ok(Vec::new()), |tuner| lock(tuner).neighbours())
    }

    /// Each warning once, however many tuners give it.
    pub fn new_warnings(&mut self) -> Vec<String> {
        self.warnings.drain(..).filter(|warning| self.warned.insert(warning.clone())).collect()
    }

    /// The tuner of today's space and pins; `None` while there is no space.
    fn tuner(&mut self) -> Result<Option<Arc<Mutex<Tuner>>>> {
        let Some(space) = self.space.clone().map(|space| space.pinned(&self.pins)) else {
            return Ok(None);
        };
        if self.tuner.as_ref().is_none_or(|tuner| *lock(tuner).space() != space) {
            let tuner = self.setup.builder(space)?.build(self.setup.task.clone())?;
            self.warnings.extend_from_slice(tuner.warnings());
            self.tuner = Some(Arc::new(Mutex::new(tuner)));
        }
        Ok(self.tuner.clone())
    }

    /// Chooses a trial's whole setting, and gives it with its origin.
    pub fn propose(
        &mut self,
        number: u64,
        given: Params,
        elsewhere: &[Elsewhere],
    ) -> Result<(Params, String)> {
        self.discard(number)?;
        self.pins = self.ran.pins(&given);
        let mut proposal = Proposal { given, ..Proposal::default() };
        let mut origin = Origin::Exploration.to_string();
        if let Some(tuner) = self.tuner()?
            && let Some(trial) = self.choose(&mut lock(&tuner), elsewhere)?
        {
            let is_new = trial.state() == State::Running;
            origin = if is_new { trial.origin().to_string() } else { RERUN.to_owned() };
            proposal.stored = is_new.then(|| (Arc::clone(&tuner), trial.id()));
            proposal.params = trial.params().clone();
        } else if self.tuner.as_ref().is_some_and(|tuner| lock(tuner).stop() == Some(Stop::Time)) {
            origin = OUT_OF_TIME.to_owned();
        }
        let params = proposal.params.clone();
        self.running.insert(number, proposal);
        Ok((params, origin))
    }

    /// The best trial of the task's earlier runs, then new ones, and then those runs' other trials.
    fn choose(&mut self, tuner: &mut Tuner, elsewhere: &[Elsewhere]) -> Result<Option<Trial>> {
        if self.owes_best {
            let best = tuner.best()?;
            // A trial with enqueued values of its own leaves the debt to the next.
            self.owes_best = best.as_ref().is_some_and(|best| !suits(best.params(), &self.pins));
            if let Some(best) = best.filter(|best| self.may_rerun(best, elsewhere)) {
                return Ok(Some(best));
            }
        }
        if let Some(trial) = self.ask(tuner, elsewhere)? {
            return Ok(Some(trial));
        } else if tuner.stop() == Some(Stop::Time) {
            return Ok(None);
        }
        let sign = if self.setup.direction == Direction::Maximize { -1.0 } else { 1.0 };
        let loss = |trial: &Trial| trial.value().map_or(f64::INFINITY, |value| sign * value);
        let left = tuner.trials()?.into_iter().filter(|trial| {
            self.may_rerun(trial, elsewhere) && tuner.space().check(trial.params()).is_ok()
        });
        Ok(left.min_by(|a, b| loss(a).total_cmp(&loss(b))))
    }

    /// Whether this is a result of an earlier run that the caller's study does not have.
    fn may_rerun(&self, trial: &Trial, elsewhere: &[Elsewhere]) -> bool {
        let params = trial.params();
        let mut taken = (self.running.values().map(|proposal| &proposal.params))
            .chain(elsewhere.iter().map(|other| &other.params));
        trial.state() == State::Complete
            && !self.matched.contains(&trial.id())
            && suits(params, &self.pins)
            && !taken.any(|taken| includes(taken, params))
            && self.ran.repeated_by(params, &self.observed).is_none()
    }

    /// The strategy's next setting that is no repeat, even once the objective has changed it.
    fn ask(&mut self, tuner: &mut Tuner, elsewhere: &[Elsewhere]) -> Result<Option<Trial>> {
        let unknown = elsewhere.iter().filter(|other| !other.is_stored);
        let under_way: Vec<_> = unknown.map(|other| (other.params.clone(), None)).collect();
        for _ in 0..MOST_REPEATS {
            tuner.assume(self.ran.diverted.iter().chain(&under_way).cloned());
            let Some(trial) = tuner.ask()? else { return Ok(None) };
            let Some(value) = self.ran.repeated_by(trial.params(), &self.observed) else {
                return Ok(Some(trial));
            };
            tuner.discard(trial.id())?;
            self.ran.diverted.push((trial.params().clone(), Some(value)));
        }
        tuner.ask()
    }

    pub fn has_time(&mut self) -> Result<bool> {
        let tuner = self.tuner.as_ref().filter(|_| self.setup.aims.time_budget.is_some());
        tuner.map_or(Ok(true), |tuner| lock(tuner).has_time())
    }

    /// Stores a trial's latest steps, and says whether to stop it. One that the history does not
    /// hold yet runs to its end.
    pub fn step(&mut self, number: u64, steps: &[(u64, f64)]) -> Result<bool> {
        let Some((owner, id)) = self.running.get(&number).and_then(|own| own.stored.as_ref())
        else {
            return Ok(false);
        };
        let verdict =
            steps.iter().try_fold(false, |_, &(step, value)| lock(owner).observe(*id, step, value));
        Ok(unless_ended(verdict, &mut self.warnings)?.unwrap_or(false))
    }

    /// The part of a trial's setting that `wanted` asks for.
    pub fn suggest(&mut self, number: u64, wanted: &Space) -> Params {
        self.running.entry(number).or_default().hand_over(wanted)
    }

    /// A memory's value for the last parameter of `declared`, unless a trial has had that.
    /// With no memory, a study's very first trial gets what it would if the space were known. True
    /// if the value is a memory's.
    pub fn first_value(
        &mut self,
        number: u64,
        declared: Space,
        settled: &Params,
        is_first: bool,
    ) -> Result<Option<(Value, bool)>> {
        let name = declared.iter().last().map_or(String::new(), |(name, _)| name.to_owned());
        let proposal = self.running.entry(number).or_default();
        if self.ran.has_had(&name) {
            return Ok(None);
        }
        let first =
            proposal.from_memory.unwrap_or(FirstTrial::new(if is_first { 0 } else { number }));
        let builder = self.setup.builder(declared)?;
        if let Some(value) = first.value(builder.clone(), &self.setup.task, settled, &name)? {
            proposal.from_memory = Some(first);
            return Ok(Some((value, true)));
        }
        let is_opening = is_first && number == 0 && self.space.is_none();
        let value = is_opening.then(|| FirstTrial::unaided_value(&builder, &name)).transpose()?;
        Ok(value.flatten().map(|value| (value, false)))
    }

    fn observe(&mut self, trials: &[Ended]) -> Result<()> {
        let mut is_stale = false;
        for Ended { declared, params, result, constraints, .. } in trials {
            if result.value().is_some() {
                self.note_constraints(constraints);
            }
            is_stale |= self.observed.add(declared, params, result.value().is_some());
            is_stale |= self.space.as_ref().is_none_or(|space| space.check(params).is_err());
        }
        if is_stale {
            self.space = self.observed.space()?;
        }
        Ok(())
    }

    fn note_constraints(&mut self, names: &[String]) {
        let is_first = !std::mem::replace(&mut self.knows_constraints, true);
        let mut known = if is_first { Vec::new() } else { self.setup.constraints.clone() };
        let shown = names.iter().map(|name| Constraint::at_most(name, 0.0));
        known.extend(shown.filter(|new| !known.contains(new)).collect::<Vec<_>>());
        if known != self.setup.constraints {
            (self.setup.constraints, self.tuner) = (known, None);
        }
    }

    pub fn finish(&mut self, ended: Ended) -> Result<()> {
        let proposal = self.running.remove(&ended.number);
        self.observe(std::slice::from_ref(&ended))?;
        let Some(tuner) = self.tuner()? else { return Ok(()) };
        let space = lock(&tuner).space().clone();
        proposal.iter().for_each(|proposal| self.ran.compare(proposal, &ended, &space));
        let proposal = proposal.unwrap_or_default();
        let params = proposal.completing(&ended.params, &space);
        let stored = match proposal.stored {
            Some((owner, id)) => {
                let owner = lock(&owner);
                owner.amend(id, params).and_then(|()| owner.report(id, ended.result.clone()))
            }
            None => {
                let origin =
                    if proposal.from_memory.is_some() { Origin::WarmStart } else { Origin::User };
                lock(&tuner).adopt_from(origin, params, ended.result.clone())
            }
        };
        let stored = unless_ended(stored, &mut self.warnings)?;
        self.matched.extend(stored.as_ref().map(Trial::id));
        if let Some(reason) = stored
            .as_ref()
            .and_then(Trial::failure)
            .filter(|_| ended.result.value().is_some_and(f64::is_finite))
        {
            self.warnings.push(format!("a trial is stored as failed: {reason}"));
        }
        // Only now is the space the objective's own.
        if ended.result.value().is_some() && !std::mem::replace(&mut self.has_checked_recall, true)
        {
            self.warnings.extend(lock(&tuner).recall()?.warning());
            self.borrowing = lock(&tuner).borrowing()?.map(|line| format!("{}: {line}", self.name));
        }
        self.ran.add(ended);
        Ok(())
    }

    /// Gives a trial's setting back, to be the next one proposed.
    pub fn release(&mut self, number: u64) -> Result<()> {
        let Some(running) = self.running.remove(&number) else { return Ok(()) };
        self.owes_best |= running.stored.is_none();
        running.stored.map_or(Ok(()), |(owner, id)| lock(&owner).release(id))
    }

    fn discard(&mut self, number: u64) -> Result<()> {
        let stored = self.running.remove(&number).and_then(|running| running.stored);
        stored.map_or(Ok(()), |(owner, id)| lock(&owner).discard(id))
    }

    /// Trials are matched by their contents, since one that has ended can no longer be marked.
    pub fn catch_up(&mut self, trials: Vec<Ended>) -> Result<()> {
        trials.iter().try_for_each(|ended| self.discard(ended.number))?;
        self.observe(&trials)?;
        let Some(tuner) = self.tuner()? else { return Ok(()) };
        let tuner = lock(&tuner);
        let mut stored = tuner.trials()?;
        stored
            .retain(|trial| trial.state() != State::Running && !self.matched.contains(&trial.id()));
        for ended in trials {
            let value = ended.result.value().filter(|value| value.is_finite());
            let is_copy =
                |own: &Trial| own.value() == value && includes(own.params(), &ended.params);
            let trial = match stored.iter().position(is_copy) {
                Some(index) => stored.remove(index),
                None => tuner.adopt_measured(ended.params.clone(), ended.result.clone())?,
            };
            self.matched.insert(trial.id());
            self.ran.add(ended);
        }
        Ok(())
    }
}

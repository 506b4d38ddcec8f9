//! Tuning an objective that declares its parameters only as it runs, as Optuna's do.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::bounds::safe_value;
use super::ran::{CONSTRAINT_PREFIX, Ended, Ran};
use super::slot::{Slot, suits};
use super::{Messages, stored_best_first};
use crate::advice::Advice;
use crate::error::Result;
use crate::goal::Constraint;
use crate::history::{Change, Deed, History, Store, without_waiting};
use crate::space::{ObservedSpace, Params, Space, Value};
use crate::strategy::Stop;
use crate::task::{Neighbour, Task};
use crate::trial::{Origin, State, Trial, TrialId};
use crate::tuner::{FirstTrial, Tuner, TunerBuilder};

/// After this many proposals that would each repeat a trial, the next one is run all the same.
const MOST_REPEATS: usize = 64;
/// How often a trial chooses again because another worker has just taken the same setting.
const MOST_CHOICES: usize = 16;

/// A trial that another worker of the caller's study has not been seen to end.
pub struct Elsewhere {
    pub number: u64,
    pub params: Params,
    /// Whether that worker uses this history, which then knows of it.
    pub is_stored: bool,
}

/// A trial's setting.
pub struct Choice {
    /// Empty if there is no space yet, or no setting left.
    pub params: Params,
    /// `None` if the time budget allows no trial.
    pub origin: Option<Origin>,
}

/// One study of the caller's, whose trials go by the caller's numbers. Its tuner is built anew
/// whenever the space turns out different.
pub struct DefineByRun {
    /// All options but the space and the caller's own constraints.
    options: TunerBuilder,
    task: Task,
    /// The version of the task that `ran` has the results of.
    name: String,
    /// Its id, if it was entered with no space and so with no tuner.
    bare: Option<i64>,
    /// The caller's own, which only the trials reveal.
    constraints: Vec<Constraint>,
    has_whole_trial: bool,
    observed: ObservedSpace,
    /// What `observed` makes of the trials so far.
    space: Option<Space>,
    /// The values that the latest trial had no choice of.
    pins: Params,
    defaults: Params,
    tuner: Option<Arc<Mutex<Tuner>>>,
    slots: HashMap<u64, Slot>,
    ran: Ran,
    /// The stored trials that are known to be one of the caller's.
    matched: HashSet<TrialId>,
    messages: Messages,
}

fn lock(tuner: &Mutex<Tuner>) -> MutexGuard<'_, Tuner> {
    tuner.lock().unwrap_or_else(PoisonError::into_inner)
}

impl DefineByRun {
    /// The space of `options` is not used: it starts from `space`, or else from the stored one.
    pub fn new(
        mut options: TunerBuilder,
        task: Task,
        space: Option<Space>,
        defaults: &Params,
    ) -> Result<Self> {
        let of_space = space.as_ref().map(Space::defaults).unwrap_or_default();
        let defaults = of_space.iter().chain(defaults.iter()).map(|own| (own.0, own.1.clone()));
        let defaults: Params = defaults.collect();
        let history = options.history.get_or_insert_with(History::in_memory).clone();
        let (study, lens, mut messages) = (&options.study, &options.lens, Messages::default());
        messages.warn(history.near_miss(study)?);
        // The tuner may have to wait for a trial to show the space, and none should be spent in vain.
        options.check()?;
        let stored = history.resolve(study, &task)?;
        let space = space.or(stored.space().cloned());
        let enter = |store: &mut Store| {
            Ok(store.enter_task(store.enter_study(study, lens.direction)?.id, &task)?.0)
        };
        let bare = space.is_none().then(|| history.write(enter)).transpose()?;
        // Until a trial shows which constraints the objective has today, it is taken to have the last.
        let is_callers = |known: &&Constraint| {
            known.name().starts_with(CONSTRAINT_PREFIX) && !lens.goal.constraints.contains(known)
        };
        let mut new = Self {
            name: stored.name().to_owned(),
            constraints: stored.constraints().iter().filter(is_callers).cloned().collect(),
            bare,
            has_whole_trial: false,
            observed: space.as_ref().map(ObservedSpace::starting_from).unwrap_or_default(),
            options,
            task,
            space,
            pins: Params::new(),
            defaults,
            tuner: None,
            slots: HashMap::new(),
            ran: Ran::default(),
            matched: HashSet::new(),
            messages,
        };
        new.tuner().map(|_| new)
    }

    /// The task's stored name.
    pub fn task(&self) -> String {
        self.tuner.as_ref().map_or(self.name.clone(), |tuner| lock(tuner).task().name().to_owned())
    }

    pub fn neighbours(&self) -> Result<Vec<Neighbour>> {
        self.tuner.as_ref().map_or(Ok(Vec::new()), |tuner| lock(tuner).neighbours())
    }

    pub fn best(&self) -> Result<Option<Trial>> {
        self.tuner.as_ref().map_or(Ok(None), |tuner| lock(tuner).best())
    }

    pub fn advice(&self) -> Result<Advice> {
        self.tuner.as_ref().map_or(Ok(Advice::default()), |tuner| lock(tuner).advice())
    }

    pub fn messages(&mut self) -> &mut Messages {
        self.tuner.iter().for_each(|tuner| self.messages.hear(&lock(tuner)));
        &mut self.messages
    }

    /// Whether it has been told of this trial's end.
    pub fn has_ended(&self, number: u64) -> bool {
        self.slots.get(&number).is_some_and(|slot| slot.has_ended)
    }

    /// Whether it has chosen a setting for this trial.
    pub fn has_chosen(&self, number: u64) -> bool {
        self.slots.get(&number).is_some_and(|slot| slot.choices > 0)
    }

    fn builder(&self, space: Space) -> TunerBuilder {
        // The caller cannot do without a trial that it has begun, so convergence is judged after each.
        let mut builder = self.options.clone().until_converged(false);
        // An inequality waits until the objective has declared all of its parameters.
        let names: Vec<&str> = space.iter().map(|(name, _)| name).collect();
        builder.lens.goal.constraints.retain(|own| {
            own.among(&names).is_ok() || self.has_whole_trial && !own.mentions(&names)
        });
        builder.lens.space = space;
        builder.lens.goal.constraints.extend_from_slice(&self.constraints);
        builder
    }

    fn searched(&self) -> Option<Space> {
        self.space.clone().map(|space| space.defaulting_to(&self.defaults).pinned(&self.pins))
    }

    /// The tuner of today's space, pins and constraints; `None` while there is no space.
    fn tuner(&mut self) -> Result<Option<Arc<Mutex<Tuner>>>> {
        let Some(space) = self.searched() else { return Ok(None) };
        if self.tuner.as_ref().is_none_or(|tuner| *lock(tuner).space() != space) {
            self.messages();
            self.tuner = Some(Arc::new(Mutex::new(self.builder(space).build(self.task.clone())?)));
        }
        Ok(self.tuner.clone())
    }

    /// Chooses a trial's whole setting around the `given` values. The caller shows each choice to
    /// its other workers and calls again, until `None` says that none of them took it meanwhile.
    /// A caller that cannot do without the trial `ignores_time` once that has run out.
    pub fn choose(
        &mut self,
        number: u64,
        given: &Params,
        elsewhere: &[Elsewhere],
        ignores_time: bool,
    ) -> Result<Option<Choice>> {
        let is_foreign =
            |other: &&Elsewhere| other.number != number && !self.has_chosen(other.number);
        let elsewhere: Vec<_> = elsewhere.iter().filter(is_foreign).collect();
        let is_taken = |params: &Params| {
            elsewhere.iter().any(|other| !other.is_stored && other.params == *params)
        };
        let slot = self.slots.entry(number).or_default();
        let clashes = is_taken(&slot.params) && !slot.is_knowing_repeat;
        if slot.choices > 0 && (!clashes || slot.choices == MOST_CHOICES) {
            return Ok(None);
        }
        let mut slot = Slot { choices: slot.choices + 1, ..Slot::default() };
        self.discard(number, false)?;
        (self.pins, slot.given) = (self.ran.pins(given), given.clone());
        let mut origin = Some(Origin::Exploration);
        if let Some(mut owner) = self.tuner()? {
            if ignores_time {
                let mut builder = self.builder(lock(&owner).space().clone());
                builder.time_budget = None;
                owner = Arc::new(Mutex::new(builder.build(self.task.clone())?));
            }
            let tuner = &mut lock(&owner);
            if tuner.task().name != self.name {
                self.ran.keep_to(&tuner.trials()?);
                self.ran.diverted.clear();
                self.name.clone_from(&tuner.task().name);
            }
            if let Some(trial) = self.ask(tuner, &elsewhere)? {
                slot.stored = Some((Arc::clone(&owner), trial.id));
                (slot.params, origin) = (trial.params, Some(trial.origin));
            } else if tuner.stop() == Some(Stop::Time) {
                return Ok(Some(Choice { params: Params::new(), origin: None }));
            } else if let Some(trial) = self.best_left(tuner, &elsewhere)? {
                (slot.params, origin) = (trial.params, Some(Origin::Rerun));
            }
        }
        slot.is_knowing_repeat = is_taken(&slot.params);
        let params = slot.params.clone();
        self.slots.insert(number, slot);
        Ok(Some(Choice { params, origin }))
    }

    /// The tuner's next setting that is no repeat, even once the objective has changed it.
    fn ask(&mut self, tuner: &mut Tuner, elsewhere: &[&Elsewhere]) -> Result<Option<Trial>> {
        let unknown = elsewhere.iter().filter(|other| !other.is_stored);
        let under_way: Vec<_> = unknown.map(|other| (other.params.clone(), None)).collect();
        for _ in 0..MOST_REPEATS {
            tuner.assume(self.ran.diverted.iter().chain(&under_way).cloned());
            let Some(trial) = tuner.ask()? else { return Ok(None) };
            let repeated = self.ran.repeated_by(&trial.params, &self.observed);
            let Some(value) =
                repeated.filter(|_| !matches!(trial.origin, Origin::Rerun | Origin::Repeat))
            else {
                return Ok(Some(trial));
            };
            tuner.discard(trial.id)?;
            self.ran.diverted.push((trial.params, Some(value)));
        }
        tuner.ask()
    }

    /// For a space that is used up: the best stored result that the caller's study does not have.
    fn best_left(&self, tuner: &Tuner, elsewhere: &[&Elsewhere]) -> Result<Option<Trial>> {
        let taken = (self.slots.values().map(|slot| &slot.params))
            .chain(elsewhere.iter().map(|other| &other.params));
        Ok(stored_best_first(tuner)?.into_iter().find(|trial| {
            trial.state == State::Complete
                && !self.matched.contains(&trial.id)
                && suits(&trial.params, &self.pins)
                && !taken.clone().any(|taken| taken.includes(&trial.params))
                && self.ran.repeated_by(&trial.params, &self.observed).is_none()
        }))
    }

    /// The part of a trial's setting that `wanted` asks for.
    pub fn suggest(&mut self, number: u64, wanted: &Space) -> Params {
        self.slots.entry(number).or_default().hand_over(wanted)
    }

    /// A memory's value for the last parameter of `declared`, unless a trial has had that. Only a
    /// trial that `is_first` among those under way gets the best guess. With no memory, a study's
    /// very first trial gets what it would if the space were known. The origin is the trial's new one.
    pub fn first_value(
        &mut self,
        number: u64,
        declared: &Space,
        settled: &Params,
        is_first: bool,
    ) -> Result<Option<(Value, Option<Origin>)>> {
        let name = declared.iter().last().map_or(String::new(), |(name, _)| name.to_owned());
        let default = self.defaults.get(&name).filter(|_| is_first && !self.ran.has_had(&name));
        if let Some(value) = default.and_then(|value| declared.get(&name)?.nearest(value)) {
            self.slots.entry(number).or_default().origin = Some(Origin::User);
            return Ok(Some((value, self.space.is_none().then_some(Origin::User))));
        }
        self.slots.entry(number).or_default().origin.get_or_insert(Origin::Exploration);
        if let Some(value) = safe_value(&self.options.lens.goal, declared, settled, &name, number)?
        {
            return Ok(Some((value, None)));
        }
        if self.ran.has_had(&name) {
            return Ok(None);
        }
        let builder = self.builder(declared.clone());
        let slot = self.slots.entry(number).or_default();
        let first = slot.from_memory.unwrap_or(FirstTrial::new(if is_first { 0 } else { number }));
        let value =
            first.value_beside(&mut slot.expected, builder.clone(), &self.task, (settled, &name));
        if let Some(value) = value? {
            slot.from_memory = Some(first);
            return Ok(Some((value, (slot.params == Params::new()).then_some(Origin::WarmStart))));
        }
        let is_opening = is_first && number == 0 && self.space.is_none();
        let value = is_opening.then(|| FirstTrial::unaided_value(&builder, &name)).transpose()?;
        Ok(value.flatten().map(|value| (value, None)))
    }

    /// Stores what is new of a trial's steps, which are in the order in which they came, and says
    /// whether to stop it. One that the history does not hold yet runs to its end.
    pub fn step(&mut self, number: u64, steps: &[(u64, f64)]) -> Result<bool> {
        let Some(Slot { stored: Some((owner, id)), steps: known, given, .. }) =
            self.slots.get_mut(&number)
        else {
            return Ok(false);
        };
        let from = std::mem::replace(known, steps.len()).min(steps.len().saturating_sub(1));
        let verdict = (steps[from..].iter())
            .try_fold(false, |_, &(step, value)| lock(owner).observe(*id, step, value));
        // The values that were given are the user's baseline.
        Ok(self.messages.unless_ended(verdict)?.unwrap_or(false) && given.iter().len() == 0)
    }

    /// Takes in what trials show of the space and of the constraints.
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
        let is_first = !std::mem::replace(&mut self.has_whole_trial, true);
        let mut known = if is_first { Vec::new() } else { self.constraints.clone() };
        let shown = names.iter().map(|name| Constraint::at_most(name, 0.0));
        known.extend(shown.filter(|new| !known.contains(new)).collect::<Vec<_>>());
        if known != self.constraints {
            self.messages();
            (self.constraints, self.tuner) = (known, None);
        }
    }

    /// Stores a trial that has just ended.
    pub fn finish(&mut self, ended: Ended) -> Result<()> {
        let slot = self.vacate(ended.number, true);
        self.observe(std::slice::from_ref(&ended))?;
        // Building a tuner would wait for a history that is away, and storing a result does not.
        let known = self.tuner.clone().map(|known| Ok(Some(known)));
        let tuner = match (known.unwrap_or_else(|| without_waiting(|| self.tuner())), self.bare) {
            (Err(error), Some(task)) if error.is_unavailable() => {
                return self.defer(task, slot.adopted_origin(), ended);
            }
            (Err(error), None) if error.is_unavailable() => self.tuner()?,
            (tuner, _) => tuner?,
        };
        let (Some(tuner), Some(space)) = (tuner, self.searched()) else { return Ok(()) };
        if slot.choices > 0 {
            self.ran.compare(&slot, &ended, &space);
        }
        let (params, result) = (slot.completing(&ended.params, &space), ended.result.clone());
        let stored = match slot.stored {
            Some((owner, id)) => {
                let owner = &lock(&owner);
                let stored = owner.amend(id, params).and_then(|()| owner.report(id, result));
                self.messages.hear(owner);
                stored
            }
            None => lock(&tuner).adopt_from(slot.adopted_origin(), params, result),
        };
        let (id, failure) =
            self.messages.unless_ended(stored)?.map(|own| (own.id, own.failure)).unzip();
        let surprise = failure.flatten().filter(|_| ended.result.verdict().is_ok());
        self.messages.warn(surprise.map(|why| format!("a trial is stored as failed: {why}")));
        self.matched.extend(id);
        self.ran.add(ended, id);
        Ok(())
    }

    /// Has the result of a task's first trial wait in the journal.
    fn defer(&mut self, task: i64, origin: Origin, ended: Ended) -> Result<()> {
        let (params, result) =
            (ended.params.clone(), self.options.lens.goal.judge(ended.result.clone()));
        let deed = Deed::Adopt { origin, params, result, program: None };
        let change = Change { task: Some(task), ..Change::new(TrialId::from(0), deed) };
        self.options
            .history
            .iter()
            .try_for_each(|own| own.submit(&change, None, |_, _| Ok(())).map(drop))?;
        self.ran.add(ended, None);
        Ok(())
    }

    /// Follows a trial's end: stores the space that it has shown, and says whether another trial is
    /// likely to end within the time budget, and to pay if the search is to end once it has converged.
    pub fn take_stock(&mut self) -> Result<bool> {
        match without_waiting(|| self.may_go_on()) {
            // The next trial will wait for the history, where Ctrl-C can end that.
            Err(error) if error.is_unavailable() => Ok(true),
            answer => answer,
        }
    }

    fn may_go_on(&mut self) -> Result<bool> {
        let Some(tuner) = self.tuner()? else { return Ok(true) };
        let tuner = lock(&tuner);
        // Only after a whole trial is the space the objective's own.
        if self.has_whole_trial {
            self.messages.introduce(&tuner)?;
        }
        let has_converged = self.options.until_converged && tuner.has_converged()?;
        Ok(!has_converged && (self.options.time_budget.is_none() || tuner.has_time()?))
    }

    /// Ends a trial that says nothing of its setting, which is then the next one chosen.
    pub fn release(&mut self, number: u64) -> Result<()> {
        self.vacate(number, true).stored.map_or(Ok(()), |(owner, id)| lock(&owner).release(id))
    }

    fn discard(&mut self, number: u64, has_ended: bool) -> Result<()> {
        let stored = self.vacate(number, has_ended).stored;
        stored.map_or(Ok(()), |(owner, id)| lock(&owner).discard(id))
    }

    fn vacate(&mut self, number: u64, has_ended: bool) -> Slot {
        self.slots.insert(number, Slot { has_ended, ..Slot::default() }).unwrap_or_default()
    }

    /// Stores trials that ended elsewhere, unless some version of the task has them already. They
    /// are matched by their contents, since one that has ended can no longer be marked.
    pub fn catch_up(&mut self, mut trials: Vec<Ended>) -> Result<()> {
        trials.retain(|ended| !self.has_ended(ended.number));
        trials.iter().try_for_each(|ended| self.discard(ended.number, true))?;
        self.observe(&trials)?;
        let Some(tuner) = self.tuner()? else { return Ok(()) };
        let tuner = lock(&tuner);
        let mut stored = tuner.history().read(|store| {
            let versions = store.versions(store.study(&self.options.study)?.id, &self.task.name)?;
            let all = versions.iter().rev().map(|(id, _)| store.trials(*id));
            Ok(all.collect::<Result<Vec<_>, _>>()?.concat())
        })?;
        stored.retain(|trial| trial.state != State::Running && !self.matched.contains(&trial.id));
        let mut has_known = false;
        for ended in trials {
            let value = ended.result.verdict().ok();
            // A result that lacks a metric was stored as failed.
            let is_copy = |own: &Trial| {
                (own.value == value || own.state == State::Failed)
                    && own.params.includes(&ended.params)
            };
            let known = stored.iter().position(is_copy).map(|index| Ok(stored.remove(index)));
            has_known |= known.is_some();
            let adopt = || tuner.adopt_measured(ended.params.clone(), ended.result.clone());
            let id = known.unwrap_or_else(adopt)?.id;
            self.matched.insert(id);
            self.ran.add(ended, Some(id));
        }
        if has_known {
            self.ran.keep_to(&tuner.trials()?);
        }
        Ok(())
    }
}

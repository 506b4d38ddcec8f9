//! `scot_tuner.Tuner`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use scot::{Direction, Measurement, Objective, Stop, Trial};
use serde_json::json;

use crate::aims::Aims;
use crate::errors::{exception, inform, run, unless_ended, warn, wrong_type};
use crate::history::History;
use crate::records::{self, Object};
use crate::shared::Shared;
use crate::sources::Sources;
use crate::{convert, profile};

/// Tunes one task of a study, drawing on the study's other tasks in `history`.
///
/// `space` is a dict shaped like a space file, or the path of one. `data` is an array, a frame,
/// an `(X, y)` pair or a `Profile`; it makes the nearest past tasks count most. A trial with no
/// result after `expiry` seconds is handed out again. `model` names a built-in memory, `fixed` tells
/// it of parameters that are not tuned, and `memory` adds memory files or other histories. Threads
/// may share a tuner.
///
/// `objectives` names up to four metrics, as in `{"accuracy": "max", "latency": "min"}`, and
/// `constraints` bounds any, as in `["size<=1e6"]`. With `stop_early`, `step` stops trials that are
/// unlikely to be the best; `steps` is the length of a full training. `time_budget` is the task's
/// total training time in seconds.
#[pyclass(module = "scot_tuner", frozen)]
pub struct Tuner {
    tuner: Shared<scot::Tuner>,
    has_asked: AtomicBool,
    has_budget: bool,
}

impl Tuner {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut scot::Tuner) -> scot::Result<T> + Send,
    ) -> PyResult<T> {
        self.tuner.with(py, work)
    }

    fn end<'py>(&self, trial: &Object<'py>, result: Measurement) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &self.with(py, |tuner| tuner.report(id, result))?)
    }

    /// The first call also says what is borrowed, and warns if the history is of little use.
    fn next(&self, py: Python) -> PyResult<Option<Trial>> {
        if !self.has_asked.swap(true, Ordering::Relaxed) {
            warn(py, self.with(py, |tuner| tuner.recall())?.warning().as_slice())?;
            let line = self.with(py, |tuner| {
                Ok(tuner.borrowing()?.map(|line| format!("{}: {line}", tuner.task().name())))
            })?;
            inform(py, line.as_slice())?;
        }
        self.with(py, scot::Tuner::ask)
    }

    fn evaluate(&self, trial: &Trial, objective: &Object, catch: Option<&Object>) -> PyResult<()> {
        let (py, id, began) = (objective.py(), trial.id(), Instant::now());
        let outcome = (objective.call1((records::plain(py, &json!(trial.params()))?,)))
            .and_then(|value| convert::result("the objective's value", &value));
        let result = match &outcome {
            Ok(result) => result.clone(),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                Measurement::failed(error.to_string())
            }
            // Ctrl-C says nothing about the setting.
            Err(_) => return self.with(py, |tuner| tuner.release(id)).and(outcome.map(drop)),
        };
        let (result, mut warnings) =
            (result.with_seconds(began.elapsed().as_secs_f64()), Vec::new());
        self.with(py, |tuner| unless_ended(tuner.report(id, result), &mut warnings))?;
        warn(py, &warnings)?;
        match outcome {
            Err(error) if !catch.is_some_and(|classes| error.is_instance(py, classes)) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }
}

fn check_catch(catch: &Object) -> PyResult<()> {
    let is_class = |class: &Object| {
        class
            .cast::<PyType>()
            .is_ok_and(|class| class.is_subclass_of::<PyException>().unwrap_or(false))
    };
    match catch.cast::<PyTuple>() {
        Ok(classes) if classes.iter().all(|class| is_class(&class)) => Ok(()),
        _ if is_class(catch) => Ok(()),
        _ => Err(wrong_type("catch", "a subclass of Exception or a tuple of them", catch)),
    }
}

#[pymethods]
impl Tuner {
    #[new]
    #[pyo3(signature = (
        study, space, direction=None, *, task, history=None, data=None, features=None,
        fingerprint=None, memory=None, seed=None, strategy="scot", candidates=None, budget=None,
        detached=false, expiry=None, model=None, kind=None, fixed=None, objectives=None,
        constraints=None, stop_early=false, steps=None, time_budget=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "keywords are Python's builder")]
    fn new(
        study: &str,
        space: &Object,
        direction: Option<&str>,
        task: &str,
        history: Option<&Object>,
        data: Option<&Object>,
        features: Option<&Object>,
        fingerprint: Option<&str>,
        memory: Option<&Object>,
        seed: Option<&Object>,
        strategy: &str,
        candidates: Option<&Object>,
        budget: Option<&Object>,
        detached: bool,
        expiry: Option<&Object>,
        model: Option<String>,
        kind: Option<&str>,
        fixed: Option<&Object>,
        objectives: Option<&Object>,
        constraints: Option<&Object>,
        stop_early: bool,
        steps: Option<&Object>,
        time_budget: Option<&Object>,
    ) -> PyResult<Self> {
        let aims = Aims::new(objectives, constraints, stop_early, steps, time_budget)?;
        let implied = aims.objectives.first().map_or(Direction::Minimize, Objective::direction);
        let direction = direction.map_or(Ok(implied), convert::direction)?;
        let task = profile::task(task, data, kind, features, fingerprint)?;
        let mut builder = aims
            .apply(scot::Tuner::builder(study, convert::space(space)?, direction))
            .strategy(strategy.parse().map_err(exception)?)
            .detached(detached);
        if let Some(seed) = seed {
            builder = builder.seed(convert::count("seed", seed)?);
        }
        if let Some(budget) = budget {
            builder = builder.budget(convert::count("budget", budget)?);
        }
        if let Some(expiry) = expiry {
            builder = builder.expiry(convert::duration("expiry", expiry)?);
        }
        if let Some(candidates) = candidates {
            builder = builder.candidates(convert::each("candidates", candidates, convert::params)?);
        }
        let sources = Sources::new(space.py(), model, kind, fixed, memory)?;
        let builder = run(space.py(), || sources.apply(builder))?;
        // Last, so that a bad argument creates no file.
        let builder = builder.history(&History::_of(history, true)?.0);
        let tuner = run(space.py(), || builder.build(task))?;
        warn(space.py(), tuner.warnings())?;
        Ok(Self {
            tuner: Shared::new(tuner),
            has_asked: AtomicBool::new(false),
            has_budget: budget.or(time_budget).is_some(),
        })
    }

    /// The next trial to run, or `None` for the reason in `stop`.
    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.next(py)?)
    }

    /// Stores a running trial's value. NaN or an infinity makes it a failed trial.
    ///
    /// `metrics` is a dict of named numbers, which may stand in place of the value. `seconds` is the
    /// training time, and `step` the last epoch.
    #[pyo3(signature = (trial, value=None, *, metrics=None, seconds=None, step=None))]
    fn tell<'py>(
        &self,
        trial: &Object<'py>,
        value: Option<&Object>,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        let value = convert::told(value, metrics)?;
        self.end(trial, convert::measurement(value, metrics, seconds, step)?)
    }

    /// Ends a running trial as stopped early, by a rule of your own or after `observe`.
    #[pyo3(signature = (trial, *, metrics=None, seconds=None, step=None))]
    fn mark_stopped<'py>(
        &self,
        trial: &Object<'py>,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        self.end(trial, convert::measurement(Measurement::stopped(), metrics, seconds, step)?)
    }

    /// Ends a running trial without a value.
    #[pyo3(signature = (trial, reason, *, metrics=None, seconds=None, step=None))]
    fn fail<'py>(
        &self,
        trial: &Object<'py>,
        reason: &str,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        self.end(trial, convert::measurement(Measurement::failed(reason), metrics, seconds, step)?)
    }

    /// Stores a running trial's value after a step, such as an epoch. With `stop_early`, True means
    /// that the trial has been ended as stopped: leave its loop, and do not tell it.
    fn step(&self, trial: &Object, step: &Object, value: &Object) -> PyResult<bool> {
        let (id, step, value) = convert::step(trial, step, value)?;
        self.with(trial.py(), |tuner| tuner.step(id, step, value))
    }

    /// As `step`, but the trial goes on running whatever the answer.
    fn observe(&self, trial: &Object, step: &Object, value: &Object) -> PyResult<bool> {
        let (id, step, value) = convert::step(trial, step, value)?;
        self.with(trial.py(), |tuner| tuner.observe(id, step, value))
    }

    /// Gives a running trial back, to be handed out again.
    fn release(&self, trial: &Object) -> PyResult<()> {
        let id = convert::trial_id(trial)?;
        self.with(trial.py(), |tuner| tuner.release(id))
    }

    /// Gives back a trial whose setting may be why it was cut off. The third time, that fails it.
    fn abandon<'py>(&self, trial: &Object<'py>, cause: &str) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &self.with(py, |tuner| tuner.abandon(id, cause))?)
    }

    /// Deletes a running trial, which then counts for nothing.
    fn discard(&self, trial: &Object) -> PyResult<()> {
        let id = convert::trial_id(trial)?;
        self.with(trial.py(), |tuner| tuner.discard(id))
    }

    /// Has a setting tried next. The strategy fills in the parameters that are left out.
    fn enqueue(&self, params: &Object) -> PyResult<()> {
        let setting = convert::params(params)?;
        self.with(params.py(), |tuner| tuner.enqueue(setting))
    }

    /// Stores the result of a setting that was not asked for. `curve` has its `(step, value)` pairs,
    /// and with a curve, a `value` of None stands for a trial that was stopped early.
    #[pyo3(signature = (params, value, *, metrics=None, seconds=None, step=None, curve=None))]
    fn record<'py>(
        &self,
        params: &Object<'py>,
        value: &Object,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
        curve: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        let (py, setting) = (params.py(), convert::params(params)?);
        let is_stopped = value.is_none() && curve.is_some();
        let value =
            if is_stopped { Measurement::stopped() } else { convert::result("value", value)? };
        let value = value.with_curve(curve.map(convert::curve).transpose()?.unwrap_or_default());
        let result = convert::measurement(value, metrics, seconds, step)?;
        let record =
            |tuner: &mut scot::Tuner| tuner.adopt_measured(tuner.space().check(&setting)?, result);
        records::trial(py, &self.with(py, record)?)
    }

    /// Calls and times `objective(params)` for up to `trials` more trials, or until a budget is
    /// used up, and gives the best so far. The objective returns a number or a dict of metrics.
    ///
    /// An exception fails its trial, and is raised again unless it is one of `catch`.
    /// Ctrl-C gives the trial back, so that the next run starts with it.
    #[pyo3(signature = (objective, trials=None, *, catch=None))]
    fn optimize<'py>(
        &self,
        objective: &Object<'py>,
        trials: Option<&Object<'py>>,
        catch: Option<&Object<'py>>,
    ) -> PyResult<Option<Object<'py>>> {
        let py = objective.py();
        if !objective.is_callable() {
            return Err(wrong_type("objective", "a function", objective));
        }
        catch.map(check_catch).transpose()?;
        let endless = || {
            PyTypeError::new_err(
                "give the number of trials, or give the tuner a budget or a time_budget",
            )
        };
        let trials = trials.map_or_else(
            || self.has_budget.then_some(u64::MAX).ok_or_else(endless),
            |given| convert::count("trials", given),
        )?;
        for _ in 0..trials {
            py.check_signals()?;
            let Some(trial) = self.next(py)? else { break };
            self.evaluate(&trial, objective, catch)?;
        }
        let best = self.best(py)?;
        if let Some(nearest) = self.with(py, |tuner| tuner.nearest_infeasible())? {
            warn(py, &[format!("no trial is feasible; trial {} comes nearest", nearest.number())])?;
        }
        Ok(best)
    }

    /// This task's best feasible trial among the settings that today's space allows.
    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.with(py, |tuner| tuner.best())?)
    }

    /// This task's feasible trials that no other beats on every objective, best first on the first.
    fn front<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &self.with(py, |tuner| tuner.front())?, records::trial)
    }

    /// If no complete trial keeps the constraints, the one that comes nearest.
    fn nearest_infeasible<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.with(py, |tuner| tuner.nearest_infeasible())?)
    }

    /// The seconds of training that this task's trials have taken, over all runs and workers.
    fn time_spent(&self, py: Python) -> PyResult<f64> {
        self.with(py, |tuner| Ok(tuner.time_spent()?.as_secs_f64()))
    }

    /// This task's trials, in the order of their numbers.
    fn trials<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &self.with(py, |tuner| tuner.trials())?, records::trial)
    }

    /// This task's trials as a pandas frame.
    fn trials_dataframe<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::frame(py, &[(self.task(py)?, self.with(py, |tuner| tuner.trials())?)])
    }

    /// This task's trial with this id, as it is now.
    fn trial<'py>(&self, trial: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &self.with(py, |tuner| tuner.trial(id))?)
    }

    /// The past tasks that the strategy draws on now, heaviest first.
    fn neighbours<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::neighbours(py, &self.with(py, |tuner| tuner.neighbours())?)
    }

    /// How many finished trials there are to learn from, and how many of them fit today's space.
    fn recall<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let recall = self.with(py, |tuner| tuner.recall())?;
        let (usable, total, tasks) = (recall.usable(), recall.total(), recall.tasks());
        records::plain(py, &json!({ "usable": usable, "total": total, "tasks": tasks }))
    }

    /// Why the last `ask` gave no trial: "budget", "time" or "exhausted"; `None` if it gave one.
    #[getter]
    fn stop(&self, py: Python) -> PyResult<Option<&'static str>> {
        let stop = self.with(py, |tuner| Ok(tuner.stop()))?;
        Ok(stop.map(|stop| match stop {
            Stop::Budget => "budget",
            Stop::Time => "time",
            _ => "exhausted",
        }))
    }

    /// The task's stored name. With changed data it is a new one, such as "wine@2".
    #[getter]
    fn task(&self, py: Python) -> PyResult<String> {
        self.with(py, |tuner| Ok(tuner.task().name().to_owned()))
    }

    /// The space being searched.
    #[getter]
    fn space<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &self.with(py, |tuner| Ok(json!(tuner.space())))?)
    }

    /// The history that the trials go to.
    #[getter]
    fn history(&self, py: Python) -> PyResult<History> {
        self.with(py, |tuner| Ok(History(tuner.history().clone())))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(PyTypeError::new_err(
            "a Tuner cannot be pickled; build one in each process, on the same history file",
        ))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Tuner(task={:?})", self.task(py)?))
    }
}

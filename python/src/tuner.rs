//! `scot_tuner.Tuner`.

use std::sync::Arc;
use std::time::Instant;

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use scot::adapter::Watched;
use scot::{Direction, Measurement, Stop, Trial};
use serde_json::json;

use crate::aims::Aims;
use crate::errors::{exception, run, warn, wrong_type};
use crate::history::History;
use crate::records::{self, Object};
use crate::shared::Shared;
use crate::sources::Sources;
use crate::trials::{Keeper, Trials};
use crate::{convert, profile};

const CHANGES: &str = "scot_tuner._changes";

/// Tunes one task of a study, drawing on the study's other tasks in `history`.
///
/// `space` is a dict shaped like a space file, or the path of one. `data` is an array, a frame,
/// an `(X, y)` pair or a `Profile`; it makes the nearest past tasks count most. A trial with no
/// result after `expiry` seconds is handed out again. `model` names a built-in memory, `fixed` tells
/// it of parameters that are not tuned, and `memory` adds memory files or other histories. Threads
/// may share a tuner. If the script or the objective's code is new to the task, the stored best is run
/// again, and another result starts a new version. `experiment` is any text to stand for that code.
///
/// `objectives` names up to four metrics, as in `{"accuracy": "max", "latency": "min"}`, and
/// `constraints` bounds any, as in `["size<=1e6"]`. With `stop_early`, `step` stops trials that are
/// unlikely to be the best; `steps` is the length of a full training, and `min_steps` a warm-up.
/// `time_budget` is the task's total training time in seconds. With `noisy`, good settings are run
/// again, and `best` has an estimate. `until_converged` ends the search once it is unlikely to pay.
#[pyclass(module = "scot_tuner", frozen, extends = Trials)]
pub struct Tuner {
    shared: Arc<Shared<Watched>>,
    has_budget: bool,
}

impl Tuner {
    fn write<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut scot::Tuner) -> scot::Result<T> + Send,
    ) -> PyResult<T> {
        self.shared.with(py, |own| work(&mut own.tuner))
    }

    fn read<T: Send>(
        &self,
        py: Python,
        work: impl Fn(&scot::Tuner) -> scot::Result<T> + Sync,
    ) -> PyResult<T> {
        self.shared.patiently(py, |own| work(&own.tuner))
    }

    fn next(&self, py: Python, may_give_up: bool) -> PyResult<Option<Trial>> {
        self.shared.patiently(py, Watched::introduce)?;
        self.shared.patiently(py, |own| own.tuner.give_up(may_give_up).ask())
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
            Err(_) => return self.write(py, |tuner| tuner.release(id)).and(outcome.map(drop)),
        };
        let result = result.with_seconds(began.elapsed().as_secs_f64());
        self.shared.with(py, |own| own.report(trial, result))?;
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
        fingerprint=None, experiment=None, memory=None, seed=None, strategy="scot", candidates=None, budget=None,
        detached=false, expiry=None, model=None, kind=None, fixed=None, objectives=None,
        constraints=None, stop_early=false, steps=None, time_budget=None, noisy=false,
        until_converged=false, min_steps=None,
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
        experiment: Option<&str>,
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
        noisy: bool,
        until_converged: bool,
        min_steps: Option<&Object>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (py, file) = (space.py(), convert::space_file(space)?);
        let aims = Aims::new(
            objectives,
            constraints,
            stop_early,
            steps,
            time_budget,
            noisy,
            until_converged,
            min_steps,
        )?;
        let stated = direction.map(convert::direction).transpose()?;
        let (aims, direction) = aims.0.beside(Some(&file), stated).map_err(exception)?;
        let task = profile::task(task, data, kind, features, fingerprint)?;
        let mut builder = aims
            .apply(scot::Tuner::builder(
                study,
                file.space,
                direction.unwrap_or(Direction::Minimize),
            ))
            .strategy(strategy.parse().map_err(exception)?)
            .detached(detached);
        builder = experiment.into_iter().fold(builder, scot::TunerBuilder::experiment);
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
        let sources = Sources::new(py, model, kind, fixed, memory)?;
        let builder = run(py, || sources.apply(builder))?;
        // Last, so that a bad argument creates no file.
        let builder = builder.history(&History::open(history, true)?);
        // A detached tuner's trials are run by some other program.
        let tuner =
            run(py, || Watched::new(builder.build(task)?, experiment.is_none() && !detached))?;
        let shared = Arc::new(Shared::new(tuner));
        // This passes on what building it had to say.
        shared.with(py, |_| Ok(()))?;
        let base = PyClassInitializer::from(Trials(Keeper::Tuner(Arc::clone(&shared))));
        Ok(base.add_subclass(Self {
            shared,
            has_budget: budget.or(time_budget).is_some() || until_converged,
        }))
    }

    /// The next trial to run, or `None` for the reason in `stop`.
    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let script: Option<String> = py.import(CHANGES)?.getattr("SCRIPT")?.extract()?;
        self.shared.patiently(py, |own| own.watch_script(script.as_deref()))?;
        records::optional_trial(py, self.next(py, false)?)
    }

    /// As `step`, but the trial goes on running whatever the answer.
    fn observe(&self, trial: &Object, step: &Object, value: &Object) -> PyResult<bool> {
        let (id, step, value) = convert::step(trial, step, value)?;
        self.write(trial.py(), |tuner| tuner.observe(id, step, value))
    }

    /// Gives back a trial whose setting may be why it was cut off. The third time, that fails it.
    fn abandon<'py>(&self, trial: &Object<'py>, cause: &str) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &self.write(py, |tuner| tuner.abandon(id, cause))?)
    }

    /// Deletes a running trial, which then counts for nothing.
    fn discard(&self, trial: &Object) -> PyResult<()> {
        let id = convert::trial_id(trial)?;
        self.write(trial.py(), |tuner| tuner.discard(id))
    }

    /// Has a setting tried next. The strategy fills in the parameters that are left out.
    fn enqueue(&self, params: &Object) -> PyResult<()> {
        let setting = convert::params(params)?;
        self.write(params.py(), |tuner| tuner.enqueue(setting))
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
        records::trial(py, &self.write(py, record)?)
    }

    /// Calls and times `objective(params)` for up to `trials` more trials, or until a budget is
    /// used up, and gives the best so far. The objective returns a number or a dict of metrics.
    ///
    /// An exception fails its trial, and is raised again unless it is one of `catch`. If the
    /// first five all fail, the search is given up.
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
        let digest: String = py.import(CHANGES)?.call_method1("digest", (objective,))?.extract()?;
        self.shared.patiently(py, |own| own.watch_objective(&digest))?;
        for _ in 0..trials {
            py.check_signals()?;
            let Some(trial) = self.next(py, catch.is_some())? else { break };
            self.evaluate(&trial, objective, catch)?;
        }
        let best = self.best(py)?;
        if self.stop(py)? == Some("failing") {
            warn(py, &["the first trials all failed, so the search was given up".to_owned()])?;
        }
        if let Some(nearest) = self.read(py, |tuner| tuner.nearest_infeasible())? {
            warn(py, &[format!("no trial is feasible; trial {} comes nearest", nearest.number())])?;
        }
        Ok(best)
    }

    /// This task's best feasible trial among the settings that today's space allows.
    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.read(py, |tuner| tuner.best())?)
    }

    /// Whether this task is worth more trials, and whether its ranges are right.
    fn advice<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &json!(self.read(py, |tuner| tuner.advice())?))
    }

    /// This task's feasible trials that no other beats on every objective, best first on the first.
    fn front<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &self.read(py, |tuner| tuner.front())?, records::trial)
    }

    /// If no complete trial keeps the constraints, the one that comes nearest.
    fn nearest_infeasible<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.read(py, |tuner| tuner.nearest_infeasible())?)
    }

    /// The seconds of training that this task's trials have taken, over all runs and workers.
    fn time_spent(&self, py: Python) -> PyResult<f64> {
        self.read(py, |tuner| Ok(tuner.time_spent()?.as_secs_f64()))
    }

    /// This task's trials, in the order of their numbers.
    fn trials<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &self.read(py, |tuner| tuner.trials())?, records::trial)
    }

    /// This task's trials as a pandas frame.
    fn trials_dataframe<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::frame(py, &[(self.task(py)?, self.read(py, |tuner| tuner.trials())?)])
    }

    /// The past tasks that the strategy draws on now, heaviest first.
    fn neighbours<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &json!(self.read(py, |tuner| tuner.neighbours())?))
    }

    /// How many finished trials there are to learn from, and how many of them fit today's space.
    fn recall<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let recall = self.read(py, |tuner| tuner.recall())?;
        let (usable, total, tasks) = (recall.usable(), recall.total(), recall.tasks());
        records::plain(py, &json!({ "usable": usable, "total": total, "tasks": tasks }))
    }

    /// Why the last `ask` gave no trial: "budget", "time", "exhausted", "converged", "failing", or "checking" while
    /// the rerun of the stored best is under way. `None` if it gave one.
    #[getter]
    fn stop(&self, py: Python) -> PyResult<Option<&'static str>> {
        let stop = self.read(py, |tuner| Ok(tuner.stop()))?;
        Ok(stop.map(|stop| match stop {
            Stop::Budget => "budget",
            Stop::Time => "time",
            Stop::Failing => "failing",
            Stop::Converged => "converged",
            Stop::Checking => "checking",
            _ => "exhausted",
        }))
    }

    /// The task's stored name. After a change it is a new version, such as "wine@2".
    #[getter]
    fn task(&self, py: Python) -> PyResult<String> {
        self.read(py, |tuner| Ok(tuner.task().name().to_owned()))
    }

    /// The space being searched.
    #[getter]
    fn space<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &self.read(py, |tuner| Ok(json!(tuner.space())))?)
    }

    /// The history that the trials go to.
    #[getter]
    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, History>> {
        History::object(py, self.read(py, |tuner| Ok(tuner.history().clone()))?)
    }

    fn _stored_best_first<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &self.read(py, scot::adapter::stored_best_first)?, records::trial)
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

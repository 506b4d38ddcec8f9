//! The base of `scot_tuner.Tuner`.

use std::sync::Arc;

use pyo3::prelude::*;
use scot::adapter::Watched;
use scot::{Direction, Measurement};
use serde_json::json;

use crate::aims::Aims;
use crate::errors::{exception, run};
use crate::history::History;
use crate::records::{self, Object};
use crate::shared::Shared;
use crate::sources::Sources;
use crate::trials::{Keeper, Trials};
use crate::{convert, profile};

#[pyclass(module = "scot_tuner._native", frozen, subclass, extends = Trials)]
pub struct Tuner {
    shared: Arc<Shared<Watched>>,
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
}

#[pymethods]
impl Tuner {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the public class's keywords")]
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
        seed: Option<&Object>,
        strategy: &str,
        candidates: Option<&Object>,
        budget: Option<&Object>,
        detached: bool,
        expiry: Option<&Object>,
        sources: &Sources,
        aims: &Aims,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (py, file) = (space.py(), convert::space_file(space)?);
        let stated = direction.map(convert::direction).transpose()?;
        let (aims, direction) = aims.0.clone().beside(Some(&file), stated).map_err(exception)?;
        let task = profile::task(task, data, features, fingerprint)?;
        let plain =
            scot::Tuner::builder(study, file.space, direction.unwrap_or(Direction::Minimize));
        let mut builder =
            aims.apply(plain).strategy(strategy.parse().map_err(exception)?).detached(detached);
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
        Ok(base.add_subclass(Self { shared }))
    }

    /// Takes a digest of the objective, or else of the whole program.
    fn _watch(&self, py: Python, code: Option<&str>, is_objective: bool) -> PyResult<()> {
        let watch = if is_objective { Watched::watch_objective } else { Watched::watch_program };
        self.shared.patiently(py, |own| code.map_or(Ok(()), |code| watch(own, code)))
    }

    fn _next<'py>(&self, py: Python<'py>, may_give_up: bool) -> PyResult<Option<Object<'py>>> {
        self.shared.patiently(py, Watched::introduce)?;
        let trial = self.shared.patiently(py, |own| own.tuner.give_up(may_give_up).ask())?;
        records::optional_trial(py, trial)
    }

    #[staticmethod]
    fn _checked(value: Object) -> PyResult<Object> {
        convert::result("the objective's value", &value).and(Ok(value))
    }

    /// Stores a result or the reason for a failure, unless somebody else has ended the trial.
    fn _end(&self, trial: &Object, outcome: &Object, seconds: f64) -> PyResult<()> {
        let (id, result) = (convert::trial_id(trial)?, convert::outcome(outcome)?);
        self.shared.with(trial.py(), |own| own.report(id, result.with_seconds(seconds)))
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
    fn stop<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &json!(self.read(py, |tuner| Ok(tuner.stop()))?))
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
}

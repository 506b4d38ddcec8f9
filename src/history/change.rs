//! What a worker has to tell of a trial, as a value that can wait in the journal.
//!
//! A commit may be in doubt, and a crash may come between a delivery and its removal from the
//! journal. So a change that is delivered a second time has no effect.

use std::slice;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::fault::{Fault, Stored};
use super::store::{Store, now, params_json};
use super::workers::NOBODY;
use crate::curve::{Curve, check_step};
use crate::error::{Error, ErrorKind};
use crate::measurement::Measurement;
use crate::space::Params;
use crate::trial::{Origin, State, Trial, TrialId};

#[derive(Serialize, Deserialize)]
pub(crate) struct Change {
    pub trial: TrialId,
    pub deed: Deed,
    pub at: Option<SystemTime>,
    /// The task that the trial must belong to, in any of its versions.
    pub task: Option<i64>,
    /// `None` if the trial is known by its id alone.
    pub run: Option<Run>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Deed {
    /// A value that is not finite is `None`.
    Step(u64, Option<f64>),
    Amend(Params),
    /// With the run's steps, in case the history has another run's by then.
    Finish(#[serde(with = "written")] Measurement, Curve),
    Release,
    Abandon(String),
    Discard,
    /// A trial that was not asked for. It goes where those of a program in doubt do, if one is named.
    Adopt {
        origin: Origin,
        params: Params,
        #[serde(with = "written")]
        result: Measurement,
        program: Option<i64>,
    },
}

/// One of the times that a trial was handed out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Run {
    pub started: Option<SystemTime>,
    /// With `check`, which objective it runs.
    pub task: i64,
    pub check: Option<i64>,
}

pub(crate) struct Applied {
    /// After a step, an amendment or a release, this is the trial as it was before.
    pub trial: Trial,
    /// The version that it was in before the change.
    pub task: i64,
    /// Whether it has been handed out again since the change's run began.
    pub is_late: bool,
}

impl Deed {
    pub fn step(step: u64, value: f64) -> Self {
        Self::Step(step, value.is_finite().then_some(value))
    }
}

impl Change {
    pub fn new(trial: TrialId, deed: Deed) -> Self {
        Self { trial, deed, at: now(), task: None, run: None }
    }

    /// Refuses the caller's mistakes while the caller is still there to hear of them.
    pub(super) fn check(&self) -> Stored<()> {
        if let Deed::Amend(params) | Deed::Adopt { params, .. } = &self.deed {
            params_json(params)?;
        }
        match &self.deed {
            Deed::Step(step, _) => drop(check_step(*step)?),
            Deed::Finish(result, _) | Deed::Adopt { result, .. } => drop(result.clone().checked()?),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn is_durable(&self) -> bool {
        !matches!(self.deed, Deed::Step(..))
    }

    pub(super) fn apply(&self, store: &Store) -> Stored<Applied> {
        self.apply_to(store, |trial| self.run.is_some_and(|run| run.started != trial.started))
    }

    /// Applies a change that has waited. Only a result that is lost gives a refusal.
    pub(super) fn deliver(&self, store: &Store) -> Stored<()> {
        let result = match &self.deed {
            Deed::Finish(result, _) | Deed::Adopt { result, .. } => Some(result),
            _ => None,
        };
        let id = Some(self.trial).filter(|_| !matches!(self.deed, Deed::Adopt { .. }));
        if result.is_some() && store.has_ended_at(id, self.at)? {
            return Ok(());
        }
        let is_late = |trial: &Trial| match self.run {
            Some(run) => run.started != trial.started,
            None => self.at < trial.started,
        };
        match self.apply_to(store, is_late) {
            Err(Fault::Refused(_)) if result.is_none_or(|result| result.verdict().is_err()) => {
                Ok(())
            }
            outcome => outcome.map(drop),
        }
    }

    fn apply_to(&self, store: &Store, is_late: impl Fn(&Trial) -> bool) -> Stored<Applied> {
        if let Deed::Adopt { origin, params, result, program } = &self.deed {
            return self.adopt(store, Trial::unsaved(params.clone(), *origin), result, *program);
        }
        let (id, (trial, task)) = (self.trial, store.trial(self.trial, self.task)?);
        let is_late = is_late(&trial);
        let is_moot = !self.is_durable() && (is_late || trial.state == State::Stopped);
        if trial.state != State::Running && !is_moot {
            store.running_trial(id, None)?;
        }
        let is_same_objective =
            self.run.is_none_or(|run| (run.task, run.check) == (task, trial.check));
        let trial = match &self.deed {
            _ if is_moot => trial,
            Deed::Amend(params) if !is_late || is_same_objective => {
                store.amend(id, task, params).map(|()| trial)?
            }
            // Of a run that was given up, only a value is welcome.
            Deed::Finish(result, steps)
                if is_late && is_same_objective && result.verdict().is_ok() =>
            {
                store.restore(id, task, self.run.and_then(|run| run.started))?;
                let curve = steps.merged(result.curve.clone());
                store.finish(id, Measurement { curve, ..result.clone() }, self.at)?
            }
            _ if is_late => {
                let message =
                    format!("trial {id} has been handed to another worker; ask for a new trial");
                return Err(Error::new(ErrorKind::Conflict, message).into());
            }
            Deed::Step(step, value) => {
                store.set_active(id, self.at)?;
                store.add_step(id, task, *step, value.unwrap_or(f64::NAN)).map(|()| trial)?
            }
            Deed::Finish(result, _) => store.finish(id, result.clone(), self.at)?,
            Deed::Discard => store.discard(id, task).map(|()| trial)?,
            _ => self.give_back(store, trial, task)?,
        };
        Ok(Applied { trial, task, is_late })
    }

    fn give_back(&self, store: &Store, trial: Trial, task: i64) -> Stored<Trial> {
        let owner = store.owner(trial.id)?;
        if owner.as_deref() == Some(NOBODY) {
            return Ok(trial);
        }
        // A detached trial may have spent its time in a queue.
        if let (Some(_), Some(_), Some(until)) = (owner, self.run, self.at) {
            store.charge(trial.id, until)?;
        }
        match &self.deed {
            Deed::Abandon(cause) => store.count_attempt(trial.id, task, cause),
            _ => store.release(trial.id).map(|()| trial),
        }
    }

    fn adopt(
        &self,
        store: &Store,
        trial: Trial,
        result: &Measurement,
        program: Option<i64>,
    ) -> Stored<Applied> {
        let (task, check) = match program.map(|id| store.program(id)).transpose()? {
            Some(program) => (program.task, program.check),
            None => (self.task.unwrap_or_default(), None),
        };
        let mut trial = Trial { finished: self.at, check, ..trial.measured(result.clone()) };
        store.add_trials(task, slice::from_mut(&mut trial), None)?;
        Ok(Applied { trial, task, is_late: false })
    }
}

/// A measurement in the journal. Its numbers are text, since JSON has no NaN.
mod written {
    use std::collections::BTreeMap;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Curve, Measurement};

    #[derive(Serialize, Deserialize)]
    struct Written {
        value: Result<String, String>,
        metrics: BTreeMap<String, String>,
        value_of: Option<String>,
        is_stopped: bool,
        step: Option<u64>,
        seconds: Option<f64>,
        curve: Curve,
    }

    pub fn serialize<S: Serializer>(result: &Measurement, to: S) -> Result<S::Ok, S::Error> {
        let Measurement { value, metrics, value_of, is_stopped, step, seconds, curve } =
            result.clone();
        let text = |number: f64| format!("{number:?}");
        let metrics = metrics.into_iter().map(|(name, metric)| (name, text(metric))).collect();
        Written { value: value.map(text), metrics, value_of, is_stopped, step, seconds, curve }
            .serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Measurement, D::Error> {
        let Written { value, metrics, value_of, is_stopped, step, seconds, curve } =
            Written::deserialize(from)?;
        let number = |text: String| text.parse::<f64>().map_err(D::Error::custom);
        let value = value.map_or_else(|reason| Ok(Err(reason)), |text| number(text).map(Ok))?;
        let metrics = metrics.into_iter().map(|(name, text)| Ok((name, number(text)?)));
        let metrics = metrics.collect::<Result<_, D::Error>>()?;
        Ok(Measurement { value, metrics, value_of, is_stopped, step, seconds, curve })
    }
}

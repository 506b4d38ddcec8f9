//! The arguments `model`, `kind`, `fixed` and `memory`, and recommendations from them.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use scot::memory::Recommender;
use scot::{Direction, Kind, Memory, Param, Params, Space, TunerBuilder};
use serde_json::json;

use crate::convert;
use crate::errors::{run, run_on_file, warn};
use crate::history::History;
use crate::profile::Profile;
use crate::records::{self, Object};

/// What a tuner learns from beside its own history.
#[pyclass(module = "scot_tuner._native", frozen)]
#[derive(Clone, Default)]
pub struct Sources {
    model: Option<String>,
    kind: Option<Kind>,
    fixed: Params,
    metric: Option<String>,
    histories: Vec<scot::History>,
    paths: Vec<PathBuf>,
}

impl Sources {
    pub fn apply(&self, mut builder: TunerBuilder) -> scot::Result<TunerBuilder> {
        builder = self.model.iter().fold(builder, TunerBuilder::model).fixed(self.fixed.clone());
        builder = self.kind.into_iter().fold(builder, TunerBuilder::kind);
        builder = self.metric.iter().fold(builder, TunerBuilder::metric);
        builder = self.histories.iter().fold(builder, TunerBuilder::memory);
        self.paths.iter().try_fold(builder, TunerBuilder::memory_path)
    }
}

#[pymethods]
impl Sources {
    /// Checks the arguments, and that the files can be read.
    #[new]
    #[pyo3(signature = (model=None, kind=None, fixed=None, memory=None, metric=None))]
    pub fn new(
        py: Python,
        model: Option<String>,
        kind: Option<&str>,
        fixed: Option<&Object>,
        memory: Option<&Object>,
        metric: Option<String>,
    ) -> PyResult<Self> {
        let labelled = |fixed| {
            convert::params(
                &py.import("scot_tuner._dimensions")?.call_method1("labelled", (fixed,))?,
            )
        };
        let kind = run(py, || kind.map(str::parse).transpose())?;
        let fixed = fixed.map(labelled).transpose()?.unwrap_or_default();
        let mut sources = Self { model, kind, fixed, metric, ..Self::default() };
        let is_several =
            |given: &&Object| given.is_instance_of::<PyList>() || given.is_instance_of::<PyTuple>();
        let memories = match memory.filter(is_several) {
            Some(several) => several.try_iter()?.collect::<PyResult<_>>()?,
            None => Vec::from_iter(memory.cloned()),
        };
        for memory in memories {
            match memory.cast::<History>() {
                Ok(history) => sources.histories.push(history.get().0.clone()),
                Err(_) => {
                    sources.paths.push(convert::place("memory", "a path or a History", &memory)?)
                }
            }
        }
        run_on_file(py, || {
            sources.model.iter().try_for_each(|model| Memory::check_model(model))?;
            let any = Space::new([("x", Param::int(0, 1))])?;
            sources.apply(scot::Tuner::builder("check", any, Direction::Minimize)).map(drop)
        })?;
        Ok(sources)
    }

    /// Those of `names` that a built-in model has no parameter for.
    #[staticmethod]
    fn strangers(py: Python, model: &str, names: Vec<String>) -> PyResult<Vec<String>> {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        run(py, || {
            Ok(Memory::builtin(model)?.strangers(&names).into_iter().map(String::from).collect())
        })
    }

    /// The names among `fixed` that take effect on the parameters of the built-in `model`.
    fn in_effect(&self, py: Python) -> PyResult<Vec<String>> {
        let memory = run(py, || Memory::builtin(self.model.as_deref().unwrap_or_default()))?;
        Ok(memory.in_effect(&self.fixed).into_iter().map(String::from).collect())
    }

    /// The first trial of a new task with this profile.
    fn recommend<'py>(
        &self,
        profile: &Bound<'py, Profile>,
        study: Option<(PyRef<History>, String)>,
        space: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        let (py, profile, space) =
            (profile.py(), &profile.get().0, space.map(convert::space).transpose()?);
        let study = study.map(|(history, name)| (history.0.clone(), name));
        if !self.histories.is_empty()
            || (study.is_none() && self.model.is_none() && self.paths.is_empty())
        {
            return Err(PyValueError::new_err(
                "name a model, the path of a memory file, or a study and its history",
            ));
        }
        let recommendation = run(py, || {
            let study = study.as_ref().map(|(history, name)| (history, name.as_str()));
            let recommender = Recommender::of(study, self.model.as_deref(), &self.paths)?;
            let recommender = space.into_iter().fold(recommender, Recommender::space);
            recommender.fixed(self.fixed.clone()).by_ranking(profile)
        })?;
        warn(py, recommendation.warnings())?;
        records::plain(py, &json!(recommendation.params()))
    }
}

//! The memories that are compiled in. The scripts in `examples/` measure them.

use std::sync::OnceLock;

use super::Memory;
use super::file::Reader;
use super::names::candidates;
use super::sources::{AUTO, NONE};
use crate::data::Kind;
use crate::error::{Error, Result, name_hint};
use crate::task::BUILTIN;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("builtin/", $name, ".scot")))),*]
    };
}

static FILES: [(&str, &[u8]); 11] = files![
    "lightgbm",
    "xgboost",
    "catboost",
    "hist-gradient-boosting",
    "random-forest",
    "extra-trees",
    "mlp",
    "linear",
    "svc",
    "tree",
    "adaboost"
];

/// The name of the memory of one of scot's own learners.
pub fn of_learner(learner: &str) -> &str {
    if learner == "svm" { "svc" } else { learner }
}

impl Memory {
    /// The names of the built-in memories.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(name, _)| *name)
    }

    /// The built-in memory of a model, such as `lightgbm`. Its tasks are named `builtin/NAME`.
    pub fn builtin(model: &str) -> Result<Self> {
        static READ: [OnceLock<Memory>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
        let spelt = model.trim().replace(['_', ' '], "-");
        let Some(index) = Self::builtin_names().position(|name| name.eq_ignore_ascii_case(&spelt))
        else {
            let hint = name_hint(model, Self::builtin_names());
            return Err(Error::argument(format!("scot has no memory of `{model}`; {hint}")));
        };
        if let Some(memory) = READ[index].get() {
            return Ok(memory.clone());
        }
        let memory = Self::read(FILES[index].1, BUILTIN)?;
        Ok(READ[index].get_or_init(|| memory).clone())
    }

    /// Refuses a name that [`TunerBuilder::model`](crate::TunerBuilder::model) does not take.
    #[doc(hidden)]
    pub fn check_model(model: &str) -> Result<()> {
        match [AUTO, NONE].iter().any(|word| word.eq_ignore_ascii_case(model)) {
            true => Ok(()),
            false => Self::builtin(model).map(drop),
        }
    }

    /// The built-in memory that some parameters' names leave no doubt about, if it has tasks of
    /// this kind, or of both kinds where that is not known. Otherwise, the models that they
    /// might belong to.
    pub(super) fn recognise(
        names: &[&str],
        tuned: &[&str],
        kind: Option<Kind>,
    ) -> Result<(Option<Self>, Vec<&'static str>)> {
        static MODELS: OnceLock<Vec<super::Model>> = OnceLock::new();
        let models = match MODELS.get() {
            Some(models) => models,
            None => {
                let read = FILES.iter().map(|(_, bytes)| Reader::new(*bytes).model());
                let models = read.collect::<Result<_>>()?;
                MODELS.get_or_init(|| models)
            }
        };
        let (likely, is_sure) = candidates(models, names, tuned);
        let likely: Vec<&str> = likely.into_iter().map(|index| FILES[index].0).collect();
        if !is_sure {
            return Ok((None, likely));
        }
        let memory = Self::builtin(likely[0])?;
        let has = |kind| memory.count_tasks(kind) > 0;
        Ok(match kind {
            Some(kind) => (has(kind).then_some(memory), Vec::new()),
            None if has(Kind::Classification) && has(Kind::Regression) => {
                (Some(memory), Vec::new())
            }
            None => (None, likely),
        })
    }
}

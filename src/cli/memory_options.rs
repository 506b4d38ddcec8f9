//! The flags that choose memories, and tell them of the model.

use std::path::PathBuf;

use crate::cli::output::{Failure, Outcome};
use crate::{Kind, Params, TunerBuilder, Value};

const HEADING: &str = "Memories";

#[derive(clap::Args, Clone, Default)]
pub struct MemoryOptions {
    /// Use this model's built-in memory; see `scot memory list`. `none` uses none [default: the
    /// one that the parameters' names leave no doubt about]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub model: Option<String>,
    /// Tell the memory of a parameter that is set and not tuned
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_fixed, help_heading = HEADING)]
    fixed: Vec<(String, Value)>,
    /// Also learn from a file of `scot memory pack`, or from another history
    #[arg(id = "memory", long, value_name = "FILE", help_heading = HEADING)]
    pub files: Vec<PathBuf>,
}

impl MemoryOptions {
    pub fn fixed(&self) -> Params {
        self.fixed.iter().cloned().collect()
    }

    pub fn apply(&self, mut builder: TunerBuilder, kind: Option<Kind>) -> Outcome<TunerBuilder> {
        builder = self.model.iter().fold(builder, TunerBuilder::model);
        builder = kind.into_iter().fold(builder, TunerBuilder::kind).fixed(self.fixed());
        Ok(self.files.iter().try_fold(builder, TunerBuilder::memory_path)?)
    }

    /// Refuses a misspelt model before the history is touched.
    pub fn check(&self) -> Outcome {
        self.model
            .iter()
            .try_for_each(|model| crate::Memory::check_model(model))
            .map_err(Failure::usage)
    }
}

fn parse_fixed(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = (text.split_once('='))
        .filter(|(name, value)| !name.trim().is_empty() && !value.trim().is_empty())
        .ok_or("give a name and a value, such as n_estimators=500")?;
    let value = match value.trim() {
        word if word.eq_ignore_ascii_case("none") => Value::Null,
        word => (serde_json::from_str(&word.to_lowercase()).ok())
            .or_else(|| {
                word.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
            })
            .unwrap_or_else(|| word.into()),
    };
    Ok((name.trim().to_owned(), value))
}

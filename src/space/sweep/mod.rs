//! Other tools' files as a space: a W&B sweep, or the parameters of a Hydra sweeper.

mod hydra;
mod wandb;

use serde_json::{Map, Value as Json};

use super::{Param, Space, refuse};
use crate::error::{Error, Result};

/// How a program expects the values that are appended to its command.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spelling {
    /// `--name value`.
    Flags,
    /// `name=value`, after these dashes.
    Joined(&'static str),
}

/// A space, and what else its file says of the search.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct SpaceFile {
    pub space: Space,
    /// The objective's name.
    pub metric: Option<String>,
    pub maximizes: Option<bool>,
    pub trials: Option<usize>,
    pub spelling: Spelling,
    /// What the file says that has no effect.
    pub note: Option<String>,
}

impl SpaceFile {
    pub fn of(space: Space) -> Self {
        let spelling = Spelling::Flags;
        Self { space, metric: None, maximizes: None, trials: None, spelling, note: None }
    }

    pub(super) fn from_yaml(text: &str) -> Result<Self> {
        let document: Json =
            yaml_serde::from_str(text).map_err(|cause| Error::space(cause.to_string()))?;
        let sweeper = document.pointer("/hydra/sweeper").and_then(Json::as_object);
        match (sweeper, document.as_object().filter(|top| top.contains_key("parameters"))) {
            (Some(sweeper), _) => hydra::read(sweeper, &document),
            (None, Some(sweep)) => wandb::read(sweep),
            (None, None) => Err(Error::space(
                "this is neither a W&B sweep, with `parameters`, nor a Hydra file, with `hydra.sweeper.params`",
            )),
        }
    }
}

fn space_of(params: Vec<(String, Result<Param, String>)>) -> Result<Space> {
    let checked = params.into_iter().map(|(name, param)| match param {
        Ok(param) => Ok((name, param)),
        Err(cause) => Err(refuse(&name, cause)),
    });
    Space::new(checked.collect::<Result<Vec<_>>>()?)
}

fn maximizes(key: &str, word: &Json) -> Result<bool> {
    match word.as_str().map(str::to_lowercase).as_deref() {
        Some("minimize") => Ok(false),
        Some("maximize") => Ok(true),
        _ => Err(Error::space(format!(
            "`{key}` is {word}; use minimize or maximize, and --objective for several"
        ))),
    }
}

fn about_unused(table: &Map<String, Json>, used: &[&str]) -> Option<String> {
    let unused: Vec<String> = table
        .keys()
        .filter(|key| !used.contains(&key.as_str()))
        .map(|key| format!("`{key}`"))
        .collect();
    (!unused.is_empty())
        .then(|| format!("scot's own flags stand in for the space file's {}", unused.join(", ")))
}

/// The multiples of `step` above `low`, up to `high`: whole numbers if `low` and `step` are.
fn stepped(low: f64, high: f64, step: f64, is_whole: bool) -> Param {
    match is_whole {
        true if step == 1.0 => Param::int(low as i64, high.floor() as i64),
        true => Param::int(low as i64, high.floor() as i64).step(step),
        false => Param::float(low, high).step(step),
    }
}

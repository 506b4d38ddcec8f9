//! A sweep file of Weights & Biases.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::{SpaceFile, Spelling, about_unused, maximizes, space_of, stepped};
use crate::error::{Error, Result};
use crate::space::{Param, Value};

const KEYS: [&str; 6] = ["distribution", "value", "values", "min", "max", "q"];
/// A stepped range is searched on a linear scale, which serves for a log one up to this ratio.
const NARROW: f64 = 64.0;

pub(super) fn read(sweep: &Map<String, Json>) -> Result<SpaceFile> {
    let mut params = Vec::new();
    collect(&sweep["parameters"], "", &mut params);
    let metric = sweep.get("metric").unwrap_or(&Json::Null);
    if let Some(key) = metric
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .find(|key| !["name", "goal"].contains(&key.as_str()))
    {
        return Err(Error::space(format!("scot cannot honour `metric.{key}`; drop it")));
    }
    let dashes =
        sweep.get("command").is_none_or(|own| !own.to_string().contains("args_no_hyphens"));
    let used = ["parameters", "metric", "run_cap", "name", "description", "project", "entity"];
    Ok(SpaceFile {
        space: space_of(params)?,
        metric: metric["name"].as_str().map(String::from),
        maximizes: metric.get("goal").map(|goal| maximizes("metric.goal", goal)).transpose()?,
        trials: sweep.get("run_cap").and_then(Json::as_u64).map(|cap| cap as usize),
        spelling: Spelling::Joined(if dashes { "--" } else { "" }),
        note: about_unused(sweep, &used),
    })
}

/// Nested parameters are named by their path.
fn collect(tables: &Json, prefix: &str, params: &mut Vec<(String, Result<Param, String>)>) {
    for (name, table) in tables.as_object().into_iter().flatten() {
        match table.get("parameters") {
            Some(nested) => collect(nested, &format!("{prefix}{name}."), params),
            None => params.push((format!("{prefix}{name}"), param(table))),
        }
    }
}

fn param(table: &Json) -> Result<Param, String> {
    let keys = table.as_object().ok_or("give it `value`, `values`, or `min` and `max`")?.keys();
    let number = |key: &str| {
        let given = table.get(key).ok_or_else(|| format!("`{key}` is missing"))?;
        let number = given.as_f64().or_else(|| given.as_str()?.parse().ok());
        number
            .filter(|own| own.is_finite())
            .ok_or_else(|| format!("`{key}` must be a finite number, not {given}"))
    };
    let is_whole = |key: &str| table[key].is_i64();
    let inferred = match (table.get("value"), table.get("values")) {
        (Some(_), _) => "constant",
        (_, Some(_)) => "categorical",
        _ if is_whole("min") && is_whole("max") => "int_uniform",
        _ => "uniform",
    };
    let distribution = table["distribution"].as_str().unwrap_or(inferred);
    let is_known =
        ["constant", "categorical"].contains(&distribution) || distribution.contains("uniform");
    if let Some(key) = keys.into_iter().find(|key| is_known && !KEYS.contains(&key.as_str())) {
        return Err(format!("scot cannot honour `{key}`; drop it"));
    }
    let value = |json: &Json| Value::deserialize(json).map_err(|cause| cause.to_string());
    let ends = || Ok::<_, String>((number("min")?, number("max")?));
    let (is_stepped, shape) =
        distribution.strip_prefix("q_").map_or((false, distribution), |own| (true, own));
    let ((low, high), is_log) = match shape {
        "constant" => return Ok(Param::choice([value(&table["value"])?])),
        "categorical" => {
            let values = table["values"].as_array().ok_or("`values` must be a list")?;
            return Ok(Param::choice(values.iter().map(value).collect::<Result<Vec<_>, _>>()?));
        }
        "int_uniform" => return ends().map(|(low, high)| stepped(low.ceil(), high, 1.0, true)),
        "uniform" => (ends()?, false),
        "log_uniform_values" | "inv_log_uniform_values" => (ends()?, true),
        "log_uniform" => ((number("min")?.exp(), number("max")?.exp()), true),
        _ => {
            return Err(format!(
                "scot cannot honour the distribution `{distribution}`; use `uniform` or `log_uniform_values`"
            ));
        }
    };
    if !is_stepped {
        return Ok(if is_log { Param::float(low, high).log() } else { Param::float(low, high) });
    }
    // W&B rounds to the nearest multiple of q.
    let step = table.get("q").map_or(Ok(1.0), |_| number("q"))?;
    let [low, high] = [low, high]
        .map(|end| format!("{:.12e}", (end / step).round() * step).parse().unwrap_or(end));
    let param = stepped(low, high, step, step.fract() == 0.0);
    match is_log {
        true if step == 1.0 => Ok(param.log()),
        true if high > NARROW * low => Err(format!(
            "scot cannot honour `{distribution}` with `q` over so wide a range; drop `q`"
        )),
        _ => Ok(param),
    }
}

//! The parameters of a Hydra sweeper, in Hydra's grammar of overrides.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::{SpaceFile, Spelling, about_unused, maximizes, space_of, stepped};
use crate::error::{Error, Result};
use crate::space::{Param, Value};

const MOST_DEPTH: usize = 16;

/// What the calls around a sweep have said of it.
#[derive(Clone, Copy, Default)]
struct Context {
    is_log: bool,
    /// Cast to `int`, or to `float`.
    is_whole: Option<bool>,
    /// Optuna's sweeper takes a range to include its end, and Hydra's own does not.
    includes_end: bool,
    depth: usize,
}

pub(super) fn read(sweeper: &Map<String, Json>, document: &Json) -> Result<SpaceFile> {
    let params = sweeper.get("params").and_then(Json::as_object).ok_or_else(|| {
        Error::space(
            "there is no `hydra.sweeper.params`; put the sweep there, as Hydra 1.2 and later do",
        )
    })?;
    if sweeper.get("custom_search_space").is_some_and(|own| !own.is_null()) {
        return Err(Error::space(
            "scot cannot honour `custom_search_space`; write it under `params`",
        ));
    }
    let named =
        format!("{} {}", document["defaults"], sweeper.get("_target_").unwrap_or(&Json::Null));
    let context = Context { includes_end: named.contains("optuna"), ..Context::default() };
    let param = |given: &Json| match given {
        Json::String(text) => sweep(text, context),
        constant => Value::deserialize(constant)
            .map(|own| Param::choice([own]))
            .map_err(|own| own.to_string()),
    };
    Ok(SpaceFile {
        space: space_of(params.iter().map(|(name, given)| (name.clone(), param(given))).collect())?,
        metric: None,
        maximizes: sweeper.get("direction").map(|own| maximizes("direction", own)).transpose()?,
        trials: sweeper.get("n_trials").and_then(Json::as_u64).map(|count| count as usize),
        spelling: Spelling::Joined(""),
        note: about_unused(sweeper, &["params", "direction", "n_trials", "_target_"]),
    })
}

/// The parts between the commas that no bracket or quote encloses.
fn parts(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0, None);
    let is_end = |letter: char| {
        match (letter, quote) {
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            ('\'' | '"', _) => quote = Some(letter),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    };
    text.split(is_end).map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn sweep(text: &str, context: Context) -> Result<Param, String> {
    let listed = parts(text);
    let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
    let Some((function, arguments)) =
        call.filter(|_| listed.len() == 1 && context.depth < MOST_DEPTH)
    else {
        return choice(&listed, context);
    };
    let (arguments, inner) = (parts(arguments), Context { depth: context.depth + 1, ..context });
    let (last, others) =
        arguments.split_last().ok_or_else(|| format!("`{function}` has no argument"))?;
    let number = |place: usize, name: &str| {
        let named =
            arguments.iter().find_map(|own| own.strip_prefix(name)?.trim_start().strip_prefix('='));
        let word = named.or(arguments.get(place).copied().filter(|own| !own.contains('=')))?.trim();
        Some(
            word.parse::<f64>()
                .map(|own| (own, word.parse::<i64>().is_ok()))
                .map_err(|_| format!("`{word}` is no number")),
        )
    };
    let needed =
        |place, name| number(place, name).ok_or_else(|| format!("`{function}` has no `{name}`"))?;
    let scaled = |param: Param| if context.is_log { param.log() } else { param };
    match function.trim() {
        "choice" => choice(&arguments, inner),
        "sort" | "shuffle" if others.is_empty() => sweep(last, inner),
        "int" | "float" => sweep(
            &arguments.join(","),
            Context { is_whole: Some(function.trim() == "int"), ..inner },
        ),
        "tag" => match others.iter().find(|tag| !["log", "int"].contains(tag)) {
            Some(tag) => Err(format!("scot cannot honour the tag `{tag}`; drop it")),
            None => {
                let is_whole = others.contains(&"int").then_some(true).or(context.is_whole);
                sweep(last, Context { is_log: others.contains(&"log"), is_whole, ..inner })
            }
        },
        "interval" => {
            let (low, high) = (needed(0, "start")?.0, needed(1, "end")?.0);
            let is_whole = context.is_whole == Some(true);
            Ok(scaled(if is_whole {
                stepped(low, high, 1.0, true)
            } else {
                Param::float(low, high)
            }))
        }
        "range" => {
            let ends = match number(1, "stop") {
                Some(stop) => [number(0, "start").unwrap_or(Ok((0.0, true)))?, stop?],
                None => [(0.0, true), needed(0, "stop")?],
            };
            let [(low, a), (stop, b), (step, c)] =
                [ends[0], ends[1], number(2, "step").unwrap_or(Ok((1.0, true)))?];
            let high = if context.includes_end { stop } else { stop - 1e-6 * step };
            Ok(scaled(stepped(low, high, step, context.is_whole.unwrap_or(a && b && c))))
        }
        other => {
            Err(format!("scot cannot honour `{other}(…)`; use `choice`, `range` or `interval`"))
        }
    }
}

fn choice(words: &[&str], context: Context) -> Result<Param, String> {
    Ok(Param::choice(words.iter().map(|word| value(word, context)).collect::<Result<Vec<_>, _>>()?))
}

fn value(word: &str, context: Context) -> Result<Value, String> {
    let quoted =
        ['\'', '"'].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
    let list = word
        .strip_prefix('[')
        .and_then(|own| own.strip_suffix(']'))
        .filter(|_| context.depth < MOST_DEPTH);
    Ok(match (quoted, list, word.parse::<f64>().ok().filter(|own| own.is_finite())) {
        (Some(text), ..) => text.into(),
        (_, Some(items), _) => {
            let item = |item| value(item, Context { depth: context.depth + 1, ..context });
            Value::List(parts(items).into_iter().map(item).collect::<Result<_, _>>()?)
        }
        (.., Some(number)) if context.is_whole.unwrap_or(word.parse::<i64>().is_ok()) => {
            Value::Int(number as i64)
        }
        (.., Some(number)) => number.into(),
        _ if word.contains(['{', '(', '[']) => {
            return Err(format!("scot cannot honour `{word}`; write a plain value"));
        }
        _ => match word.to_lowercase().as_str() {
            "null" => Value::Null,
            switch @ ("true" | "false") => Value::Bool(switch == "true"),
            _ => word.into(),
        },
    })
}

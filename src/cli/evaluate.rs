//! `scot evaluate`: the cross-validated score of one setting.

use std::path::PathBuf;

use crate::learners::{CrossValidation, Learner, Metric, summarise_model};
use crate::{Params, Value};
use serde_json::json;

use crate::cli::data_options::DataOptions;
use crate::cli::output::{self, Failure, Outcome};

/// Cross-validate one setting of a built-in learner
#[derive(clap::Args)]
#[command(after_help = "Example:
  scot evaluate penguins.csv --target species --learner svm --param c=8 --param gamma=0.05")]
pub struct Args {
    /// The data file
    data: PathBuf,
    /// svm, tree or adaboost
    #[arg(long)]
    learner: Learner,
    /// A parameter's value; the others take the reference tool's defaults
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_param)]
    params: Vec<(String, Value)>,
    /// balanced-accuracy or accuracy
    #[arg(long, default_value_t)]
    metric: Metric,
    /// The number of stratified folds
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Decides which rows share a fold
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also train on all rows, and describe that model
    #[arg(long)]
    fit: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: DataOptions,
}

fn parse_param(text: &str) -> Result<(String, Value), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as c=8")?;
    let value = value.trim();
    let typed = (value.parse().map(Value::Int).ok())
        .or_else(|| value.parse().map(Value::Float).ok())
        .or_else(|| value.to_lowercase().parse().map(Value::Bool).ok());
    Ok((name.trim().to_owned(), typed.unwrap_or_else(|| value.into())))
}

fn given_setting(pairs: &[(String, Value)]) -> Outcome<Params> {
    pairs.iter().try_fold(Params::new(), |params, (name, value)| match params.get(name) {
        Some(_) => Err(Failure::Usage(format!("--param `{name}` is given twice; drop one"))),
        None => Ok(params.with(name, value.clone())),
    })
}

pub fn run(args: Args) -> Outcome {
    let Args { learner, metric, .. } = args;
    let given = given_setting(&args.params)?;
    let data = args.reading.read(&args.data)?;
    let params = learner.complete(&given, &data)?;
    let validation = CrossValidation::new(&data, args.folds as usize, args.seed)?;
    validation.warnings().iter().for_each(output::warn);
    let scores = validation.evaluate(learner, &params)?;
    let (value, folds) = (scores.value(metric), scores.folds(metric));
    let model = args.fit.then(|| summarise_model(learner, &params, &data)).transpose()?;
    let reference = learner.reference(&params);

    if args.json {
        let mut document = json!({
            "value": value, "folds": folds, "metric": metric.name(),
            "params": params, "reference": reference,
        });
        if let Some(model) = &model {
            document["model"] = json!({ "training_accuracy": model.training_accuracy() });
            model.sizes().for_each(|(name, size)| document["model"][name] = size.into());
        }
        return output::print_json(&document);
    }
    let folds: Vec<String> = folds.iter().map(|score| format!("{score:.4}")).collect();
    let mut lines = vec![
        (metric.to_string(), format!("{value:.4}")),
        ("folds".to_owned(), folds.join(" ")),
        ("setting".to_owned(), params.to_string()),
        ("same as".to_owned(), reference),
    ];
    if let Some(model) = &model {
        lines.push(("training accuracy".to_owned(), format!("{:.4}", model.training_accuracy())));
        lines.extend(model.sizes().map(|(name, size)| (name.replace('_', " "), size.to_string())));
    }
    lines.iter().try_for_each(|(label, text)| output::print(format_args!("{label:<18} {text}")))
}

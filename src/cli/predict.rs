//! `scot predict`.

use std::path::PathBuf;

use crate::cli::data_options::DataOptions;
use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome, counted, shell_word};
use crate::data::Dataset;
use crate::learners::{Learner, Metric, Predictions};
use crate::{Problem, Trial};

/// Train a built-in learner with its best stored setting, and label new rows
#[derive(clap::Args)]
#[command(after_help = "Example:
  scot tune penguins.csv --target species --learner tree
  scot predict new.csv --train penguins.csv --target species --learner tree --output labels.csv")]
pub struct Args {
    /// The rows to label. Their columns are matched by name, and they need no target
    new: PathBuf,
    /// The data that the learner was tuned on
    #[arg(long, value_name = "DATA")]
    train: PathBuf,
    /// svm, tree or adaboost
    #[arg(long)]
    learner: Learner,
    /// balanced-accuracy or accuracy [default: the one that it was tuned for]
    #[arg(long)]
    metric: Option<Metric>,
    /// Take this task's best setting, even if it was tuned on other data
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// The CSV file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    history: HistoryOption,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(args: Args) -> Outcome {
    let history = args.history.open_or_empty()?;
    if let Some(path) = &args.output {
        history.check_output(path).map_err(Failure::usage)?;
        let is_it = |input: &PathBuf| {
            input.canonicalize().is_ok_and(|real| path.canonicalize().is_ok_and(|own| own == real))
        };
        if is_it(&args.new) || is_it(&args.train) {
            return Err(Failure::Usage(format!(
                "{} is one of the data files; name another",
                path.display()
            )));
        }
    }
    let train = args.reading.read(&args.train)?;
    let (task, best) = args.best(&history, &train)?;
    output::note(format_args!(
        "Training with the best setting of task `{task}`: {}",
        best.params()
    ));
    let predictions =
        Predictions::of(args.learner, best.params(), &train, &args.new, &args.reading.options())?;
    predictions
        .warnings()
        .iter()
        .for_each(|warning| output::warn(format_args!("{}: {warning}", args.new.display())));
    let Some(path) = &args.output else {
        let mut text = Vec::new();
        predictions.write(&mut text)?;
        return output::print(String::from_utf8_lossy(&text).trim_end_matches('\n'));
    };
    crate::output_file::replace(path, |file| predictions.write(file))?;
    output::note(format_args!(
        "Wrote {} to {}.",
        counted(predictions.labels().len(), "row"),
        path.display()
    ));
    Ok(())
}

impl Args {
    fn best(&self, history: &crate::History, train: &Dataset) -> Outcome<(String, Trial)> {
        let mut metrics = self.metric.map_or(Metric::ALL.to_vec(), |metric| vec![metric]);
        metrics.sort_by_key(|metric| *metric != Metric::default());
        for metric in metrics {
            let found = match &self.task {
                None => Problem::tuned_on(history, self.learner, metric, train)?,
                Some(task) => match history.best(&self.learner.study(metric), task) {
                    Err(error) if error.kind() == crate::ErrorKind::NotFound => None,
                    best => best?.map(|best| (task.clone(), best)),
                },
            };
            if let Some(found) = found {
                return Ok(found);
            }
        }
        let what =
            self.task.as_ref().map_or("this data".to_owned(), |task| format!("a task `{task}`"));
        let metric = self.metric.map_or(String::new(), |metric| format!(" --metric {metric}"));
        Err(Failure::Failed(format!(
            "the history has no result of `{0}` on {what}; run `scot tune {1} --learner {0}{metric}` with the same flags for reading it, or name a --task",
            self.learner,
            shell_word(&self.train.to_string_lossy())
        )))
    }
}

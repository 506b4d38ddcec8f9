//! `scot recommend`: a setting from past tasks, without training anything.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;

use crate::Profile;
use crate::learners::{Learner, Metric};
use crate::memory::{self, Comparison, Recommender, Similarity};
use serde_json::json;

use crate::cli::data_options::DataOptions;
use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Outcome};

const LISTED_NEIGHBOURS: usize = 5;

/// Recommend a setting for a data set from past tasks, without training anything
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot recommend penguins.csv --target species --learner svm
  scot recommend wine.csv --learner tree --method histogram --bins 20 --similarity cosine")]
pub struct Args {
    /// The data file
    data: PathBuf,
    /// svm, tree or adaboost
    #[arg(long)]
    learner: Learner,
    /// balanced-accuracy or accuracy
    #[arg(long, default_value_t)]
    metric: Metric,
    /// How past tasks are used
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Ranking)]
    method: Method,
    /// How many nearest tasks have their best settings averaged; not for `ranking` [default: 3]
    #[arg(long, alias = "neighbors", value_name = "COUNT")]
    neighbours: Option<NonZeroUsize>,
    /// The length of a histogram or cut-point vector [default: 10]
    #[arg(long, value_name = "COUNT")]
    bins: Option<NonZeroU16>,
    /// How those vectors are compared: euclidean (the default), inner-product, cosine or pearson
    #[arg(long, value_name = "NAME")]
    similarity: Option<Similarity>,
    #[command(flatten)]
    history: HistoryOption,
    /// Use your own history alone, without the built-in memory
    #[arg(long)]
    no_builtin: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: DataOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// The first trial that `scot tune` would run
    Ranking,
    /// The nearest tasks by dynamic time warping of their spectra
    Dtw,
    /// The nearest tasks by histograms of their spectra
    Histogram,
    /// The nearest tasks by the components that explain each step of the variance
    CutPoints,
}

impl Args {
    fn comparison(&self) -> Option<Comparison> {
        let bins = self.bins.unwrap_or(const { NonZeroU16::new(10).unwrap() });
        let similarity = self.similarity.unwrap_or_default();
        match self.method {
            Method::Ranking => None,
            Method::Dtw => Some(Comparison::Dtw),
            Method::Histogram => Some(Comparison::Histogram(bins, similarity)),
            Method::CutPoints => Some(Comparison::CutPoints(bins, similarity)),
        }
    }

    fn warn_of_idle_flags(&self) {
        if self.method == Method::Ranking && self.neighbours.is_some() {
            output::warn("--neighbours counts only with --method dtw, histogram or cut-points");
        }
        let vectors = matches!(self.method, Method::Histogram | Method::CutPoints);
        if !vectors && (self.bins.is_some() || self.similarity.is_some()) {
            output::warn(
                "--bins and --similarity count only with --method histogram or cut-points",
            );
        }
    }
}

pub fn run(args: Args) -> Outcome {
    let Args { learner, metric, .. } = args;
    args.warn_of_idle_flags();
    let profile = Profile::of(&args.reading.read(&args.data)?)?;
    let mut recommender = Recommender::new(learner, metric);
    if !args.no_builtin {
        recommender = recommender.memory(&memory::builtin(learner, metric, &profile)?);
    }
    recommender = recommender.memory(&args.history.open_or_empty()?);
    let count = args.neighbours.unwrap_or(const { NonZeroUsize::new(3).unwrap() });
    let recommendation = match args.comparison() {
        Some(comparison) => recommender.by_neighbours(&profile, comparison, count)?,
        None => recommender.by_ranking(&profile)?,
    };
    let (params, neighbours) = (recommendation.params(), recommendation.neighbours());
    let reference = learner.reference(params);

    if args.json {
        let document =
            json!({ "params": params, "neighbours": neighbours, "reference": reference });
        return output::print_json(&document);
    }
    let mut sources: Vec<String> = (neighbours.iter().take(LISTED_NEIGHBOURS))
        .map(|past| format!("{} ({:.0}%)", past.task().escape_debug(), 100.0 * past.weight()))
        .collect();
    if neighbours.len() > LISTED_NEIGHBOURS {
        sources.push(format!("and {} more", neighbours.len() - LISTED_NEIGHBOURS));
    }
    let sources = sources.join(", ");
    output::print(format_args!("setting  {params}\nsame as  {reference}\nfrom     {sources}"))
}

//! `scot recommend`: a setting from past tasks, without training anything.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;

use crate::learners::{Learner, Metric};
use crate::memory::{self, Comparison, Recommender, Similarity};
use crate::meta_features::{Group, MetaFeatures};
use crate::{Profile, Space};
use serde_json::json;

use crate::cli::data_options::DataOptions;
use crate::cli::history_option::HistoryOption;
use crate::cli::memory_options::MemoryOptions;
use crate::cli::output::{self, Failure, Outcome};

const LISTED_NEIGHBOURS: usize = 5;

/// Recommend a setting for a data set from past tasks, without training anything
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot recommend churn.csv --model lightgbm
  scot recommend churn.csv --study churn-auc
  scot recommend penguins.csv --target species --learner svm
  scot recommend wine.csv --learner tree --method histogram --bins 20 --similarity cosine")]
pub struct Args {
    /// The data file
    data: PathBuf,
    /// svm, tree or adaboost
    #[arg(long, conflicts_with_all = ["model", "study"], required_unless_present_any = ["model", "study", "memory"])]
    learner: Option<Learner>,
    /// Recommend from this study's tasks in the history
    #[arg(long, value_name = "NAME")]
    study: Option<String>,
    /// The space to recommend from, in TOML [default: the learner's, the study's or the memory's]
    #[arg(long, value_name = "FILE")]
    space: Option<PathBuf>,
    /// balanced-accuracy or accuracy; for --learner
    #[arg(long, default_value_t, requires = "learner")]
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
    /// The groups of meta-features: simple, statistical, information, landmarking, model, time,
    /// complexity, network [default: all but time]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    groups: Vec<Group>,
    #[command(flatten)]
    history: HistoryOption,
    /// Use your own history alone, without the built-in memory
    #[arg(long, conflicts_with = "model")]
    no_builtin: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    memories: MemoryOptions,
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
    /// The nearest built-in tasks by conventional meta-features; for --learner
    MetaFeatures,
}

impl Args {
    fn comparison(&self) -> Option<Comparison> {
        let bins = self.bins.unwrap_or(const { NonZeroU16::new(10).unwrap() });
        let similarity = self.similarity.unwrap_or_default();
        match self.method {
            Method::Ranking | Method::MetaFeatures => None,
            Method::Dtw => Some(Comparison::Dtw),
            Method::Histogram => Some(Comparison::Histogram(bins, similarity)),
            Method::CutPoints => Some(Comparison::CutPoints(bins, similarity)),
        }
    }

    fn recommender(&self, profile: &Profile) -> Outcome<Recommender> {
        let MemoryOptions { model, files, .. } = &self.memories;
        let mut recommender = match self.learner {
            Some(learner) => {
                let plain = Recommender::new(learner, self.metric);
                let remembering = match self.method {
                    _ if self.no_builtin => plain,
                    Method::Ranking => plain.model(memory::of_learner(&learner.to_string())),
                    _ => plain.memory(&memory::builtin(learner, self.metric, profile)?),
                };
                let own = remembering.memory(&self.history.open_or_empty()?);
                files.iter().fold(own, Recommender::memory_path)
            }
            None => {
                let history =
                    self.study.as_ref().map(|_| self.history.open_existing()).transpose()?;
                let study = history.as_ref().zip(self.study.as_deref());
                let none = (self.no_builtin && study.is_some()).then_some("none");
                Recommender::of(study, model.as_deref().or(none), files)?
            }
        };
        if let Some(path) = &self.space {
            recommender = recommender.space(Space::from_file(path)?);
        }
        Ok(recommender.fixed(self.memories.fixed()))
    }

    fn warn_of_idle_flags(&self) {
        if self.method == Method::Ranking && self.neighbours.is_some() {
            output::warn(
                "--neighbours counts only with --method dtw, histogram, cut-points or meta-features",
            );
        }
        let vectors = matches!(self.method, Method::Histogram | Method::CutPoints);
        let by_features = self.method == Method::MetaFeatures;
        if !by_features && !self.groups.is_empty() {
            output::warn("--groups counts only with --method meta-features");
        }
        if !vectors && (self.bins.is_some() || self.similarity.is_some() && !by_features) {
            output::warn(
                "--bins and --similarity count only with --method histogram or cut-points",
            );
        }
    }
}

pub fn run(args: Args) -> Outcome {
    args.memories.check()?;
    if args.method != Method::Ranking
        && (args.memories.model.is_some() || !args.memories.files.is_empty())
    {
        return Err(Failure::Usage(
            "--model and --memory need --method ranking; drop --method".into(),
        ));
    }
    if args.method == Method::MetaFeatures && (args.learner.is_none() || args.no_builtin) {
        let message = "only the built-in learners' memory has meta-features; give --learner, without --no-builtin";
        return Err(Failure::Usage(message.into()));
    }
    args.warn_of_idle_flags();
    let data = args.learner.map(|_| args.reading.read(&args.data)).transpose()?;
    let profile = match &data {
        Some(data) => Profile::of(data)?,
        None => args.reading.profile(&args.data)?.0,
    };
    let recommender = args.recommender(&profile)?;
    let count = args.neighbours.unwrap_or(const { NonZeroUsize::new(3).unwrap() });
    let recommendation = match (args.comparison(), &data) {
        (Some(comparison), _) => recommender.by_neighbours(&profile, comparison, count)?,
        (_, Some(data)) if args.method == Method::MetaFeatures => {
            let is_wanted = |group: &Group| {
                if args.groups.is_empty() {
                    *group != Group::Time
                } else {
                    args.groups.contains(group)
                }
            };
            let groups: Vec<Group> = Group::ALL.iter().copied().filter(is_wanted).collect();
            recommender.by_meta_features(
                &MetaFeatures::of(data, &groups),
                args.similarity.unwrap_or_default(),
                count,
            )?
        }
        _ => recommender.by_ranking(&profile)?,
    };
    let (params, neighbours) = (recommendation.params(), recommendation.neighbours());
    let reference = args.learner.map(|learner| learner.reference(params));
    recommendation.warnings().iter().for_each(output::warn);

    if args.json {
        let document = json!({ "params": params, "neighbours": neighbours, "reference": reference, "kind": profile.kind() });
        return output::print_json(&document);
    }
    let mut sources: Vec<String> = (neighbours.iter().take(LISTED_NEIGHBOURS))
        .map(|past| format!("{} ({:.0}%)", past.task().escape_debug(), 100.0 * past.weight()))
        .collect();
    if neighbours.len() > LISTED_NEIGHBOURS {
        sources.push(format!("and {} more", neighbours.len() - LISTED_NEIGHBOURS));
    }
    let sources = if sources.is_empty() { "the fixed values".into() } else { sources.join(", ") };
    let same_as = reference.map_or(String::new(), |reference| format!("same as  {reference}\n"));
    output::print(format_args!("setting  {params}\n{same_as}from     {sources}"))
}

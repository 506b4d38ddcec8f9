//! What the name of a column says about it, in a table whose parameters have no prefix.

use crate::data::is_missing;
use crate::exchange::cell::is_time;

/// A column of texts that never repeat names its rows, once there are this many.
const FEWEST_NAMES: usize = 12;

/// In order of preference.
pub(super) const STATE: &[&str] = &["state", "status"];
pub(super) const SECONDS: &[&str] = &[
    "seconds",
    "time_total_s",
    "runtime",
    "duration",
    "elapsed",
    "train_time",
    "training_time",
    "mean_fit_time",
];
pub(super) const STEP: &[&str] =
    &["training_iteration", "epoch", "step", "global_step", "iteration"];
pub(super) const STARTED: &[&str] =
    &["datetime_start", "start_time", "started", "created", "created_at"];
pub(super) const FINISHED: &[&str] = &["datetime_complete", "end_time", "finished"];

const OTHERS: &[&str] = &[
    "name",
    "id",
    "uuid",
    "run",
    "run_name",
    "trial",
    "trial_name",
    "number",
    "no",
    "index",
    "row",
    "experiment",
    "experiment_name",
    "experiment_tag",
    "sweep",
    "project",
    "entity",
    "job",
    "job_type",
    "group",
    "user",
    "author",
    "owner",
    "notes",
    "note",
    "comment",
    "comments",
    "description",
    "tags",
    "host",
    "hostname",
    "pid",
    "node_ip",
    "gpu_type",
    "gpu_count",
    "commit",
    "git_commit",
    "github",
    "source",
    "source_name",
    "source_type",
    "logdir",
    "url",
    "path",
    "date",
    "time",
    "datetime",
    "timestamp",
    "updated",
    "done",
    "minutes",
    "hours",
    "rank",
    "checkpoint_dir_name",
    "should_checkpoint",
    "timesteps_total",
    "episodes_total",
    "artifact_uri",
    "iter",
];
const MEASURES: &[&str] = &[
    "loss",
    "acc",
    "accuracy",
    "auc",
    "f1",
    "rmse",
    "mse",
    "mae",
    "mape",
    "error",
    "score",
    "recall",
    "r2",
    "perplexity",
    "ppl",
    "logloss",
    "bleu",
    "reward",
    "latency",
];
const SPLITS: &[&str] = &[
    "train",
    "training",
    "val",
    "valid",
    "validation",
    "dev",
    "test",
    "eval",
    "best",
    "final",
    "mean",
    "std",
    "cv",
    "roc",
];

/// In lower case, with `_` between its words.
pub(super) fn folded(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Names, ids, counters, times and states.
pub(super) fn is_bookkeeping(name: &str) -> bool {
    let plain = folded(name);
    let is_listed = [STATE, SECONDS, STEP, STARTED, FINISHED, OTHERS]
        .iter()
        .any(|list| list.contains(&plain.as_str()));
    let is_limit = plain.starts_with("max_") || plain.starts_with("min_");
    let ends = ["_at", "_time", "_date", "_seconds", "_since_restore", "_iter_s"]
        .iter()
        .any(|end| plain.ends_with(end));
    let owner = plain.strip_suffix("id").map(|owner| owner.trim_end_matches('_'));
    let is_id = owner.is_some_and(|owner| OTHERS.contains(&owner) || owner == "worker");
    let is_units = ["_s", "_sec", "_ms", "_min"]
        .iter()
        .filter_map(|unit| plain.strip_suffix(unit))
        .any(|rest| SECONDS.contains(&rest) || rest == "time");
    is_listed
        || is_id
        || is_units
        || (ends && !is_limit)
        || name.starts_with(['_', '#'])
        || name.starts_with("tags.")
}

/// Whether a column of numbers with this name is a result: `accuracy`, `val_loss`, `metrics.rmse`.
pub(super) fn is_measure(name: &str) -> bool {
    let plain = folded(name);
    let (first, mut words) = (plain.split('_').next().unwrap_or_default(), plain.split('_'));
    MEASURES.contains(&plain.as_str())
        || metric_name(name) != name
        || (SPLITS.contains(&first)
            && words.any(|word| MEASURES.contains(&word) || word == "precision"))
}

pub(super) fn metric_name(name: &str) -> &str {
    ["metrics.", "metrics/", "summary."]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

/// Whether some cells, whatever their column is called, are times or the names of their rows.
pub(super) fn are_labels(cells: &[&str]) -> bool {
    let mut filled: Vec<&str> = cells.iter().copied().filter(|cell| !is_missing(cell)).collect();
    let (count, is_word) = (filled.len(), |cell: &&str| cell.starts_with(char::is_alphabetic));
    filled.sort_unstable();
    filled.dedup();
    (count > 0 && filled.iter().all(|cell| is_time(cell)))
        || (count >= FEWEST_NAMES && filled.len() == count && filled.iter().all(is_word))
}

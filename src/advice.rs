//! What scot can say of a task beside its best result: its real value, and how to go on.

use serde::Serialize;

/// A noisy setting's mean value, with a 90% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// How many complete runs the setting has.
    pub runs: usize,
}

/// Whether a search is worth going on with, and whether its ranges are right.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The chance that as many trials again beat the best by more than 1% of the gap between the
    /// median result and the best.
    pub chance_of_gain: f64,
    /// The ranges that seem to cut off the optimum.
    pub widen: Vec<Widening>,
    /// The parameters that hardly change the result.
    pub unimportant: Vec<String>,
    /// Whether the task has too few trials to tell. The chance is then a guess, and the lists are empty.
    pub too_few_trials: bool,
    /// Whether runs of one setting disagree, in a task that is not tuned as noisy.
    pub best_may_be_luck: bool,
    /// What the trials that came from past tasks alone achieved, if there were any.
    pub warm_start: Option<WarmStart>,
}

/// One end of a parameter's range.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Widening {
    /// The parameter's name.
    pub parameter: String,
    /// The end beyond which results are likely to be better.
    pub side: Side,
}

/// An end of a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// `low`.
    Low,
    /// `high`.
    High,
}

/// Facts about a task's first trials.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WarmStart {
    /// How many were chosen from past tasks alone.
    pub trials: usize,
    /// The first one's place among the task's finished trials, 1 being the best.
    pub first_rank: usize,
    /// How many finished trials there are.
    pub of: usize,
    /// The share of the way from the median result to the best that the best of them had come.
    pub share_of_gain: f64,
}

impl Default for Advice {
    /// With no result, any result is a gain.
    fn default() -> Self {
        Self {
            chance_of_gain: 1.0,
            widen: Vec::new(),
            unimportant: Vec::new(),
            too_few_trials: true,
            best_may_be_luck: false,
            warm_start: None,
        }
    }
}

#[cfg(feature = "report")]
impl Advice {
    /// A label and a sentence for each thing that it has to say.
    pub(crate) fn lines(&self) -> Vec<(&'static str, String)> {
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        let mut lines = vec![match self.too_few_trials {
            true => ("advice", "none yet: there are too few trials to tell".to_owned()),
            false => {
                let chance = percent(self.chance_of_gain.clamp(0.01, 0.99));
                (
                    "going on",
                    format!("{chance} chance that as many trials again find a better setting"),
                )
            }
        }];
        if self.best_may_be_luck {
            let text =
                "runs of one setting disagree, so the best may be luck; --noisy finds the real one";
            lines.push(("noise", text.to_owned()));
        }
        if !self.widen.is_empty() {
            lines.push((
                "widen",
                format!("results improve up to {}", Widening::listed(&self.widen)),
            ));
        }
        if !self.unimportant.is_empty() {
            lines.push(("unimportant", self.unimportant.join(", ")));
        }
        lines.extend(self.warm_start.map(|WarmStart { trials, first_rank, of, share_of_gain }| {
            let way = format!("{} of the way from the median to the best", percent(share_of_gain));
            (
                "warm start",
                format!(
                    "the first trial ranks {first_rank} of {of}; by trial {trials} it had come {way}"
                ),
            )
        }));
        lines
    }
}

#[cfg(feature = "report")]
impl Widening {
    pub(crate) fn listed(all: &[Self]) -> String {
        let end = |own: &Self| {
            format!(
                "the {} end of {}",
                if own.side == Side::Low { "low" } else { "high" },
                own.parameter
            )
        };
        all.iter().map(end).collect::<Vec<_>>().join(" and ")
    }
}

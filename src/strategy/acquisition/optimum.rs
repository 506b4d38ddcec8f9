//! A prior over where the optimum lies. It multiplies the gain, to a power that fades with the
//! results (πBO: Hvarfner et al., 2022).

use crate::model::Matrix;
use crate::strategy::constants::CONSTANTS;
use crate::strategy::search::Search;
use crate::strategy::transfer::prior::{Prior, Scores};
use crate::strategy::trials::observations::Observations;

/// Another value of a choice differs in two columns, and counts as half of a number's range.
const CHOICE_COLUMN: f64 = 1.0 / 8.0;

/// It is highest near the past tasks' best trials, and near a centre: the user's default, or else
/// the middle of each range, since people put a range around the value that they expect.
pub(crate) struct OptimumPrior {
    centre: Matrix,
    /// Towards the centre, for each column.
    pulls: Vec<f64>,
    winners: f64,
}

impl OptimumPrior {
    /// There is a prior for each output.
    pub fn new(search: &Search, priors: &[&Prior]) -> Self {
        let (c, space, target) = (&*CONSTANTS, &search.pool.space, search.target);
        let power = c.half_life / (c.half_life + target.finished().len() as f64);
        let (prior, is_plain) = (priors[0], priors.len() == 1 && search.costs.is_none());
        let strength = 1.0 + (c.remembered - 1.0) * prior.share(Observations::is_framed);
        // The past's winners are the best of one objective at any cost.
        let winners = if is_plain { power * strength * prior.trust() } else { 0.0 };
        let has_past = !prior.sources.is_empty();
        let (centre, pull, of_choices) = match target.default_trial(space) {
            Some(default) => (space.nearest(default), c.default_pull, CHOICE_COLUMN),
            None => (search.pool.middle(), if has_past { 0.0 } else { c.middle_pull }, 0.0),
        };
        let pulls = space.columns().map(|own| power * pull * if own.1 { 1.0 } else { of_choices });
        Self { centre: space.encode([&centre]), pulls: pulls.collect(), winners }
    }

    pub fn favour(&self, scores: &Scores, gains: &mut [f64]) {
        gains.iter_mut().zip(&scores.merits).for_each(|(gain, own)| *gain += self.winners * own);
        let columns = scores.encoded.column_iter().zip(self.centre.iter()).zip(&self.pulls);
        for ((column, centre), pull) in columns {
            for (gain, x) in gains.iter_mut().zip(column.as_slice()) {
                *gain -= pull * (x - centre).powi(2);
            }
        }
    }
}

//! The chance that as many trials again find a better setting.

use super::{Assessment, Settings};
use crate::model::acquisition::{log_expected_improvements, log_normal_cdf};
use crate::space::Point;
use crate::strategy::acquisition::improvement::front;
use crate::strategy::search::Search;
use crate::strategy::transfer::prior::Scores;
use crate::strategy::trials::observations::Observations;
use crate::trial::Origin;

/// A gain counts from this share of the gap between the median result and the best.
const WORTHWHILE: f64 = 0.01;
/// The model's own chance counts for so many past tasks.
const MODEL_TASKS: f64 = 8.0;
/// The log odds of a gain: a level, and factors on the log of the next trial's chance and on the share
/// of trials since the last gain. A logistic regression on the choosing half of `benches/search.py`.
const CALIBRATION: [f64; 3] = [1.46, 0.39, -1.27];
const CONVERGED: f64 = 0.2;

/// The least of some losses, and the median's distance from it. Past ties, that is the next loss's.
pub(super) fn best_and_gap(losses: &[f64]) -> Option<(f64, f64)> {
    let mut finite: Vec<f64> = losses.iter().copied().filter(|loss| loss.is_finite()).collect();
    finite.sort_by(f64::total_cmp);
    let best = *finite.first()?;
    let above = finite[finite.len() / 2..].iter().find(|&&loss| loss > best);
    Some((best, above.map_or(0.0, |loss| loss - best)))
}

/// Whether a search gained in as many trials again as its first `count`, if it ran so many.
fn gained_after(task: &Observations, count: usize) -> Option<bool> {
    let losses = task.finished().losses;
    let is_alike = task.trials.iter().any(|trial| trial.origin == Origin::Model);
    let (early, late) =
        losses.get(..2 * count).filter(|_| is_alike && !task.is_framed())?.split_at(count);
    let (best, gap) = best_and_gap(early)?;
    Some(late.iter().any(|&loss| loss < best - WORTHWHILE * gap))
}

impl Assessment<'_> {
    pub fn has_converged(&self) -> bool {
        !self.has_too_few_trials() && self.chance_of_gain(&self.settings()) < CONVERGED
    }

    pub(super) fn chance_of_gain(&self, settings: &Settings) -> f64 {
        let losses = self.target.finished().losses;
        let (Some(leader), Some((_, gap))) = (settings.leader(), best_and_gap(&losses)) else {
            return 1.0;
        };
        let bar = leader.mean - WORTHWHILE * gap;
        // While all results tie, the next is as likely as any of them to be the first that differs.
        let Some(threshold) = self.surrogate.value_of(bar) else { return 0.5 };
        let noise = if self.goal.is_noisy { 0.0 } else { self.surrogate.noise() };
        let forecast = |scores: &Scores| {
            let mut forecast = self.surrogate.forecast(scores);
            forecast.variances.add_scalar_mut(noise);
            forecast
        };
        let log_gains = |scores: &Scores| log_expected_improvements(&forecast(scores), threshold);
        let (space, prior) = (&self.pool.space, self.surrogate.prior);
        let climbed = |points: &[Point]| log_gains(&prior.scores(space, points));
        let mut search = Search::new(self.pool, self.target, 0);
        let gains = log_gains(&prior.at_pool);
        let next = search.maximise(&self.pool.points, &gains, Some(leader.point), climbed);
        let Some(next) = next else { return 0.0 };
        let at = forecast(&prior.scores(space, &[&next]));
        let log_chance =
            log_normal_cdf((threshold - at.means[0]) / at.variances[0].max(1e-18).sqrt());

        let count = losses.len();
        let finished = || self.target.trials.iter().filter(|trial| trial.loss.is_some());
        let (mut front, further) =
            (front(self.target, self.goal), 0..self.goal.count_objectives() - 1);
        // A trial that only ties with an earlier one is no gain.
        front.dedup_by_key(|own| {
            (own.loss, Vec::from_iter(further.clone().map(|at| self.target.output_loss(at, own))))
        });
        let since = match front.iter().map(|trial| trial.number).max().filter(|_| front.len() > 1) {
            Some(newest) => finished().filter(|trial| trial.number > newest).count(),
            None => {
                let is_near = |loss: f64| {
                    loss <= leader.mean + WORTHWHILE * gap && self.goal.bounds().next().is_none()
                };
                let reached = finished().zip(&losses).position(|(trial, &loss)| {
                    trial.point == *leader.point || is_near(loss) && !self.goal.is_noisy
                });
                count - reached.map_or(count, |index| index + 1)
            }
        };
        let [level, by_chance, by_stall] = CALIBRATION;
        let odds =
            level + by_chance * log_chance.max(-8.0) + by_stall * since as f64 / count as f64;
        let own = 1.0 / (1.0 + (-odds).exp());

        let past: Vec<bool> =
            self.past.iter().filter_map(|task| gained_after(task, count)).collect();
        let gained = past.iter().filter(|&&gained| gained).count() as f64;
        // On a plateau the model always hopes for a dip, so a setting that only tied is half a case.
        let tied = settings.feasible().filter(|own| own.mean == leader.mean).skip(1);
        let ties = if front.len() > 1 { 0 } else { tied.count() / 2 };
        (MODEL_TASKS * own + gained) / (MODEL_TASKS + (past.len() + ties) as f64)
    }
}

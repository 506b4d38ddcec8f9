//! The complete trials that a running one has to beat.

use std::sync::Arc;

use crate::error::Result;
use crate::goal::Goal;
use crate::model::gp::Forecast;
use crate::model::likelihood::fit_kernel;
use crate::model::reference_gp::ReferenceGp;
use crate::space::Point;
use crate::strategy::acquisition::improvement::front;
use crate::strategy::cache::memoised;
use crate::strategy::trials::observations::{Lens, Observation, Observations};
use crate::strategy::trials::progress::Progress;

const MOST_RESULTS: usize = 64;

/// A member of the front. With one objective that is the best feasible trial.
pub(crate) struct Leader {
    pub(super) progress: Arc<Progress>,
    /// Its losses by the further objectives.
    further: Vec<f64>,
}

impl Leader {
    /// Best first on the first objective.
    pub fn all(target: &Observations, goal: &Goal) -> Vec<Self> {
        let leader = |trial: &Observation| {
            let outputs = 0..goal.count_objectives() - 1;
            let further =
                outputs.map(|own| target.output_loss(own, trial)).collect::<Option<_>>()?;
            Some(Self { progress: trial.progress.clone()?, further })
        };
        front(target, goal).into_iter().filter_map(leader).collect()
    }

    /// Whether a trial with these hopes can join the front only by a better first objective.
    pub(super) fn outdoes(&self, hopes: &[Option<f64>]) -> bool {
        self.further.iter().zip(hopes).all(|(own, hope)| hope.is_some_and(|hope| *own <= hope))
    }
}

/// For each further output, the highest loss among the results that a setting is unlikely to get
/// below: its forecast less two deviations, by a Gaussian process on the normal scores.
pub(super) fn hopes(
    target: &Observations,
    lens: &Lens,
    setting: &Point,
) -> Result<Vec<Option<f64>>> {
    let Lens { space, goal, .. } = lens;
    let hope = |output: &Observations| {
        let results = output.finished().thinned(MOST_RESULTS);
        let sample = [results.scored(space)];
        let kernel = memoised((format!("{space:?}"), &results), || {
            Ok((fit_kernel(space.width(), &sample, 0.0), space.width()))
        })?;
        let process = ReferenceGp::fit(&kernel, &sample[0].points, &sample[0].values);
        let Forecast { means, variances } = process.forecast(&space.encode([setting]));
        let least = means[0] - 2.0 * variances[0].sqrt();
        let below = results.losses.iter().zip(&sample[0].values).filter(|own| *own.1 <= least);
        Ok((below.map(|own| *own.0).reduce(f64::max), 1))
    };
    let of_output = |index: usize| match target.outputs.get(index) {
        Some(output) if index + 1 < goal.count_objectives() && output.has_ranking() => {
            Ok(*memoised((output.digest(), setting), || hope(output))?)
        }
        _ => Ok(None),
    };
    (0..goal.further_outputs().count()).map(of_output).collect()
}

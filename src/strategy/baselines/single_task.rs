//! Ordinary model-based search on the target's own losses.

use crate::model::Matrix;
use crate::model::acquisition::log_expected_improvements;
use crate::model::forest::Forest;
use crate::model::gp::Forecast;
use crate::model::likelihood::{Sample, fit_kernel};
use crate::model::ranks::standardise;
use crate::model::reference_gp::ReferenceGp;
use crate::space::Point;
use crate::strategy::Choice;
use crate::strategy::search::Search;
use crate::trial::Origin;

const SOBOL_TRIALS: usize = 4;
const MOST_RESULTS: usize = 200;

/// A Gaussian process with expected improvement.
pub(in crate::strategy) fn separate(search: &mut Search) -> Choice {
    let Some(sample) = sample(search) else { return explore(search) };
    let kernel = fit_kernel(sample.points.ncols(), std::slice::from_ref(&sample), 0.0);
    let process = ReferenceGp::fit(&kernel, &sample.points, &sample.values);
    improve(search, &sample, |points| process.forecast(points))
}

/// A random forest with expected improvement.
pub(in crate::strategy) fn forest(search: &mut Search) -> Choice {
    let Some(sample) = sample(search) else { return explore(search) };
    let forest = Forest::fit(&sample.points, &sample.values, &mut search.rng);
    improve(search, &sample, |points| forest.forecast(points))
}

/// The standardised losses, once there are enough that differ. Running trials count as average.
fn sample(search: &Search) -> Option<Sample> {
    let finished = search.target.finished().thinned(MOST_RESULTS);
    let values = (finished.len() >= SOBOL_TRIALS).then(|| standardise(&finished.finite_losses()));
    let values = values.filter(|values| values.amax() > 0.0)?;
    let running = search.target.running().into_iter().take(MOST_RESULTS);
    let points = search.pool.space.encode(finished.points.into_iter().chain(running));
    Some(Sample { values: values.resize_vertically(points.nrows(), 0.0), points })
}

fn explore(search: &mut Search) -> Choice {
    let (early, sobol) = (search.number() < SOBOL_TRIALS, search.pool.sobol(search.number()));
    (if early { search.near(&sobol) } else { search.random() }, Origin::Exploration)
}

fn improve(search: &mut Search, sample: &Sample, forecast: impl Fn(&Matrix) -> Forecast) -> Choice {
    let pool = search.pool;
    let score = |points: &Matrix| log_expected_improvements(&forecast(points), sample.values.min());
    let of_moves = |moves: &[Point]| score(&pool.space.encode(moves));
    let start = search.target.finished().best();
    (search.maximise(&pool.points, &score(&pool.encoded), start, of_moves), Origin::Model)
}

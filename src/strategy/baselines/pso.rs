//! Particle swarm optimisation with the constants of SPSO 2007. The swarm is read back from the
//! trials: they go round the particles in turn, and a velocity is a particle's last move.

use rand::RngExt;

use crate::strategy::Choice;
use crate::strategy::search::Search;
use crate::trial::Origin;

const PARTICLES: usize = 10;
/// 1/(2 ln 2) and ½ + ln 2.
const INERTIA: f64 = 0.721;
const ATTRACTION: f64 = 1.193;

pub(in crate::strategy) fn suggest(search: &mut Search) -> Choice {
    let (space, trials) = (&search.pool.space, &search.target.trials);
    let path: Vec<_> = trials.iter().skip(trials.len() % PARTICLES).step_by(PARTICLES).collect();
    let (Some(here), Some(swarm_best)) = (path.last(), search.target.finished().best()) else {
        return (search.random(), Origin::Exploration);
    };
    let results = path.iter().filter_map(|trial| Some((trial.loss?, &trial.point)));
    let own_best = results.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&here.point, |best| best.1);
    let before = match path.iter().nth_back(1) {
        Some(trial) => trial.point.clone(),
        None => space.at_quantiles(|_| search.rng.random()),
    };

    let rows = space.encode([&here.point, &before, own_best, swarm_best]);
    let next: Vec<f64> = (rows.column_iter())
        .map(|x| {
            let mut pull =
                |towards: f64| ATTRACTION * search.rng.random::<f64>() * (towards - x[0]);
            x[0] + INERTIA * (x[0] - x[1]) + pull(x[2]) + pull(x[3])
        })
        .collect();
    (search.near(&space.decode(&next)), Origin::Model)
}

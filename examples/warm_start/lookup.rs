//! One learner's stored scores, and the score of any setting by the nearest stored one.

use scot::learners::{Learner, Metric};
use scot::memory::{Comparison, Recommender, average_setting};
use scot::{Direction, History, Params, Space, Task, Value};

use crate::Outcome;
use crate::sets::{Source, results};

/// The numbers of neighbours that are compared.
pub const NEIGHBOURS: [usize; 3] = [1, 2, 3];
/// A switch that differs counts as this share of a number's range.
const SWITCH: f64 = 0.25;

/// For each data set, the others from the nearest on.
pub type Orders = Vec<Vec<usize>>;

pub struct Study<'a> {
    pub learner: Learner,
    pub space: Space,
    pub sets: Vec<Set<'a>>,
}

pub struct Set<'a> {
    pub source: &'a Source,
    results: Vec<(Params, f64)>,
    pub best_setting: Params,
    pub best: f64,
    pub worst: f64,
    pub default: f64,
    /// Each stored setting's position and accuracy.
    stored: Vec<(Vec<f64>, f64)>,
}

impl<'a> Study<'a> {
    pub fn new(learner: Learner, sources: &'a [Source]) -> Outcome<Self> {
        let space = learner.space();
        let set = |(source, results): (&'a Source, Vec<(Params, f64)>)| {
            let best = results
                .iter()
                .fold(&results[0], |best, next| if next.1 > best.1 { next } else { best });
            Set {
                source,
                best_setting: best.0.clone(),
                best: best.1,
                worst: results.iter().map(|result| result.1).fold(1.0, f64::min),
                default: results[0].1,
                stored: results.iter().map(|(at, score)| (position(&space, at), *score)).collect(),
                results,
            }
        };
        let sets = sources.iter().zip(results(sources, learner)?).map(set).collect();
        Ok(Self { learner, sets, space })
    }

    pub fn defaults(&self) -> Vec<f64> {
        self.sets.iter().map(|set| set.default).collect()
    }

    pub fn orders(&self, distance: impl Fn(usize, usize) -> f64) -> Orders {
        let order = |target: usize| {
            let others = (0..self.sets.len()).filter(|&other| other != target);
            let mut others: Vec<_> = others.map(|other| (distance(target, other), other)).collect();
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            others.into_iter().map(|(_, other)| other).collect()
        };
        (0..self.sets.len()).map(order).collect()
    }

    pub fn orders_by(&self, comparison: Comparison) -> Orders {
        let profile = |set: usize| &self.sets[set].source.profile;
        self.orders(|a, b| comparison.distance(profile(a), profile(b)))
    }

    /// The neighbours by the nearness that scot learns from the other sets, and its first trial's score.
    pub fn learnt(&self) -> Outcome<(Orders, Vec<f64>)> {
        let (mut orders, mut scores) = (Vec::new(), Vec::new());
        let study = self.learner.study(Metric::Accuracy);
        for target in &self.sets {
            let history = History::in_memory();
            for other in self.sets.iter().filter(|other| other.source.name != target.source.name) {
                let task = Task::new(&other.source.name).with_profile(other.source.profile.clone());
                history.add_task(&study, Direction::Maximize, task, other.results.clone())?;
            }
            let recommender = Recommender::new(self.learner, Metric::Accuracy).memory(&history);
            let first = recommender.by_ranking(&target.source.profile)?;
            let place = |name: &str| self.sets.iter().position(|set| set.source.name == name);
            orders.push(first.neighbours().iter().filter_map(|near| place(near.task())).collect());
            scores.push(self.look_up(target, first.params()));
        }
        Ok((orders, scores))
    }

    /// The score on each set of the average best setting of its `k` nearest.
    pub fn scores(&self, orders: &Orders, k: usize) -> Vec<f64> {
        self.scores_with(orders, k, |_, lender| lender.best_setting.clone())
    }

    /// The same, where `lend` gives the setting that a target takes from a neighbour.
    pub fn scores_with(
        &self,
        orders: &Orders,
        k: usize,
        lend: impl Fn(&Set, &Set) -> Params,
    ) -> Vec<f64> {
        let score = |(target, order): (&Set, &Vec<usize>)| {
            let lent: Vec<Params> =
                order.iter().take(k).map(|&set| lend(target, &self.sets[set])).collect();
            average_setting(&self.space, &lent)
                .map_or(target.default, |at| self.look_up(target, &at))
        };
        self.sets.iter().zip(orders).map(score).collect()
    }

    pub fn look_up(&self, set: &Set, setting: &Params) -> f64 {
        let wanted = position(&self.space, setting);
        let distance =
            |at: &[f64]| at.iter().zip(&wanted).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let scored = set.stored.iter().map(|(at, score)| (distance(at), *score));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(set.default, |(_, score)| score)
    }
}

/// Each number from 0 to 1 on its own scale; an inactive parameter lies in the middle.
fn position(space: &Space, setting: &Params) -> Vec<f64> {
    let coordinates = space.iter().map(|(name, param)| match (setting.get(name), param.bounds()) {
        (Some(Value::Bool(switch)), _) => SWITCH * f64::from(*switch),
        (_, None) => SWITCH / 2.0,
        (value, Some((low, high))) => {
            let scale =
                |x: f64| if ["c", "gamma", "min_leaf"].contains(&name) { x.ln() } else { x };
            let share = |x| (scale(x) - scale(low)) / (scale(high) - scale(low));
            value.and_then(Value::as_f64).map_or(0.5, share)
        }
    });
    coordinates.collect()
}

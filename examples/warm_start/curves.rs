//! Regret and rank against trials, where trial t tries the best setting of the t-th nearest set.

use std::num::NonZeroU16;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use scot::memory::{Comparison, Similarity};
use scot::report::CurvesPage;

use crate::lookup::{Orders, Study};
use crate::spectra::VECTORS;
use crate::statistics::{mean, standard_error};

const TRIALS: usize = 10;
const BINS: NonZeroU16 = NonZeroU16::new(10).unwrap();

/// By data set and then by trial: the best score so far.
type Progress = Vec<Vec<f64>>;

pub fn add(mut page: CurvesPage, study: &Study, learnt: &Orders) -> CurvesPage {
    let by_dtw = study.orders_by(Comparison::Dtw);
    let (mut shuffled, mut rng) = (by_dtw.clone(), ChaCha8Rng::seed_from_u64(0));
    shuffled.iter_mut().for_each(|order| order.shuffle(&mut rng));
    let mut methods =
        vec![("DTW", progress(study, &by_dtw)), ("learnt nearness", progress(study, learnt))];
    for (family, vector) in VECTORS {
        methods
            .push((family, progress(study, &study.orders_by(vector(BINS, Similarity::Euclidean)))));
    }
    methods.push(("random neighbours", progress(study, &shuffled)));
    methods.push(("defaults", study.sets.iter().map(|set| vec![set.default; TRIALS]).collect()));

    for (name, own) in &methods {
        let regret = |set: usize, trial: usize| {
            let (best, worst) = (study.sets[set].best, study.sets[set].worst);
            100.0 * (best - own[set][trial]) / (best - worst).max(f64::MIN_POSITIVE)
        };
        // Ties share their mean rank; a method ties with itself.
        let rank = |set: usize, trial: usize| {
            let ahead = |rival: &Progress| rival[set][trial].total_cmp(&own[set][trial]) as i8;
            0.5 + methods.iter().map(|(_, rival)| f64::from(ahead(rival) + 1) / 2.0).sum::<f64>()
        };
        page = page.curve(&format!("Regret, {}", study.learner), name, curve(study, regret)).curve(
            &format!("Mean rank, {}", study.learner),
            name,
            curve(study, rank),
        );
    }
    page
}

fn progress(study: &Study, orders: &Orders) -> Progress {
    let runs = study.sets.iter().zip(orders).map(|(target, order)| {
        let mut best = 0.0;
        let trial = |&lender: &usize| {
            best = study.look_up(target, &study.sets[lender].best_setting).max(best);
            best
        };
        order.iter().cycle().take(TRIALS).map(trial).collect()
    });
    runs.collect()
}

fn curve(study: &Study, measure: impl Fn(usize, usize) -> f64) -> Vec<(f64, f64)> {
    let at = |trial| {
        let values: Vec<f64> = (0..study.sets.len()).map(|set| measure(set, trial)).collect();
        (mean(&values), standard_error(&values))
    };
    (0..TRIALS).map(at).collect()
}

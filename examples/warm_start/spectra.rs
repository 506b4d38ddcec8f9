//! DTW against the fixed-length vectors, the defaults and the tuned optimum.

use std::num::NonZeroU16;

use scot::learners::Learner;
use scot::memory::{Comparison, Similarity};

use crate::lookup::{NEIGHBOURS, Orders, Study};
use crate::statistics::{against, mean};
use crate::table::Table;

const BINS: [u16; 9] = [1, 2, 4, 5, 10, 20, 25, 50, 100];

type Vector = fn(NonZeroU16, Similarity) -> Comparison;
pub const VECTORS: [(&str, Vector); 2] =
    [("histogram", Comparison::Histogram), ("cut points", Comparison::CutPoints)];

/// A summary, and then every variant.
pub fn compare(study: &Study, (learnt, first): &(Orders, Vec<f64>)) -> [Table; 2] {
    let (learner, defaults) = (study.learner, study.defaults());
    let mut summary =
        Table::new([learner.name(), "Mean accuracy", "Lead over the defaults", "Wins/ties/losses"]);
    let mut summarise = |name: String, scores: &[f64]| {
        summary.add(
            name,
            [format!("{:.4}", mean(scores))].into_iter().chain(against(scores, &defaults)),
        );
    };
    summarise("defaults".to_owned(), &defaults);
    summarise("tuned optimum".to_owned(), &Vec::from_iter(study.sets.iter().map(|set| set.best)));
    let by_dtw = study.orders_by(Comparison::Dtw);
    let dtw = NEIGHBOURS.map(|k| study.scores(&by_dtw, k));
    NEIGHBOURS.iter().zip(&dtw).for_each(|(k, scores)| summarise(format!("DTW, k={k}"), scores));
    for k in NEIGHBOURS.into_iter().filter(|_| learner == Learner::Svm) {
        let scores = study.scores_with(&by_dtw, k, |target, lender| {
            let [from, to] = [lender, target].map(|set| set.source.profile.dimension() as f64);
            let gamma = lender.best_setting.float("gamma").unwrap_or(1.0 / from);
            lender.best_setting.clone().with("gamma", gamma * from / to)
        });
        summarise(format!("DTW, k={k}, gamma scaled by dimension"), &scores);
    }
    for k in NEIGHBOURS {
        summarise(format!("learnt nearness, k={k}"), &study.scores(learnt, k));
    }
    summarise("scot's first trial".to_owned(), first);

    let title = format!("{learner}: mean accuracy, and wins/ties/losses against DTW");
    let mut grid = Table::new([title].into_iter().chain(BINS.map(|bins| format!("{bins} bins"))));
    for (family, vector) in VECTORS {
        let mut variants = Vec::new();
        for &similarity in Similarity::ALL {
            let all_bins = BINS.into_iter().filter_map(NonZeroU16::new);
            let orders: Vec<_> =
                all_bins.map(|bins| study.orders_by(vector(bins, similarity))).collect();
            for (k, dtw) in NEIGHBOURS.into_iter().zip(&dtw) {
                let mut cells = Vec::new();
                for (bins, orders) in BINS.iter().zip(&orders) {
                    let scores = study.scores(orders, k);
                    cells.push(format!("{:.3} {}", mean(&scores), against(&scores, dtw)[1]));
                    variants.push((format!("{bins} bins, {similarity}, k={k}"), scores));
                }
                grid.add(format!("{family}, {similarity}, k={k}"), cells);
            }
        }
        variants.sort_by(|a, b| mean(&b.1).total_cmp(&mean(&a.1)));
        let count = variants.len();
        for (place, index) in [("best", 0), ("median", count / 2), ("worst", count - 1)] {
            let (variant, scores) = &variants[index];
            summarise(format!("{family}, {place} of {count} ({variant})"), scores);
        }
    }
    [summary, grid]
}

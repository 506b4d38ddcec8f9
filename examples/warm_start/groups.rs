//! Nearness by conventional meta-features.

use scot::memory::{Comparison, Similarity, standardised_meta_features};
use scot::meta_features::Group;

use crate::lookup::{NEIGHBOURS, Study};
use crate::statistics::mean;
use crate::table::Table;

/// Every combination of the groups of meta-features, and then a summary of them.
pub fn compare(study: &Study) -> [Table; 2] {
    let groups = Vec::from_iter(Group::ALL.iter().enumerate().map(|(index, group)| {
        let rows = study.sets.iter().map(|set| set.source.meta_features[index].clone());
        (group.name(), standardised_meta_features(&Vec::from_iter(rows)))
    }));
    let variants: Vec<(Similarity, usize)> = Similarity::ALL
        .iter()
        .flat_map(|&similarity| NEIGHBOURS.map(|k| (similarity, k)))
        .collect();
    let names = variants.iter().map(|(similarity, k)| format!("{similarity}, k={k}"));
    let title = format!("{}: mean accuracy by meta-feature groups", study.learner);
    let mut all = Table::new([title.clone()].into_iter().chain(names.clone()));
    let mut by_variant = vec![Vec::new(); variants.len()];
    for combination in 1..1_usize << groups.len() {
        let chosen = || groups.iter().enumerate().filter(|(bit, _)| combination >> bit & 1 == 1);
        let vectors: Vec<Vec<f64>> = (0..study.sets.len())
            .map(|set| chosen().flat_map(|(_, (_, rows))| rows[set].clone()).collect())
            .collect();
        let means = Similarity::ALL.iter().flat_map(|similarity| {
            let orders = study.orders(|a, b| similarity.distance(&vectors[a], &vectors[b]));
            NEIGHBOURS.map(|k| mean(&study.scores(&orders, k)))
        });
        let means: Vec<f64> = means.collect();
        by_variant.iter_mut().zip(&means).for_each(|(own, &mean)| own.push(mean));
        let name: Vec<&str> =
            chosen().map(|(_, (group, _))| &group[..group.len().min(4)]).collect();
        all.add(name.join("+"), means.iter().map(|mean| format!("{mean:.4}")));
    }

    let mut summary =
        Table::new([&title, "Best", "Median", "Worst", "Above DTW", "Above the defaults"]);
    let by_dtw = study.orders_by(Comparison::Dtw);
    for ((name, (_, k)), mut means) in names.zip(&variants).zip(by_variant) {
        means.sort_by(|a, b| b.total_cmp(a));
        let count = means.len();
        let spread = [0, count / 2, count - 1].map(|place| format!("{:.4}", means[place]));
        let above = [study.scores(&by_dtw, *k), study.defaults()].map(|rival| {
            format!("{} of {count}", means.partition_point(|&own| own > mean(&rival)))
        });
        summary.add(name, spread.into_iter().chain(above));
    }
    [all, summary]
}
